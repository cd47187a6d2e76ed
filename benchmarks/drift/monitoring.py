"""The alarms on public monitoring data: the Numenta Anomaly Benchmark, and the Tennessee Eastman plant's faults."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import show
from regimes import DriftModel
from regimes.runtime.arrays import Floats, Ints

FALSE_ALARM_COST = 0.11
PLANT_REFERENCE, FAULT_FROM = 500, 160


def nab(data: Path) -> None:
    """NAB's standard profile (Lavin and Ahmad 2015), with its probationary period as the reference."""
    print("\nThe Numenta Anomaly Benchmark")
    labelled = json.loads((data / "nab" / "windows.json").read_text())
    points, n_found, n_false, n_windows = 0.0, 0, 0, sum(map(len, labelled.values()))
    for name, windows in labelled.items():
        table = pl.read_parquet(data / "nab" / name)
        model = DriftModel(reference=min(int(0.15 * len(table)), 750)).fit(table)
        rows = np.array([alarm.certain for alarm in model.drift_.alarms], dtype=np.int64)
        outside = np.ones(len(rows), dtype=bool)
        for first, last in windows:
            inside = (rows >= first) & (rows <= last)
            outside &= ~inside
            n_found += bool(inside.any())
            points += _worth((rows[inside][0] - last - 1) / (last - first + 1)) / _worth(-1) if inside.any() else -1
        for row in rows[outside]:
            places = [(row - last) / (last - first) for first, last in windows if last < row]
            points += FALSE_ALARM_COST * _worth(places[-1] if places else np.inf)
        n_false += int(outside.sum())
    print(f"{n_found} of {n_windows} windows in {len(labelled)} files found, with {n_false} alarms outside them")
    show("score", 100 * (points + n_windows) / (2 * n_windows), at_least=76)


def plant(data: Path) -> None:
    """Each fault's delay, beside that of a PCA monitor whose limits are the lowest that keep the normal rows quiet."""
    normal = np.load(data / "drift" / "tep_normal.npz")["X"].astype(np.float64)
    model = DriftModel(reference=PLANT_REFERENCE).fit(normal)
    show("\nTennessee Eastman: alarms on the normal rows", len(model.drift_.alarms), at_most=0)
    monitors: dict[str, Callable[[Floats], Ints]] = {
        "ours": lambda rows: np.array([alarm.certain for alarm in model.apply(rows).alarms], dtype=np.int64),
        **{f"PCA, {share:.0%} of the variance": _pca_monitor(normal, share) for share in (0.5, 0.9, 0.95)},
    }
    faults = {path.stem: np.load(path)["X"] for path in sorted((data / "labelled" / "tep").glob("*.npz"))}
    print(f"Delays in rows for {', '.join(faults)}")
    for name, monitor in monitors.items():
        raised = [monitor(rows) for rows in faults.values()]
        delays = [
            int(rows[rows >= FAULT_FROM][0]) - FAULT_FROM if (rows >= FAULT_FROM).any() else None for rows in raised
        ]
        early = sum(bool((rows < FAULT_FROM).any()) for rows in raised)
        print(f"  {name:<28}{delays}, {sum(filter(None, delays))} in all; {early} runs ring early")


def _worth(place: float) -> float:
    """NAB's curve, from near 1 at the start of a window (place -1) to -1 long after its end (place 0)."""
    return -1.0 if place > 3 else -float(np.tanh(2.5 * place))


def _pca_monitor(normal: Floats, share: float) -> Callable[[Floats], Ints]:
    reference = normal[:PLANT_REFERENCE]
    centre, unit = reference.mean(0), reference.std(0)
    _, sizes, axes = np.linalg.svd((reference - centre) / unit, full_matrices=False)
    kept = int(np.searchsorted(np.cumsum(sizes**2) / np.sum(sizes**2), share)) + 1

    def t2_and_q(rows: Floats) -> Floats:
        scores = (rows - centre) / unit @ axes.T
        return np.column_stack([((scores / sizes)[:, :kept] ** 2).sum(1), (scores[:, kept:] ** 2).sum(1)])

    limits = t2_and_q(normal[PLANT_REFERENCE:]).max(0)
    return lambda rows: np.flatnonzero((t2_and_q(rows) > limits).any(1))
