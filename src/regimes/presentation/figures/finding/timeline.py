"""The channels over time, each regime shaded on the channels that define it, under a ribbon of episodes."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.source import Span
from regimes.presentation.figures.finding.coverage import Coverage, Stays
from regimes.presentation.figures.finding.marks import event_marks
from regimes.presentation.figures.rich_text import BREAK, Rich, bold, shortened
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.lanes import ROOM, channel_lanes, lane_height, runs_off_screen, stacked
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import axis, colour, faded, figure, ink_on, legend_above
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.presentation.summary import counted, duration
from regimes.recording import Recording
from regimes.results.finding import BriefEvent
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints

_RIBBON_PIXELS = 26
_MOST_IN_LEGEND = 16
_MOST_BARS = 3000
_SHADE = 0.3
_CLEAR = "rgba(0,0,0,0)"


def timeline(
    recording: Recording,
    envelope: Envelope,
    regimes: Sequence[Regime] = (),
    index: int = 0,
    room: int = ROOM,
    events: Sequence[BriefEvent] = (),
) -> Spec:
    """`index` is the recording's position among those that the regimes were found in."""
    time, span = TimeAxis(recording), envelope.span
    lines, layout = stacked(channel_lanes(envelope, recording.units), room)
    height = lane_height(len(envelope.channels), room) * len(envelope.channels)
    coverage = Coverage.of(regimes, index, span, time.widest_gaps(span))
    tall = runs_off_screen(height, room)
    layout["xaxis"] = time.layout(span)
    layout["xaxis2"] = time.layout(span, matches="x", anchor="y2", side="top", title=None, visible=tall)
    ribbon = coverage.n_layers * _RIBBON_PIXELS if coverage.stays else 1
    whole = height + ribbon + 6
    layout["yaxis"]["domain"] = [0, height / whole]
    layout["yaxis2"] = axis(range=[coverage.n_layers, 0], domain=[1 - ribbon / whole, 1], anchor="x2")
    layout["yaxis2"] |= {"fixedrange": True, "showgrid": False, "ticklabelstandoff": 6, "tickmode": "array"}
    layout["yaxis2"] |= {"tickvals": [coverage.n_layers / 2], "ticktext": ["episodes" if coverage.stays else ""]}
    bars = _episode_bars(coverage, time) if coverage.exact else _share_bars(coverage, time)
    marks = event_marks([event for event in events if event.recording == index], time, span, envelope.channels)
    above = 40 if tall else 6
    spec = figure(
        [*_shading(coverage, time, envelope.channels), *lines, *(bars or [_bars(x=[None], y=[None])]), *marks],
        whole + above + 90,
        **layout,
        barmode="overlay",
        showlegend=0 < len(bars) <= _MOST_IN_LEGEND,
        legend=legend_above(y=1 + above / whole, itemclick=False, itemdoubleclick=False),
        uniformtext={"mode": "hide", "minsize": 10},
    )
    spec["layout"]["margin"] |= {"t": 30 + above, "b": 60}
    return spec


def sketch(
    recording: Recording, channels: Sequence[str], regimes: Sequence[Regime], span: Span | None = None, index: int = 0
) -> Spec:
    """A timeline's regimes as plain rectangles, with their spans as shares of the time axis."""
    time, span = TimeAxis(recording), span or Span(0, recording.n_rows)
    coverage = Coverage.of(regimes, index, span, time.widest_gaps(span))
    pieces = np.column_stack([time.offsets(coverage.edges[:-1]), time.ends(coverage.edges[1:])])
    pieces = ((pieces - pieces[0, 0]) / (pieces[-1, 1] - pieces[0, 0])).round(5)
    winners = _winners(coverage.shares)
    sketched = [
        {
            "colour": colour(stays.regime.id),
            "shade": faded(colour(stays.regime.id), _SHADE),
            "spans": pieces[winners == position].tolist(),
            "lanes": np.flatnonzero(np.isin(channels, stays.regime.channels)).tolist(),
        }
        for position, stays in enumerate(coverage.stays, 1)
    ]
    return {"regimes": sketched, "lanes": len(channels)}


def _winners(shares: Floats) -> Ints:
    """For each piece, which of the regimes holds most of it, from 1; or 0 where more is in none."""
    return np.asarray(np.argmax(np.vstack([1 - shares.sum(0), shares]), axis=0))


def _bars(regime: Regime | None = None, **settings: object) -> Spec:
    bars: Spec = {"type": "bar", "xaxis": "x2", "yaxis": "y2", "offset": 0, "hoverinfo": "text", **settings}
    if regime is not None:
        bars |= {"name": shortened(regime.title, 32), "meta": {"regime": regime.id}}
        bars["marker"] = {"color": colour(regime.id), "line": {"color": colour(regime.id), "width": 0.4}}
    return bars


