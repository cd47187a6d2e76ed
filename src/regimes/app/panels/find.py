"""The Regimes tab: the finding, the slider, and isolating, naming and merging regimes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import reactive, render, ui

from regimes.app import widgets
from regimes.app.desk import Desk
from regimes.app.drawing import Drawing, drawn, output_drawing, zoomed_rows
from regimes.app.entries import Entries
from regimes.app.history import Event
from regimes.app.panels import analysis
from regimes.app.runs import Run
from regimes.engine.source import Span
from regimes.presentation.figures.finding.timeline import sketch, timeline
from regimes.presentation.figures.gallery import Gallery, among, largest
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.spec import Spec
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.content import regime_cards
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.pages.sections import episodes_section
from regimes.presentation.summary import definition, headline
from regimes.presentation.tables import channels_table
from regimes.results.regime import Regime

_MOST_CARDS, _MOST_ROWS, _MOST_DESCRIBED = 60, 300, 6
_TIMELINE_PIXELS = 300  # what a laptop's screen has left under the cards
_TIMELINE_CAPTION = (
    "Each regime is shaded on the channels that define it. Click one to isolate and name it; drag to zoom."
)


def layout() -> Tag:
    pair = tags.div(output_drawing("transitions"), output_drawing("durations"), class_="beside")
    views = ui.navset_pill(
        ui.nav_panel("Timeline", output_drawing("timeline")),
        ui.nav_panel("Channels", output_drawing("map"), ui.output_ui("traits")),
        ui.nav_panel("Distributions", output_drawing("densities")),
        ui.nav_panel("Excerpts", output_drawing("excerpts")),
        ui.nav_panel("Transitions", pair),
        ui.nav_panel("Scores", output_drawing("scores")),
        ui.nav_panel("Episodes", ui.output_ui("episodes")),
    )
    top = tags.div(ui.output_ui("find_head"), ui.output_ui("slider"), class_="top")
    return widgets.panel(analysis.side("find"), top, ui.output_ui("find_cards"), ui.output_ui("naming"), views)


def serve(desk: Desk) -> None:
    analysis.serve(desk, "find")
    _serve_edits(desk)
    _serve_figures(desk)

    @render.ui
    def find_head() -> TagList:
        return analysis.head(desk, "find", _headline)

    @render.ui
    def find_cards() -> TagList:
        finding = desk.run("find").finding
        shown = {regime.id for regime in largest(finding.regimes, _MOST_CARDS)}
        return TagList(widgets.cards([card for card in regime_cards(finding) if card.id in shown]))

    @render.ui
    def episodes() -> TagList:
        return TagList(widgets.table(table) if (table := episodes_section(desk.run("find").finding).table) else None)

    @render.ui
    def traits() -> TagList:
        table, regime = channels_table(desk.run("find").finding), _isolated(desk)
        return TagList(widgets.table(PageTable.of(table.filter(regime=regime.id) if regime else table, _MOST_ROWS)))


def _serve_edits(desk: Desk) -> None:
    @render.ui
    def slider() -> Tag | None:
        # It does not follow edits, or it would be replaced while it is dragged.
        run = desk.runs["find"]()
        if run is None or run.slider is None or run.slider[1] < 2:
            return None
        count, most = run.slider
        handle = tags.input(type="range", min=1, max=most, value=count, class_="form-range")
        return tags.label(tags.span("Number of regimes"), handle, tags.output(count), class_="slider")

    @desk.on("recut")
    def _recut(count: str) -> None:
        desk.run("find").recut(int(count))
        desk.edited()

    @render.ui
    def naming() -> Tag | None:
        if (regime := _isolated(desk)) is None:
            return None
        others = {str(each.id): each.title for each in desk.run("find").finding.regimes if each is not regime}
        which = widgets.hidden("regime", str(regime.id))
        name = widgets.box("name", regime.name or "", f"A name for regime {regime.id}", aria_label="Name")
        merging = [which, widgets.select("other", others, aria_label="Merge with"), widgets.submit("Merge with it")]
        with reactive.isolate():
            focus = widgets.tick("focus", "Only its channels", _focused(desk))
        return tags.div(
            tags.p(tags.b("Its channels: "), definition(regime, _MOST_DESCRIBED)),
            widgets.form("rename", which, name, widgets.submit("Name it")),
            widgets.form("merge", merging) if others else None,
            widgets.form("view", focus, live=True),
            class_="naming",
        )

    @desk.on("rename")
    def _rename(fields: Any) -> None:
        entries = Entries(fields)
        desk.run("find").rename(int(entries.text("regime")), entries.text("name"))
        desk.edited()

    @desk.on("merge")
    def _merge(fields: Any) -> None:
        entries = Entries(fields)
        run = desk.run("find").merged(int(entries.text("regime")), int(entries.text("other")))
        desk.add(Event(run.data, run))

    @reactive.effect
    def _show_all_of_another_run() -> None:
        desk.runs["find"]()
        desk.tell("isolate", regime=None)


def _serve_figures(desk: Desk) -> None:
    focus = reactive.value[tuple[str, ...]](())

    @reactive.effect
    def _follow_focus() -> None:
        regime = _isolated(desk)
        focus.set(regime.channels[:MOST_LANES] if regime and _focused(desk) else ())

    @reactive.calc
    def gallery() -> Gallery:
        run = desk.run("find")
        return Gallery(run.finding, [run.data.recording])

    @desk.session.output(id="timeline")
    @drawn
    def _timeline() -> Drawing:
        run, regimes, channels = desk.run("find"), gallery().chosen, focus() or gallery().lane_channels()
        data = run.data

        def sketched(ends: Sequence[str], count: int) -> Spec:
            return sketch(data.recording, channels, run.finding_at(count).regimes, zoomed_rows(data, ends))

        def draw(span: Span | None) -> Spec:
            return timeline(data.recording, data.envelope(channels, span), regimes, room=_TIMELINE_PIXELS)

        shown = among(len(channels), len(data.recording.channels), "channel", "most telling")
        return replace(Drawing.in_time(data, "find", draw, _TIMELINE_CAPTION + shown), sketch=sketched)

    @drawn
    def scores() -> Drawing:
        data, shown = desk.run("find").data, gallery()
        return Drawing.in_time(data, "find", lambda span: shown.draw("scores", span=span), CAPTIONS["scores"])

    def serve_still(kind: str) -> None:
        @desk.session.output(id=kind)
        @drawn
        def _still() -> Drawing:
            shown = gallery()
            if kind in ("densities", "excerpts") and (regime := _isolated(desk)):
                shown = Gallery(shown.finding, shown.recordings, only=[regime.id])
            return Drawing(lambda _: shown.draw(kind), CAPTIONS[kind] + shown.left_out(kind))

    for kind in ("map", "densities", "excerpts", "transitions", "durations"):
        serve_still(kind)


def _isolated(desk: Desk) -> Regime | None:
    return next((each for each in desk.run("find").finding.regimes if each.id == desk.input.isolated()), None)


def _focused(desk: Desk) -> bool:
    return "view_draft" in desk.input and bool(Entries(desk.input.view_draft()).text("focus"))


def _headline(run: Run) -> list[str]:
    first, _, rest = headline(run.finding).partition(". ")
    if len(run.finding.regimes) > _MOST_CARDS:
        rest += f" These are the {_MOST_CARDS} largest."
    return [first.partition(" in ")[0].removesuffix("."), " ".join([rest, *run.finding.notes]).strip()]
