"""One pass over a recording, chunk by chunk, that adds up something for each block of rows.

Blocks depend only on absolute row numbers, and no chunk ends inside a block's share of work, so results are the same
for any chunk size, thread count or partitioning.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Protocol, TypeVar

import numpy as np

from regimes.engine.rows import Rows
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel
from regimes.runtime.progress import tracked

Result = TypeVar("Result")

CHUNK_VALUES = 1 << 18
"""Values in a chunk: few enough to stay in the processor's cache."""
_LONGEST_PART = 4096
_MOST_JOBS = 1 << 15
"""Jobs that are held at once."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Where the values that a job receives lie. All but `start` count from the first of those values."""

    start: int
    edges: Ints
    """Rows before the first edge are history, carried over for lagged views; those after the last lie ahead."""
    gaps: Ints


class Encoder(Protocol):
    """Turns the values of a chunk into the totals of its blocks."""

    @property
    def history(self) -> int:
        """How many earlier rows a row's features need."""

    def __call__(self, values: Floats, chunk: Chunk) -> Floats: ...


def grid_edges(stretches: Sequence[Span], block: int) -> Ints:
    """The edges of blocks of `block` rows that start afresh after each gap."""
    return np.concatenate([*(np.arange(start, stop, block) for start, stop in stretches), [stretches[-1].stop]])


def map_chunks(
    recording: Rows,
    edges: Ints,
    job: Callable[[Floats, Chunk], Result],
    history: int = 0,
    stage: str = "Summarising",
    ahead: int = 0,
) -> Iterator[Result]:
    """Call `job(values, chunk)` on runs of whole blocks, each with up to `history` rows before and `ahead` after."""
    rows = max(CHUNK_VALUES // len(recording.channels), 4 * history, 1)
    cuts = np.unique(np.searchsorted(edges, np.append(np.arange(edges[0], edges[-1], rows), edges[-1])))
    return map_runs(recording, [edges[first : last + 1] for first, last in pairwise(cuts)], job, history, stage, ahead)


def map_runs(
    recording: Rows,
    runs: Sequence[Ints],
    job: Callable[[Floats, Chunk], Result],
    history: int,
    stage: str,
    ahead: int = 0,
) -> Iterator[Result]:
    """Call `job(values, chunk)` on each run of block edges. Runs come in rising order, and need not touch."""

    def placed(edges: Ints) -> tuple[Span, Callable[[Floats], Result]]:
        start, stop = max(int(edges[0]) - history, 0), min(int(edges[-1]) + ahead, recording.n_rows)
        gaps = recording.gaps[slice(*np.searchsorted(recording.gaps, [start + 1, stop]))]
        return Span(start, stop), partial(_run, job, Chunk(start, edges - start, gaps - start))

    lots = (list(map(placed, runs[first : first + _MOST_JOBS])) for first in range(0, len(runs), _MOST_JOBS))
    return tracked(stage, chain.from_iterable(map(recording.source.map, lots)), len(runs))


def block_sums(
    recording: Rows, edges: Ints, job: Callable[[Floats, Chunk], Floats], history: int = 0, ahead: int = 0
) -> Floats:
    """Stack what `job` returns, an array with one entry for each block of its chunk.

    Long blocks reach the job in parts, whose results are added, so a block may be larger than memory.
    """
    long = np.flatnonzero(np.diff(edges) > _LONGEST_PART)
    inner = [np.arange(edges[block], edges[block + 1], _LONGEST_PART) for block in long]
    parts = np.unique(np.concatenate([edges, *inner])) if inner or not np.diff(edges).all() else edges
    owners = np.searchsorted(edges, parts[:-1], side="right") - 1
    totals, done = np.empty(0), 0
    for sums in map_chunks(recording, parts, job, history, ahead=ahead):
        if done == 0:
            totals = np.zeros((len(edges) - 1, *sums.shape[1:]), dtype=np.float64 if long.size else sums.dtype)
        if long.size:
            for owner, part in zip(owners[done : done + len(sums)], sums, strict=True):
                totals[owner] += part
        else:
            totals[done : done + len(sums)] = sums
        done += len(sums)
    return totals


@kernel
def add_runs(rows: Floats, cuts: Ints) -> Floats:
    """The sum of `rows[cuts[i]:cuts[i + 1]]` for each `i`: `np.add.reduceat`, several times faster."""
    sums = np.zeros((cuts.size - 1, rows.shape[1]))
    for run in range(cuts.size - 1):
        total = sums[run]
        for index in range(cuts[run], cuts[run + 1]):
            row = rows[index]
            for column in range(row.size):
                total[column] += row[column]
    return sums


def _run(job: Callable[[Floats, Chunk], Result], chunk: Chunk, values: Floats) -> Result:
    return job(values, chunk)
