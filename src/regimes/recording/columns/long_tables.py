"""Long tables, in which a column names the sensor or device of each row, spread out to a channel for each."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from regimes.recording.columns.runs import labels_of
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


def series_candidates(table: Table, clock_columns: Collection[str], options: Options) -> list[str]:
    """The columns that could name series, the likeliest first. None if the user has said which do."""
    named = resolve_names([*options.exclude, *options.channels, *options.by], table.frame.columns, strict=False)
    others = {*clock_columns, *named}
    keys = [column.name for column in table.frame if column.name not in others and _could_name_series(column)]
    return [] if options.series else sorted(keys, key=lambda name: not _NAMED.fullmatch(name))


def series_columns(table: Table, time: pl.Series, clock_columns: Collection[str], options: Options) -> list[str]:
    """The columns that name each row's series; none if the table is wide."""
    frame = table.frame
    if options.series:
        keys = [] if list(options.series) == ["none"] else resolve_names(options.series, frame.columns)
        if keys and (set(keys) & set(clock_columns) or not _measured(table, [*keys, *clock_columns])):
            raise SeriesError(f"{option('series')} takes the column with the names, not the times or the values.")
        return keys
    keys = series_candidates(table, clock_columns, options)
    if not keys or not (measured := _measured(table, [*keys, *clock_columns])):
        return []
    for names in [[name] for name in keys] + [keys] * (len(keys) > 1):
        head = labels_of(frame.head(_HEAD_ROWS), names)
        if _once_each(time.head(_HEAD_ROWS), head) and _share_times(time, frame, names):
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
                    f"Give {name!r} to {option('series')} for a channel each, or to --by for a recording each. "
                    "--series none takes the rows as they are."
                )
    return []


@dataclass(frozen=True)
class SeriesLayout:
    """How to spread out any rows of a long table, so that all its parts get the same columns."""

    keys: tuple[str, ...]
    labels: tuple[str, ...]
    """The name of each series."""
    measured: tuple[str, ...]
    """The columns of which each series has its own."""
    in_turns: bool
    """Whether the series take turns, rather than follow each other in blocks."""
    held: bool
    """Whether the series share so few times that each value is held until the next."""

    @classmethod
    def of(
        cls, table: Table, keys: Collection[str], clock_columns: Collection[str], sample: Table | None = None
    ) -> Self:
        """`table` has every series and each column's extremes, and `sample` all the rows at some of the times."""
        labels = labels_of(table.frame, keys)
        names, measured = labels.unique(maintain_order=True), _measured(table, [*keys, *clock_columns])
        check_width(len(names) * len(measured))
        if sample is not None:
            table, labels = sample, labels_of(sample.frame, keys)
        assert table.time is not None
        held = table.time.n_unique() * len(names) > 2 * table.frame.height
        return cls(tuple(keys), tuple(names), tuple(measured), bool(_takes_turns(labels)), held)

    def spread(self, table: Table, earlier: Mapping[str, float | None] | None = None) -> Table:
        """The table with a row for each time. A time that a series has twice gets two rows.

        `earlier` has the values that are held from the rows before these.
        """
        assert table.time is not None
        ticks = table.time.to_physical().fill_null(strategy="forward").fill_null(strategy="backward")
        labels = labels_of(table.frame, self.keys)
        places = pl.DataFrame({"tick": ticks, "key": labels, "turn": pl.zeros(len(labels), pl.Int64, eager=True)})
        if _n_pairs(ticks, labels) < places.height:
            places = places.with_columns(turn=pl.int_range(pl.len()).over("tick", "key"))
        places = places.with_row_index("row").with_columns(first=pl.col("row").min().over("tick", "turn"))
        firsts = places.filter(pl.col("row") == pl.col("first")).select("first", "tick")
        firsts = firsts if self.in_turns else firsts.sort("tick", maintain_order=True)
        if firsts.height * len(self.labels) * len(self.measured) > _MOST_VALUES:
            raise SeriesError(
                f"{len(self.labels):,} series at {firsts.height:,} different times are too many values. "
                f"For a recording each, give {self.keys[0]!r} to {option('by')}."
            )
        kept = replace(table, frame=table.frame.drop(*self.keys, *self.measured))
        kept = kept.take(firsts["first"].to_numpy().astype(np.int64))
        stems = [f"{self.keys[0]} {label}" if label.isdigit() else label for label in self.labels]
        names = [stem if len(self.measured) == 1 else f"{stem} {name}" for stem in stems for name in self.measured]
        names = distinct_names([*kept.frame.columns, *names])[kept.frame.width :]
        parts, values, columns = (
            places.partition_by("key", as_dict=True),
            table.frame[list(self.measured)],
            list[pl.Series](),
        )
        for label in self.labels:
            rows = firsts.join(parts.get((label,), places.clear()), on="first", how="left", maintain_order="left")[
                "row"
            ]
            rows = rows.fill_null(strategy="forward") if self.held else rows
            for column in values[rows]:
                name = names[len(columns)]
                if self.held and earlier and earlier.get(name) is not None:
                    column = column.set(rows.is_null(), earlier[name])
                columns.append(column.alias(name))
        units = zip(names, [table.units.get(name) for name in self.measured] * len(stems), strict=True)
        note = f"{' and '.join(self.keys)} names {len(stems):,} series, which become channels: {listed(names, 4)}."
        return replace(
            kept,
            frame=kept.frame.hstack(columns),
            units=table.units | {name: unit for name, unit in units if unit},
            notes=(note + " Each value is held until the next of its series." * self.held,),
        )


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
    key = labels_of(frame, names)
    # Elapsed time that starts again under each name is one trial after another.
    together = time.dtype.is_temporal() or _takes_turns(key)
    return together and n_times * key.n_unique() <= 2 * len(time) and _once_each(time, key)


def _once_each(time: pl.Series, key: pl.Series) -> bool:
    return _n_pairs(time, key) >= 0.95 * len(time)


def _n_pairs(time: pl.Series, key: pl.Series) -> int:
    """How many different pairs of a time and a series there are."""
    return (time.to_physical().hash() ^ key.to_physical().cast(pl.UInt64)).n_unique()


def _could_name_series(column: pl.Series) -> bool:
    if column.dtype.is_numeric():
        if not (_NUMBERED.fullmatch(column.name) or _NAMED.fullmatch(column.name)):
            return False
    elif not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum) or tells_time(column):
        return False
    return sample_of(column).n_unique() > 1


def _jumps_at_turns(frame: pl.DataFrame, key: str, measured: list[str]) -> bool:
    """Whether some column moves much further from one name to another than under one name."""
    values, turns = pl.col(measured).cast(pl.Float64).fill_nan(None), pl.col(key) != pl.col(key).shift()
    across, within = values.diff().abs().filter(turns).mean(), values.diff().over(key).abs().mean()
    return any(frame.select(across > 1.5 * within).row(0))


def _takes_turns(key: pl.Series) -> bool:
    head = key.head(_HEAD_ROWS)
    return (head != head.shift()).sum() > len(head) / 3
