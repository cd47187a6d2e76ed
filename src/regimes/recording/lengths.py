"""Lengths as users give them: a count of rows, or a duration."""

import math
import re
from datetime import timedelta

import numpy as np

from regimes.recording.options import SECONDS_IN, option
from regimes.runtime.errors import RegimesError, check_count
from regimes.settings.declaration import Length as Length

_SPELLINGS = {
    "ns": "ns nsec nsecs nanosec nanos nanosecond nanoseconds",
    "us": "us µs μs usec microsec micros microsecond microseconds",
    "ms": "ms msec msecs millis millisec millitm millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
}
UNIT_OF = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
"""The key of `SECONDS_IN` for each way to spell a unit of time."""

_SECONDS = {word: SECONDS_IN[unit] for word, unit in UNIT_OF.items()} | {"m": 60.0}
_SECONDS |= dict.fromkeys(("w", "week", "weeks"), 7 * SECONDS_IN["d"])
_TERM = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([^\W\d]+)\s*")


def rows_in(length: Length, rate: float | None, setting: str) -> int:
    """The number of rows in `length`, at least 1. `setting` names it in errors."""
    if isinstance(length, str) and re.fullmatch(r"\s*[-+]?\d{1,18}\s*", length):
        length = int(length)
    if not isinstance(length, str | timedelta | np.timedelta64):
        check_count(setting, length)
        return int(length)
    seconds = seconds_in(length, setting)
    if rate is None:
        raise RegimesError(
            f"{setting} is a duration ({length}), but the recording has no clock. "
            f"Give a count of rows, or the rows a second with {option('rate')}."
        )
    return max(1, round(seconds * rate))


def seconds_in(duration: str | timedelta | np.timedelta64, setting: str, zero: bool = False) -> float:
    """The seconds in a duration such as "2s", "1.5 h" or "1h30min". It may be zero only with `zero`."""
    if isinstance(duration, str):
        text = duration.strip().lower()
        terms = [] if _TERM.sub("", text) else _TERM.findall(text)
        seconds = sum(float(amount) * _SECONDS.get(unit, math.nan) for amount, unit in terms) if terms else math.nan
    elif isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    else:
        seconds = float(duration / np.timedelta64(1, "s"))
    if not 0 <= seconds < math.inf or not (seconds or zero):
        raise RegimesError(
            f"{setting} must be a count of rows, or a duration above zero such as '2s' or '15min', not {duration!r}."
        )
    return seconds
