"""Files as tables: tell the format from the first bytes, and hand it to its reader."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl

from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.formats.excel import read_excel
from regimes.recording.formats.matrices import read_matlab, read_numpy
from regimes.recording.formats.physiology.edf import read_edf
from regimes.recording.options import Options, check_width
from regimes.recording.text.delimited import read_delimited
from regimes.runtime.errors import RegimesError

_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_STORED_INDEX = "__index_level_0__"
_SIGNATURES = {
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1",
    "NumPy": rb"\x93NUMPY",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "EDF": rb"(?:0 {7}|\xffBIOSEMI)[^\n]{160}\d\d\D\d\d\D",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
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


def format_of(file: BinaryIO) -> str:
    """ "Parquet", "Arrow", "NumPy", "MATLAB", "EDF", "Excel" or "text", whatever the file is called."""
    head = file.read(256)
    found = next((name for name, signature in _SIGNATURES.items() if re.match(signature, head)), "text")
    if found == "zip":
        members = zipfile.ZipFile(file).namelist()
        found = "NumPy" if all(member.endswith(".npy") for member in members) else "Excel"
        if found == "Excel" and {"[Content_Types].xml", "content.xml"}.isdisjoint(members):
            raise RegimesError("This is a zip archive. Unpack it, and give the file with the recording.")
    file.seek(0)
    return found


def read_table(file: BinaryIO, options: Options) -> Table:
    readers: dict[str, Callable[[BinaryIO, Options], Table]] = {
        "Parquet": _read_parquet,
        "Arrow": lambda file, _: table_of_frame(pl.read_ipc(file.read())),
        "NumPy": read_numpy,
        "MATLAB": read_matlab,
        "EDF": read_edf,
        "Excel": read_excel,
        "text": read_delimited,
    }
    with naming_damage("archive"):
        kind = format_of(file)
    with naming_damage(kind):
        return readers[kind](file, options)


@contextmanager
def naming_damage(kind: str) -> Iterator[None]:
    """Each format's library has its own ways to fail on a damaged file. Turn them into our error."""
    try:
        yield
    except (RegimesError, MemoryError):
        raise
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


def _read_parquet(file: BinaryIO, _: Options) -> Table:
    source = file if isinstance(file, io.BufferedReader) else io.BytesIO(file.read())
    check_width(len(pl.read_parquet_schema(source)))
    source.seek(0)
    return table_of_frame(pl.read_parquet(source))


def table_of_frame(frame: pl.DataFrame) -> Table:
    """The table, with the index that pandas may have stored in it."""
    names = frame.columns
    frame.columns = stored_names(names)
    return Table(frame, index=(frame.columns[names.index(_STORED_INDEX)],) if _STORED_INDEX in names else ())


def stored_names(names: Sequence[str]) -> list[str]:
    """Our names for the columns of a Parquet or Arrow file."""
    return distinct_names("index" if name == _STORED_INDEX else name for name in names)
