"""A table of start, stop and name as labels: typed by hand, an edited episodes.csv, or BIDS events."""

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.labels.edges import ROW_WORDS, TIME_WORDS, Edges, edges_in, lengths_in, until_the_next
from regimes.recording.labels.placing import Ruler
from regimes.recording.labels.spans import LabelledSpans, as_names
from regimes.recording.lengths import UNIT_OF
from regimes.recording.recording import Recording
from regimes.recording.text.numbers import decimal_mark, is_number, parse_numbers
from regimes.recording.time.stamps import is_stamp
from regimes.recording.time.time_spec import words_in
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

NAME_COLUMNS = (
    *("name", "label", "trial_type", "description", "annotation", "stage", "activity", "state", "class", "event"),
    *("phase", "condition", "value", "regime"),
)
_START = ("start", "onset", "begin", "from")
_STOP = ("stop", "end", "offset", "to", "until")
_DURATION = ("duration", "length")


def spans_of_table(table: pl.DataFrame, recording: Recording) -> LabelledSpans:
    """`table` holds text, and each row's `line` in its file."""
    lines, names = table["line"].to_list(), _names(table)
    notes: list[str] = []
    edges, ends = _both_edges(table, recording, notes)
    first, stop = _rows(edges, ends, names, lines, recording, notes)
    if edges.measure == "rows" and {"start_time", "stop_time"} <= set(table.columns):
        first, stop = _with_edited_times(table, first, stop, names, recording)
    for at in np.flatnonzero(np.isnan(first + stop) & names.is_not_null().to_numpy()):
        if np.isnan(first[at]) or _columns(table, _STOP):
            raise RegimesError(f"Line {lines[at]} has no {'start' if np.isnan(first[at]) else 'stop'}.")
    if count := np.count_nonzero(~(first < stop) & names.is_not_null().to_numpy()):
        notes.append(f"{count:,} label(s) cover no row, and are left out.")
    rows = [np.where(first < stop, side, 0).astype(np.int64) for side in (first, stop)]
    return LabelledSpans.of(
        rows[0], rows[1], names, recording.n_rows, notes, lambda one, two: f", in lines {lines[one]} and {lines[two]}"
    )


def _both_edges(table: pl.DataFrame, recording: Recording, notes: list[str]) -> tuple[Edges, Edges]:
    starts, stops, durations = (_columns(table, words)[:1] for words in (_START, _STOP, _DURATION))
    if not starts:
        raise _not_labels(table)
    numbers = [cell for name in (*starts, *(stops or durations)) for cell in table[name] if cell and is_number(cell)]
    from_us = {"start", "start_time"} <= set(table.columns)
    whole = from_us or ("onset" not in starts[0] and decimal_mark(numbers, ".") != "," and "." not in "".join(numbers))
    edges = edges_in(table[starts[0]], recording, whole)
    is_bare = (
        starts[0] in _START and starts[0] != "onset" and any(cell and is_number(cell) for cell in table[starts[0]])
    )
    if is_bare and not from_us and recording.rate not in (None, 1):
        taken, other, unit = ("rows", "seconds", "s") if whole else ("seconds", "rows", "row")
        notes.append(f"{starts[0]} is taken to count {taken}. For {other}, name the columns like 'start ({unit})'.")
    if stops:
        return edges, edges_in(table[stops[0]], recording, whole, edges)
    if durations:
        return edges, Edges(edges.values + lengths_in(table[durations[0]], edges, recording), edges.measure)
    notes.append("The labels have no stops, so each is taken to last until the next.")
    return edges, until_the_next(edges, recording)


def _not_labels(table: pl.DataFrame) -> RegimesError:
    return RegimesError(f"A table of labels has the columns start, stop and name, not {listed(table.columns[1:])}.")


def _columns(table: pl.DataFrame, kinds: tuple[str, ...]) -> list[str]:
    """Those named by one of `kinds`, with a unit at most. The plainest comes first."""
    units = {*ROW_WORDS, *TIME_WORDS, *UNIT_OF, "in"}
    return sorted(
        (name for name in table.columns if len(rest := set(words_in(name)) - units) == 1 and rest <= set(kinds)),
        key=len,
    )


def _names(table: pl.DataFrame) -> pl.Series:
    timing = {name for words in (_START, _STOP, _DURATION) for name in _columns(table, words)}
    others = [name for name in table.columns[1:] if name not in timing and name != "recording"]
    known = [name for name in NAME_COLUMNS if name in others]
    if not known and len(others) != 1:
        raise _not_labels(table)
    # The quote that keeps a spreadsheet from running a name as a formula is no part of the name.
    names = as_names(table[(known or others)[0]].str.replace(r"^'(\s*[=+\-@])", "$1"))
    if "regime" not in known:
        return names
    ids = as_names(table["regime"])
    titles = ids.str.replace(r"^(\d+)$", "regime $1")
    return titles if known[0] == "regime" else names.fill_null(titles)


