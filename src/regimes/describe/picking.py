"""Bounded choices of rows and excerpts that stand for a set of runs. Rows are numbered through all the recordings."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from regimes.engine.passes import Chunk, map_runs
from regimes.engine.rows import Rows, offsets_of
from regimes.engine.sampling import spread_rows
from regimes.runtime.arrays import Floats, Ints

Measure = TypeVar("Measure")

SHORTEST_EXCERPT = 16


def rows_among(starts: Ints, stops: Ints, count: int) -> Ints:
    """Up to `count` rows, spread evenly over the runs."""
    passed = np.cumsum(stops - starts)
    places = spread_rows(int(passed[-1]) if len(passed) else 0, count)
    run = passed.searchsorted(places, side="right")
    return np.asarray(stops[run] - passed[run] + places)


def excerpts_among(starts: Ints, stops: Ints, length: int, count: int, shortest: int = SHORTEST_EXCERPT) -> Ints:
    """Excerpts × (start, stop): up to `count` pieces of runs, of up to `length` rows, spread evenly over the runs.

    There are none if most of the rows lie in runs of under `shortest` rows, since the others would not stand for them.
    """
    lengths = stops - starts
    long = lengths >= shortest
    if 2 * lengths[long].sum() <= lengths.sum():
        return np.empty((0, 2), dtype=np.int64)
    starts, lengths = starts[long], lengths[long]
    pieces, passed = -(-lengths // length), np.cumsum(lengths)
    first_pieces = np.cumsum(pieces) - pieces
    if pieces.sum() <= count:
        chosen = np.arange(pieces.sum())
    else:
        places = (2 * np.arange(count) + 1) * passed[-1] // (2 * count)
        run = passed.searchsorted(places, side="right")
        chosen = np.unique(first_pieces[run] + (places - passed[run] + lengths[run]) * pieces[run] // lengths[run])
    run = first_pieces.searchsorted(chosen, side="right")[:, None] - 1
    return np.asarray(starts[run] + (chosen[:, None] - first_pieces[run] + [0, 1]) * lengths[run] // pieces[run])


def values_at(recordings: Sequence[Rows], picks: Sequence[Ints]) -> list[Floats]:
    """Channels × values for each set of rows, from one pass."""
    offsets = offsets_of(recordings)
    rows, places = np.unique(np.concatenate(picks), return_inverse=True)
    shares = zip(recordings, np.split(rows, rows.searchsorted(offsets[1:-1])), offsets, strict=False)
    values = np.concatenate([each.source.take(own - offset) for each, own, offset in shares], dtype=np.float64)
    return [values[own].T for own in np.split(places, np.cumsum([len(own) for own in picks[:-1]], dtype=int))]


def measure_excerpts(
    recordings: Sequence[Rows], excerpts: Sequence[Ints], measure: Callable[[Floats, Chunk], Measure]
) -> list[list[Measure]]:
    """`measure` of the values of every excerpt in each set, from one pass."""
    offsets, spans = offsets_of(recordings), np.concatenate(excerpts)
    order = np.argsort(spans[:, 0], kind="stable")
    cuts = spans[order, 0].searchsorted(offsets[1:-1])
    measures: dict[int, Measure] = {}
    for recording, own, offset in zip(recordings, np.split(order, cuts), offsets, strict=False):
        if len(own):
            found = map_runs(recording, list(spans[own] - offset), measure, 0, "Describing")
            measures.update(zip(own.tolist(), found, strict=True))
    ends = np.cumsum([len(own) for own in excerpts]).tolist()
    return [[measures[each] for each in range(end - len(own), end)] for own, end in zip(excerpts, ends, strict=True)]
