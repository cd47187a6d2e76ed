"""Rows of text cells as typed columns, and pieces of a file joined into a `Table`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.text.header import Header
from regimes.recording.text.numbers import decimal_mark, parse_numbers
from regimes.recording.text.parse_issues import ParseIssues, RowCount
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

TOTAL = re.compile(rb"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|mean|average|avg|min(?:imum)?|max(?:imum)?):?")


@dataclass(frozen=True, eq=False)
class ParsedLines:
    """Some consecutive rows of a file, parsed."""

    frame: pl.DataFrame
    n_rows: int
    """How many rows of the file it covers, with those that hold no data."""
    kept: Ints | None = None
    """Which of those are in `frame`; None if all are."""
    strays: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each numeric column with other text in it: how many cells, and the first."""
    remarks: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The rows that were left out as comments, repeated headers or totals."""
    overlong: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The rows with more fields than the table has columns, whose values count as missing."""
    headings: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The remarks that give the columns other names."""

    @property
    def issues(self) -> ParseIssues:
        data_stop = self.n_rows if self.kept is None else int(self.kept.max(initial=-1)) + 1
        remarks, overlong, headings = map(RowCount.of, (self.remarks, self.overlong, self.headings))
        return ParseIssues(self.n_rows, self.frame.height, data_stop, remarks, overlong, headings, self.strays)


def typed_block(cells: pl.DataFrame, header: Header, na_values: Sequence[str] = ()) -> ParsedLines:
    """Parse the numeric columns that are still text, and leave out the rows that hold no data."""
    parsed = cells.to_dict()
    strays: dict[str, Ints] = {}
    # Columns that are read alike are parsed end to end, which spares a wide table many small calls.
    alike = defaultdict(list)
    for column in header.columns:
        if column.numeric and parsed[column.name].dtype == pl.String:
            alike[column.decimal, column.whole and column.name].append(column.name)
    for (decimal, whole), names in alike.items():
        texts = pl.concat([parsed[name] for name in names])
        decimal = decimal or decimal_mark(sample_of(texts.filter(texts.str.contains("[.,]"))), None)
        numbers, unread = parse_numbers(texts, decimal or ".", na_values, bool(whole))
        positions, rows = np.divmod(unread.to_numpy().astype(np.int64), max(cells.height, 1))
        parsed |= {name: numbers.slice(at * cells.height, cells.height) for at, name in enumerate(names)}
        strays |= {names[at]: rows[positions == at] for at in np.unique(positions)}
    frame = pl.DataFrame(parsed)
    empty, remarks = _rows_without_data(frame, header, list(strays.values()))
    remarks = np.union1d(remarks, _totals(cells, header))
    counted = {name: rest for name, rows in strays.items() if len(rest := np.setdiff1d(rows, remarks))}
    found = {name: (len(rows), cells[name][int(rows[0])].strip()) for name, rows in counted.items()}
    if not len(empty) and not len(remarks):
        return ParsedLines(frame, frame.height, strays=found)
    keep = np.ones(frame.height, dtype=bool)
    keep[empty] = keep[remarks] = False
    return ParsedLines(
        frame.filter(keep),
        frame.height,
        np.flatnonzero(keep),
        found,
        remarks,
        headings=_headings(cells, header, remarks),
    )


def _headings(cells: pl.DataFrame, header: Header, remarks: Ints) -> Ints:
    names = [column.name for column in header.columns if column.numeric]
    if len(names) < 2 or not len(remarks):
        return remarks[:0]
    rows = [[(cell or "").strip() for cell in row] for row in cells[remarks[:100], names].cast(pl.String).rows()]
    if distinct_names(names) in map(distinct_names, rows):  # the same header again, with the lines around it
        return remarks[:0]
    worded = [len(set(row)) == len(row) and all(cell[:1].isalpha() for cell in row) for row in rows]
    return remarks[:100][worded]


def _totals(cells: pl.DataFrame, header: Header) -> Ints:
    """The last rows that have a word like "Total" where a number or a time belongs."""
    first = max(0, cells.height - 8)
    found = [
        first + row
        for column, texts in zip(header.columns[:2], cells[first:, :2], strict=True)
        if (column.numeric or column.timed) and texts.dtype == pl.String
        for row, text in enumerate(texts)
        if text and TOTAL.fullmatch(text.strip().encode())
    ]
    return np.array(found, dtype=np.int64)


def _rows_without_data(frame: pl.DataFrame, header: Header, strays: list[Ints]) -> tuple[Ints, Ints]:
    """The empty rows, and those with only words."""
    numeric = [column.name for column in header.columns if column.numeric]
    nothing = np.empty(0, dtype=np.int64)
    if any(frame[name].null_count() == 0 for name in numeric):
        return nothing, nothing
    rows = frame[numeric[0]].is_null().arg_true().to_numpy().astype(np.int64) if numeric else np.arange(frame.height)
    for name in numeric[1:]:
        rows = rows[frame[name].gather(rows).is_null().to_numpy()] if len(rows) else rows
    worded = np.isin(rows, np.concatenate([nothing, *strays]))
    timed = np.zeros(len(rows), dtype=bool)
    for column in header.columns:
        if not column.numeric:
            texts = frame[column.name].gather(rows).fill_null("")
            worded |= texts.str.contains(r"[^\s,;]").to_numpy()
            timed |= texts.str.contains(r"^\s*(?:\d|[A-Za-z]{3,9},? \d.*\d\d:\d\d)").to_numpy()
    if len(header.columns) == 1:  # a word among one column's numbers stands for a sample
        return rows[~worded], nothing
    return rows[~worded], rows[worded & ~timed]


def join_blocks(blocks: Sequence[ParsedLines], header: Header, first_line: int, notes: Sequence[str] = ()) -> Table:
    """One table from consecutive blocks, the first of which starts at line `first_line` of the file."""
    if not blocks:
        raise RegimesError("There are no rows of data.")
    frame = pl.concat([block.frame for block in blocks], how="vertical_relaxed", rechunk=False)
    issues = sum((block.issues for block in blocks), ParseIssues())
    source_rows = None
    if frame.height < issues.n_rows:
        placed = zip(np.cumsum([0, *(block.n_rows for block in blocks)]), blocks, strict=False)
        source_rows = np.concatenate(
            [start + (np.arange(block.n_rows) if block.kept is None else block.kept) for start, block in placed]
        )
    notes = (*header.notes, *notes)
    stated = header.rate, header.start_time
    return Table(
        frame, header.units, notes, header.index, header.named, source_rows, first_line, *stated, issues=issues
    )
