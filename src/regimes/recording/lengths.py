"""Lengths as users give them: a count of rows, or a duration."""

from datetime import timedelta
from typing import TypeAlias

from regimes.runtime.errors import check_count

Length: TypeAlias = int | str | timedelta


def rows_in(length: Length, rate: float | None, setting: str) -> int:
    """The number of rows in `length`, at least 1. `setting` names it in errors."""
    rows = int(length) if isinstance(length, str) and length.isdigit() else length
    check_count(setting, rows)
    assert not isinstance(rows, str | timedelta)
    return rows
