"""Work out how a text file is written, from its head alone."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import BinaryIO

from regimes.recording.options import MAX_COLUMNS, MAX_FIELD, Options, check_width, option
from regimes.recording.text.header import HEAD_ROWS, Header, find_header
from regimes.recording.text.numbers import PADDING, is_missing
from regimes.runtime.errors import RegimesError

MAX_LINE = 100 * MAX_COLUMNS
NUL_RUN = b"\0" * 8
"""No encoding of text starts with these."""
_HEAD_BYTES = 1 << 18
# A table has too few letters to tell all the world's code pages apart; others are named by the user.
_NARROW = ["utf_8", "cp1252", "cp1251", "cp932"]
_WIDE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SEPARATING_COMMA = re.compile(r"(?m)(?:^|\D),|,(?:\D|$)|,[\d.:-]*,|\.\d+,\d+\.|\.(?:\d\d?|\d{4,}),")
_SPACED = re.compile(r"\A[^,]*\S +\S[^,]*\Z|,\d+ +[-+]?\d+,")
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r|$)")


@dataclass(frozen=True)
class TextLayout:
    """All that is needed to parse any whole lines of a text file."""

    encoding: str
    separator: str
    """A space stands for any run of spaces and tabs."""
    quote: str
    header: Header
    offset: int
    """The bytes before the first row of data, counted in UTF-8."""
    stop: int | None
    """Likewise, the bytes up to the end of the last line that is wanted; None for all."""
    first_line: int
    """The line of the first row of data, from 1."""
    na_values: tuple[str, ...]
    missing_words: tuple[str, ...]
    """The spellings of a missing value that the head shows."""
    sparse: bool
    """Whether many rows have a missing value."""
    bare_returns: bool
    """Whether a carriage return alone ends lines."""
    ragged: bool
    """Whether rows leave out their last fields."""


def find_layout(file: BinaryIO, options: Options) -> TextLayout:
    """The layout of the text in `file`, which is left at its start."""
    hole, head = 0, file.read(_HEAD_BYTES)
    while head.startswith(NUL_RUN):  # as in a log that was copied and truncated while it was written
        rest = head.lstrip(b"\0")
        hole, head = hole + len(head) - len(rest), rest + file.read(len(head) - len(rest))
    encoding = options.encoding or encoding_of(head)
    file.seek(0)
    # The head opens a little above a header that the user points to, however far down that is.
    n_skipped = max((options.header_line or 0) - HEAD_ROWS // 10, 0)
    first = _bytes_in_lines(file, encoding, n_skipped) or hole
    stop = _bytes_in_lines(file, encoding, options.last_line) if options.last_line else None
    raw_lines = _with_quoted_breaks(_head_lines(between(utf8_chunks(file, encoding, _HEAD_BYTES), first, stop)))
    file.seek(0)
    options = replace(options, header_line=options.header_line - n_skipped) if options.header_line else options
    lines = [line.decode(errors="replace").lstrip("\ufeff").rstrip("\r\n\0") for line in raw_lines]
    if sum("\0" in line for line in lines) > len(lines) / 4:
        raise _not_text()
    separator, quote = _dialect_of(lines[options.header_line or 0 :], options.separator)
    rows = [_cells_of(line, separator, quote) for line in lines]
    if separator == " ":
        rows = _with_spaced_names(lines, rows)
    header = find_header(rows, options, "," if separator == ";" else None)
    body = rows[header.start :]
    sample = [row for row in body[: max(8, 2000 // len(header.columns))] if any(row)]
    numeric = [at for at, column in enumerate(header.columns) if column.numeric]
    holes = [
        {cell for at in numeric if is_missing(cell := "".join(row[at : at + 1]), options.na_values)} for row in sample
    ]
    holes = [{word for word in words if word.lower() != "nan"} for words in holes]
    above = b"".join(raw_lines[: header.start])
    return TextLayout(
        encoding,
        separator,
        quote,
        header,
        offset=first + len(above),
        stop=stop,
        first_line=n_skipped + len(_LINE.findall(above)),
        na_values=tuple(options.na_values),
        missing_words=tuple(sorted(set().union(*holes) - {""})),
        sparse=sum(map(bool, holes)) > len(holes) / 10,
        bare_returns=any(line.endswith((b"\r", b"\r\r\n")) for line in raw_lines[:-1]),
        ragged=len({len(row) for row in body[:-1] if any(row)}) > 1,
    )


def utf8_chunks(file: BinaryIO, encoding: str, size: int) -> Iterator[bytes]:
    """The rest of `file` in pieces, as UTF-8."""
    chunks = iter(lambda: file.read(_to_line_end(file, size)), b"")
    try:
        name = codecs.lookup(encoding).name
        if name in ("utf-8", "ascii"):
            yield from chunks
        elif name.startswith(("cp125", "iso8859")):  # a byte a letter, and most of a table is ASCII already
            for chunk in chunks:
                pieces = (chunk[start : start + 32768] for start in range(0, len(chunk), 32768))
                yield b"".join(part if part.isascii() else part.decode(name, "replace").encode() for part in pieces)
        else:
            yield from (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    except (LookupError, UnicodeError, AssertionError) as error:
        raise RegimesError(f"Cannot read the text as {encoding!r}. Check {option('encoding')}.") from error


def between(chunks: Iterator[bytes], start: int, stop: int | None) -> Iterator[bytes]:
    """The chunks, cut to the bytes `[start, stop)` of their whole."""
    seen = 0
    for chunk in chunks:
        if part := chunk[max(start - seen, 0) : None if stop is None else stop - seen]:
            yield part
        seen += len(chunk)
        if stop is not None and seen >= stop:
            return


def _bytes_in_lines(file: BinaryIO, encoding: str, count: int) -> int:
    """The length in UTF-8 of the first `count` lines of `file`, which is left at its start."""
    total, end = 0, b""
    for chunk in utf8_chunks(file, encoding, _HEAD_BYTES) if count else ():
        end = end or (b"\n" if b"\n" in chunk else b"\r")
        if (found := chunk.count(end)) >= count:
            total += len(chunk) - len(chunk.split(end, count)[-1])
            break
        total, count = total + len(chunk), count - found
    file.seek(0)
    return total


def _to_line_end(file: BinaryIO, size: int) -> int:
    """`size`, and the rest of that line where looking ahead is cheap. Pieces of whole lines need no joining."""
    if not isinstance(file, io.BufferedReader | io.BytesIO):
        return size
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline(1 << 16))
    file.seek(start)
    return size + rest


def overlong_line() -> RegimesError:
    return RegimesError(
        f"A line is longer than {MAX_LINE:,} bytes. The limits are {MAX_COLUMNS:,} columns, "
        f"and {MAX_FIELD:,} characters in a field."
    )


def overlong_field() -> RegimesError:
    return RegimesError(f"A field is longer than the limit of {MAX_FIELD:,} characters. Is a quote left open?")


def _not_text() -> RegimesError:
    return RegimesError(
        "This is a binary file of a kind that is not read. Export the recording as CSV, Parquet or EDF."
    )


def encoding_of(head: bytes) -> str:
    """The encoding of a text that starts with these bytes."""
    from charset_normalizer import from_bytes

    wide = b"\0" in head[:64] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Rows of numbers say nothing about a code page, and would drown the few words that do.
    lines = [] if wide or head.isascii() else head.splitlines(keepends=True)[: -1 if len(head) >= _HEAD_BYTES else None]
    sample = head[:4096] if wide else b"".join(islice((line for line in lines if not line.isascii()), 20))
    if not (matches := from_bytes(sample, cp_isolation=_WIDE if wide else _NARROW, threshold=1.0)):
        raise _not_text()
    # The library's own first choice reads "°C" as Japanese. Valid UTF-8 is no accident, and Japanese has wide letters.
    likely = [match for match in matches if match.encoding != "cp932" or match.multi_byte_usage] or matches
    best = min(
        likely,
        key=lambda m: (
            wide or m.encoding != "utf_8",
            m.chaos,
            -m.coherence,
            -m.multi_byte_usage,
            m.encoding != "cp1252",
        ),
    )
    return "cp1252" if best.encoding == "cp1251" and "cp1252" in best.could_be_from_charset else str(best.encoding)


def _head_lines(chunks: Iterator[bytes]) -> list[bytes]:
    """The first whole lines, with their ends: more bytes of them where they are long."""
    head, lines = b"", []
    for chunk in chunks:
        head += chunk
        lines = _LINE.findall(head)[:-1]
        if max(map(len, lines)) > MAX_LINE:
            raise overlong_line()
        if len(head) >= _HEAD_BYTES and (len(lines) > 100 or (len(lines) > 12 and len(head) > MAX_LINE)):
            return lines[:-1][:HEAD_ROWS]
    return lines[:HEAD_ROWS]


def _with_quoted_breaks(lines: list[bytes]) -> list[bytes]:
    """The lines, joined where a quoted field runs over a few of them."""
    rows, start = [], 0
    while start < len(lines):
        stop = start + 1
        if lines[start].count(b'"') % 2 and re.search(rb'(^|[,;\t|])"[^"]*(""[^"]*)*$', lines[start]):
            closing = (row for row in range(stop, min(start + 20, len(lines))) if lines[row].count(b'"') % 2)
            stop = next(closing, start) + 1
        rows.append(b"".join(lines[start:stop]))
        start = stop
    return rows


def _dialect_of(lines: list[str], separator: str | None) -> tuple[str, str]:
    """The separator and the quote of the last rows that have digits."""
    rows = list(islice((line[:500].lstrip(" ").rstrip() for line in reversed(lines) if re.search(r"\d", line)), 16))
    text = "\n".join(rows)
    # CleverCSV splits stamps at spaces and numbers at decimal commas, so those two are offered only where they fit.
    marks = [mark for mark in "\t;|" if sum(mark in row.rstrip(mark) for row in rows) >= max(1, len(rows) / 3)]
    # The commas of "Dec 30, 2023;12.5" only punctuate.
    unpunctuated = text.replace(", ", " ") if marks and not re.search(r"\.\d+, ", text) else text
    if _SEPARATING_COMMA.search(unpunctuated) or not (marks or _SPACED.search(text)):
        marks.append(",")
    marks = [separator] if separator else marks or [" "]
    if len(marks) == 1 and "'" not in text:
        return marks[0], '"'
    from clevercsv import Detector

    dialect = Detector().detect(text, delimiters=marks)
    chosen = dialect.delimiter if dialect and dialect.delimiter in marks else marks[0]
    return chosen, "'" if dialect and dialect.quotechar == "'" else '"'


def _with_spaced_names(lines: list[str], rows: list[list[str]]) -> list[list[str]]:
    """Rows split at spaces, but for names such as "Acc X (g)" where wider gaps, or the units, show the columns."""
    width = Counter(len(row) for row in rows[-50:] if any(row)).most_common(1)
    mended = []
    for line, row in zip(lines, rows, strict=True):
        gaps = (r"\s{2,}|\t", r"\s+(?![(\[\s])") if width and len(row) > width[0][0] > 1 else ()
        splits = (re.split(gap, line.lstrip("#% ").strip()) for gap in gaps)
        mended.append(next((cells for cells in splits if len(cells) == width[0][0]), row))
    return mended


def _cells_of(line: str, separator: str, quote: str) -> list[str]:
    if separator == " ":
        line = re.sub(r"[ \t]+", " ", line).strip(" ")
    check_width(line.count(separator) + 1 if quote not in line else 0)
    reader = csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=separator != " ")
    try:
        cells = next(reader) if quote in line else line.split(separator)
    except csv.Error as error:
        raise (overlong_field() if len(line) > MAX_FIELD else RegimesError("A quote is left open.")) from error
    if len(line) > MAX_FIELD and max(map(len, cells)) > MAX_FIELD:
        raise overlong_field()
    return [cell.strip(PADDING) for cell in cells] if _padding_beside(separator).search(line) else cells


@cache
def _padding_beside(separator: str) -> re.Pattern[str]:
    return re.compile(f"['{re.escape(PADDING.replace(separator, ''))}]")
