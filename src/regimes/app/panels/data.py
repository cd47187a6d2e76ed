"""The Data tab: what was read, and plots of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from htmltools import Tag, TagChild, TagList, tags
from shiny import render, req, ui

from regimes.app import widgets
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.entries import Entries
from regimes.app.fields import READING, as_text, in_page_words
from regimes.app.page import Page
from regimes.app.recipes.data import Shown
from regimes.app.recipes.recipe import DataRecipe
from regimes.app.workspace import Change
from regimes.engine.source import Span
from regimes.presentation.figures.series.channels import overlaid_channels, stacked_channels
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.series.scatter import Box, scatter
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import blank
from regimes.presentation.pages.content import extent
from regimes.presentation.pages.page_tables import PageTable, columns_table, first_rows
from regimes.presentation.summary import counted
from regimes.results.outline import Outline

ZOOM_HINT = "Drag to zoom in, down to single rows; double-click to zoom out."
LANES_HINT = f"{ZOOM_HINT} A red dot is a value beyond its scale."
_PLOTS = {"stacked": "Stacked", "overlaid": "Overlaid", "scatter": "Scatter"}


def layout() -> Tag:
    views = ui.navset_pill(
        ui.nav_panel("Plot", output_drawing("data_plot")),
        ui.nav_panel("Summary", ui.output_ui("data_columns")),
        ui.nav_panel("First rows", ui.output_ui("data_rows")),
    )
    return widgets.panel(
        [ui.output_ui("plot_form"), ui.output_ui("reading_form")],
        ui.output_ui("refused"),
        ui.output_ui("data_head"),
        views,
    )


def heading(page: Page) -> TagList:
    """The recording on view, with the choice of another in a study."""
    shown, data = page.recording(), page.data()
    recording = shown.recording
    size = f"{counted(recording.n_rows, 'row')} × {counted(len(recording.channels), 'channel')}"
    when = extent(Outline.of(recording, np.empty(0, dtype=np.int64)))
    name: TagChild = tags.b(recording.name)
    if data and len(data.parts) > 1:
        names = {str(part.index): part.recording.name for part in data.parts}
        name = widgets.select("recording", names, str(shown.index), data_send="show_recording", aria_label="Recording")
    left_out = [f"Left out: {in_page_words(why)}" for why in data.left_out] if data else []
    return TagList(tags.p(name, ", ".join(filter(None, [size, when])), class_="eyebrow"), widgets.notes(left_out))


def serve(page: Page, limit: str) -> None:
    _serve_reading(page)

    @render.ui
    def data_head() -> Tag | TagList:
        req(page.attached())
        if page.state() is None:
            return _welcome(limit)
        recording = page.recording().recording
        aside = f"{counted(len(recording.set_aside), 'column')} set aside: see Summary." if recording.set_aside else ""
        return TagList(heading(page), widgets.notes(map(in_page_words, [aside, *recording.notes])))

    @render.ui
    def data_columns() -> TagList:
        facts = page.recording().facts
        gaps = TagList(tags.h3("Gaps"), widgets.table(PageTable.of(pl.DataFrame(facts["gaps"]), 200)))
        return TagList(widgets.table(columns_table(facts)), gaps if facts["gaps"] else None)

    @render.ui
    def data_rows() -> TagList:
        return TagList(widgets.table(first_rows(page.recording().recording)))

    @render.ui
    def plot_form() -> Tag:
        shown = page.recording()
        channels = shown.recording.channels
        return widgets.form(
            "plot",
            widgets.hidden("data", shown.token),
            widgets.labelled("Plot", widgets.select("plot", _PLOTS), wide=True),
            widgets.when("plot", "stacked", widgets.channel_picker(channels, channels[:MOST_LANES])),
            widgets.when(
                "plot",
                "overlaid",
                widgets.tick("own_scales", "Each on its own scale", True),
                widgets.channel_picker(channels, channels[:3]),
            ),
            widgets.when(
                "plot",
                "scatter",
                widgets.labelled("Across", widgets.select("x", channels), wide=True),
                widgets.labelled("Up", widgets.select("y", channels, channels[:2][-1]), wide=True),
            ),
            live=True,
        )

    @drawn
    def data_plot() -> Drawing:
        shown, entries = page.recording(), Entries(page.input.plot_draft())
        req(entries.text("data") == shown.token)
        if entries.text("plot") != "scatter":
            hint = LANES_HINT if entries.text("plot") == "stacked" else ZOOM_HINT
            return Drawing.in_time(shown, "data", lambda span: _lines(shown, entries, span), hint)
        x, y = entries.choice("x"), entries.choice("y")
        regimes = found.finding.regimes if (found := page.results["find"]()) else ()

        def draw(ends: Sequence[str]) -> Spec:
            return scatter(shown.recording, x, y, regimes, Box(*map(float, ends)) if ends else None, shown.index)

        return Drawing(draw, ZOOM_HINT, f"scatter {shown.token} {x} {y}", both_axes=True)


def _serve_reading(page: Page) -> None:
    def form(name: str, recipe: DataRecipe, action: str) -> Tag:
        fields = [widgets.setting(option, field, recipe.reading.get(option)) for option, field in READING.items()]
        return widgets.form(name, fields, widgets.submit(action))

    @render.ui
    def reading_form() -> TagList | None:
        if (data := page.data()) is None or data.recipe.files[0].path is None:
            return None
        adding = widgets.upload("Add recordings", "add_files", several=True)
        return TagList(
            widgets.folded(f"How to read {data.recipe.name}", form("reading", data.recipe, "Read again")),
            widgets.group("Study", adding, widgets.notes(["Regimes are found in all the recordings at once."])),
        )

    @render.ui
    def refused() -> Tag | None:
        if (recipe := page.refused()) is None:
            return None
        head = tags.h3(f"How to read {recipe.name}, which was refused", widgets.button("Forget it", "forget_refused"))
        return tags.div(head, form("retry", recipe, "Try again"), class_="refused")

    @page.on("reading")
    def _read_again(fields: Any) -> None:
        before = page.workspace.recipe.data
        after = _with_options(before, Entries(fields))
        changes = [
            f"{field.title.lower()} {as_text(after.reading.get(name)) or field.unset}"
            for name, field in READING.items()
            if after.reading.get(name) != before.reading.get(name)
        ]
        page.workspace.change(Change(f"Read with {', '.join(changes)}", "data", lambda recipe: recipe.with_data(after)))

    @page.on("retry")
    def _retry(fields: Any) -> None:
        if recipe := page.workspace.refused:
            page.workspace.open(_with_options(recipe, Entries(fields)))

    @page.on("forget_refused")
    def _forget(_: object) -> None:
        page.workspace.refused = None


def _with_options(recipe: DataRecipe, entries: Entries) -> DataRecipe:
    typed = {name: field.value_of(text) for name, field in READING.items() if (text := entries.text(name))}
    return replace(
        recipe, reading={name: value for name, value in recipe.reading.items() if name not in READING} | typed
    )


def _lines(shown: Shown, entries: Entries, span: Span | None) -> Spec:
    channels = tuple(entries.all("channel"))
    if not 0 < len(channels) <= MOST_LANES:
        return blank(f"Choose from 1 to {MOST_LANES} channels.")
    if entries.text("plot") == "stacked":
        return stacked_channels(shown.recording, shown.envelope(channels, span))
    return overlaid_channels(shown.recording, shown.envelope(channels, span), bool(entries.text("own_scales")))


def _welcome(limit: str) -> Tag:
    return tags.div(
        tags.h2("Find the regimes in a recording"),
        tags.p("Open a file with a row for each moment and a column for each channel, or drop one here."),
        tags.p(
            widgets.upload("Open files", "upload", primary=True, several=True), widgets.button("Take the demo", "demo")
        ),
        widgets.notes(
            [
                f"Text, spreadsheets, Parquet, EDF, FIT, MATLAB and more, up to {limit}. Several make a study.",
                "For a larger file, start with: regimes app FILE. Nothing leaves this computer.",
            ]
        ),
        class_="welcome",
    )
