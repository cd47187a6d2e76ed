"""What the Segment, Regimes and Drift tabs share: the settings, starting a run, downloads and the command."""

from collections.abc import Mapping, Sequence
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from regimes.app import recipe, widgets
from regimes.app.data import Data
from regimes.app.desk import Desk
from regimes.app.downloads import files_of
from regimes.app.entries import Entries
from regimes.app.fields import PER_CHANNEL
from regimes.app.history import Event
from regimes.app.methods import METHODS, Method, method_in
from regimes.app.panels.data import heading
from regimes.app.runs import Run
from regimes.runtime.errors import RegimesError

_ACTIONS = {"segment": "Segment", "find": "Find regimes", "drift": "Find drift"}
_DOING = {"segment": "Segmenting", "find": "Finding regimes", "drift": "Finding drift"}


def side(kind: str, *more: TagChild) -> list[TagChild]:
    return [ui.output_ui(f"{kind}_form"), *more, ui.output_ui(f"{kind}_files"), ui.output_ui(f"{kind}_command")]


def head(desk: Desk, kind: str, headline: Any) -> TagList:
    """The recording, then `headline(run)`: a sentence and its notes."""
    if desk.runs[kind]() is None:
        words = "Working…" if desk.busy() else f"Nothing yet. Press “{_ACTIONS[kind]}”."
        return TagList(heading(desk.opened()), tags.p(words, class_="waiting"))
    sentence, *remarks = headline(desk.run(kind))
    return TagList(heading(desk.opened()), tags.h2(sentence), widgets.notes(remarks))


def serve(desk: Desk, kind: str) -> None:
    tried: set[Data] = set()

    def start(method: Method, settings: Mapping[str, Any]) -> None:
        tried.add(data := desk.opened())
        known = (found := desk.runs["find"]()) and found.spares(method, settings)
        desk.start(
            _DOING[kind], lambda: known or Run.of(data, method, settings), lambda run: desk.add(Event(data, run))
        )

    @reactive.effect
    def _run_on_first_visit() -> None:
        data = desk.opened()
        if desk.tab() == kind and not desk.busy() and not desk.runs[kind]() and data not in tried:
            with reactive.isolate():
                start(*_starting_point(desk, kind))

    @desk.on(kind)
    def _run(fields: Any) -> None:
        entries = Entries(fields)
        method = method_in(entries, kind)
        settings = method.settings_in(entries)
        if entries.text("boundaries"):
            if (segmented := desk.runs["segment"]()) is None:
                raise RegimesError("There are no boundaries yet. Find or load some under Segment.")
            settings["boundaries"] = segmented.finding.segmentations[0].boundaries.tolist()
        start(method, settings)

    @desk.on(f"{kind}_download")
    def _download(name: str) -> None:
        desk.download(name, files_of(desk.run(kind))[name])

    @desk.session.output(id=f"{kind}_form")
    @render.ui
    def _form() -> Tag:
        channels = desk.opened().recording.channels
        desk.jumps()
        with reactive.isolate():
            chosen, settings = _starting_point(desk, kind)
        methods = METHODS[kind]
        key = next(key for key, method in methods.items() if method is chosen)
        choice = widgets.select("method", {key: method.title for key, method in methods.items()}, key)
        parts = [
            widgets.when("method", key, _fields(method, settings if method is chosen else {}, channels))
            for key, method in methods.items()
        ]
        return widgets.form(kind, widgets.labelled("Method", choice, wide=True), parts, widgets.submit(_ACTIONS[kind]))

    @desk.session.output(id=f"{kind}_files")
    @render.ui
    def _files() -> Tag | None:
        if (run := desk.runs[kind]()) is None:
            return None
        return widgets.group("Download", [widgets.button(name, f"{kind}_download", name) for name in files_of(run)])

    @desk.session.output(id=f"{kind}_command")
    @render.ui
    def _command() -> TagList | None:
        if (run := desk.run(kind)).loaded:
            return None
        return TagList(widgets.code("Command", recipe.command(run)), widgets.code("Python", recipe.python(run)))


def _starting_point(desk: Desk, kind: str) -> tuple[Method, dict[str, Any]]:
    """The method and settings of the nearest run, less those that were about other rows or channels."""
    if (run := desk.history().precedent(kind)) is None:
        return METHODS[kind]["auto"], {}
    data, settings = desk.opened(), dict(run.settings)
    if run.data is not data:
        settings.pop("boundaries", None)
        own = {name: own for name, own in settings.pop("per_channel", {}).items() if name in data.recording.channels}
        settings |= {"per_channel": own} if own else {}
    return run.method, settings


def _fields(method: Method, settings: Mapping[str, Any], channels: Sequence[str]) -> list[TagChild]:
    shown: dict[bool, list[TagChild]] = {False: [], True: []}
    for name, field in method.fields.items():
        shown[field.advanced].append(widgets.setting(name, field, settings.get(name), method.defaults[name]))
    parts = shown[False]
    if "boundaries" in method.defaults:
        parts.append(widgets.tick("boundaries", "Use the boundaries under Segment", "boundaries" in settings))
    if shown[True]:
        changed = any(field.advanced and name in settings for name, field in method.fields.items())
        parts.append(widgets.folded("More settings", shown[True], unfolded=changed))
    if method.scans:
        given = settings.get("per_channel", {})
        rows = [_own_row(channels, channel, *pair) for channel, own in given.items() for pair in own.items()]
        more = tags.button("Add another", type="button", class_="btn btn-link", data_repeat=True)
        parts.append(widgets.folded("Per channel", rows or _own_row(channels), more, unfolded=bool(rows)))
    return parts


def _own_row(channels: Sequence[str], channel: str = "", name: str = "", value: Any = "") -> Tag:
    return tags.div(
        widgets.select("own_channel", channels, channel, aria_label="Channel"),
        widgets.select("own_setting", list(PER_CHANNEL), name, aria_label="Its setting"),
        widgets.box("own_value", str(value), "as above", aria_label="Its value"),
        class_="own",
    )
