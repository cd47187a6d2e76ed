"""Delimited text that arrives in pieces, as rows. The head fixes the layout and the clock, as it does for a file."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
import polars as pl

from regimes.recording.columns.assemble import assemble
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.formats.signatures import format_of
from regimes.recording.options import Options
from regimes.recording.text.cells import Block
from regimes.recording.text.delimited import is_cut_short, parse_lines
from regimes.recording.text.dialect import MAX_LINE, Layout, find_layout, overlong_line
from regimes.recording.text.following import Mark
from regimes.recording.time.batch_times import BatchTimes
from regimes.recording.time.time_columns import find_time
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

HEAD_ROWS = 20
"""Rows of data that must have come before the layout is judged."""
_HOPELESS_LINES = 200
_MOST_NOTES = 100


@dataclass(frozen=True, eq=False)
class LiveRows:
    values: Floats
    """Rows × the channels that the options name."""
    time: pl.Series | None
    source_rows: Ints


def live_rows(pieces: Iterable[bytes | Mark], options: Options, note: Callable[[str], None]) -> Iterator[LiveRows]:
    """The rows of each whole line, as soon as it is there. `note` hears of every line that is not as it should be."""
    text = _Text(options, note, None)
    for piece in pieces:
        if isinstance(piece, Mark):
            yield from text.end(replaced=True)
            note("The file was replaced. Reading the new one from its start.")
            text = _Text(options, note, text.layout or text.earlier)
        else:
            yield from text.feed(piece)
    yield from text.end(replaced=False)


class _Text:
    """One file's bytes, from its start."""

    def __init__(self, options: Options, note: Callable[[str], None], earlier: Layout | None) -> None:
        self.layout: Layout | None = None
        self.earlier = earlier
        self._options, self._tell = options, note
        self._rest = b""
        self._skipping = False
        self._n_rows = self._n_notes = 0
        self._clock: BatchTimes | None = None

    def feed(self, data: bytes) -> Iterator[LiveRows]:
        if self.layout is None:
            self._rest += data
            if not self._settle_layout(ended=False):
                return
        else:
            self._rest += self._as_utf8(data)
        assert self.layout is not None
        line_end = b"\r" if self.layout.bare_returns and b"\n" not in self._rest else b"\n"
        if self._skipping:
            _, ended, self._rest = self._rest.partition(line_end)
            self._skipping = not ended
        cut = self._rest.rfind(line_end) + 1
        lines, self._rest = self._rest[:cut], self._rest[cut:]
        if lines:
            yield from self._rows(lines)
        if len(self._rest) > MAX_LINE:
            self._note(self._n_rows, "is too long, and is left out")
            self._rest, self._skipping, self._n_rows = b"", True, self._n_rows + 1

    def end(self, replaced: bool) -> Iterator[LiveRows]:
        if self.layout is None:
            try:
                self._settle_layout(ended=True)
            except RegimesError as error:
                if not replaced and self.earlier is None:
                    raise
                self._tell(f"A file ended before it had rows that could be read. {error}")
                return
        yield from self.feed(b"")
        assert self.layout is not None
        if rest := self._rest.rstrip(b"\0\x1a"):
            if replaced or is_cut_short(rest, replace(self.layout, ragged=False)):
                self._note(self._n_rows, "is cut short, and is left out")
            else:
                yield from self._rows(rest + b"\n")

    def _settle_layout(self, ended: bool) -> bool:
        head = self._rest
        if head.startswith((b"\x1f\x8b", b"PK\x03\x04")) or (len(head) >= 256 and format_of(BytesIO(head)) != "text"):
            raise RegimesError("Only plain delimited text can be followed. Use `regimes apply` for this file.")
        whole = head if ended else head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1]
        n_lines = max(whole.count(b"\n"), whole.count(b"\r"))
        if len(head) - len(whole) > MAX_LINE:
            raise overlong_line()
        if n_lines < HEAD_ROWS and not ended:
            return False
        try:
            layout = find_layout(BytesIO(whole), self._options)
        except RegimesError:
            if ended or n_lines >= _HOPELESS_LINES:
                raise
            return False
        if n_lines - layout.first_line + 1 < HEAD_ROWS and not ended:
            return False
        earlier, found = self.earlier, layout.header
        if earlier and not found.named and len(found.columns) == len(earlier.header.columns):
            layout = replace(layout, header=earlier.header)  # a rotated log goes on without its names
        channels = resolve_names(self._options.channels, [column.name for column in layout.header.columns], "channel")
        # A channel that is empty or failing in the head still holds numbers later.
        columns = tuple(
            replace(each, numeric=True) if each.name in channels else each for each in layout.header.columns
        )
        self.layout = replace(layout, header=replace(layout.header, columns=columns))
        plain = codecs.lookup(layout.encoding).name in ("utf-8", "ascii")
        self._decoder = None if plain else codecs.getincrementaldecoder(layout.encoding)("replace")
        self._rest = self._as_utf8(head)[layout.offset :]
        return True

    def _as_utf8(self, data: bytes) -> bytes:
        return data if self._decoder is None else self._decoder.decode(data).encode()

    def _rows(self, lines: bytes) -> Iterator[LiveRows]:
        assert self.layout is not None
        try:
            block = parse_lines(lines, self.layout)
        except RegimesError as error:
            yield from self._halves(lines, error)
            return
        first, self._n_rows = self._n_rows, self._n_rows + block.n_rows
        self._note_flaws(block, first)
        if block.frame.is_empty():
            return
        source_rows = first + (np.arange(block.n_rows) if block.kept is None else block.kept)
        if self._clock is None:
            header = self.layout.header
            table = Table(block.frame, header.units, index=header.index, named=header.named)
            self._clock = BatchTimes(
                None if self._options.rate and not self._options.time else find_time(table, self._options)
            )
            for remark in self._clock.spec.notes if self._clock.spec else ():
                self._tell(remark)
        numbers = Options(time="none", channels=self._options.channels, na_values=self._options.na_values)
        values = assemble(Table(block.frame[list(numbers.channels)]), numbers).values
        yield LiveRows(values, self._clock.times(block.frame), source_rows)

    def _halves(self, lines: bytes, error: RegimesError) -> Iterator[LiveRows]:
        """Narrow a failure down to its line, so that the others are not lost with it."""
        each = lines.splitlines(keepends=True)
        if len(each) == 1:
            self._note(self._n_rows, f"is left out. {str(error).removesuffix('.')}")
            self._n_rows += 1
            return
        for half in (each[: len(each) // 2], each[len(each) // 2 :]):
            yield from self._rows(b"".join(half))

    def _note_flaws(self, block: Block, first: int) -> None:
        assert self.layout is not None
        if len(block.headings):
            line = self.layout.first_line + first + block.headings[0]
            raise RegimesError(f"A table with other column names starts on line {line:,}. Start a new file for it.")
        for row in block.remarks[:_MOST_NOTES].tolist():
            self._note(first + row, "holds no data, and is left out")
        for row in block.overlong[:_MOST_NOTES].tolist():
            self._note(first + row, "has too many fields, so its values count as missing")
        for name, (_, example) in block.strays.items():
            if name in self._options.channels:
                self._note(first, f"or one soon after has {example[:40]!r} for {name}, which counts as missing")

    def _note(self, row: int, what: str) -> None:
        assert self.layout is not None
        self._n_notes += 1
        if self._n_notes <= _MOST_NOTES:
            last = " Further bad lines in this file go unreported." if self._n_notes == _MOST_NOTES else ""
            self._tell(f"Line {self.layout.first_line + row:,} {what}.{last}")
