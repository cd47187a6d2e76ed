"""Where a recording's values come from: anything that can hand out ranges of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_map

Result = TypeVar("Result")


class Span(NamedTuple):
    """The rows `[start, stop)`."""

    start: int
    stop: int


class RowSource(ABC):
    """Rows × channels of floats, NaN where missing and never infinite."""

    n_rows: int
    n_channels: int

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
