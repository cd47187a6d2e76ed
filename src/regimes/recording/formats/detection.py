"""Files as tables: open one, and hand it to the reader of its format."""

import bz2
import gzip
import io
import lzma
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.archives import read_archive
from regimes.recording.formats.columnar import read_arrow, read_arrow_stream, read_parquet
from regimes.recording.formats.excel import read_excel
from regimes.recording.formats.json_records import read_json, read_json_lines
from regimes.recording.formats.physiology.edf import read_edf
from regimes.recording.formats.physiology.mne_raw import read_brainvision, read_eeglab, read_fif
from regimes.recording.formats.physiology.wfdb_records import read_wfdb
from regimes.recording.formats.signatures import format_of
from regimes.recording.formats.sport.fit import read_fit
from regimes.recording.formats.sport.tracks import read_track
from regimes.recording.formats.variables.hdf5 import read_hdf5
from regimes.recording.formats.variables.matlab import read_matlab, read_matlab_hdf5
from regimes.recording.formats.variables.numpy_files import read_numpy
from regimes.recording.options import Options
from regimes.recording.text.delimited import read_delimited
from regimes.runtime.errors import RegimesError

_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_READERS: dict[str, Callable[[BinaryIO, Options], Table]] = {
    "text": read_delimited,
    "JSON": read_json,
    "JSON lines": read_json_lines,
    "Excel": read_excel,
    "Parquet": read_parquet,
    "Arrow": read_arrow,
    "Arrow stream": read_arrow_stream,
    "NumPy": read_numpy,
    "MATLAB": read_matlab,
    "MATLAB 7.3": read_matlab_hdf5,
    "HDF5": read_hdf5,
    "EDF": read_edf,
    "BrainVision": read_brainvision,
    "EEGLAB": read_eeglab,
    "FIF": read_fif,
    "WFDB": read_wfdb,
    "FIT": read_fit,
    "XML": read_track,
}


def name_of(source: Any) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
    return "standard input" if path == "-" else Path(path).name if isinstance(path, str | os.PathLike) else ""


@contextmanager
def opened(source: Any) -> Iterator[BinaryIO]:
    """`source` as a binary file that can seek, and is decompressed as it is read."""
    with ExitStack() as stack:
        try:
            if isinstance(source, str | os.PathLike):
                file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).expanduser().open("rb"))
            else:
                file = io.BytesIO(source) if isinstance(source, bytes) else source
            if isinstance(file, io.TextIOBase):
                file = io.BytesIO(file.read().encode())
            elif not file.seekable() or file.tell():
                file = io.BytesIO(file.read())
            start = file.read(8)
            file.seek(0)
        except (OSError, ValueError) as error:
            raise RegimesError(f"Cannot open {source}: {getattr(error, 'strerror', None) or error}.") from error
        opener = next((opener for magic, opener in _COMPRESSIONS.items() if start.startswith(magic)), None)
        yield cast(BinaryIO, stack.enter_context(opener(file)) if opener else file)


def read_table(file: BinaryIO, options: Options, in_archive: bool = False) -> Table:
    with naming_damage("archive"):
        kind = format_of(file)
    if kind == "zip" and in_archive:
        raise RegimesError("An archive within an archive is not read. Unpack the outer one.")
    with naming_damage(kind):
        return read_archive(file, options, _read_member) if kind == "zip" else _READERS[kind](file, options)


def _read_member(path: Path, options: Options) -> Table:
    with opened(path) as file:
        return read_table(file, options, in_archive=True)


@contextmanager
def naming_damage(kind: str) -> Iterator[None]:
    """Each format's library has its own ways to fail on a damaged file. Turn them into our error."""
    try:
        yield
    except (RegimesError, MemoryError):
        raise
    except FileNotFoundError as error:
        needed = Path(error.filename).name if error.filename else "A file that its header names"
        raise RegimesError(f"{needed} is missing. Keep all the files of the recording in one folder.") from error
    except (Exception, pl.exceptions.PanicException) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise RegimesError(f"Cannot read it as {kind}; it may be damaged or cut short ({cause}).") from error


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put a file's name before our errors."""
    try:
        yield
    except RegimesError as error:
        if not name or str(error).startswith(f"{name}: "):
            raise
        raise type(error)(f"{name}: {error}") from error.__cause__
