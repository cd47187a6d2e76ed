"""Writing that leaves either the earlier files or the new ones, never half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from regimes.runtime.errors import RegimesError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all of them are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".regimes-") as scratch:
            yield Path(scratch)
            for written in sorted(Path(scratch).iterdir()):
                written.replace(folder / written.name)
    except OSError as error:
        cause = error.strerror or error
        raise RegimesError(f"Cannot write to {folder}: {cause}. Choose another place.") from error
