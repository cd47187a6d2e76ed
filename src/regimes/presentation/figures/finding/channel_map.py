"""The regime × channel map."""

from collections.abc import Sequence

import numpy as np

from regimes.presentation.figures.finding.samples import Samples
from regimes.presentation.figures.rich_text import BREAK, bold, shortened, wrapped
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import INK, axis, axis_number, blank, colour, figure
from regimes.results.regime import Regime

MOST_CHANNELS = 48


def channel_map(regimes: Sequence[Regime], channels: Sequence[str], samples: Samples) -> Spec:
    """A mark where a channel defines a regime: larger the more telling, and pointing up or down if high or low."""
    if not regimes:
        return blank("No regime to show.")
    columns = {channel: column for column, channel in enumerate(channels)}
    wholes = {channel: samples.of_channel(channel) for channel in channels}
    largest = 22 if len(channels) <= 24 else 16
    traces = []
    for row, regime in enumerate(regimes):
        ranked = [(rank, trait) for rank, trait in enumerate(regime.traits) if trait.channel in columns]
        symbols, words = [], []
        for rank, trait in ranked:
            own, whole = samples.of_channel(trait.channel, regime.id), wholes[trait.channel]
            lines = list[str](
                [bold(shortened(trait.channel, 60)) + f" in {shortened(regime.title, 60)}, rank {rank + 1}"]
            )
            lines += [wrapped(trait.description, 60, 4)] if trait.description else []
            above = 0.5
            if len(own) and len(whole):
                middle, usual = own[len(own) // 2], whole[len(whole) // 2]
                above = np.mean([np.searchsorted(whole, own, side) for side in ("left", "right")]) / len(whole)
                span = abs(middle - usual)
                lines.append(f"median {axis_number(middle, span)}, against {axis_number(usual, span)} in all rows")
            symbols.append("triangle-up" if above > 0.65 else "triangle-down" if above < 0.35 else "circle")
            words.append(BREAK.join(lines))
        sizes = [largest * (1 - 0.55 * rank / max(len(regime.traits) - 1, 3)) for rank, _ in ranked]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": shortened(regime.title),
                "x": [columns[trait.channel] for _, trait in ranked],
                "y": [row] * len(ranked),
                "marker": {"color": colour(regime.id), "size": sizes, "symbol": symbols, "opacity": 1},
                "hovertext": words,
                "hoverinfo": "text",
                "meta": {"regime": regime.id},
            }
        )
    names = [shortened(channel, 22) for channel in channels]
    longest = min(max(map(len, channels)), 22)
    slanted = len(channels) * (longest + 2) > 72
    angle = slanted * (-55 if len(channels) <= 32 else -90)
    x = categories(names, side="top", tickangle=angle, range=[-0.5, len(channels) - 0.5])
    y = categories([shortened(regime.title, 28) for regime in regimes], range=[len(regimes) - 0.5, -0.5])
    head = 30 + slanted * 6 * longest
    margin = {"l": 16, "r": 16 + slanted * 3 * longest, "t": head, "b": 10}
    return figure(
        traces,
        34 * len(regimes) + head + 10,
        140 + (16 if slanted else 7 * (longest + 2)) * len(channels),
        xaxis=x,
        yaxis=y,
        margin=margin,
    )


def categories(names: Sequence[str], **settings: object) -> Spec:
    """An axis with `names` at 0, 1, 2, … Plotly's own category axes merge equal names, and read some as numbers."""
    ticks = {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": list(names), "ticklabelstandoff": 6}
    ticks["ticklabeloverflow"] = "allow"
    return axis(type="linear", fixedrange=True, tickfont={"size": 12, "color": INK}) | ticks | settings
