"""The regimes by day and by time of day."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.sampling import spread_rows
from regimes.presentation.figures.rich_text import Rich, shortened
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import RULE, axis, blank, colour, figure, legend_above
from regimes.presentation.wall_clock import DAY, is_dated, wall_ticks
from regimes.recording import Recording
from regimes.results.regime import Regime
from regimes.runtime.arrays import Ints

_SAMPLED_ROWS = 200_000
_MOST_CELLS = 40_000
_SLOTS = (288, 144, 96, 48, 24, 12, 8, 6, 4, 3, 2, 1)
"""The numbers of cells that a day may have."""
_MOST_IN_LEGEND = 16
_CLEAR = "rgba(0,0,0,0)"


def calendar(recording: Recording, regimes: Sequence[Regime], index: int = 0) -> Spec:
    """A column for each day, with the hours running down it. A cell has the colour of its commonest regime."""
    if not is_dated(recording):
        return blank("A calendar needs dates, and this recording has none.")
    rows = spread_rows(recording.n_rows, _SAMPLED_ROWS)
    days, since_midnight = np.divmod(wall_ticks(recording.time_at(rows)), DAY)
    first_day, n_days = int(days.min()), int(np.ptp(days)) + 1
    if n_days > _MOST_CELLS:
        return blank(f"A calendar has room for {_MOST_CELLS:,} days, not {n_days:,}.")
    # A cell narrower than the step between the rows would stay empty.
    a_day = 86400 * (recording.rate or 0) * (1 if len(rows) == recording.n_rows else len(rows) / recording.n_rows / 2)
    slots = next((count for count in _SLOTS if count <= min(1.001 * a_day, _MOST_CELLS / n_days)), 1)
    cells = since_midnight * slots // DAY * n_days + days - first_day
    present, shades = np.unique(_commonest(cells, _shades(rows, regimes, index), slots * n_days), return_inverse=True)
    shown = [regimes[shade - 2] if shade > 1 else None for shade in present.tolist()]
    colours = [
        colour(regime.id) if regime else (_CLEAR, RULE)[shade] for regime, shade in zip(shown, present, strict=True)
    ]
    names = [
        shortened(each.title, 32) if each else ("no rows", "unassigned")[k]
        for each, k in zip(shown, present, strict=True)
    ]
    image = {
        "type": "heatmap",
        "x": (first_day + np.arange(n_days)).astype("M8[D]").astype("M8[s]"),
        "y": ((np.arange(slots + 1) * DAY) // slots).astype("M8[us]"),
        "z": shades.reshape(slots, n_days).astype(np.uint8 if len(present) < 256 else np.float32),
        "zmin": 0,
        "zmax": len(colours),
        "colorscale": [[step / len(colours), each] for step, each in enumerate([*colours, _CLEAR])],
        "showscale": False,
        "xgap": int(n_days <= 62),
        "hovertemplate": Rich("%{x|%a %Y-%m-%d}, %{y|%H:%M}<extra></extra>"),
        "meta": {"shades": [*(regime and regime.id for regime in shown), None]},
    }
    keys = [
        {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": name}
        | {"marker": {"color": shade, "symbol": "square", "size": 11}, "meta": {"regime": regime.id} if regime else {}}
        for regime, name, shade in zip(shown, names, colours, strict=True)
        if shade != _CLEAR
    ]
    x_axis = axis(type="date", showgrid=False, ticks="outside", tickcolor="#ccc")
    x_axis |= {"tickformat": Rich("%a<br>%b %e"), "nticks": min(n_days + 1, 10)} if n_days <= 31 else {}
    y_axis = axis("time of day", type="date", range=["1970-01-02", "1970-01-01"], tickformat=Rich("%H:%M"))
    y_axis |= {"dtick": 3 * 3_600_000, "showgrid": False, "fixedrange": True}
    legend = {"showlegend": len(keys) <= _MOST_IN_LEGEND, "legend": legend_above(y=1.02, itemclick=False)}
    return figure([image, *keys], 400, xaxis=x_axis, yaxis=y_axis, **legend)  # type: ignore[arg-type]


def _shades(rows: Ints, regimes: Sequence[Regime], recording: int) -> Ints:
    """For each row, 2 more than the position of its regime, or 1 if it has none."""
    shades = np.ones(len(rows), dtype=np.int64)
    for position, regime in reversed(list(enumerate(regimes))):
        starts, stops = regime.episodes.spans_in(recording)
        shades[starts.searchsorted(rows, side="right") > stops.searchsorted(rows, side="right")] = position + 2
    return shades


def _commonest(cells: Ints, shades: Ints, n_cells: int) -> Ints:
    """For each cell, the shade that most of its rows have, or 0 if it has no rows."""
    base = int(shades.max()) + 1
    pairs, counts = np.unique(cells * base + shades, return_counts=True)
    pairs = pairs[np.lexsort((counts, pairs // base))]
    pairs = pairs[np.diff(pairs // base, append=n_cells) > 0]
    commonest = np.zeros(n_cells, dtype=np.int64)
    commonest[pairs // base] = pairs % base
    return commonest
