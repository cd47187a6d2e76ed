"""Sections: the units in which a streamed recording is read. Each is a piece, but where the clock reorders rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.formats import blaming
from regimes.recording.stream.plan import Plan, Rows
from regimes.recording.stream.scratch import Shelf, Slot
from regimes.recording.table import Table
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

    def keep(self, member: Member, rows: Rows) -> None:
        if self._shelf is not None:
            self._slots[member.index, member.turned] = self._shelf.put(rows)

    def values(self, section: Section, names: Sequence[str]) -> Floats:
        parts = [self._rows(member, names) for member in section]
        return _arranged(section, [values for values, _ in parts], [rows.ticks for _, rows in parts])

    def ticks(self, section: Section) -> np.ndarray:
        ticks = [self._rows(member, ())[1].ticks for member in section]
        return _arranged(section, _shifted(section, ticks), ticks)

    def source_rows(self, section: Section) -> Ints:
        parts = [self._rows(member, ())[1] for member in section]
        places = [
            member.base + (rows.source_rows if len(rows.source_rows) else np.arange(member.n_rows))
            for member, rows in zip(section, parts, strict=True)
        ]
        return _arranged(section, places, [rows.ticks for rows in parts])

    def columns(self, section: Section, names: Sequence[str]) -> pl.DataFrame:
        """Columns of any type."""
        frames, ticks = [], []
        for member in section:
            with blaming(member.title):
                table, time = self._table(member, names)
                frames.append(pl.DataFrame([self.plan.column(table, name) for name in names]))
                ticks.append(self.plan.rows_of(table, time, ()).ticks)
        places = [np.arange(*ends) for ends in pairwise(np.cumsum([0, *map(len, frames)]))]
        return pl.concat(frames, how="vertical_relaxed")[_arranged(section, places, ticks)]

    def breaks(self, section: Section) -> int:
        """In how many places merging its members departs from their order."""
        ticks = [self._rows(member, ())[1].ticks for member in section]
        order = np.argsort(np.concatenate(_placed(section, _shifted(section, ticks))), kind="stable")
        return int(np.count_nonzero(np.diff(order) != 1))

    def _rows(self, member: Member, names: Sequence[str]) -> tuple[Floats, Rows]:
        """The values of these columns, and the piece."""
        slot = self._slots.get((member.index, member.turned))
        if slot and self._shelf and all(name in self._positions for name in names):
            rows = Rows(*self._shelf.get(slot))
            return _columns_of(rows.values, [self._positions[name] for name in names]), rows
        key, recent = (member.index, member.turned, tuple(names)), self._recent
        if recent is not None and recent[0] == key:
            return recent[1].values, recent[1]
        with blaming(member.title):
            rows = self.plan.rows_of(*self._table(member, names), names)
        self._recent = key, rows
        return rows.values, rows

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


def _shifted(section: Section, ticks: list[np.ndarray]) -> list[np.ndarray]:
    return [own + member.shift if member.shift else own for member, own in zip(section, ticks, strict=True)]


def _placed(section: Section, arrays: list[np.ndarray]) -> list[np.ndarray]:
    return [
        (array[::-1] if member.backward else array)[slice(*member.part or (None,))]
        for member, array in zip(section, arrays, strict=True)
    ]


def _arranged(section: Section, arrays: list[np.ndarray], ticks: list[np.ndarray]) -> np.ndarray:
    """One array for each member, as one in the order of the recording."""
    placed = _placed(section, arrays)
    if not section[0].merged:
        return placed[0]
    order = np.argsort(np.concatenate(_placed(section, _shifted(section, ticks))), kind="stable")
    return np.concatenate(placed)[order]
