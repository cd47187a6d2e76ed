"""Why a column is no channel, as far as that shows without screening its values."""

from collections.abc import Collection

import polars as pl

from regimes.recording.columns import screening
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.options import Options, option
from regimes.recording.time.numeric_clocks import counts_ticks, is_numeric_clock
from regimes.recording.time.time_columns import keeps_direction, spells_time, tells_time
from regimes.runtime.errors import RegimesError


def plain_reasons(
    table: Table, options: Options, chosen: Collection[str], clock_columns: tuple[str, ...]
) -> dict[str, str]:
    """The reason for each column that is no channel. `chosen` are the channels that the user named, if any."""
    excluded = set(resolve_names(options.exclude, table.frame.columns))
    by, reasons = resolve_names(options.by, table.frame.columns), {}
    for column in table.frame:
        name = column.name
        if name in excluded:
            reasons[name] = screening.EXCLUDED
        elif name in chosen:
            if not column.dtype.is_numeric():
                raise RegimesError(f"{name!r} cannot be a channel, as it does not hold numbers.")
        elif name in clock_columns:
            reasons[name] = screening.CLOCK
        elif name in by:
            reasons[name] = screening.RUN_NAMES
        elif name in table.set_aside:
            reasons[name] = table.set_aside[name]
        elif tells_time(column) and not keeps_direction(column):
            reasons[name] = screening.UNORDERED_TIMES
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
