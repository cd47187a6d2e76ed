"""Dates and times of day, from text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.options import option
from regimes.recording.text.numbers import PADDING
from regimes.recording.time.zones import ZONE_NAME, hours_of_words, zone_with
from regimes.runtime.errors import RegimesError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?P<lead>T|[\s,_:-]+|\s+at\s+)(?P<hour>\d\d?)(?:(?P<mark>[:.h-]?)(?P<minute>\d\d)"
    r"(?:(?P=mark)(?P<second>\d\d)(?P<fraction>[.,:]\d+)?)?)?\s*(?P<half>[AP]M)?"
    r"(?:\s*(?:UTC|GMT)?(?P<zone>Z|[+-]\d\d(?::?\d\d)?))?"
    r"(?:\s*[\[(]?(?P<word>UTC|GMT|(?-i:[A-Z]{3,4}))[\])]?| \([a-z ]+\))?)?"
)
_SHAPES = [
    re.compile(f"(?P<weekday>{_WEEKDAY})?{shape}", re.IGNORECASE | re.ASCII)
    for shape in (
        rf"(?P<year>\d{{4}})(?P<dash>[-/. ])(?P<month>\d\d?|{_MONTH})(?P=dash)(?P<day>\d\d?){_TIME}",
        rf"(?P<first>\d\d?)(?P<dash>[-/.]|\. )(?P<middle>\d\d?)(?P=dash){_YEAR}{_TIME}",
        rf"(?P<first>\d\d?)(?P<dash> )(?P<middle>\d\d?) (?P<year>(?:19|20)\d\d){_TIME}",
        rf"(?P<day>\d\d?)[-/. ]*(?P<month>{_MONTH})[-/., ]*{_YEAR}{_TIME}",
        rf"(?P<month>{_MONTH})[-/. ]+(?P<day>\d\d?)[-/, ]+{_YEAR}{_TIME}",
        rf"(?P<month>{_MONTH}) +(?P<day>\d\d?) (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d) "
        rf"(?:(?P<word>[A-Z]+) )?{_YEAR}",
        rf"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?=\D){_TIME}",
        r"(?P<year>\d{4})[-/](?P<month>[01]\d)",
        rf"(?P<month>{_MONTH})[- ](?P<year>\d{{4}})",
        r"\[?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d+)?)?,? "
        rf"(?P<first>\d\d?)(?P<dash>[-/.])(?P<middle>\d\d?)(?P=dash){_YEAR}\]?",
    )
]
# German, French, Spanish, Portuguese, Italian and Dutch, where they differ from English.
_OTHER_MONTHS = {
    "Jan": "januar|januari|janv|janvier|ene|enero|janeiro|gen|gennaio|jän|jänner",
    "Feb": "februar|februari|févr?|février|febrero|fev|fevereiro|febbraio",
    "Mar": "mär|mrz|märz|mars|marzo|março|mrt|maart",
    "Apr": "avr|avril|abr|abril|aprile",
    "May": "mai|mayo|maio|mag|maggio|mei",
    "Jun": "juni|juin|junio|junho|giu|giugno",
    "Jul": "juli|juil|juillet|julio|julho|lug|luglio",
    "Aug": "août|ago|agosto|augustus",
    "Sep": "sept|septembre|septiembre|set|setembro|settembre",
    "Oct": "okt|oktober|octobre|octubre|out|outubro|ott|ottobre",
    "Nov": "novembre|noviembre|novembro",
    "Dec": "dez|dezember|déc|décembre|dic|diciembre|dezembro|dicembre",
}
_HALF_DAY = r"(?i)\s*([ap])\.\s?m\.$", r" \1m"
_RESPELLINGS = (
    ("[\u00a0\u202f]| @ ", " "),
    (r"(\d)\s?[年月년월]\s?", r"\1-"),
    (r"(\d)\s?[日일]\s*", r"\1 "),
    (rf"{ZONE_NAME}|\s+$", ""),
    (r"(?:UTC|GMT)([+-])(\d)\b", r"\g<1>0\2"),
    (r"(:\d\d) [-–] \d[\d./ -]*:[\d:]+$", r"\1"),  # an interval, by its start
    _HALF_DAY,
    *((rf"(?i)\b(?:{names})\b", month) for month, names in _OTHER_MONTHS.items()),
)
"""Rewrite a stamp to one of the shapes. Each pattern means the same to Python and to Polars."""
_HAS_DIGITS = re.compile(r"\d\d.*\d|\d.*\d\d")
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_INSTANT = pl.Datetime("us", "UTC")
_YEAR_1000 = -30_610_224_000 * 10**6
_TIME_OF_DAY = (
    r"^(?:(?P<days>\d+) days?,? )?(?P<a>\d{1,4})(?::(?P<b>\d\d?)(?::(?P<c>\d\d?))?|\.(?P<d>\d\d)\.(?P<e>\d\d))"
    r"(?:[.,:](?P<fraction>\d+))?[\s\u202f\u00a0]*(?P<half>[AaPp][Mm])?$"
)


class AmbiguousDatesError(RegimesError):
    """Day and month cannot be told apart."""


def is_stamp(text: str) -> bool:
    """Whether `text` is a date, with or without a time."""
    match = _match(text)
    if match and match.groupdict().get("first"):
        low, high = sorted((int(match["first"]), int(match["middle"])))
        return 1 <= low <= 12 and high <= 31
    return match is not None


def is_time_of_day(text: str) -> bool:
    """Whether `text` is like 13:20:12.4, 18.00.00 or 59:59.4."""
    return re.match(_TIME_OF_DAY, re.sub(*_HALF_DAY, text) if text.endswith(".") else text, re.ASCII) is not None


def parse_stamps(texts: pl.Series, date_order: str | None = None) -> pl.Series:
    """Datetimes, null where unreadable. The spelling may change from row to row; the order of day and month not."""
    sample = sample_of(texts).str.strip_chars(PADDING).to_list()
    parts = [match.groupdict() for match, _ in _shapes_of(sample)]
    fine = bool(parts and re.search(r"\d\d[.,:]\d{6}0*[1-9]", " ".join(sample)))
    hours = hours_of_words({part["word"].upper() for part in parts if part.get("word") and not part.get("zone")})
    zoned = bool(hours) or any(part.get("zone") for part in parts)
    dtype = pl.Datetime("ns" if fine else "us", "UTC" if zoned else None)
    stamps = _parse_as(texts, _formats(sample, date_order)[:1], dtype, hours)
    for _ in range(4):
        if stamps.null_count() == texts.null_count():
            break
        unread = (stamps.is_null() & texts.is_not_null()).arg_true()
        rest = texts.gather(unread).str.strip_chars(PADDING).str.replace(r"(:\d\d:\d\d)[,:](\d)", "$1.$2")
        rest = _respelled(rest, _RESPELLINGS)
        midnight = rest.str.contains(r"[ T]24:00")
        rest = rest.str.replace(r"([ T])24:00", "${1}00:00")
        more = _parse_as(rest, _formats(sample_of(rest).to_list(), date_order)[:12], dtype, hours)
        if more.null_count() == len(more):
            break
        stamps = stamps.scatter(unread, more.dt.offset_by(midnight.cast(pl.Int8).cast(pl.String) + "d"))
    return stamps.dt.convert_time_zone(_zone_of(sample, date_order, hours)) if zoned else stamps


def settle_date_order(texts: pl.Series, seconds: pl.Series | None = None) -> str | None:
    """ "dmy" or "mdy", from all the dates and their times of day in `seconds`. None if the spelling leaves no doubt."""
    sample = sample_of(texts).str.strip_chars(PADDING).to_list()
    if not any(match.groupdict().get("first") for match, _ in _shapes_of(sample)):
        return None
    doubtful = [match for match in map(_match, sample) if match and match.groupdict().get("first")]
    day_first = sum(int(match["first"]) > 12 for match in doubtful)
    month_first = sum(int(match["middle"]) > 12 for match in doubtful)
    if bool(day_first) != bool(month_first):
        return "dmy" if day_first else "mdy"
    readings = {order: parse_stamps(texts, order) for order in ("dmy", "mdy")}
    unread = {order: stamps.null_count() for order, stamps in readings.items()}
    if min(day_first, month_first) > 1:
        raise RegimesError(
            f"{texts.name!r} has the day first in some dates and the month in others. "
            f"If the rows are evenly spaced, give {option('rate')}."
        )
    if unread["dmy"] != unread["mdy"]:
        return min(unread, key=lambda order: unread[order])
    # No country writes the month first with dots.
    if readings["dmy"].equals(readings["mdy"]) or doubtful[0]["dash"].startswith("."):
        return "dmy"
    seamless = [order for order, stamps in readings.items() if _runs_through_midnight(stamps, seconds)]
    if len(seamless) == 1:
        return seamless[0]
    raise AmbiguousDatesError(
        f"Day and month cannot be told apart in {texts.name!r}, as in {doubtful[-1].string!r}. "
        f"Say which comes first with {option('date_order')}: dmy or mdy."
    )


def parse_times_of_day(texts: pl.Series, unit: str | None = None) -> tuple[pl.Series, float]:
    """Seconds, and the seconds after which such a clock wraps. `unit`, "h" or "min", is that of 12 in "12:30"."""
    parts = _respelled(texts.str.strip_chars(PADDING), [_HALF_DAY]).str.extract_groups(_TIME_OF_DAY).struct.unnest()
    lead, middle = pl.col("a").cast(pl.Float64, strict=False), pl.coalesce("b", "d").cast(pl.Float64, strict=False)
    last = pl.coalesce("c", "e").cast(pl.Float64, strict=False)
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64, strict=False).fill_null(0)
    two_parts = parts.select(last.is_null().all() & pl.col("half").is_null().all()).item()
    if unit is None and two_parts:
        stopwatch = (lead.max() > 24) | (lead.drop_nulls().first() == 0) & (middle.drop_nulls().first() <= 1)
        unit = "min" if parts.select(stopwatch | pl.col("fraction").is_not_null().any()).item() else "h"
    if two_parts and unit in ("min", "s"):
        return parts.select(60 * lead + middle + fraction).to_series().alias(texts.name), 3600.0
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hours = (lead % 12 + 12 * afternoon).fill_null(lead) + 24 * pl.col("days").cast(pl.Float64).fill_null(0)
    seconds = parts.select(3600 * hours + 60 * middle + last.fill_null(0) + fraction)
    return seconds.to_series().alias(texts.name), 86400.0


def _match(text: str) -> re.Match[str] | None:
    if not 6 <= len(text) <= 80 or text.isidentifier():
        return None
    match = next((match for shape in _SHAPES if (match := shape.fullmatch(text))), None)
    if (match is None or (match.groupdict().get("month") or "").isalpha()) and _HAS_DIGITS.search(text):
        for pattern, plain in _RESPELLINGS:
            text = re.sub(pattern, plain, text)
        match = next((match for shape in _SHAPES if (match := shape.fullmatch(text))), None)
    return match


def _respelled(texts: pl.Series, respellings: Sequence[tuple[str, str]]) -> pl.Series:
    for pattern, plain in respellings:
        texts = texts.str.replace_all(pattern, re.sub(r"\\g?<?(\d)>?", r"${\1}", plain))
    return texts


def _formats(texts: list[str], date_order: str | None) -> list[str]:
    """The strptime formats of these texts, the commonest first."""
    counts = Counter[str]()
    for match, count in _shapes_of(texts):
        counts[_format_of(match, date_order or "dmy")] += count
    return [spelling for spelling, _ in counts.most_common()]


def _shapes_of(texts: list[str]) -> list[tuple[re.Match[str], int]]:
    """A match for each group of stamps that differ only in their digits, and the size of the group."""
    groups: dict[str, list[str]] = {}
    for text in texts:
        groups.setdefault(text.translate(_DIGITS_ALIKE), []).append(text)
    found = ((next(filter(None, map(_match, group)), None), len(group)) for group in groups.values())
    return [(match, count) for match, count in found if match]


def _format_of(match: re.Match[str], date_order: str) -> str:
    parts = {name: text for name, text in match.groupdict().items() if text}
    fraction = parts.get("fraction", "")
    codes = {
        "weekday": re.sub(r"[A-Za-z]+", "%A", parts.get("weekday", "")),
        "year": "%Y" if len(parts["year"]) == 4 else "%y",
        "month": "%m" if parts.get("month", "").isdigit() else "%B",
        "day": "%d",
        "first": "%m" if date_order == "mdy" else "%d",
        "middle": "%d" if date_order == "mdy" else "%m",
        "hour": "%I" if "half" in parts else "%H",
        "minute": "%M",
        "second": "%S",
        "fraction": f"{fraction[0]}%{len(fraction) - 1}f" if len(fraction) in (4, 7, 10) else "%.f",
        "half": "%p",
        "zone": "%#z",
    }
    if date_order == "ymd" and "first" in parts and len(parts["year"]) == 2:
        codes |= {"first": "%y", "year": "%d"}
    text = match.string
    for name in sorted(parts.keys() & codes.keys(), key=match.start, reverse=True):
        text = text[: match.start(name)] + codes[name] + text[match.end(name) :]
    return text


def _parse_as(texts: pl.Series, formats: list[str], dtype: pl.Datetime, hours: Mapping[str, float]) -> pl.Series:
    """Each text in the first format that fits it. `hours` gives the offset of a zone's word in a format."""
    stamps = None
    for spelling in formats:
        try:
            parse = pl.first().str.to_datetime(spelling, time_unit=dtype.time_unit, strict=False, cache=False)
            parsed = texts.to_frame().lazy().select(parse).collect(engine="streaming").to_series()
        except pl.exceptions.PolarsError:
            continue  # a spelling such as an hour without minutes: its rows stay unread
        if parsed.dtype != dtype:
            ahead = next((hours[word] for word in re.findall("[A-Z]{3,4}", spelling) if word in hours), 0)
            parsed = (parsed - timedelta(hours=ahead)).dt.replace_time_zone(dtype.time_zone).cast(dtype)
        if dtype.time_unit == "us" and (early := parsed.to_physical() < _YEAR_1000).any():  # %Y also takes two digits
            parsed = parsed.set(early.fill_null(False), None)
        stamps = parsed if stamps is None else stamps.fill_null(parsed)
    return pl.Series(texts.name, dtype=dtype).extend_constant(None, len(texts)) if stamps is None else stamps


