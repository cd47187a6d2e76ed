"""Recordings as the one matrix that a classical method takes, and its blocks as regimes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.biclustering.descriptions import describe
from regimes.classical.block import Block
from regimes.density.passes import CHUNK_VALUES
from regimes.density.sampling import sample_values, spread_rows, take_rows
from regimes.density.scaling import LinearScaling, Scaling, fit_scaling
from regimes.recording import Recording
from regimes.results.finding import numbered
from regimes.results.regime import Episodes, Regime, Trait
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

MOST_VALUES = 50_000_000
_DESCRIBED_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Matrix:
    """The recordings one below the other, with a row for each of their rows or segments."""

    values: Floats
    """In float64, with each column contiguous."""
    recordings: Sequence[Recording]
    edges: Ints | None = None
    """Where the segments start and stop among the stacked rows."""

    @classmethod
    def of_rows(cls, recordings: Sequence[Recording], scaling: str) -> Self:
        width, offsets = len(recordings[0].channels), _offsets(recordings)
        _check_size(int(offsets[-1]), width, "Choose fewer rows or channels, or run on segment means (--segments).")
        scale = None if scaling == "none" else _fitted(scaling, recordings)
        by_column = np.empty((width, offsets[-1]))
        step = max(CHUNK_VALUES // width, 1)
        for recording, own in zip(recordings, np.split(by_column, offsets[1:-1], axis=1), strict=True):
            for start in range(0, recording.n_rows, step):
                values = recording.source.read(start, min(start + step, recording.n_rows))
                own[:, start : start + step] = _scaled(values, scale)
        return cls(by_column.T, recordings)

    @classmethod
    def of_segments(cls, recordings: Sequence[Recording], scaling: str, segmentations: Sequence[Segmentation]) -> Self:
        edges = [np.r_[0, cut.boundaries, each.n_rows] for cut, each in zip(segmentations, recordings, strict=True)]
        _check_size(sum(len(own) - 1 for own in edges), len(recordings[0].channels), "Choose a longer window.")
        scale = _fitted(scaling, recordings)
        parts = [describe("mean", recording, scale, own) for recording, own in zip(recordings, edges, strict=True)]
        means = np.concatenate([np.where(part.weights > 0, part.vectors[..., 0], np.nan) for part in parts])
        if scaling == "none" and isinstance(scale, LinearScaling):
            means = means + scale.offset
        stacked = np.concatenate([own + offset for own, offset in zip(edges, _offsets(recordings), strict=False)])
        return cls(np.asfortranarray(means, dtype=np.float64), recordings, np.unique(stacked))

    def regimes(self, blocks: Sequence[Block]) -> list[Regime]:
        everywhere = np.sort(sample_values(self.recordings, _DESCRIBED_ROWS).T)
        return numbered(self._regime(block, everywhere) for block in blocks)

    def _regime(self, block: Block, everywhere: Floats) -> Regime:
        offsets = _offsets(self.recordings)
        starts, stops = self._runs(block.rows)
        owners = np.searchsorted(offsets, starts, side="right") - 1
        episodes = Episodes(starts - offsets[owners], stops - offsets[owners], owners, np.full(len(starts), np.nan))
        inside = np.sort(self._sample(starts, stops).T)
        names = self.recordings[0].channels
        traits = [_trait(names[column], inside[column], everywhere[column]) for column in block.columns]
        traits.sort(key=lambda trait: -(trait.score or 0))
        return Regime(0, tuple(traits), episodes, incoherence=block.residue)

    def _runs(self, members: Ints) -> tuple[Ints, Ints]:
        """The unbroken runs of stacked rows that these rows of the matrix make. A gap or a new recording ends one."""
        offsets = _offsets(self.recordings)
        breaks = np.concatenate(
            [offset + np.r_[0, each.gaps] for offset, each in zip(offsets, self.recordings, strict=False)]
        )
        starts, stops = (members, members + 1) if self.edges is None else (self.edges[members], self.edges[members + 1])
        first = np.r_[True, starts[1:] != stops[:-1]] | np.isin(starts, breaks)
        return starts[first], stops[np.roll(first, -1)]

    def _sample(self, starts: Ints, stops: Ints) -> Floats:
        """The user's values in some rows spread over these runs."""
        offsets, passed = _offsets(self.recordings), np.cumsum(stops - starts)
        picks = spread_rows(int(passed[-1]), _DESCRIBED_ROWS)
        run = np.searchsorted(passed, picks, side="right")
        rows = stops[run] - passed[run] + picks
        shares = zip(self.recordings, np.split(rows, np.searchsorted(rows, offsets[1:-1])), offsets, strict=False)
        return np.concatenate([take_rows(recording, own - offset) for recording, own, offset in shares if len(own)])


def _offsets(recordings: Sequence[Recording]) -> Ints:
    return np.cumsum([0, *(recording.n_rows for recording in recordings)])


def _check_size(n_rows: int, n_columns: int, cure: str) -> None:
    if n_rows * n_columns > MOST_VALUES:
        raise RegimesError(
            f"The classical methods hold at most {MOST_VALUES:,} values, and this is {n_rows:,} × {n_columns:,}. {cure}"
        )


def _fitted(scaling: str, recordings: Sequence[Recording]) -> Scaling:
    return fit_scaling(scaling, recordings, sample_values(recordings))


def _scaled(values: Floats, scale: Scaling | None) -> Floats:
    """Channels × rows. Linear maps stay in float64, as δ may be far below the rounding of float32."""
    if isinstance(scale, LinearScaling):
        return np.asarray((values - scale.offset) / scale.unit).T
    return values.T if scale is None else scale.apply(values)


def _trait(channel: str, inside: Floats, everywhere: Floats) -> Trait:
    """The channel's level and middle 80% in a regime, from sorted samples. The score is how far its ranks lean."""
    inside, everywhere = (values[: np.searchsorted(values, np.inf)] for values in (inside, everywhere))
    if not len(inside) or not len(everywhere):
        return Trait(channel)
    ranks = np.searchsorted(everywhere, inside, "left").mean() + np.searchsorted(everywhere, inside, "right").mean()
    lean = float(ranks / len(everywhere) - 1)
    level = "high" if lean > 1 / 3 else "low" if lean < -1 / 3 else "middling"
    low, high = inside[len(inside) // 10], inside[-1 - len(inside) // 10]
    if low == high:
        return Trait(channel, abs(lean), f"{level}, {low:.7g}")
    digits = 3 + max(int(np.log10(max(abs(low), abs(high)) / (high - low))), 0)
    shown = [f"{float(f'{end:.{digits}g}'):.15g}" for end in (low, high)]
    return Trait(channel, abs(lean), f"{level}, {shown[0]} to {shown[1]}")
