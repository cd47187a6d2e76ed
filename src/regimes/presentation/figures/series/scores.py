"""The segmentation's score curves, with the boundaries drawn through them."""

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.series.envelope import POINTS, zigzag
from regimes.presentation.figures.series.lanes import MOST_LANES, Lane, lane_height, stacked
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import ALARM, blank, faded, figure
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.recording import Recording
from regimes.results.segmentation import ScoreCurve, Segmentation

_MOST_BOUNDARIES = 500


def scores(recording: Recording, segmentation: Segmentation, span: Span | None = None) -> Spec:
    span, time = span or Span(0, recording.n_rows), TimeAxis(recording)
    curves = [curve for curve in segmentation.curves if len(curve.rows)][:MOST_LANES]
    if not curves:
        return blank("There are no scores, as the boundaries were given or the recording is too short.")
    bins = min(POINTS // (8 * len(curves)), 1500)
    lines, layout = stacked([_lane(curve, recording, time, span, bins) for curve in curves])
    height = min(lane_height(len(curves)), 150) * len(curves)
    traces = [*boundary_marks(segmentation, time, span, len(curves)), *lines]
    return figure(traces, height + 88, **layout, xaxis=time.layout(span), margin={"l": 16, "r": 16, "t": 28, "b": 60})


def boundary_marks(segmentation: Segmentation, time: TimeAxis, span: Span, n_lanes: int) -> list[Spec]:
    """A line through all the lanes at each boundary, or at the strongest where there are too many to tell apart."""
    inside = np.flatnonzero((segmentation.boundaries >= span.start) & (segmentation.boundaries < span.stop))
    shown = np.sort(inside[np.argsort(-segmentation.strengths[inside], kind="stable")[:_MOST_BOUNDARIES]])
    rows, strengths = segmentation.boundaries[shown], segmentation.strengths[shown]
    words = [
        f"boundary at row {row:,}" + ("" if np.isnan(strength) else f", strength {strength:.3g}")
        for row, strength in zip(rows.tolist(), strengths.tolist(), strict=True)
    ]
    places = time.at(rows)
    rules = {"x": np.repeat(places, 3), "y": np.tile([0, n_lanes, np.nan], len(rows)), "hoverinfo": "skip"}
    rules |= {"mode": "lines", "line": {"color": faded(ALARM, 0.45), "width": 1}}
    heads = {"x": places, "y": np.zeros(len(rows)), "hovertext": words, "hoverinfo": "text", "cliponaxis": False}
    heads |= {"mode": "markers", "marker": {"symbol": "triangle-down", "size": 8, "color": ALARM}}
    return [{"type": "scatter", "name": "boundaries", "showlegend": False, **trace} for trace in (rules, heads)]


def _lane(curve: ScoreCurve, recording: Recording, time: TimeAxis, span: Span, bins: int) -> Lane:
    inside = slice(*np.searchsorted(curve.rows, span))
    rows, values = curve.rows[inside], curve.scores[inside].astype(np.float64)
    if len(rows) > 2 * bins:
        firsts = np.linspace(0, len(rows), bins, endpoint=False).astype(np.int64)
        values = zigzag(np.fmin.reduceat(values, firsts)[None], np.fmax.reduceat(values, firsts)[None])[0]
        rows = np.repeat(rows[firsts], 2)
    breaks = np.flatnonzero(np.diff(np.searchsorted(recording.gaps, rows, side="right"))) + 1
    return Lane(
        curve.name, time.at(np.insert(rows, breaks, rows[breaks])), np.insert(values, breaks, np.nan), clips=False
    )
