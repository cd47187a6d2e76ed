"""Each regime up close, on its most telling channels: its density against the whole's, and a typical excerpt."""

from collections.abc import Callable, Sequence

import numpy as np

from regimes.presentation.figures.finding.samples import Samples
from regimes.presentation.figures.rich_text import Rich, bold, shortened, swatch, wrapped
from regimes.presentation.figures.series.lanes import scale_of
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import GREY, MUTED, axis, blank, colour, compact, faded, figure, note, with_unit
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.recording import Recording
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats

CHANNELS_EACH = 3
_ROW_PIXELS, _HEAD_PIXELS, _FOOT_PIXELS = 184, 76, 30
_BINS = 120
_SMALL_PRINT = Rich("<br><span style='color:{};font-size:11px'>{}</span>")

Panel = tuple[list[Spec], Spec, Spec]
"""Traces, x axis and y axis."""


def close_up_channels(regime: Regime, channels: Sequence[str]) -> Sequence[str]:
    """The channels on which a regime is shown: the first of the recording's, if none sets it apart."""
    return (regime.channels or channels)[:CHANNELS_EACH]


def densities(regimes: Sequence[Regime], samples: Samples, recordings: Sequence[Recording]) -> Spec:
    def panel(regime: Regime, channel: str) -> Panel:
        whole, own = samples.of_channel(channel), samples.of_channel(channel, regime.id)
        low, high = _padded(*_bulk(whole), *_bulk(own))
        traces = [
            {
                "type": "scatter",
                "x0": low + (high - low) / _BINS / 2,
                "dx": (high - low) / _BINS,
                "y": density(values, low, high),
                "mode": "lines",
                "fill": "tozeroy",
                "line": {"color": shade, "width": 1.4},
                "fillcolor": faded(shade, 0.35),
                "name": name,
                "hovertemplate": Rich("{}<br>%{{x}}<extra></extra>").format(name),
            }
            for values, shade, name in (
                (whole, GREY, "all rows"),
                (own, colour(regime.id), shortened(regime.title, 60)),
            )
        ]
        return traces, axis(range=[low, high]), axis(visible=False, rangemode="tozero")

    return _grid(regimes, recordings[0], panel)


def excerpts(regimes: Sequence[Regime], samples: Samples, recordings: Sequence[Recording]) -> Spec:
    def panel(regime: Regime, channel: str) -> Panel:
        excerpt = samples.excerpts[regime.id]
        time = TimeAxis(recordings[excerpt.recording])
        values, offsets = excerpt.values[:, samples.channels.index(channel)], time.offsets(excerpt.rows)
        unit, size = _unit_for(offsets[-1] - offsets[0]) if time.timed else ("", 1)
        low, high = _padded(*_bulk(samples.of_channel(channel)), *_bulk(values, trimmed=0))
        trace = {
            "type": "scatter",
            "x": compact((offsets - offsets[0]) / size),
            "y": compact(values),
            "mode": "lines" if len(values) > 20 else "lines+markers",
            "line": {"color": colour(regime.id), "width": 1.2},
            "hovertemplate": Rich("<b>%{{y:.7~g}}</b><br>in the excerpt from row {:,}<extra></extra>").format(
                int(excerpt.rows[0])
            ),
        }
        return [trace], axis(ticksuffix=unit), axis(range=[low, high], nticks=4)

    return _grid(regimes, recordings[0], panel)


def density(ordered: Floats, low: float, high: float) -> Floats:
    """A Gaussian kernel estimate on `_BINS` even steps, per width of the range, with Silverman's bandwidth."""
    if not len(ordered):
        return np.zeros(_BINS, dtype=np.float32)
    counts = np.diff(np.searchsorted(ordered, np.linspace(low, high, _BINS + 1)))
    spread = (ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4]) / 1.34 / (high - low) * _BINS
    width = np.clip(0.9 * spread * len(ordered) ** -0.2, 1.0, 4.0)
    kernel = np.exp(-0.5 * (np.arange(-12, 13) / width) ** 2)
    return np.asarray(np.convolve(counts, kernel / kernel.sum(), "same") * _BINS / len(ordered), np.float32)


def _bulk(values: Floats, trimmed: float = 0.005) -> tuple[float, ...]:
    """The ends of the range that holds all but a share of the values on each side. Nothing, if all are missing."""
    ordered = np.sort(values[~np.isnan(values)])
    cut = int(trimmed * len(ordered))
    return scale_of(ordered[cut : len(ordered) - cut]) if len(ordered) else ()


def _padded(*ends: float) -> tuple[float, float]:
    low, high = min(ends, default=0.0), max(ends, default=1.0)
    margin = 0.08 * ((high - low) or abs(high) or 1.0)
    return low - margin, high + margin


def _unit_for(seconds: float) -> tuple[str, float]:
    units = ((" d", 86400), (" h", 3600), (" min", 60), (" s", 1))
    return next(((unit, size) for unit, size in units if seconds >= (3 * size if size > 1 else 0.1)), (" ms", 1e-3))


def _grid(regimes: Sequence[Regime], recording: Recording, panel: Callable[[Regime, str], Panel]) -> Spec:
    """A row of panels for each regime."""
    if not regimes:
        return blank("No regime to show.")
    height = _ROW_PIXELS * len(regimes)
    columns = max(len(close_up_channels(regime, recording.channels)) for regime in regimes)
    traces, notes = [], []
    axes: Spec = {}
    for row, regime in enumerate(regimes):
        top, bottom = (1 - (row * _ROW_PIXELS + down) / height for down in (_HEAD_PIXELS, _ROW_PIXELS - _FOOT_PIXELS))
        shared = {"align": "left", "name": f"regime {regime.id}"}
        title = swatch(colour(regime.id)) + " " + bold(shortened(regime.title, 60))
        notes.append(note(title, 0, 1 - row / len(regimes), xanchor="left", yanchor="top", xshift=-48, **shared))
        words = {trait.channel: trait.description for trait in regime.traits[:CHANNELS_EACH]}
        for column, channel in enumerate(close_up_channels(regime, recording.channels)):
            suffix = str(len(axes) // 2 + 1) if axes else ""
            left = column * 1.06 / columns
            own, x, y = panel(regime, channel)
            place = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "meta": {"regime": regime.id}}
            traces += [trace | place for trace in own]
            fixed = {"fixedrange": True, "automargin": False}
            x |= {"domain": [left, min(left + 1.06 / columns - 0.06, 1)], "anchor": f"y{suffix}", "nticks": 5}
            axes[f"xaxis{suffix}"] = x | fixed | {"showgrid": False, "showline": True, "tickangle": 0}
            axes[f"yaxis{suffix}"] = y | fixed | {"domain": [bottom, top], "anchor": f"x{suffix}"}
            heading = shortened(with_unit(channel, recording.units), 28)
            if words.get(channel):
                heading += _SMALL_PRINT.format(MUTED, wrapped(words[channel], 32, 2))
            notes.append(note(heading, left, top, xanchor="left", yanchor="bottom", yshift=2, **shared))
    return figure(
        traces, height + 8, 60 + 210 * columns, **axes, annotations=notes, margin={"l": 52, "r": 16, "t": 4, "b": 4}
    )
