"""Saved models on new recordings and on streams: agreement, speed and memory.

python -m benchmarks.models.run [--method auto|biclusts] [--data FOLDER] [--stream-rows N] [--only PART]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import regimes
from benchmarks.models.carry_over import own_rows, sessions, simple_novelties
from benchmarks.models.passages import passages
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show
from regimes.results.events import Event

SEEDS = range(100, 110)


def estimator(method: str) -> Any:
    return regimes.BiclusTS(150, threshold=0.4) if method == "biclusts" else regimes.RegimeFinder()


def followed(model: Any, values: np.ndarray, size: int) -> list[Event]:
    monitor = model.monitor()
    events = [event for start in range(0, len(values), size) for event in monitor.update(values[start : start + size])]
    return events + monitor.flush()


def labels_from(events: Sequence[Any], n_rows: int) -> np.ndarray:
    events = [event for event in events if event.kind != "event"]
    return np.repeat([event.regime for event in events], np.diff([event.row for event in events], append=n_rows))


def agreement(method: str, others_change: bool) -> None:
    """Fit the first half of a planted recording without its last regime, and label the second half."""
    figures = []
    for seed in SEEDS:
        planted = regimes.simulate.planted(12, 5, 80, one_off_share=0, others_change=others_change, seed=seed)
        (first, new), (truth, new_truth) = (
            np.array_split(each, 2) for each in (planted.recording.values, planted.labels)
        )
        model = estimator(method).fit(seen := first[truth != 4])
        labels, events = model.predict(new), followed(model, new, 1000)
        figures.append(
            [
                np.mean(model.predict(seen) == model.labels_),
                np.mean(labels[new_truth == 4] == -1),
                np.mean(labels[new_truth != 4] == -1),
                np.mean(labels_from(events, len(new)) == labels),
                followed(model, new, 1) == followed(model, new, 7) == events,
                model.monitor().delay,
            ]
        )
    own, unseen, known, live, same, delay = np.mean(figures, 0)
    print(f"Planted, {others_change=}")
    show("predict on the fitted rows agrees with labels_", own, at_least=0.98)
    show("rows of an unseen regime that are unassigned", unseen, at_least=0.9)
    show("rows of known regimes that are unassigned", known, at_most=0.05)
    show("the monitor agrees with predict", live, at_least=0.95)
    show("share of runs with the same events for chunks of 1, 7 and 1,000", same, at_least=1)
    show("the monitor's stated delay, rows", delay)


def seconds(job: Any, repeats: int = 3) -> float:
    return best_seconds(job, repeats, clock=processor_clock)


def speed(method: str, folder: Path) -> None:
    for n_segments in (40, 1000):
        values = regimes.simulate.planted(n_segments=n_segments, seed=200).recording.values
        size = f"{len(values):,} × {values.shape[1]}"
        model, watching = (
            estimator(method),
            regimes.DriftModel(2, features="level", reference=5000).fit(values[:10_000]),
        )
        fit = seconds(lambda model=model, values=values: model.fit(values), 2)
        predict = seconds(lambda model=model, values=values: model.predict(values))
        show(f"{size}: predict, ms", 1000 * predict)
        show(f"{size}: predict over fit", predict / fit, at_most=1)
        live = seconds(lambda model=model, values=values: followed(model, values, 1000), 2)
        show(f"{size}: the monitor in chunks of 1,000 over predict", live / predict, at_most=3)
        live = seconds(lambda model=watching, values=values: followed(model, values, 1000), 1)
        whole = seconds(lambda model=watching, values=values: model.apply(values), 1)
        show(f"{size}: DriftModel's monitor over its apply", live / whole, at_most=3)
        model.save(folder / "model.regimes")
        show(f"{size}: the model file, kB", (folder / "model.regimes").stat().st_size / 1000)
        show(f"{size}: load, ms", 1000 * seconds(lambda: regimes.load(folder / "model.regimes")))
        pl.DataFrame(values, list(model.feature_names_in_)).write_csv(folder / "new.csv", float_precision=4)
        apply, watch = command(folder, "apply"), command(folder, "watch", "--no-follow")
        show(f"{size}: regimes apply, s", apply)
        show(f"{size}: regimes watch over regimes apply", watch / apply, at_most=3)


def command(folder: Path, name: str, *options: str) -> float:
    line = [sys.executable, "-m", "regimes", name, "model.regimes", "new.csv", *options]
    return seconds(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True), 1)


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def memory(method: str, n_rows: int) -> None:
    values = regimes.simulate.planted(2, n_segments=100, segment_rows=(3000, 7000), seed=200).recording.values
    monitor, sizes = estimator(method).fit(values).monitor(), []
    while monitor.n_rows < n_rows:
        for start in range(0, len(values), 10_000):
            rows = values[start : start + 10_000]
            monitor.update(rows, time=np.arange(monitor.n_rows, monitor.n_rows + len(rows), dtype=np.float64))
        sizes.append(resident_mb())
    show(f"growth of resident memory from row {len(values):,} to row {monitor.n_rows:,}, MB", max(sizes) - sizes[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=("auto", "biclusts"), default="auto")
    parser.add_argument("--data", type=Path, help="the folder that holds labelled/")
    parser.add_argument("--stream-rows", type=int, default=100_000_000)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    method, make = options.method, partial(estimator, options.method)
    with equal_threads(1), tempfile.TemporaryDirectory() as folder:
        parts = {
            "planted": lambda: [agreement(method, others_change) for others_change in (False, True)],
            "novelties": lambda: simple_novelties(make, SEEDS),
            "passages": lambda: passages(make, SEEDS),
            "sessions": lambda: options.data and sessions(make, options.data),
            "own-rows": lambda: options.data and own_rows(make, options.data),
            "speed": lambda: speed(method, Path(folder)),
            "memory": lambda: memory(method, options.stream_rows),
        }
        for part in options.only or parts:
            parts[part]()


if __name__ == "__main__":
    main()
