"""Steps of preparation as a few words, such as `drop HR > 220`: what `--prepare` takes and the workbench records."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from regimes.density.rescaling import RESCALINGS, rescale
from regimes.recording import Recording, prepare
from regimes.runtime.errors import RegimesError, check_choice

MOST_VALUES = 200_000_000
SCALINGS = {"zscore": "z-scores", "minmax": "0 to 1", "robust": "normal scores of ranks"}
_USAGE = {
    "channels": 'channels HR "Wind Speed"',
    "rows": "rows 500 end",
    "times": 'times 90s "2024-05-17 09:50"',
    "rescale": "rescale zscore",
    "outliers": "outliers 6",
    "outlier-rows": "outlier-rows 6",
    "drop": "drop HR > 220",
    "replace": "replace HR > 220 with missing",
}


@dataclass(frozen=True)
class Step:
    """A call of one function of `regimes.recording.prepare`, with the words that spell it."""

    words: tuple[str, ...]
    title: str = field(repr=False, compare=False)
    function: Callable[..., Recording] = field(repr=False, compare=False)
    arguments: Mapping[str, Any] = field(repr=False, compare=False)

    @classmethod
    def of(cls, *words: str) -> Self:
        check_choice("A step of preparation", words[0] if words else "", _USAGE)
        return cls(words, *_meaning(words))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Words are parted by spaces. One that has a space stands in double quotes."""
        return cls.of(*next(csv.reader([text.strip()], delimiter=" ", skipinitialspace=True), []))

    @property
    def text(self) -> str:
        """What `parse` reads back."""
        csv.writer(line := io.StringIO(), delimiter=" ").writerow(self.words)
        return line.getvalue().removesuffix("\r\n")

    @property
    def keeps_rows(self) -> bool:
        return self.words[0] in ("channels", "rescale", "outliers", "replace")

    @property
    def keeps_channels(self) -> bool:
        """Whether the result has the same channels on the same scales."""
        return self.words[0] not in ("channels", "rescale")

    def arguments_for(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        """The function's arguments, for a recording that was read with these options of `regimes.read`."""
        dated = self.function is prepare.time_range and reading.get("date_order")
        return {**self.arguments, **({"date_order": reading["date_order"]} if dated else {})}

    def on(self, recording: Recording, reading: Mapping[str, Any]) -> Recording:
        rows = range(0 if self.function is prepare.choose_channels else recording.n_rows)
        if self.function is prepare.row_range:
            rows = rows[self.arguments.get("start") : self.arguments.get("stop")]
        if (size := len(rows) * len(recording.channels)) > MOST_VALUES:
            raise RegimesError(
                f"This step would hold {size:,} values in memory, and the limit is {MOST_VALUES:,}. "
                "First choose fewer channels, or a range given in rows."
            )
        return self.function(recording, **self.arguments_for(reading))


def prepared(recording: Recording, steps: Iterable[Step], reading: Mapping[str, Any]) -> Recording:
    """The recording after each step in turn. An error names its step."""
    for step in steps:
        try:
            recording = step.on(recording, reading)
        except RegimesError as error:
            raise RegimesError(f"{step.title}: {error}") from error
    return recording


def _meaning(words: tuple[str, ...]) -> tuple[str, Callable[..., Recording], dict[str, Any]]:
    """A step's title, function and arguments."""
    match words:
        case ("channels", *names):
            title = f"Keep {names[0]}" if len(names) == 1 else f"Keep {len(names):,} channels"
            return title, prepare.choose_channels, {"channels": names}
        case ("rows" | "times" as unit, start, stop):
            ends = {end: text for end, text in (("start", start), ("stop", stop)) if text not in ("start", "end")}
            span = f"from {ends.get('start', 'the start')} to {ends.get('stop', 'the end')}"
            if unit == "rows":
                return f"Keep rows {span}", prepare.row_range, {end: _row(text) for end, text in ends.items()}
            return f"Keep {span}", prepare.time_range, {end: _moment(text) for end, text in ends.items()}
        case ("rescale", scaling):
            check_choice("The scaling", scaling, RESCALINGS)
            return f"Rescale to {SCALINGS[scaling]}", rescale, {"scaling": scaling}
        case ("outliers" | "outlier-rows" as kind, text):
            spreads, whole_rows = _number(text, "The number of deviations"), kind == "outlier-rows"
            title = f"Drop {'rows' if whole_rows else 'values'} beyond {spreads:g} deviations"
            return title, prepare.drop_outliers, {"spreads": spreads, "whole_rows": whole_rows}
        case ("drop", *test) if condition := _condition(test):
            return f"Drop rows where {_in_words(condition)}", prepare.drop_where, {"condition": condition}
        case ("replace", *test, "with", text) if condition := _condition(test):
            arguments = {"condition": condition, "value": None if text == "missing" else _number(text, "The new value")}
            return f"Replace by {text} where {_in_words(condition)}", prepare.replace_where, arguments
    raise RegimesError(f"Cannot read the step {' '.join(words)!r}. Write it as in: {_USAGE[words[0]]}")


def _condition(words: list[str]) -> prepare.Condition | None:
    complete = len(words) == (2 if words[1:2] == ["missing"] else 3)
    return prepare.Condition(*words) if complete else None


def _in_words(condition: prepare.Condition) -> str:
    test = "is missing" if condition.value is None else f"{condition.operator} {condition.value}"
    return f"{condition.channel} {test}"


def _row(text: str) -> int:
    if not text.isdecimal():
        raise RegimesError(f"A row must be a whole number such as 12, not {text!r}.")
    return int(text)


def _number(text: str, title: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise RegimesError(f"{title} must be a number such as 0.5, not {text!r}.") from None


def _moment(text: str) -> str | float:
    """A bare number is seconds on the recording's own clock."""
    try:
        return float(text)
    except ValueError:
        return text
