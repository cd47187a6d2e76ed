"""What a timeline points out above its regimes: events, the user's examples, and rows that have changed regime."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.rich_text import BREAK, bold, shortened
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import ALARM, INK, faded
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.results.finding import BriefEvent
from regimes.runtime.arrays import Floats, Ints

_MOST_MARKS = 500


def event_marks(events: Sequence[BriefEvent], time: TimeAxis, span: Span, channels: Sequence[str]) -> list[Spec]:
    """A flag at each event's start and a line for its length, atop the lanes of its channels."""
    inside = [event for event in events if event.stop > span.start and event.start < span.stop]
    longest = sorted(inside, key=lambda event: (event.start - event.stop, -(event.size or 0)))[:_MOST_MARKS]
    lanes = {channel: lane for lane, channel in enumerate(channels)}
    placed = [
        (event, lane) for event in longest for lane in [lanes[name] for name in event.channels if name in lanes] or [0]
    ][:_MOST_MARKS]
    if not placed:
        return []
    starts, stops, heights = np.array([(event.start, event.stop, lane) for event, lane in placed]).T
    words = [
        bold(event.kind)
        + f" in {shortened(', '.join(event.channels), 80)}"
        + BREAK
        + f"rows {event.start:,} to {event.stop:,}"
        for event, _ in placed
    ]
    flags = {"type": "scatter", "mode": "markers", "name": "events", "x": time.at(starts), "y": heights + 0.06}
    flags |= {"marker": {"symbol": "triangle-down", "size": 9, "color": ALARM}, "hovertext": words, "hoverinfo": "text"}
    return [_strokes(time, starts, stops, heights + 0.06, ALARM, "events") | {"showlegend": False}, flags]


def example_marks(starts: Ints, stops: Ints, names: Sequence[str], time: TimeAxis) -> list[Spec]:
    """A thick line with its name along the top of the lanes, for each example."""
    if not len(starts):
        return []
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": time.at((starts + stops - 1) // 2),
        "y": np.full(len(starts), 0.14),
    }
    labels |= {"text": [bold(shortened(name, 24)) for name in names], "textposition": "bottom center"}
    line = _strokes(time, starts, stops, np.full(len(starts), 0.03), INK, "examples", 5)
    return [line, labels | {"hoverinfo": "skip", "showlegend": False}]


def change_marks(starts: Ints, stops: Ints, time: TimeAxis, n_lanes: int) -> list[Spec]:
    """A line along the foot of the lanes, where rows have changed regime."""
    longest = np.argsort(starts - stops, kind="stable")[:_MOST_MARKS]
    heights = np.full(len(longest), n_lanes - 0.04)
    return [_strokes(time, starts[longest], stops[longest], heights, "#7b2ff7", "changed", 5)] if len(longest) else []


def selection_shape(span: Span, time: TimeAxis) -> Spec:
    """A frame around these rows, through the ribbon and all the lanes."""
    place = {"x0": time.place(span.start), "x1": time.place(span.stop - 1), "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "rect", **place, "fillcolor": faded(INK, 0.12), "line": {"color": INK, "width": 1.5, "dash": "dot"}}


def _strokes(time: TimeAxis, starts: Ints, stops: Ints, heights: Floats, shade: str, name: str, width: int = 2) -> Spec:
    ends = time.ends(stops)
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": time.places(np.column_stack([time.offsets(starts), ends, ends]).ravel()),
        "y": np.column_stack([heights, heights, heights * np.nan]).ravel(),
        "line": {"color": shade, "width": width},
        "hoverinfo": "skip",
    }
