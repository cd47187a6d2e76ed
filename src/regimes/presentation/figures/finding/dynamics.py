"""How regimes follow one another, and how long they last."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.sampling import spread_rows
from regimes.presentation.figures.finding.channel_map import categories
from regimes.presentation.figures.finding.coverage import Stays
from regimes.presentation.figures.rich_text import BREAK, Rich, shortened, swatch
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import axis, blank, colour, faded, figure
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.presentation.summary import counted, duration
from regimes.recording import Recording
from regimes.results.finding import Finding
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints

_MOST_DOTS = 150
_ROUND_SECONDS = (1, 2, 5, 10, 30, 120, 300, 600, 1800, 7200, 21600, 43200, 172800, 604800, 2592000, 31536000)


def transition_counts(finding: Finding, shown: Sequence[Regime]) -> Ints:
    """From × to: how often the next episode to start is of each regime. Nothing follows across a gap."""
    places = {regime.id: place for place, regime in enumerate(shown)}
    size = len(shown) + 1
    counts = np.zeros(size * size, dtype=np.int64)
    for index, outline in enumerate(finding.outlines):
        starts = [Stays.of(regime, index).starts for regime in finding.regimes]
        owners = np.repeat([places.get(regime.id, len(shown)) for regime in finding.regimes], list(map(len, starts)))
        order = np.argsort(rows := np.concatenate(starts), kind="stable")
        unbroken = np.diff(np.searchsorted(outline.gaps, rows[order], side="right")) == 0
        counts += np.bincount((owners[order][:-1] * size + owners[order][1:])[unbroken], minlength=size * size)
    return counts.reshape(size, size)[:-1, :-1]


def transitions(finding: Finding, regimes: Sequence[Regime]) -> Spec:
    if not regimes or not (counts := transition_counts(finding, regimes)).any():
        return blank("No episode follows another.")
    titles = [shortened(regime.title, 24) for regime in regimes]
    # A strip for each regime, so that one can be isolated.
    strips = [
        {
            "type": "heatmap",
            "z": [(row / max(row.sum(), 1)).tolist()],
            "y": [place - 0.5, place + 0.5],
            "zmin": 0,
            "zmax": 1,
            "colorscale": [[0, "#f6f7f9"], [1, "#3d4a57"]],
            "showscale": False,
            "xgap": 3,
            "ygap": 3,
            "text": [[f"{count:,}" if count else "" for count in row.tolist()]],
            "texttemplate": Rich("%{text}"),
            "textfont": {"size": 12 if len(regimes) <= 8 else 9},
            "hovertext": [
                [f"{titles[place]} → {then}: {counted(n, 'time')}" for then, n in zip(titles, row, strict=True)]
            ],
            "hoverinfo": "text",
            "meta": {"regime": regime.id},
        }
        for place, (regime, row) in enumerate(zip(regimes, counts, strict=True))
    ]
    numbers = [swatch(colour(regime.id)) + BREAK + str(regime.id) for regime in regimes]
    x = categories(numbers, showgrid=False, tickangle=0, title=axis("to")["title"])
    return figure(strips, _height(regimes), xaxis=x, yaxis=_regime_axis(regimes, "from"), margin=_MARGIN)


def durations(regimes: Sequence[Regime], recordings: Sequence[Recording]) -> Spec:
    """A dot for each episode, or for a sample of them, on a box from the quartiles of all."""
    if not regimes:
        return blank("No regime to show.")
    axes = [TimeAxis(recording) for recording in recordings]
    timed = all(time.timed for time in axes)
    words = duration if timed else lambda rows: counted(round(rows), "row")
    traces, ends = [], []
    for row, regime in enumerate(regimes):
        lengths = np.sort(episode_lengths(regime, axes if timed else None))
        shown = lengths[spread_rows(len(lengths), _MOST_DOTS)]
        low, q1, median, q3, high = np.quantile(lengths, [0, 0.25, 0.5, 0.75, 1]).tolist()
        ends += [low, high]
        shade, shared = colour(regime.id), {"name": shortened(regime.title), "meta": {"regime": regime.id}}
        box = {"type": "box", "orientation": "h", "y": [row], "q1": [q1], "median": [median], "q3": [q3], "width": 0.6}
        box |= {"lowerfence": [low], "upperfence": [high], "hoverinfo": "skip", "whiskerwidth": 0}
        dots = {
            "type": "scatter",
            "mode": "markers",
            "x": shown,
            "y": row + (np.arange(len(shown)) * 0.618 + 0.5) % 1 * 0.4 - 0.2,
        }
        dots |= {"hovertext": list(map(words, shown.tolist())), "hoverinfo": "text"}
        traces.append(shared | box | {"line": {"color": shade, "width": 1.2}, "fillcolor": faded(shade, 0.15)})
        traces.append(shared | dots | {"marker": {"color": shade, "size": 6, "opacity": 0.8}})
    low, high = max(min(ends), max(ends) * 1e-9) / 1.3, max(ends) * 1.3
    ticks = _round_lengths(low, high, timed)
    x = axis("length of an episode", type="log", range=np.log10([low, high]).tolist(), fixedrange=True, tickangle=0)
    x |= {"tickmode": "array", "tickvals": ticks, "ticktext": list(map(words, ticks))}
    return figure(traces, _height(regimes), xaxis=x, yaxis=_regime_axis(regimes), margin=_MARGIN)


def episode_lengths(regime: Regime, axes: Sequence[TimeAxis] | None) -> Floats:
    """In seconds on each recording's axis, or without axes in rows."""
    if axes is None:
        return (regime.episodes.stops - regime.episodes.starts).astype(np.float64)
    stays = [Stays.of(regime, index) for index in range(len(axes))]
    return np.concatenate(
        [time.ends(own.stops) - time.offsets(own.starts) for time, own in zip(axes, stays, strict=True)]
    )


def _round_lengths(low: float, high: float, timed: bool) -> list[float]:
    decades = [step * 10.0**power for power in range(-9, 0 if timed else 12) for step in (1, 2, 5)]
    candidates = [*decades, *_ROUND_SECONDS] if timed else [each for each in decades if each >= 1]
    inside = [float(each) for each in candidates if low <= each <= high]
    return inside[:: -(-len(inside) // 4)] if len(inside) > 1 else [low * 1.3, high / 1.3]


_MARGIN = {"l": 16, "r": 24, "t": 10, "b": 62}


def _height(regimes: Sequence[Regime]) -> int:
    return (40 if len(regimes) <= 8 else 28) * len(regimes) + 72


def _regime_axis(regimes: Sequence[Regime], title: str = "") -> Spec:
    names = [f"{shortened(regime.title, 24)} " + swatch(colour(regime.id)) for regime in regimes]
    return categories(names, range=[len(regimes) - 0.5, -0.5], showgrid=False, title=axis(title)["title"])
