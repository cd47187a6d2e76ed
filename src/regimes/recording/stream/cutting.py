"""Which inputs are too large to load, and where to cut them into pieces."""

import codecs
import io
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from regimes.recording.columns.screening import listed
from regimes.recording.formats.columnar import ColumnarFile
from regimes.recording.formats.detection import naming_damage, opened
from regimes.recording.formats.partitions import natural_order
from regimes.recording.formats.physiology.framed import FRAMED, estimate_values, shape_of
from regimes.recording.formats.signatures import format_of
from regimes.recording.options import MAX_FIELD, Options
from regimes.recording.stream import pieces
from regimes.recording.stream.pieces import COLUMNAR, ColumnarPiece, EdfPiece, FramesPiece, Piece, TextPiece, WholeFile
from regimes.recording.stream.scratch import Scratch, writing_scratch
from regimes.recording.text.delimited import line_blocks
from regimes.recording.text.dialect import MAX_LINE, TextLayout, find_layout
from regimes.runtime.errors import RegimesError

LOADED_VALUES = 1 << 25
"""Input with more values than about this many is streamed."""

_BYTES_A_VALUE = {"text": 6, "EDF": 2}
_COMPRESSION = 4


def count_values(path: Path) -> int:
    """Roughly how many values a file holds; 0 if its format can only be read whole."""
    with opened(path) as file, naming_damage("archive"):
        kind, plain = format_of(file), isinstance(file, io.BufferedReader)
    if kind in COLUMNAR and plain:
        with naming_damage(kind):
            stored = ColumnarFile.of(path, kind)
            return len(stored.stored_names) * stored.count_rows()
    if kind in FRAMED and plain:
        return estimate_values(path, kind)
    if kind == "text" or (kind == "EDF" and plain):
        return path.stat().st_size * (1 if plain else _COMPRESSION) // _BYTES_A_VALUE[kind]
    return 0


def parts_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The files of the kind that fills most of the folder, in the order of their names, and a note on the others."""
    found = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    sizes = {path: size for path in found if (size := path.stat().st_size)}
    if not sizes:
        raise RegimesError("The folder holds no files with data.")
    filled = Counter[str]()
    for path, size in sizes.items():
        filled[_kind_of(path)] += size
    kind = filled.most_common(1)[0][0]
    parts = sorted((path for path in sizes if _kind_of(path) == kind), key=natural_order)
    others = sorted(path.name for path in set(found) - set(parts))
    return parts, [f"Files that are empty or of another kind are left out: {listed(others)}."] if others else []


def cut(options: Options, scratch: Scratch | None, path: Path) -> list[Piece]:
    """The pieces of a file. Text that can only be read from its start is first copied to `scratch`."""
    if count_values(path) <= pieces.PIECE_VALUES:
        return [WholeFile(path)]
    with opened(path) as file:
        kind = format_of(file)
        with naming_damage(kind):
            if kind in COLUMNAR:
                return _cut_columns(path, kind)
            if kind in FRAMED:
                return _cut_frames(path, kind)
            return _cut_edf(path, file) if kind == "EDF" else _cut_text(path, file, options, scratch)


def is_large(paths: Sequence[Path]) -> bool:
    """Whether these files together are too large to load. One that cannot be read counts as small."""
    total = 0
    for path in paths:
        with suppress(RegimesError, OSError, ValueError):
            total += count_values(path) if path.is_file() else 0
    return total > LOADED_VALUES


def spooled(file: BinaryIO, scratch: Scratch) -> bytes | Path:
    """All of a stream that cannot be read again: in memory if it is small, and else in a scratch file."""
    most = LOADED_VALUES * _BYTES_A_VALUE["text"]
    head = file.read(most)
    if len(head) < most:
        return head
    path = scratch.new_path()
    with writing_scratch(), path.open("wb") as copy:
        copy.write(head)
        shutil.copyfileobj(file, copy)
    return path


def _kind_of(path: Path) -> str:
    """The suffix, without that of a compression or a rotated log's number."""
    suffix = Path(re.sub(r"(?i)(\.\d+)?(\.(gz|bz2|xz))?$", "", path.name, count=1)).suffix
    return suffix.lower()


