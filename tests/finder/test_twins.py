"""The finder's fast routines, each against a slow and obvious twin."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander
from scipy.cluster.hierarchy import fcluster, linkage

from regimes import Recording
from regimes.engine.passes import block_sums
from regimes.engine.scaling import FAR_SCORE, RankScaling
from regimes.finder.candidates.partition import best_edges, nested_groups
from regimes.finder.features.calibration import encoder_for, sample_of
from regimes.finder.features.holes import fill_holes
from regimes.finder.features.moments import slopes_and_bends
from regimes.finder.features.smoothing import Smoother, points_of
from regimes.metrics import ari

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice")


def slow_views(series, dilation):
    """The slope and the bend of the means of three windows in a row, centred on each row."""
    padded = np.r_[np.full(dilation + dilation // 2, np.nan), series, np.full(3 * dilation, np.nan)]
    windows = np.array([padded[row : row + 3 * dilation].reshape(3, dilation) for row in range(len(series))])
    first, middle, last = np.nanmean(windows, axis=2).T
    return last - first + 0 * middle, last - 2 * middle + first


def holed(seed, shape):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < 0.15, np.nan, rng.standard_normal(shape))


@pytest.mark.parametrize("dilation", [1, 2, 8])
def test_views(dilation):
    scores, views = np.float32(holed(0, (1, 200))), np.zeros((1, 3, 200), dtype=np.float32)
    slopes_and_bends(scores, np.array([0, 70, 200]), dilation, views)
    slow = np.hstack([slow_views(part, dilation) for part in np.split(scores[0], [70])])
    np.testing.assert_allclose(np.where(views[0, 2], views[0, :2], np.nan), slow, atol=1e-5)


def slow_features(encoder, values):
    """Rows × features, NaN where a row does not count."""
    scores = encoder.ranks.apply(values).astype(float)
    places = RankScaling(encoder.ranks.knots, encoder.positions).apply(values).astype(float)
    columns, slopes = [], {}
    for channel, (z, u) in enumerate(zip(scores, places, strict=True)):
        columns.append(0 * z + (np.abs(z) > FAR_SCORE - 1e-3))
        for each, degree in ((u, 8), (z / FAR_SCORE, 4)):
            columns += list(chebvander(1.5 * each - 0.5 * each**3, degree).T[1:])
        v, finer = np.nan_to_num(z / np.hypot(z, 1)), np.zeros((2, len(z)))
        for index, dilation in enumerate(encoder.dilations):
            views = np.array(slow_views(z, dilation))
            a, c = views / np.hypot(views, encoder.sizes[channel, index][:, None])
            aa, cc = 2 * a * a - 1, 2 * c * c - 1
            columns += [*chebvander(a, 4).T[1:], *chebvander(c, 4).T[1:], 2 * a * c, aa * c, a * cc]
            columns += [a * v, c * v, aa * v, cc * v, a * finer[0], c * finer[1], 2 * aa * finer[0] ** 2]
            finer, slopes[channel, index] = np.nan_to_num([a, c]), a
    for (first, second), index in product(encoder.pairs, range(len(encoder.dilations))):
        columns.append(4 * slopes[first, index] * slopes[second, index])
    return np.column_stack(columns)


def test_block_features():
    recording = Recording(holed(1, (300, 2)))
    encoder, edges = encoder_for(sample_of([recording])), np.array([0, 1, 40, 170, 300])
    fast = encoder.layout.means(block_sums(recording, edges, encoder, encoder.history, encoder.ahead))
    rows = slow_features(encoder, recording.values)
    np.testing.assert_allclose(fast, [np.nanmean(rows[a:b], axis=0) for a, b in pairwise(edges)], atol=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_pruned_partition(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((90, 2)) + rng.normal(0, 1.5, (9, 2)).repeat(10, axis=0)
    best = {0: (0.0, [0])}
    for stop in range(1, 91):
        costs = [best[start][0] + (stop - start) * points[start:stop].var(0).sum() + 8 for start in range(stop)]
        best[stop] = min(costs), [*best[np.argmin(costs)][1], stop]
    assert best_edges(points, 8.0).tolist() == best[90][1]


@pytest.mark.parametrize("seed", range(5))
def test_wards_tree(seed):
    rng = np.random.default_rng(seed)
    means, weights = rng.standard_normal((25, 3)), rng.integers(1, 5, 25)
    tree = linkage(means.repeat(weights, axis=0), "ward")
    for count, groups in enumerate(nested_groups(means, weights, 10), 1):
        assert ari(fcluster(tree, count, "maxclust"), groups.repeat(weights)) == 1


def test_points_are_weighted_means_of_the_blocks_around_them():
    blocks, weights = np.float32(holed(2, (64, 3))), np.exp(-0.5 * ((np.arange(20) - 9.5) / 3.2) ** 2)
    for point in range(2, 14):
        window = np.ma.masked_invalid(blocks[4 * point - 8 : 4 * point + 12])
        slow = np.ma.average(window, axis=0, weights=weights - weights[0])
        np.testing.assert_allclose(points_of(blocks, 4)[point], slow, atol=1e-5)


@pytest.mark.parametrize(("n", "step", "chunk"), list(product([3, 41, 200], [1, 4], [1, 7])))
def test_points_of_blocks_that_come_a_few_at_a_time(n, step, chunk):
    blocks, smoother = np.float32(holed(3, (n, 3))), Smoother(step)
    parts = [smoother.push(blocks[start : start + chunk]) for start in range(0, n, chunk)]
    np.testing.assert_array_equal(np.concatenate([*parts, smoother.flush()]), points_of(blocks, step))


def test_a_hole_is_filled_with_the_mirror_of_its_sides():
    means = np.float32([1, 2, 3, np.nan, np.nan, np.nan, np.nan, 7, 8, 9])[:, None].copy()
    fill_holes(means)
    assert means[:, 0].tolist() == [1, 2, 3, 3, 2, 8, 7, 7, 8, 9]
