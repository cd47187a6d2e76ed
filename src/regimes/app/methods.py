"""The methods of each kind of run, with their estimators and the settings that apply to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from regimes.app.entries import Entries
from regimes.app.fields import PER_CHANNEL, Field, fields_of
from regimes.methods import estimator
from regimes.models.drift import DriftModel
from regimes.models.segmenter import Segmenter
from regimes.runtime.errors import check_choice
from regimes.settings.methods import DRIFT, FIND, SEGMENT


@dataclass(frozen=True, eq=False)
class Method:
    kind: str
    """The command that runs it: find, segment or drift."""
    title: str
    options: tuple[str, ...]
    """What chooses it on the command line."""
    make: Callable[[], Any]
    fields: Mapping[str, Field]
    scans: bool = False
    """Whether channels may have settings of their own."""

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return dict(self.make().get_params())

    def settings_in(self, entries: Entries) -> dict[str, Any]:
        """Those that differ from the defaults."""
        typed = {name: field.value_of(text) for name, field in self.fields.items() if (text := entries.text(name))}
        settings = {name: value for name, value in typed.items() if value != self.defaults[name]}
        rows = zip(*map(entries.all, ("own_channel", "own_setting", "own_value")), strict=True) if self.scans else ()
        for channel, name, text in rows:
            if text.strip():
                check_choice("A channel's own setting", name, PER_CHANNEL)
                own = settings.setdefault("per_channel", {}).setdefault(channel, {})
                own[name] = PER_CHANNEL[name].value_of(text.strip())
        return settings


def _find(name: str, title: str, as_published: bool = False) -> Method:
    options = (("--method", name) if name != "auto" else ()) + ("--as-published",) * as_published
    return Method(
        "find", title, options, partial(estimator, name, as_published), fields_of(FIND[name]), scans=name == "biclusts"
    )


def _drift(name: str, title: str) -> Method:
    options = ("--method", name) if name != "auto" else ()
    return Method("drift", title, options, partial(DriftModel, method=name), fields_of(DRIFT[name]))


METHODS = {
    "segment": {
        "auto": Method("segment", "Automatic", (), Segmenter, fields_of(SEGMENT["auto"])),
        "scan": Method(
            "segment",
            "BiclusTS scan",
            ("--method", "scan"),
            partial(Segmenter, "scan"),
            fields_of(SEGMENT["scan"]),
            True,
        ),
    },
    "find": {
        "auto": _find("auto", "Automatic"),
        "biclusts": _find("biclusts", "BiclusTS"),
        "as-published": _find("biclusts", "BiclusTS as published", as_published=True),
        "cheng-church": _find("cheng-church", "Cheng and Church"),
        "xmotifs": _find("xmotifs", "xMotifs"),
        "plaid": _find("plaid", "Plaid"),
        "bimax": _find("bimax", "Bimax"),
        "quest": _find("quest", "Quest"),
    },
    "drift": {
        "auto": _drift("auto", "Automatic"),
        "uofc": _drift("uofc", "Paper, with UOFC"),
        "annealing": _drift("annealing", "Paper, with annealing"),
    },
}


def method_in(entries: Entries, kind: str) -> Method:
    check_choice("The method", entries.text("method"), METHODS[kind])
    return METHODS[kind][entries.text("method")]
