"""Bytes that arrive in pieces, as tables of the lines that are whole: delimited text or JSON lines."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.formats.json_records import records_in, table_of_records
from regimes.recording.formats.signatures import format_of
from regimes.recording.options import Options
from regimes.recording.text.cells import ParsedLines, join_blocks
from regimes.recording.text.delimited import is_cut_short, parse_lines
from regimes.recording.text.dialect import MAX_LINE, NUL_RUN, TextLayout, find_layout, overlong_line
from regimes.runtime.errors import RegimesError

HEAD_ROWS = 20
"""Rows of data that must have come before anything is decided about them."""
_HOPELESS_LINES = 200
_MOST_NOTES = 100


class LiveLines:
    """One file's bytes, from its start. `earlier` is the file that it replaces."""

    def __init__(self, options: Options, note: Callable[[str], None], earlier: "LiveLines | None" = None) -> None:
        self.is_json = False
        self._rest: bytes = b""
        self._options, self._tell = options, note
        self._layout: TextLayout | None = None
        self._earlier_layout: TextLayout | None = (earlier._layout or earlier._earlier_layout) if earlier else None
        self._follows_another, self._follows_half_a_line = earlier is not None, bool(earlier and earlier._rest)
        self._decoder: codecs.IncrementalDecoder | None = None
        self._settled = self._skipping = self._after_hole = False
        self._first_line, self._n_lines, self._n_records, self._n_notes = 1, 0, 0, 0

    def feed(self, data: bytes) -> Iterator[Table]:
        self._rest += data if self._decoder is None else self._decoder.decode(data).encode()
        if not self._settled and not self._settle(ended=False):
            return
        line_end = b"\r" if self._layout and self._layout.bare_returns and b"\n" not in self._rest else b"\n"
        if self._skipping:
            _, ended, self._rest = self._rest.partition(line_end)
            self._skipping = not ended
        cut = self._rest.rfind(line_end) + 1
        lines, self._rest = self._rest[:cut], self._rest[cut:].lstrip(b"\0")
        if lines:
            yield from self._tables(lines)
        if len(self._rest) > MAX_LINE:
            self._note(self._n_lines, "is too long, and is left out")
            self._rest, self._skipping, self._n_lines = b"", True, self._n_lines + 1

    def end(self, replaced: bool) -> Iterator[Table]:
        try:
            if not self._settled:
                self._settle(ended=True)
        except RegimesError as error:
            if not replaced and not self._follows_another:
                raise
            self._tell(f"A file ended before it had rows that could be read. {error}")
            return
        yield from self.feed(b"")
        if rest := self._rest.rstrip(b"\0\x1a"):
            if self._layout and (replaced or is_cut_short(rest, replace(self._layout, ragged=False))):
                self._note(self._n_lines, "is cut short, and is left out")
            else:
                yield from self._tables(rest + b"\n")

    def _settle(self, ended: bool) -> bool:
        """Tell the format and the layout from the head, if enough of it has come."""
        if self._rest.startswith(NUL_RUN) or self._after_hole:
            # A log that was copied and truncated goes on at its old place, after a hole of NUL bytes.
            self._rest, self._after_hole = self._rest.lstrip(b"\0"), True
        whole = self._rest if ended else self._rest[: max(self._rest.rfind(b"\n"), self._rest.rfind(b"\r")) + 1]
        n_lines = max(whole.count(b"\n"), whole.count(b"\r"))
        if self._after_hole and n_lines > 2:
            first, second, _ = whole.split(b"\n" if b"\n" in whole else b"\r", 2)
            self._after_hole = False
            if self._follows_half_a_line or any(first.count(mark) < second.count(mark) for mark in b",;\t|{"):
                self._tell("The first line after a run of NUL bytes is cut short, and is left out.")
                self._rest = self._rest[len(first) + 1 :]
            return self._settle(ended)
        kind = "text" if len(self._rest) < 256 and n_lines < 2 and not ended else format_of(BytesIO(self._rest))
        self.is_json = kind == "JSON lines" or (kind == "JSON" and n_lines < 3)
        if self._rest.startswith(b"\x1f\x8b") or not (self.is_json or kind == "text"):
            raise RegimesError(
                "Only plain delimited text and JSON lines can be followed. Use `regimes apply` for this."
            )
        if len(self._rest) - len(whole) > MAX_LINE:
            raise overlong_line()
        if self.is_json and (n_lines > 2 or ended):
            self._rest, self._settled = self._rest.removeprefix(codecs.BOM_UTF8), True
        elif n_lines >= HEAD_ROWS or ended:
            try:
                layout = find_layout(BytesIO(whole), self._options)
            except RegimesError:
                if ended or n_lines >= _HOPELESS_LINES:
                    raise
                return False
            if ended or n_lines - layout.first_line + 1 >= HEAD_ROWS:
                self._adopt(layout)
        return self._settled

    def _adopt(self, layout: TextLayout) -> None:
        header, earlier = layout.header, self._earlier_layout
        if earlier and not header.named and len(header.columns) == len(earlier.header.columns):
            header = earlier.header  # a rotated log goes on without its names
        # A channel that is empty or failing in the head still holds numbers later.
        channels = resolve_names(self._options.channels, [column.name for column in header.columns], strict=False)
        columns = tuple(
            replace(each, numeric=not each.timed) if each.name in channels else each for each in header.columns
        )
        self._layout = replace(layout, header=replace(header, columns=columns))
        if codecs.lookup(layout.encoding).name not in ("utf-8", "ascii"):
            self._decoder = codecs.getincrementaldecoder(layout.encoding)("replace")
            self._rest = self._decoder.decode(self._rest).encode()
        self._rest, self._first_line, self._settled = self._rest[layout.offset :], layout.first_line, True

    def _tables(self, lines: bytes) -> Iterator[Table]:
        try:
            table = self._delimited(lines, self._layout) if self._layout else self._records(lines)
        except SecondTableError:
            raise
        except RegimesError as error:
            # Narrow a failure down to its line, so that the others are not lost with it.
            each = lines.splitlines(keepends=True)
            if len(each) == 1:
                self._note(self._n_lines, f"is left out. {str(error).removesuffix('.')}")
                self._n_lines += 1
            for half in (each[: len(each) // 2], each[len(each) // 2 :]) if len(each) > 1 else ():
                yield from self._tables(b"".join(half))
            return
        if table is not None and not table.frame.is_empty():
            yield table

    def _records(self, lines: bytes) -> Table | None:
        each = lines.replace(b"\0", b"").splitlines()
        records, unread = records_in(each)
        table = table_of_records(records) if records else None
        for line in unread[:_MOST_NOTES]:
            self._note(self._n_lines + line, "is no JSON record, and is left out")
        first, self._n_lines, self._n_records = (
            self._n_records,
            self._n_lines + len(each),
            self._n_records + len(records),
        )
        return table and replace(table, source_rows=np.arange(first, self._n_records))

    def _delimited(self, lines: bytes, layout: TextLayout) -> Table:
        block = parse_lines(lines, layout)
        first, self._n_lines = self._n_lines, self._n_lines + block.n_rows
        self._note_issues(block, first)
        rows = first + (np.arange(block.n_rows) if block.kept is None else block.kept)
        return replace(join_blocks([block], layout.header, layout.first_line), source_rows=rows)

    def _note_issues(self, block: ParsedLines, first: int) -> None:
        if len(block.headings):
            line = self._first_line + first + block.headings[0]
            raise SecondTableError(
                f"A table with other column names starts on line {line:,}. Watch that one with --header-line {line}."
            )
        for row in block.remarks[:_MOST_NOTES].tolist():
            self._note(first + row, "holds no data, and is left out")
        for row in block.overlong[:_MOST_NOTES].tolist():
            self._note(first + row, "has too many fields, so its values count as missing")
        for name, (_, example) in block.strays.items():
            if name in self._options.channels:
                self._note(first, f"or one soon after has {example[:40]!r} for {name}, which counts as missing")

    def _note(self, line: int, what: str) -> None:
        self._n_notes += 1
        if self._n_notes <= _MOST_NOTES:
            last = " Further bad lines in this file go unreported." if self._n_notes == _MOST_NOTES else ""
            self._tell(f"Line {self._first_line + line:,} {what}.{last}")


class SecondTableError(RegimesError):
    """The columns change their names in the middle of a file."""