def _rows(
    starts: Edges, stops: Edges, names: pl.Series, lines: list[int], recording: Recording, notes: list[str]
) -> tuple[Floats, Floats]:
    """The rows at the edges, of spans that must lie in the recording. One in times may hang over its ends."""
    first, stop, in_rows = starts.values, stops.values, starts.measure == "rows"
    if in_rows != (stops.measure == "rows"):
        raise RegimesError("The starts and the stops must both be rows, or both be times.")
    own_clock, ruler = starts.measure == "clock", None if in_rows else Ruler.of(recording)
    length = ruler.length(own_clock) if ruler else recording.n_rows

    def spelled(start: float, stop: float) -> str:
        return ruler.spelled(start, stop, own_clock) if ruler else f"rows {start:,.0f} to {stop:,.0f}"

    overhangs = (first < (-ruler.step if ruler else 0)) | (stop > length + (ruler.step if ruler else 0))
    outside = ((first >= length) | (stop < 0) | ((stop == 0) & (first < 0))) if ruler else overhangs
    named = names.is_not_null().to_numpy()
    for at in np.flatnonzero((outside | (stop < first)) & named).tolist():
        span = f"Line {lines[at]}, {names[at]!r} from {spelled(first[at], np.nan_to_num(stop[at], nan=first[at]))},"
        cause = (
            "stops before it starts" if stop[at] < first[at] else f"lies outside the recording's {spelled(0, length)}"
        )
        raise RegimesError(f"{span} {cause}.")
    if ruler is None:
        return first, stop
    if count := np.count_nonzero(overhangs & named):
        notes.append(f"{count:,} label(s) reach beyond the recording, and are cut at its end.")
    rows = np.where(np.isnan(both := np.append(first, stop)), np.nan, ruler.rows_at(both, own_clock))
    return rows[: len(first)], rows[len(first) :]


def _with_edited_times(
    table: pl.DataFrame, first: Floats, stop: Floats, names: pl.Series, recording: Recording
) -> tuple[Floats, Floats]:
    """episodes.csv has each edge as a row and as a time. The time counts where the row is blank, or only it changed.

    The file's source rows, which nobody edits, show that a row is as it was written.
    """
    rows, n_spans = np.append(first, stop), len(first)
    try:
        ruler = Ruler.of(recording)
        edges = [edges_in(table[name], recording, whole=False) for name in ("start_time", "stop_time")]
    except RegimesError:
        if np.isnan(rows).any():
            raise
        return first, stop
    seconds = np.concatenate([each.values for each in edges])
    edited = np.isnan(rows) & ~np.isnan(seconds)
    # A spreadsheet may save stamps as 05:00.0, or without their seconds. That is no edit.
    mangled = ruler.is_dated and not all(map(is_stamp, table["start_time"].drop_nulls()))
    if {"first_source_row", "last_source_row"} <= set(table.columns) and not mangled:
        inner = np.nan_to_num(np.append(first, stop - 1)).clip(0, recording.n_rows - 1).astype(np.int64)
        written = parse_numbers(pl.concat([table["first_source_row"], table["last_source_row"]]))[0].to_numpy()
        expected = ruler.seconds_of_rows(inner, own_clock=True) + np.repeat([0, ruler.step], n_spans)
        cells = pl.concat([table["start_time"], table["stop_time"]])
        grain = np.where(cells.str.contains(r"\.\d*$|\.\d+[Z+-]").fill_null(False), 0.0, 1.0)
        grain[cells.str.contains(r"[ T]\d\d?:\d\d( [AP]M)?$").fill_null(False).to_numpy()] = 60.0
        moved = np.abs(seconds - expected) >= np.maximum(grain, ruler.step / 2)
        edited |= moved & (recording.source_rows_at(inner) == written)
    if edited.any():
        both = np.where(edited, seconds, np.nan)
        timed = _rows(
            Edges(both[:n_spans], "clock"),
            Edges(both[n_spans:], "clock"),
            names,
            table["line"].to_list(),
            recording,
            [],
        )
        rows = np.where(edited, np.concatenate(timed), rows)
        return _rows(
            Edges(rows[:n_spans], "rows"), Edges(rows[n_spans:], "rows"), names, table["line"].to_list(), recording, []
        )
    return first, stop
