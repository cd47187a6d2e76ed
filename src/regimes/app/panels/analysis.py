"""What the Segment, Regimes and Drift tabs share: the settings, starting a run, downloads and the command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from regimes.app import widgets
from regimes.app.entries import Entries
from regimes.app.fields import PER_CHANNEL, as_text
from regimes.app.methods import METHODS, Method, method_in
from regimes.app.page import Page
from regimes.app.panels.data import heading
from regimes.app.recipes import scripts
from regimes.app.recipes.downloads import files_of
from regimes.app.recipes.recipe import Analysis
from regimes.app.recipes.results import AnalysisResult
from regimes.app.workspace import Change
from regimes.runtime.errors import RegimesError

_ACTIONS = {"segment": "Segment", "find": "Find regimes", "drift": "Find drift"}
_TITLES = {"segment": "Segment", "find": "Regimes", "drift": "Drift"}


def side(kind: str, *more: TagChild) -> list[TagChild]:
    return [ui.output_ui(f"{kind}_form"), *more, ui.output_ui(f"{kind}_files"), ui.output_ui(f"{kind}_command")]


def head(page: Page, kind: str, headline: Callable[[AnalysisResult], Sequence[TagChild]]) -> TagList:
    """The recording, then the result's `headline`."""
    if (result := page.results[kind]()) is None:
        words = "Working…" if page.busy() else f"Nothing yet. Press “{_ACTIONS[kind]}”."
        return TagList(heading(page), tags.p(words, class_="waiting"))
    saved = result.analysis.saved_model
    return TagList(
        heading(page), *headline(result), widgets.notes([f"By the model {saved.argument}." if saved else ""])
    )


def change_to(page: Page, analysis: Analysis, title: str, slider: bool = False) -> None:
    """Put `analysis` in the recipe, once it has run."""
    kind = analysis.kind
    page.workspace.change(Change(title, kind, lambda recipe: recipe.with_analysis(analysis), kind, slider=slider))


def title_of(analysis: Analysis) -> str:
    """For the history: the method and the settings that differ from its defaults."""
    method = METHODS[analysis.kind][analysis.method]
    words = [
        f"{method.fields[name].title.lower()} {as_text(value)}" if name in method.fields else name.replace("_", " ")
        for name, value in analysis.settings.items()
    ]
    return ", ".join([f"{_TITLES[analysis.kind]}: {method.title}", *words])


def serve(page: Page, kind: str) -> None:
    in_fields: list[Any] = ["auto", {}]
    redrawn = reactive.value(0)

    @page.on(kind)
    def _run(fields: Any) -> None:
        entries, before = Entries(fields), page.workspace.recipe.analyses[kind]
        settings = method_in(entries, kind).settings_in(entries)
        if entries.text("boundaries"):
            settings["boundaries"] = _boundaries_under_segment(page)
        method = entries.text("method")
        analysis = Analysis(kind, method, settings, examples=before.examples if method == "auto" else ())
        change_to(page, before if replace(before, edits=()) == analysis else analysis, title_of(analysis))

    @page.on(f"{kind}_download")
    def _download(name: str) -> None:
        page.download(name, files_of(page.result(kind))[name])

    @reactive.effect(priority=1)
    def _follow_recipe() -> None:
        if analysis := page.analyses[kind]():
            wanted, (method, settings) = dict(analysis.settings), in_fields
            in_fields[:] = analysis.method, wanted
            # A name, a merge or the slider leaves the rest of what the user has typed alone.
            if method != analysis.method or wanted | {"n_regimes": 0} != settings | {"n_regimes": 0}:
                with reactive.isolate():
                    redrawn.set(redrawn() + 1)
            elif wanted != settings:
                page.tell("fill", form=f"{kind}_draft", values={"n_regimes": as_text(wanted.get("n_regimes"))})

    @page.session.output(id=f"{kind}_form")
    @render.ui
    def _form() -> Tag:
        channels, (chosen, settings) = page.recording().recording.channels, in_fields
        page.undone(), redrawn()
        methods = METHODS[kind]
        choice = widgets.select("method", {key: method.title for key, method in methods.items()}, chosen)
        parts = [
            widgets.when("method", key, _fields(method, settings if key == chosen else {}, channels))
            for key, method in methods.items()
        ]
        return widgets.form(kind, widgets.labelled("Method", choice, wide=True), parts, widgets.submit(_ACTIONS[kind]))

    @page.session.output(id=f"{kind}_files")
    @render.ui
    def _files() -> Tag:
        names = files_of(page.result(kind))
        return widgets.group("Download", [widgets.button(name, f"{kind}_download", name) for name in names])

    @page.session.output(id=f"{kind}_command")
    @render.ui
    def _command() -> TagList | None:
        if (result := page.result(kind)).analysis.gives_boundaries:
            return None
        return TagList(widgets.code("Command", scripts.command(result)), widgets.code("Python", scripts.python(result)))


def _boundaries_under_segment(page: Page) -> list[int]:
    if (segmented := page.workspace.result("segment")) is None:
        raise RegimesError("There are no boundaries yet. Find or load some under Segment.")
    if len(segmented.data.parts) > 1:
        raise RegimesError("The boundaries under Segment are for one recording, and this study has several.")
    return list(segmented.finding.segmentations[0].boundaries.tolist())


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
