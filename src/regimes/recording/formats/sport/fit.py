"""Garmin's FIT files, through fitdecode."""

from collections import defaultdict
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.sport.activity import activity_table
from regimes.recording.options import Options
from regimes.runtime.errors import RegimesError

_EPOCH = 631_065_600  # FIT counts seconds from the last day of 1989…
_FIRST_DATE = 0x10000000  # …and below this from when the device was switched on.
_DEGREES_A_SEMICIRCLE = 180 / 2**31
_POSITIONS = {"position_lat": "latitude", "position_long": "longitude"}
_PARTS_OF_OTHER_FIELDS = ("timestamp", "compressed_speed_distance", "compressed_accumulated_power")


def read_fit(file: BinaryIO, _: Options) -> Table:
    import fitdecode

    # Some devices write one moment's values in several records, so the values are kept by their time.
    fields: dict[str, dict[int, Any]] = defaultdict(dict)
    units, sports, notes = {}, {}, []
    try:
        for frame in fitdecode.FitReader(
            file.read(),
            processor=None,
            check_crc=fitdecode.CrcCheck.RAISE,
            error_handling=fitdecode.ErrorHandling.IGNORE,
        ):
            name = frame.name if frame.frame_type == fitdecode.FIT_FRAME_DATA else None
            if name == "session" and isinstance(start := frame.get_value("start_time", fallback=None), int):
                sports[start] = str(frame.get_value("sport", fallback=None) or "")
            elif name == "record" and isinstance(time := frame.get_value("timestamp", fallback=None), int):
                for field in frame.fields:
                    if field.field and isinstance(field.raw_value, int | float) and field.value is not None:
                        fields[field.name][time] = _value_of(field)
                        units[field.name] = field.units
    except fitdecode.FitEOFError:
        if not fields:
            raise
        notes.append("The file is cut short, as when a device's battery runs out. The points before that are read.")
    if not fields:
        raise RegimesError("This FIT file holds no recorded points. It may be a workout, settings or daily totals.")
    times = sorted(fields["timestamp"])
    columns = {"time": _clock(times)}
    for name, values in fields.items():
        if name not in _PARTS_OF_OTHER_FIELDS and f"enhanced_{name}" not in fields:
            column = pl.Series(list(map(values.get, times)), strict=False)
            ours = _POSITIONS.get(name, name.removeprefix("enhanced_"))
            ours = f"{ours}_2" if ours in columns else ours
            column = column.cast(pl.Float64) if column.dtype.is_numeric() else column
            columns[ours] = column * _DEGREES_A_SEMICIRCLE if name in _POSITIONS else column
            units[ours] = units[name]
    if (fraction := columns.pop("fractional_cadence", None)) is not None and "cadence" in columns:
        columns["cadence"] += fraction.fill_null(0)
    if sports:
        starts = sorted(sports)
        session = (np.searchsorted(starts, times, side="right") - 1).clip(0)
        columns["sport"] = pl.Series([sports[start] or None for start in starts], dtype=pl.String).gather(session)
    return activity_table(columns, units, notes)


def _value_of(field: Any) -> Any:
    """The highest bit of a balance says that the rest is the right pedal's share."""
    return field.raw_value & 0x7F if field.name == "left_right_balance" else field.value


def _clock(times: list[int]) -> pl.Series:
    seconds = pl.Series(times, dtype=pl.Int64)
    if times[-1] < _FIRST_DATE:
        return (seconds * 10**6).cast(pl.Duration("us"))
    return ((seconds + _EPOCH) * 10**6).cast(pl.Datetime("us", "UTC"))
