"""A table as a recording: one clock, the channels, and a reason for every other column."""

from dataclasses import replace

import numpy as np
import polars as pl

from regimes.recording import screening
from regimes.recording.arrays import integer_origin, origin_note
from regimes.recording.clock import Clock, analyse_clock
from regimes.recording.numbers import (
    PADDING,
    decimal_mark,
    is_long_integer,
    is_missing,
    is_number,
    parse_numbers,
    shared_unit,
    stray_note,
)
from regimes.recording.options import Options, check_width, option
from regimes.recording.recording import Recording
from regimes.recording.sampling import sample_of
from regimes.recording.source import ArraySource
from regimes.recording.table import Table, resolve_names, unit_in
from regimes.recording.time_columns import counts_ticks, find_time, is_numeric_clock, names_time, read_time, tells_time
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError
from regimes.runtime.threads import thread_map


def assemble(table: Table, options: Options, name: str = "") -> Recording:
    """The recording in `table`. It may have no channel, as one of several recordings can; see `require_channels`."""
    check_width(table.frame.width)
    if table.frame.is_empty():
        raise RegimesError("There are no rows of data.")
    notes, units = list(table.notes), dict(table.units)
    table = replace(table, frame=pl.DataFrame([_typed(column, options, notes, units) for column in table.frame]))
    table, clock, clock_columns = _timed(table, options, notes)
    if (
        not clock
        and table.source_rows is not None
        and (empty := np.ptp(table.source_rows) + 1 - len(table.source_rows))
    ):
        notes.append(f"{empty:,} row(s) without data lie among the others, and do not count as samples.")
    columns = table.frame.to_dict()

    reasons = _reasons(table, options, clock_columns)
    chosen = resolve_names(options.channels, columns)
    names = [name for name in chosen or columns if name not in reasons]
    for column in columns.values():
        if column.dtype.is_numeric() and column.name not in clock_columns:
            columns[column.name] = _as_floats(column, options, notes)
    values = _matrix([columns[name] for name in names], table.frame.height)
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
    units = {name: unit for name in columns if (unit := units.get(name) or unit_in(name))}
    return Recording(
        ArraySource(values),
        names,
        time=clock.time if clock else None,
        rate=options.rate or table.rate or (clock.rate if clock else None),
        gaps=clock.gaps if clock else (),
        elapsed=clock.elapsed if clock else None,
        units={name: unit for name, unit in units.items() if name not in clock_columns},
        source_rows=table.source_rows,
        first_line=table.first_line,
        set_aside={name: reasons[name] for name in columns if name in reasons and name not in clock_columns},
        other_columns={name: column for name, column in columns.items() if name not in channels},
        notes=[*notes, *screening.filler_notes(values, names)],
        name=name,
    )


def require_channels(recording: Recording) -> Recording:
    if not recording.channels:
        reasons = screening.listed([f"{name[:40]!r} is {why}" for name, why in recording.set_aside.items()])
        few = "There is only 1 sample (row). " if recording.n_rows == 1 else ""
        raise RegimesError(f"{few}No column holds numbers that vary: {reasons or 'there is only a clock'}.")
    return recording


def _typed(column: pl.Series, options: Options, notes: list[str], units: dict[str, str]) -> pl.Series:
    """The column as numbers, if that is what it holds."""
    if not column.count():
        return pl.Series(column.name, np.full(len(column), np.nan))
    if column.dtype == pl.Boolean or column.dtype.is_decimal():
        return column.cast(pl.Float64)
    if column.dtype != pl.String:
        return column
    cells = [cell for cell in sample_of(column).str.strip_chars(PADDING) if not is_missing(cell, options.na_values)]
    if unit := shared_unit(cells):
        column, cells = column.str.strip_chars().str.strip_suffix(unit), [cell[: -len(unit)].strip() for cell in cells]
        units[column.name] = unit
    words = [cell for cell in cells if not is_number(cell)]
    # One word among several numbers is that sensor's way to say "missing", however often it comes.
    if len(words) >= max(len(cells) / 2, 1) and not (len(set(words)) == 1 and len(set(cells)) > 3):
        return column
    decimal = options.decimal or decimal_mark(cells, None) or "."
    whole = any(map(is_long_integer, cells))
    numbers, strays = parse_numbers(column, decimal, options.na_values, whole)
    if len(strays) and not numbers.is_finite().any():
        return column
    if len(strays):
        notes.append(stray_note(column.name, len(strays), column[strays[0]]))
    return numbers