def _even_cuts(total: int, most: int) -> list[int]:
    count = -(-total // max(most, 1))
    return [total * index // count for index in range(count + 1)]


def _cut_columns(path: Path, kind: str) -> list[Piece]:
    file = ColumnarFile.of(path, kind)
    # Twice the usual size, as each piece decodes again the row groups at its ends.
    cuts = _even_cuts(file.count_rows(), 2 * pieces.PIECE_VALUES // len(file.stored_names))
    return [ColumnarPiece(file, start, stop) for start, stop in pairwise(cuts)]


def _cut_frames(path: Path, kind: str) -> list[Piece]:
    n_frames, width = shape_of(path, kind)
    if not n_frames:
        return [WholeFile(path)]
    cuts = _even_cuts(n_frames, pieces.PIECE_VALUES // width)
    return [FramesPiece(path, kind, start, stop) for start, stop in pairwise(cuts)]


def _cut_edf(path: Path, file: BinaryIO) -> list[Piece]:
    head = file.read(256)
    header_bytes, claimed, n_signals = int(head[184:192]), int(head[236:244]), int(head[252:256])
    file.seek(256 + 216 * n_signals)
    samples = [int(file.read(8)) for _ in range(n_signals)]
    record_bytes = sum(samples) * (3 if head[0] == 0xFF else 2)
    n_records = (path.stat().st_size - header_bytes) // record_bytes
    notes = (
        [] if claimed == n_records else [f"The header states {claimed:,} data records, but there are {n_records:,}."]
    )
    cuts = _even_cuts(n_records, pieces.PIECE_VALUES // (max(samples) * n_signals))
    return [EdfPiece(path, header_bytes, record_bytes, start, stop, notes) for start, stop in pairwise(cuts)]


def _cut_text(path: Path, file: BinaryIO, options: Options, scratch: Scratch | None) -> list[Piece]:
    layout = find_layout(file, options)
    piece_bytes, size = pieces.PIECE_VALUES * _BYTES_A_VALUE["text"], path.stat().st_size
    encoding = codecs.lookup(layout.encoding).name
    seekable = isinstance(file, io.BufferedReader) and not encoding.startswith(("utf-16", "utf-32"))
    cuts = _line_starts(file, layout, _even_cuts(size, piece_bytes)[1:-1]) if seekable and not layout.stop else None
    if cuts is not None:
        return [TextPiece(path, layout, start, stop) for start, stop in pairwise(sorted({0, *cuts, size}))]
    file.seek(0)
    if seekable and encoding in ("utf-8", "ascii"):
        lengths, start = [len(lines) for lines in line_blocks(file, layout, piece_bytes // 4)], layout.offset
    elif scratch is None:
        raise RegimesError(
            "Workers cannot read parts of a large file that is compressed or in UTF-16. "
            "Leave out --scheduler to stream it on this machine."
        )
    else:
        path, start = scratch.new_path(), 0
        with path.open("wb", buffering=0) as copy:
            lengths = [_copied(lines, copy) for lines in line_blocks(file, layout, piece_bytes // 4)]
    ends = start + np.cumsum(lengths)
    wanted = _even_cuts(int(ends[-1]), piece_bytes)[1:]
    # The last piece must hold more than a footer, or a line that is cut short.
    cuts = sorted(
        {start, *(end for end in ends[np.searchsorted(ends, wanted)].tolist() if ends[-1] - end > piece_bytes // 8)}
    )
    layout = replace(layout, encoding="utf_8", offset=0, stop=None)
    return [TextPiece(path, layout, first, stop) for first, stop in pairwise([*cuts, int(ends[-1])])]


def _copied(lines: bytes, copy: BinaryIO) -> int:
    with writing_scratch():
        rest = memoryview(lines)
        while rest:
            rest = rest[copy.write(rest) :]
    return len(lines)


def _line_starts(file: BinaryIO, layout: TextLayout, places: list[int]) -> list[int] | None:
    """The start of a row after each of `places`; None if only reading from the top can tell where rows start."""
    starts, quote = [], layout.quote.encode()
    for place in places:
        file.seek(max(place, layout.offset))
        if not file.readline(MAX_LINE).endswith(b"\n"):
            return None
        starts.append(file.tell())
        # No field is longer than this, so a quoted one that is open here would be seen to close.
        ahead = file.read(MAX_FIELD) + file.readline(MAX_LINE)
        if quote in ahead and any(line.count(quote) % 2 for line in ahead.split(b"\n")):
            return None
    return starts
