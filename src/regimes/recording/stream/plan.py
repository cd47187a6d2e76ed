"""How to read every piece of a recording in the same way, decided from a few of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from regimes.recording.arrays import origin_note
from regimes.recording.columns.assemble import plain_reasons, timed, units_of, without_footer
from regimes.recording.columns.numeric import as_floats, matrix_of, origin_of, typed
from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import NoRowsError, Table, resolve_names
from regimes.recording.formats.detection import blaming
from regimes.recording.options import Options, check_width, option
from regimes.recording.stream.pieces import Piece
from regimes.recording.time.clock import filled
from regimes.recording.time.time_columns import find_time
from regimes.recording.time.time_spec import TimeSpec, read_time
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_GLIMPSE_VALUES = 1 << 18


class Rows(NamedTuple):
    """A piece, decoded. Each array but `values` is empty where it has nothing to say."""

    values: Floats
    ticks: np.ndarray
    """The physical values of the times."""
    source_rows: Ints


@dataclass(frozen=True, eq=False)
class Plan:
    options: Options
    types: dict[str, pl.DataType]
    """Of every column, once it is read."""
    names: tuple[str, ...]
    """The columns that are decoded as values: the channels, before they are screened."""
    reasons: dict[str, str]
    origins: dict[str, int]
    spec: TimeSpec | None
    no_times: pl.Series
    """Empty, with the clock's name and type."""
    units: dict[str, str]
    rate: float | None
    all_signals: bool
    notes: tuple[str, ...]

    @property
    def clock_columns(self) -> tuple[str, ...]:
        return self.spec.columns if self.spec else ()

    def times(self, ticks: np.ndarray) -> pl.Series:
        time, dtype = pl.Series(self.no_times.name, ticks), self.no_times.dtype
        return time.cast(pl.Int64).cast(dtype) if dtype.is_temporal() else time

    def table(self, piece: Piece, names: Sequence[str], whole: bool = False) -> Table:
        """At least these columns of a piece, typed. With `whole`, check that it has all the columns and no more."""
        wanted = list(dict.fromkeys([*self.clock_columns, *names])) or list(self.types)[:1]
        table = piece.table(self.options, None if whole else wanted)
        if table.frame.is_empty():
            return typed(replace(table, frame=pl.DataFrame(schema=self.types)), self.options, ())
        check_columns(table.frame.columns, list(self.types) if whole else wanted, exactly=whole)
        numeric = {name for name in wanted if self.types[name].is_numeric()}
        return typed(replace(table, frame=table.frame[wanted]), self.options, numeric)

    def time_of(self, table: Table, notes: list[str], last: bool, turned: bool = False) -> tuple[Table, pl.Series]:
        """The table without a footer, if it is the `last` of its file, and its times with null where unreadable."""
        if self.spec is None or table.frame.is_empty():
            return table, self.no_times
        time = read_time(table.frame, replace(self.spec, turned=turned))
        kept = without_footer(table, time, self.spec.columns[0], notes if last else [])
        table, time = kept if last else (table, time)
        dtype = self.no_times.dtype
        if isinstance(dtype, pl.Datetime) and isinstance(time.dtype, pl.Datetime):
            if bool(dtype.time_zone) != bool(time.dtype.time_zone):
                time = time.dt.replace_time_zone(dtype.time_zone, ambiguous="earliest", non_existent="null")
            return table, time.dt.cast_time_unit(dtype.time_unit)
        if time.dtype != dtype:
            raise RegimesError(f"{time.name!r} holds dates in some parts of the recording, and seconds in others.")
        return table, time

    def rows_of(self, table: Table, time: pl.Series, names: Sequence[str]) -> Rows:
        columns = [self.column(table, name) for name in names]
        single = all(self.types[name] == pl.Float32 for name in (*self.names, *names))
        if time.null_count() and time.count() < 2:
            raise RegimesError(
                f"{time.null_count():,} rows on end have no time in {time.name!r}. "
                f"Leave them out, or give {option('rate')} and --time none."
            )
        ticks = (filled(time) if time.null_count() else time).to_physical().to_numpy()
        source_rows = np.empty(0, dtype=np.int64) if table.source_rows is None else table.source_rows
        return Rows(matrix_of(columns, table.frame.height, single), ticks, source_rows)

    def column(self, table: Table, name: str) -> pl.Series:
        column = table.frame[name]
        if not self.types[name].is_numeric():
            return column.cast(self.types[name], strict=False)
        if not column.dtype.is_numeric():
            raise RegimesError(f"{name!r} holds numbers in some parts of the recording, and {column.dtype} in others.")
        return column if name in self.clock_columns else as_floats(column, self.options, self.origins.get(name, 0))


