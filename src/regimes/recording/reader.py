"""`regimes.read`: files, folders and tables as recordings."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from regimes.recording.columns.assemble import assemble, require_channels
from regimes.recording.formats.detection import blaming, name_of, opened, read_table
from regimes.recording.formats.frames import as_table, table_of_array
from regimes.recording.options import Options, option
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import is_dask
from regimes.recording.stream.cutting import is_large, spooled
from regimes.recording.stream.opening import stream_dask, stream_path
from regimes.recording.stream.scratch import Scratch
from regimes.runtime.errors import RegimesError


def read(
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
) -> Recording:
    """Read a recording from a file, a folder of parts, "-" for standard input, an open file, a table or an array.

    Every option is worked out from the data unless it is given.

    Args:
        time: The time column; or a date and a time column; or "none".
        time_unit: The unit of a numeric time column: ns, us, ms, s, min, h or d.
        timezone: The zone of local stamps, such as "Europe/Lisbon". Stamps that state a zone are converted to it.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/24.
        rate: Rows a second.
        channels: The columns to keep as channels, even if constant.
        exclude: Columns to set aside.
        as_text: Columns whose text is not parsed as numbers, such as labels that mix numbers and words.
        series: In a long table, the columns that name each row's sensor or device; or "none".
        na_values: Numbers or words that mean "missing", such as -9999.
        sheet: A workbook's sheet, by name or by number from 1.
        variable: The arrays to take from a MATLAB or .npz file.
        header_line: The line with the column names, from 1; 0 if there is none.
        separator: The character between fields, "tab" or "space".
        decimal: "." or ",".
        encoding: The text's encoding, such as "gbk".
        stream: Whether to read the file a piece at a time, as analyses need it. By default, large files are.
        scheduler: The address of a Dask scheduler, or a client, whose workers read the file.
    """
    given = dict(locals())
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    if is_dask(source):
        return require_channels(stream_dask(source, options, scheduler))
    is_path = isinstance(source, str | os.PathLike) and source != "-"
    if scheduler is not None and (stream is False or not is_path):
        raise RegimesError(f"With {option('scheduler')}, the workers stream the data: give a file or folder they see.")
    if not isinstance(source, str | os.PathLike | bytes | io.IOBase):
        data = source.to_table() if isinstance(source, Recording) else source
        return require_channels(assemble(as_table(data) or table_of_array(data), options))
    name, scratch = name_of(source), Scratch()
    with blaming(name):
        if source == "-" and stream is not False:
            source = spooled(sys.stdin.buffer, scratch)
            is_path = isinstance(source, Path)
        if is_path:
            path = Path(source).expanduser()
            if stream is None:
                stream = scheduler is not None or is_large([path])
            if os.path.isdir(path) or (stream and (scheduler is not None or os.path.isfile(path))):  # noqa: PTH112, PTH113
                return require_channels(stream_path(path, options, name, scheduler, scratch))
        with opened(source) as file:
            table = read_table(file, options)
        return require_channels(assemble(table, options, name))
