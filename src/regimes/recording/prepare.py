"""Prepare a recording for analysis. Each function returns a new recording, and leaves the given one as it is.

Dropped rows leave a gap, and the rows that stay keep their times and source rows.
"""

import operator
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import numpy as np
import polars as pl

from regimes.engine.source import ArraySource
from regimes.recording.columns.screening import NOT_CHOSEN
from regimes.recording.lengths import seconds_in
from regimes.recording.recording import Recording
from regimes.recording.time.stamps import is_stamp, is_time_of_day, parse_stamps, parse_times_of_day, settle_date_order
from regimes.runtime.arrays import Bools, Floats
from regimes.runtime.errors import RegimesError, check_choice, check_number

Moment: TypeAlias = datetime | date | timedelta | str | float

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
OPERATORS = (*_COMPARISONS, "missing")
_FEW, _DAY = 3, 86400


@dataclass(frozen=True)
class Condition:
    """A test of each row, such as `Condition("HR", ">", 220)`. A missing value meets only "missing"."""

    channel: str
    """Any column, also one that was set aside."""
    operator: str
    value: float | str | None = None

    def __post_init__(self) -> None:
        check_choice("The operator", self.operator, OPERATORS)

    def holds(self, recording: Recording) -> Bools:
        """For each row, whether it meets the condition."""
        column = recording.column(self.channel)
        value: float | str
        if column.dtype.is_numeric():
            column = column.fill_nan(None) if column.dtype.is_float() else column.cast(pl.Float64)
        if self.operator == "missing":
            return column.is_null().to_numpy()
        if column.dtype.is_numeric():
            try:
                value = float(self.value)  # type: ignore[arg-type]
            except (TypeError, ValueError):
                raise RegimesError(f"{self.channel} holds numbers, and {self.value!r} is not one.") from None
        elif self.operator in ("==", "!=") and not column.dtype.is_nested():
            column, value = column.cast(pl.String).str.strip_chars(), str(self.value)
        else:
            raise RegimesError(f"{self.channel} does not hold numbers. Compare it with == or !=.")
        return np.asarray(_COMPARISONS[self.operator](column, value).fill_null(False))


def choose_channels(recording: Recording, channels: Sequence[str]) -> Recording:
    """Only these channels. Unlike with `Recording.select`, the others are set aside, and can be chosen again."""
    if not len(channels):
        raise RegimesError("Choose at least one channel.")
    chosen = recording.select(channels)
    left = [name for name in recording.channels if name not in chosen.channels]
    chosen.set_aside = chosen.set_aside | dict.fromkeys(left, NOT_CHOSEN)
    if left:
        chosen.other_types = chosen.other_types | dict.fromkeys(left, pl.Float64())
        chosen.extras = chosen.extras.keeping(recording.select(left).source, left)
    return chosen


def row_range(recording: Recording, start: int | None = None, stop: int | None = None) -> Recording:
    """The rows `[start, stop)`."""
    for end in (start, stop):
        if end is not None and (not isinstance(end, Integral) or end < 0):
            raise RegimesError(f"Rows are whole numbers from 0, not {end!r}.")
    return recording.take(np.arange(*slice(start, stop).indices(recording.n_rows)))


def time_range(
    recording: Recording, start: Moment | None = None, stop: Moment | None = None, date_order: str | None = None
) -> Recording:
    """The rows from `start` to just before `stop`.

    Each is a time as the recording gives them (a date-time, also as text, or seconds), or a duration from its first
    row such as "90s". A time of day such as "14:30" means its first occurrence, which for `stop` is the first
    after `start`. `date_order` is as in `regimes.read`; without it, a date such as 03/04/24 is read in the order
    that puts it within the recording.
    """
    time = recording.time_at(np.arange(recording.n_rows))
    if time is None:
        raise RegimesError("The recording has no clock. Choose a range of rows instead.")
    keep = np.ones(recording.n_rows, dtype=bool)
    if start is not None:
        keep &= ~_before(recording, time, _understood(start, time, date_order, as_start=True))
    if stop is not None and keep.any():
        keep &= _before(recording, time, _understood(stop, time.filter(keep), date_order, as_start=False))
    return recording.take(np.flatnonzero(keep))


def outliers(recording: Recording, spreads: float = 6.0, channels: Sequence[str] | None = None) -> Bools:
    """Rows × channels: whether a value lies over `spreads` robust standard deviations from its channel's median.

    The deviation comes from the middle 90% of the values, so that a regime which fills over 5% of the rows is no
    outlier. Where the middle 90% is one value, it comes from the other values. Only `channels` are judged.
    """
    check_number("spreads", spreads)
    judged = recording.channels if channels is None else recording.select(channels).channels
    far = np.zeros((recording.n_rows, len(recording.channels)), dtype=bool)
    for name, column, flags in zip(recording.channels, recording.values.T, far.T, strict=True):
        if name in judged and not np.isnan(column).all():
            low, median, high = np.nanquantile(column, [0.05, 0.5, 0.95])
            distances = np.abs(column - median)
            reach = (high - low) / 2 or _usual_departure(distances[distances > 0])
            flags[:] = distances > spreads * reach / 1.645  # The middle 90% of a normal law is ±1.645 σ.
    return far


