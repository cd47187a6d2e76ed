"""`regimes.read`: files, folders and tables as recordings."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, overload

import numpy as np

from regimes.recording.convert import require_channels, with_shared_channels
from regimes.recording.formats.detection import blaming, name_of, opened, read_table
from regimes.recording.formats.frames import as_table, table_of_array
from regimes.recording.options import Options, option
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import is_dask
from regimes.recording.stream.cutting import is_large, spooled
from regimes.recording.stream.opening import load_table, stream_dask, stream_path
from regimes.recording.stream.scratch import Scratch
from regimes.runtime.errors import RegimesError
from regimes.runtime.forks import check_not_forked


@overload
def read(source: Any, *, by: None = None, **options: Any) -> Recording: ...
@overload
def read(source: Any, *, by: str | Sequence[str], **options: Any) -> list[Recording]: ...
def read(  # type: ignore[misc]  # the overloads abridge the options
    source: Any,
    *,
    time: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    rate: float | None = None,
    channels: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    as_text: str | Sequence[str] | None = None,
    series: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    na_values: str | float | Sequence[str | float] | None = None,
    sheet: str | int | None = None,
    variable: str | Sequence[str] | None = None,
    header_line: int | None = None,
    last_line: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    stream: bool | None = None,
    scheduler: Any = None,
) -> Recording | list[Recording]:
    """Read a recording from a file, a folder of parts, "-" for standard input, an open file, a table or an array.

    Every option is worked out from the data unless it is given. Where the data can be read in two ways, a
    `RegimesError` names the option that decides.

    Parameters
    ----------
    source
        A path, "-", an open file, bytes, a table or an array.
    time
        The time column; or a date and a time column; or "none".
    time_unit
        The unit of a numeric time column: ns, us, ms, s, min, h or d.
    time_format
        The spelling of the times in the codes of `strptime`, such as "%d.%m.%Y %H:%M".
    timezone
        The zone of local stamps, such as "Europe/Lisbon". Stamps that state a zone are converted to it.
    date_order
        "dmy", "mdy" or "ymd", for dates such as 03/04/24.
    rate
        Rows a second.
    channels
        The columns to keep as channels, even if constant. A status column gives a channel for each of its values.
    exclude
        Columns to set aside.
    as_text
        Columns whose text is not parsed as numbers, such as labels that mix numbers and words.
    series
        In a long table, the columns that name each row's sensor or device; or "none".
    by
        The columns that name each row's engine, person or trial. Each of those becomes a recording.
    na_values
        Numbers or words that mean "missing", such as -9999.
    sheet
        A workbook's sheet, by name or by number from 1; or a file in a zip archive.
    variable
        The arrays to take from a file that holds several.
    header_line
        The line with the column names, from 1; 0 if there is none.
    last_line
        The last line of the text to read.
    separator
        The character between fields, "tab" or "space".
    decimal
        "." or ",".
    encoding
        The text's encoding, such as "gbk".
    stream
        Whether to read the file a piece at a time, as analyses need it. By default, large files are.
    scheduler
        The address of a Dask scheduler, or a client, whose workers read the file.

    Returns
    -------
    Recording or list of Recording
        With `by`, a list in the order of first appearance, all with the same channels.

    Examples
    --------
    >>> read(b"time (s),flow\\n0,1.5\\n2,1.25\\n4,1.75\\n")
    <Recording: 3 rows × 1 channels at 0.5 Hz>
    """
    given = dict(locals())
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    recordings = read_recordings(source, options, stream, scheduler)
    return recordings if options.by else recordings[0]


def read_recordings(
    source: Any, options: Options, stream: bool | None = None, scheduler: Any = None
) -> list[Recording]:
    """As `read`, but always a list."""
    is_file = isinstance(source, str | os.PathLike | bytes | io.IOBase)
    if not isinstance(source, np.ndarray):
        check_not_forked()
    with blaming(name := name_of(source) if is_file else ""):
        recordings = _opened(source, is_file, options, name, stream, scheduler)
        return with_shared_channels(recordings) if len(recordings) > 1 else [require_channels(recordings[0])]


def _opened(
    source: Any, is_file: bool, options: Options, name: str, stream: bool | None, scheduler: Any
) -> list[Recording]:
    if is_dask(source):
        return stream_dask(source, options, scheduler)
    is_path = isinstance(source, str | os.PathLike) and source != "-"
    if scheduler is not None and (stream is False or not is_path):
        raise RegimesError(f"With {option('scheduler')}, the workers stream the data: give a file or folder they see.")
    if not is_file:
        data = source.to_table() if isinstance(source, Recording) else source
        return load_table(as_table(data) or table_of_array(data), options)
    scratch = Scratch()
    if source == "-" and stream is not False:
        source = spooled(sys.stdin.buffer, scratch)
        is_path = isinstance(source, Path)
    if is_path:
        path = Path(source).expanduser()
        if stream is None:
            stream = scheduler is not None or is_large([path])
        if os.path.isdir(path) or (stream and (scheduler is not None or os.path.isfile(path))):  # noqa: PTH112, PTH113
            return stream_path(path, options, name, scheduler, scratch)
    with opened(source) as file:
        table = read_table(file, options)
    return load_table(table, options, name)
