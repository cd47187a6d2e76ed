"""What the lines above a table state about it: its rate, its start, and the names and units of its columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import polars as pl

from regimes.recording.lengths import UNIT_OF
from regimes.recording.options import SECONDS_IN
from regimes.recording.text.numbers import is_number
from regimes.recording.time.numeric_clocks import epoch_unit
from regimes.recording.time.stamps import (
    AmbiguousDatesError,
    is_stamp,
    is_time_of_day,
    parse_stamps,
    parse_times_of_day,
    settle_date_order,
)
from regimes.runtime.errors import RegimesError

Cells = Sequence[Sequence[str]]

_OPENING = r"(?:^|[,;\t{])\W*"
"""A lone word such as "Rate" counts only where it opens a statement, so that "Heart rate" does not."""
_SAMPLING = r"(?:sampl\w*?|update|output|data|frame|scan|acquisition|record\w*?|log\w*?|measure\w*?|capture|export)"
_VALUE = (
    r"[ _]*(?:(?:\(|\[|in )(?P<before>[\w/:µ]+)[)\]]?)?[\s\"':=,;]*"
    r"(?P<value>\d+(?::\d\d)+(?:\.\d+)?|\d*[.,]?\d+(?:e[-+]?\d+)?)[\s,;]?(?P<after>[a-zµμ/]+\b(?![ _]*[:=]))?"
)
_RATE = re.compile(
    rf"(?:{_SAMPLING}[\s_-]*(?:rate|freq\w*?)|abtastrate|{_OPENING}(?:rate|fs|srate|sfreq|frequency)){_VALUE}", re.I
)
_INTERVAL = re.compile(
    rf"(?:(?:{_SAMPLING}|time|storage|epoch)[\s_-]*(?:intervall?|period|step|increment|length)"
    rf"|{_OPENING}(?:intervall?|(?P<in_seconds>dt|delta[ _]?[xt]))){_VALUE}",
    re.I,
)
_BARE_RATE = re.compile(
    r"(?:(?:\bat |@ ?)(?=[\d.]+ ?k?hz)|^\W*)(?P<before>)(?P<value>\d*\.?\d+)\s?(?P<after>k?hz|samples/s(?:ec)?)\b", re.I
)
_BARE_INTERVAL = re.compile(r"(?P<before>)(?P<value>\d*\.?\d+)\s?(?P<after>[a-zµ]+)/sample\b", re.I)
_OF_A_FILTER = re.compile(r"(?i)filter|notch|mains|pass|cut|excit|stimul")
_HERTZ = {"khz": 1e3} | dict.fromkeys(("", "hz", "sps", "fps", "s/s", "sa/s", "/s", "samples/s", "samples/sec"), 1.0)
_START = re.compile(
    r"\W*(?:(?:data|recording|session|measurement|log\w*|trial|test)[ _]*)?"
    r"(?:(?P<start>start(?:ed)?|begin)(?:[ _]*(?:at|on|date|datum|time|zeit|stamp|and|/))*|date|time|datum|uhrzeit)"
    r"\s*(?:\((?P<remark>[^)]*)\))?[\s\"':=,;]+(?P<value>[^\t]+)",
    re.I,
)
_COLUMN = re.compile(
    r"\W*(?P<kind>attribute(?= )|(?:column|col|channel|ch|field|variable|signal)(?=[ _#]*\d))"
    r"(?:[ _#]*\d+\s*[:=.)\t,-])?\s*(?P<name>'[^']+'|\"[^\"]+\"|.+)",
    re.I,
)
_COLUMNS = re.compile(r"\W*(?:columns?|channels?|fields|variables|signals|labels)(?:[ _]?names)?\s*[:=]\s*(.+)", re.I)
_JSON_COLUMNS = re.compile(r'\b(?:columns?|channels|names)"?\s*:,? ?\[(.*?)\]')
_UNITS = re.compile(r"\W*(?:y[ _])?(?:units?|einheit(?:en)?)(?:[ _]?(?:labels?|names?))?\s*(?:[:=]\s*(.*))?", re.I)


def stated_rate(rows: Cells) -> float | None:
    """The rows a second, from a statement such as "Sample rate: 50 Hz" or "Interval, 10 s". None if they disagree."""
    lines = list(_statements(rows))
    # Epochs are often summed from faster samples, so an interval goes before a rate.
    intervals = {_seconds(match) for line in lines for match in _matches(line, _INTERVAL, _BARE_INTERVAL)} - {0.0}
    rates = {1 / seconds for seconds in intervals} or {
        _hertz(match) for line in lines for match in _matches(line, _RATE, _BARE_RATE)
    } - {0.0}
    return min(rates) if rates and 1e-9 < max(rates) < min(1.01 * min(rates), 1e12) else None


def stated_start(rows: Cells, date_order: str | None) -> datetime | None:
    """The time of the first row, from "Start: 2024-03-21 13:05" or from a date and a time that are stated apart."""
    lines = list(_statements(rows))
    matches = sorted(filter(None, map(_START.match, lines)), key=lambda match: not match["start"])
    values = [match["value"].strip(" \"',;") for match in matches]
    dates = [value for value in values if is_stamp(value)]
    times = [value for value in values if is_time_of_day(value) and value not in dates]
    if epochs := [float(value) for value in values if re.fullmatch(r"\d+\.?\d*", value) and epoch_unit(float(value))]:
        return datetime.fromtimestamp(epochs[0] * SECONDS_IN[epoch_unit(epochs[0]) or "s"], UTC)
    if not dates or not (times or ":" in dates[0]):
        return None
    # The other dates up here, such as that of the download, may show which of day and month comes first.
    every = pl.Series("the start", dates[:1] + re.findall(r"\b\d\d?[-/.]\d\d?[-/.]\d{4}\b", " ".join(lines)))
    with suppress(RegimesError, OverflowError, TypeError):
        start: datetime = parse_stamps(every, date_order or _date_order(every, " ".join(lines)))[0]
        later = 0 if ":" in dates[0] else parse_times_of_day(pl.Series(times[:1]), "h")[0][0]
        start += timedelta(seconds=later)
        in_utc = start.tzinfo is None and any("UTC" in (match["remark"] or "") for match in matches)
        return start.replace(tzinfo=UTC) if in_utc else start
    return None


def start_and_rate_rows(rows: Cells) -> tuple[datetime, float] | None:
    """The start and rate of a table whose first row is one epoch time in every column, and whose second is a rate."""
    if len(rows) < 3 or not all(row and re.fullmatch(r"\d+\.?\d*", row[0]) for row in rows[:2]):
        return None
    start, rate = float(rows[0][0]), float(rows[1][0])
    alike = len(set(rows[0])) == len(set(rows[1])) == 1 and len(rows[0]) == len(rows[1])
    if alike and epoch_unit(start) == "s" and 0 < rate < 1e5 and not re.match(r"\d{9}", "".join(rows[2][:1])):
        return datetime.fromtimestamp(start, UTC), rate
    return None


def counts_samples(rows: Cells) -> bool:
    """Whether the first of these rows, above fractions, only gives each column's number of samples."""
    counts = set(filter(None, rows[0])) if len(rows) > 1 else set()
    fractions = sum("." in cell or "," in cell for row in rows[1:2] for cell in row)
    return len(counts) == 1 and bool(re.fullmatch(r"[1-9]\d\d+", counts.pop())) and fractions > 1


