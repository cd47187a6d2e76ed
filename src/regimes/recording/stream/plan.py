"""How to read every piece of a recording in the same way: its types, its clock and its candidate channels.

The plan is made from the whole of a loaded table, from previews of a streamed one, and from the head of a live one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import polars as pl

from regimes.recording.arrays import origin_note
from regimes.recording.columns import screening, statuses
from regimes.recording.columns.long_tables import SeriesError, series_candidates, series_columns
from regimes.recording.columns.numeric import as_floats, matrix_of, origin_of, typed
from regimes.recording.columns.roles import plain_reasons
from regimes.recording.columns.runs import labels_of, run_notes
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import NoRowsError, Table, check_columns, resolve_names
from regimes.recording.columns.units import unit_in
from regimes.recording.options import Options, check_width, option
from regimes.recording.text.numbers import is_missing
from regimes.recording.time.clock import filled, steps_of
from regimes.recording.time.numeric_clocks import names_time
from regimes.recording.time.steps import rate_and_gaps
from regimes.recording.time.time_columns import find_time
from regimes.recording.time.time_spec import TimeSpec, read_time
from regimes.recording.time.wraps import in_zone
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

_NO_CLOCK = pl.Series(dtype=pl.Float64)


@dataclass(frozen=True, eq=False)
class Plan:
    options: Options
    types: dict[str, pl.DataType]
    """Of every column, once it is read."""
    spec: TimeSpec | None
    no_times: pl.Series
    """Empty, with the clock's name and type."""
    stated_rate: float | None
    stated_start: datetime | None
    """Set only where it stands in for a clock."""
    all_signals: bool
    notes: tuple[str, ...]
    series: tuple[str, ...] = ()
    """The columns that name a long table's series. The channels are then planned once it is spread out."""
    may_be_long: bool = False
    """Whether a column could name series in blocks, whose shared times previews do not show."""
    refusal: str | None = None
    """Why the channels could not be planned, which counts unless the table turns out to be long."""
    names: tuple[str, ...] = ()
    """The columns that are decoded as values: the channels, before they are screened."""
    status_columns: tuple[str, ...] = ()
    """Those that get a channel for each value that they have."""
    reasons: dict[str, str] = field(default_factory=dict)
    origins: dict[str, int] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    @property
    def clock_columns(self) -> tuple[str, ...]:
        return self.spec.columns if self.spec else ()

    def times(self, ticks: np.ndarray) -> pl.Series:
        time, dtype = pl.Series(self.no_times.name, ticks), self.no_times.dtype
        return time.cast(pl.Int64).cast(dtype) if dtype.is_temporal() else time

    def columns_for(self, names: Sequence[str]) -> list[str]:
        """The columns to read for the clock and these channels."""
        own = (name if name in self.types else (statuses.status_in(name, self.types) or (name,))[0] for name in names)
        return list(dict.fromkeys([*self.clock_columns, *own])) or list(self.types)[:1]

    def typed(self, table: Table, columns: Sequence[str]) -> Table:
        """These columns of a piece, with numbers where they are planned."""
        if table.frame.is_empty():
            return replace(table, frame=pl.DataFrame(schema=self.types), time=self.no_times)
        if table.time is not None:
            return table
        check_columns(table.frame.columns, columns, exactly=False)
        numeric = {name for name in columns if self.types[name].is_numeric()}
        return typed(replace(table, frame=table.frame[list(columns)]), self.options, numeric)

    def timed(self, table: Table, last: bool, turned: bool = False) -> Table:
        """A typed piece with its times, null where unreadable. The `last` piece of a file loses its footer."""
        if table.time is not None or self.spec is None:
            return table if table.time is not None else replace(table, time=self.no_times)
        time, dtype = read_time(table.frame, replace(self.spec, turned=turned)), self.no_times.dtype
        if isinstance(dtype, pl.Datetime) and isinstance(time.dtype, pl.Datetime):
            if bool(dtype.time_zone) != bool(time.dtype.time_zone):
                time = time.dt.replace_time_zone(dtype.time_zone, ambiguous="earliest", non_existent="null")
            time = time.cast(dtype)
        elif time.dtype != dtype:
            raise RegimesError(f"{time.name!r} holds dates in some parts of the recording, and seconds in others.")
        return _with_time(table, time, self.spec, last)

    def values(self, table: Table, names: Sequence[str]) -> Floats:
        """These channels of a typed piece, side by side."""
        single = all(self.types.get(name) == pl.Float32 for name in (*self.names, *names))
        return matrix_of([self.column(table, name) for name in names], table.frame.height, single)

    def column(self, table: Table, name: str) -> pl.Series:
        if name not in self.types and (status := statuses.status_in(name, self.types)):
            return statuses.indicator(table.frame[status[0]], status[1])
        column = table.frame[name]
        if not self.types[name].is_numeric():
            return column if column.dtype == self.types[name] else column.cast(self.types[name], strict=False)
        if not column.dtype.is_numeric():
            raise RegimesError(f"{name!r} holds numbers in some parts of the recording, and {column.dtype} in others.")
        return column if name in self.clock_columns else as_floats(column, self.options, self.origins.get(name, 0))

    def revised(self, cells: dict[str, pl.Series]) -> "Plan":
        """The plan in the light of text `cells` from all the pieces: the plan itself, if the previews were right."""
        types, reasons, names = dict(self.types), dict(self.reasons), list(self.names)
        for name, column in cells.items():
            numeric = typed(Table(column.to_frame()), self.options).frame.dtypes[0].is_numeric()
            if name in self.status_columns:
                own = [at for at, each in enumerate(names) if (statuses.status_in(each, types) or ("",))[0] == name]
                names[own[0] : own[-1] + 1] = [name] if numeric else statuses.channels_of(name, column)
            elif self.options.channels or reasons.get(name, screening.TEXT) != screening.TEXT:
                continue
            if numeric != types[name].is_numeric():
                types[name] = pl.Float64() if numeric else pl.String()
                reasons = {each: why for each, why in reasons.items() if each != name}
                reasons |= {} if numeric else {name: screening.TEXT}
        names = names if self.options.channels else [name for name in types if name not in reasons]
        return self if tuple(names) == self.names else replace(self, types=types, reasons=reasons, names=tuple(names))


