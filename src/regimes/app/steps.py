"""Steps of preparation, from the form that describes one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from regimes.app.entries import Entries, count, number
from regimes.density.rescaling import rescale
from regimes.presentation.summary import counted
from regimes.recording import Recording, prepare
from regimes.runtime.errors import RegimesError, check_choice

MOST_VALUES = 200_000_000
STEPS = {
    "channels": "Choose channels",
    "range": "Choose a range",
    "scaling": "Rescale",
    "outliers": "Drop outliers",
    "drop": "Drop rows by a condition",
    "replace": "Replace by a condition",
}
SCALINGS = {"zscore": "z-scores", "minmax": "0 to 1", "robust": "normal scores of ranks"}


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    function: Callable[..., Recording]
    arguments: Mapping[str, Any]

    def on(self, recording: Recording) -> Recording:
        if (size := self._values_held(recording)) > MOST_VALUES:
            raise RegimesError(
                f"This step would hold {size:,} values in memory, and the limit is {MOST_VALUES:,}. "
                "First choose fewer channels, or a range given in rows."
            )
        return self.function(recording, **self.arguments)

    @property
    def comparable(self) -> bool:
        """Whether the result has the same channels on the same scales."""
        return self.function not in (prepare.choose_channels, rescale)

    def _values_held(self, recording: Recording) -> int:
        rows = range(0 if self.function is prepare.choose_channels else recording.n_rows)
        if self.function is prepare.row_range:
            rows = rows[self.arguments.get("start") : self.arguments.get("stop")]
        return len(rows) * len(recording.channels)


def step_in(entries: Entries) -> Step:
    check_choice("The step", kind := entries.text("step"), STEPS)
    match kind:
        case "channels":
            channels = entries.all("channel")
            return Step(f"Keep {counted(len(channels), 'channel')}", prepare.choose_channels, {"channels": channels})
        case "range":
            return _range(entries)
        case "scaling":
            check_choice("The scaling", scaling := entries.text("scaling"), SCALINGS)
            return Step(f"Rescale to {SCALINGS[scaling]}", rescale, {"scaling": scaling})
        case "outliers":
            spreads, whole_rows = number(entries.text("spreads") or "6", "Deviations"), entries.text("what") == "rows"
            title = f"Drop {'rows' if whole_rows else 'values'} beyond {spreads:g} deviations"
            return Step(title, prepare.drop_outliers, {"spreads": spreads, "whole_rows": whole_rows})
    condition, words = _condition(entries)
    if kind == "drop":
        return Step(f"Drop rows where {words}", prepare.drop_where, {"condition": condition})
    value = number(text, "The new value") if (text := entries.text("replacement")) else None
    title = f"Replace by {text or 'missing'} where {words}"
    return Step(title, prepare.replace_where, {"condition": condition, "value": value})


def _range(entries: Entries) -> Step:
    texts = {end: text for end in ("start", "stop") if (text := entries.text(end))}
    words = f"from {texts.get('start', 'the start')} to {texts.get('stop', 'the end')}"
    if entries.text("unit") == "rows":
        return Step(f"Keep rows {words}", prepare.row_range, {end: count(text, "A row") for end, text in texts.items()})
    return Step(f"Keep {words}", prepare.time_range, {end: _moment(text) for end, text in texts.items()})


def _moment(text: str) -> str | float:
    """A bare number is seconds, as on the axis."""
    try:
        return float(text)
    except ValueError:
        return text


def _condition(entries: Entries) -> tuple[prepare.Condition, str]:
    column, operator, value = entries.choice("column"), entries.text("operator"), entries.text("value")
    if operator == "missing":
        return prepare.Condition(column, operator), f"{column} is missing"
    if not value:
        raise RegimesError("Give the value to compare with.")
    return prepare.Condition(column, operator, value), f"{column} {operator} {value}"
