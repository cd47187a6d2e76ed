"""Named columns as a format delivers them, before any is chosen as the clock or as a channel."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.text.parse_issues import ParseIssues
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError, did_you_mean


class NoRowsError(RegimesError):
    """There is a header at most."""


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    index: tuple[str, ...] = ()
    """Columns that label the rows: the first choice for the clock, and never channels."""
    named: bool = True
    """Whether the names are the user's."""
    source_rows: Ints | None = None
    first_line: int | None = None
    """The line of the file, from 1, that holds source row 0."""
    rate: float | None = None
    """The rate, where the file states it."""
    start: datetime | None = None
    """The time of the file's first row, where it states one. With the rate, it stands in for a clock."""
    unchosen: tuple[str, ...] = ()
    """Columns that are channels only if they are asked for."""
    all_signals: bool = False
    """Whether the format promises signals, so that a clean ramp is no counter."""
    issues: ParseIssues | None = None
    """What was amiss in its text."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Columns that the format knows to be no measurements, with the reason. They are channels only if asked for."""
    annotations: pl.DataFrame | None = None
    """As `Recording.annotations`."""
    time: pl.Series | None = None
    """Set once the columns are typed and the clock is read: each row's time, or empty if there is no clock."""

    def take(self, rows: Ints | slice) -> "Table":
        """Only these rows, which keep their times and their places in the file."""
        places = np.arange(self.frame.height) if self.source_rows is None else self.source_rows
        time = self.time[rows] if self.time is not None and len(self.time) else self.time
        return replace(self, frame=self.frame[rows], source_rows=places[rows], time=time)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Trimmed names, with x0, x1, … for empty ones, and _2, _3, … after repeated ones."""
    trimmed = [" ".join(name.split()) for name in names]
    # Polars would take these for patterns that select columns.
    trimmed = [f"{name}_" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name for name in trimmed]
    taken, seen = set(trimmed), set[str]()
    copies: dict[str, int] = {}
    distinct = []
    for position, given in enumerate(trimmed):
        name = stem = given or f"x{position}"
        while name in seen or (name != given and name in taken):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        seen.add(name)
        distinct.append(name)
    return distinct


def resolve_names(
    wanted: Sequence[str], known: Collection[str], kind: str = "column", strict: bool = True
) -> list[str]:
    """The known names that were asked for. An entry that is no name itself may list several, with commas."""
    available = set(known)
    names = [
        name
        for entry in wanted
        for name in ([entry] if entry in available else [" ".join(part.split()) for part in entry.split(",")])
    ]
    for name in names:
        if strict and name not in available:
            raise RegimesError(f"There is no {kind} {name!r}. {did_you_mean(name, known)}")
    return [name for name in dict.fromkeys(names) if name in available]


def check_columns(found: Collection[str], expected: Collection[str], exactly: bool = True) -> None:
    """Refuse a part of a recording that lacks an `expected` column or, with `exactly`, has another."""
    lacking, extra = sorted(set(expected) - set(found)), sorted(set(found) - set(expected))
    if lacking or (extra and exactly):
        cause = f"lacks {listed(lacking)}" if lacking else f"also has {listed(extra)}"
        raise RegimesError(
            f"The parts of a recording need the same columns, but this one {cause}. Give them as separate files."
        )
