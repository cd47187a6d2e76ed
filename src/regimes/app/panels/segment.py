"""The Segment tab: boundaries, found or loaded."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import render, ui

from regimes.app import widgets
from regimes.app.drawing import Drawing, drawn, output_drawing
from regimes.app.page import Page
from regimes.app.panels import analysis
from regimes.app.panels.data import ZOOM_HINT
from regimes.app.recipes.recipe import Analysis
from regimes.app.recipes.results import AnalysisResult
from regimes.engine.source import Span
from regimes.presentation.boundary_files import read_boundaries
from regimes.presentation.figures.gallery import among
from regimes.presentation.figures.series.channels import stacked_channels
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.series.scores import scores
from regimes.presentation.figures.spec import Spec
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.pages.sections import MOST_ROWS
from regimes.presentation.summary import counted
from regimes.presentation.tables import segments_table
from regimes.runtime.errors import RegimesError


def layout() -> Tag:
    views = ui.navset_pill(
        ui.nav_panel("Boundaries", output_drawing("boundaries")),
        ui.nav_panel("Scores", output_drawing("segment_scores")),
        ui.nav_panel("Table", ui.output_ui("segments")),
    )
    hint = widgets.notes(["A segments.csv, or one row number a line."])
    loading = widgets.group("Your own boundaries", widgets.upload("Load a file", "load_boundaries"), hint)
    return widgets.panel(analysis.side("segment", loading), ui.output_ui("segment_head"), views)


def serve(page: Page) -> None:
    analysis.serve(page, "segment")

    @render.ui
    def segment_head() -> TagList:
        return analysis.head(page, "segment", _headline)

    @drawn
    def boundaries() -> Drawing:
        shown, segmentation = page.recording(), page.result("segment").segmentation
        channels = shown.recording.channels

        def draw(span: Span | None) -> Spec:
            return stacked_channels(shown.recording, shown.envelope(channels[:MOST_LANES], span), segmentation)

        return Drawing.in_time(shown, "segment", draw, ZOOM_HINT + among(MOST_LANES, len(channels), "channel", "first"))

    @drawn
    def segment_scores() -> Drawing:
        shown, segmentation = page.recording(), page.result("segment").segmentation
        return Drawing.in_time(shown, "segment", partial(scores, shown.recording, segmentation), CAPTIONS["scores"])

    @render.ui
    def segments() -> TagList:
        return TagList(widgets.table(PageTable.of(segments_table(page.result("segment").finding), MOST_ROWS)))

    @page.on("load_boundaries")
    def _load(keys: tuple[str, ...]) -> None:
        path = page.workspace.uploaded(keys[0])
        if len(page.workspace.data.parts if page.workspace.data else ()) > 1 or len(found := read_boundaries(path)) > 1:
            raise RegimesError("Boundaries are loaded for one recording, not for a study of several.")
        analysis.change_to(page, Analysis("segment", settings={"boundaries": found[0]}), f"Segment: load {path.name}")


def _headline(result: AnalysisResult) -> list[TagChild]:
    count = len(result.segmentation.boundaries)
    words = f"{counted(count, 'boundary', 'boundaries')}, {counted(count + 1, 'segment')}"
    return [tags.h2(words), widgets.notes(result.finding.notes)]
