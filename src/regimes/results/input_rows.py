"""How the rows of what the user gave stand to the rows of its recordings, so that per-row results line up with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from regimes.runtime.arrays import Ints

Value = TypeVar("Value")
Scalar = TypeVar("Scalar", bound=np.generic)

_LEFT_OUT = {"b": False, "i": -1, "f": np.nan}


@dataclass(frozen=True, eq=False)
class TableRows:
    """The recording's row for each row of a table that the reader sorted, cut or spread out; -1 for one left out.

    It is held as runs of equal steps, so that a table which is merely newest first costs a few numbers.
    """

    steps: Ints
    counts: Ints

    @classmethod
    def of(cls, rows: Ints) -> Self:
        steps: Ints = np.diff(rows, prepend=0)
        firsts = np.flatnonzero(np.append(True, steps[1:] != steps[:-1]))
        return cls(steps[firsts], np.diff(firsts, append=len(steps)))

    @property
    def rows(self) -> Ints:
        return np.cumsum(np.repeat(self.steps, self.counts))


@dataclass(frozen=True, eq=False)
class InputRows:
    """The shape of an estimator's `X`: one recording or a list, each perhaps from a table in another order."""

    several: bool = False
    tables: Mapping[int, TableRows] = field(default_factory=dict)
    """By position in the list. A recording whose rows are those that were given has none."""

    def per_recording(self, values: Sequence[Value]) -> Value | list[Value]:
        """A list if `X` was one, else the only value."""
        return list(values) if self.several else values[0]

    def per_row(self, values: Sequence[NDArray[Scalar]]) -> NDArray[Scalar] | list[NDArray[Scalar]]:
        """Arrays with an entry for each row of each recording, as results for the rows of `X`."""
        return self.per_recording([self.to_input(own, index) for index, own in enumerate(values)])

    def to_input(self, values: NDArray[Scalar], recording: int = 0) -> NDArray[Scalar]:
        """One recording's array in the order of its table. A row that was left out gets -1, NaN or False."""
        if recording not in self.tables:
            return values
        rows = self.tables[recording].rows
        placed = values[rows]
        placed[rows < 0] = _LEFT_OUT[values.dtype.kind]
        return placed

    def to_recording(self, values: NDArray[Scalar], recording: int = 0, unknown: Any = None) -> NDArray[Scalar]:
        """The inverse of `to_input`: an array with an entry for each row of a table, for its recording's rows.

        Where several rows of a long table make one row, the first entry that is not `unknown` counts.
        """
        if recording not in self.tables:
            return values
        rows = self.tables[recording].rows
        order = np.lexsort((np.equal(values, unknown) if unknown is not None else np.zeros(len(rows)), rows))
        order = order[rows[order] >= 0]
        return values[order[np.unique(rows[order], return_index=True)[1]]]

    def n_given(self, n_rows: int, recording: int = 0) -> int:
        """How many rows were given for a recording that has `n_rows`."""
        return int(self.tables[recording].counts.sum()) if recording in self.tables else n_rows
