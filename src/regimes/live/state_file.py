"""The file in which `regimes watch --state` keeps its place.

Its first line counts the events that were given, and is changed in place with each. An archive of arrays follows.
"""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from regimes.live.monitor import Memory
from regimes.runtime.errors import RegimesError
from regimes.runtime.files import staged, uninterrupted

_SIGNATURE = b"regimes watch state 1, events given: "
_MEMORIES = ("first", "last")


@dataclass(frozen=True, eq=False)
class Place:
    """How far a watch has come."""

    model: str
    rows_before: int = 0
    """In the inputs before the present one."""
    skipped: int = 0
    """The first rows of the present input, which another model has watched."""
    events_before: int = 0
    """Those given before the first row that this model watched in the present input."""
    after_gap: bool = False
    head: tuple[int, ...] = ()
    """Checksums of its first row, its first two, and so on, by which the input is known again."""
    n_read: int = 0
    digest: int = 0
    """A checksum of the `n_read` rows that have been read of the present input."""
    last_second: float | None = None
    first: dict[str, Any] = field(default_factory=dict)
    """The monitor's memory at the start of the present input."""
    last: dict[str, Any] = field(default_factory=dict)
    """Its memory after the rows that have been read."""

    @property
    def n_rows(self) -> int:
        return self.rows_before + self.n_read


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.n_given = 0

    def read(self) -> Place | None:
        """The place in the file; None if there is no file yet, or it is empty."""
        try:
            data = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise RegimesError(f"Cannot open {self.path}: {error.strerror}.") from error
        if not data:
            return None
        if not data.startswith(_SIGNATURE):
            raise RegimesError(f"{self.path} is no state file of watch, and is left as it is. Give --state a new name.")
        count, _, archive = data.removeprefix(_SIGNATURE).partition(b"\n")
        try:
            self.n_given = int(count)
            with np.load(io.BytesIO(archive), allow_pickle=False) as stored:
                arrays = dict(stored)
            memories = {name: _part(arrays, name) for name in _MEMORIES}
            return msgspec.convert(json.loads(arrays["place"].item()) | memories, Place)
        except Exception as error:  # zipfile, NumPy, json and msgspec each have their own ways to fail on damage
            raise self.damaged(error) from error

    def write(self, place: Place) -> None:
        """Replace the file. A failure leaves the earlier one as it was."""
        facts = {name: value for name, value in vars(place).items() if name not in _MEMORIES}
        arrays = {f"{name}.{key}": array for name in _MEMORIES for key, array in getattr(place, name).items()}
        archive = io.BytesIO()
        np.savez(archive, place=json.dumps(facts), **arrays)
        with staged(self.path.parent) as folder:
            (folder / self.path.name).write_bytes(_first_line(self.n_given) + archive.getvalue())

    @contextmanager
    def giving(self) -> Iterator[None]:
        """Count one more event as given, unless the block that gives it fails.

        The count comes first, as the reader of an event may stop this process at once.
        """
        with self.path.open("r+b", buffering=0) as file, uninterrupted():
            self._count(file, 1)
            try:
                yield
            except OSError:
                self._count(file, -1)
                raise

    def damaged(self, error: Exception) -> RegimesError:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        return RegimesError(f"{self.path} is damaged ({cause}). Remove it to watch from the start.")

    def _count(self, file: BinaryIO, change: int) -> None:
        self.n_given += change
        file.seek(0, os.SEEK_SET)
        file.write(_first_line(self.n_given))


def _first_line(n_given: int) -> bytes:
    return _SIGNATURE + b"%020d\n" % n_given


def _part(arrays: Memory, name: str) -> Memory:
    return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")}
