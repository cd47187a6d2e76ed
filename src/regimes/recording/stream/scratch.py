"""Scratch space on disk: decoded pieces, so that each is decoded once, and copies of input that cannot seek."""

import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from regimes.runtime.errors import RegimesError
from regimes.runtime.scratch_folders import ScratchFolder

_ALIGNMENT = 64


class Slot(NamedTuple):
    """Where some arrays lie in the scratch file."""

    start: int
    n_bytes: int
    arrays: tuple[tuple[int, tuple[int, ...], str], ...]
    """The offset, shape and type of each."""


def scratch_folder() -> str:
    """`TMPDIR` if it is set. Else /var/tmp, since /tmp is often held in memory."""
    return "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()


@contextmanager
def writing_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RegimesError(
            f"Cannot keep a working copy in {scratch_folder()}: {error.strerror or error}. "
            "Set TMPDIR to a folder with room."
        ) from error


class Scratch:
    """Private files that last as long as this object."""

    def __init__(self) -> None:
        self._folder: ScratchFolder | None = None
        self._numbers, self._lock = count(), Lock()

    def new_path(self) -> Path:
        with self._lock, writing_scratch():
            if self._folder is None:
                self._folder = ScratchFolder(scratch_folder())
            return self._folder.path / str(next(self._numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, ()


class ScratchFile:
    """Arrays in one nameless file, which the system removes however the process ends.

    It takes at most half of the disk's free space. What does not fit is simply not kept.
    """

    _shared: "weakref.ref[ScratchFile] | None" = None

    def __init__(self) -> None:
        self._lock, self._end, self._room = Lock(), 0, 0
        try:
            self._file = tempfile.TemporaryFile(dir=scratch_folder(), buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._room = shutil.disk_usage(scratch_folder()).free // 2
        except OSError:
            pass

    @classmethod
    def shared(cls) -> "ScratchFile":
        """One for all the recordings that are open, as there may be more of them than the limit on open files."""
        file = (cls._shared and cls._shared()) or cls()
        cls._shared = weakref.ref(file)
        return file

    def put(self, arrays: Sequence[np.ndarray]) -> Slot | None:
        sizes = [_rounded_up(array.nbytes, _ALIGNMENT) for array in arrays]
        offsets = np.cumsum([0, *sizes]).tolist()
        with self._lock:
            start = self._end
            if not offsets[-1] or start + offsets[-1] > self._room:
                return None
            try:
                for offset, array in zip(offsets, arrays, strict=False):
                    self._file.seek(start + offset)
                    rest = array.ravel(order="F").view(np.uint8).data
                    while len(rest):
                        rest = rest[self._file.write(rest) :]
                self._file.truncate(start + offsets[-1])
            except OSError:
                self._room = 0
                return None
            self._end = _rounded_up(start + offsets[-1], mmap.ALLOCATIONGRANULARITY)
        placed = zip(offsets, arrays, strict=False)
        return Slot(start, offsets[-1], tuple((offset, array.shape, array.dtype.str) for offset, array in placed))

    def get(self, slot: Slot) -> list[np.ndarray] | None:
        """The arrays, of which only the pages that are used are read, and only until the arrays are dropped.

        None if the system refuses to map them, as some network disks and memory limits do.
        """
        try:
            # Copy-on-write, so that kernels are not compiled a second time for read-only arrays.
            pages = mmap.mmap(self._file.fileno(), slot.n_bytes, access=mmap.ACCESS_COPY, offset=slot.start)
        except (OSError, ValueError):
            self._room = 0
            return None
        return [np.ndarray(shape, dtype, pages, offset, order="F") for offset, shape, dtype in slot.arrays]


class InMemory:
    """Stands in for the scratch file when a recording is loaded: the arrays are their own slot."""

    def put(self, arrays: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return arrays

    def get(self, slot: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return slot


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step