def plan_of(table: Table, options: Options, whole: bool = True) -> tuple[Plan, Table]:
    """The plan for a recording, from the `whole` of it or from some of its rows; and `table`, typed and timed."""
    check_width(table.frame.width)
    if table.frame.is_empty():
        raise NoRowsError("There are no rows of data.")
    table = typed(table, options)
    by = resolve_names(options.by, table.frame.columns)
    if not by:
        return _plan_of(table, options, whole)
    labels = labels_of(table.frame, by)
    runs = labels.to_frame("label").with_row_index().select(pl.col("index").min().over("label")).to_series()
    in_runs = replace(table, frame=table.frame[np.argsort(runs.to_numpy(), kind="stable")])
    first_run = int((runs == 0).sum())
    return _plan_of(replace(in_runs, start=None, source_rows=None), options, whole, first_run)[0], table


def with_channels(plan: Plan, table: Table) -> Plan:
    """`plan`, with the candidate channels among the columns of a typed and timed `table`."""
    options, frame = plan.options, table.frame
    types = dict(frame.schema)
    chosen, named = [], _named_channels(options.channels, types)
    status_columns = tuple(name for name in named if name in types and statuses.can_be_status(types[name]))
    for name in named:
        chosen += statuses.channels_of(name, statuses.values_in(frame[name])) if name in status_columns else [name]
    parents = {status[0] for name in chosen if (status := statuses.status_in(name, types))}
    reasons = plain_reasons(table, options, set(chosen), plan.clock_columns) | dict.fromkeys(parents, screening.STATUS)
    others = [name for name in types if name not in plan.clock_columns]
    integers = [name for name in others if types[name].is_integer()]
    origins = {name: origin for name in integers if (origin := origin_of(frame[name]))}
    clock_parts = {*plan.clock_columns, *(name for name, why in reasons.items() if why == screening.SECOND_CLOCK)}
    notes = [*(origin_note(*each) for each in origins.items()), *([] if options.by else run_notes(table, clock_parts))]
    return replace(
        plan,
        types=types | dict.fromkeys(integers, pl.Float64()),
        notes=(*plan.notes, *notes),
        series=(),
        may_be_long=False,
        refusal=None,
        names=tuple(name for name in chosen or types if name not in reasons),
        status_columns=status_columns,
        reasons=reasons,
        origins=origins,
        units={name: unit for name in others if (unit := table.units.get(name) or unit_in(name))},
    )


def _named_channels(wanted: Sequence[str], types: dict[str, pl.DataType]) -> list[str]:
    parts = (part.strip() for entry in wanted if "=" in entry for part in (entry, *entry.split(",")))
    values = [part for part in parts if statuses.status_in(part, types)]
    # "state=RUN,speed" is a list, unless it comes among others that are listed one by one.
    values = [part for part in values if "," not in part or len(wanted) > 1]
    return resolve_names(wanted, [*types, *values])


