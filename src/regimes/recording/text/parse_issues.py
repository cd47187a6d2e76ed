"""What was amiss in consecutive rows of a file, in a form that adds up."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from regimes.recording.options import option
from regimes.recording.text.numbers import stray_note
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError


class RowCount(NamedTuple):
    """How many rows, and the first of them."""

    total: int = 0
    first: int = 0

    @classmethod
    def of(cls, rows: Ints) -> Self:
        return cls(len(rows), int(rows[0])) if len(rows) else cls()

    def then(self, other: "RowCount", start: int) -> "RowCount":
        return RowCount(self.total + other.total, self.first if self.total else start + other.first)


@dataclass(frozen=True)
class ParseIssues:
    """The rows of some lines that were left out or could not be parsed. Those of consecutive lines add with `+`."""

    n_rows: int = 0
    """The rows of the file, with those that hold no data."""
    n_kept: int = 0
    data_stop: int = 0
    """The row after the last with data."""
    remarks: RowCount = field(default_factory=RowCount)
    overlong: RowCount = field(default_factory=RowCount)
    headings: RowCount = field(default_factory=RowCount)
    strays: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each numeric column with other text in it: how many cells, and the first."""

    def __add__(self, later: "ParseIssues") -> "ParseIssues":
        strays = dict(self.strays)
        for name, (count, example) in later.strays.items():
            earlier, example = strays.get(name, (0, example))
            strays[name] = earlier + count, example
        return ParseIssues(
            self.n_rows + later.n_rows,
            self.n_kept + later.n_kept,
            self.n_rows + later.data_stop if later.n_kept else self.data_stop,
            self.remarks.then(later.remarks, self.n_rows),
            self.overlong.then(later.overlong, self.n_rows),
            self.headings.then(later.headings, self.n_rows),
            strays,
        )

    def notes(self, first_line: int, width: int, timed: bool = True) -> list[str]:
        """Notes on a whole table, whose first row is on `first_line`. Issues that would spoil it are refused."""
        if self.headings.total and self.data_stop > self.headings.first:
            line = self.headings.first + first_line
            raise RegimesError(
                f"A table with other column names starts on line {line:,}. Read it with --header-line {line}, "
                f"or the table above it with --last-line {line - 1} (header_line= or last_line= in regimes.read)."
            )
        notes = []
        count, row = self.overlong
        if count > max(3, 0.05 * self.n_kept):
            raise RegimesError(
                f"{count:,} rows have more fields than the table's {width} column(s), the first on line "
                f"{row + first_line:,}. Check {option('separator')}, or give --last-line if another table starts there."
            )
        if count:
            notes.append(
                f"{count:,} row(s) have too many fields, the first on line {row + first_line:,}. "
                "Their values count as missing."
            )
        count, row = self.remarks
        if count:
            notes.append(
                f"{count:,} row(s) hold only words or totals and are skipped, the first on line {row + first_line:,}."
            )
        notes += [stray_note(name, *found) for name, found in self.strays.items()]
        if not timed and (count := self.data_stop - self.n_kept):
            notes.append(f"{count:,} row(s) without data lie among the others, and do not count as samples.")
        return notes
