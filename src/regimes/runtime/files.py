"""Writing that leaves either the earlier files or the new ones, never half of one."""

import errno
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from regimes.runtime.errors import RegimesError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all of them are written."""
    folder = folder.expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".regimes-") as scratch:
            yield Path(scratch)
            written = sorted(Path(scratch).iterdir())
            for path in written:
                if (folder / path.name).is_dir():
                    raise IsADirectoryError(errno.EISDIR, f"{path.name} is a folder")
                # Some file systems report a full disk only now.
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            with _uninterrupted():
                for path in written:
                    path.replace(folder / path.name)
    except Exception as error:
        # Polars reports some failures of the disk as errors of its own.
        if not isinstance(error, OSError) and (isinstance(error, RegimesError) or "(os error " not in str(error)):
            raise
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise RegimesError(f"Cannot write to {folder}: {cause}. Choose another place.") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block has run."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
