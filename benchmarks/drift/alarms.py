"""The alarms: false ones and delays on simulated rows, and the first alarms on two real recordings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks.timing import show
from regimes import DriftModel
from regimes.presentation.drift_summary import drift_lines
from regimes.runtime.arrays import Floats
from regimes.simulate import GaussianSource, composite_source

WATCHED = 10_000
STEP_AFTER = 2_000
ONSET, SEIZURE = 33_661, 36_000
"""The earlier of two published onsets of the seizure, and the row from which it is plain to see."""
NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "independent Gaussian": lambda generator, size: generator.normal(size=size),
    "AR(1) at 0.9": lambda generator, size: lfilter([1], [1, -0.9], generator.normal(size=size), axis=0),
}
HARD_NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "exponential": lambda generator, size: generator.exponential(size=size),
    "Student's t with 3 degrees of freedom": lambda generator, size: generator.standard_t(3, size),
    "AR(1) at 0.99": lambda generator, size: lfilter([1], [1, -0.99], generator.normal(size=size), axis=0),
}


def simulated(seeds: range) -> None:
    print(f"\nAlarms: the share of {len(seeds)} runs with a false one, and of a quarter as many without a target")
    for noises, runs, target in ((NOISES, seeds, 0.05), (HARD_NOISES, seeds[::4], None)):
        for name, noise in noises.items():
            for reference, n_channels in ((750, 1), (750, 4), (5_000, 1), (5_000, 4)):
                rows = (noise(np.random.default_rng(seed), (reference + WATCHED, n_channels)) for seed in runs)
                false = np.mean([bool(_alarms(each, reference)) for each in rows])
                show(f"D={n_channels}, {name}, reference of {reference}", false, at_most=target)
    for n_channels in (1, 4):
        for name, memory, reference in (("independent rows", 0.0, 5_000), ("AR(1) at 0.9", 0.9, 20_000)):
            steady = np.full(reference + WATCHED, 0.02)
            false = np.mean([bool(_alarms(_two_sources(steady, n_channels, memory, s), reference)) for s in seeds])
            show(f"D={n_channels}, a rare source, {name}, reference of {reference}", false, at_most=0.05)
        step = 5_000 + STEP_AFTER
        stepped = np.where(np.arange(step + 3_000) < step, 0.02, 0.12)
        found = [_alarms(_two_sources(stepped, n_channels, 0.0, seed), 5_000) for seed in seeds]
        firsts = np.array([next((pair for pair in run if pair[1] >= step), (np.inf, np.inf)) for run in found]) - step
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
    wear = np.load(data / "drift" / "bearing.npz")["X"]
    blamed = [DriftModel(1, reference=length).fit(wear).drift_.alarms[0].channel for length in range(150, 501, 25)]
    show(
        "bearing: share of references from 150 to 500 rows that blame bearing 1",
        blamed.count("x0") / len(blamed),
        at_least=1,
    )
    eeg = _fitted(data / "drift" / "seizure_eeg.npz", 20_000)
    rows = [alarm.certain for alarm in eeg.drift_.alarms if alarm.certain >= ONSET]
    show("EEG: row of the first alarm after the earlier onset", min(rows, default=np.inf), at_most=37_000)
    show("EEG: alarms before that onset", len(eeg.drift_.alarms) - len(rows))
    weights = np.asarray(eeg.weights_at())
    before, during = weights[:ONSET].mean(0), weights[SEIZURE:].mean(0)
    for source, (early, late, peak) in enumerate(zip(before, during, weights[SEIZURE:].max(0), strict=True)):
        print(f"source {source}: weight {early:.3f} before the onset, {late:.3f} in the seizure, at most {peak:.2f}")


def _two_sources(rare: Floats, n_channels: int, memory: float, seed: int) -> Floats:
    """Two sources 4 sd apart, of which one has the weight `rare`."""
    sources = [GaussianSource(np.full(n_channels, mean / np.sqrt(n_channels)), memory=memory) for mean in (0, 4)]
    return composite_source(sources, np.column_stack([1 - rare, rare]), seed=seed).values


def _alarms(values: Floats, reference: int) -> list[tuple[int, int]]:
    """When each alarm began and was certain."""
    # The sources only name an alarm and have no part in raising it, so they are fitted to a few rows.
    model = DriftModel(1).fit(values[:50]).new_baseline(values, 0, reference)
    return [(reference + alarm.began, reference + alarm.certain) for alarm in model.apply(values[reference:]).alarms]


def _fitted(path: Path, reference: int) -> DriftModel:
    model = DriftModel(reference=reference).fit(np.load(path)["X"])
    print(f"\n{path.name}", *drift_lines(model.drift_), sep="\n")
    return model
