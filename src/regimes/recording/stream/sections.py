"""Sections: the units in which a recording is decoded. Each is one piece, except where the clock reorders rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.detection import blaming
from regimes.recording.stream.plan import Plan
from regimes.recording.stream.scratch import InMemory, ScratchFile
from regimes.recording.time.clock import filled
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_NONE: Ints = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class PlacedPiece:
    """A piece, with what the other pieces show about its place in the recording."""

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
    """The source row from which its own are counted."""
    shift: float = 0.0
    """Seconds to add to its times, for the wraps of the clock before it."""
    turned: bool = False
    """Whether it starts in the second pass of the hour that comes twice."""
    grid: tuple[float, float, float] | None = None
    """If it has no times of its own: a tick, its first row's distance from that in ticks, and the ticks a row."""
    backward: bool = False


@dataclass(frozen=True, eq=False)
class StreamSection:
    pieces: list[PlacedPiece]
    n_rows: int
    window: tuple[float | None, float | None] | None = None
    """If set, the section holds its pieces' rows with ticks in `[low, high)`, sorted by time. None is no limit."""

    @classmethod
    def of(cls, placed: PlacedPiece) -> "StreamSection":
        return cls([placed], placed.n_rows)


class DecodedRows(NamedTuple):
    """A piece as arrays. Each but `values` is empty where it has nothing to say."""

    values: Floats
    ticks: np.ndarray
    """The physical values of the times."""
    source_rows: Ints

    @classmethod
    def of(cls, plan: Plan, table: Table, names: Sequence[str]) -> "DecodedRows":
        time = table.time
        assert time is not None
        time = time if not time.null_count() else filled(time) if time.count() > 1 else time.clear()
        places = _NONE if table.source_rows is None else table.source_rows
        return cls(plan.values(table, names), time.to_physical().to_numpy(), places)


class TimeOrder(NamedTuple):
    """The rows that each of a section's pieces gives, the order that sorts them by time, and their sorted ticks."""

    picks: list[Ints]
    order: Ints
    ticks: np.ndarray


