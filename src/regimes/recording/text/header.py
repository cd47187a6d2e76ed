"""Find the table in the first rows of a grid of cells, be it text or a spreadsheet.

The rule: the last rows of the head show what each column holds. The table starts where rows begin to look like those,
and its header is the nearby row above that names the most columns.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from functools import cache
from itertools import pairwise

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import NoRowsError, distinct_names
from regimes.recording.columns.units import is_unit
from regimes.recording.options import Options, check_width, option
from regimes.recording.text import preamble
from regimes.recording.text.numbers import check_not_thousands, decimal_mark, is_long_integer, is_missing, is_number
from regimes.recording.time.numeric_clocks import names_time
from regimes.recording.time.stamps import is_stamp, is_time_of_day
from regimes.runtime.errors import RegimesError

HEAD_ROWS = 1000
"""The table must start within this many rows."""
_OPENS_WITH_DIGIT = re.compile(r"(?m)^-?\d")


class _Cell(Enum):
    BLANK = auto()
    MISSING = auto()
    NUMBER = auto()
    TIME = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Column:
    name: str
    numeric: bool = False
    """Whether the head shows numbers. Other columns are read as text, and judged once they are whole."""
    timed: bool = False
    """Whether the head shows dates or times of day."""
    decimal: str | None = None
    """None if the head does not show it."""
    whole: bool = False
    """Whether it holds integers too long for a float."""
    unit: str = ""


@dataclass(frozen=True)
class Header:
    columns: tuple[Column, ...]
    start: int
    """The first row of data in the grid."""
    named: bool
    index: tuple[str, ...]
    notes: tuple[str, ...] = ()
    rate: float | None = None
    start_time: datetime | None = None
    """With `rate`, what the lines above the table state about its times."""

    @property
    def units(self) -> dict[str, str]:
        return {column.name: column.unit for column in self.columns if column.unit}


def find_header(rows: Sequence[Sequence[str]], options: Options, usual_decimal: str | None = None) -> Header:
    """The columns of the table among these rows of stripped cells, and the row at which its data starts."""
    grid = _Grid(rows, options)
    if options.header_line:
        names_row: int | None = options.header_line - 1
        start = grid.start(options.header_line)
    else:
        start = grid.start(grid.last_heading())
        names_row = None if options.header_line == 0 else grid.names_row(start)
        if names_row is None and options.header_line is None and grid.is_numbered_header(start):
            names_row, start = start, start + 1
    above = [rows[row] for row in range(start) if row != names_row]
    rate = preamble.stated_rate(above)
    start_time = preamble.stated_start(above, options.date_order) if rate or options.rate else None
    if stated := preamble.start_and_rate_rows(rows[start : start + 3]):
        (start_time, rate), start = stated, start + 2
    elif rate and preamble.counts_samples(rows[start : start + 2]):
        start += 1
    # A line that lists one column may look like a header for all.
    listed_names = None if options.header_line is not None else preamble.stated_names(rows[:start], grid.used[-1] + 1)
    if listed_names and names_row is not None and preamble.stated_names(above, grid.used[-1] + 1) is None:
        names_row = None
    names, units, index = [""] * grid.width, [""] * grid.width, False
    units_row = groups_row = None
    if names_row is not None:
        names, index = grid.aligned(names_row)
        names, groups_row = grid.grouped(names, names_row)
        units_row = next((row for row in range(names_row + 1, start) if grid.is_units(row)), None)
        if units_row is not None:
            units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) for cell in grid.aligned(units_row)[0]]
    elif listed_names:
        names[: len(listed_names)] = listed_names
    if units_row is None:
        units = preamble.stated_units(above, len(names)) or units
    skipped = sum(any(rows[row]) for row in range(start) if row not in (names_row, units_row, groups_row))
    notes = [f"{skipped} line(s) above the data are skipped."] if skipped else []
    if names_row is not None and (nameless := [f"x{at}" for at in grid.valued if not names[at] and (at or not index)]):
        notes.append(f"The header has no name for {listed(nameless)}.")
    names = distinct_names(["index", *names[1:]] if index else names)
    columns = grid.columns(names, units + [""] * len(names), start, usual_decimal)
    columns = tuple(replace(each, numeric=False) if each.name in options.as_text else each for each in columns)
    named = names_row is not None or listed_names is not None
    return Header(columns, start, named, tuple(names[:1]) if index else (), tuple(notes), rate, start_time)


class _Grid:
    """The head's cells, and what the body of the table holds in each column."""

    def __init__(self, rows: Sequence[Sequence[str]], options: Options) -> None:
        self.rows, self.options = rows, options
        check_width(max(map(len, rows), default=0))
        self.kinds = cache(lambda row: [self._kind(cell) for cell in rows[row]])
        self._fit = cache(self._count_fits)
        if (options.header_line or 0) >= len(rows) > 0:
            raise RegimesError(f"There is no data below the line that is given as {option('header_line')}.")
        filled = [row for row in range(options.header_line or 0, len(rows)) if any(rows[row])]
        if not filled:
            raise NoRowsError("The file is empty.")
        last = filled[-max(8, min(60, 20_000 // max(map(len, rows)))) :]
        values = {row: sum(kind in (_Cell.NUMBER, _Cell.TIME) for kind in self.kinds(row)) for row in last}
        if not any(values.values()):
            if len(filled) == 1:
                raise NoRowsError("There are no rows of data, only one line of text.")
            raise RegimesError(
                f"There are no rows of numbers in the first {len(rows):,} line(s). "
                f"If this is a table, give {option('separator')} or --encoding."
            )
        weights = Counter[int]()
        for row, count in values.items():
            weights[len(rows[row])] += count
        self.width = weights.most_common(1)[0][0]
        last = [row for row in last if len(rows[row]) == self.width and values[row]]
        typical = sorted(values[row] for row in last)[len(last) * 3 // 4]
        self.body = [row for row in last if 2 * values[row] > typical]
        self.holds = [_commonest(kinds) for kinds in zip(*map(self.kinds, self.body), strict=True)]
        self.used = [column for column, kind in enumerate(self.holds) if kind != _Cell.BLANK]
        self.valued = [column for column in self.used if self.holds[column] in (_Cell.NUMBER, _Cell.TIME)] or self.used

    def _kind(self, cell: str) -> _Cell:
        if cell.removeprefix("-").replace(".", "", 1).isdecimal() or is_number(cell):
            return _Cell.NUMBER
        if is_missing(cell, self.options.na_values):
            return _Cell.MISSING if cell else _Cell.BLANK
        return _Cell.TIME if is_stamp(cell) or is_time_of_day(cell) else _Cell.TEXT

    def _count_fits(self, row: int) -> tuple[int, int]:
        """How many of the row's cells hold a value where the body does, and how many something else."""
        kinds = self.kinds(row)
        present = [column for column in self.valued if column < len(kinds)]
        fits = sum(kinds[column] == self.holds[column] for column in present)
        return fits, sum(kinds[column] not in (_Cell.BLANK, _Cell.MISSING) for column in present) - fits

    def _is_data(self, row: int) -> bool:
        fits, misfits = self._fit(row)
        kinds = self.kinds(row)
        if not fits or 2 * len(kinds) <= self.valued[-1] + 1:
            return False
        first = self.valued[0]
        if first < len(kinds) and kinds[first] == self.holds[first]:
            return fits >= misfits or (self.holds[first] == _Cell.TIME and len(kinds) == self.width)
        return fits > 2 * misfits and not (misfits and self.holds[first] == _Cell.TIME)

    def _could_name(self, row: int) -> bool:
        kinds = self.kinds(row)
        words = sum(kind == _Cell.TEXT for kind in kinds)
        lone = len(self.used) == 2 and (kinds[:1] == [_Cell.BLANK] or len(kinds) == self.width - 1 == 1)
        enough = 2 * words > len(self.used) or (lone and words == 1 and not re.search(r"[ @]", "".join(self.rows[row])))
        return enough and not self._is_data(row) and any(map(str.isalnum, "".join(self.rows[row])))

    def last_heading(self) -> int:
        """The header of the body, where a smaller table or a block of numeric settings lies above it; else 0."""
        rows = self.rows
        worded = [row for row in range(self.body[0]) if not _OPENS_WITH_DIGIT.search("\n".join(rows[row][:20]))]
        first_seen = {tuple(rows[row]): row for row in reversed(worded)}
        for row in sorted(first_seen.values(), reverse=True):
            if row and len(rows[row]) >= self.width - 1 and self._could_name(row) and not self.is_units(row):
                earlier = [other for other in range(row) if any(rows[other]) and self._is_data(other)]
                other_width = all(len(rows[other]) != self.width for other in earlier)
                small = 0 < len(earlier) < (len(rows) - row) / (1 if other_width else 5)
                if small and (other_width or (self.names_row(earlier[0]) is not None and not any(rows[row - 1]))):
                    return row
        return 0

    def start(self, first: int) -> int:
        """The first row of data, from row `first` on."""
        rows = self.rows
        for row in range(first, len(rows)):
            if not self._is_data(row):
                continue
            # Numbers in a preamble have the header below them. A header that is only repeated does not count.
            below = range(row + 1, min(row + 12, len(rows) - 1))
            later = [other for other in below if self._could_name(other) and rows[other] not in rows[first:row]]
            later = [other for other in later if len(rows[other]) >= self.width - 1 and self._is_data(other + 1)]
            above = self.names_row(row)
            if first or not later or (above is not None and self._score(above) >= max(map(self._score, later))):
                break
        else:
            raise RegimesError(f"No table of numbers was found. Give the header's line with {option('header_line')}.")
        while row > first and (self._is_hole(row - 1) or self._is_spoilt(row - 1)):
            row -= 1
        return row

    def _is_hole(self, row: int) -> bool:
        """Whether the row has only words such as NaN where values belong."""
        cells = self.rows[row]
        if len(cells) != self.width or self._fit(row) != (0, 0):
            return False
        return any(map(str.isalpha, "".join(cells[column] for column in self.valued)))

    def _is_spoilt(self, row: int) -> bool:
        """Whether the row, right below the names, is data with one stray word."""
        fits, misfits = self._fit(row)
        if not row or misfits != 1 or len(self.rows[row]) != self.width or not self._could_name(row - 1):
            return False
        return fits > 0 or bool(re.search(r"(^|\s)-?\d+[.,]\d", " ".join(self.rows[row])))

    def names_row(self, start: int) -> int | None:
        """Of the rows just above the data, the one that names the most columns; the nearest of equals."""
        above = [row for row in range(start) if any(self.rows[row])][::-1]
        # Some loggers put a row of details for each of many properties between the names and the data.
        full = next((rank for rank, row in enumerate(above) if len(self.rows[row]) != self.width), len(above))
        near = above[: max(5, min(full, 30) if self.width > 2 else 0)]
        candidates = [row for row in near if self._could_name(row) and not self._states_rate(row)]
        if not candidates and above and self.width > 2 and len(self.rows[above[0]]) == self.width:
            filled = all(self.rows[above[0]][column] for column in self.used[1:])
            return above[0] if filled and not self._states_rate(above[0]) else None
        best = max(candidates, key=self._score, default=None)
        # A full set of names right above the data ends a block of settings, whose own rows may look like names.
        if best is not None and candidates[0] == above[0] and not self.is_units(above[0]):
            names = {cell for column, cell in enumerate(self.rows[above[0]]) if column in self.used and cell}
            if len(names) == len(self.used) and any(self._fit(row)[0] for row in range(best + 1, above[0])):
                return above[0]
        return best

    def _states_rate(self, row: int) -> bool:
        """Whether the row is a statement such as "Sampling rate: 256", split at its spaces."""
        return _Cell.NUMBER in self.kinds(row) and preamble.stated_rate([self.rows[row]]) is not None

    def _score(self, row: int) -> float:
        cells, kinds = self.rows[row], self.kinds(row)
        words = {cell for cell, kind in zip(cells[: self.width], kinds, strict=False) if kind == _Cell.TEXT}
        score = min(len(words), len(self.used)) + 0.5 * any(map(names_time, words))
        strays = sum(map(bool, cells[self.width :])) + sum(kind in (_Cell.NUMBER, _Cell.TIME) for kind in kinds)
        return (score - strays) * (0.4 if self.is_units(row) and row and self._could_name(row - 1) else 1)

    def is_units(self, row: int) -> bool:
        cells = [cell for cell in self.rows[row] if cell]
        units = sum(map(is_unit, cells))
        return units > len(cells) / 2 and any(map(str.isalnum, "".join(cells) + ("1" if "%" in cells else "")))

    def is_numbered_header(self, row: int) -> bool:
        """Whether a first row of numbers is a header: "0,1,2" above other numbers, or "t,400,410"."""
        cells = list(self.rows[row])
        if row + 1 >= len(self.rows) or len(cells) < 2:
            return False
        if self.kinds(row)[0] == _Cell.TEXT and self.holds[0] != _Cell.TEXT:
            return not re.search(r"\d", cells[0]) and len(set(cells)) == len(cells)
        numbers = cells if cells[0] else cells[1:]
        counts = any(numbers == [str(first + step) for step in range(len(numbers))] for first in (0, 1))
        below = [cell for other in self.body if other != row for cell in self.rows[other]]
        return counts and (not cells[0] or sum("." in cell or "," in cell for cell in below) > len(below) / 2)

    def aligned(self, row: int) -> tuple[list[str], bool]:
        """A header row's cells, one for each column, and whether the first column holds row names."""
        cells = list(self.rows[row])
        if cells[0] in ("#", "%") and len(cells) > self.width:
            del cells[0]
        cells[0] = re.sub(r"^(#+|%|//)\s*(?=\S)", "", cells[0])
        # The last names may be empty for want of one at the start, if the row is short or the time's name is early.
        early = names_time(cells[0]) and self.holds[:2] == [_Cell.NUMBER, _Cell.TIME]
        shifted = len(cells) < self.width or early
        while len(cells) > (1 if shifted else self.width) and not re.search(r"\w", cells[-1]):
            cells.pop()
        if len(cells) == self.used[-1]:
            # A stamp that a space splits has one name for two columns.
            split = [left for left, right in pairwise(self.used) if self.holds[left] == self.holds[right] == _Cell.TIME]
            if split:
                cells.insert(split[0] + 1, f"{cells[split[0]]} (time)")
            elif early or self._first_labels_rows():
                cells.insert(0, "")
        if len(cells) <= self.used[-1] and row == self.names_row(row + 1):
            self._refuse_split_numbers(len(cells))
        cells += [""] * (self.width - len(cells))
        return cells, not cells[0] and 0 in self.used and (early or self._first_labels_rows())

    def grouped(self, names: list[str], row: int) -> tuple[list[str], int | None]:
        """Repeated names such as X, Y, X, Y, led by their groups from a row just above, and that row."""
        counts = Counter(filter(None, names))
        repeated = [column for column, name in enumerate(names) if counts[name] > 1]
        for above in range(row - 1, max(row - 4, -1), -1) if repeated else ():
            # A merged cell has its text in its first column only.
            groups = [*self.rows[above], *[""] * len(names)]
            for column in range(1, len(names)):
                groups[column] = groups[column] or groups[column - 1]
            longer = {column: f"{groups[column]} {names[column]}" for column in repeated if groups[column]}
            if len(set(longer.values())) == len(repeated) and len(self.rows[above]) > repeated[-1] / 2:
                return [longer.get(column, name) for column, name in enumerate(names)], above
        return names, None

    def _first_labels_rows(self) -> bool:
        cells = [self.rows[row][0] for row in self.body if self._is_data(row)]
        if self.holds[0] != _Cell.NUMBER:
            return self.holds[0] == _Cell.TIME or len(set(cells)) == len(cells)
        numbers = [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]+\.?[0-9]*", cell)]
        return bool(numbers) and all(left < right for left, right in pairwise(numbers))

    def _refuse_split_numbers(self, n_names: int) -> None:
        cells = [self.rows[row][column] for row in self.body for column in self.valued]
        if not any("." in cell and is_number(cell) for cell in cells):
            raise RegimesError(
                f"The header has {n_names} name(s), but the rows have {self.used[-1] + 1} fields. If they are one "
                f"column with decimal commas, give {option('separator')} ';'. To take each field as a column, "
                "give --header-line 0."
            )

    def columns(self, names: list[str], units: list[str], start: int, usual: str | None) -> tuple[Column, ...]:
        rows = self.rows[start : start + max(8, 50_000 // self.width)]
        numeric = [column for column in self.used if self.holds[column] == _Cell.NUMBER]
        cells = {column: [row[column] for row in rows if column < len(row)] for column in numeric}
        given = self.options.decimal
        shared = given or decimal_mark((cell for row in zip(*cells.values(), strict=False) for cell in row), usual)
        columns = []
        for column, name in enumerate(names):
            own = cells.get(column, [])
            decimal = given or decimal_mark(own, shared) or shared
            if decimal and not given:
                check_not_thousands(own, decimal)
            timed = column < self.width and self.holds[column] == _Cell.TIME
            whole = any(map(is_long_integer, own[:20]))
            unit = "" if units[column] in ("-", "1") else units[column]
            columns.append(Column(name, column in cells, timed, decimal, whole, unit))
        return tuple(columns)


def _commonest(kinds: Sequence[_Cell]) -> _Cell:
    counts = Counter(kinds)
    best = max((_Cell.NUMBER, _Cell.TIME, _Cell.TEXT), key=lambda kind: counts[kind])
    return best if counts[best] else _Cell.MISSING if counts[_Cell.MISSING] else _Cell.BLANK
