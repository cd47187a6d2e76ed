"""`regimes.read`: files, folders and tables as recordings."""

import io
import os
from collections.abc import Sequence
from typing import Any

from regimes.recording.assemble import assemble, require_channels
from regimes.recording.formats import name_of, opened, read_table
from regimes.recording.frames import as_table, table_of_array
from regimes.recording.options import Options
from regimes.recording.recording import Recording
from regimes.runtime.errors import RegimesError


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
