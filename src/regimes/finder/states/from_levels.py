"""A state model over the channels' levels, with their background, for labels that were found in a view of those."""

from dataclasses import replace

import numpy as np

from regimes.finder.candidates.background import smoothed
from regimes.finder.candidates.level_views import LevelView
from regimes.finder.states.background import Background, BackgroundFollower
from regimes.finder.states.decoding import likeliest_path
from regimes.finder.states.estimation import lasting, moments_by_label, plain_states, wander_of, with_reaches
from regimes.finder.states.model import Projection, StateModel
from regimes.runtime.arrays import Floats, Ints

_GAINS = 0.25 / 2.0 ** np.arange(8)
"""A background that moved faster could follow the states themselves."""
_WORTHWHILE = 0.97
"""A channel has a background if following it leaves less than this share of the error."""
_ENOUGH = 0.97
_LEAST_TEMPER = 0.25


def level_model(view: LevelView, labels: Ints, shortest: int) -> StateModel:
    """`labels` has one for each kept block."""
    if not view.background.any():
        return _model(view, view.levels, None, labels, shortest)
    # The background that forecasts best may be so quick that it takes in the steps too. A slower one is then tried.
    tried = []
    for gains in (_GAINS, _GAINS[3:], _GAINS[6:], _GAINS[:0]):
        model = _model(view, *_fitted_background(view, labels, gains), labels, shortest)
        tried.append((_agreement(model, view, labels), model))
        if tried[-1][0] > _ENOUGH or model.background is None:
            break
    return max(tried, key=lambda each: each[0])[1]


def _agreement(model: StateModel, view: LevelView, labels: Ints) -> float:
    """The share of each state's blocks that the model gives to it, on average over the states."""
    states, coordinates = model.states, (view.levels + view.background)[:, None]
    if model.background is not None:
        BackgroundFollower(model.background, states, model.background.first).remove(coordinates)
    path = likeliest_path(states.evidence(states.log_odds(coordinates)), view.blocks.fresh, states.transitions)
    return float(moments_by_label((path == labels).astype(np.float32)[None], labels)[1].mean())


def _model(view: LevelView, levels: Floats, background: Background | None, labels: Ints, shortest: int) -> StateModel:
    residuals = (levels - moments_by_label(levels, labels)[1].T[:, labels])[:, labels >= 0]
    memories = np.einsum("ij,ij->i", residuals[:, 1:], residuals[:, :-1]) / (
        np.einsum("ij,ij->i", residuals, residuals) + 1e-9
    )
    memory = max(float(np.median(memories)), 0)
    coordinates, temper = levels[:, None], max((1 - memory) / (1 + memory), _LEAST_TEMPER)
    states = plain_states(coordinates, labels, view.blocks.fresh, view.least_variances[:, None], temper)
    wander = wander_of(coordinates, labels, states.means) + view.least_variances
    states = lasting(with_reaches(replace(states, blur=2), coordinates, labels, wander), shortest / view.blocks.length)
    encoder = view.blocks.encoder
    distinct = np.delete(np.arange(encoder.n_channels), encoder.copies)
    projection = Projection(distinct, np.zeros(encoder.n_channels), np.ones((encoder.n_channels, 1)))
    centres, noise = np.zeros((len(states), encoder.n_channels)), np.ones(encoder.n_channels)
    centres[:, distinct], noise[distinct] = states.means[:, :, 0], states.variances.mean(0)[:, 0]
    return StateModel(encoder, view.blocks.length, 1, projection, states, centres, noise, wander, background)


def _fitted_background(view: LevelView, labels: Ints, speeds: Floats) -> tuple[Floats, Background | None]:
    """The levels less the background that the model will track, which is fitted by turns with the states' means."""
    from scipy.signal import lfilter

    raw, levels, moving = view.levels + view.background, view.levels, view.background.any(1)
    for _ in range(2):
        rest = np.where(labels >= 0, raw - moments_by_label(levels, labels)[1].T[:, labels], raw - levels)
        rest -= rest.mean(1, keepdims=True)
        gains, least, tracks = np.zeros((2, len(raw))), _WORTHWHILE * np.abs(rest).mean(1), np.zeros(raw.shape)
        for gain, slope_gain in [(gain, share * gain**2) for gain in speeds for share in (0, 0.5)]:
            start = smoothed(rest, int(1 / gain))[:, :1]
            forecast = [0, gain + slope_gain, -gain], [1, gain + slope_gain - 2, 1 - gain]
            track = start + lfilter(*forecast, rest - start)
            better = moving & ((errors := np.abs(rest - track).mean(1)) < least)
            gains[:, better], least[better], tracks[better] = [[gain], [slope_gain]], errors[better], track[better]
        levels = (raw - tracks).astype(np.float32)
    return levels, Background(gains[0], gains[1], tracks[:, 0].copy(), tracks[:, -1].copy()) if gains.any() else None