def _usual_departure(distances: Floats) -> float:
    """How far a nearly constant channel goes when it moves. A largest value that is rare has no say."""
    if len(distances) and np.count_nonzero(distances == distances.max()) <= _FEW:
        distances = distances[distances < distances.max()]
    return float(np.quantile(distances, 0.9)) if len(distances) else 0.0


def drop_outliers(
    recording: Recording, spreads: float = 6.0, channels: Sequence[str] | None = None, *, whole_rows: bool = False
) -> Recording:
    """Make the `outliers` missing, or with `whole_rows` drop their rows."""
    far = outliers(recording, spreads, channels)
    if whole_rows:
        return recording.take(np.flatnonzero(~far.any(axis=1)))
    return _with_values(recording, np.where(far, np.nan, recording.values))


def drop_where(recording: Recording, condition: Condition) -> Recording:
    """Drop the rows that meet `condition`."""
    return recording.take(np.flatnonzero(~condition.holds(recording)))


def replace_where(
    recording: Recording, condition: Condition, value: float | None = None, channels: Sequence[str] | None = None
) -> Recording:
    """In the rows that meet `condition`, set `channels` (by default its own) to `value` (by default missing)."""
    if value is not None and (not isinstance(value, Real) or np.isinf(value)):
        raise RegimesError(f"The new value must be a finite number, or None for missing, not {value!r}.")
    rows = condition.holds(recording)
    values = recording.values.copy()
    for name in recording.select([condition.channel] if channels is None else channels).channels:
        if name not in recording.channels:
            raise RegimesError(f"{name} is set aside. Choose it as a channel first.")
        values[rows, recording.channels.index(name)] = np.nan if value is None else value
    return _with_values(recording, values)


def _with_values(recording: Recording, values: Floats) -> Recording:
    changed = copy(recording)
    changed.source = ArraySource(values)
    return changed


def _understood(moment: Moment, time: pl.Series, date_order: str | None, as_start: bool) -> Moment:
    """A date or a time of day, given as text, as a date-time or as seconds on the clock `time`."""
    if not isinstance(moment, str):
        return moment
    text, dated = pl.Series("the time range", [moment.strip()]), time.dtype == pl.Datetime
    first, last = (time.dt.replace_time_zone(None) if dated else time).gather([0, -1])
    if is_stamp(text[0]):
        readings = {parse_stamps(text, order)[0] for order in ("dmy", "mdy")} - {None}
        inside = [each for each in readings if dated and first.date() <= each.date() <= last.date() + timedelta(1)]
        if date_order is None and len(inside) == 1:
            return cast(datetime, inside[0])
        return parse_stamps(text, date_order or settle_date_order(text))[0] or moment
    if not is_time_of_day(text[0]):
        return moment
    since_midnight = [
        (each - datetime.combine(first, datetime.min.time())).total_seconds() if dated else each
        for each in (first, last)
    ]
    seconds = float(parse_times_of_day(text, "h" if dated or last >= 3600 else "min")[0][0])
    # A start before the first row means the first row, unless that time comes round again.
    if (
        seconds < _DAY
        and seconds <= since_midnight[0] - as_start
        and (not as_start or seconds + _DAY <= since_midnight[1])
    ):
        seconds += _DAY * ((since_midnight[0] - seconds) // _DAY + 1)
    return datetime.combine(first, datetime.min.time()) + timedelta(seconds=seconds) if dated else seconds


def _before(recording: Recording, time: pl.Series, moment: Moment) -> Bools:
    if isinstance(moment, str | timedelta):
        seconds = np.asarray(recording.seconds_at(np.arange(recording.n_rows)))
        return seconds < seconds_in(moment, "A time in the range", zero=True)
    if isinstance(time.dtype, pl.Datetime) and isinstance(moment, date):
        stamp = pl.Series([moment]) if isinstance(moment, datetime) else pl.Series([moment]).cast(pl.Datetime)
        if time.dtype.time_zone and getattr(moment, "tzinfo", None):
            return (time.dt.epoch("us") < stamp.dt.epoch("us")).to_numpy()
        # Without a zone on both sides, compare the wall clocks.
        return (
            time.dt.replace_time_zone(None).dt.epoch("us") < stamp.dt.replace_time_zone(None).dt.epoch("us")
        ).to_numpy()
    if time.dtype.is_float() and isinstance(moment, Real):
        return (time < float(moment)).to_numpy()
    kind = "seconds" if time.dtype.is_float() else "date-times"
    raise RegimesError(
        f"The recording's times are {kind}. Give one of those, or a duration like '90s', not {moment!r}."
    )
