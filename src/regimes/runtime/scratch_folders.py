"""Temporary folders that outlast a killed process only until the next one is made in the same place."""

import os
import shutil
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_PREFIX = ".regimes-"
_LOCK = ".in-use"
_SECONDS_TO_LOCK = 3600
"""A folder that has no lock at this age is not about to get one."""


class ScratchFolder:
    """A private folder, removed at the end of a `with` block, by `cleanup`, or when this object or the process ends.

    It holds a lock that the system releases however the process ends, so an abandoned folder can be told from one in
    use. Making one removes those that were abandoned in `parent`, which is by default the system's temporary folder.
    """

    def __init__(self, parent: Path | str | None = None) -> None:
        parent = Path(parent or tempfile.gettempdir())
        for other in parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if _is_abandoned(other):
                    shutil.rmtree(other)
        holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self.cleanup = weakref.finalize(self, _remove, holder, _locked(holder), os.getpid())
        self.path = holder / "files"
        self.path.mkdir()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.cleanup()


def _remove(folder: Path, lock: BinaryIO, owner: int) -> None:
    lock.close()
    # A forked child has a copy of the object, but the folder is its parent's.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


if sys.platform == "win32":

    def _locked(folder: Path) -> BinaryIO:
        return (folder / _LOCK).open("wb")

    def _require_free(lock: Path) -> None:
        lock.unlink()  # Windows deletes no open file.

else:
    import fcntl

    def _locked(folder: Path) -> BinaryIO:
        # It gets its name only once it is locked. Where the file system has no locks, nobody else can take one either.
        file = (folder / "locking").open("wb")
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)
        (folder / "locking").rename(folder / _LOCK)
        return file

    def _require_free(lock: Path) -> None:
        with lock.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_abandoned(folder: Path) -> bool:
    """Raises `OSError` for a folder that is in use, or another user's."""
    if (folder / _LOCK).exists():
        _require_free(folder / _LOCK)
        return True
    is_temporary = len(folder.name) == len(_PREFIX) + 8 and folder.stat().st_mode & 0o777 == 0o700
    return is_temporary and time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK
