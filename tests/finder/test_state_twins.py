"""The state model's fast routines, each against a slow and obvious twin."""

from itertools import groupby, product
from operator import itemgetter

import numpy as np
import pytest
from scipy.stats import multivariate_t, norm
from sklearn.metrics import adjusted_rand_score

from regimes import Recording
from regimes.engine.passes import block_sums, grid_edges
from regimes.finder.candidates.background import background_beside_jumps
from regimes.finder.candidates.families import level_families
from regimes.finder.candidates.level_states import best_thresholds
from regimes.finder.events.detection import abnormal_runs
from regimes.finder.events.limits import EventLimits
from regimes.finder.features.blocks import BlockGrid
from regimes.finder.features.calibration import encoder_for, sample_of
from regimes.finder.features.levels import LevelEncoder
from regimes.finder.selection.pool import MEASURES, pool_of
from regimes.finder.selection.scorer import running_sums, shipped_scorer
from regimes.finder.states.background import Background, BackgroundFollower
from regimes.finder.states.decoding import Decoder, likeliest_path
from regimes.finder.states.likelihood import FREEDOM, States
from regimes.finder.states.model import Projection


def random_states(rng, n_states=3, n_groups=20, depth=2):
    shape = n_states, n_groups, depth
    own = rng.random(shape[:2]) < 0.5
    own[:, 0] = True
    points = rng.uniform(50, 500, n_states)
    return States(
        rng.normal(0, 2, shape),
        rng.uniform(0.3, 3, shape),
        rng.uniform(5, 30, shape[:2]),
        own,
        points,
        points / 5,
        1,
        9,
    )


@pytest.mark.parametrize("seed", range(3))
def test_log_odds(seed):
    rng = np.random.default_rng(seed)
    states = random_states(rng)
    points = states.means[rng.integers(3, size=300)] + rng.standard_t(3, (300, 20, 2))
    points[:, 1:][rng.random((300, 19)) < 0.1] = np.nan
    densities, at_reach = np.zeros((300, 3, 20)), np.zeros((3, 20))
    for state, group in product(range(3), range(20)):
        mean, variance = states.means[state, group], states.variances[state, group]
        law = multivariate_t(mean, np.diag(variance), df=FREEDOM)
        densities[:, state, group] = law.logpdf(points[:, group])
        at_reach[state, group] = law.logpdf(mean + np.array([np.sqrt(states.reaches[state, group] * variance[0]), 0]))
    totals = np.nansum(np.maximum(densities, at_reach.min(0)), axis=2)
    best, rows = totals.argmax(1), np.arange(300)
    shortfalls = np.where(states.own[best], at_reach[best] - densities[rows, best], np.nan)
    slow = np.c_[totals, totals[rows, best] + np.nanmax(shortfalls, axis=1)]
    np.testing.assert_allclose(states.log_odds(points.transpose(1, 2, 0)).T, slow - slow.max(1)[:, None], atol=2e-3)


def slow_path(evidence, fresh, transitions):
    def score(path):
        moves = [int(not fresh[at] and path[at] == path[at - 1]) for at in range(len(path))]
        return evidence[path, np.arange(len(path))].sum() + transitions[moves, path].sum()

    return max(map(list, product(range(len(evidence)), repeat=evidence.shape[1])), key=score)


@pytest.mark.parametrize("seed", range(5))
def test_the_likeliest_path_whole_and_live(seed):
    rng = np.random.default_rng(seed)
    evidence, fresh = np.float32(-rng.exponential(3, (3, 6))), np.isin(np.arange(6), [0, seed])
    transitions = np.array([-rng.uniform(1, 4, 3), -rng.uniform(0, 0.5, 3)])
    assert likeliest_path(evidence, fresh, transitions).tolist() == slow_path(evidence, fresh, transitions)
    decoder, live = Decoder(transitions), []
    for part in np.split(np.arange(6), [seed + 1]):
        decoder.push(evidence[:, part], fresh[part])
        live += decoder.settle(2, 2).tolist()
    assert live == [slow_path(evidence[:, : at + 3], fresh, transitions)[at] for at in range(4)]


def gapped(values):
    return Recording(values, time=np.arange(len(values)) + 1e4 * (np.arange(len(values)) >= 33))


@pytest.mark.parametrize("length", [1, 7, 200])
def test_the_grid_of_blocks(length):
    recording = gapped(np.random.default_rng(0).normal(size=100))
    grid, edges = BlockGrid(recording, length), grid_edges(recording.stretches, length)
    np.testing.assert_array_equal(grid.rows(np.arange(len(grid) + 1)), edges)
    np.testing.assert_array_equal(grid.fresh(0, len(grid)), np.isin(edges[:-1], [0, 33]))


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("length", [1, 7])
def test_block_means_of_levels_and_increments(length):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((100, 2)) < 0.1, np.nan, rng.normal(size=(100, 2)))
    encoder, recording = (
        LevelEncoder.of(values, np.array([0, 0.5]), np.zeros(2, dtype=bool), *np.zeros((2, 0), dtype=int)),
        gapped(values),
    )
    edges, steps = grid_edges(recording.stretches, length), np.abs(np.diff(values[:, 1], prepend=np.nan))
    steps[33] = np.nan
    scaled = (np.c_[values[:, 0], np.log(steps + 0.5)] - encoder.offsets) / encoder.units
    slow = [np.nanmean(block, axis=0) for block in np.split(scaled, edges[1:-1])]
    np.testing.assert_allclose(encoder.layout.means(block_sums(recording, edges, encoder, 1)), slow, atol=1e-5)


