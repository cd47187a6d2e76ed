"""Files as recordings: tell the format from the first bytes, and hand it to its reader."""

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

from regimes.recording.assemble import assemble, require_channels
from regimes.recording.delimited import read_delimited
from regimes.recording.edf import read_edf
from regimes.recording.excel import read_excel
from regimes.recording.frames import as_table, table_of_array
from regimes.recording.matrices import read_matlab, read_numpy
from regimes.recording.options import Options, check_width
from regimes.recording.recording import Recording
from regimes.recording.table import Table, distinct_names
from regimes.runtime.errors import RegimesError

_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SIGNATURES = {
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1",
    "NumPy": rb"\x93NUMPY",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "EDF": rb"(?:0 {7}|\xffBIOSEMI)[^\n]{160}\d\d\D\d\d\D",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
}


def read(
    source: Any,
    *,
    time: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    rate: float | None = None,
    channels: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    na_values: str | float | Sequence[str | float] | None = None,
    sheet: str | int | None = None,
    variable: str | Sequence[str] | None = None,
    header_line: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Recording:
    """Read a recording from a path, "-" for standard input, an open file, or a table or array in memory.

    Every option is worked out from the data unless it is given.

    Args:
        time: The time column; or a date and a time column; or "none".
        time_unit: The unit of a numeric time column: ns, us, ms, s, min, h or d.
        timezone: The zone of local stamps, such as "Europe/Lisbon". Stamps that state a zone are converted to it.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/24.
        rate: Rows a second.
        channels: The columns to keep as channels, even if constant.
        exclude: Columns to set aside.
        na_values: Numbers or words that mean "missing", such as -9999.
        sheet: A workbook's sheet, by name or by number from 1.
        variable: The arrays to take from a MATLAB or .npz file.
        header_line: The line with the column names, from 1; 0 if there is none.
        separator: The character between fields, "tab" or "space".
        decimal: "." or ",".
        encoding: The text's encoding, such as "gbk".
    """
    given = dict(locals())
    options = Options(**{name: value for name, value in given.items() if name != "source"})
    if not isinstance(source, str | os.PathLike | bytes) and not isinstance(source, io.IOBase):
        data = source.to_table() if isinstance(source, Recording) else source
        return require_channels(assemble(as_table(data) or table_of_array(data), options))
    name = name_of(source)
    try:
        with opened(source) as file:
            table = read_table(file, options)
        return require_channels(assemble(table, options, name))
    except RegimesError as error:
        raise RegimesError(f"{name}: {error}" if name else str(error)) from error.__cause__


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
        "Arrow": lambda file, _: _table_of_frame(pl.read_ipc(file.read())),
        "NumPy": read_numpy,
        "MATLAB": read_matlab,
        "EDF": read_edf,
        "Excel": read_excel,
        "text": read_delimited,
    }
    kind = "archive"
    try:
        kind = format_of(file)
        return readers[kind](file, options)
    except (RegimesError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        # Each format's library has its own ways to fail on a damaged file.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise RegimesError(f"Cannot read it as {kind}; it may be damaged or cut short ({cause}).") from error


def _read_parquet(file: BinaryIO, _: Options) -> Table:
    source = file if isinstance(file, io.BufferedReader) else io.BytesIO(file.read())
    check_width(len(pl.read_parquet_schema(source)))
    source.seek(0)
    return _table_of_frame(pl.read_parquet(source))


def _table_of_frame(frame: pl.DataFrame) -> Table:
    """The table, with the index that pandas may have stored in it."""
    stored_index = "__index_level_0__"
    names = frame.columns
    frame.columns = distinct_names("index" if name == stored_index else name for name in names)
    return Table(frame, index=(frame.columns[names.index(stored_index)],) if stored_index in names else ())
