"""A check of the tags in a MATLAB 5 file. SciPy trusts them, and a damaged one ends the whole process."""

import io
import math
import struct
import zlib
from typing import BinaryIO

from regimes.recording.options import check_nesting

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = frozenset((1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18))
_PARTS_OF_CLASS = dict.fromkeys(range(4, 16), 4) | {5: 6}  # flags, shape, name and numbers; 5 is sparse
_SHAPE_IS_NO_SIZE = (5, 17)  # sparse matrices, and objects
_COMPLEX = 0x800


def with_sound_tags(file: BinaryIO) -> BinaryIO:
    """The file at its start, or a copy with its variables unpacked. Raises `ValueError` if it is damaged."""
    head, size = file.read(_HEADER_BYTES), file.seek(0, io.SEEK_END)
    file.seek(0)
    if head[-4:] not in (b"\0\1IM", b"\1\0MI"):
        return file
    order, place, variables = "<" if head.endswith(b"IM") else ">", _HEADER_BYTES, []
    while place < size:
        file.seek(place)
        kind, length = struct.unpack(f"{order}II", file.read(8))
        variables.append((kind, place, length))
        place += 8 + length
    if any(kind == _COMPRESSED for kind, _, _ in variables):
        packed, file = file, io.BytesIO()
        file.write(head)
        for kind, place, length in variables:
            packed.seek(place)
            stored = packed.read(8 + length)
            file.write(zlib.decompress(memoryview(stored)[8:]) if kind == _COMPRESSED else stored)
    _check_parts(file, order, _HEADER_BYTES, file.seek(0, io.SEEK_END), 0)
    file.seek(0)
    return file


def _check_parts(file: BinaryIO, order: str, place: int, stop: int, depth: int) -> None:
    """Each part is of a known type and lies within its matrix, and a matrix of numbers has all of its parts."""
    check_nesting(depth)
    kinds: list[int] = []
    flags, room = 0, max(stop - place, 1000)
    while place + 8 <= stop:
        file.seek(place)
        kind, length, first_word = struct.unpack(f"{order}III", file.read(12).ljust(12, b"\0"))
        kind, length = (kind & 0xFFFF, 0) if kind >> 16 else (kind, length)  # A small part lies within its tag.
        if place + 8 + length > stop or not (kind == _MATRIX or kind in _PLAIN_TYPES):
            raise ValueError(f"a bad tag at byte {place:,}")
        if kind == _MATRIX:
            _check_parts(file, order, place + 8, place + 8 + length, depth + 1)
        if len(kinds) == 1 and depth and flags & 0xFF not in _SHAPE_IS_NO_SIZE:
            file.seek(place + 8)
            if math.prod(struct.unpack(f"{order}{min(length // 4, 32)}I", file.read(min(length // 4, 32) * 4))) > room:
                raise ValueError(f"a shape at byte {place:,} that is larger than its matrix")
        flags = flags if kinds or not depth else first_word
        kinds.append(kind)
        place += 8 + length + (-length % 8 if depth else 0)
    expected = _PARTS_OF_CLASS.get(flags & 0xFF)
    if expected and (_MATRIX in kinds or len(kinds) < expected + bool(flags & _COMPLEX)):
        raise ValueError(f"a matrix without its numbers before byte {stop:,}")
