"""Recordings as the one matrix that a classical method takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.biclusterers.trimming import trimmed_scaling
from regimes.biclusts.biclustering.descriptions import describe
from regimes.engine.passes import CHUNK_VALUES
from regimes.engine.rows import Rows, offsets_of
from regimes.engine.sampling import sample_values
from regimes.engine.scaling import LinearScaling, Scaling, fit_scaling
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

MOST_VALUES = 50_000_000


@dataclass(frozen=True, eq=False)
class Matrix:
    """The recordings one below the other, with a row for each of their rows or segments."""

    values: Floats
    """In float64, with each column contiguous."""
    edges: Ints | None = None
    """Where the segments start and stop among the stacked rows."""

    @classmethod
    def of_rows(cls, recordings: Sequence[Rows], scaling: str) -> Self:
        width, offsets = len(recordings[0].channels), offsets_of(recordings)
        _check_size(int(offsets[-1]), width, "Choose fewer rows or channels, or run on segment means (--segments).")
        scale = None if scaling == "none" else _fitted(scaling, recordings)
        by_column = np.empty((width, offsets[-1]))
        step = max(CHUNK_VALUES // width, 1)
        for recording, own in zip(recordings, np.split(by_column, offsets[1:-1], axis=1), strict=True):
            for start in range(0, recording.n_rows, step):
                values = recording.source.read(start, min(start + step, recording.n_rows))
                own[:, start : start + step] = _scaled(values, scale)
        return cls(by_column.T)

    @classmethod
    def of_segments(cls, recordings: Sequence[Rows], scaling: str, segmentations: Sequence[Segmentation]) -> Self:
        edges = [np.r_[0, cut.boundaries, each.n_rows] for cut, each in zip(segmentations, recordings, strict=True)]
        _check_size(sum(len(own) - 1 for own in edges), len(recordings[0].channels), "Choose a longer window.")
        scale = _fitted(scaling, recordings)
        parts = [describe("mean", recording, scale, own) for recording, own in zip(recordings, edges, strict=True)]
        means = np.concatenate([np.where(part.weights > 0, part.vectors[..., 0], np.nan) for part in parts])
        if scaling == "none" and isinstance(scale, LinearScaling):
            means = means + scale.offset
        stacked = np.concatenate([own + offset for own, offset in zip(edges, offsets_of(recordings), strict=False)])
        return cls(np.asfortranarray(means, dtype=np.float64), np.unique(stacked))


def _check_size(n_rows: int, n_columns: int, cure: str) -> None:
    if n_rows * n_columns > MOST_VALUES:
        raise RegimesError(
            f"The classical methods hold at most {MOST_VALUES:,} values, and this is {n_rows:,} × {n_columns:,}. {cure}"
        )


def _fitted(scaling: str, recordings: Sequence[Rows]) -> Scaling:
    sample = sample_values(recordings)
    return trimmed_scaling(sample) if scaling == "trimmed" else fit_scaling(scaling, recordings, sample)


def _scaled(values: Floats, scale: Scaling | None) -> Floats:
    """Channels × rows. Linear maps stay in float64, as δ may be far below the rounding of float32."""
    if isinstance(scale, LinearScaling):
        return np.asarray((values - scale.offset) / scale.unit).T
    return values.T if scale is None else scale.apply(values)
