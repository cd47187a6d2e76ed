"""The few values that stand for each regime: a sample of its rows, and an excerpt of a typical episode."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.engine.sampling import sample_rows, spread_rows, take_rows
from regimes.presentation.figures.finding.coverage import Stays
from regimes.recording import Recording
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints

_WHOLE_ROWS, _REGIME_ROWS, _EXCERPT_ROWS = 4000, 1000, 300


@dataclass(frozen=True, eq=False)
class Excerpt:
    recording: int
    rows: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class Samples:
    """Values are rows × `channels`; regimes are keyed by id."""

    channels: tuple[str, ...]
    whole: Floats
    within: dict[int, Floats]
    excerpts: dict[int, Excerpt]

    @classmethod
    def of(cls, recordings: Sequence[Recording], regimes: Sequence[Regime], channels: Sequence[str]) -> Self:
        """Gathered in one pass over each recording. Every regime must have an episode."""
        typical = {regime.id: _typical_rows(regime) for regime in regimes}
        whole = []
        excerpts: dict[int, Excerpt] = {}
        within: dict[int, list[Floats]] = {regime.id: [] for regime in regimes}
        for index, (recording, spread) in enumerate(zip(recordings, sample_rows(recordings, _WHOLE_ROWS), strict=True)):
            inside = {regime.id: _rows_within(Stays.of(regime, index)) for regime in regimes}
            shown = {key: rows for key, (home, rows) in typical.items() if home == index}
            wanted = np.unique(np.concatenate([spread, *inside.values(), *shown.values()]))
            values = take_rows(recording.select(channels), wanted).astype(np.float64)
            whole.append(values[np.searchsorted(wanted, spread)])
            for key, rows in inside.items():
                within[key].append(values[np.searchsorted(wanted, rows)])
            excerpts |= {
                key: Excerpt(index, rows, values[np.searchsorted(wanted, rows)]) for key, rows in shown.items()
            }
        joined = {key: np.concatenate(parts) for key, parts in within.items()}
        return cls(tuple(channels), np.concatenate(whole), joined, excerpts)

    def of_channel(self, channel: str, regime: int | None = None) -> Floats:
        """The sorted values that are present, in a regime or in the whole."""
        values = (self.whole if regime is None else self.within[regime])[:, self.channels.index(channel)]
        return np.sort(values[~np.isnan(values)])


def _rows_within(stays: Stays) -> Ints:
    ends = np.cumsum(stays.stops - stays.starts)
    total = int(ends[-1]) if len(ends) else 0
    picks = spread_rows(total, -(-_REGIME_ROWS * total // stays.regime.n_rows))
    owners = np.searchsorted(ends, picks, side="right")
    return np.asarray(stays.stops[owners] - (ends[owners] - picks))


def _typical_rows(regime: Regime) -> tuple[int, Ints]:
    """The middle of the most confident of the longer episodes, or else of the longest."""
    episodes = regime.episodes
    lengths = episodes.stops - episodes.starts
    merit = lengths if np.isnan(episodes.confidences).any() else episodes.confidences + (lengths >= np.median(lengths))
    best = int(np.argmax(merit))
    length = min(int(lengths[best]), _EXCERPT_ROWS)
    return int(episodes.recordings[best]), episodes.starts[best] + (lengths[best] - length) // 2 + np.arange(length)
