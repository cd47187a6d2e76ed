"""Colours, labels and the layout that all figures share."""

import math
from typing import Any

import numpy as np

from regimes.presentation.figures.spec import Spec
from regimes.runtime.arrays import Floats

INK, MUTED, RULE, GREY, ALARM = "#1f2933", "#66727f", "#e3e7eb", "#b4bcc5", "#b3261e"

# Okabe and Ito's colours, then those of Paul Tol's muted scheme that stay apart from them.
_PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#332288", "#ddcc77", "#882255", "#999933", "#117733", "#aa4499",
)  # fmt: skip


def colour(number: int) -> str:
    """The colour of a regime or source. Past the palette come its tints and shades."""
    turn, place = divmod(number, len(_PALETTE))
    towards, share = 255 * (turn % 2), 0.45 * (1 - 0.5**turn) + 0.15 * bool(turn)
    return "#" + bytes(round(part + share * (towards - part)) for part in _parts(_PALETTE[place])).hex()


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = _parts(hex_colour)
    return f"rgba({red},{green},{blue},{opacity})"


def ink_on(hex_colour: str) -> str:
    """The colour of text that can be read on this one."""
    red, green, blue = _parts(hex_colour)
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"


def with_unit(channel: str, units: dict[str, str]) -> str:
    unit = units.get(channel)
    return f"{channel} ({unit})" if unit and unit not in channel.split(maxsplit=1)[-1][1:] else channel


def axis_number(value: float, span: float) -> str:
    """`value` with the digits that matter on an axis that covers `span`."""
    if abs(value) < min(1e-4, span / 1000):
        return "0"
    digits = 3 + (max(0, math.floor(math.log10(abs(value) / span))) if abs(value) > 0 and span > 0 else 0)
    rounded = float(f"{value:.{min(digits, 15)}g}")
    return f"{rounded:,.15g}" if not rounded or 1e-4 <= abs(rounded) < 1e7 else f"{rounded:.{min(digits, 15)}g}"


def compact(values: Floats) -> Floats:
    """In single precision, unless a large offset would then swallow the variation."""
    low, high = np.fmin.reduce(values, axis=None, initial=np.inf), np.fmax.reduce(values, axis=None, initial=-np.inf)
    size = max(abs(low), abs(high))
    return values if low <= high and not 1e-30 < size < min(1e3 * (high - low), 1e30) else values.astype(np.float32)


def axis(title: str = "", /, **settings: Any) -> Spec:
    return {
        "title": {"text": title, "font": {"size": 12, "color": MUTED}, "standoff": 8},
        "tickfont": {"size": 11, "color": MUTED},
        "gridcolor": RULE,
        "linecolor": GREY,
        "zeroline": False,
        "automargin": True,
        **settings,
    }


def figure(traces: list[Spec], height: int, least_width: int = 0, **layout: Any) -> Spec:
    """On a page narrower than `least_width`, the figure scrolls sideways."""
    shared = {
        "meta": {"least_width": least_width},
        "height": height,
        "margin": {"l": 16, "r": 16, "t": 28, "b": 44},
        "font": {"family": "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "showlegend": False,
    }
    return {"data": traces, "layout": shared | layout}


def legend_above(**settings: Any) -> Spec:
    return {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal", **settings}


def note(text: str, x: float, y: float, **settings: Any) -> Spec:
    """An annotation, placed by default on the whole plotting area."""
    return {"text": text, "x": x, "y": y, "xref": "paper", "yref": "paper", "showarrow": False, **settings}


def blank(reason: str) -> Spec:
    """A figure that says why there is nothing to draw."""
    said = note(reason, 0.5, 0.5, font={"color": MUTED, "size": 13})
    return figure([], 120, xaxis={"visible": False}, yaxis={"visible": False}, annotations=[said])


def _parts(hex_colour: str) -> bytes:
    return bytes.fromhex(hex_colour[1:])
