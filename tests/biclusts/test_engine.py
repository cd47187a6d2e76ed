import biclusts_twin as twin
import numpy as np
import pytest
from scipy.stats import norm, rankdata

import regimes
from regimes.density import calibration
from regimes.density.basis import Basis
from regimes.density.lsdd import RIDGES, SIGMAS, sample_centres
from regimes.density.summaries import Summaries, ValueEncoder, encode, summarise
from regimes.density.views import increments
from regimes.engine import passes
from regimes.engine.sampling import sample_values, spread_rows
from regimes.engine.scaling import FAR_SCORE, RankScaling, linear_scaling
from regimes.recording import Recording


def test_lsdd_gives_the_authors_reference_value():
    value = regimes.lsdd([0.1, 0.2, 0.3, 0.4, 0.5], [0.4, 0.6, 0.7, 0.9], sigma=0.25, ridge=0.001)
    assert value == pytest.approx(1.99469874162, rel=1e-9)


def test_lsdd_cross_validates_like_the_twin_and_skips_missing_values():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=30), rng.normal(0, 3, size=25)
    centres = np.r_[a, b]
    sigma, ridge = twin.best_by_cross_validation(a, b, centres, SIGMAS, RIDGES)
    assert regimes.lsdd(np.r_[np.nan, a, np.inf], b) == pytest.approx(twin.lsdd(a, b, centres, sigma, ridge))
    _, ridge = twin.best_by_cross_validation(a, b, centres, [0.4], RIDGES)
    assert regimes.lsdd(a, b, sigma=0.4) == pytest.approx(twin.lsdd(a, b, centres, 0.4, ridge))


@pytest.mark.parametrize(
    ("a", "settings", "message"),
    [
        ([], {"sigma": 1, "ridge": 1}, "has 0 values"),
        ([1, 2], {}, "both sigma and ridge"),
        (np.ones((6, 2)), {}, "one channel"),
        (["a"], {}, "must hold numbers"),
        (range(9), {"sigma": 0}, "sigma must be"),
    ],
)
def test_lsdd_refuses_bad_input(a, settings, message):
    with pytest.raises(regimes.RegimesError, match=message):
        regimes.lsdd(a, range(9), **settings)


@pytest.mark.parametrize(("sigma", "ridge"), [(0.25, 0.001), (0.5, 0.1), (2, 3.0)])
@pytest.mark.parametrize("seed", range(3))
def test_summaries_give_the_formula_within_one_percent(sigma, ridge, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=90), [rng.normal(0, 2, 70), rng.exponential(size=70), rng.integers(0, 3, 70) / 1.0][seed]
    a[::7] = np.nan
    centres, edges = rng.choice(np.r_[a[1:7], b], 40), np.array([0, 90, 160])
    basis = Basis.gaussian(centres, sigma, ridge, -15, 15)
    means = Summaries(edges, encode(np.r_[a, b][None].astype(np.float32), [basis], edges)).means
    assert np.sum((means[0] - means[1]) ** 2) == pytest.approx(twin.lsdd(a, b, centres, sigma, ridge), rel=0.01)


def test_the_papers_rule_takes_the_medians_of_each_pairs_choice():
    rng, same = np.random.default_rng(1), 0
    for _ in range(6):
        pairs = [(rng.normal(size=40), rng.normal(shift, 1, size=40)) for shift in (1, 2, 3)]
        sample = rng.normal(1, 2, size=40)
        expected = [twin.best_by_cross_validation(*pair, sample_centres(sample), SIGMAS, RIDGES) for pair in pairs]
        chosen = calibration.as_in_paper(sample, pairs, None, None)
        same += (chosen.sigma, chosen.ridge) == pytest.approx(np.median(expected, axis=0))
    # The tabulated basis can tip a near tie between two neighbours on the grid.
    assert same >= 4


def test_robust_scaling_follows_exact_normal_scores():
    rng = np.random.default_rng(2)
    values = np.c_[rng.lognormal(size=4000), rng.integers(0, 4, 4000), rng.normal(size=4000)]
    values[:1200, 2] = 65535
    exact = norm.ppf((rankdata(values, axis=0) - 0.5) / len(values))
    error = np.abs(RankScaling.of(values).apply(values).T - exact)
    assert error[:, 1].max() < 1e-6
    assert error.mean(0).max() < 0.02


def test_robust_scaling_keeps_nan_and_marks_far_values():
    scaling = RankScaling.of(np.c_[np.linspace(0, 1, 100), np.full(100, 7.0)])
    scaled = scaling.apply(np.array([[np.nan, 7], [1e300, 8], [-50, 6]]))
    np.testing.assert_array_equal(scaled.T, [[np.nan, 0], [FAR_SCORE, FAR_SCORE], [-FAR_SCORE, -FAR_SCORE]])


def test_linear_scalings_use_every_row():
    values = 1e9 + np.random.default_rng(3).normal(size=(20_000, 2))
    values[5, 0], values[9, 1] = np.nan, 1e9 + 80
    halves = [Recording(values[:7000]), Recording(values[7000:])]
    minmax, zscore = (linear_scaling(name, halves).apply(values) for name in ("minmax", "zscore"))
    np.testing.assert_allclose([np.nanmin(minmax, 1), np.nanmax(minmax, 1)], [[0, 0], [1, 1]], atol=1e-6)
    np.testing.assert_allclose([np.nanmean(zscore, 1), np.nanstd(zscore, 1)], [[0, 0], [1, 1]], atol=1e-4)


def test_a_rare_state_keeps_its_whole_distance():
    rng = np.random.default_rng(4)
    common, rare = rng.normal(size=4990), rng.normal(9, 1, size=10)
    basis = calibration.for_sample("x", np.r_[common, rare], 0.5, 0.1).basis
    edges = np.array([0, 4990, 9990])
    means = Summaries(edges, encode(np.r_[common, rng.normal(9, 1, 5000)][None].astype("f4"), [basis], edges)).means
    assert np.sum((means[0] - means[1]) ** 2) == pytest.approx(1 / np.sqrt(np.pi), rel=0.05)


def test_the_sample_does_not_alias_with_a_rhythm():
    rows = spread_rows(8192 * 50, 8192)
    assert np.all(np.diff(rows) > 0)
    assert np.bincount(rows % 50, minlength=50).min() > 100


@pytest.mark.parametrize("chunk_values", [64, 5000])
def test_summaries_do_not_depend_on_chunks_or_threads(monkeypatch, chunk_values):
    recording = Recording(np.random.default_rng(5).normal(size=(12_000, 2)))
    basis = calibration.for_normal_scores(None, None).basis
    encoder = ValueEncoder(RankScaling.of(sample_values([recording])), (basis, basis))
    edges = np.array([0, 1, 30, 31, 700, 11_000, 12_000])
    with regimes.using_threads(1):
        whole = summarise(recording, encoder, edges)
    monkeypatch.setattr(passes, "CHUNK_VALUES", chunk_values)
    with regimes.using_threads(3):
        np.testing.assert_array_equal(summarise(recording, encoder, edges).totals, whole.totals)
    union = summarise(recording, encoder, edges[[1, 5]])
    np.testing.assert_allclose(whole.regrouped(edges[[1, 5]]).means, union.means, atol=1e-5)


def test_increments_do_not_reach_across_a_gap():
    result = increments(np.arange(7, dtype=float) ** 2, 2, np.array([4]))
    np.testing.assert_array_equal(result, [np.nan, np.nan, 4, 8, np.nan, np.nan, 20])
