"""The early warning: false alarms and delays on simulated rows, and the alarms on two real recordings."""

from pathlib import Path

import numpy as np

from benchmarks.timing import show
from regimes import DriftModel
from regimes.presentation.drift_summary import drift_lines
from regimes.runtime.arrays import Floats
from regimes.simulate import GaussianSource, composite_source

WATCHED = 10_000
STEP_AFTER = 2_000
ONSET, SEIZURE = 33_661, 36_000
"""The earlier of two published onsets of the seizure, and the row from which it is plain to see."""


def simulated(seeds: range) -> None:
    print(f"\nAlarms, {len(seeds)} runs each")
    for n_channels in (1, 4):
        for name, memory, reference in (("independent rows", 0.0, 5_000), ("AR(1) at 0.9", 0.9, 20_000)):
            steady = np.full(reference + WATCHED, 0.02)
            false = [bool(_alarms(steady, n_channels, memory, reference, seed)) for seed in seeds]
            show(f"D={n_channels}, {name}: share of runs with a false alarm", np.mean(false), at_most=0.05)
        step = 5_000 + STEP_AFTER
        stepped = np.where(np.arange(step + 3_000) < step, 0.02, 0.12)
        runs = [_alarms(stepped, n_channels, 0.0, 5_000, seed) for seed in seeds]
        firsts = np.array([next((pair for pair in run if pair[1] >= step), (np.inf, np.inf)) for run in runs]) - step
        show(f"D={n_channels}, a step from 0.02 to 0.12: median delay, rows", np.median(firsts[:, 1]), at_most=250)
        show("  median error of the row at which it began", np.median(np.abs(firsts[:, 0])))


def real(data: Path | None) -> None:
    if data is None:
        print("\nReal recordings: skipped, as there is no --data")
        return
    bearing = _fitted(data / "drift" / "bearing.npz", 400)
    first = bearing.drift_.alarms[0].certain if bearing.drift_.alarms else np.inf
    show("bearing: row of the first alarm", first, at_least=500)
    show("bearing: row of the first alarm", first, at_most=620)
    eeg = _fitted(data / "drift" / "seizure_eeg.npz", 20_000)
    rows = [alarm.certain for alarm in eeg.drift_.alarms if alarm.certain >= ONSET]
    show("EEG: row of the first alarm after the earlier onset", min(rows, default=np.inf), at_most=37_000)
    show("EEG: alarms before that onset", len(eeg.drift_.alarms) - len(rows))
    weights = np.asarray(eeg.weights_at())
    before, during = weights[:ONSET].mean(0), weights[SEIZURE:].mean(0)
    for source, (early, late, peak) in enumerate(zip(before, during, weights[SEIZURE:].max(0), strict=True)):
        print(f"source {source}: weight {early:.3f} before the onset, {late:.3f} in the seizure, at most {peak:.2f}")


def _alarms(rare: Floats, n_channels: int, memory: float, reference: int, seed: int) -> list[tuple[int, int]]:
    """When each alarm began and was certain, for two sources 4 sd apart of which one has the weight `rare`."""
    sources = [GaussianSource(np.full(n_channels, mean / np.sqrt(n_channels)), memory=memory) for mean in (0, 4)]
    values = composite_source(sources, np.column_stack([1 - rare, rare]), seed=seed).values
    # The sources only name a drift and have no part in raising it, so the search for them is spared.
    model = DriftModel(1, reference=reference).fit(values)
    return [(alarm.began, alarm.certain) for alarm in model.drift_.alarms]


def _fitted(path: Path, reference: int) -> DriftModel:
    model = DriftModel(reference=reference).fit(np.load(path)["X"])
    print(f"\n{path.name}", *drift_lines(model.drift_), sep="\n")
    return model
