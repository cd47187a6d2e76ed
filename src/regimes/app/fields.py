"""The settings that the forms offer, under the names that the library and the command give them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from regimes.app.entries import count, number
from regimes.recording.options import option
from regimes.runtime.errors import check_choice


def _text(text: str, title: str) -> str:
    return text


def _length(text: str, title: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _texts(text: str, title: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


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
    return "" if value is None else ",".join(value) if isinstance(value, list) else str(value)


def _choice(title: str, choices: str, hint: str = "", advanced: bool = True) -> Field:
    return Field(title, hint=hint, choices=tuple(choices.split()), advanced=advanced)


def _switch(title: str, hint: str = "", advanced: bool = True) -> Field:
    return Field(title, flag, hint, ("no", "yes"), advanced)


_LENGTH = "Rows, or a duration such as 2s."

SETTINGS = {
    "n_regimes": Field("Regimes", count, "How many, if you know."),
    "min_duration": Field("Shortest stay", _length, _LENGTH),
    "segments": _switch("On segments", "Run on the means of segments, not on rows.", advanced=False),
    "window": Field("Window", _length, _LENGTH),
    "jump": Field("Jump", _length, f"The step between windows. {_LENGTH}"),
    "threshold": Field("Threshold", number, "The height from 0 to 1 that a peak needs to be a boundary."),
    "delta": Field("Delta", number, "The largest incoherence H of a bicluster."),
    "max_regimes": Field("Most regimes", count),
    "description": _choice("Compare", "distribution mean spectrum arma polynomial"),
    "addition": _switch("Addition", "Make each bicluster maximal after deletion."),
    "multiple_deletion": _switch("Batch deletion"),
    "scan": _choice("Scan", "abutting paper"),
    "combine": _choice("Combine", "union average"),
    "scaling": _choice("Scaling", "robust zscore minmax none"),
    "calibration": _choice("Calibration", "fixed paper"),
    "sigma": Field("Sigma", number, "The kernel's width on the scaled values.", advanced=True),
    "ridge": Field("Ridge", number, advanced=True),
    "overlap": _switch("Overlap", "Let a segment belong to several biclusters."),
    "alpha": Field("Alpha", number),
    "as_biclust": _switch("As R's biclust"),
    "ns": Field("Seeds", count, advanced=True),
    "nd": Field("Sets a seed", count, advanced=True),
    "sd": Field("Set size", count, advanced=True),
    "levels": Field("Levels", count),
    "binning": _choice("Binning", "width quantile shared"),
    "release": Field("Release", number),
    "shuffles": Field("Shuffles", count, advanced=True),
    "back_fits": Field("Back-fits", count, advanced=True),
    "background": _choice("Background", "both channels"),
    "min_rows": Field("Fewest rows", count),
    "min_channels": Field("Fewest channels", count),
    "quantile": Field("Quantile", number, "A value is high above this quantile of its channel."),
    "max_blocks": Field("Most blocks", count, advanced=True),
    "random_state": Field("Seed", count, advanced=True),
}

PER_CHANNEL = {name: SETTINGS[name] for name in ("window", "jump", "threshold", "sigma", "ridge")}

DRIFT = {
    "n_sources": Field("Sources", count, "How many, if you know."),
    "features": _choice("Tell apart by", "auto level rhythm", advanced=False),
    "reference": Field("Reference", _length, f"A normal period; what follows is watched. {_LENGTH}", unset="none"),
    "reference_start": Field("Its start", _length, _LENGTH),
    "false_alarm": Field("False alarms", number, "The chance of any alarm while nothing changes.", advanced=True),
    "max_sources": Field("Most sources", count, advanced=True),
}

PAPER_DRIFT = {
    "window": SETTINGS["window"],
    "tolerance": Field("Tolerance", number, "The spread at or below which a ratio counts as constant."),
    "min_sources": Field("Fewest sources", count, advanced=True),
    "overlap": Field("Overlap", number, "The share of a window that is also in the next.", advanced=True),
    "error_bound": Field("Error bound", number, "The largest variance allowed in a weight.", advanced=True),
    "band_limit": Field("Band limit", number, "The highest frequency in the weights.", advanced=True),
}

READING = {
    "time": Field("Time column", _texts, "A name, DATE,TIME for two columns, or none."),
    "time_unit": _choice("Time unit", "ns us ms s min h d", advanced=False),
    "rate": Field("Rows a second", number),
    "series": Field("Series column", _texts, "In a long table, the column that names each row's sensor; or none."),
    "na_values": Field("Missing marks", _texts, "Numbers or words that mean missing, as -9999,65535."),
    "date_order": _choice("Date order", "dmy mdy ymd", advanced=False),
    "timezone": Field("Time zone", hint="Such as Europe/Lisbon."),
    "sheet": Field("Sheet", hint="By name, or by number from 1."),
    "variable": Field("Variables", _texts, "The arrays to take from a MATLAB or .npz file."),
    "header_line": Field("Header line", count, "From 1; 0 if there is none."),
    "separator": Field("Separator", hint="A character, tab or space."),
    "decimal": _choice("Decimal mark", ". ,", advanced=False),
    "encoding": Field("Encoding", hint="Such as gbk."),
    "channels": Field("Only columns", _texts, "As A,B,C."),
    "exclude": Field("Not columns", _texts, "As A,B,C."),
}


def in_page_words(message: str) -> str:
    """A message from the reader, pointing at the page's fields in place of the command's options."""
    for name, field in READING.items():
        message = message.replace(option(name), f"“{field.title}”, under “How to read” in Data")
    return message
