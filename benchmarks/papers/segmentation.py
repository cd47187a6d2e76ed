"""The BiclusTS paper's experiments on segmentation (its section 2.4.1)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import regimes
from benchmarks.papers.data_sets import SETTINGS, DataSet, min_max, print_table
from benchmarks.timing import best_seconds, processor_clock
from regimes.density.calibration import cross_validated
from regimes.engine.sampling import sample_values, spread_rows
from regimes.engine.scaling import fit_scaling

PAPER_PENALTY = {"Accelerometry": 172, "Snowboarding": 62, "Running": 91, "InfraWatch": 93}
PAPER_DEVIATION = {"Accelerometry": 0.012, "Snowboarding": 0.015, "Running": 0.007, "InfraWatch": 0.031}
PAIR_WINDOW = 100
MOST_CHANNELS, TIMED_PAIRS, STABILITY_PAIRS = 21, 8, 200


def run(sets: list[DataSet]) -> None:
    header = ["set", "settings", "boundaries, raw", "boundaries, scaled", "agreement"]
    print_table("Normalisation", header, (row for data in sets for row in normalisation(data)))
    header = ["set", "paper", "direct solve", "engine, as published", "engine, defaults"]
    print_table("Cost of cross-validating every pair", header, map(penalty, sets))
    header = ["set", "paper", "min-max: σ", "min-max: ridge", "normal scores: σ", "normal scores: ridge"]
    print_table("Choices that differ from the channel's median", header, map(deviation, sets))
    header = ["set", "settings", "per channel", "averaged", "true", "F1 per channel", "F1 averaged"]
    print_table("Per-channel against averaged segmentation", header, (row for d in sets for row in combination(d)))


def boundaries(data: DataSet, recording: regimes.Recording, **settings: Any) -> np.ndarray:
    return regimes.Segmenter("scan", window=data.window, jump=data.jump, **settings).fit(recording).boundaries_


def agreement(first: list[np.ndarray], second: list[np.ndarray], tolerance: int) -> float:
    """F1: the harmonic mean of each side's share of boundaries that have one of the other's within `tolerance`."""

    def share_near(own: list[np.ndarray], other: list[np.ndarray]) -> float:
        near = [(np.abs(a[:, None] - b) <= tolerance).any(1) for a, b in zip(own, other, strict=True)]
        return float(np.concatenate(near).mean())

    one, two = share_near(first, second), share_near(second, first)
    return 2 * one * two / (one + two) if one + two else 0.0


def normalisation(data: DataSet) -> Iterator[list[object]]:
    alone = [data.recording.select([name]) for name in data.recording.channels[:MOST_CHANNELS]]
    for name, settings in SETTINGS.items():
        scaled = [boundaries(data, channel, **settings) for channel in alone]
        raw = [boundaries(data, channel, **{**settings, "scaling": "none"}) for channel in alone]
        counts = (f"{sum(map(len, found)):,}" for found in (raw, scaled))
        yield [data.title, name, *counts, f"{agreement(raw, scaled, data.jump):.2f}"]


def window_pairs(values: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    windows = values[: len(values) // PAIR_WINDOW * PAIR_WINDOW].reshape(-1, PAIR_WINDOW)
    return [(windows[first], windows[first + 1]) for first in spread_rows(len(windows) - 1, count)]


def penalty(data: DataSet) -> list[object]:
    """The time of a cross-validated pair, over that of a pair with σ and the ridge fixed."""
    values = min_max(data.recording.values)
    channels = values.T[np.arange(TIMED_PAIRS) % values.shape[1]]
    pairs = [window_pairs(channel, TIMED_PAIRS)[index] for index, channel in enumerate(channels)]
    timed = partial(best_seconds, clock=processor_clock)
    validated = timed(lambda: [regimes.lsdd(a, b) for a, b in pairs], 2, warm_up=False) / len(pairs)
    fixed = [timed(lambda: [regimes.lsdd(a, b, 0.25, 0.001) for a, b in pairs]) / len(pairs)]
    for settings in SETTINGS.values():
        segmenter = regimes.Segmenter("scan", window=PAIR_WINDOW, jump=PAIR_WINDOW, **settings)
        seconds = timed(partial(segmenter.fit, data.recording), 1, warm_up=False)
        fixed.append(seconds / (values.size / PAIR_WINDOW))
    return [data.title, PAPER_PENALTY[data.name], *(f"{validated / seconds:,.0f}" for seconds in fixed)]


def deviation(data: DataSet) -> list[object]:
    recording = data.recording.select(data.recording.channels[:MOST_CHANNELS])
    shares = []
    for settings in SETTINGS.values():
        scaling = fit_scaling(settings["scaling"], [recording], sample_values([recording]))
        scaled = scaling.apply(recording.values)
        chosen = np.array([cross_validated(values, window_pairs(values, STABILITY_PAIRS)) for values in scaled])
        medians = np.quantile(chosen, 0.5, axis=2, keepdims=True, method="lower")
        shares += (chosen != medians).mean((0, 2)).tolist()
    return [data.title, f"{PAPER_DEVIATION[data.name]:.1%}", *(f"{share:.0%}" for share in shares)]


def combination(data: DataSet) -> Iterator[list[object]]:
    for name, settings in SETTINGS.items():
        found = [boundaries(data, data.recording, combine=how, **settings) for how in ("union", "average")]
        against_truth = ["-"] * 3
        if data.truth is not None:
            scores = (f"{agreement([each], [data.truth.boundaries], data.jump):.2f}" for each in found)
            against_truth = [str(len(data.truth.boundaries)), *scores]
        yield [data.title, name, *(f"{len(each):,}" for each in found), *against_truth]
