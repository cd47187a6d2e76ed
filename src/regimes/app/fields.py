"""The settings that the forms offer, under the names that the library and the command give them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from regimes.app.entries import count, number
from regimes.recording.options import option
from regimes.runtime.errors import check_choice
from regimes.settings import biclusts
from regimes.settings.declaration import Setting
from regimes.settings.methods import DRIFT, FIND, SEGMENT

_DECIMAL_COMMA = re.compile(r"^([-+]?\d+),(\d\d?|0+)$")


def _text(text: str, title: str) -> str:
    return text


def _length(text: str, title: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _columns(text: str, title: str) -> list[str]:
    """The reader parts an entry at its commas only if no column has that whole name."""
    return [part.strip() for part in text.split(";") if part.strip()]


def _names(text: str, title: str) -> list[str]:
    return [part.strip() for part in re.split("[,;]", text) if part.strip()]


def _marks(text: str, title: str) -> list[str]:
    """A comma parts two marks, unless it can be the decimal comma of one, as in -9999,0 or 6553,5."""
    entries = (_DECIMAL_COMMA.sub(r"\1.\2", part.strip()) for part in re.split(r";|,\s", text))
    return [mark.strip() for entry in entries for mark in entry.split(",") if mark.strip()]


def flag(text: str, title: str) -> bool:
    return text == "yes"


@dataclass(frozen=True)
class Field:
    title: str
    parse: Callable[[str, str], Any] = _text
    hint: str = ""
    choices: tuple[str, ...] = ()
    advanced: bool = False
    unset: str = "auto"
    """What a default of None means."""

    def value_of(self, text: str) -> Any:
        if self.choices:
            check_choice(self.title, text, self.choices)
        return self.parse(text, self.title)


def as_text(value: Any) -> str:
    """A setting as it is typed."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _choice(title: str, choices: str, hint: str = "", advanced: bool = True) -> Field:
    return Field(title, hint=hint, choices=tuple(choices.split()), advanced=advanced)


_PARSERS = {"count": count, "seed": count, "number": number, "length": _length, "switch": flag, "names": _names}


def fields_of(settings: Mapping[str, Setting]) -> dict[str, Field]:
    """The form's fields for a method's settings."""
    return {
        name: Field(
            each.label,
            _PARSERS.get(each.kind, _text),
            each.help,
            ("no", "yes") if each.kind == "switch" else each.choices,
            each.advanced,
            each.unset,
        )
        for name, each in settings.items()
        if each.kind != "special"
    }


PER_CHANNEL = fields_of({name: SEGMENT["scan"][name] for name in biclusts.PER_CHANNEL})

READING = {
    "time": Field("Time column", _columns, "A name, DATE; TIME for two columns, or none."),
    "time_unit": _choice("Time unit", "ns us ms s min h d", advanced=False),
    "time_format": Field("Time format", hint="In strptime's codes, such as %d.%m.%Y %H:%M."),
    "rate": Field("Rows a second", number),
    "series": Field("Series column", _columns, "In a long table, the column that names each row's sensor; or none."),
    "by": Field(
        "Split by", _columns, "The column that names each row's engine or person: each is a recording.", unset="none"
    ),
    "na_values": Field("Missing marks", _marks, "Numbers or words that mean missing, as -9999; 65535."),
    "date_order": _choice("Date order", "dmy mdy ymd", advanced=False),
    "timezone": Field("Time zone", hint="Such as Europe/Lisbon."),
    "sheet": Field("Sheet", hint="By name, or by number from 1; or a file in a zip archive."),
    "variable": Field("Variables", _columns, "The arrays to take from a MATLAB, HDF5, JSON or .npz file."),
    "header_line": Field("Header line", count, "From 1; 0 if there is none."),
    "last_line": Field("Last line", count, "Where something else follows the table."),
    "separator": Field("Separator", hint="A character, tab or space."),
    "decimal": _choice("Decimal mark", ". ,", advanced=False),
    "encoding": Field("Encoding", hint="Such as gbk."),
    "channels": Field("Only columns", _columns, "As A; B; C."),
    "exclude": Field("Not columns", _columns, "As A; B; C."),
}


_LABELS = {name: each.label for kind in (FIND, SEGMENT, DRIFT) for own in kind.values() for name, each in own.items()}
# Users' own names stand in quotes. A setting whose name is a plain word is surely meant only at the start.
_NAMED = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|^[a-z_]+(?= (?:must|cannot|is|has|\())|(?<![\w.-])[a-z]+(?:_[a-z]+)+\b(?!\.\w)"""
)


def in_page_words(message: str) -> str:
    """A message that names the page's fields, in place of the command's options and Python's parameters."""
    for name, field in READING.items():
        message = message.replace(option(name), f"“{field.title}”, under “How to read” in Data")
    return _NAMED.sub(lambda word: f"“{_LABELS[word[0]]}”" if word[0] in _LABELS else word[0], message)
