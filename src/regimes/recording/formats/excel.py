"""Excel and OpenDocument workbooks, through calamine. A cell's own type decides what it holds."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table
from regimes.recording.options import Options, check_width, option
from regimes.recording.text.cells import join_blocks, typed_block
from regimes.recording.text.header import HEAD_ROWS, Column, Header, find_header
from regimes.recording.text.numbers import check_not_thousands, decimal_mark
from regimes.runtime.errors import RegimesError, did_you_mean

_NUMBERS = (float, int, bool)
_DAYS_ZERO = (datetime(1904, 1, 1), datetime(1899, 12, 31))  # of the two date systems


def read_excel(file: BinaryIO, options: Options) -> Table:
    from python_calamine import CalamineWorkbook

    sheet, header, notes = _chosen_sheet(CalamineWorkbook.from_filelike(file), options)
    body = _rows(sheet)[header.start :]
    parts = [_parted(*each, options) for each in zip(header.columns, zip(*body, strict=True), strict=True)]
    header = replace(header, columns=tuple(column for column, _, _ in parts))
    block = typed_block(pl.DataFrame([cells for _, cells, _ in parts]), header, options.na_values)
    # The number cells among text go back in only now, so that no decimal mark is ever looked for in them.
    exact = [
        (numbers if block.kept is None else numbers.gather(block.kept)).fill_null(block.frame[numbers.name])
        for _, _, numbers in parts
        if numbers is not None
    ]
    return join_blocks([replace(block, frame=block.frame.with_columns(exact))], header, header.start + 1, notes)


def _parted(column: Column, cells: Sequence[Any], options: Options) -> tuple[Column, pl.Series, pl.Series | None]:
    """The column; its cells, as numbers or else as text; and any number cells among that text, which has 0 there."""
    types = set(map(type, cells))
    if types == {float} and column.name not in options.as_text:
        return replace(column, numeric=True), pl.Series(column.name, np.array(cells)), None
    numbers = pl.Series(column.name, [cell if type(cell) in _NUMBERS else None for cell in cells], pl.Float64)
    mostly_numbers = 2 * numbers.count() > len(cells) - cells.count("")
    if column.name in options.as_text or not (column.numeric or mostly_numbers):
        counts_from = _day_zero(cells) if datetime in types or date in types else None
        return column, pl.Series(column.name, [_spelled(cell, counts_from) or None for cell in cells], pl.String), None
    texts = pl.Series(
        column.name, ["0" if type(cell) in _NUMBERS else _spelled(cell) or None for cell in cells], pl.String
    )
    marked = sample_of(texts.filter(texts.str.contains("[.,]"))).to_list()
    decimal = options.decimal or decimal_mark(marked, None)
    if decimal and not options.decimal:
        check_not_thousands(sample_of(texts).to_list(), decimal)
    return replace(column, numeric=True, decimal=decimal or "."), texts, numbers if numbers.count() else None


def _day_zero(cells: Sequence[Any]) -> datetime | None:
    """Elapsed time that is formatted as a time of day turns into dates after 24 hours. This is their day zero."""
    if not any(type(cell) is time for cell in cells):
        return None
    first = next(cell for cell in cells if isinstance(cell, date))
    return next((zero for zero in _DAYS_ZERO if 0 <= first.toordinal() - zero.toordinal() < 100), None)


def _spelled(cell: Any, day_zero: datetime | None = None) -> str:
    """A cell as the text from which the reader gets the same value back."""
    if isinstance(cell, str):
        return cell.strip()
    if day_zero and isinstance(cell, date):
        cell = (cell if isinstance(cell, datetime) else datetime.combine(cell, time())) - day_zero
    if isinstance(cell, date):  # Midnight comes as a date, and is spelled like the stamps around it.
        return (cell if isinstance(cell, datetime) else datetime.combine(cell, time())).isoformat(" ", "milliseconds")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _rows(sheet: Any, most: int | None = None) -> list[list[Any]]:
    """From the sheet's first row, so that lines count as users see them, and from its first column in use."""
    check_width(sheet.width)
    blank = [[""] * sheet.width] * (sheet.start or (0, 0))[0]
    rows: list[list[Any]] = sheet.to_python(nrows=most)
    return (blank + rows)[:most]


def _chosen_sheet(book: Any, options: Options) -> tuple[Any, Header, list[str]]:
    """The sheet that was asked for, or the one whose table dwarfs any other. Hidden ones are taken only by name."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    every = list(book.sheet_names)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    hidden = [repr(sheet.name) for sheet in sheets if sheet.name not in names]
    if options.sheet is not None:
        by_number = {str(number): name for number, name in enumerate(every, 1)}
        wanted = str(options.sheet)
        if wanted not in every and wanted not in by_number:
            raise RegimesError(f"There is no sheet {wanted!r}. {did_you_mean(wanted, every)}")
        names, hidden = [wanted if wanted in every else by_number[wanted]], []
    on_hidden = [f"Hidden sheets are read only if {option('sheet')} names them: {listed(hidden)}."] if hidden else []
    tables = []
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=False) for name in names):
        head = [[_spelled(cell) for cell in row] for row in _rows(sheet, HEAD_ROWS)]
        try:
            tables.append((sheet, find_header(head, replace(options, decimal=options.decimal or "."))))
        except RegimesError:
            if len(names) == 1 and not hidden:
                raise
    if not tables:
        raise RegimesError(" ".join([f"No sheet holds a table of numbers: {listed(names)}.", *on_hidden]))
    (largest, header), *others = sorted(tables, key=lambda table: -table[0].height)
    if others and is_rival(others[0][0].height, largest.height):
        sizes = listed([f"{sheet.name!r} ({sheet.height:,} rows)" for sheet, _ in tables])
        raise RegimesError(f"Several sheets hold tables: {sizes}. Choose one with {option('sheet')}.")
    return largest, header, [*([f"The sheet {largest.name!r} is read."] if len(names) > 1 else []), *on_hidden]


def is_rival(n_rows: int, of_largest: int) -> bool:
    """Whether a second table is too long to be a mere note on the largest."""
    return n_rows > min(50, of_largest / 5)
