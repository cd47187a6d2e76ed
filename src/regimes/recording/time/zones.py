"""The time zones that stamps state: by an offset, by a word such as UTC or CEST, or by name."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

ZONE_NAME = r"\s*\[?\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)/[\w/+-]+\]?$"

_WORDS_AT = {
    0: "UTC GMT WET", 1: "CET MEZ WEST BST", 2: "CEST MESZ EET SAST", 3: "EEST MSK", 8: "HKT SGT AWST", 9: "JST KST",
    9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT", -4: "EDT", -5: "EST CDT", -6: "MDT",
    -7: "MST PDT", -8: "PST AKDT", -9: "AKST", -10: "HST",
}  # fmt: skip
_HOURS = {word: hours for hours, words in _WORDS_AT.items() for word in words.split()}
_IN_COMPANY = {"CST": ("CDT", -6), "IST": ("GMT", 1)}
"""Words that several countries use, with the word of the other season that settles them."""


def hours_of_words(words: Collection[str]) -> dict[str, float]:
    """The hours ahead of UTC that zone words stand for. Empty if there are no words, or one of them is not clear."""
    known = _HOURS | {word: hours for word, (other, hours) in _IN_COMPANY.items() if other in words}
    return known if words and known.keys() >= set(words) else {}


def zone_in_cells(column: pl.Series) -> str | None:
    """The zone that text stamps name at their end, as in "08:00 [Europe/London]"."""
    cell = column.head(20).drop_nulls().first() if column.dtype == pl.String else None
    if match := re.search(ZONE_NAME, str(cell or "").strip()):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(match[0].strip(" []")).key
    return None


def zone_in_name(name: str) -> str | None:
    """The zone in a column's name such as "Time (UTC)" or "Date Time, GMT+01:00"."""
    match = re.search(r"(?i)(?<![a-z])(?:UTC|GMT)(?: ?([+-]\d\d?)(?::?00)?)?(?![a-z\d:+-])", name)
    hours = int(match[1] or 0) if match else 0
    return f"Etc/GMT{-hours:+d}" if match and hours in range(-12, 15) else None


def zone_with(offsets: Mapping[datetime, timedelta]) -> str:
    """A time zone that has these offsets at these instants; UTC if there is none."""
    hours = {offset / timedelta(hours=1) for offset in offsets.values()}
    if hours <= {0}:
        return "UTC"
    if len(hours) == 1 and (hour := hours.pop()) in range(-12, 15):
        return f"Etc/GMT{-int(hour):+d}"
    for name in sorted(available_timezones(), key=lambda name: (not name.startswith(("Eu", "Am", "As")), name)):
        if all(instant.astimezone(ZoneInfo(name)).utcoffset() == offset for instant, offset in offsets.items()):
            return name
    return "UTC"