def _timed(table: Table, options: Options, notes: list[str]) -> tuple[Table, Clock | None, tuple[str, ...]]:
    """The table in time order, its clock, and the columns that the clock came from."""
    rate_decides = options.rate is not None and not options.time
    try:
        spec = find_time(table, options)
        if spec is None:
            unread = [column for column in table.frame if column.dtype == pl.String and names_time(column.name)]
            if unread and not options.time and not options.rate:
                notes.append(f"{unread[0].name} gives no clock, with times like {sample_of(unread[0])[0][:50]!r}.")
            return table, None, ()
        time = read_time(table.frame, spec)
        table, time = _without_footer(table, time, spec.columns[0], notes)
        clock = analyse_clock(time)
    except RegimesError:
        if rate_decides:
            return table, None, ()
        raise
    if rate_decides and not np.isclose(clock.rate or 0, options.rate or 0, rtol=0.05, atol=0):
        notes.append(f"{time.name} does not run at the given rate, so the rows are taken as evenly spaced.")
        return table, None, ()
    notes += [*spec.notes, *clock.notes]
    if clock.order is not None:
        source_rows = clock.order if table.source_rows is None else table.source_rows[clock.order]
        table = replace(table, frame=table.frame[clock.order], source_rows=source_rows)
    return table, clock, spec.columns


def _without_footer(table: Table, time: pl.Series, name: str, notes: list[str]) -> tuple[Table, pl.Series]:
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


def _reasons(table: Table, options: Options, clock_columns: tuple[str, ...]) -> dict[str, str]:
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
        elif tells_time(column) or (not table.all_signals and is_numeric_clock(column, strictly=bool(clock_columns))):
            reasons[name] = screening.SECOND_CLOCK if clock_columns else "a clock that is not used"
        elif not table.named and counts_ticks(column):
            reasons[name] = screening.COUNTER
        elif name in table.index:
            reasons[name] = screening.ROW_NAMES
        elif not column.dtype.is_numeric():
            reasons[name] = screening.TEXT if not column.dtype.is_nested() else "not a plain number"
        elif chosen or name in table.unchosen:
            reasons[name] = screening.NOT_CHOSEN
    return reasons


def _as_floats(column: pl.Series, options: Options, notes: list[str]) -> pl.Series:
    """Floats, with declared fillers missing and the last digits of huge integers kept."""
    if column.dtype.is_integer() and column.count():
        low, high = column.min(), column.max()
        assert isinstance(low, int)
        assert isinstance(high, int)
        if origin := integer_origin(low, high):
            column = column.cast(pl.Int128) - pl.Series([origin], dtype=pl.Int128)
            notes.append(origin_note(column.name, origin))
    if column.dtype != pl.Float32:
        column = column.cast(pl.Float64)
    fillers = [float(text.replace(",", ".")) for text in options.na_values if _is_plain_number(text)]
    if fillers:
        column = column.set(column.is_in(pl.Series(fillers).cast(column.dtype).implode()).fill_null(False), None)
    return column


def _is_plain_number(text: str) -> bool:
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True


def _matrix(columns: list[pl.Series], n_rows: int) -> Floats:
    """The columns side by side, each contiguous, with NaN for nulls and infinities."""
    single = all(column.dtype == pl.Float32 for column in columns)
    values = np.empty((n_rows, len(columns)), np.float32 if single else np.float64, order="F")

    def fill(position: int) -> None:
        start = 0
        for chunk in columns[position].get_chunks():
            piece = values[start : start + len(chunk), position]
            piece[:] = chunk.to_numpy()
            if (infinite := np.isinf(piece)).any():
                piece[infinite] = np.nan
            start += len(chunk)

    list((thread_map if n_rows > 100_000 else map)(fill, range(len(columns))))
    return values
