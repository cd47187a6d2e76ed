"""A table as a recording: one clock, the channels, and a reason for every other column."""

from dataclasses import replace

import numpy as np
import polars as pl

from regimes.engine.source import ArraySource
from regimes.recording.annotations import joined_annotations
from regimes.recording.arrays import origin_note
from regimes.recording.columns import screening
from regimes.recording.columns.long_tables import SeriesError, series_columns, spread
from regimes.recording.columns.numeric import as_floats, matrix_of, origin_of, typed
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.columns.units import unit_in
from regimes.recording.options import Options, check_width, option
from regimes.recording.recording import Recording
from regimes.recording.text.numbers import is_missing
from regimes.recording.text.parse_issues import Flaws
from regimes.recording.time.clock import Clock, analyse_clock
from regimes.recording.time.numeric_clocks import counts_ticks, is_numeric_clock, names_time
from regimes.recording.time.time_columns import find_time, spells_time, tells_time
from regimes.recording.time.time_spec import TimeSpec, read_time
from regimes.runtime.errors import RegimesError


def assemble(table: Table, options: Options, name: str = "") -> Recording:
    """The recording in `table`. It may have no channel, as one of several recordings can; see `require_channels`."""
    check_width(table.frame.width)
    if table.frame.is_empty():
        raise RegimesError("There are no rows of data.")
    table = typed(table, options)
    notes = [*table.notes, *(table.flaws or Flaws()).notes(table.first_line or 1, table.frame.width)]
    table, clock, spec = timed(table, options, notes)
    clock_columns = spec.columns if spec else ()
    if not clock and table.source_rows is not None:
        notes += empty_row_notes(int(np.ptp(table.source_rows)) + 1 - len(table.source_rows))
    columns = table.frame.to_dict()

    reasons = plain_reasons(table, options, clock_columns)
    chosen = resolve_names(options.channels, columns)
    names = [name for name in chosen or columns if name not in reasons]
    for column in columns.values():
        if column.dtype.is_numeric() and column.name not in clock_columns:
            columns[column.name] = as_floats(column, options, origin := origin_of(column))
            notes += [origin_note(column.name, origin)] if origin else []
    values = matrix_of([columns[name] for name in names], table.frame.height)
    if names and not chosen:
        screened = screening.screen(values, names)
        reasons |= {name: why for name, why in screened.items() if why != screening.COUNTER or not table.all_signals}
        kept = [position for position, name in enumerate(names) if name not in reasons]
        for target, position in enumerate(kept):
            if target != position:
                values[:, target] = values[:, position]
        values, names = values[:, : len(kept)], [names[position] for position in kept]

    if len(names) > 10 * len(values):
        notes.append(
            "There are far more columns than rows. Time must run down the rows, with a column for each channel."
        )
    channels = set(names)
    return Recording(
        ArraySource(values),
        names,
        time=clock.time if clock else None,
        rate=options.rate or (clock.rate if clock else table.rate),
        gaps=clock.gaps if clock else (),
        elapsed=clock.elapsed if clock else None,
        units=units_of(table, clock_columns),
        source_rows=table.source_rows,
        first_line=table.first_line,
        fillers=options.na_values,
        set_aside={name: reasons[name] for name in columns if name in reasons and name not in clock_columns},
        other_columns={name: column for name, column in columns.items() if name not in channels},
        notes=[*notes, *screening.filler_notes(values, names)],
        name=name,
        annotations=joined_annotations([table.annotations]),
    )


def require_channels(recording: Recording) -> Recording:
    if not recording.channels:
        reasons = screening.listed([f"{name[:40]!r} is {why}" for name, why in recording.set_aside.items()])
        few = "There is only 1 sample (row). " if recording.n_rows == 1 else ""
        raise RegimesError(f"{few}No column holds numbers that vary: {reasons or 'there is only a clock'}.")
    return recording


def units_of(table: Table, clock_columns: tuple[str, ...]) -> dict[str, str]:
    names = (name for name in table.frame.columns if name not in clock_columns)
    return {name: unit for name in names if (unit := table.units.get(name) or unit_in(name))}


def empty_row_notes(count: int) -> list[str]:
    return [f"{count:,} row(s) without data lie among the others, and do not count as samples."] if count else []


