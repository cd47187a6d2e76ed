"""Where a recording's values come from: anything that can hand out ranges of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.threads import thread_map

Result = TypeVar("Result")

_STEP_VALUES = 1 << 20


class Span(NamedTuple):
    """The rows `[start, stop)`."""

    start: int
    stop: int


class RowSource(ABC):
    """Rows × channels of floats, NaN where missing and never infinite."""

    n_rows: int
    n_channels: int
    remote_threads = 0
    """How many jobs a cluster runs at once for it; 0 if they run here."""

    @abstractmethod
    def read(self, start: int, stop: int) -> Floats:
        """The rows `[start, stop)`, in any memory order. Callers must not write to them."""

    @abstractmethod
    def select(self, columns: Sequence[int]) -> "RowSource":
        """The same rows, with only these columns."""

    def map(self, jobs: Sequence[tuple[Span, Callable[[Floats], Result]]]) -> Iterator[Result]:
        """Call each job on the values of its span, wherever those live, and yield the results in order.

        Every pass of an analysis goes through here. Spans come in rising order and may overlap; jobs are
        picklable and return something much smaller than their rows.
        """
        return thread_map(lambda job: job[1](self.read(*job[0])), jobs)

    def take(self, rows: Ints) -> Floats:
        """A copy of the values at `rows`, which rise."""
        runs = np.split(rows, np.flatnonzero(np.diff(rows // self._step)) + 1) if len(rows) else []
        jobs = [(Span(int(run[0]), int(run[-1]) + 1), itemgetter(run - run[0])) for run in runs]
        return np.concatenate(list(self.map(jobs)) or [self.read(0, 0)])

    def extremes(self) -> Floats:
        """For each channel: its lowest value, its highest, and how many are missing."""
        spans = (Span(start, min(start + self._step, self.n_rows)) for start in range(0, self.n_rows, self._step))
        return joined_extremes(list(self.map([(span, extremes_of) for span in spans])))

    @property
    def _step(self) -> int:
        return max(_STEP_VALUES // max(self.n_channels, 1), 1)


class ArraySource(RowSource):
    """A matrix in memory. Choosing columns copies nothing until rows are read."""

    def __init__(self, values: Floats, columns: Sequence[int] | None = None) -> None:
        self._values = values
        self._columns = list(range(values.shape[1]) if columns is None else columns)
        self._whole = self._columns == list(range(values.shape[1]))
        self.n_rows, self.n_channels = len(values), len(self._columns)

    def read(self, start: int, stop: int) -> Floats:
        return self._values[start:stop] if self._whole else self._values[start:stop, self._columns]

    def select(self, columns: Sequence[int]) -> "ArraySource":
        return ArraySource(self._values, [self._columns[column] for column in columns])

    def take(self, rows: Ints) -> Floats:
        return np.ascontiguousarray(
            self._values[rows] if self._whole else self._values[np.ix_(rows, np.array(self._columns))]
        )


def extremes_of(values: Floats) -> Floats:
    lows = values.min(axis=0)
    if not np.isnan(lows).any():
        return np.array([lows, values.max(axis=0), np.zeros_like(lows)], dtype=np.float64)
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values), np.isnan(values).sum(axis=0)], dtype=np.float64)


def joined_extremes(parts: Sequence[Floats]) -> Floats:
    lows, highs, holes = np.stack(parts, axis=1)
    return np.array([np.fmin.reduce(lows), np.fmax.reduce(highs), holes.sum(axis=0)])
