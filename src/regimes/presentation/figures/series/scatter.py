"""One channel against another, thinned so that both the crowds and the lone points show."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regimes.engine.passes import CHUNK_VALUES, Chunk, map_chunks
from regimes.presentation.figures.rich_text import Rich, shortened
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import (
    MUTED,
    axis,
    blank,
    colour,
    compact,
    figure,
    legend_above,
    note,
    with_unit,
)
from regimes.recording import Recording
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats

SAMPLED = 3000
_CELLS = 64
_MOST_IN_LEGEND = 16


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


def scatter(
    recording: Recording, x: str, y: str, regimes: Sequence[Regime] = (), box: Box | None = None, index: int = 0
) -> Spec:
    """The rows inside `box`, or all, each in the colour of its regime. `index` is the recording's place in a study."""
    pair = recording.select(list(dict.fromkeys([x, y])))
    box = box or _around(pair)
    points, count = points_in(pair, box)
    if not count and np.isnan(box).any():
        return blank("No row has a value in both channels.")
    rows = points[:, 0].astype(np.int64)
    owners = np.full(len(rows), -1)
    for regime in reversed(regimes):
        starts, stops = regime.episodes.spans_in(index)
        owners[np.searchsorted(starts, rows, side="right") > np.searchsorted(stops, rows, side="right")] = regime.id
    titles = {regime.id: regime.title for regime in regimes}
    traces = []
    for owner in np.unique(owners).tolist():
        own, name = points[owners == owner], shortened(titles.get(owner, "unassigned" if regimes else ""), 32)
        dots = {"type": "scatter", "mode": "markers", "x": compact(own[:, 1]), "y": compact(own[:, 2]), "name": name}
        dots |= {"marker": {"color": MUTED if owner < 0 else colour(owner), "size": 4, "opacity": 0.6}}
        dots |= {
            "customdata": own[:, 0],
            "hovertemplate": Rich("%{{x}}, %{{y}}<br>row %{{customdata:,}}<extra>{}</extra>").format(name),
        }
        traces.append(dots)
    said = f"{len(rows):,} of {count:,} rows; zoom in for the others" if len(rows) < count else f"all {count:,} rows"
    layout: Spec = {
        "xaxis": axis(shortened(with_unit(x, recording.units), 60), type="linear", range=[box.left, box.right]),
        "yaxis": axis(shortened(with_unit(y, recording.units), 60), type="linear", range=[box.bottom, box.top]),
        "annotations": [note(said, 1, 1, xanchor="right", yanchor="bottom", font={"color": MUTED, "size": 11})],
    }
    legend = legend_above(y=1.04, itemsizing="constant")
    return figure(traces, 520, **layout, showlegend=0 < len(regimes) <= _MOST_IN_LEGEND, legend=legend)


def points_in(pair: Recording, box: Box) -> tuple[Floats, int]:
    """Points × (row, x, y), and how many rows lie in `box`. x is the first channel, and y the last."""
    edges = np.append(np.arange(0, pair.n_rows, CHUNK_VALUES // 2), pair.n_rows)
    points: Floats = np.empty((0, 3))
    total = 0
    for part, count in map_chunks(pair, edges, partial(_chunk_points, box), stage="Drawing"):
        points, total = _thinned(np.vstack([points, part]), box), total + count
    return points, total


def _chunk_points(box: Box, values: Floats, chunk: Chunk) -> tuple[Floats, int]:
    x, y = values[:, 0], values[:, -1]
    inside = np.flatnonzero((x >= box.left) & (x <= box.right) & (y >= box.bottom) & (y <= box.top))
    return _thinned(np.column_stack([inside + chunk.start, x[inside], y[inside]]), box), len(inside)


def _thinned(points: Floats, box: Box) -> Floats:
    """The rows with the lowest lots, and one in each cell of a grid. Lots follow from the row, so parts add up."""
    if len(points) <= SAMPLED:
        return points
    lots = points[:, 0].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    lots = (lots ^ (lots >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)  # or a rhythm could alias with them
    places = (points[:, 1:] - (box.left, box.bottom)) / (box.right - box.left, box.top - box.bottom)
    column, line = (places * _CELLS).astype(np.int64).T
    cells = column * (_CELLS + 1) + line
    lowest = np.full((_CELLS + 1) ** 2, lots.max())
    np.minimum.at(lowest, cells, lots)
    return np.asarray(points[(lots < np.partition(lots, SAMPLED)[SAMPLED]) | (lots == lowest[cells])])


def _around(pair: Recording) -> Box:
    values = Envelope.of(pair, pair.channels).values[[0, -1]]
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    margin = 0.04 * np.where(high > low, high - low, np.abs(high) + 1)
    return Box(*np.column_stack([low - margin, high + margin]).ravel().tolist())
