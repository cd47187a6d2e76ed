"""The form that describes a step of preparation, and the step that it describes."""

from collections.abc import Sequence

from htmltools import Tag

from regimes.app import widgets
from regimes.app.entries import Entries
from regimes.recording import Recording
from regimes.recording.prepare import OPERATORS
from regimes.runtime.errors import RegimesError, check_choice
from regimes.steps import SCALINGS, Step

_KINDS = {
    "channels": "Choose channels",
    "range": "Choose a range",
    "scaling": "Rescale",
    "outliers": "Drop outliers",
    "drop": "Drop rows by a condition",
    "replace": "Replace by a condition",
}
_RANGE_HINT = "A row number; or a date, a time of day, or a duration from the first row such as 90s."


def step_in(entries: Entries) -> Step:
    check_choice("The step", kind := entries.text("step"), _KINDS)
    match kind:
        case "channels":
            return Step.of("channels", *entries.all("channel"))
        case "range":
            unit = "rows" if entries.text("unit") == "rows" else "times"
            return Step.of(unit, entries.text("start") or "start", entries.text("stop") or "end")
        case "scaling":
            return Step.of("rescale", entries.text("scaling"))
        case "outliers":
            return Step.of(
                "outlier-rows" if entries.text("what") == "rows" else "outliers", entries.text("spreads") or "6"
            )
    test = [entries.choice("column"), entries.text("operator")]
    if test[1] != "missing":
        if not entries.text("value"):
            raise RegimesError("Give the value to compare with.")
        test.append(entries.text("value"))
    return Step.of(kind, *test, *["with", entries.text("replacement") or "missing"] * (kind == "replace"))


def step_form(recording: Recording, columns: Sequence[str], token: str, filled: Entries) -> Tag:
    """`token` says which data the form is about, and `filled` is what it starts with."""

    def box(title: str, name: str, placeholder: str = "", hint: str = "", wide: bool = False) -> Tag:
        return widgets.labelled(title, widgets.box(name, filled.choice(name), placeholder), hint, wide)

    def choice(title: str, name: str, choices: Sequence[str] | dict[str, str], wide: bool = False) -> Tag:
        chosen = filled.choice(name) or (">" if name == "operator" else None)
        return widgets.labelled(title, widgets.select(name, choices, chosen), wide=wide)

    picker = widgets.channel_picker(recording.selectable, filled.all("channel") or recording.channels)
    return widgets.form(
        "step",
        widgets.hidden("data", token),
        choice("Step", "step", _KINDS, wide=True),
        widgets.when("step", "channels", picker),
        widgets.when(
            "step",
            "range",
            choice("Given in", "unit", ["time", "rows"] if recording.rate else ["rows"]),
            box("From", "start", "the start", _RANGE_HINT, wide=True),
            box("Up to", "stop", "the end", _RANGE_HINT, wide=True),
            widgets.notes([_RANGE_HINT]),
            widgets.button("Take the zoomed range", "take_zoom"),
        ),
        widgets.when("step", "scaling", choice("To", "scaling", SCALINGS, wide=True)),
        widgets.when(
            "step",
            "outliers",
            box("Deviations", "spreads", "6", "How far from its channel's median."),
            choice("Drop", "what", {"values": "the value", "rows": "its row"}),
        ),
        widgets.when(
            "step",
            "drop replace",
            choice("Where", "column", columns, wide=True),
            choice("is", "operator", OPERATORS),
            box("Value", "value"),
        ),
        widgets.when("step", "replace", box("Replace by", "replacement", "missing")),
        widgets.submit("Apply"),
        live=True,
    )
