"""Drift: the sources' weights with their bands and alarms, and the ratios behind the stopping rule."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.finding.channel_map import categories
from regimes.presentation.figures.gallery import among
from regimes.presentation.figures.rich_text import BREAK, Rich, bold, shortened
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.lanes import channel_lanes, lane_height, runs_off_screen, stacked
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import (
    ALARM,
    GREY,
    MUTED,
    RULE,
    axis,
    axis_number,
    blank,
    colour,
    faded,
    figure,
    legend_above,
    note,
    with_unit,
)
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.recording import Recording
from regimes.results.drift import Drift, Trial, ratio_spreads
from regimes.runtime.arrays import Floats, Ints

KINDS = ("weights", "sources", "ratios")
MOST_CHANNELS = 24
_WEIGHT_PIXELS = 260
_POINTS = 800
_MOST_ALARMS = 100
_MOST_PAIRS = 12
_MOST_TOGETHER = 3
_WEIGHT_HOVER = Rich(": <b>%{customdata:.2f}</b><br>%{x}<extra></extra>")
_RATIO_HOVER = Rich("θ{0} / (θ{0} + θ{1}) = <b>%{{y:.2f}}</b><br>%{{x}}<extra></extra>")


def draw(kind: str, drift: Drift, recording: Recording | None, span: Span | None = None) -> Spec:
    """One of `KINDS`. Without the recording, the weights are drawn alone."""
    if kind == "weights":
        return weights(drift, recording, span)
    return source_ranges(drift) if kind == "sources" else ratios(drift, recording)


def telling_channels(drift: Drift) -> list[str]:
    """Up to `MOST_CHANNELS`, in their own order: those that raised an alarm, then those in which sources differ."""
    channels = drift.outline.channels
    merit = np.isin(channels, [alarm.channel for alarm in drift.alarms]) * 1e9
    if drift.sources:
        low, median, high = (
            np.array([getattr(each, end) for each in drift.sources]) for end in ("low", "median", "high")
        )
        merit += np.nan_to_num((np.ptp(median, axis=0) + np.ptp(high - low, axis=0)) / ((high - low).mean(0) + 1e-300))
    return [channels[column] for column in np.sort(np.argsort(-merit, kind="stable")[:MOST_CHANNELS])]


def left_out(drift: Drift) -> str:
    """For a caption: which channels the weights and the sources have no room for."""
    return among(MOST_CHANNELS, len(drift.outline.channels), "channel", "most telling")


def weights(drift: Drift, recording: Recording | None, span: Span | None = None) -> Spec:
    span = span or Span(0, drift.outline.n_rows)
    time = TimeAxis(recording or drift.outline)
    traces: list[Spec] = []
    layout: Spec = {"yaxis": axis(visible=False)}
    height = 1
    if recording is not None:
        channels = telling_channels(drift)
        traces, layout = stacked(channel_lanes(Envelope.of(recording, channels, span), recording.units))
        height = min(lane_height(len(channels)), 80) * len(channels)
    pixels = max(_WEIGHT_PIXELS, 50 * len(drift.sources))
    between = runs_off_screen(height + pixels)  # Then the time axis goes between the weights and the channels.
    whole = height + pixels + (64 if between else 14)
    layout["yaxis"]["domain"] = [0, height / whole]
    layout["yaxis2"] = axis("weight", range=[-0.02, 1.02], domain=[1 - pixels / whole, 1], fixedrange=True)
    if (floors := _floors(drift)).any():
        ends = {"tickmode": "array", "tickvals": np.append(floors, floors + 1).tolist(), "showgrid": True}
        layout["yaxis2"] |= {"range": [-0.05, floors[0] + 1.05], "showgrid": False, "minor": ends | {"gridcolor": RULE}}
        layout["yaxis2"] |= {
            "tickvals": (floors + 0.5).tolist(),
            "ticktext": [shortened(each.title, 24) for each in drift.sources],
        }
        layout["yaxis2"]["title"]["text"] = "weights, each from 0 to 1"
    traces += _weight_lines(drift, time, _rows_to_draw(drift, span), time.widest_gaps(span))
    shapes, notes, marks = _alarms(drift, time)
    layout |= {
        "xaxis": time.layout(span, anchor="y2" if between else "y"),
        "shapes": shapes,
        "annotations": notes,
        "legend": legend_above(y=1 + 18 / whole),
    }
    margin = {"l": 16, "r": 16, "t": 48, "b": 60}
    return figure([*traces, *marks], whole + 108, **layout, showlegend=True, margin=margin)


def ratios(drift: Drift, recording: Recording | None = None) -> Spec:
    """θᵢ / (θᵢ + θⱼ) over time for each count of clusters that was tried. A flat line is one source cut in two."""
    trials = [trial for trial in drift.trials if trial.n_sources > 1]
    if not drift.trials and len(drift.sources) > 1:
        trials = [Trial(drift.weights, ratio_spreads(drift.weights.values), stopped=False)]
    if not trials:
        return blank("With one source there is no ratio.")
    time, span = TimeAxis(recording or drift.outline), Span(0, drift.outline.n_rows)
    traces, notes, layout = [], [], {}
    for row, trial in enumerate(trials):
        suffix = str(len(trials) - row) if row < len(trials) - 1 else ""
        top = 1 - (row + 0.2) / len(trials)
        layout[f"yaxis{suffix}"] = axis(range=[-0.03, 1.03], domain=[max(top - 0.76 / len(trials), 0), top], dtick=0.5)
        layout[f"yaxis{suffix}"]["fixedrange"] = True
        pairs = sorted(combinations(range(trial.n_sources), 2), key=lambda pair: trial.spreads[pair])[:_MOST_PAIRS]
        traces += [line | {"yaxis": f"y{suffix}"} for line in _ratio_lines(trial, pairs, time)]
        first, second = pairs[0]
        verdict = ": steady, so the search stops" if trial.stopped else ""
        words = f"the steadiest ratio, of {first} and {second}, varies by {trial.spreads[first, second]:.2f}{verdict}"
        heading = bold(f"{trial.n_sources} {'clusters' if drift.trials else 'sources'}") + f"   {words}"
        notes.append(note(heading, 0, top, xanchor="left", yanchor="bottom"))
    margin = {"l": 40, "r": 16, "t": 8, "b": 60}
    height = max(140 * len(trials), _WEIGHT_PIXELS) + 68
    return figure(traces, height, 600, **layout, xaxis=time.layout(span), annotations=notes, margin=margin)


def source_ranges(drift: Drift) -> Spec:
    """Each source's median and its range from the 10th to the 90th percentile, each channel on its own scale."""
    if not drift.sources:
        return blank("No source to show.")
    channels = telling_channels(drift)
    columns = [drift.outline.channels.index(channel) for channel in channels]
    ranges = np.array([[each.low, each.median, each.high] for each in drift.sources])[:, :, columns]
    lowest, highest = np.fmin.reduce(ranges[:, 0]), np.fmax.reduce(ranges[:, 2])
    shares = (ranges - lowest) / np.where(highest > lowest, highest - lowest, 1)
    traces = []
    for source, own, (low, median, high) in zip(drift.sources, ranges, shares, strict=True):
        reach = {"array": high - median, "arrayminus": median - low, "width": 0, "thickness": 2.5}
        words = [
            Rich("<b>{0}</b>: median {2}, mostly {1} to {3}").format(
                source.title, *(axis_number(each, span) for each in cell)
            )
            for cell, span in zip(own.T.tolist(), (highest - lowest).tolist(), strict=True)
        ]
        y = np.arange(len(channels)) + 0.7 * ((source.id + 0.5) / len(drift.sources) - 0.5)
        dots = {
            "type": "scatter",
            "mode": "markers",
            "name": shortened(source.title, 32),
            "x": median,
            "y": y,
            "hovertext": words,
        }
        dots |= {"marker": {"color": colour(source.id), "size": 7}, "error_x": reach | {"color": colour(source.id)}}
        traces.append(dots | {"hoverinfo": "text", "meta": {"regime": source.id}})
    notes = [
        note(
            axis_number(value, high - low), x, row, xref="x", yref="y", xanchor=side, font={"size": 11, "color": MUTED}
        )
        for row, (low, high) in enumerate(zip(lowest.tolist(), highest.tolist(), strict=True))
        for value, x, side in ((low, -0.01, "right"), (high, 1.01, "left"))
    ]
    names = [shortened(with_unit(channel, drift.outline.units), 28) for channel in channels]
    rules = {"tickmode": "array", "tickvals": [row - 0.5 for row in range(len(names) + 1)], "showgrid": True}
    y_axis = categories(names, range=[len(names) - 0.5, -0.5], showgrid=False, minor=rules | {"gridcolor": RULE})
    x_axis = axis(visible=False, range=[-0.14, 1.14], fixedrange=True)
    height = len(channels) * (12 + 8 * len(drift.sources)) + 44
    layout = {"xaxis": x_axis, "yaxis": y_axis, "annotations": notes, "margin": {"l": 16, "r": 16, "t": 34, "b": 10}}
    return figure(traces, height, 640, **layout, showlegend=True, legend=legend_above())


