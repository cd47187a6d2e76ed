"""Excel and OpenDocument workbooks."""

from typing import Any, BinaryIO

import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table
from regimes.recording.options import Options, option
from regimes.recording.text.cells import join_blocks, typed_block
from regimes.recording.text.header import HEAD_ROWS, Column, Header, find_header
from regimes.runtime.errors import RegimesError, did_you_mean

_DAY_ZERO = r"^1899-12-3[01] "  # the date of a cell that holds only a time of day


def read_excel(file: BinaryIO, options: Options) -> Table:
    import fastexcel

    book = fastexcel.read_excel(file.read())
    name, cells, header, notes = _chosen_sheet(book, options)
    cells.columns = [column.name for column in header.columns]
    # As text, a number cell loses its last digits, so those are loaded again as numbers.
    stored = _load(book, name, "float")[header.start :]
    exact = [_exact(*parts) for parts in zip(header.columns, cells[header.start :], stored, strict=True)]
    frame = pl.DataFrame(exact)
    return join_blocks([typed_block(frame, header, options.na_values)], header, header.start + 1, notes)


def _exact(column: Column, text: pl.Series, number: pl.Series) -> pl.Series:
    if not column.numeric or column.whole:
        return text.str.replace(_DAY_ZERO, "")
    digits = number.cast(pl.String).alias(column.name)
    if column.decimal == ",":  # numbers typed as text, among which 1.234 is over a thousand
        grouped = text.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$").fill_null(False)
        digits = digits.str.replace(".", ",", literal=True).set(grouped, None)
    return digits.fill_null(text)


def _load(book: Any, sheet: str, dtype: str) -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype))


def _chosen_sheet(book: Any, options: Options) -> tuple[str, pl.DataFrame, Header, list[str]]:
    """The sheet that was asked for, or the one whose table dwarfs any other."""
    names = list(book.sheet_names)
    if options.sheet is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        wanted = str(options.sheet)
        if wanted not in names and wanted not in by_number:
            raise RegimesError(f"There is no sheet {wanted!r}. {did_you_mean(wanted, names)}")
        names = [wanted if wanted in names else by_number[wanted]]
    tables = []
    for name in names:
        cells = _load(book, name, "string")
        rows = [[(cell or "").strip() for cell in row] for row in cells.head(HEAD_ROWS).iter_rows()]
        try:
            tables.append((name, cells, find_header(rows, options)))
        except RegimesError:
            if len(names) == 1:
                raise
    if not tables:
        raise RegimesError(f"No sheet holds a table of numbers: {listed(names)}.")
    largest, *others = sorted(tables, key=lambda table: -table[1].height)
    if others and others[0][1].height > min(50, largest[1].height / 5):
        sheets = listed([f"{name!r} ({cells.height:,} rows)" for name, cells, _ in tables])
        raise RegimesError(f"Several sheets hold tables: {sheets}. Choose one with {option('sheet')}.")
    return *largest, [f"The sheet {largest[0]!r} is read."] if len(names) > 1 else []
