"""The fast routines behind `DriftModel`, each beside a slow and obvious twin."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import softmax
from scipy.stats import multivariate_normal

from regimes.drift.features.feature_map import LAGS, RHYTHM_WINDOW, rhythm_views
from regimes.drift.features.rank_test import block_means, drift_rank
from regimes.drift.mixtures.gaussians import Expectation, Gaussians, Points
from regimes.drift.mixtures.mixture import Mixture, em_step
from regimes.drift.paper.annealing import annealing_step
from regimes.drift.paper.uofc import fuzzy_step, validity
from regimes.drift.sources.densities import Sources
from regimes.drift.sources.joint_em import Joint, TimedPoints, converged
from regimes.drift.sources.joint_em import em_step as joint_step
from regimes.drift.sources.shared_shape import with_shared_shape
from regimes.drift.weights.scoring import _onto_simplex, fit_weights, probe_likelihoods, score_sums, weight_grid
from regimes.drift.weights.smoothing import Observations, _posterior, contrasts


def some_gaussians(generator, count, width):
    factors = generator.normal(size=(count, width, width)) / width
    return Gaussians(generator.normal(size=(count, width)), factors @ factors.swapaxes(1, 2) + np.eye(width) / 2)


def slow_expectation(rows, mean, covariance):
    """For each row: the log density of what it has, the row completed, and the covariance left in its holes."""
    logs, filled, doubts = np.zeros(len(rows)), rows.copy(), np.zeros((len(rows), len(mean), len(mean)))
    for at, row in enumerate(rows):
        seen, hole = ~np.isnan(row), np.isnan(row)
        if seen.any():
            logs[at] = multivariate_normal.logpdf(row[seen], mean[seen], covariance[np.ix_(seen, seen)])
        gain = covariance[np.ix_(hole, seen)] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
        filled[at, hole] = mean[hole] + gain @ (row[seen] - mean[seen])
        doubts[at][np.ix_(hole, hole)] = covariance[np.ix_(hole, hole)] - gain @ covariance[np.ix_(seen, hole)]
    return logs, filled, doubts


@pytest.mark.parametrize(("width", "missing"), [(1, 0.0), (4, 0.0), (3, 0.4), (9, 0.2)])
def test_densities_and_moments_integrate_the_holes_out(width, missing):
    generator = np.random.default_rng(width)
    gaussians, rows = some_gaussians(generator, 2, width), generator.normal(size=(530, width))
    rows[generator.random(rows.shape) < missing] = np.nan
    weights = generator.random((2, len(rows)), dtype=np.float32)
    fast = Expectation(gaussians, Points(rows.T))
    moments = fast.moments(weights)
    for k, (mean, covariance) in enumerate(zip(gaussians.means, gaussians.covariances, strict=True)):
        logs, filled, doubts = slow_expectation(rows, mean, covariance)
        second = (filled - mean).T * weights[k] @ (filled - mean) + np.tensordot(weights[k], doubts, 1)
        np.testing.assert_allclose(fast.log_densities[k], logs, atol=1e-4)
        np.testing.assert_allclose(moments.first[k], weights[k] @ (filled - mean), atol=1e-2)
        np.testing.assert_allclose(moments.second[k], second, atol=1e-2)


def test_one_iteration_of_each_clusterer_over_several_slabs():
    generator = np.random.default_rng(0)
    rows, gaussians, shares = generator.normal(size=(70_000, 2)), some_gaussians(generator, 3, 2), [0.2, 0.3, 0.5]
    points, centres = Points(rows.T), gaussians.means
    squares = ((rows[:, None] - centres) ** 2).sum(2)

    def means(weights):
        return weights.T @ rows / weights.sum(0)[:, None]

    fuzzy = 1 / (squares[:, :, None] / squares[:, None]).sum(2)
    np.testing.assert_allclose(fuzzy_step(points, centres), means(fuzzy**2), atol=1e-4)

    annealed = softmax(np.log(shares) - squares / 1.5, axis=1)
    moved, masses = annealing_step(points, centres, np.array(shares), 1.5)
    np.testing.assert_allclose(moved, means(annealed), atol=1e-4)
    np.testing.assert_allclose(masses, annealed.mean(0), atol=1e-5)

    pairs = zip(centres, gaussians.covariances, strict=True)
    densities = np.column_stack([multivariate_normal.pdf(rows, *pair) for pair in pairs]) * shares
    memberships = densities / densities.sum(1, keepdims=True)
    mixture, log_likelihood = em_step(Mixture(np.array(shares), gaussians), points, 1e-9)
    assert log_likelihood == pytest.approx(np.log(densities.sum(1)).sum(), rel=1e-5)
    np.testing.assert_allclose(mixture.gaussians.means, means(memberships), atol=1e-4)
    for own, covariance in zip(memberships.T, mixture.gaussians.covariances, strict=True):
        np.testing.assert_allclose(covariance, np.cov(rows.T, aweights=own, bias=True), atol=1e-3)


def test_validity_criteria_follow_their_definitions():
    generator = np.random.default_rng(1)
    mixture, rows = Mixture(np.array([0.4, 0.6]), some_gaussians(generator, 2, 2)), generator.normal(size=(300, 2))
    covariances, offsets = mixture.gaussians.covariances, rows - mixture.gaussians.means[:, None]
    inside = np.einsum("kri,kij,krj->kr", offsets, np.linalg.inv(covariances), offsets) < 1
    members, volumes = (mixture.memberships(Points(rows.T)) * inside).sum(1), np.sqrt(np.linalg.det(covariances))
    expected = [volumes.sum(), members.sum() / volumes.sum(), np.mean(members / volumes)]
    np.testing.assert_allclose(np.exp(validity(mixture, Points(rows.T))), expected, rtol=1e-4)


def test_extrapolated_em_reaches_what_plain_em_reaches():
    generator = np.random.default_rng(2)
    values = generator.normal(size=1500) + 2.0 * (generator.random(1500) < np.linspace(0.1, 0.9, 1500))
    sample = TimedPoints(Points(values[None]), np.array([1e-5]), 4)
    start = plain = Joint.start(Sources.single(Gaussians.around(np.array([[0.5], [1.0]]))), np.ones((4, 2)))
    for _ in range(400):
        plain = joint_step(plain, sample)
    assert converged(start, sample).log_likelihood == pytest.approx(plain.log_likelihood, abs=0.5)


def test_sources_of_one_shape_fit_the_free_components_by_least_squares():
    generator = np.random.default_rng(3)
    means, counts = generator.normal(size=(6, 1)), generator.uniform(10, 99, (3, 2))
    variances = np.tile([0.5, 2.0], 3)
    design = np.hstack([np.repeat(np.eye(3), 2, axis=0), np.tile(np.eye(2), (3, 1))])
    roots = np.sqrt(counts.ravel() / variances)[:, None]
    alike = with_shared_shape(Gaussians(means, variances[:, None, None]), counts)
    np.testing.assert_allclose(alike.gaussians.means, design @ np.linalg.lstsq(design * roots, means * roots)[0])


@pytest.mark.parametrize("count", [2, 4])
def test_banded_smoother_equals_the_dense_one(count):
    generator, n_blocks, width = np.random.default_rng(count), 14, count - 1
    information = 30 * some_gaussians(generator, n_blocks, width).covariances
    pulls, stiffness = generator.normal(size=(n_blocks, width)), generator.uniform(5, 500, (n_blocks - 2, count))
    linked = ~np.isin(np.arange(n_blocks - 2), [5, 6])
    to_weights = np.kron(np.eye(n_blocks), contrasts(count))
    bends = np.kron(np.diff(np.eye(n_blocks), 2, axis=0), contrasts(count))
    penalty = bends.T * (stiffness * linked[:, None]).ravel() @ bends
    covariance = np.linalg.inv(block_diag(*information) + np.eye(n_blocks * width) / n_blocks + penalty)
    smoothed = _posterior(Observations(information, pulls), stiffness, linked)[0]
    np.testing.assert_allclose(smoothed.values.ravel(), 1 / count + to_weights @ covariance @ pulls.ravel())
    np.testing.assert_allclose(smoothed.variances.ravel(), np.diag(to_weights @ covariance @ to_weights.T))


def test_projection_finds_the_nearest_weights():
    rows = np.random.default_rng(4).normal(0.25, 0.5, (6, 4))
    rows += (1 - rows.sum(1, keepdims=True)) / 4
    rules = {"bounds": [(0, 1)] * 4, "constraints": {"type": "eq", "fun": lambda x: x.sum() - 1}}
    nearest = [minimize(lambda x, row=row: ((x - row) ** 2).sum(), np.full(4, 0.25), **rules).x for row in rows]
    np.testing.assert_allclose(_onto_simplex(rows), nearest, atol=1e-3)


def test_weights_over_known_sources_are_unbiased_where_they_overlap():
    generator = np.random.default_rng(5)
    values = generator.normal(size=20_000) + 1.0 * (generator.random(20_000) < 0.15)
    likelihoods = np.exp(-0.5 * (values - np.array([[0.0], [1.0]])) ** 2)
    blocks, breaks = weight_grid(len(values), np.zeros(0, dtype=np.int64))

    def sums(pilot):
        return score_sums(likelihoods, np.repeat(pilot.T, np.diff(blocks), axis=1), np.ones(len(values)), blocks)

    found = fit_weights(sums, probe_likelihoods(likelihoods), blocks, breaks)
    assert np.abs(found.values[:, 1] - 0.15).mean() < 0.02  # mean memberships would give 0.43


def test_rhythm_views_are_window_means_that_stop_at_gaps():
    generator, gap = np.random.default_rng(6), 70
    scores = generator.normal(size=160).astype(np.float32)
    scores[generator.random(160) < 0.2] = np.nan
    expected = np.full((1 + len(LAGS), 160), np.nan)
    for row in range(160):
        past = scores[gap if row >= gap else 0 : row + 1]
        for view, series in enumerate([past, *(np.abs(past[lag:] - past[:-lag]) for lag in LAGS)]):
            window = series[-RHYTHM_WINDOW:]
            if np.isfinite(window).sum() >= RHYTHM_WINDOW / 4:
                expected[view, row] = np.log(np.nanmean(window) + 1e-3) if view else np.nanmean(window)
    np.testing.assert_allclose(rhythm_views(scores[None], np.array([gap])), expected, atol=1e-5)


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_rank_counts_the_directions_that_drift(memory):
    generator, time = np.random.default_rng(8), np.linspace(0, 1, 8000)
    courses = np.array([np.sin(7 * time), np.cos(16 * time)])
    found = []
    for rank in (0, 1, 2) * 8:
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=(5, len(time))))
        found.append(drift_rank(block_means(noise + np.eye(5)[:, :rank] @ courses[:rank]), 4) == rank)
    assert sum(found) >= 22
