"""The methods of each kind of run, with their estimators and the settings that apply to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from regimes.app.entries import Entries
from regimes.app.fields import DRIFT, PAPER_DRIFT, PER_CHANNEL, SETTINGS, Field
from regimes.classical.estimators import METHODS as CLASSICAL
from regimes.methods import estimator
from regimes.models.drift import DriftModel
from regimes.models.segmenter import Segmenter
from regimes.runtime.errors import check_choice


@dataclass(frozen=True, eq=False)
class Method:
    kind: str
    """The command that runs it: find, segment or drift."""
    title: str
    options: tuple[str, ...]
    """What chooses it on the command line."""
    make: Callable[[], Any]
    offered: Mapping[str, Field]
    scans: bool = False
    """Whether channels may have settings of their own."""

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return dict(self.make().get_params())

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {name: field for name, field in self.offered.items() if name in self.defaults}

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
    offered = dict(SETTINGS)
    if name in CLASSICAL:
        # The scan's settings matter only on segments.
        offered |= {each: replace(offered[each], advanced=True) for each in ("window", "jump", "threshold")}
    return Method("find", title, options, partial(estimator, name, as_published), offered, scans=name == "biclusts")


def _drift(name: str, title: str) -> Method:
    if name == "auto":
        return Method("drift", title, (), DriftModel, DRIFT)
    offered = {setting: field for setting, field in (DRIFT | PAPER_DRIFT).items() if setting != "features"}
    return Method("drift", title, ("--method", name), partial(DriftModel, method=name), offered)


METHODS = {
    "segment": {
        "auto": Method("segment", "Automatic", (), Segmenter, {"min_duration": SETTINGS["min_duration"]}),
        "scan": Method("segment", "BiclusTS scan", ("--method", "scan"), partial(Segmenter, "scan"), SETTINGS, True),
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
