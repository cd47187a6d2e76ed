"""The channels that define each regime, and how, in plain words."""

from math import floor, isnan, log10

import numpy as np

from regimes.finder.candidates.biclusters import SHARED
from regimes.finder.portraits import QUANTILES, Portraits, pooled
from regimes.finder.rule import Lens, Profiles
from regimes.results.outline import Outline
from regimes.results.regime import Trait
from regimes.runtime.arrays import Floats

_CLEAR = 3.0
"""A channel defines a regime if it sets the regime apart by this many times its own wander there."""
_COUPLED = 0.2
"""The least correlation, or change of it, that is worth a word."""


def traits_of(lens: Lens, profiles: Profiles, portraits: Portraits, outline: Outline) -> list[tuple[Trait, ...]]:
    """For each regime, the most telling first. A regime that is alone has every channel, with no score."""
    channels, n_regimes, pairs = outline.channels, len(profiles.rows), lens.encoder.pairs
    contrasts = _contrasts(lens, profiles) * lens.changing if n_regimes > 1 else np.zeros((1, len(lens.changing)))
    traits, correlations = [], _correlations(lens, profiles.centres)
    for regime, contrast in enumerate(contrasts):
        if profiles.shared[regime].max() > SHARED:
            contrast = np.pad(profiles.shared[regime] * _CLEAR / SHARED, (0, len(pairs)))
        own, bonds = contrast[: len(channels)].copy(), {}
        others = np.arange(n_regimes) != regime
        rest = profiles.rows[others] @ correlations[others] / max(profiles.rows[others].sum(), 1)
        # Two channels also move together less when they are merely quieter, which is no change of their coupling.
        coupled = contrast[len(channels) :] * (np.abs(correlations[regime] - rest) > _COUPLED)
        least = min(_CLEAR, max(own.max(), coupled.max(initial=0)) / 2)
        # A coupling is named where its channels would otherwise go unnamed.
        for pair in np.flatnonzero((coupled > least) & (own[pairs].max(1) < least)).tolist():
            for channel, partner in (pairs[pair], pairs[pair][::-1]):
                if coupled[pair] > own[channel] and own.max() < 2 * coupled[pair]:
                    own[channel] = coupled[pair]
                    bonds[channel] = f"{_bond(correlations[regime, pair])} {channels[partner]}"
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


def _correlations(lens: Lens, centres: Floats) -> Floats:
    """Regimes × pairs: of the two channels' slopes, at the dilation where the regimes differ most in it."""
    layout, encoder = lens.encoder.layout, lens.encoder
    shape = len(centres), -1, len(encoder.dilations)
    own = layout.groups < encoder.n_channels
    squares = (centres[:, own & (layout.views >= 0) & (layout.moments == 1)].reshape(shape) + 1) / 2
    if not len(encoder.pairs):
        return np.zeros((len(centres), 0))
    each = centres[:, ~own].reshape(shape) / 4 / np.sqrt(np.maximum(squares[:, encoder.pairs].prod(2), 1e-6))
    return np.take_along_axis(each, np.ptp(each, axis=0, keepdims=True).argmax(2, keepdims=True), 2)[:, :, 0]


def _bond(correlation: float) -> str:
    return "independent of" if abs(correlation) < _COUPLED else "moves with" if correlation > 0 else "moves against"


class _Wording:
    """Describes a regime's channels against the rest of the recording."""

    def __init__(self, portraits: Portraits, rows: Floats, regime: int, outline: Outline) -> None:
        others = np.flatnonzero(np.arange(len(rows)) != regime) if len(rows) > 1 else np.array([regime])
        quantiles, shares = portraits.quantiles, rows[others] / rows[others].sum()
        ranges = quantiles[:, :, -2] - quantiles[:, :, 1]
        rest = pooled(quantiles[others], shares)
        self._outline, self._quantiles, self._periods = outline, quantiles[regime], portraits.periods[regime]
        self._above = np.sign(quantiles[regime][:, ::2, None] - rest[:, None]).mean((1, 2))
        medians, middle = quantiles[others, :, QUANTILES // 2], self._quantiles[:, [2, -3]]
        self._alone, self._between = len(rows) == 1, (medians < middle[:, 0]).any(0) & (medians > middle[:, 1]).any(0)
        self._range, self._usual_range = ranges[regime], np.sort(ranges[others], axis=0)[(len(others) - 1) // 2]
        self._others_beat = shares @ np.isfinite(portraits.periods[others]) > 0.5
        self._memory = portraits.memories[regime] - shares @ portraits.memories[others]

    def __call__(self, channel: int, bond: str | None) -> str:
        low, high = self._quantiles[channel, [1, -2]].tolist()
        if isnan(low):
            return "missing"
        words, period = [], float(self._periods[channel])
        if abs(self._above[channel]) > 0.45:
            words.append("high" if self._above[channel] > 0 else "low")
        if low == high:
            words.append("constant")
        elif not isnan(period):
            words.append(f"rhythmic, period {_duration(period, self._outline.rate)}")
        elif self._range[channel] > 1.7 * self._usual_range[channel]:
            words.append("variable")
        elif self._range[channel] < self._usual_range[channel] / 1.7:
            words.append("steady")
        elif self._others_beat[channel]:
            words.append("not rhythmic")
        elif abs(self._memory[channel]) > 0.3:
            words.append("smooth" if self._memory[channel] > 0 else "rough")
        if bond:
            words.append(bond)
        if not (words or self._alone):
            words.append(self._faintly(channel))
        unit = self._outline.units.get(self._outline.channels[channel], "")
        return ", ".join([*words, f"{_span(low, high)} {unit}".strip()])

    def _faintly(self, channel: int) -> str:
        """The largest of the differences that are too small for a plain word."""
        if self._between[channel]:
            return "mid-range"
        spread = np.log((self._range[channel] + 1e-300) / (self._usual_range[channel] + 1e-300)) / np.log(1.7)
        sizes = np.nan_to_num([self._above[channel] / 0.45, spread, self._memory[channel] / 0.3])
        kind = np.abs(sizes).argmax()
        words = (("low", "high"), ("steady", "variable"), ("rough", "smooth"))[kind]
        return f"rather {words[int(sizes[kind] > 0)]}" if abs(sizes[kind]) > 0.3 else "distinct in shape"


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