def timed(
    table: Table, options: Options, notes: list[str], streamed: bool = False
) -> tuple[Table, Clock | None, TimeSpec | None]:
    """The table with a row for each time, in order; its clock; and where the clock came from."""
    rate_decides = options.rate is not None and not options.time
    try:
        spec = find_time(table, options)
        if spec is None:
            if options.series and list(options.series) != ["none"]:
                raise SeriesError(f"Series are matched by their times. Name the time column with {option('time')}.")
            unread = [column for column in table.frame if column.dtype == pl.String and names_time(column.name)]
            if unread and not options.time and not options.rate:
                example = sample_of(unread[0])[0][:50]
                notes.append(f"{unread[0].name} gives no clock, with times like {example!r}. Give --time-format.")
            return table, None, None
        time = read_time(table.frame, spec)
        table, time = without_footer(table, time, spec.columns[0], notes)
        if keys := series_columns(table, time, spec.columns, options):
            if streamed:
                raise SeriesError(
                    f"The rows belong to several series, named in {keys[0]!r}, and such a table is not streamed. Give "
                    f"one file and --no-stream for a channel each, or {option('series')} none for the rows as they are."
                )
            table, time = spread(table, time, keys, spec.columns)
            notes += table.notes
        clock = analyse_clock(time)
    except RegimesError as error:
        if rate_decides and not options.series and not isinstance(error, SeriesError):
            return table, None, None
        raise
    if rate_decides and not np.isclose(clock.rate or 0, options.rate or 0, rtol=0.05, atol=0):
        notes.append(f"{time.name} does not run at the given rate, so the rows are taken as evenly spaced.")
        return table, None, None
    notes += [*spec.notes, *clock.notes]
    if clock.order is not None:
        source_rows = clock.order if table.source_rows is None else table.source_rows[clock.order]
        table = replace(table, frame=table.frame[clock.order], source_rows=source_rows)
    return table, clock, spec


def without_footer(table: Table, time: pl.Series, name: str, notes: list[str]) -> tuple[Table, pl.Series]:
    """Drop the last rows if they have words for a time, as totals do. Refuse if many times are unreadable."""
    if not time.null_count():
        return table, time
    cells = table.frame[name]
    unread = (time.is_null() & cells.is_not_null()).arg_true()
    if cells.dtype != pl.String or not len(unread):
        return table, time
    stop = int(np.flatnonzero(time.is_not_null()).max(initial=-1)) + 1
    wrong = [cell for cell in cells.gather(unread.filter(unread < stop)) if not is_missing(cell.strip())]
    if len(wrong) + len(time) - stop > max(5, 0.05 * len(time)) or not stop:
        raise RegimesError(
            f"Many times in {name!r} cannot be read, such as {(wrong or [cells[unread[-1]]])[0][:60]!r}. "
            f"Check {option('date_order')}, name another column with --time, or give --rate."
        )
    if unread[-1] < stop:
        return table, time
    notes.append(f"The last {len(time) - stop:,} row(s) have no time ({cells[unread[-1]][:40]!r}), and are left out.")
    source_rows = None if table.source_rows is None else table.source_rows[:stop]
    return replace(table, frame=table.frame[:stop], source_rows=source_rows), time[:stop]


def plain_reasons(table: Table, options: Options, clock_columns: tuple[str, ...]) -> dict[str, str]:
    """Why each column is no channel, as far as that shows without screening its values."""
    chosen = set(resolve_names(options.channels, table.frame.columns))
    excluded = set(resolve_names(options.exclude, table.frame.columns))
    reasons = {}
    for column in table.frame:
        name = column.name
        if name in excluded:
            reasons[name] = screening.EXCLUDED
        elif name in chosen:
            if not column.dtype.is_numeric():
                raise RegimesError(f"{name!r} cannot be a channel, as it does not hold numbers.")
        elif name in clock_columns:
            reasons[name] = screening.CLOCK
        elif name in table.set_aside:
            reasons[name] = table.set_aside[name]
        elif tells_time(column) or (not table.all_signals and is_numeric_clock(column, strictly=bool(clock_columns))):
            reasons[name] = screening.SECOND_CLOCK if clock_columns else "a clock that is not used"
        elif clock_columns and not table.all_signals and spells_time(column):
            reasons[name] = screening.SECOND_CLOCK
        elif not table.named and counts_ticks(column):
            reasons[name] = screening.COUNTER
        elif name in table.index:
            reasons[name] = screening.ROW_NAMES
        elif not column.dtype.is_numeric():
            reasons[name] = screening.TEXT if not column.dtype.is_nested() else "not a plain number"
        elif chosen or name in table.unchosen:
            reasons[name] = screening.NOT_CHOSEN
    if len(clock_columns) == 1 and not options.time:
        for name in (name for name, why in reasons.items() if why == screening.SECOND_CLOCK):
            _refuse_other_rate(table.frame[clock_columns[0]], table.frame[name])
    return reasons


def _refuse_other_rate(clock: pl.Series, other: pl.Series) -> None:
    """Tables side by side, of which one covers the same time in fewer rows, do not line up."""
    if not (clock.dtype.is_numeric() and other.dtype.is_numeric() and (clock.has_nulls() or other.has_nulls())):
        return
    short, long = sorted((clock, other), key=pl.Series.count)
    count = short.count()
    if not 1 < count < 0.9 * long.count() or short.head(count).has_nulls():
        return
    first, last = long.drop_nulls()[[0, -1]]
    if max(abs(short[0] - first), abs(short[count - 1] - last)) < 0.05 * abs(last - first):
        raise RegimesError(
            f"{clock.name!r} and {other.name!r} cover the same time at different rates, so their rows do not line up. "
            f"Choose one with {option('time')}, and its columns with --channels."
        )
