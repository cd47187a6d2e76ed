"""Parse delimited text whose layout is known, a block of whole lines at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.cells import Block, join_blocks, typed_block
from regimes.recording.layout import MAX_LINE, Layout, find_layout, overlong_field, overlong_line, utf8_chunks
from regimes.recording.numbers import PADDING
from regimes.recording.options import MAX_FIELD, Options
from regimes.recording.table import Table
from regimes.runtime.errors import RegimesError
from regimes.runtime.threads import thread_map

BLOCK_BYTES = 1 << 21
_SPARE_FIELDS = 3


def read_delimited(file: BinaryIO, options: Options) -> Table:
    layout = find_layout(file, options)
    notes = []
    if layout.encoding.startswith("cp") and not options.encoding:
        notes.append(f"The text is read as {layout.encoding}. If names look wrong, give its encoding.")

    def whole_lines() -> Iterator[bytes]:
        for lines in line_blocks(file, layout):
            if is_cut_short(lines, layout):
                notes.append("The last line is cut short, and is left out.")
            else:
                yield lines

    blocks = list(thread_map(partial(parse_lines, layout=layout), whole_lines()))
    return join_blocks(blocks, layout.header, layout.first_line, notes)


def line_blocks(file: BinaryIO, layout: Layout) -> Iterator[bytes]:
    """The rows of data in `file`, as UTF-8, in blocks that end with a row. A last line without an end comes alone."""
    rest, skip = b"", layout.offset
    for chunk in utf8_chunks(file, layout.encoding, max(BLOCK_BYTES, 8192 * len(layout.header.columns))):
        chunk, skip = chunk[skip:], max(0, skip - len(chunk))
        data = rest + chunk
        end = _end_of_last_row(data, layout.quote.encode())
        if end:
            yield data[:end]
        rest = data[end:]
        if len(rest) > MAX_LINE:
            if rest.strip(b"\0"):
                raise overlong_line()
            rest = b""
    if rest := rest.rstrip(b"\0\x1a"):
        yield rest


def is_cut_short(lines: bytes, layout: Layout) -> bool:
    """Whether this is a line without an end that lacks fields, as when a logger stops in mid-write."""
    if lines.endswith((b"\n", b"\r")) or layout.ragged or not lines.strip():
        return False
    fields = lines.split(None if layout.separator == " " else layout.separator.encode())
    return len(fields) <= max((at for at, column in enumerate(layout.header.columns) if column.numeric), default=0)


def parse_lines(lines: bytes, layout: Layout) -> Block:
    """Whole lines of UTF-8 as typed columns. Clean lines are parsed as numbers at once, and others cell by cell."""
    if layout.bare_returns:
        lines = _with_newlines(lines)
    if layout.separator == " ":
        lines = _single_spaced(lines)
    block = _parse_clean(lines, layout) or _parse_messy(lines, layout)
    for column in block.frame:
        if column.dtype == pl.String and (column.str.len_bytes() > MAX_FIELD).any():
            raise overlong_field()
    return block


def _parse_clean(lines: bytes, layout: Layout) -> Block | None:
    columns = layout.header.columns
    commas = any(column.decimal == "," for column in columns)
    dtypes = [(pl.Int64 if column.whole else pl.Float64) if column.numeric else pl.String for column in columns]
    try:
        frame = _split(lines, layout, dtypes, decimal_comma=commas, null_values=list(layout.missing_words) or None)
    except pl.exceptions.PolarsError:
        return None
    # Beside decimal commas, a dot in a number may mark thousands, which this parser would take for a point.
    if commas and b"." in lines:
        in_text = sum(text.str.count_matches(".", literal=True).sum() for text in frame if text.dtype == pl.String)
        if _count(lines, b".") != in_text:
            return None
    frame.columns = [column.name for column in columns]
    block = typed_block(frame, layout.header)
    # A row of "NA" is a sample, and an empty row is not, but here both are null.
    return None if layout.missing_words and block.kept is not None else block


def _parse_messy(lines: bytes, layout: Layout) -> Block:
    columns = layout.header.columns
    if b"\r" in lines:
        lines = _with_newlines(lines)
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
    if cells.select(pl.any_horizontal(pl.all().str.len_bytes().max() > MAX_FIELD)).item():
        raise overlong_field()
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


def _split(lines: bytes, layout: Layout, dtypes: Iterable[Any], **settings: Any) -> pl.DataFrame:
    return pl.read_csv(
        lines,
        has_header=False,
        separator=layout.separator,
        schema={f"column_{position}": dtype for position, dtype in enumerate(dtypes)},
        missing_columns="insert",
        raise_if_empty=False,
        encoding="utf8" if lines.isascii() else "utf8-lossy",
        **{"quote_char": layout.quote if layout.quote.encode() in lines else None, **settings},
    )


def _end_of_last_row(data: bytes, quote: bytes) -> int:
    """The place after the last line end that is outside quotes; 0 if there is no line end."""
    last = end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
    quotes = _count(data, quote) - data.count(quote, end) if quote in data else 0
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
    return codes[~((codes == ord(" ")) & np.append(True, codes[:-1] == ord("\n")))].tobytes()