def _floors(drift: Drift) -> Floats:
    """Where each source's zero lies. Many weights in one plot would be a tangle, so each then gets a strip."""
    return np.arange(len(drift.sources))[::-1] * 1.25 * (len(drift.sources) > _MOST_TOGETHER)


def _rows_to_draw(drift: Drift, span: Span) -> Ints:
    knots = drift.weights.rows[slice(*np.searchsorted(drift.weights.rows, span))]
    return np.union1d(knots[:: len(knots) // (4 * _POINTS) + 1], [span.start, span.stop - 1])


def _weight_lines(drift: Drift, time: TimeAxis, rows: Ints, gaps: Ints) -> list[Spec]:
    if not drift.sources:
        return []
    rows = np.union1d(rows, np.append(gaps - 1, gaps))
    parts = np.split(np.arange(len(rows)), np.searchsorted(rows, gaps))
    # Paths of positions in `rows`. Each part ends with a break, at the place of its last row.
    along = np.concatenate([np.append(part, part[-1]) for part in parts])
    around = np.concatenate([np.r_[part, part[::-1] + len(rows), part[0]] for part in parts])
    x, x_around = time.at(rows[along]), time.at(rows[around % len(rows)])
    middles, outlines = drift.weights.at(rows)[along], np.vstack(drift.weights.bands_at(rows))[around]
    middles[np.cumsum([len(part) + 1 for part in parts]) - 1] = np.nan
    outlines[np.cumsum([2 * len(part) + 1 for part in parts]) - 1] = np.nan
    traces = []
    for source, floor, middle, outline in zip(drift.sources, _floors(drift), middles.T, outlines.T, strict=True):
        shade = colour(source.id)
        shared = {
            "type": "scatter",
            "mode": "lines",
            "yaxis": "y2",
            "name": shortened(source.title, 32),
            "legendgroup": str(source.id),
        }
        shared |= {"meta": {"regime": source.id}}  # type: ignore[dict-item]
        band = {"x": x_around, "y": np.float32(floor + outline), "fill": "toself", "fillcolor": faded(shade, 0.2)}
        line: Spec = {"x": x, "y": np.float32(floor + middle), "customdata": np.float32(middle)}
        line |= {"line": {"color": shade, "width": 2}}
        traces.append({**shared, **band, "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False})
        traces.append({**shared, **line, "hovertemplate": shortened(source.title) + _WEIGHT_HOVER})
    return traces


def _alarms(drift: Drift, time: TimeAxis) -> tuple[list[Spec], list[Spec], list[Spec]]:
    """Shapes, annotations and traces for the reference period and the alarms."""
    shapes: list[Spec] = []
    notes = []

    def cover(start: int, last: int, fill: str) -> None:
        place = {"x0": time.place(start), "x1": time.place(last), "y0": 0, "y1": 1, "yref": "paper"}
        shapes.append({"type": "rect", **place, "fillcolor": fill, "line": {"width": 0}, "layer": "below"})

    if drift.reference:
        cover(drift.reference[0], drift.reference[1] - 1, faded(GREY, 0.22))
        heading = note("reference", 0, 1, xanchor="left", yanchor="bottom", font={"size": 11, "color": MUTED})
        notes.append(heading | {"x": time.place(drift.reference[0]), "xref": "x"})
    if not (alarms := drift.alarms[:_MOST_ALARMS]):
        return shapes, notes, []
    for alarm in alarms:
        cover(alarm.began, drift.outline.n_rows - 1 if alarm.ended is None else alarm.ended, faded(ALARM, 0.1))
        raised = dict.fromkeys(("x0", "x1"), time.place(alarm.certain))
        shapes.append(shapes[-1] | raised | {"type": "line", "line": {"color": ALARM, "width": 1.2}})
    words = [
        BREAK.join(
            [
                bold(shortened(alarm.title, 80)),
                f"began at row {alarm.began:,}, raised at row {alarm.certain:,}",
                "still standing" if alarm.ended is None else f"ended at row {alarm.ended:,}",
            ]
        )
        for alarm in alarms
    ]
    marks = {"x": time.at(np.array([alarm.certain for alarm in alarms])), "yaxis": "y2"}
    marks |= {"y": [_floors(drift).max(initial=0) + 1.02] * len(alarms)}
    marks |= {"marker": {"symbol": "triangle-down", "size": 11, "color": ALARM}, "cliponaxis": False, "name": "alarm"}
    return shapes, notes, [{"type": "scatter", "mode": "markers", "hovertext": words, "hoverinfo": "text", **marks}]


def _ratio_lines(trial: Trial, pairs: Sequence[tuple[int, int]], time: TimeAxis) -> list[Spec]:
    """The first pair stands out, and is drawn last."""
    step = len(trial.weights.rows) // _POINTS + 1
    x, values = time.at(trial.weights.rows[::step]), trial.weights.values[::step]
    lines = []
    for first, second in reversed(pairs):
        both = values[:, first] + values[:, second]
        # Where neither source is present their ratio is noise, and the rule gives it no weight.
        ratio = values[:, first] / np.where(both > 0.05, both, np.nan)
        steadiest = {"color": ALARM if trial.stopped else "#33404d", "width": 1.8}
        lines.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": x,
                "y": ratio.astype(np.float32),
                "line": steadiest if (first, second) == pairs[0] else {"color": faded(GREY, 0.7), "width": 1},
                "hovertemplate": _RATIO_HOVER.format(first, second),
            }
        )
    return lines
