"""Times in the spelling that the user gives with `--time-format`."""

import re
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from regimes.recording.options import option
from regimes.recording.text.numbers import PADDING
from regimes.recording.time.wraps import unwrapped
from regimes.runtime.errors import RegimesError

_DATE_PARTS = {"%Y": ("YyGFDsc", "2000"), "%m": ("mbBhjFDscUWV", "1"), "%d": ("dejFDscUWV", "1")}
"""For each part, the codes that give it, and its value if none does. The year 2000 has every day."""
_TIME_PARTS = {"%H": ("HIklTRXrsc", "0"), "%M": ("MTRXrsc", "0")}
_FRACTION = re.compile(r"(.?)%f")


def parse_pattern(columns: Sequence[pl.Series], pattern: str) -> pl.Series:
    """The columns, joined by spaces, read as `strptime` would. A pattern without a date gives seconds."""
    codes = set(re.findall(r"%[-_0:#.\d]*([A-Za-z%])", pattern))
    lacking = {part: value for part, (own, value) in (_DATE_PARTS | _TIME_PARTS).items() if codes.isdisjoint(own)}
    texts = pl.select(pl.concat_str([_text(column, pattern, len(columns)) for column in columns], separator=" "))
    cells = pl.first()
    # Polars takes a fraction of any length only after a point.
    if (fraction := _FRACTION.search(pattern)) and fraction[1] != "." and not fraction[1].isalpha():
        cells = cells.str.replace(rf"^(.*){re.escape(fraction[1])}(\d+)", "${1}.${2}")
    elif fraction and fraction[1].isalpha():
        cells = cells.str.replace(rf"^(.{{{len(_example(pattern[: fraction.end(1)]))}}})", "${1}.")
    spelling = _FRACTION.sub(lambda match: (match[1] if match[1].isalpha() else "") + "%.f", pattern)
    spelling = "|".join([spelling.replace("%z", "%#z"), *lacking])
    try:
        cells += "".join(f"|{value}" for value in lacking.values())
        stamps = texts.select(cells.str.to_datetime(spelling, time_unit="us", strict=False)).to_series()
    except pl.exceptions.PolarsError as error:
        raise RegimesError(f"{option('time_format')} takes codes like %d.%m.%Y %H:%M:%S, not {pattern!r}.") from error
    if not _DATE_PARTS.keys() <= lacking.keys():
        return stamps
    return unwrapped(stamps.dt.time().to_physical() / 1e9, 3600.0 if "%H" in lacking else 86400.0)


def _text(column: pl.Series, pattern: str, n_columns: int) -> pl.Series:
    if not column.dtype.is_numeric():
        return column.cast(pl.String).str.strip_chars(PADDING)
    # Digits that were read as a number have lost their leading zeros.
    whole, point, _ = pattern.partition(".")
    text = column.cast(pl.Float64 if point and n_columns == 1 else pl.Int128, strict=False).cast(pl.String)
    if n_columns > 1 or "%s" in pattern:
        return text
    parts = text.str.splitn(".", 2).struct.unnest()
    return parts[:, 0].str.zfill(len(_example(whole))) + ("." + parts[:, 1]).fill_null("")


def _example(pattern: str) -> str:
    return datetime(2000, 10, 10, 10, 10, 10).strftime(pattern)