def _runs_through_midnight(stamps: pl.Series, seconds: pl.Series | None) -> bool:
    """Whether the date changes, mostly by a step like those within a day."""
    ticks = stamps.dt.epoch("ms") / 1e3
    elapsed = (ticks if seconds is None else ticks + seconds).drop_nulls().to_numpy()
    steps, new_day = np.abs(np.diff(elapsed)), np.diff(elapsed // 86400) != 0
    within = steps[~new_day & (steps > 0)]
    return bool(new_day.any() and len(within) and np.median(steps[new_day]) <= min(5 * np.median(within), 86400))


def _zone_of(sample: list[str], date_order: str | None, hours: Mapping[str, float]) -> str:
    """A time zone in which the stamps read as they were written; UTC if there is none."""
    offsets: dict[datetime, timedelta] = {}
    for match in filter(None, map(_match, sample[:: max(1, len(sample) // 24)] + sample[-1:])):
        zone, word = (match.groupdict().get(part) or "" for part in ("zone", "word"))
        digits = zone[1:].replace(":", "").ljust(4, "0")
        ahead = (
            (int(digits[:2]) + int(digits[2:]) / 60) * (-1 if zone[:1] == "-" else 1) if zone else hours.get(word, 0)
        )
        instant = _parse_as(pl.Series([match.string]), [_format_of(match, date_order or "dmy")], _INSTANT, hours)
        if (zone or word) and instant.null_count() == 0:
            offsets[instant.dt.replace_time_zone(None)[0].replace(tzinfo=UTC)] = timedelta(hours=ahead)
    return zone_with(offsets)
