"""The clock of rows that a format places by a start and the seconds since."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from regimes.runtime.arrays import Floats

_NANOSECOND_YEARS = range(1700, 2250)  # Anonymised files are often moved by centuries.


def times_after(start: datetime | None, seconds: Floats, timezone: str | None = None) -> pl.Series:
    """Stamps, or durations if there is no `start`. The seconds are elapsed time, whatever the wall clock does."""
    unit, ticks_a_second = ("ns", 1e9) if start is None or start.year in _NANOSECOND_YEARS else ("us", 1e6)
    elapsed = np.round(seconds * ticks_a_second).astype(np.int64).view(f"m8[{unit}]")
    if start is None:
        return pl.Series("time", elapsed)
    if start.tzinfo is None and timezone is None:
        return pl.Series("time", np.datetime64(start, unit) + elapsed)  # type: ignore[call-overload]
    instant = start if start.tzinfo else start.replace(tzinfo=ZoneInfo(timezone or "UTC"))
    stamps = times_after(instant.astimezone(UTC).replace(tzinfo=None), seconds)
    return stamps.dt.replace_time_zone("UTC").dt.convert_time_zone(timezone or "UTC")
