"""The channels that define each regime, and how, in plain words."""

import numpy as np

from regimes.describe import Describer, coupling_words
from regimes.describe.words import COUPLED, step_words
from regimes.finder.features.levels import LevelEncoder
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.reading import Reading
from regimes.finder.states.model import CLEAR, StateModel, contrasts_of, defining
from regimes.results.outline import Outline
from regimes.results.regime import Trait
from regimes.runtime.arrays import Floats, Ints


def traits_of(reading: Reading, targets: Ints, outline: Outline) -> list[tuple[Trait, ...]]:
    """For each regime that `targets` makes of the states, its channels, the most telling first.

    A regime that is alone has every channel, with no score.
    """
    model, channels, encoder = reading.model, outline.channels, reading.model.encoder
    shares = np.equal.outer(np.arange(targets.max() + 1), targets) * model.states.points
    sizes, alone = shares.sum(1), targets.max() == 0
    shares /= sizes[:, None]
    all_contrasts = _contrasts(model, shares, sizes, targets)
    pairs: Ints = np.zeros((0, 2), dtype=np.int64)
    correlations: Floats = np.zeros((len(sizes), 0))
    if isinstance(encoder, ViewEncoder) and len(encoder.pairs):
        pairs, correlations = encoder.pairs, _correlations(encoder, shares @ model.centres)
    describer = Describer(reading.summaries.merged(targets), channels, outline.units, outline.rate)

    def words(regime: int, channel: int, bond: str | None) -> str:
        if isinstance(encoder, LevelEncoder) and encoder.least_steps[channel]:
            step = encoder.usual_step(channel, float(shares[regime] @ model.centres[:, channel]))
            return (
                step_words(100 * step, "%")
                if encoder.relative[channel]
                else step_words(step, outline.units.get(channels[channel], ""))
            )
        return describer.words(regime, channel, bond)

    traits = []
    for regime, contrasts in enumerate(all_contrasts):
        own, bonds = contrasts[: len(channels)] * np.where(describer.mere_rounding, 1e-3, 1), {}
        others = np.arange(len(sizes)) != regime
        rest = sizes[others] @ correlations[others] / max(sizes[others].sum(), 1)
        # Two channels also move together less when they are merely quieter, which is no change of their coupling.
        coupled = contrasts[len(channels) :] * (np.abs(correlations[regime] - rest) > COUPLED)
        named = defining(np.r_[own, coupled])
        # A coupling is named where its channels would otherwise go unnamed.
        for pair in np.flatnonzero(named[len(channels) :] & (coupled > 0) & ~named[pairs].any(1)).tolist():
            for channel, partner in (pairs[pair], pairs[pair][::-1]):
                if coupled[pair] > own[channel] and own.max() < 2 * coupled[pair]:
                    own[channel] = coupled[pair]
                    bonds[channel] = coupling_words(correlations[regime, pair], channels[partner])
        order = np.argsort(-own, kind="stable")[: np.count_nonzero(defining(own))].tolist()
        scores = [None if alone else float(each / (each + CLEAR)) for each in own]
        traits.append(tuple(Trait(channels[c], scores[c], words(regime, c, bonds.get(c))) for c in order))
    return traits


def _contrasts(model: StateModel, shares: Floats, sizes: Floats, targets: Ints) -> Floats:
    """Regimes × all channels and pairs. `shares` is regimes × states."""
    means = np.tensordot(shares, model.states.means, 1)
    wander = shares @ (model.wander + ((model.states.means - means[targets]) ** 2).sum(2))
    contrasts = np.zeros((len(sizes), len(model.encoder.layout.starts)))
    groups = model.projection.groups
    contrasts[:, groups] = contrasts_of(means[:, : len(groups)], wander[:, : len(groups)], sizes)
    contrasts[:, model.encoder.copies] = contrasts[:, model.encoder.originals]
    return contrasts


def _correlations(encoder: ViewEncoder, centres: Floats) -> Floats:
    """Regimes × pairs: of the two channels' slopes, at the dilation where the regimes differ most in it."""
    layout = encoder.layout
    shape = len(centres), -1, len(encoder.dilations)
    own = layout.groups < encoder.n_channels
    squares = (centres[:, own & (layout.views >= 0) & (layout.moments == 1)].reshape(shape) + 1) / 2
    each = centres[:, ~own].reshape(shape) / 4 / np.sqrt(np.maximum(squares[:, encoder.pairs].prod(2), 1e-6))
    return np.take_along_axis(each, np.ptp(each, axis=0, keepdims=True).argmax(2, keepdims=True), 2)[:, :, 0]