class SectionDecoder:
    """Decodes sections by a plan, and keeps the pieces' arrays in `store`. It travels to workers without one."""

    def __init__(self, plan: Plan, store: ScratchFile | InMemory | None = None) -> None:
        self.plan, self.store = plan, store
        self._slots: dict[tuple[int, bool], Any] = {}
        self._positions = {name: position for position, name in enumerate(plan.names)}
        self._recent: tuple[object, DecodedRows] | None = None
        self._recent_order: tuple[StreamSection, TimeOrder] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SectionDecoder, (self.plan,)

    def keep(self, placed: PlacedPiece, rows: DecodedRows, even: bool) -> None:
        """Keep a piece's arrays for later passes. Of `even` times, the first two tell all."""
        if self.store is not None:
            short = even and isinstance(self.store, ScratchFile)
            self._slots[placed.index, placed.turned] = self.store.put(
                rows._replace(ticks=rows.ticks[:2]) if short else rows
            )

    def values(self, section: StreamSection, names: Sequence[str]) -> Floats:
        values: Floats = self._arranged(section, lambda placed: self._rows(placed, names).values)
        return values

    def ticks(self, section: StreamSection) -> np.ndarray:
        return self.order(section).ticks if section.window else np.asarray(self._arranged(section, self.ticks_of))

    def source_rows(self, section: StreamSection) -> Ints:
        def own(placed: PlacedPiece) -> Ints:
            places = self._rows(placed, ()).source_rows
            return placed.base + (places if len(places) else np.arange(placed.n_rows))

        return np.asarray(self._arranged(section, own))

    def columns(self, section: StreamSection, names: Sequence[str]) -> pl.DataFrame:
        """Columns of any type."""

        def own(placed: PlacedPiece) -> pl.DataFrame:
            table = self.table(placed, names)
            with blaming(placed.title):
                return pl.DataFrame([self.plan.column(table, name) for name in names])

        frame: pl.DataFrame = self._arranged(section, own)
        return frame

    def table(self, placed: PlacedPiece, names: Sequence[str]) -> Table:
        """A piece in the file's order, typed and timed, with at least these channels' columns."""
        plan, columns = self.plan, self.plan.columns_for(names)
        with blaming(placed.title):
            table = plan.typed(placed.piece.table(plan.options, columns), columns)
            table = plan.timed(table, placed.last, placed.turned)
            if table.frame.height != placed.n_rows:
                raise RegimesError("The data changed while it was being read. Work on a copy that stays as it is.")
        return table

    def ticks_of(self, placed: PlacedPiece) -> np.ndarray:
        """A piece's ticks, in the file's order."""
        if placed.grid:
            origin, distance, step = placed.grid
            offsets = distance + np.arange(placed.n_rows) * step
            return origin + (offsets.round().astype(np.int64) if self.plan.no_times.dtype.is_temporal() else offsets)
        ticks = self._rows(placed, ()).ticks
        if len(ticks) < placed.n_rows:
            ticks = ticks[0] + np.arange(placed.n_rows) * (ticks[1] - ticks[0])
        return ticks + placed.shift if placed.shift else ticks

    def order(self, section: StreamSection) -> TimeOrder:
        """That of a section with a window."""
        if (recent := self._recent_order) is None or recent[0] is not section:
            assert section.window is not None
            (low, high), picks, picked = section.window, list[Ints](), []
            for placed in section.pieces:
                ticks = self.ticks_of(placed)
                inside = np.full(len(ticks), True) if low is None else ticks >= low
                rows = np.flatnonzero(inside if high is None else inside & (ticks < high))
                picks.append(rows[::-1] if placed.backward else rows)
                picked.append(ticks[picks[-1]])
            order = np.argsort(ticks := np.concatenate(picked), kind="stable")
            recent = self._recent_order = section, TimeOrder(picks, order, ticks[order])
        return recent[1]

    def _arranged(self, section: StreamSection, read: Any) -> Any:
        """The arrays or frames that `read` gives for the section's pieces, as one in the order of the recording."""
        first = section.pieces[0]
        if section.window is None:
            return read(first)[::-1] if first.backward else read(first)
        picks, order, _ = self.order(section)
        if section.window == (None, None) and len(picks) == 1 and not first.backward:
            return _at(read(first), order)
        parts = [_at(read(placed), rows) for placed, rows in zip(section.pieces, picks, strict=True)]
        framed = isinstance(parts[0], pl.DataFrame)
        return _at(pl.concat(parts, how="vertical_relaxed") if framed else np.concatenate(parts), order)

    def _rows(self, placed: PlacedPiece, names: Sequence[str]) -> DecodedRows:
        """The piece, with the values of these channels."""
        slot = self._slots.get((placed.index, placed.turned))
        if slot and self.store and all(name in self._positions for name in names) and (kept := self.store.get(slot)):
            rows = DecodedRows(*kept)
            return rows._replace(values=_columns_of(rows.values, [self._positions[name] for name in names]))
        key, recent = (placed.index, placed.turned, tuple(names)), self._recent
        if recent is not None and recent[0] == key:
            return recent[1]
        table = self.table(placed, names)
        with blaming(placed.title):
            rows = DecodedRows.of(self.plan, table, names)
        self._recent = key, rows
        return rows


def _at(rows_of: Any, rows: Ints) -> Any:
    """Some rows of a frame or an array, whose columns stay contiguous."""
    return rows_of[rows] if isinstance(rows_of, pl.DataFrame) else np.take(rows_of.T, rows, axis=-1).T


def _columns_of(values: Floats, positions: list[int]) -> Floats:
    if not positions or positions == list(range(positions[0], positions[-1] + 1)):
        return values[:, positions[0] : positions[-1] + 1] if positions else values[:, :0]
    return values.T[positions].T
