"""Long tables, in which a column names the sensor or device of each row, spread out to a channel for each."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.screening import is_named_counter, listed
from regimes.recording.columns.table import Table, distinct_names, resolve_names
from regimes.recording.options import Options, check_width, option
from regimes.recording.time.time_columns import tells_time
from regimes.runtime.errors import RegimesError

_SOURCES = "sensor|device|station|node|mote|machine|turbine|meter|site|channel|entity|tag|signal|series|item"
_NUMBERED = re.compile(rf"(?i)({_SOURCES}|unit|)[ _.]?(id|no|nr|number)")
_NAMED = re.compile(rf"(?i)_?({_SOURCES}|variable|parameter|metric|measurement|field|topic)[ _.]?(id|name)?")
_FEWEST_TIMES = 4
_HEAD_ROWS = 10_000
_MOST_VALUES = 1 << 28


class SeriesError(RegimesError):
    """A long table cannot be spread out as it stands."""


def series_columns(table: Table, time: pl.Series, clock_columns: tuple[str, ...], options: Options) -> list[str]:
    """The columns that name each row's series; none if the table is wide."""
    frame = table.frame
    if options.series:
        keys = [] if list(options.series) == ["none"] else resolve_names(options.series, frame.columns)
        if keys and (set(keys) & set(clock_columns) or not _measured(table, [*keys, *clock_columns])):
            raise SeriesError(f"{option('series')} takes the column with the names, not the times or the values.")
        return keys
    others = {*clock_columns, *resolve_names([*options.exclude, *options.channels], frame.columns, strict=False)}
    keys = [column.name for column in frame if column.name not in others and _could_name_series(column)]
    if not keys or not (measured := _measured(table, [*keys, *clock_columns])):
        return []
    keys.sort(key=lambda name: not _NAMED.fullmatch(name))
    for names in [[name] for name in keys] + [keys] * (len(keys) > 1):
        if _once_each(time.head(_HEAD_ROWS), _key(frame.head(_HEAD_ROWS), names)) and _share_times(time, frame, names):
            return names
    for name in keys:
        key = frame[name]
        if _NUMBERED.fullmatch(name) or (_NAMED.fullmatch(name) and not key.dtype.is_numeric()):
            turns, steps = key.ne_missing(key.shift()), time.to_physical().diff()
            restarts = time.dtype.is_temporal() and (steps.filter(turns) < 0).all() and (steps > 0).any()
            interleaved = _takes_turns(key) and _jumps_at_turns(frame.head(_HEAD_ROWS), name, measured)
            if (interleaved or restarts) and 10 * key.n_unique() <= len(key):
                raise SeriesError(
                    f"The rows seem to belong to several series, named in {name!r}, that do not share their times. "
                    f"Give {name!r} to {option('series')} for a channel each, or 'none' to take the rows as they are."
                )
    return []


def spread(table: Table, time: pl.Series, keys: list[str], clock_columns: tuple[str, ...]) -> tuple[Table, pl.Series]:
    """The table with a row for each time, and its times. A time that a series has twice gets two rows."""
    frame, key = table.frame, _key(table.frame, keys)
    ticks = time.to_physical().fill_null(strategy="forward").fill_null(strategy="backward")
    places = pl.DataFrame({"tick": ticks, "key": key, "turn": pl.zeros(len(key), pl.Int64, eager=True)})
    if places.n_unique() < places.height:
        places = places.with_columns(turn=pl.int_range(pl.len()).over("tick", "key"))
    places = places.with_row_index("row").with_columns(first=pl.col("row").min().over("tick", "turn"))
    firsts = places.filter(pl.col("row") == pl.col("first")).select("first", "tick")
    firsts = firsts if _takes_turns(key) else firsts.sort("tick", maintain_order=True)
    measured = _measured(table, [*keys, *clock_columns])
    parts = places.partition_by("key", as_dict=True, maintain_order=True)
    check_width(len(parts) * len(measured))
    if firsts.height * len(parts) * len(measured) > _MOST_VALUES:
        raise SeriesError(
            f"{len(parts):,} series at {firsts.height:,} different times are too many values. Round the times first."
        )
    held = firsts.height * len(parts) > 2 * frame.height
    kept = frame.drop(*keys, *measured)[firsts["first"]]
    columns, units = kept.get_columns(), []
    for (label,), part in parts.items():
        name = f"{keys[0]} {label}" if str(label).isdigit() else str(label)
        rows = firsts.join(part, on="first", how="left", maintain_order="left")["row"]
        for column in frame[measured][rows.fill_null(strategy="forward") if held else rows]:
            units.append(table.units.get(column.name))
            columns.append(column.alias(name if len(measured) == 1 else f"{name} {column.name}"))
    names = distinct_names(column.name for column in columns)
    note = f"{' and '.join(keys)} names {len(parts):,} series, which become channels: {listed(names[kept.width :], 4)}."
    first_rows = firsts["first"].to_numpy().astype(np.int64)
    wide = replace(
        table,
        frame=pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)]),
        units=table.units | {name: unit for name, unit in zip(names[kept.width :], units, strict=True) if unit},
        notes=(note + " Each value is held until the next of its series." * held,),
        source_rows=first_rows if table.source_rows is None else table.source_rows[first_rows],
    )
    return wide, time.gather(first_rows)


def _measured(table: Table, others: list[str]) -> list[str]:
    """The columns of which each series has its own."""
    return [
        column.name
        for column in table.frame.drop({*others, *table.index})
        if column.dtype.is_numeric() and not is_named_counter(column.name) and column.min() != column.max()
    ]


def _share_times(time: pl.Series, frame: pl.DataFrame, names: list[str]) -> bool:
    """Whether most series have most of the times, and hardly any twice."""
    n_times = time.n_unique()
    if not _FEWEST_TIMES <= n_times <= 0.7 * len(time):
        return False
    key = _key(frame, names)
    # Elapsed time that starts again under each name is one trial after another.
    together = time.dtype.is_temporal() or _takes_turns(key)
    return together and n_times * key.n_unique() <= 2 * len(time) and _once_each(time, key)


def _once_each(time: pl.Series, key: pl.Series) -> bool:
    return pl.DataFrame({"time": time, "key": key}).n_unique() >= 0.95 * len(time)


def _could_name_series(column: pl.Series) -> bool:
    if column.dtype.is_numeric():
        if not (_NUMBERED.fullmatch(column.name) or _NAMED.fullmatch(column.name)):
            return False
    elif not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum) or tells_time(column):
        return False
    return sample_of(column).n_unique() > 1


def _key(frame: pl.DataFrame, names: list[str]) -> pl.Series:
    texts = [pl.col(name).cast(pl.String).str.strip_chars().str.strip_suffix(".0").fill_null("") for name in names]
    return frame.select(pl.concat_str(texts, separator=" ").cast(pl.Categorical)).to_series()


def _jumps_at_turns(frame: pl.DataFrame, key: str, measured: list[str]) -> bool:
    """Whether some column moves much further from one name to another than under one name."""
    values, turns = pl.col(measured).cast(pl.Float64).fill_nan(None), pl.col(key) != pl.col(key).shift()
    across, within = values.diff().abs().filter(turns).mean(), values.diff().over(key).abs().mean()
    return any(frame.select(across > 1.5 * within).row(0))


def _takes_turns(key: pl.Series) -> bool:
    head = key.head(_HEAD_ROWS)
    return (head != head.shift()).sum() > len(head) / 3