def test_the_projection():
    rng = np.random.default_rng(0)
    encoder = encoder_for(sample_of([Recording(rng.normal(size=(60, 3)))]))
    groups = encoder.layout.groups
    features, origin, axes = (
        rng.normal(size=(5, len(groups))),
        rng.normal(size=len(groups)),
        rng.normal(size=(len(groups), 2)),
    )
    features[0, groups == 2] = np.nan
    slow = [((features - origin)[:, groups == each] @ axes[groups == each]).T for each in (0, 2, 4)]
    np.testing.assert_allclose(Projection(np.array([0, 2, 4]), origin, axes).apply(features, encoder), slow, atol=1e-4)


def test_following_a_background():
    rng = np.random.default_rng(0)
    states, gains = random_states(rng, n_groups=2, depth=1), np.array([0.1, 0])
    points, noise, slow = np.float32(rng.normal(0, 3, (2, 1, 50))), states.noise[:, 0], []

    def extended(path, point, mean, price):
        cost, level, slope = path
        error = np.clip(point - mean - level, -3 * np.sqrt(noise), 3 * np.sqrt(noise))
        cost += price + np.minimum((point - mean - level) ** 2 / noise, 36).sum() / 2
        return cost, level + 1.1 * gains * error + slope, slope + gains / 10 * error

    paths = [(0, np.zeros(2), np.zeros(2))] * 3
    for point in points[:, 0].T:
        best = min(paths, key=itemgetter(0))
        slow.append(point - best[1])
        paths = [
            min(extended(path, point, mean, 0), extended(best, point, mean, -entry), key=itemgetter(0))
            for path, mean, entry in zip(paths, states.means[:, :, 0], states.transitions[0], strict=False)
        ]
    BackgroundFollower(Background(gains, gains / 10, 0 * gains, 0 * gains), states, np.zeros(2)).remove(points)
    np.testing.assert_allclose(points[:, 0].T, slow, atol=1e-4)


def test_a_background_is_found_beside_jumps():
    rows = np.arange(3000)
    slow = 3 * np.sin(rows / 150) + rows / 500
    levels = slow + 4 * (rows // 400 % 2) + np.random.default_rng(0).normal(0, 0.5, 3000)
    assert np.std(background_beside_jumps(np.float32([levels]), np.zeros(1))[0] - slow) < 0.25
    assert background_beside_jumps(np.float32([levels - 4 * (rows // 400 % 2)]), np.zeros(1)) is None


def test_the_threshold_between_two_gaussians():
    rng = np.random.default_rng(0)
    row = np.float32(np.r_[rng.normal(0, 1, 950), rng.normal(5, 0.5, 50)])

    def likelihood(sides):
        return sum((norm(s.mean(), s.std()).logpdf(s) + np.log(len(s) / len(row))).sum() for s in sides)

    cuts = np.linspace(row.min(), row.max(), 49)[3:-3]
    slow = [likelihood([row[row < cut], row[row >= cut]]) - likelihood([row]) for cut in cuts]
    gains, found = best_thresholds(row[None], np.zeros(1))
    assert gains[0] == pytest.approx(max(slow), abs=0.01)
    assert np.count_nonzero(row > found[0]) == np.count_nonzero(row > cuts[np.argmax(slow)])


def test_agreement_is_the_adjusted_rand_index():
    rng = np.random.default_rng(0)
    recordings = [Recording(np.repeat(rng.normal(0, 4, (12, 2)), 100, axis=0) + rng.normal(size=(1200, 2)))]
    family = next(level_families(recordings, sample := sample_of(recordings), encoder_for(sample)))
    slow = [[adjusted_rand_score(one, other) for one in family.groups[:5]] for other in family.groups[:5]]
    np.testing.assert_allclose(pool_of([family]).agreement[:5, :5], slow, atol=0.03)


def test_abnormal_runs_across_chunks(monkeypatch):
    monkeypatch.setattr("regimes.engine.passes.CHUNK_VALUES", 1024)
    values = np.random.default_rng(0).normal(size=5000)
    for start, stop, value in ((1000, 1100, 9), (2040, 2070, 0.5), (2500, 2505, 0.5), (3000, 4200, np.nan)):
        values[start:stop] = value
    limits = EventLimits(*(np.array([each], dtype=float) for each in (0, 1, -6, 6, np.inf, 16, 32)))
    kinds = np.select([np.isnan(values), np.abs(values) > 6, values == np.roll(values, 1)], [32, 1, 16], 0)
    slow, row = [], 0
    for least, run in groupby(kinds.tolist()):
        start, row = row, row + len(list(run))
        slow += [(start, row)] * (0 < least <= row - start)
    found = abnormal_runs(Recording(values), limits)
    assert sorted(set(zip(found.starts.tolist(), found.stops.tolist(), strict=True))) == slow != []


def test_running_sums():
    assert running_sums(np.arange(1.0, 6), np.array([True, False, True, True, False])).tolist() == [1, 3, 3, 4, 9]


def test_the_scorer_was_fitted_on_these_measures():
    assert shipped_scorer().first.shape[1] == len(MEASURES) == len(set(MEASURES))
