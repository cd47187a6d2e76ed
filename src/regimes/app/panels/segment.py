"""The Segment tab: boundaries, found or loaded."""

from htmltools import Tag, TagList
from shiny import render, ui

from regimes.app import widgets
from regimes.app.desk import Desk
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.history import Event
from regimes.app.panels import analysis
from regimes.app.panels.data import ZOOM_HINT
from regimes.app.runs import Run
from regimes.engine.source import Span
from regimes.presentation.figures.gallery import among
from regimes.presentation.figures.series.channels import stacked_channels
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.series.scores import scores
from regimes.presentation.figures.spec import Spec
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.summary import counted
from regimes.presentation.tables import segments_table


def layout() -> Tag:
    views = ui.navset_pill(
        ui.nav_panel("Boundaries", output_drawing("boundaries")),
        ui.nav_panel("Scores", output_drawing("segment_scores")),
        ui.nav_panel("Table", ui.output_ui("segments")),
    )
    hint = widgets.notes(["A segments.csv, or one row number a line."])
    loading = widgets.group("Your own boundaries", widgets.upload("Load a file", "load_boundaries"), hint)
    return widgets.panel(analysis.side("segment", loading), ui.output_ui("segment_head"), views)


def serve(desk: Desk) -> None:
    analysis.serve(desk, "segment")

    @render.ui
    def segment_head() -> TagList:
        return analysis.head(desk, "segment", _headline)

    @drawn
    def boundaries() -> Drawing:
        run = desk.run("segment")
        data, (segmentation,) = run.data, run.finding.segmentations

        def draw(span: Span | None) -> Spec:
            envelope = data.envelope(data.recording.channels[:MOST_LANES], span)
            return stacked_channels(data.recording, envelope, segmentation)

        shown = among(MOST_LANES, len(data.recording.channels), "channel", "first")
        return Drawing.in_time(data, "segment", draw, ZOOM_HINT + shown)

    @drawn
    def segment_scores() -> Drawing:
        run = desk.run("segment")
        data, (segmentation,) = run.data, run.finding.segmentations
        return Drawing.in_time(
            data, "segment", lambda span: scores(data.recording, segmentation, span), CAPTIONS["scores"]
        )

    @render.ui
    def segments() -> TagList:
        return TagList(widgets.table(PageTable.of(segments_table(desk.run("segment").finding), 300)))

    @desk.on("load_boundaries")
    def _load(key: str) -> None:
        data, path = desk.opened(), desk.uploaded(key)
        desk.start("Loading", lambda: Run.of_boundaries(data, path), lambda run: desk.add(Event(data, run)))


def _headline(run: Run) -> list[str]:
    count = len(run.finding.segmentations[0].boundaries)
    return [f"{counted(count, 'boundary', 'boundaries')}, {counted(count + 1, 'segment')}", *run.finding.notes]
