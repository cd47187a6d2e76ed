"""The Drift tab: sources, their weights and alarms."""

import re

from htmltools import Tag, TagList, tags
from shiny import render, ui

from regimes.app import widgets
from regimes.app.desk import Desk
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.panels import analysis
from regimes.app.runs import Run
from regimes.presentation.drift_summary import drift_headline
from regimes.presentation.drift_tables import alarms_table, sources_table
from regimes.presentation.figures import drift as figures
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.content import source_cards
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.report import drift_lead


def layout() -> Tag:
    views = ui.navset_pill(
        ui.nav_panel("Weights", output_drawing("weights")),
        ui.nav_panel("Sources", output_drawing("sources")),
        ui.nav_panel("Ratios", output_drawing("ratios")),
        ui.nav_panel("Tables", ui.output_ui("drift_tables")),
    )
    return widgets.panel(analysis.side("drift"), ui.output_ui("drift_head"), ui.output_ui("drift_cards"), views)


def serve(desk: Desk) -> None:
    analysis.serve(desk, "drift")

    @render.ui
    def drift_head() -> TagList:
        return analysis.head(desk, "drift", _headline)

    @render.ui
    def drift_cards() -> TagList:
        return TagList(widgets.cards(source_cards(desk.run("drift").drift)))

    @drawn
    def weights() -> Drawing:
        data, drift = desk.run("drift").data, desk.run("drift").drift
        caption = CAPTIONS["weights"] + figures.left_out(drift)
        return Drawing.in_time(data, "drift", lambda span: figures.weights(drift, data.recording, span), caption)

    @drawn
    def sources() -> Drawing:
        drift = desk.run("drift").drift
        return Drawing(lambda _: figures.source_ranges(drift), CAPTIONS["sources"] + figures.left_out(drift))

    @drawn
    def ratios() -> Drawing:
        data, drift = desk.run("drift").data, desk.run("drift").drift
        return Drawing(lambda _: figures.ratios(drift, data.recording), CAPTIONS["ratios"])

    @render.ui
    def drift_tables() -> TagList:
        drift = desk.run("drift").drift
        tables = {"Alarms": alarms_table(drift), "Sources by channel": sources_table(drift)}
        return TagList(
            [[tags.h3(title), widgets.table(PageTable.of(table, 300))] for title, table in tables.items() if len(table)]
        )


def _headline(run: Run) -> list[str]:
    sentence = re.sub(r",? in [\d,]+ rows? ×.*", "", drift_headline(run.drift))  # The size stands just above.
    return [sentence, " ".join([*drift_lead(run.drift)])]
