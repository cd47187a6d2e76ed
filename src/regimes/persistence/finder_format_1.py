"""A `RegimeFinder` of format 1 as a state model.

Format 1 held, for the chosen regimes and for finer parts of them, a centre in the features and the weighted squared
distance within which 95% of the points lay in each group. Both become states. Their coordinates are orthonormal in the
same weights, so no point lies farther from a state than it did, and a reach is the old radius.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from regimes.describe import ChannelSummaries
from regimes.finder.channels import traits_of
from regimes.finder.events.limits import EventLimits
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.features.smoothing import POINTS_A_SAMPLE
from regimes.finder.fitting import FittedFinder
from regimes.finder.reading import Reading
from regimes.finder.states.estimation import lasting
from regimes.finder.states.from_windows import group_axes
from regimes.finder.states.likelihood import States
from regimes.finder.states.model import Projection, StateModel, contrasts_of, defining
from regimes.finder.states.runs import Runs
from regimes.persistence.findings import ResultRecord
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.state_models import MomentFeaturesRecord
from regimes.results.segmentation import ScoreCurve

_DEPTH = 16
_SPREADS_A_SCATTER = 8.0
"""Format 1 took a group's scatter for so many variances."""
_JOINT = (1.0, 1e6, False, 1.0)
"""The joint group's variance, its reach, whether it is a state's own, and its wander."""
_SHORTEST_POINTS = 4.0
"""The fewest points that could pay for an episode's boundaries in format 1."""


def migrated(state: OldRecord) -> tuple[ResultRecord, FittedFinder]:
    old, result = state.fitted_, ResultRecord.from_format_1(state)
    lens, parts, count = old.rule.lens, old.parts, len(old.rule.profiles.rows)
    encoder = MomentFeaturesRecord.of(lens.encoder).restored()
    runs = Runs(**{name: each for name, each in vars(parts.runs).items() if name != "type_name"})
    summaries = ChannelSummaries.without_bands(
        parts.profiles.rows, *(getattr(old.portraits, name) for name in ("quantiles", "periods", "memories"))
    )
    # Where the regimes were not divided, the last cut lists them in Ward's order, which is not their own.
    undivided = np.array_equal(parts.profiles.centres, old.rule.profiles.centres)
    regimes = np.arange(count) if undivided else parts.cuts[count - 1]
    merges = parts.cuts[:count, np.unique(regimes, return_index=True)[1]]
    chosen = runs.relabelled(regimes)
    readings = [
        Reading(_model(lens, encoder, old.rule.profiles, chosen), chosen, summaries.merged(regimes), merges, 1.0)
    ]
    if len(parts.cuts) > count:
        readings.append(Reading(_model(lens, encoder, parts.profiles, runs), runs, summaries, parts.cuts, 1.0))
    curves = tuple(ScoreCurve(each.name, each.rows, each.scores) for each in old.curves)
    fitted = FittedFinder(
        tuple(readings), 0, _limits(encoder, summaries), encoder.ranks.ranges, curves, old.shortest, ()
    )
    finding, naming = result.restored()
    if len(finding.regimes) == count and not np.array_equal(regimes, parts.cuts[count - 1]):
        traits = traits_of(readings[0], readings[0].targets(count), finding.outlines[0])
        mended = tuple(replace(regime, traits=own) for regime, own in zip(finding.regimes, traits, strict=True))
        result = ResultRecord.of(replace(finding, regimes=mended), naming)
    return result, fitted


def _model(lens: OldRecord, encoder: ViewEncoder, profiles: OldRecord, runs: Runs) -> StateModel:
    layout, scales, shares = encoder.layout, np.sqrt(lens.weights), profiles.rows / profiles.rows.sum()
    groups = np.flatnonzero(lens.changing) if len(shares) > 1 else np.arange(encoder.n_channels)
    origin = shares @ profiles.centres
    offsets = profiles.centres - origin
    # Each group's axes hold the regimes' differences first, and then the low moments, in which novelty shows.
    directions = np.vstack([offsets * scales, 0.01 * (layout.moments == np.arange(8)[:, None])], dtype=np.float32)
    projection = Projection(groups, origin, group_axes(directions, layout, groups, _DEPTH) * scales[:, None])

    scatter, steadiness = profiles.scatter[:, groups], lens.steadiness[groups] ** 2
    whole = shares @ (profiles.scatter + layout.by_group(offsets**2 * lens.weights))
    radii = ((2.5 + np.log(len(whole)) / 2) * scatter + 0.75 * whole[groups] + 1e-3) / steadiness
    wander, episodes = profiles.wander[:, groups] / steadiness, np.bincount(runs.labels[runs.labels >= 0]).astype(float)
    # A regime that had come three times was held to the scatter that it had shown.
    doubt = 20 * lens.block * lens.step / profiles.rows[:, None]
    shown = ((1 + np.log(len(whole)) / 5) * scatter + doubt * whole[groups] + 1e-3) / steadiness + 8 * wander
    radii = np.where(episodes[:, None] < 3, radii, np.minimum(radii, 1.5 * shown))
    variances = (scatter + 0.05 * scatter.min(0) + 1e-3) / _SPREADS_A_SCATTER
    # A bicluster's own channels were stored as such.
    shared = np.pad(profiles.shared, ((0, 0), (0, len(encoder.pairs))))[:, groups] > 0.5
    wander = np.where(shared.any(1, keepdims=True), np.where(shared, 1e-3, 1) * whole[groups], wander)
    points = np.maximum(profiles.rows / (lens.block * lens.step), episodes)
    own = defining(contrasts_of(projection.apply(profiles.centres, encoder).transpose(2, 0, 1), wander, points))
    parts: list[Any] = [variances, radii / variances, own, wander]
    silent = len(groups) * bool(len(lens.projection))
    if silent:
        # The regimes were told apart in one whitened space, of which only the span of their centres matters.
        joint, span = np.zeros_like(projection.axes), np.linalg.svd(offsets @ lens.projection.T)[2][:_DEPTH]
        joint[:, : len(span)] = (span @ lens.projection).T
        projection = replace(projection, joint=joint)
        parts = [np.pad(part, ((0, 0), (0, 1)), constant_values=each) for part, each in zip(parts, _JOINT, strict=True)]
    variances, reaches, own, wander = parts
    means = projection.apply(profiles.centres, encoder).transpose(2, 0, 1).astype(np.float64)
    blur = 1 + encoder.history / (lens.block * lens.step)
    stays = points, episodes, 1 / POINTS_A_SAMPLE, np.inf, blur, silent
    states = lasting(States(means, np.repeat(variances[:, :, None], _DEPTH, 2), reaches, own, *stays), _SHORTEST_POINTS)
    return StateModel(encoder, lens.block, lens.step, projection, states, profiles.centres, 1 / lens.weights, wander)


def _limits(encoder: ViewEncoder, summaries: ChannelSummaries) -> EventLimits:
    """Format 1 knew only the range of each channel, which its outermost knots bound."""
    knots, quantiles = encoder.ranks.knots, summaries.quantiles
    lows = np.fmin(knots[:, 0], np.fmin.reduce(quantiles[:, :, 0]))
    highs = np.fmax(np.where(np.isfinite(knots), knots, -np.inf).max(1), np.fmax.reduce(quantiles[:, :, -1]))
    usual = np.nan_to_num(quantiles[summaries.rows.argmax()])
    never = np.full(len(knots), np.inf)
    spreads = (usual[:, -3] - usual[:, 2]) / 2.56
    return EventLimits(
        usual[:, usual.shape[1] // 2], spreads, lows - 3 * spreads, highs + 3 * spreads, never, never, never
    )
