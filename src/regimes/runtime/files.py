"""Writing that leaves either all the earlier files or all the new ones, never a mixture or half of one."""

import errno
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from regimes.runtime.errors import RegimesError
from regimes.runtime.scratch_folders import ScratchFolder


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all of them are written.

    A file that replaces another takes its permissions. If one cannot be replaced, the earlier files are put back.
    """
    folder = folder.expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ScratchFolder(folder) as scratch:
            yield scratch
            written = sorted(scratch.iterdir())
            for path in written:
                _make_ready(path, folder / path.name)
            with uninterrupted():
                _move_all(written, folder, Path(mkdtemp(dir=scratch)))
    except OSError as error:
        raise RegimesError(f"Cannot write to {folder}: {error.strerror or error}. Choose another place.") from error


def _make_ready(path: Path, target: Path) -> None:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, f"{path.name} is a folder")
    # Some file systems report a full disk only now.
    if os.access(path, os.W_OK):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    # There may be no earlier file, or the file system may have no permissions or groups.
    with suppress(OSError):
        shutil.copymode(target, path)
        if hasattr(os, "chown"):
            os.chown(path, -1, target.stat().st_gid)


def _move_all(written: list[Path], folder: Path, backups: Path) -> None:
    with ExitStack() as undo:
        for path in written:
            target, backup = folder / path.name, backups / path.name
            replaces = os.path.lexists(target)
            try:
                if replaces and path != written[-1]:
                    _link_or_copy(target, backup)
                path.replace(target)
            except PermissionError as error:
                if not replaces:
                    raise
                raise RegimesError(
                    f"Cannot replace {target}, which is protected or open in another program, such as Excel. "
                    "Nothing was changed. Close it, or choose another place."
                ) from error
            undo.callback(backup.replace, target) if replaces else undo.callback(target.unlink)
        undo.pop_all()


def _link_or_copy(path: Path, backup: Path) -> None:
    try:
        os.link(path, backup, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(path, backup, follow_symlinks=False)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, and a request to terminate, until the block has run."""
    received: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in (signal.SIGINT, signal.SIGTERM) if in_main and signal.getsignal(each) is not None]
    handlers = {each: signal.signal(each, lambda number, _: received.append(number)) for each in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
