"""The channels that define each regime, and how, in plain words."""

import numpy as np

from regimes.describe import ChannelSummaries, Describer, coupling_words
from regimes.describe.words import COUPLED
from regimes.finder.candidates.biclusters import SHARED
from regimes.finder.portraits import Portraits
from regimes.finder.rule import Lens, Profiles
from regimes.results.outline import Outline
from regimes.results.regime import Trait
from regimes.runtime.arrays import Floats

_CLEAR = 3.0
"""A channel defines a regime if it sets the regime apart by this many times its own wander there."""


def traits_of(lens: Lens, profiles: Profiles, portraits: Portraits, outline: Outline) -> list[tuple[Trait, ...]]:
    """For each regime, the most telling first. A regime that is alone has every channel, with no score."""
    channels, n_regimes, pairs = outline.channels, len(profiles.rows), lens.encoder.pairs
    contrasts = _contrasts(lens, profiles) * lens.changing if n_regimes > 1 else np.zeros((1, len(lens.changing)))
    traits, correlations = [], _correlations(lens, profiles.centres)
    summaries = ChannelSummaries.without_bands(
        profiles.rows, portraits.quantiles, portraits.periods, portraits.memories
    )
    words = Describer(summaries, channels, outline.units, outline.rate).words
    for regime, contrast in enumerate(contrasts):
        if profiles.shared[regime].max() > SHARED:
            contrast = np.pad(profiles.shared[regime] * _CLEAR / SHARED, (0, len(pairs)))
        own, bonds = contrast[: len(channels)].copy(), {}
        others = np.arange(n_regimes) != regime
        rest = profiles.rows[others] @ correlations[others] / max(profiles.rows[others].sum(), 1)
        # Two channels also move together less when they are merely quieter, which is no change of their coupling.
        coupled = contrast[len(channels) :] * (np.abs(correlations[regime] - rest) > COUPLED)
        least = min(_CLEAR, max(own.max(), coupled.max(initial=0)) / 2)
        # A coupling is named where its channels would otherwise go unnamed.
        for pair in np.flatnonzero((coupled > least) & (own[pairs].max(1) < least)).tolist():
            for channel, partner in (pairs[pair], pairs[pair][::-1]):
                if coupled[pair] > own[channel] and own.max() < 2 * coupled[pair]:
                    own[channel] = coupled[pair]
                    bonds[channel] = coupling_words(correlations[regime, pair], channels[partner])
        order = np.argsort(-own, kind="stable")[: max(np.count_nonzero(own >= least), 1)]
        traits.append(
            tuple(
                Trait(
                    channels[c],
                    float(own[c] / (own[c] + _CLEAR)) if n_regimes > 1 else None,
                    words(regime, c, bonds.get(c)),
                )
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
