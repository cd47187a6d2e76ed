"""The Drift tab: alarms, sources and their weights."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import render, ui

from regimes.app import widgets
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.page import Page
from regimes.app.panels import analysis, saved_models
from regimes.app.recipes.results import AnalysisResult
from regimes.presentation.figures import drift as figures
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.content import alarm_notices, source_cards
from regimes.presentation.pages.sections import alarm_sections, source_sections
from regimes.presentation.report import drift_lead


def layout() -> Tag:
    views = ui.navset_pill(
        ui.nav_panel("Weights", output_drawing("weights")),
        ui.nav_panel("Sources", output_drawing("sources")),
        ui.nav_panel("Ratios", output_drawing("ratios")),
        ui.nav_panel("Tables", ui.output_ui("drift_tables")),
    )
    side = analysis.side("drift", saved_models.control())
    return widgets.panel(side, ui.output_ui("drift_head"), ui.output_ui("drift_cards"), views)


def serve(page: Page) -> None:
    analysis.serve(page, "drift")

    @render.ui
    def drift_head() -> TagList:
        return analysis.head(page, "drift", _headline)

    @render.ui
    def drift_cards() -> TagList:
        return TagList(widgets.cards(source_cards(page.result("drift").drift)))

    @drawn
    def weights() -> Drawing:
        shown, drift = page.recording(), page.result("drift").drift
        caption = f"{CAPTIONS['weights']} Click a card to pick out its source.{figures.left_out(drift)}"
        return Drawing.in_time(shown, "drift", partial(figures.weights, drift, shown.recording), caption)

    @drawn
    def sources() -> Drawing:
        drift = page.result("drift").drift
        return Drawing(lambda _: figures.source_ranges(drift), CAPTIONS["sources"] + figures.left_out(drift))

    @drawn
    def ratios() -> Drawing:
        shown, drift = page.recording(), page.result("drift").drift
        return Drawing(lambda _: figures.ratios(drift, shown.recording), CAPTIONS["ratios"])

    @render.ui
    def drift_tables() -> TagList:
        drift = page.result("drift").drift
        return widgets.sections([*alarm_sections(drift), *source_sections(drift)])


def _headline(result: AnalysisResult) -> list[TagChild]:
    heading, *remarks = drift_lead(result.drift)
    return [tags.h2(heading), widgets.alarms(alarm_notices(result.drift)), widgets.notes(remarks)]
