"""Series stacked in lanes of one plot. A subplot for each would take the browser seconds at a hundred channels.

Lane `i` covers `[i, i + 1]` of a y axis that runs downwards. Lines are scaled into their lanes; hovering gives the
values themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regimes.presentation.figures.rich_text import Rich, shortened
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import ALARM, INK, MUTED, RULE, axis, axis_number, compact, with_unit
from regimes.runtime.arrays import Floats

MOST_LANES = 128
ROOM = 520
"""Pixels for all the lanes of a figure."""
_PADDING = 0.1
_FAR = 20.0
"""Values this many usual ranges from the rest may be left off a lane's scale."""


@dataclass(frozen=True, eq=False)
class Lane:
    name: str
    x: np.ndarray
    values: Floats
    clips: bool = True
    """Whether far-out values may be left off the scale."""
    marked: Floats | None = None
    """Values to point out in red, one for each of `x`, and NaN where there is none."""


def channel_lanes(envelope: Envelope, units: dict[str, str]) -> list[Lane]:
    pairs = zip(envelope.channels, envelope.values, strict=True)
    return [Lane(with_unit(channel, units), envelope.x, values) for channel, values in pairs]


def value_hover(name: str, values: Floats) -> Rich:
    """The hover text of a line whose `customdata` is `values`."""
    digits = 6 if values.dtype == np.float32 else 12
    return Rich("{}: <b>%{{customdata:.{}~g}}</b><br>%{{x}}<extra></extra>").format(shortened(name), digits)


def lane_height(count: int, room: int = ROOM) -> int:
    """Pixels for each of `count` lanes, which outgrow `room` rather than become too thin to read."""
    return int(np.clip(room // count, 24 if count > 40 else 40, 200))


def runs_off_screen(height: int, room: int = ROOM) -> bool:
    """Whether lanes of this height in all hide their foot, so that the time is needed at the top too."""
    return height > 1.2 * room


def stacked(lanes: Sequence[Lane], room: int = ROOM) -> tuple[list[Spec], Spec]:
    """The traces, and the layout of `yaxis` (names, on the left) and `yaxis3` (scales, on the right)."""
    traces: list[Spec] = []
    ticks: dict[float, str] = {}
    for index, lane in enumerate(lanes):
        low, high = scale_of(lane.values, lane.clips)
        y = _heights(lane.values, index, low, high)
        values = compact(lane.values)
        shared = {
            "type": "scatter",
            "name": shortened(lane.name),
            "showlegend": False,
            "hovertemplate": value_hover(lane.name, values),
        }
        line = {"color": "#33404d", "width": 0.8}
        traces.append({**shared, "x": lane.x, "y": y, "customdata": values, "mode": "lines", "line": line})
        beyond, alone = (lane.values < low) | (lane.values > high), _alone(lane.values)
        for chosen, marker in ((beyond, {"color": ALARM, "symbol": "diamond", "size": 3.5}), (alone, {"color": INK})):
            if chosen.any():
                points = {"x": lane.x[chosen], "y": y[chosen], "customdata": values[chosen]}
                traces.append({**shared, **points, "mode": "markers", "marker": {"size": 2.5, **marker}})
        if lane.marked is not None and not np.isnan(lane.marked).all():
            marked = {"x": lane.x, "y": _heights(lane.marked, index, low, high), "customdata": compact(lane.marked)}
            # Only the ends of a run get a dot: thousands of dots are slow to draw.
            ends = _ends(lane.marked)
            traces.append({**shared, **marked, "mode": "lines", "line": {"color": ALARM, "width": 1}})
            dots = {name: points[ends] for name, points in marked.items()}
            traces.append({**shared, **dots, "mode": "markers", "marker": {"color": ALARM, "size": 4}})
        if lane_height(len(lanes), room) >= 40 and not np.isnan(lane.values).all():
            inset = max(_PADDING, 11 / lane_height(len(lanes), room))
            ticks |= {index + inset: axis_number(high, high - low), index + 1 - inset: axis_number(low, high - low)}
    shared = {"range": [len(lanes), 0], "fixedrange": True, "showgrid": False, "tickmode": "array"}
    shared["ticklabeloverflow"] = "allow"  # Else Plotly measures all the labels again for each one.
    names = axis(
        tickvals=[index + 0.5 for index in range(len(lanes))],
        ticktext=[shortened(lane.name, 28) for lane in lanes],
        tickfont={"size": 12 if len(lanes) <= 40 else 11, "color": INK},
        ticklabelstandoff=6,
        minor={"tickmode": "array", "tickvals": list(range(len(lanes) + 1)), "showgrid": True, "gridcolor": RULE},
        **shared,
    )
    scales = axis(tickvals=list(ticks), ticktext=list(ticks.values()), overlaying="y", side="right", **shared)
    scales |= {"tickfont": {"size": 10, "color": MUTED}, "ticklabelstandoff": 4}
    # Plotly draws an axis only if a trace uses it.
    traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y3", "showlegend": False})
    return traces, {"yaxis": names, "yaxis3": scales, "meta": {"lanes": True}}


def scale_of(values: Floats, clips: bool = True) -> tuple[float, float]:
    """The range to show. Far-out values that are rare, or all one filler, would flatten the rest, and are left off."""
    seen = np.sort(values[~np.isnan(values)])
    if not len(seen):
        return 0.0, 1.0
    lower, upper = seen[len(seen) // 4], seen[3 * len(seen) // 4]
    first, stop = np.searchsorted(seen, [lower - _FAR * (upper - lower), upper + _FAR * (upper - lower)])
    if clips and upper > lower:
        below, above = (
            len(far) if len(far) < 0.01 * len(seen) or len(np.unique(far)) == 1 else 0
            for far in (seen[:first], seen[stop:])
        )
        seen = seen[below : len(seen) - above]
    return float(seen[0]), float(seen[-1])


def _heights(values: Floats, lane: int, low: float, high: float) -> Floats:
    shares = (values - low) / (high - low) if high > low else values * 0 + 0.5
    return np.asarray(lane + 1 - _PADDING - (1 - 2 * _PADDING) * np.clip(shares, 0, 1), np.float32)


def _ends(values: Floats) -> np.ndarray:
    """The first and last point of each unbroken run."""
    missing = np.pad(np.isnan(values), 1, constant_values=True)
    return np.asarray(~missing[1:-1] & (missing[:-2] | missing[2:]))


def _alone(values: Floats) -> np.ndarray:
    """Points with no neighbour, which a line would not show."""
    missing = np.pad(np.isnan(values), 1, constant_values=True)
    return np.asarray(~missing[1:-1] & missing[:-2] & missing[2:])