def glimpse(options: Options, piece: Piece) -> Table:
    """The first rows of a piece, and its last."""
    table = piece.table(options)
    half = max(_GLIMPSE_VALUES // max(table.frame.width, 1), 200) // 2
    if table.frame.height > 2 * half:
        table = replace(table, frame=pl.concat([table.frame[:half], table.frame[-half:]]))
    return replace(table, frame=table.frame.rechunk(), source_rows=None, flaws=None)


def thin_glimpse(options: Options, piece: Piece) -> Table:
    """Evenly spaced rows of a piece: enough, with those of all others, to see each midnight pass."""
    table = piece.table(options)
    frame = table.frame.gather_every(max(table.frame.height // 32, 1))
    return replace(table, frame=frame, source_rows=None, flaws=None)


def date_order_of(options: Options, titles: Sequence[str], glimpses: Sequence[Table]) -> str | None:
    spec = find_time(_joined(options, titles, glimpses), options)
    return spec.date_order if spec else None


def plan_of(options: Options, titles: Sequence[str], glimpses: Sequence[Table]) -> Plan:
    """The plan for a recording of which these are parts, in order. `titles` name their files."""
    table = _joined(options, titles, glimpses)
    notes: list[str] = []
    table, clock, spec = timed(table, options, notes, streamed=True)
    clock_columns = spec.columns if spec else ()
    reasons = plain_reasons(table, options, clock_columns)
    names = resolve_names(options.channels, table.frame.columns) or table.frame.columns
    others = [column for column in table.frame if column.name not in clock_columns]
    origins = {column.name: origin for column in others if (origin := origin_of(column))}
    floats = {column.name: pl.Float64() for column in others if column.dtype.is_integer()}
    # What the glimpses say of their own order and holes does not hold for the whole.
    notes = [*(spec.notes if spec else notes), *(origin_note(name, origin) for name, origin in origins.items())]
    return Plan(
        options,
        dict(table.frame.schema) | floats,
        tuple(name for name in names if name not in reasons),
        reasons,
        origins,
        spec,
        clock.time.clear() if clock else pl.Series(dtype=pl.Float64),
        units_of(table, clock_columns),
        options.rate or table.rate,
        table.all_signals,
        tuple(notes),
    )


def check_columns(found: Sequence[str], expected: Sequence[str], exactly: bool = True) -> None:
    lacking, extra = sorted(set(expected) - set(found)), sorted(set(found) - set(expected))
    if lacking or (extra and exactly):
        cause = f"lacks {listed(lacking)}" if lacking else f"also has {listed(extra)}"
        raise RegimesError(
            f"The parts of a recording need the same columns, but this one {cause}. Give them as separate files."
        )


def _joined(options: Options, titles: Sequence[str], glimpses: Sequence[Table]) -> Table:
    filled_ones = [(title, table) for title, table in zip(titles, glimpses, strict=True) if not table.frame.is_empty()]
    if not filled_ones:
        raise NoRowsError("There are no rows of data.")
    first = filled_ones[0][1]
    check_width(first.frame.width)
    frames = []
    for title, table in filled_ones:
        with blaming(title):
            check_columns(table.frame.columns, first.frame.columns)
        frames.append(table.frame[first.frame.columns])
    try:
        return typed(replace(first, frame=pl.concat(frames, how="vertical_relaxed", rechunk=True)), options)
    except pl.exceptions.PolarsError as error:
        raise RegimesError(f"The parts hold different types in one column: {str(error).splitlines()[0]}") from error