def _episode_bars(coverage: Coverage, time: TimeAxis) -> list[Spec]:
    traces = []
    for stays, layer in zip(coverage.stays, coverage.layers.tolist(), strict=True):
        regime, starts = stays.regime, time.offsets(stays.starts)
        lengths = time.ends(stays.stops) - starts
        traces.append(
            _bars(
                regime,
                x=time.places(starts),
                width=time.widths(starts, starts + lengths),
                base=layer + 0.04,
                y=[0.92] * len(starts),
                hovertext=_episode_words(stays, lengths.tolist() if time.timed else None),
                # The number tells regimes apart where colour alone may not.
                text=[str(regime.id)] * len(starts),
                textposition="inside",
                insidetextanchor="middle",
                textangle=0,
                textfont={"color": ink_on(colour(regime.id)), "size": 11},
            )
        )
    return traces


def _episode_words(stays: Stays, seconds: list[float] | None) -> list[str]:
    words: list[str] = []
    title = bold(shortened(stays.regime.title, 60))
    for position, (start, stop) in enumerate(zip(stays.starts.tolist(), stays.stops.tolist(), strict=True)):
        length = duration(seconds[position]) if seconds else counted(stop - start, "row")
        confidence = stays.confidences[position]
        words.append(
            title
            + f", {length}"
            + BREAK
            + f"rows {start:,} to {stop:,}"
            + ("" if np.isnan(confidence) else f", confidence {confidence:.2f}")
        )
    return words


def _share_bars(coverage: Coverage, time: TimeAxis) -> list[Spec]:
    """Where episodes are too many to see, each regime's share of each bin, stacked."""
    starts = time.offsets(coverage.edges[:-1])
    widths = time.widths(starts, time.ends(coverage.edges[1:]))
    bases = np.arange(coverage.n_layers)[:, None] + np.zeros(len(starts))
    least = np.sort(coverage.shares, axis=None)[::-1][_MOST_BARS:].max(initial=0)
    ties = np.count_nonzero(coverage.shares > least) < _MOST_BARS // 2 and least > 0
    traces = []
    for stays, shares, layer in zip(coverage.stays, coverage.shares, coverage.layers, strict=True):
        if (shown := shares >= least if ties else shares > least).any():
            place = {"x": time.places(starts[shown]), "width": widths[shown], "base": bases[layer, shown]}
            words = bold(shortened(stays.regime.title, 60)) + Rich(": %{customdata:.0%} of these rows<extra></extra>")
            own = shares[shown].astype(np.float32)
            traces.append(_bars(stays.regime, **place, y=own, customdata=own, hovertemplate=words))
            bases[layer, shown] += own
    return traces


def _shading(coverage: Coverage, time: TimeAxis, channels: Sequence[str]) -> list[Spec]:
    """One image for each line of the ribbon: a cell takes the colour of the regime that holds most of its piece."""
    # Each piece is followed by the pause after it, which is dropped where it has no length.
    x = np.maximum.accumulate(
        np.column_stack([time.offsets(coverage.edges[:-1]), time.ends(coverage.edges[1:])]).ravel()
    )
    kept = np.diff(x) > 0
    places = time.places(x[np.append(True, kept)])
    images = []
    for layer in np.unique(coverage.layers):
        members = np.flatnonzero(coverage.layers == layer)
        present, winners = np.unique(np.append(0, _winners(coverage.shares[members])), return_inverse=True)
        regimes = [coverage.stays[members[position - 1]].regime for position in present[1:]]
        defining = np.array([np.isin(channels, own) for own in [(), *(regime.channels for regime in regimes)]])
        cells = np.zeros((len(channels), len(x) - 1), dtype=np.uint8 if len(present) < 256 else np.float32)
        cells[:, ::2] = defining[winners[1:]].T * winners[1:]
        colours = [_CLEAR, *(faded(colour(regime.id), _SHADE) for regime in regimes), _CLEAR]
        images.append(
            {
                "type": "heatmap",
                "x": places,
                "y": list(range(len(channels) + 1)),
                "z": cells[:, kept],
                "zmin": 0,
                "zmax": len(colours) - 1,
                "colorscale": [[step / (len(colours) - 1), each] for step, each in enumerate(colours)],
                "showscale": False,
                "hoverinfo": "skip",
                "meta": {"shades": [None, *(regime.id for regime in regimes), None]},
            }
        )
    return images
