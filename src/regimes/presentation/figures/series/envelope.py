"""Long series reduced to the lowest and highest value of each bin, so that spikes survive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.engine.passes import CHUNK_VALUES, Chunk, map_chunks
from regimes.engine.source import Span
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.recording import Recording
from regimes.runtime.arrays import Floats, Ints

POINTS = 150_000
"""Points in all the lines of one page."""
_MOST_BINS, _FEWEST_BINS = 1500, 100


@dataclass(frozen=True, eq=False)
class Envelope:
    """Lines through a span of rows: the rows themselves where they are few. NaN breaks a line at a gap."""

    span: Span
    channels: tuple[str, ...]
    x: np.ndarray
    values: Floats
    """Channels × points."""

    @classmethod
    def of(cls, recording: Recording, channels: Sequence[str], span: Span | None = None, points: int = POINTS) -> Self:
        span = span or Span(0, recording.n_rows)
        time = TimeAxis(recording)
        bins = int(np.clip(points // (2 * len(channels)), _FEWEST_BINS, _MOST_BINS))
        gaps = time.widest_gaps(span)
        if span.stop - span.start <= 2 * bins:
            rows = np.arange(*span)
            values = _extremes(recording.select(channels), np.append(rows, span.stop))[0]
        else:
            edges = np.union1d(np.linspace(*span, bins + 1).astype(np.int64), gaps)
            rows = np.column_stack([edges[:-1], (edges[:-1] + edges[1:]) // 2]).ravel()
            values = zigzag(*_extremes(recording.select(channels), edges))
        breaks = np.searchsorted(rows, gaps)
        rows, values = np.insert(rows, breaks, gaps - 1), np.insert(values, breaks, np.nan, axis=1)
        return cls(span, tuple(channels), time.at(rows), values)


def zigzag(lows: Floats, highs: Floats) -> Floats:
    """Each bin's low and then its high, but the other way round on a steep fall, which would else look jagged."""
    middles = np.pad(lows / 2 + highs / 2, [(0, 0), (1, 1)], mode="edge")
    falling = middles[:, :-2] - middles[:, 2:] > highs - lows
    return np.stack([np.where(falling, highs, lows), np.where(falling, lows, highs)], axis=2).reshape(len(lows), -1)


def _extremes(recording: Recording, edges: Ints) -> tuple[Floats, Floats]:
    """Channels × bins of the lowest and of the highest values. A bin may be larger than memory."""
    parts = np.union1d(edges, np.arange(edges[0], edges[-1], max(CHUNK_VALUES // len(recording.channels), 1)))
    lows, highs = np.concatenate(list(map_chunks(recording, parts, _chunk_extremes, stage="Drawing")), axis=2)
    firsts = np.searchsorted(parts, edges[:-1])
    return np.fmin.reduceat(lows, firsts, axis=1), np.fmax.reduceat(highs, firsts, axis=1)


def _chunk_extremes(values: Floats, chunk: Chunk) -> Floats:
    by_channel = np.ascontiguousarray(values.T)  # Reductions along contiguous memory use vector instructions.
    return np.array([each.reduceat(by_channel, chunk.edges[:-1], axis=1) for each in (np.fmin, np.fmax)], np.float64)
