"""Parse delimited text whose layout is known, a block of whole lines at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.options import MAX_FIELD, Options
from regimes.recording.text.cells import TOTAL, ParsedLines, join_blocks, typed_block
from regimes.recording.text.dialect import (
    MAX_LINE,
    TextLayout,
    between,
    find_layout,
    overlong_field,
    overlong_line,
    utf8_chunks,
)
from regimes.recording.text.numbers import PADDING
from regimes.runtime.errors import RegimesError
from regimes.runtime.threads import thread_map

BLOCK_BYTES = 1 << 23
_SPARE_FIELDS = 3
_TAIL_BYTES = 4096


def read_delimited(file: BinaryIO, options: Options) -> Table:
    return read_lines(file, find_layout(file, options), options)


def read_lines(file: BinaryIO, layout: TextLayout, options: Options, block_bytes: int | None = None) -> Table:
    """The table in the rest of `file`, whose first `layout.offset` bytes lie above the data."""
    notes = []
    if layout.encoding.startswith("cp") and not options.encoding:
        notes.append(f"The text is read as {layout.encoding}. If names look wrong, give its encoding.")

    def whole_lines() -> Iterator[bytes]:
        for lines in line_blocks(file, layout, block_bytes):
            if is_cut_short(lines, layout):
                notes.append("The last line is cut short, and is left out.")
            else:
                yield lines

    blocks = list(thread_map(partial(parse_lines, layout=layout), whole_lines()))
    return join_blocks(blocks or [parse_lines(b"", layout)], layout.header, layout.first_line, notes)


def line_blocks(file: BinaryIO, layout: TextLayout, size: int | None = None) -> Iterator[bytes]:
    """The rows of data in `file`, as UTF-8, in blocks that end with a row. A last line without an end comes alone."""
    rest = b""
    chunks = utf8_chunks(file, layout.encoding, size or max(BLOCK_BYTES, 8192 * len(layout.header.columns)))
    for chunk in between(chunks, layout.offset, layout.stop):
        end = _end_of_last_row(chunk, layout.quote.encode(), rest.count(layout.quote.encode()))
        if end:
            yield rest + chunk[:end]
        rest = chunk[end:] if end else rest + chunk
        if len(rest) > MAX_LINE:
            if rest.strip(b"\0"):
                raise overlong_line()
            rest = b""
    if rest := rest.rstrip(b"\0\x1a"):
        yield rest


def is_cut_short(lines: bytes, layout: TextLayout) -> bool:
    """Whether this is a line without an end that lacks fields, as when a logger stops in mid-write."""
    if lines.endswith((b"\n", b"\r")) or layout.ragged or not lines.strip():
        return False
    fields = lines.split(None if layout.separator == " " else layout.separator.encode())
    return len(fields) <= max((at for at, column in enumerate(layout.header.columns) if column.numeric), default=0)


def parse_lines(lines: bytes, layout: TextLayout) -> ParsedLines:
    """Whole lines of UTF-8 as typed columns."""
    if layout.bare_returns:
        lines = _with_newlines(lines)
    if layout.separator == " ":
        lines = _single_spaced(lines)
    if len(layout.header.columns) == 1:
        lines = re.sub(rb'(?m)^""', b"NaN", lines) if b'""' in lines else lines  # a missing value, not an empty row
    block = _parse_numbers_first(lines, layout) or _parse_cells(lines, layout)
    _check_fields(block.frame)
    return block


def _parse_numbers_first(lines: bytes, layout: TextLayout) -> ParsedLines | None:
    """Parse straight to numbers, and read again cell by cell the few lines that leave a doubt. None if many do."""
    frame = _parse_directly(lines, layout)
    if frame is None or frame.is_empty():
        return None
    has_totals = bool(TOTAL.search(lines[-_TAIL_BYTES:]))
    if layout.sparse and not layout.missing_words and not has_totals:  # Each null is an empty cell.
        return typed_block(frame, layout.header)
    numeric = [column.name for column in layout.header.columns if column.numeric]
    nulls = frame.null_count().row(0, named=True)
    holed = [name for name in numeric if nulls[name]]
    # Strictly parsed, a null is a missing value, and only a row of them may be no sample at all.
    doubtful = np.full(frame.height, not numeric or (layout.sparse and holed == numeric))
    for is_null in (frame[name].is_null().to_numpy() for name in holed):
        doubtful = doubtful & is_null if layout.sparse else doubtful | is_null
    doubtful[-8:] |= has_totals
    rows = np.flatnonzero(doubtful)
    if not len(rows):
        return ParsedLines(frame, frame.height)
    ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1
    if len(ends) != frame.height or len(rows) > frame.height / 3:
        return None
    spans = zip(np.append(0, ends)[rows].tolist(), ends[rows].tolist(), strict=True)
    again = _parse_cells(b"".join(lines[start:stop] for start, stop in spans), layout)
    if again.n_rows != len(rows):
        return None
    mended = rows if again.kept is None else rows[again.kept]
    columns = [
        old.cast(new.dtype).scatter(mended, new) if new.dtype.is_numeric() else old
        for old, new in zip(frame, again.frame, strict=True)
    ]
    keep = ~doubtful
    keep[mended] = True
    frame, kept = pl.DataFrame(columns), None if again.kept is None else np.flatnonzero(keep)
    frame = frame if kept is None else frame.filter(keep)
    return ParsedLines(
        frame, len(keep), kept, again.strays, rows[again.remarks], rows[again.overlong], rows[again.headings]
    )


def _parse_directly(lines: bytes, layout: TextLayout) -> pl.DataFrame | None:
    columns = layout.header.columns
    commas = any(column.decimal == "," for column in columns)
    dtypes = [(pl.Int64 if column.whole else pl.Float64) if column.numeric else pl.String for column in columns]
    quote = layout.quote.encode()
    if quote in lines and _count(lines, quote) % 2:  # Polars panics at a lone quote among numbers.
        return None
    missing = list(layout.missing_words) if layout.sparse else []
    settings = {"ignore_errors": not layout.sparse, "null_values": missing or None}
    try:
        frame = _split(lines, layout, dtypes, decimal_comma=commas, truncate_ragged_lines=False, **settings)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    # Beside decimal commas, a dot in a number may mark thousands, which this parser would take for a point.
    if commas and b"." in lines:
        texts = [text.str.join().cast(pl.Binary).item() for text in frame if text.dtype == pl.String]
        if _count(lines, b".") != sum(_count(text, b".") for text in texts):
            return None
    frame.columns = [column.name for column in columns]
    return frame


def _parse_cells(lines: bytes, layout: TextLayout) -> ParsedLines:
    """The slow way, which takes anything: split into text cells, and parse those."""
    columns = layout.header.columns
    if b"\r" in lines:
        lines = _with_newlines(lines)
    if not lines.isascii():
        lines = lines.decode(errors="replace").encode()
    if b"\0" in lines:
        lines = lines.replace(b"\0", b"")
    dtypes = [pl.String] * (len(columns) + _SPARE_FIELDS)
    try:
        cells = _split(lines, layout, dtypes, truncate_ragged_lines=True, extra_columns="ignore")
    except pl.exceptions.PolarsError:
        # A stray quote, as in 5" disk: take every quote as a letter.
        try:
            cells = _split(lines, layout, dtypes, truncate_ragged_lines=True, extra_columns="ignore", quote_char=None)
        except pl.exceptions.PolarsError as error:
            raise RegimesError(f"The text cannot be split into fields: {str(error).splitlines()[0]}") from error
        cells = cells.select(pl.all().str.strip_chars(PADDING))
    _check_fields(cells)
    spare, cells = cells[:, len(columns) :], cells[:, : len(columns)]
    cells.columns = [column.name for column in columns]
    block = typed_block(cells, layout.header, layout.na_values)
    if not columns[-1].numeric or not any(column.count() for column in spare):
        return block
    # A field too many shifts the values after it, so none of the row's can be trusted.
    overlong = spare.select(pl.any_horizontal(pl.all().str.contains(r"\d")).fill_null(False)).to_series()
    overlong = overlong if block.kept is None else overlong.gather(block.kept)
    frame = pl.DataFrame(
        [column.set(overlong, None) if column.dtype.is_numeric() else column for column in block.frame]
    )
    rows = np.flatnonzero(overlong)
    return replace(block, frame=frame, overlong=rows if block.kept is None else block.kept[rows])


def _check_fields(frame: pl.DataFrame) -> None:
    for column in frame.select(pl.col(pl.String)):
        if column.estimated_size() > MAX_FIELD and (column.str.len_bytes() > MAX_FIELD).any():
            raise overlong_field()


def _split(lines: bytes, layout: TextLayout, dtypes: Iterable[Any], **settings: Any) -> pl.DataFrame:
    return pl.read_csv(
        lines,
        has_header=False,
        separator=layout.separator,
        schema={f"column_{position}": dtype for position, dtype in enumerate(dtypes)},
        missing_columns="insert",
        raise_if_empty=False,
        **{"quote_char": layout.quote if _has_quoted_field(lines, layout) else None, **settings},
    )


def _has_quoted_field(lines: bytes, layout: TextLayout) -> bool:
    """A quote that opens no field, as in 5" disk, is a letter."""
    quote = layout.quote.encode()
    starts = (layout.separator.encode(), b"\n", b" ")
    return quote in lines and (lines.startswith(quote) or any(start + quote in lines for start in starts))


def _end_of_last_row(data: bytes, quote: bytes, quotes_before: int) -> int:
    """The place after the last line end that is outside quotes; 0 if there is no line end."""
    last = end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
    quotes = quotes_before + (_count(data, quote) - data.count(quote, end) if quote in data else 0)
    while quotes % 2 and end and last - end < MAX_FIELD:
        earlier = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(quote, earlier, end), earlier
    # A quote that stays open for longer than any field is a stray one.
    return last if quotes % 2 or not end else end


def _count(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def _with_newlines(lines: bytes) -> bytes:
    if b"\n" in lines:
        lines = lines.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    return lines.replace(b"\r", b"\n")


def _single_spaced(lines: bytes) -> bytes:
    """The lines with one space between fields, and none around them."""
    codes = np.frombuffer(lines.replace(b"\t", b" "), np.uint8)
    space = codes == ord(" ")
    codes = codes[~(space & np.append(codes[1:] <= ord(" "), True))]
    return bytes(codes[~((codes == ord(" ")) & np.append(True, codes[:-1] == ord("\n")))])
