"""The channels that define each regime, and how, in plain words."""

from math import floor, isnan, log10

import numpy as np

from regimes.finder.portraits import Portraits, pooled
from regimes.finder.rule import Lens, Profiles
from regimes.results.outline import Outline
from regimes.results.regime import Trait
from regimes.runtime.arrays import Bools, Floats

_CLEAR = 3.0
"""A channel defines a regime if it sets the regime apart by this many times its own wander there."""


def traits_of(
    lens: Lens, profiles: Profiles, portraits: Portraits, changing: Bools, outline: Outline
) -> list[tuple[Trait, ...]]:
    """For each regime, the most telling first. A regime that is alone has every channel, with no score."""
    channels, n_regimes, pairs = outline.channels, len(profiles.rows), lens.encoder.pairs
    contrasts = _contrasts(lens, profiles) * changing if n_regimes > 1 else np.zeros((1, len(changing)))
    traits = []
    for regime, contrast in enumerate(contrasts):
        own, bonds = contrast[: len(channels)].copy(), {}
        least = min(_CLEAR, contrast.max() / 2)
        # A coupling is named where its channels would otherwise go unnamed.
        for pair in np.flatnonzero(contrast[len(channels) :] > max(least, 2 * own.max())).tolist():
            for channel, partner in (pairs[pair], pairs[pair][::-1]):
                if contrast[len(channels) + pair] > own[channel]:
                    own[channel] = contrast[len(channels) + pair]
                    bonds[channel] = f"{_bond(lens, profiles.centres[regime], pair)} {channels[partner]}"
        order = np.argsort(-own, kind="stable")[: max(np.count_nonzero(own >= least), 1)]
        words = _Wording(portraits, profiles.rows, regime, outline)
        traits.append(
            tuple(
                Trait(channels[c], float(own[c] / (own[c] + _CLEAR)) if n_regimes > 1 else None, words(c, bonds.get(c)))
                for c in order.tolist()
            )
        )
    return traits


def _contrasts(lens: Lens, profiles: Profiles) -> Floats:
    """Regimes × channels and pairs: how far the others typically lie, over how much the regime itself wanders."""
    floor = 0.5 * np.median(profiles.wander, axis=0).min() + 1e-4
    contrasts = []
    for regime, centre in enumerate(profiles.centres):
        others = np.arange(len(profiles.rows)) != regime
        distances = lens.distances(profiles.centres[others] - centre)
        # The median by time: a channel is not this regime's mark just because one other regime differs in it.
        order = np.argsort(distances, axis=0)
        middle = (np.cumsum(profiles.rows[others][order], axis=0) < 0.5 * profiles.rows[others].sum()).sum(0)
        typical = np.take_along_axis(distances, np.take_along_axis(order, middle[None], 0), 0)[0]
        contrasts.append(typical / (profiles.wander[regime] + floor))
    return np.asarray(contrasts * lens.steadiness**2)


def _bond(lens: Lens, centre: Floats, pair: int) -> str:
    products = centre[lens.encoder.layout.groups == lens.encoder.n_channels + pair]
    strongest = products[np.argmax(np.abs(products))]
    return "independent of" if abs(strongest) < 0.2 else "moves with" if strongest > 0 else "moves against"


class _Wording:
    """Describes a regime's channels against the rest of the recording."""

    def __init__(self, portraits: Portraits, rows: Floats, regime: int, outline: Outline) -> None:
        others = np.flatnonzero(np.arange(len(rows)) != regime) if len(rows) > 1 else np.array([regime])
        quantiles, shares = portraits.quantiles, rows[others] / rows[others].sum()
        ranges = quantiles[:, :, -2] - quantiles[:, :, 1]
        rest = pooled(quantiles[others], shares)
        self._outline, self._quantiles, self._periods = outline, quantiles[regime], portraits.periods[regime]
        self._above = np.sign(quantiles[regime][:, ::2, None] - rest[:, None]).mean((1, 2))
        self._range, self._usual_range = ranges[regime], np.sort(ranges[others], axis=0)[(len(others) - 1) // 2]
        self._others_beat = shares @ np.isfinite(portraits.periods[others]) > 0.5
        self._memory = portraits.memories[regime] - shares @ portraits.memories[others]

    def __call__(self, channel: int, bond: str | None) -> str:
        low, high = self._quantiles[channel, [1, -2]].tolist()
        if isnan(low):
            return "missing"
        words, period = [bond] if bond else [], float(self._periods[channel])
        if abs(self._above[channel]) > 0.45:
            words.append("high" if self._above[channel] > 0 else "low")
        if not isnan(period):
            words.append(f"rhythmic, period {_duration(period, self._outline.rate)}")
        elif self._range[channel] > 1.7 * self._usual_range[channel]:
            words.append("variable")
        elif self._range[channel] < self._usual_range[channel] / 1.7:
            words.append("steady")
        elif self._others_beat[channel]:
            words.append("not rhythmic")
        elif abs(self._memory[channel]) > 0.3:
            words.append("smooth" if self._memory[channel] > 0 else "rough")
        unit = self._outline.units.get(self._outline.channels[channel], "")
        return ", ".join([*words, f"{_span(low, high)} {unit}".strip()])


def _span(low: float, high: float) -> str:
    """Both ends, to the digits that tell them apart."""
    if low == high:
        return f"{low:.6g}"
    decimals = 1 - floor(log10(min(high - low, 1e300)))
    if not -12 < decimals < 7:
        digits = min(max(floor(log10(max(-low, high))) + decimals + 1, 2), 17)
        return f"{low:.{digits}g} to {high:.{digits}g}"
    return " to ".join(f"{round(end, decimals) + 0:,.{max(decimals, 0)}f}" for end in (low, high))


def _duration(rows: float, rate: float | None) -> str:
    if rate is None:
        return f"{float(f'{rows:.3g}'):g} rows"
    seconds = rows / rate
    size, unit = next((each for each in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= 2 * each[0]), (1, "s"))
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"
