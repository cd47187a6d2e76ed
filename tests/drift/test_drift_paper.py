"""The composite source, the two clusterers and the algorithm as Policker and Geva give them."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from regimes import UOFC, DeterministicAnnealing, DriftModel, Recording, RegimesError
from regimes.drift.paper.algorithm import window_length
from regimes.results.drift import ratio_spreads
from regimes.simulate import GaussianSource, composite_example, composite_source

CLUSTERERS = [UOFC, DeterministicAnnealing]


def test_the_selecting_switch_follows_the_weights():
    sources = [np.full(20_000, 7.0), stats.uniform(10, 1), GaussianSource(-50, 4.0)]
    made = composite_source(sources, np.tile([0.2, 0.3, 0.5], (20_000, 1)))
    np.testing.assert_allclose(np.bincount(made.labels) / 20_000, [0.2, 0.3, 0.5], atol=0.015)
    assert (made.values[made.labels == 0] == 7).all()
    assert made.values[made.labels == 1].mean() == pytest.approx(10.5, abs=0.02)
    assert made.values[made.labels == 2].var() == pytest.approx(4, abs=0.2)


def test_the_blending_switch_is_a_weighted_sum_with_noise():
    ramp = np.linspace(0, 1, 5000)
    made = composite_source([0 * ramp, 0 * ramp + 8], np.column_stack([1 - ramp, ramp]), switch="blend", noise=0.5)
    assert np.sqrt(np.mean((made.values[:, 0] - 8 * ramp) ** 2)) == pytest.approx(0.5, abs=0.02)
    assert (made.labels == -1).all()


def test_memory_and_dwell():
    values = composite_source([GaussianSource(0, memory=0.9)], np.ones((20_000, 1))).values[:, 0]
    assert np.corrcoef(values[1:], values[:-1])[0, 1] == pytest.approx(0.9, abs=0.02)
    labels = composite_source([GaussianSource(0)] * 2, np.full((1000, 2), 0.5), dwell=25).labels
    assert set((np.flatnonzero(np.diff(labels)) + 1) % 25) == {0}


@pytest.mark.parametrize(
    ("sources", "weights", "message"),
    [
        ([GaussianSource(0)] * 2, np.full((9, 2), 0.6), "sum to 1"),
        ([GaussianSource(0)] * 2, np.ones((9, 1)), "a column for each source"),
        ([GaussianSource(0), GaussianSource([0, 0])], np.full((9, 2), 0.5), "2 channels"),
        ([np.zeros(5)], np.ones((9, 1)), "gave 5 rows"),
    ],
)
def test_a_bad_simulation_is_refused(sources, weights, message):
    with pytest.raises(RegimesError, match=message):
        composite_source(sources, weights)


def blobs(width, seed=0):
    generator = np.random.default_rng(seed)
    labels = generator.choice(3, 900, p=[0.5, 0.3, 0.2])
    return 10 * np.eye(3, width)[labels] + generator.normal(size=(900, width)), labels


@pytest.mark.parametrize("clusterer", CLUSTERERS)
@pytest.mark.parametrize("trouble", ["none", "many dimensions", "repeated points", "flat clusters", "far and tiny"])
def test_clusterers_stay_sound(clusterer, trouble):
    X, labels = blobs(58 if trouble == "many dimensions" else 3)
    X = {
        "repeated points": 10 * np.eye(3)[labels],
        "flat clusters": np.column_stack([X, X[:, 0] - X[:, 1], np.ones(len(X))]),
        "far and tiny": 1e6 + 1e-4 * X,
    }.get(trouble, X)
    model = clusterer(3).fit(X)
    assert adjusted_rand_score(labels, model.labels_) > 0.99
    np.testing.assert_allclose(model.memberships_.sum(1), 1)
    np.testing.assert_array_equal(model.predict(model.cluster_centers_), range(3))


@pytest.mark.parametrize("criterion", ["hypervolume", "partition_density"])
def test_uofc_chooses_the_count(criterion):
    model = UOFC(max_clusters=5, criterion=criterion).fit(blobs(3)[0])
    assert model.n_clusters_ == 3
    assert model.validity_["n_clusters"].to_list() == [1, 2, 3, 4, 5]
    assert model.validity_["log_hypervolume"][2] == pytest.approx(np.log(3), abs=0.15)


def test_annealing_ends_when_no_cluster_can_split():
    assert DeterministicAnnealing(4).fit(np.repeat([[0.0], [1.0]], 20, axis=0)).n_clusters_ == 2


@pytest.mark.parametrize("model", [UOFC(max_clusters=3), DeterministicAnnealing(3)], ids=type)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_clusterers_follow_scikit_learn(model):
    failed = [check["check_name"] for check in check_estimator(model, on_fail=None) if check["status"] == "failed"]
    assert failed == []


@pytest.mark.parametrize("method", ["uofc", "annealing"])
def test_the_example_gives_three_sources_and_equation_6(method):
    truth = composite_example(seed=1)
    model = DriftModel(method=method).fit(truth.values)
    assert [(trial.n_sources, trial.stopped) for trial in model.drift_.trials] == [(2, False), (3, False), (4, True)]
    order = np.argsort([source.median[0] for source in model.sources_])
    counted = [np.bincount(truth.labels[start : start + 50], minlength=3) / 50 for start in range(0, 4951, 25)]
    np.testing.assert_allclose(model.drift_.weights.values[:, order], counted, atol=0.01)


def test_windows_stop_at_gaps_and_take_durations():
    recording = Recording(composite_example(1000).values, rate=10.0, gaps=[130])
    model = DriftModel(2, method="annealing", window="10s", overlap=0.0).fit(recording)
    assert (model.drift_.weights.rows - 49).tolist() == [0, *range(130, 900, 100)]


def test_the_search_fails_when_nothing_drifts():
    model = DriftModel(method="uofc").fit(np.random.default_rng(0).normal(size=3000))
    assert model.n_sources_ == 0
    assert "The search failed" in model.drift_.notes[0]


def test_a_constant_ratio_has_no_spread():
    course = np.linspace(0.05, 0.3, 50)
    spreads = ratio_spreads(np.column_stack([course, 2 * course, 1 - 3 * course]))
    assert spreads[0, 1] == pytest.approx(0, abs=1e-9)
    assert spreads[0, 2] > 0.1


def test_the_window_follows_from_the_bounds():
    assert window_length(5000, None, None, None, None) == 50
    assert window_length(5000, None, None, 0.0025, None) == 100
    assert window_length(5000, 100.0, None, None, 0.125) == 400
    assert window_length(5000, 100.0, None, 0.0025, 0.125) == 200
    with pytest.raises(RegimesError, match=r"at least 100 rows, but .* at most 50 rows. Raise error_bound to 0.005"):
        window_length(5000, 100.0, None, 0.0025, 1.0)
    with pytest.raises(RegimesError, match="The window is 20 rows, but error_bound"):
        window_length(5000, None, 20, 0.0025, None)
    with pytest.raises(RegimesError, match="half the sampling rate"):
        window_length(5000, 100.0, None, None, 60.0)
