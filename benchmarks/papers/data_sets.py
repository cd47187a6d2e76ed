"""The four data sets of the BiclusTS paper, three of them simulated, and the two settings that are compared."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import regimes

THRESHOLD = 0.75
"""The paper's, which every column keeps unless it says otherwise."""
_SCAN_SETTINGS = ("scan", "scaling", "calibration")
SETTINGS: dict[str, dict[str, Any]] = {
    name: {"threshold": THRESHOLD} | {setting: model.get_params()[setting] for setting in _SCAN_SETTINGS}
    for name, model in (("as published", regimes.BiclusTS.as_published()), ("defaults", regimes.BiclusTS()))
}
NARROW = "as published, narrowest kernel"
"""The paper's choices, except that σ and the ridge are the smallest of its grids."""


class DataSet(NamedTuple):
    name: str
    recording: regimes.Recording
    window: int
    jump: int
    truth: "regimes.simulate.Planted | None" = None

    @property
    def title(self) -> str:
        return self.name if self.truth is None else f"{self.name} (simulated)"

    def biclusts(self, setting: str, **more: Any) -> regimes.BiclusTS:
        make = regimes.BiclusTS if setting == "defaults" else regimes.BiclusTS.as_published
        kernel = {"sigma": 0.25, "ridge": 0.001} if setting == NARROW else {}
        return make(self.window, self.jump, **kernel, **{"threshold": THRESHOLD, **more}).fit(self.recording)


def data_sets(folder: Path | None) -> list[DataSet]:
    """In the paper's order. Snowboarding needs the folder with snowboard.csv."""
    sets = [
        _simulated("Accelerometry", 176_700, 3, 500, 100),
        _simulated("Running", 951_200, 6, 500, 100),
        _simulated("InfraWatch", 17_996, 119, 120, 24),
    ]
    if folder is not None:
        sets.insert(1, DataSet("Snowboarding", regimes.read(folder / "snowboard.csv"), 90, 30))
    return sets


def _simulated(name: str, n_rows: int, n_channels: int, window: int, jump: int) -> DataSet:
    """Four regimes, each on a third to two thirds of the channels, in stays of 3 to 8 windows."""
    widths = (max(n_channels // 3, 2), max(2 * n_channels // 3, 2))
    whole = regimes.simulate.planted(
        n_channels, 4, n_rows // (5 * window), segment_rows=(3 * window, 8 * window), regime_channels=widths
    )
    assert whole.recording.n_rows >= n_rows
    recording = regimes.Recording(whole.recording.values[:n_rows])
    boundaries = whole.boundaries[whole.boundaries < n_rows]
    truth = regimes.simulate.Planted(recording, whole.labels[:n_rows], boundaries, whole.channels)
    return DataSet(name, recording, window, jump, truth)


def min_max(values: np.ndarray) -> np.ndarray:
    return (values - values.min(0)) / np.ptp(values, axis=0)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
