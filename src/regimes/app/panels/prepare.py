"""The Prepare tab: one step at a time, with a look at what it does before it is taken."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from htmltools import Tag, TagList, tags
from shiny import render, req, ui

from regimes.app import widgets
from regimes.app.data import Data
from regimes.app.desk import Desk
from regimes.app.drawing import Drawing, drawn, output_drawing, zoomed_rows
from regimes.app.entries import Entries
from regimes.app.history import Event
from regimes.app.panels.data import heading
from regimes.app.steps import SCALINGS, STEPS, step_in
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
from regimes.recording.prepare import OPERATORS
from regimes.runtime.errors import RegimesError

_MOST_PREVIEWED = 30_000_000  # A preview is made anew at each keystroke, and holds a few copies.


def layout() -> Tag:
    side = [ui.output_ui("step_form"), ui.output_ui("steps")]
    return widgets.panel(side, ui.output_ui("prepare_head"), output_drawing("preview"))


def serve(desk: Desk) -> None:
    @render.ui
    def prepare_head() -> TagList:
        return heading(desk.opened())

    @render.ui
    def step_form() -> Tag:
        return _step_form(desk.opened())

    @render.ui
    def steps() -> TagList:
        taken = [tags.li(step.title) for step in desk.opened().steps]
        listed = widgets.group("Steps taken", tags.ol(taken), widgets.notes(["To undo one, step back with ◀."]))
        return TagList(
            listed if taken else None, widgets.group("Export", widgets.button("The recording as CSV", "export"))
        )

    @drawn
    def preview() -> Drawing:
        data, entries = desk.opened(), Entries(desk.input.step_draft())
        req(entries.text("data") == data.token)
        return Drawing.in_time(data, "prepare", _preview(data, entries))

    @desk.on("step")
    def _apply(fields: Any) -> None:
        data, step = desk.opened(), step_in(Entries(fields))
        desk.start(step.title, lambda: data.after(step), lambda prepared: desk.add(Event(prepared)))

    @desk.on("take_zoom")
    def _take_zoom(_: object) -> None:
        ends = desk.input.preview_zoom() if "preview_zoom" in desk.input else None
        if (span := zoomed_rows(desk.opened(), ends or ())) is None:
            raise RegimesError("First drag over the part of the plot that you want to keep.")
        desk.tell("fill", form="step_draft", values={"unit": "rows", "start": span.start, "stop": span.stop})

    @desk.on("export")
    def _export(_: object) -> None:
        data = desk.opened()
        desk.download(data.export_name, lambda path: write_recording(data.recording, path))


def _preview(data: Data, entries: Entries) -> Callable[[Span | None], Spec]:
    @cache
    def outcome() -> tuple[Recording, Recording | None, str]:
        """What to draw, what to mark in it, and the words."""
        before = data.recording
        try:
            step = step_in(entries)
            if before.n_rows * len(before.channels) > _MOST_PREVIEWED:
                return before, None, f"{step.title}. There is no preview above {_MOST_PREVIEWED:,} values."
            after = step.on(before)
        except RegimesError as error:
            return before, None, str(error)
        if not step.comparable:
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


def _step_form(data: Data) -> Tag:
    recording = data.recording
    ends = recording.time_at(np.array([0, recording.n_rows - 1]))
    units = {"rows": "rows"} if ends is None else {"time": "time", "rows": "rows"}
    hint = "A row number; or a time stamp, or a duration from the first row such as 90s."
    columns = [column["name"] for column in data.facts["columns"]]
    return widgets.form(
        "step",
        widgets.hidden("data", data.token),
        widgets.labelled("Step", widgets.select("step", STEPS), wide=True),
        widgets.when("step", "channels", widgets.channel_picker(recording.selectable, recording.channels)),
        widgets.when(
            "step",
            "range",
            widgets.labelled("Given in", widgets.select("unit", units)),
            widgets.labelled("From", widgets.box("start", placeholder="the start"), hint, wide=True),
            widgets.labelled("Up to", widgets.box("stop", placeholder="the end"), hint, wide=True),
            widgets.notes([hint]),
            widgets.button("Take the zoomed range", "take_zoom"),
        ),
        widgets.when("step", "scaling", widgets.labelled("To", widgets.select("scaling", SCALINGS), wide=True)),
        widgets.when(
            "step",
            "outliers",
            widgets.labelled("Deviations", widgets.box("spreads", "6"), "How far from its channel's median."),
            widgets.labelled("Drop", widgets.select("what", {"values": "the value", "rows": "its row"})),
        ),
        widgets.when(
            "step",
            "drop replace",
            widgets.labelled("Where", widgets.select("column", columns), wide=True),
            widgets.labelled("is", widgets.select("operator", OPERATORS, ">")),
            widgets.labelled("Value", widgets.box("value")),
        ),
        widgets.when("step", "replace", widgets.labelled("Replace by", widgets.box("replacement", "", "missing"))),
        widgets.submit("Apply"),
        live=True,
    )
