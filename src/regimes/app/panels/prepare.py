"""The Prepare tab: one step at a time, with a look at what it does before it is taken."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import reactive, render, req, ui

from regimes.app import step_forms, widgets
from regimes.app.drawing import Drawing, drawn, output_drawing, zoomed_rows
from regimes.app.entries import Entries
from regimes.app.page import Page
from regimes.app.panels.data import heading
from regimes.app.recipes.recipe import Recipe
from regimes.app.workspace import Change
from regimes.engine.source import Span
from regimes.presentation.figures.gallery import among
from regimes.presentation.figures.series.channels import marked_channels, stacked_channels
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.spec import Spec
from regimes.presentation.recording_files import write_recording
from regimes.presentation.summary import counted
from regimes.recording import Recording
from regimes.recording.changes import Changes
from regimes.runtime.errors import RegimesError

_MOST_PREVIEWED = 30_000_000  # A preview is made anew at each keystroke, and holds a few copies.


def layout() -> Tag:
    side = [ui.output_ui("step_form"), ui.output_ui("steps")]
    return widgets.panel(side, ui.output_ui("prepare_head"), output_drawing("preview"))


def serve(page: Page) -> None:
    @render.ui
    def prepare_head() -> TagList:
        return heading(page)

    @render.ui
    def step_form() -> Tag:
        shown = page.recording()
        with reactive.isolate():
            undone = page.undone()
            filled = Entries(undone.form if undone and undone.parent is page.state() else {})
        columns = [column["name"] for column in shown.facts["columns"]]
        return step_forms.step_form(shown.recording, columns, shown.token, filled)

    @render.ui
    def steps() -> TagList:
        data = page.data()
        taken = [
            tags.li(tags.span(step.title), widgets.button("×", "remove_step", step.text, aria_label="Remove this step"))
            for step in (data.recipe.steps if data else ())
        ]
        export = widgets.group("Export", widgets.button("The recording as CSV", "export"))
        return TagList(widgets.group("Steps taken", tags.ol(taken)) if taken else None, export if data else None)

    @drawn
    def preview() -> Drawing:
        shown, entries = page.recording(), Entries(page.input.step_draft())
        req(entries.text("data") == shown.token)
        return Drawing.in_time(shown, "prepare", _preview(shown.recording, page.workspace.recipe.data.reading, entries))

    @page.on("step")
    def _apply(fields: Any) -> None:
        # A second Enter comes from the form of the data before the step.
        if Entries(fields).text("data") == page.recording().token:
            step = step_forms.step_in(Entries(fields))
            page.workspace.change(Change(step.title, "prepare", lambda recipe: recipe.with_step(step), form=fields))

    @page.on("remove_step")
    def _remove(text: str) -> None:
        data = page.workspace.recipe.data
        for place in [place for place, step in enumerate(data.steps) if step.text == text][-1:]:
            fewer = replace(data, steps=data.steps[:place] + data.steps[place + 1 :])
            title = f"Remove “{data.steps[place].title}”"
            page.workspace.change(Change(title, "prepare", partial(Recipe.with_data, data=fewer)))

    @page.on("take_zoom")
    def _take_zoom(_: object) -> None:
        ends = page.input.preview_zoom() if "preview_zoom" in page.input else None
        if (span := zoomed_rows(page.recording(), ends or ())) is None:
            raise RegimesError("First drag over the part of the plot that you want to keep.")
        page.tell("fill", form="step_draft", values={"unit": "rows", "start": span.start, "stop": span.stop})

    @page.on("export")
    def _export(_: object) -> None:
        shown = page.recording()
        page.download(shown.export_name, lambda path: write_recording(shown.recording, path))


def _preview(before: Recording, reading: Mapping[str, Any], entries: Entries) -> Callable[[Span | None], Spec]:
    @cache
    def outcome() -> tuple[Recording, Recording | None, str]:
        """What to draw, what to mark in it, and the words."""
        try:
            step = step_forms.step_in(entries)
            if before.n_rows * len(before.channels) > _MOST_PREVIEWED:
                return before, None, f"{step.title}. There is no preview above {_MOST_PREVIEWED:,} values."
            after = step.on(before, reading)
        except RegimesError as error:
            return before, None, str(error)
        if not step.keeps_channels:
            return after, None, f"Preview. {step.title}."
        changes = Changes.between(before, after)
        return before, changes.lost, f"Preview. {_in_words(changes, before, after)}"

    def draw(span: Span | None) -> Spec:
        shown, lost, words = outcome()
        words += among(MOST_LANES, len(shown.channels), "channel", "first")
        envelope = Envelope.of(shown, shown.channels[:MOST_LANES], span)
        if lost is None:
            return stacked_channels(shown, envelope) | {"caption": words}
        return marked_channels(shown, envelope, Envelope.of(lost, envelope.channels, span)) | {"caption": words}

    return draw


def _in_words(changes: Changes, before: Recording, after: Recording) -> str:
    if changes.changed_values:
        return f"This changes the {counted(changes.changed_values, 'value')} in red."
    if not changes.dropped_rows:
        return "This changes nothing."
    words = f"This drops the {counted(changes.dropped_rows, 'row')} in red, and keeps {after.n_rows:,}."
    added = len(after.gaps) - len(before.gaps)
    return f"{words} It makes {counted(added, 'gap')}, and no episode reaches across one." if added > 0 else words
