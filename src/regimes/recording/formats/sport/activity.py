"""The points of an activity as a table, under the same names whichever format held them."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.series import table_of
from regimes.recording.time.clock import ticks_a_second

POSITION, TOTAL = "position", "a running total"
_SET_ASIDE = {
    **dict.fromkeys(("latitude", "longitude", "course", "heading"), POSITION),
    **dict.fromkeys(("distance", "accumulated_power", "calories", "total_cycles", "cycles"), TOTAL),
    **dict.fromkeys(("hdop", "vdop", "pdop", "sat", "gps_accuracy", "hacc", "vacc"), "the quality of the position"),
}
_UNITS = {
    **{"latitude": "deg", "longitude": "deg", "altitude": "m", "distance": "m", "speed": "m/s"},
    **{"heart_rate": "bpm", "cadence": "rpm", "power": "W", "temperature": "°C"},
}
_EARTH_RADIUS = 6_371_000.0


def activity_table(
    columns: Mapping[str, pl.Series], units: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> Table:
    """`columns` has the `time`, unless it is a planned route."""
    columns = {name: column.alias(name) for name, column in columns.items() if column.count()}
    if "speed" not in columns and "time" in columns and (speed := _speed(columns)) is not None:
        columns["speed"] = speed
        notes = [*notes, "The file has no speed, so it is worked out from the distance between points."]
    return table_of(
        sorted(columns.values(), key=lambda column: column.name != "time"),
        index=("time",) if "time" in columns else (),
        all_signals=True,
        units={name: unit for name, unit in {**(units or {}), **_UNITS}.items() if name in columns and unit},
        set_aside={name: reason for name, reason in _SET_ASIDE.items() if name in columns},
        notes=tuple(notes),
    )


def _speed(columns: Mapping[str, pl.Series]) -> pl.Series | None:
    """The metres a second since the point before."""
    time = columns["time"]
    numeric = {name: column.cast(pl.Float64).to_numpy() for name, column in columns.items() if column.dtype.is_float()}
    if not isinstance(time.dtype, pl.Datetime):
        return None
    with np.errstate(all="ignore"):
        if "distance" in numeric:
            metres = np.diff(numeric["distance"])
        elif "latitude" in numeric and "longitude" in numeric:
            north, east = np.radians(numeric["latitude"]), np.radians(numeric["longitude"])
            across = np.cos(north[1:]) * np.cos(north[:-1]) * np.sin(np.diff(east) / 2) ** 2
            metres = 2 * _EARTH_RADIUS * np.arcsin(np.sqrt(np.sin(np.diff(north) / 2) ** 2 + across))
        else:
            return None
        seconds = time.to_physical().diff().to_numpy()[1:] / ticks_a_second(time)
        speed = np.where((seconds > 0) & (metres >= 0), metres / seconds, np.nan).round(2)
    return pl.Series("speed", np.append(speed[:1] if len(speed) else np.nan, speed), nan_to_null=True)
