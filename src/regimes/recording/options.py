"""What users can say about how to read a recording, and the limits on what is read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from regimes.runtime.errors import RegimesError, check_choice, check_count, check_number

MAX_COLUMNS = 20_000
MAX_FIELD = 100_000
MAX_NESTING = 32

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def option(name: str) -> str:
    """An option's name, for a message that may be read in a terminal or in Python."""
    return f"--{name.replace('_', '-')} ({name}= in regimes.read)"


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise RegimesError(
            f"There are {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give time steps as rows and channels as columns."
        )


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise RegimesError(f"Its contents are nested over {MAX_NESTING} levels deep, which is the limit.")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `regimes.read`, checked. Each is worked out from the data unless it is given."""

    time: Sequence[str] = ()
    time_unit: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    date_order: str | None = None
    rate: float | None = None
    channels: Sequence[str] = ()
    exclude: Sequence[str] = ()
    as_text: Sequence[str] = ()
    series: Sequence[str] = ()
    by: Sequence[str] = ()
    na_values: Sequence[str] = ()
    sheet: str | None = None
    variable: Sequence[str] = ()
    header_line: int | None = None
    last_line: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("time", "channels", "exclude", "as_text", "series", "by", "na_values", "variable"):
            object.__setattr__(self, name, _as_texts(getattr(self, name)))
        choices = {"time_unit": tuple(SECONDS_IN), "date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                check_choice(option(name), getattr(self, name), allowed)
        if self.rate is not None:
            check_number(option("rate"), self.rate, 1e-9, 1e12)
        if self.header_line is not None:
            check_count(option("header_line"), self.header_line, at_least=0)
        if self.last_line is not None:
            check_count(option("last_line"), self.last_line, at_least=(self.header_line or 0) + 1)
        if self.time_format is not None and "%" not in str(self.time_format):
            raise RegimesError(f"{option('time_format')} takes codes like %d.%m.%Y %H:%M, not {self.time_format!r}.")
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise RegimesError(f"{option('separator')} is one character, 'tab' or 'space', not {separator!r}.")
            object.__setattr__(self, "separator", separator)
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError):
                raise RegimesError(
                    f"There is no time zone {self.timezone!r}. Give a name such as 'Europe/Lisbon' or 'UTC'."
                ) from None


def _as_texts(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)