def _plan_of(table: Table, options: Options, whole: bool, first_run: int | None = None) -> tuple[Plan, Table]:
    notes: list[str] = []
    table, spec, keys = _with_clock(table, options, notes, first_run)
    assert table.time is not None
    start = table.start if spec is None and (options.rate or table.rate) else None
    no_times = table.time.clear() if start is None else start_time(start, options.timezone).clear()
    plan = Plan(options, dict(table.frame.schema), spec, no_times, table.rate, start, table.all_signals, tuple(notes))
    if keys:
        return replace(plan, series=tuple(keys)), table
    may_be_long = bool(spec and not whole and series_candidates(table, spec.columns, options))
    try:
        return replace(with_channels(plan, table), may_be_long=may_be_long), table
    except RegimesError as error:
        if not may_be_long:
            raise
        return replace(plan, may_be_long=True, refusal=str(error)), table


def start_time(start: datetime, zone: str | None) -> pl.Series:
    """A stated start as a clock of one row."""
    return in_zone(pl.Series("time", [start]), zone, turned=False)


def _with_clock(
    table: Table, options: Options, notes: list[str], first_run: int | None
) -> tuple[Table, TimeSpec | None, list[str]]:
    """The table with its times; where they come from; and the columns that name its series, if it is long."""
    untimed = replace(table, time=_NO_CLOCK), None, list[str]()
    rate_decides = options.rate is not None and not options.time and not options.time_format
    try:
        spec = find_time(table, options)
        if spec is None:
            if options.series and list(options.series) != ["none"]:
                raise SeriesError(f"Series are matched by their times. Name the time column with {option('time')}.")
            notes += [] if options.time or options.rate else _unread_notes(table.frame)
            return untimed
        table = _with_time(table, read_time(table.frame, spec), spec, last=True)
        assert table.time is not None
        run = table if first_run is None else replace(table, frame=table.frame[:first_run])
        keys = series_columns(run, table.time[:first_run], spec.columns, options)
        if table.time.null_count() and table.time.count() < 2:
            raise RegimesError(f"{table.time.name!r} holds fewer than two times. Check {option('time')}.")
    except RegimesError as error:
        if rate_decides and not options.series and not isinstance(error, SeriesError):
            return untimed
        raise
    if rate_decides and not keys and not np.isclose(_rate_of(table.time), options.rate or 0, rtol=0.05, atol=0):
        notes.append(f"{table.time.name} does not run at the given rate, so the rows are taken as evenly spaced.")
        return untimed
    notes += spec.notes
    return table, spec, keys


def _rate_of(time: pl.Series) -> float:
    time = filled(time) if time.null_count() else time
    steps = steps_of(time)
    disordered = np.count_nonzero(steps < 0) > len(steps) / 10
    return rate_and_gaps(steps_of(time.sort()) if disordered else steps)[0] or 0.0


def _unread_notes(columns: Collection[pl.Series] | pl.DataFrame) -> list[str]:
    unread = [column for column in columns if column.dtype == pl.String and names_time(column.name)]
    return [
        f"{column.name} gives no clock, with times like {sample_of(column)[0][:50]!r}. "
        f"Give their spelling with {option('time_format')}."
        for column in unread[:1]
    ]


def _with_time(table: Table, time: pl.Series, spec: TimeSpec, last: bool) -> Table:
    """The table with `time`, less `last` rows that have words for a time, as totals do. Refused if many others do."""
    table, cells = replace(table, time=time), table.frame[spec.columns[0]]
    if not time.null_count() or cells.dtype != pl.String:
        return table
    unread = (time.is_null() & cells.is_not_null()).arg_true()
    if not len(unread):
        return table
    stop = int(np.flatnonzero(time.is_not_null()).max(initial=-1)) + 1
    wrong = [cell for cell in cells.gather(unread.filter(unread < stop)) if not is_missing(cell.strip())]
    if len(wrong) + len(time) - stop > max(5, 0.05 * len(time)) or not stop:
        raise RegimesError(
            f"Many times in {cells.name!r} cannot be read, such as {(wrong or [cells[unread[-1]]])[0][:60]!r}. "
            f"Give their spelling with {option('time_format')}, name another column with --time, or give --rate."
        )
    if unread[-1] < stop or not last:
        return table
    note = f"The last {len(time) - stop:,} row(s) have no time ({cells[unread[-1]][:40]!r}), and are left out."
    return replace(table.take(slice(stop)), notes=(*table.notes, note))