def stated_names(rows: Cells, width: int) -> list[str] | None:
    """A name for each column, from a line for each, such as "@attribute speed real" or "Column 2: speed", or a list."""
    listed = defaultdict(list)
    for row in rows:
        line = " ".join(row).strip()
        if match := _COLUMN.match(line):
            name = match["name"]
            quoted, typed = name[0] in "'\"", match["kind"].lower() == "attribute"
            listed[match["kind"].lower()].append(name.strip("'\"") if quoted or not typed else name.split()[0])
        elif match := _COLUMNS.fullmatch(text := ",".join(filter(None, row))) or _JSON_COLUMNS.search(text):
            listed[line] = _items(match[1])
    return next((names for names in listed.values() if len(names) == width and not is_number(names[0])), None)


def stated_units(rows: Cells, width: int) -> list[str] | None:
    """A unit for each column, from a line such as "Units: s, V, V", or one that has "Unit" above the first column."""
    for row in rows:
        if row and (match := _UNITS.fullmatch(row[0])):
            units = [*_items(match[1] or ""), *row[1:]]
            units = units if match[1] or (len(units) == width and units[-1]) else ["", *units]
            if len(units) >= width and not any(units[width:]):
                return units[:width]
    return None


def _date_order(dates: pl.Series, text: str) -> str | None:
    """As the dates show it, or else as a statement such as "date format M/d/yyyy" has it."""
    try:
        return settle_date_order(dates)
    except AmbiguousDatesError:
        if not (stated := re.search(r"(?i)date[ _]format\W+(?:(d)d?\Wm|mm?\Wd)", text)):
            raise
        return "dmy" if stated[1] else "mdy"


def _statements(rows: Cells) -> Iterator[str]:
    """Each row as a line; and where a row of words has values under it, each word with its value."""
    yield from ("\t".join(row).strip()[:2000] for row in rows)
    for keys, values in pairwise(rows):
        if len(keys) == len(values) > 2 and all(key[:1].isalpha() for key in keys if key):
            yield from (f"{key}\t{value}" for key, value in zip(keys, values, strict=True) if value[:1].isdigit())


def _matches(line: str, keyed: re.Pattern[str], bare: re.Pattern[str]) -> list[re.Match[str]]:
    return list(keyed.finditer(line)) or list(bare.finditer(_OF_A_FILTER.split(line)[0]))


def _hertz(match: re.Match[str]) -> float:
    unit = (match["after"] or match["before"] or "").lower()
    return 0.0 if ":" in match["value"] else _number(match["value"]) * _HERTZ.get(unit, 0.0)


def _seconds(match: re.Match[str]) -> float:
    """The interval that is stated; 0 if it has no unit."""
    if ":" in match["value"]:
        parts = match["value"].split(":")
        return sum(float(part) * 60**place for place, part in enumerate(reversed(parts))) if len(parts) == 3 else 0.0
    word = (match["after"] or match["before"] or ("s" if match.groupdict().get("in_seconds") else "")).lower()
    return _number(match["value"]) * SECONDS_IN.get(UNIT_OF.get(word, ""), 0.0)


def _number(text: str) -> float:
    return float(text.replace(",", "" if re.fullmatch(r"[1-9]\d?,000", text) else "."))


def _items(text: str) -> list[str]:
    return [item.strip(" \"'[]") for item in re.split(r"[,;]" if re.search("[,;]", text) else r"\s+", text) if item]
