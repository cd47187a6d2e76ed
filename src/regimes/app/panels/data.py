"""The Data tab: what was read, and plots of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from htmltools import Tag, TagList, tags
from shiny import render, req, ui

from regimes.app import widgets
from regimes.app.data import Data
from regimes.app.desk import Desk
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.entries import Entries
from regimes.app.fields import READING, in_page_words
from regimes.app.panels.frame import open_source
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
    return widgets.panel([ui.output_ui("plot_form"), ui.output_ui("reading_form")], ui.output_ui("data_head"), views)


def heading(data: Data) -> TagList:
    recording = data.recording
    size = f"{counted(recording.n_rows, 'row')} × {counted(len(recording.channels), 'channel')}"
    when = extent(Outline.of(recording, np.empty(0, dtype=np.int64)))
    return TagList(tags.p(tags.b(recording.name), ", ".join(filter(None, [size, when])), class_="eyebrow"))


def serve(desk: Desk, limit: str) -> None:
    @render.ui
    def data_head() -> Tag | TagList:
        if (data := desk.data()) is None:
            return _welcome(limit)
        aside = data.recording.set_aside
        remarks = [f"{counted(len(aside), 'column')} set aside: see Summary." if aside else "", *data.recording.notes]
        return TagList(heading(data), widgets.notes(map(in_page_words, remarks)))

    @render.ui
    def data_columns() -> TagList:
        facts = desk.opened().facts
        gaps = TagList(tags.h3("Gaps"), widgets.table(PageTable.of(pl.DataFrame(facts["gaps"]), 200)))
        return TagList(widgets.table(columns_table(facts)), gaps if facts["gaps"] else None)

    @render.ui
    def data_rows() -> TagList:
        return TagList(widgets.table(first_rows(desk.opened().recording)))

    @render.ui
    def plot_form() -> Tag:
        data = desk.opened()
        channels = data.recording.channels
        return widgets.form(
            "plot",
            widgets.hidden("data", data.token),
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
        data, entries = desk.opened(), Entries(desk.input.plot_draft())
        req(entries.text("data") == data.token)
        if entries.text("plot") != "scatter":
            hint = LANES_HINT if entries.text("plot") == "stacked" else ZOOM_HINT
            return Drawing.in_time(data, "data", lambda span: _lines(data, entries, span), hint)
        x, y = entries.choice("x"), entries.choice("y")
        regimes = desk.run("find").finding.regimes if desk.runs["find"]() else ()

        def draw(ends: Sequence[str]) -> Spec:
            return scatter(data.recording, x, y, regimes, Box(*map(float, ends)) if ends else None)

        return Drawing(draw, ZOOM_HINT, f"scatter {data.token} {x} {y}", both_axes=True)

    @render.ui
    def reading_form() -> Tag | None:
        source, data = desk.source(), desk.data()
        if source is None or source.path is None:
            return None
        fields = [widgets.setting(name, field, source.options.get(name)) for name, field in READING.items()]
        form = widgets.form("reading", fields, widgets.submit("Read again"))
        failed = (data is None or data.source is not source) and not desk.busy()
        return widgets.folded(f"How to read {source.path.name}", form, unfolded=failed)

    @desk.on("reading")
    def _read_again(fields: Any) -> None:
        entries = Entries(fields)
        options = {name: field.value_of(text) for name, field in READING.items() if (text := entries.text(name))}
        if (source := desk.source()) is not None:
            kept = {name: value for name, value in source.options.items() if name not in READING}
            open_source(desk, replace(source, options=kept | options), then_tab="data")


def _lines(data: Data, entries: Entries, span: Span | None) -> Spec:
    channels = entries.all("channel")
    if not 0 < len(channels) <= MOST_LANES:
        return blank(f"Choose from 1 to {MOST_LANES} channels.")
    if entries.text("plot") == "stacked":
        return stacked_channels(data.recording, data.envelope(channels, span))
    return overlaid_channels(data.recording, data.envelope(channels, span), bool(entries.text("own_scales")))


def _welcome(limit: str) -> Tag:
    return tags.div(
        tags.h2("Find the regimes in a recording"),
        tags.p("Open a file with a row for each moment and a column for each channel, or drop one here."),
        tags.p(widgets.upload("Open a file", "upload", primary=True), widgets.button("Take the demo", "demo")),
        widgets.notes(
            [
                f"CSV and other text, Excel, Parquet, Arrow, EDF, BDF, MATLAB or NumPy, up to {limit}.",
                "For a larger file, start with: regimes app FILE. Nothing leaves this computer.",
            ]
        ),
        class_="welcome",
    )
