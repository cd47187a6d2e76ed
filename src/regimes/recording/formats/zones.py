"""Time zones that are a bare offset such as +05:30, for which Polars has no name."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from threading import RLock
from zoneinfo import available_timezones

import polars as pl

from regimes.recording.time.zones import zone_with

ODD_OFFSET = r"[+-]\d\d:(?!00)\d\d"
_LENIENCE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_LENIENT = RLock()


def zone_named(stated: str | tzinfo) -> str:
    """The name by which Polars knows a zone that pandas or Arrow states; UTC if there is none."""
    if isinstance(stated, tzinfo):
        fixed = stated.utcoffset(None)
        return _steady_zone(fixed) if fixed else zone_named(str(getattr(stated, "_filename", stated)))
    if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d):(\d\d)", stated):
        return _steady_zone(timedelta(hours=int(offset[2]), minutes=int(offset[3])) * int(f"{offset[1]}1"))
    name = re.sub(r"^(.*zoneinfo|dateutil)/", "", stated)
    return name if name in _known_zones() else "UTC"


@contextmanager
def offsets_allowed(needed: bool) -> Iterator[None]:
    """Polars panics on a stored offset that is no whole hour, unless this variable is set while it reads."""
    if not needed:
        yield
        return
    with _LENIENT:
        was_set = _LENIENCE in os.environ
        os.environ.setdefault(_LENIENCE, "1")
        try:
            yield
        finally:
            if not was_set:
                del os.environ[_LENIENCE]


def in_named_zone(column: pl.Series) -> pl.Series:
    """The column, in a zone with a name if it came with an offset."""
    zone = column.dtype.time_zone if isinstance(column.dtype, pl.Datetime) else None
    if not isinstance(column.dtype, pl.Datetime) or not zone or zone[0] not in "+-":
        return column
    return column.to_physical().cast(pl.Datetime(column.dtype.time_unit, zone_named(zone)))


@cache
def _known_zones() -> frozenset[str]:
    return frozenset(available_timezones())


@cache
def _steady_zone(offset: timedelta) -> str:
    """A zone that has kept this offset, in summer and winter, for decades."""
    return zone_with(
        {datetime(year, month, 1, tzinfo=UTC): offset for year in range(1995, 2030, 5) for month in (1, 7)}
    )
