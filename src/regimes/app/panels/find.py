"""The Regimes tab: the finding in words, cards, figures and tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from regimes.app import widgets
from regimes.app.drawing import Drawing, drawn, output_drawing, zoomed_rows
from regimes.app.page import Page
from regimes.app.panels import analysis, edits, saved_models, teaching
from regimes.app.recipes.results import AnalysisResult
from regimes.engine.source import Span
from regimes.presentation.breakdowns.set_aside import telling_values
from regimes.presentation.figures.finding.timeline import sketch, timeline
from regimes.presentation.figures.gallery import Gallery, among, largest
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.spec import Spec
from regimes.presentation.pages import sections
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.content import events_sentence, regime_cards
from regimes.presentation.summary import counted, headline

_MOST_CARDS = 60
_TIMELINE_PIXELS = 300  # what a laptop's screen has left under the cards
_TIMELINE_CAPTION = "Each regime is shaded on its channels. Click a card to isolate, name or merge it; drag to zoom."
_TEACHING_CAPTION = "Examples are the black bars. To zoom, use the magnifier above the figure."


def layout() -> Tag:
    pair = tags.div(output_drawing("transitions"), output_drawing("durations"), class_="beside")
    views = ui.navset_pill(
        ui.nav_panel("Timeline", ui.output_ui("teaching"), output_drawing("timeline")),
        ui.nav_panel("Calendar", output_drawing("calendar")),
        ui.nav_panel("Channels", output_drawing("map"), ui.output_ui("traits"), ui.output_ui("power")),
        ui.nav_panel("Distributions", output_drawing("densities")),
        ui.nav_panel("Excerpts", output_drawing("excerpts")),
        ui.nav_panel("Transitions", pair),
        ui.nav_panel("Scores", output_drawing("scores")),
        ui.nav_panel("Time", ui.output_ui("time_spent")),
        ui.nav_panel("Episodes", ui.output_ui("episodes")),
        ui.nav_panel("Events", ui.output_ui("events")),
    )
    top = tags.div(ui.output_ui("find_head"), edits.slider(), class_="top")
    side = analysis.side("find", saved_models.control())
    return widgets.panel(side, top, ui.output_ui("find_cards"), ui.output_ui("naming"), views)


def serve(page: Page) -> None:
    analysis.serve(page, "find")
    edits.serve(page)

    @reactive.calc
    def gallery() -> Gallery:
        result = page.result("find")
        return Gallery(result.finding, result.recordings)

    _serve_figures(page, gallery, teaching.serve(page))

    @render.ui
    def find_head() -> TagList:
        return analysis.head(page, "find", _headline)

    @render.ui
    def find_cards() -> TagList:
        result = page.result("find")
        shown = {regime.id for regime in largest(result.finding.regimes, _MOST_CARDS)}
        cards = regime_cards(result.finding, telling_values(result.against_set_aside))
        return TagList(widgets.cards([card for card in cards if card.id in shown]))

    @render.ui
    def traits() -> TagList:
        regime = edits.isolated_regime(page)
        return widgets.sections([sections.channels_section(page.result("find").finding, regime.id if regime else None)])

    @render.ui
    def power() -> TagList:
        return widgets.sections(sections.power_sections(gallery()))

    @render.ui
    def time_spent() -> TagList:
        result = page.result("find")
        crossed = sections.set_aside_sections(result.finding, result.against_set_aside)
        return widgets.sections([*sections.time_sections(gallery()), *crossed])

    @render.ui
    def episodes() -> TagList:
        return widgets.sections([sections.episodes_section(page.result("find").finding)])

    @render.ui
    def events() -> TagList:
        finding = page.result("find").finding
        none = "There is no event." if finding.method == "auto" else "Only the automatic method looks for events."
        return widgets.sections(sections.event_sections(finding)) if finding.events else TagList(widgets.notes([none]))


def _serve_figures(page: Page, gallery: Callable[[], Gallery], taught: teaching.Teaching) -> None:
    focus = reactive.value[tuple[str, ...]](())

    @reactive.effect
    def _follow_focus() -> None:
        regime = edits.isolated_regime(page)
        focus.set(regime.channels[:MOST_LANES] if regime and edits.only_its_channels(page) else ())

    @page.session.output(id="timeline")
    @drawn
    def _timeline() -> Drawing:
        shown, result, results = page.recording(), page.result("find"), page.workspace.results
        recording, channels = shown.recording, focus() or tuple(gallery().lane_channels())

        overlay = taught.overlay()

        def sketched(ends: Sequence[str], count: int) -> Spec:
            cut = results.run(result.data.recipe, result.analysis.with_settings(n_regimes=count))
            return sketch(recording, channels, cut.finding.regimes, zoomed_rows(shown, ends), shown.index)

        def draw(span: Span | None) -> Spec:
            envelope, finding = shown.envelope(channels, span), result.finding
            spec = timeline(recording, envelope, finding.regimes, shown.index, _TIMELINE_PIXELS, finding.events)
            return overlay(spec, len(channels))

        caption = (_TEACHING_CAPTION if taught.on() else _TIMELINE_CAPTION) + among(
            len(channels), len(recording.channels), "channel", "most telling"
        )
        return replace(Drawing.in_time(shown, "find", draw, caption), sketch=sketched)

    @drawn
    def scores() -> Drawing:
        shown, figures = page.recording(), gallery()
        return Drawing.in_time(
            shown, "find", lambda span: figures.draw("scores", shown.index, span), CAPTIONS["scores"]
        )

    def serve_still(kind: str) -> None:
        @page.session.output(id=kind)
        @drawn
        def _still() -> Drawing:
            figures, index = gallery(), page.recording().index
            if kind in ("densities", "excerpts") and (regime := edits.isolated_regime(page)):
                figures = Gallery(figures.finding, figures.recordings, only=[regime.id])
            return Drawing(lambda _: figures.draw(kind, index), CAPTIONS[kind] + figures.left_out(kind))

    for kind in ("calendar", "map", "densities", "excerpts", "transitions", "durations"):
        serve_still(kind)


def _headline(result: AnalysisResult) -> list[TagChild]:
    finding = result.finding
    first, _, rest = headline(finding).partition(". ")
    title = first.partition(" in ")[0].removesuffix(".")
    if len(finding.outlines) > 1:
        title += f" in {len(finding.outlines)} recordings"
    if len(finding.regimes) > _MOST_CARDS:
        rest += f" These are the {_MOST_CARDS} largest."
    remarks = " ".join(filter(None, [rest, events_sentence(finding), *finding.notes]))
    others = [
        widgets.button(
            f"{counted(each.n_regimes, 'regime')}, {counted(each.n_episodes, 'episode')}", "recut", each.n_regimes
        )
        for each in (finding.alternatives if result.most_regimes else ())
    ]
    return [
        tags.h2(title),
        widgets.notes([remarks]),
        tags.p("Other readings: ", others, class_="others") if others else None,
    ]
