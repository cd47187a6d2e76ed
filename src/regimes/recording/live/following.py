"""The bytes of a file that is still being written, or of a pipe, as they arrive."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from enum import Enum, auto
from io import FileIO
from pathlib import Path

from regimes.runtime.errors import RegimesError

POLL_SECONDS = 0.1
_READ_BYTES = 1 << 22
_COMPARED_BYTES = 256


class Mark(Enum):
    NEW_FILE = auto()
    """The name now stands for another file, or the file has been emptied. What follows is its start."""


def arriving(source: str, follow: bool = True) -> Iterator[bytes | Mark]:
    """Pieces of `source`, cut anywhere. A pipe ends when its writer does; a file only without `follow`."""
    if source == "-":
        yield from _until_the_end(FileIO(sys.stdin.fileno(), closefd=False))
        return
    path = Path(source).expanduser()
    file = _opened(path)
    try:
        if not follow or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            yield from _until_the_end(file)
            return
        tail = b""
        while True:
            if _was_rewritten(file, tail):
                file.seek(0)
                tail = b""
                yield Mark.NEW_FILE
            elif data := file.read(_READ_BYTES):
                tail = (tail + data[-_COMPARED_BYTES:])[-_COMPARED_BYTES:]
                yield data
            elif _has_successor(path, file):
                yield from _until_the_end(file)  # what came just before the switch
                file.close()
                file, tail = _opened(path), b""
                yield Mark.NEW_FILE
            else:
                time.sleep(POLL_SECONDS)
    finally:
        file.close()


def _opened(path: Path) -> FileIO:
    try:
        return FileIO(path)
    except (OSError, ValueError) as error:
        raise RegimesError(f"Cannot open {path}: {getattr(error, 'strerror', None) or error}.") from error


def _until_the_end(file: FileIO) -> Iterator[bytes]:
    while data := file.read(_READ_BYTES):
        yield data


def _was_rewritten(file: FileIO, tail: bytes) -> bool:
    """Whether the last bytes read are gone. The size would miss a file that was emptied and has grown again."""
    file.seek(-len(tail), os.SEEK_CUR)
    return file.read(len(tail)) != tail


def _has_successor(path: Path, file: FileIO) -> bool:
    """Whether another file has the name, and the logger has moved on to it."""
    try:
        named = path.stat()
    except OSError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))
