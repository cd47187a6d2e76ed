"""What the small variables beside an array say about it: its rate, its start, and its columns' names and units."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]

_RATE = re.compile(r"(fs|sf|sr|srate|sfreq|fsample|fsamp|rate|(sampl(e|ing)|samp|frame)(rate|freq|frequency))(hz)?")
_PERIOD = re.compile(r"dt|deltat|sampl(e|ing)(interval|period)")
_START = re.compile(r"t0|(recording)?start(date)?(time|date)?(stamp)?(utc)?")
_UNITS = re.compile(r"unit|dimension")
_NAMES = re.compile(r"name|label|chan|col|header|electrode|sensor|title")
_DATENUMS = (719_529, 767_011)  # MATLAB's days from the year 0: 1970 to 2100
_EPOCH_SECONDS = (6.3e8, 4.1e9)


def rate_in(name: str, value: Any) -> float | None:
    """The rows a second, if a variable with this name and value states them."""
    word = _letters(name)
    if not (_RATE.fullmatch(word) or _PERIOD.fullmatch(word)) or np.size(value) > 1000:
        return None
    try:
        (stated,) = np.unique(np.asarray(value).astype(str))  # It may be repeated for each channel.
        number = float(stated.lower().removesuffix("hz"))
    except ValueError:
        return None
    return None if not 1e-9 < number < 1e12 else number if _RATE.fullmatch(word) else 1 / number


def is_datenum(array: Array) -> bool:
    return array.dtype.kind == "f" and bool(_DATENUMS[0] <= np.nanmin(array) <= np.nanmax(array) <= _DATENUMS[1])


def stamps_of_datenums(days: Array) -> Array:
    """A double resolves such a date to 10 µs, so slower clocks are rounded to the millisecond."""
    grain = 1000 if days.size < 2 or np.nanmedian(np.abs(np.diff(days))) * 86400 > 0.1 else 10
    return np.asarray((np.round((days - _DATENUMS[0]) * 86400e6 / grain) * grain).astype("M8[us]"))


class Details:
    """The variables that belong to one array: those of its own struct or group, and then of the ones around it."""

    def __init__(self, variables: Mapping[str, Array], array: str, rivals: Collection[str]) -> None:
        """`rivals` are the other arrays that could be a recording. What lies nearer to one of them is theirs."""
        self._words = set(_words(array.rpartition(".")[2]))
        reach = {name: _shared_depth(name, array) for name in variables if name != array}
        theirs = {
            ".".join(parts[:depth])
            for parts in (rival.split(".") for rival in rivals)
            for depth in range(_shared_depth(".".join(parts), array) + 1, len(parts) + 1)
        }
        own = [name for name in reach if theirs.isdisjoint(_groups_around(name))]
        self.variables = {name: variables[name] for name in sorted(own, key=lambda name: -reach[name])}
        self._reach = reach

    def rates(self) -> dict[str, float]:
        """The nearest that are stated. A name such as `fs_emg` counts for the array `emg`."""
        found: dict[tuple[int, bool], dict[str, float]] = {}
        for name, value in self.variables.items():
            words = _words(name.rpartition(".")[2])
            named = rate_in("".join(word for word in words if word not in self._words), value)
            if rate := rate_in("".join(words), value) or named:
                found.setdefault((self._reach[name], not self._words.isdisjoint(words)), {})[name] = rate
        return found[max(found)] if found else {}

    def start(self) -> datetime | None:
        for name, value in self.variables.items():
            if value.size == 1 and _START.fullmatch(_letters(name.rpartition(".")[2])):
                with suppress(ValueError):
                    return _moment(value.reshape(()))
        return None

    def names(self, count: int) -> list[str] | None:
        texts = {name: texts for name, texts in self._texts(count).items() if not _UNITS.search(name)}
        likely = [each for name, each in texts.items() if _NAMES.search(name)]
        distinct = [each for each in (*likely, *(texts.values() if count > 1 else ())) if len(set(each)) == count]
        return next(iter(distinct + likely), None)

    def units(self, count: int) -> list[str] | None:
        """One for each column, or the same for all."""
        stated = [*self._texts(count).items(), *((name, texts * count) for name, texts in self._texts(1).items())]
        return next((texts for name, texts in stated if _UNITS.search(name) and "time" not in name), None)

    def _texts(self, count: int) -> dict[str, list[str]]:
        return {
            name.rpartition(".")[2].lower(): [text.strip() for text in value.ravel().tolist()]
            for name, value in reversed(self.variables.items())
            if value.dtype.kind == "U" and value.size == count
        }


def _moment(value: Array) -> datetime:
    if value.dtype.kind in "UM":
        return datetime.fromisoformat(str(value))
    if is_datenum(value):
        return _moment(stamps_of_datenums(value))
    if value.dtype.kind in "iuf" and _EPOCH_SECONDS[0] < value < _EPOCH_SECONDS[1]:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(value))
    raise ValueError(value)


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _groups_around(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:depth]) for depth in range(1, len(parts))]


def _shared_depth(name: str, other: str) -> int:
    pairs = list(zip(name.split("."), other.split("."), strict=False))
    return next((depth for depth, (one, two) in enumerate(pairs) if one != two), len(pairs))
