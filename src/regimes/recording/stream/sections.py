"""Sections: the units in which a streamed recording is read. Each is a piece, but where the clock reorders rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.detection import blaming
from regimes.recording.stream.plan import Plan, Rows
from regimes.recording.stream.scratch import Shelf, Slot
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError


@dataclass(frozen=True, eq=False)
class Member:
    """A piece in its place."""

    piece: Any
    """A `Piece`, or a Dask task that makes one."""
    index: int
    title: str = ""
    """The name of its file, in a folder."""
    first: bool = True
    last: bool = True
    """Whether it opens, and closes, its file."""
    n_rows: int = 0
    base: int = 0
    """The source row at which it starts."""
    shift: float = 0.0
    """Seconds to add to its times, for the wraps of the clock before it."""
    turned: bool = False
    backward: bool = False
    merged: bool = False
    """Whether its rows are sorted by time, with those of the other members of its section."""
    part: tuple[int, int] | None = None
    """The rows that are used, counted after turning backward."""


Section = list[Member]


class Decoder:
    """Decodes sections. With a shelf, it keeps the pieces there. It travels to workers without one."""

    def __init__(self, plan: Plan, shelf: Shelf | None = None) -> None:
        self.plan, self._shelf = plan, shelf
        self._slots: dict[tuple[int, bool], Slot | None] = {}
        self._positions = {name: position for position, name in enumerate(plan.names)}
        self._recent: tuple[object, Rows] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Decoder, (self.plan,)

    def keep(self, member: Member, rows: Rows, even: bool) -> None:
        """Of `even` times, the first two tell all."""
        if self._shelf is not None:
            self._slots[member.index, member.turned] = self._shelf.put(
                rows._replace(ticks=rows.ticks[:2]) if even else rows
            )

    def values(self, section: Section, names: Sequence[str]) -> Floats:
        return self._arranged(section, [self._rows(member, names).values for member in section])

    def ticks(self, section: Section) -> np.ndarray:
        return self._arranged(section, [self._ticks(member) for member in section])

    def source_rows(self, section: Section) -> Ints:
        places = [self._rows(member, ()).source_rows for member in section]
        pairs = zip(section, places, strict=True)
        return self._arranged(
            section, [member.base + (own if len(own) else np.arange(member.n_rows)) for member, own in pairs]
        )

    def columns(self, section: Section, names: Sequence[str]) -> pl.DataFrame:
        """Columns of any type."""
        frames = []
        for member in section:
            with blaming(member.title):
                table = self._table(member, names)[0]
                frames.append(pl.DataFrame([self.plan.column(table, name) for name in names]))
        places = [np.arange(*ends) for ends in pairwise(np.cumsum([0, *map(len, frames)]))]
        return pl.concat(frames, how="vertical_relaxed")[self._arranged(section, places)]

    def breaks(self, section: Section) -> int:
        """In how many places merging its members departs from their order."""
        return int(np.count_nonzero(np.diff(self._order(section)) != 1))

    def _arranged(self, section: Section, arrays: list[np.ndarray]) -> np.ndarray:
        """One array for each member, as one in the order of the recording."""
        placed = _placed(section, arrays)
        return np.concatenate(placed)[self._order(section)] if section[0].merged else placed[0]

    def _order(self, section: Section) -> Ints:
        return np.argsort(np.concatenate(_placed(section, [self._ticks(member) for member in section])), kind="stable")

    def _ticks(self, member: Member) -> np.ndarray:
        ticks = self._rows(member, ()).ticks
        if len(ticks) < member.n_rows:
            ticks = ticks[0] + np.arange(member.n_rows) * (ticks[1] - ticks[0])
        return ticks + member.shift if member.shift else ticks

    def _rows(self, member: Member, names: Sequence[str]) -> Rows:
        """The piece, with the values of these columns."""
        slot = self._slots.get((member.index, member.turned))
        if slot and self._shelf and all(name in self._positions for name in names):
            rows = Rows(*self._shelf.get(slot))
            return rows._replace(values=_columns_of(rows.values, [self._positions[name] for name in names]))
        key, recent = (member.index, member.turned, tuple(names)), self._recent
        if recent is not None and recent[0] == key:
            return recent[1]
        with blaming(member.title):
            rows = self.plan.rows_of(*self._table(member, names), names)
        self._recent = key, rows
        return rows

    def _table(self, member: Member, names: Sequence[str]) -> tuple[Table, pl.Series]:
        table, time = self.plan.time_of(self.plan.table(member.piece, names), [], member.last, member.turned)
        if table.frame.height != member.n_rows:
            raise RegimesError("The data changed while it was being read. Work on a copy that stays as it is.")
        return table, time


def n_rows_of(section: Section) -> int:
    return sum(member.part[1] - member.part[0] if member.part else member.n_rows for member in section)


def split(member: Member, cuts: Sequence[int]) -> list[Section]:
    """A whole piece as several sections."""
    return [[replace(member, part=part)] for part in pairwise([0, *cuts, member.n_rows])]


def _columns_of(values: Floats, positions: list[int]) -> Floats:
    if not positions or positions == list(range(positions[0], positions[-1] + 1)):
        return values[:, positions[0] : positions[-1] + 1] if positions else values[:, :0]
    return values.T[positions].T


def _placed(section: Section, arrays: list[np.ndarray]) -> list[np.ndarray]:
    return [
        (array[::-1] if member.backward else array)[slice(*member.part or (None,))]
        for member, array in zip(section, arrays, strict=True)
    ]
