"""The channels on their own: stacked, overlaid, with boundaries, or with what a preparation would take out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regimes.presentation.figures.rich_text import shortened
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.lanes import (
    Lane,
    channel_lanes,
    lane_height,
    runs_off_screen,
    scale_of,
    stacked,
    value_hover,
)
from regimes.presentation.figures.series.scores import boundary_marks
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import axis, colour, compact, figure, legend_above
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.recording import Recording
from regimes.results.segmentation import Segmentation

_MOST_IN_LEGEND = 24


def stacked_channels(recording: Recording, envelope: Envelope, segmentation: Segmentation | None = None) -> Spec:
    """A lane for each channel, with a line through all of them at each boundary."""
    time, lanes = TimeAxis(recording), channel_lanes(envelope, recording.units)
    marks = [] if segmentation is None else boundary_marks(segmentation, time, envelope.span, len(lanes))
    return _stack(lanes, time.layout(envelope.span), marks)


def marked_channels(recording: Recording, envelope: Envelope, marked: Envelope) -> Spec:
    """The lanes on their full scales, with the points of `marked`, which covers the same rows, in red."""
    pairs = zip(channel_lanes(envelope, recording.units), marked.values, strict=True)
    lanes = [replace(lane, clips=False, marked=values) for lane, values in pairs]
    return _stack(lanes, TimeAxis(recording).layout(envelope.span), [])


def overlaid_channels(recording: Recording, envelope: Envelope, own_scales: bool = True) -> Spec:
    """All the channels in one plot: each from its lowest to its highest, or all in their own units."""
    traces = []
    for position, lane in enumerate(channel_lanes(envelope, recording.units)):
        low, high = scale_of(lane.values)
        values = compact(lane.values)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": shortened(lane.name, 32),
                "x": lane.x,
                "y": compact(np.clip((lane.values - low) / ((high - low) or 1), 0, 1)) if own_scales else values,
                "customdata": values,
                "line": {"color": colour(position), "width": 1},
                "opacity": 0.8,
                "hovertemplate": value_hover(lane.name, values),
            }
        )
    y_axis = axis("share of each channel's range" if own_scales else "", fixedrange=True)
    layout: Spec = {"xaxis": TimeAxis(recording).layout(envelope.span), "yaxis": y_axis, "legend": legend_above(y=1.02)}
    return figure(traces, 520, **layout, showlegend=len(traces) <= _MOST_IN_LEGEND)


def _stack(lanes: Sequence[Lane], x_axis: Spec, marks: list[Spec]) -> Spec:
    lines, layout = stacked(lanes)
    height = lane_height(len(lanes)) * len(lanes)
    tall = runs_off_screen(height)
    margin = {"l": 16, "r": 16, "t": 56 if tall else 28, "b": 60}
    x_axis = x_axis | ({"mirror": "allticks", "side": "top"} if tall else {})
    return figure([*marks, *lines], height + margin["t"] + 60, **layout, xaxis=x_axis, margin=margin)
