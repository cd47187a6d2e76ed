import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

import regimes
from regimes.engine import passes
from regimes.recording import Recording


@pytest.fixture(scope="module")
def truth():
    return regimes.simulate.planted(6, 3, 24, regime_channels=(4, 5), seed=3)


def fit(values, **settings):
    return regimes.BiclusTS(window=120, jump=20, threshold=0.3, delta=0.02, **settings).fit(values)


def shape(model):
    return [(set(regime.channels), list(regime.episodes)) for regime in model.regimes_]


def test_planted_regimes_and_their_channels_are_found_from_the_true_boundaries(truth):
    model = regimes.BiclusTS(boundaries=truth.boundaries, max_regimes=3).fit(truth.recording)
    planted = truth.labels >= 0
    assert adjusted_rand_score(truth.labels[planted], model.labels_[planted]) > 0.95
    assert [set(regime.channels) for regime in model.regimes_] == [set(own) for own in truth.channels]
    assert all(regime.incoherence <= 0.01 for regime in model.regimes_)


def test_units_offsets_and_channel_order_do_not_matter(truth):
    values, names = truth.recording.values, truth.recording.channels
    expected = shape(fit(values))
    assert len(expected) >= 3
    assert shape(fit(values * [1e3, 1e-4, 1, 7, 1, 1] + [1e9, 0, -5, 0, 0, 3])) == expected
    assert shape(fit(Recording(values[:, ::-1], names[::-1]))) == expected


def test_threads_and_chunks_do_not_matter(truth, monkeypatch):
    with regimes.using_threads(1):
        expected = fit(truth.recording).regimes_
    monkeypatch.setattr(passes, "CHUNK_VALUES", 999)
    with regimes.using_threads(4):
        assert fit(truth.recording).regimes_ == expected


def alternating(first, second):
    return np.concatenate([(first, second)[index % 2]() for index in range(6)])


@pytest.mark.parametrize(
    ("description", "kind", "tells_apart"),
    [
        ("distribution", "spread", True),
        ("mean", "spread", False),
        ("mean", "level", True),
        ("distribution", "rhythm", False),
        ("spectrum", "rhythm", True),
        ("arma", "rhythm", True),
        ("arma", "memory", True),
        ("distribution", "slope", False),
        ("polynomial", "slope", True),
    ],
)
def test_each_description_sees_its_own_kind_of_difference(description, kind, tells_apart):
    rng, rows = np.random.default_rng(0), 5000

    def noise():
        return rng.normal(size=rows)

    def filtered(ma, ar):
        series = lfilter(ma, ar, noise())
        return series / series.std()

    values = alternating(
        *{
            "spread": (noise, lambda: 3 * noise()),
            "level": (noise, lambda: 3 + noise()),
            "rhythm": (lambda: filtered([1], [1, -0.6]), lambda: filtered([1], [1, 0.6])),
            "memory": (noise, lambda: filtered([1, 0.8], [1])),
            "slope": (lambda: noise() + np.linspace(-3, 3, rows), lambda: noise() - np.linspace(-3, 3, rows)),
        }[kind]
    )
    values[::50] = np.nan
    model = regimes.BiclusTS(boundaries=range(rows, 6 * rows, rows), description=description, delta=0.003).fit(values)
    assert model.labels_[::rows].tolist() == ([0, 1] * 3 if tells_apart else [0] * 6)


def test_overlapping_biclusters_share_time_in_different_channels():
    rng = np.random.default_rng(1)
    levels = rng.permuted(np.tile(np.arange(3.0, 39, 3), (4, 1)), axis=1).T
    levels[:8, :2], levels[5:, 2:] = 0, 0
    values = np.repeat(levels, 600, axis=0) + rng.normal(0, 0.3, size=(7200, 4))
    model = regimes.BiclusTS(boundaries=range(600, 7200, 600), overlap=True, max_regimes=2).fit(values)
    assert shape(model) == [({"x0", "x1"}, [(0, 4800)]), ({"x2", "x3"}, [(3000, 7200)])]
    assert model.labels_[[4000, 5000]].tolist() == [0, 1]


def test_as_published_makes_the_papers_choices(truth):
    model = regimes.BiclusTS.as_published(window=90, jump=30).fit(truth.recording.select(["x0", "x1"]))
    assert model.scanner_.channels[0].windows.shift == 30
    assert model.scanner_.encoder.scaling.apply(truth.recording.values[:, :2]).max() == pytest.approx(1)
    assert all(bicluster.incoherence <= 0.01 for bicluster in model.biclusters_)
    assert not model.addition


def test_an_episode_ends_at_a_gap_and_a_sliver_between_gaps_stays_out():
    noise = np.random.default_rng(2).normal(size=(2005, 1))
    model = regimes.BiclusTS(100, 50, threshold=1, delta=0.5).fit(Recording(noise, gaps=[1000, 1005]))
    assert list(model.regimes_[0].episodes) == [(0, 1000), (1005, 2005)]


def test_predicting_the_training_data_gives_its_labels():
    recordings = [regimes.simulate.planted(6, 3, 24, regime_channels=(4, 5), seed=seed).recording for seed in range(12)]
    assert np.mean([np.mean(fit(each).predict(each) == fit(each).labels_) for each in recordings]) >= 0.98


def test_values_far_outside_the_fitted_range_get_no_label(truth):
    model = fit(truth.recording)
    with pytest.warns(UserWarning, match="x5 runs from"):
        assert np.all(model.predict(truth.recording.values + np.array([0, 0, 0, 0, 0, 1e4])) == -1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"boundaries": [5, 10**6]}, "outside the recording"),
        ({"boundaries": [2.5]}, "whole row numbers"),
        ({"boundaries": [[3], [4]]}, "one list of boundaries for each"),
        ({"delta": -1}, "delta must be"),
        ({"max_regimes": 0}, "max_regimes must be"),
        ({"description": "spectral"}, "Did you mean 'spectrum'"),
    ],
)
def test_bad_settings_name_the_cure(truth, settings, message):
    with pytest.raises(regimes.RegimesError, match=message):
        regimes.BiclusTS(**settings).fit(truth.recording)


def test_the_defaults_find_planted_regimes():
    truths = [regimes.simulate.planted(seed=seed) for seed in range(6)]
    assert (
        np.mean([regimes.metrics.ari(each.labels, regimes.BiclusTS().fit_predict(each.recording)) for each in truths])
        > 0.85
    )


@pytest.mark.parametrize("memory", [0, 0.7])
@pytest.mark.parametrize(
    "settings", [{}, {"combine": "average"}, {"window": 30, "jump": 1}, {"scan": "paper"}], ids=str
)
def test_the_default_threshold_finds_no_boundary_in_noise(settings, memory):
    noises = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(40, 2000, 4)), axis=1)
    assert sum(len(regimes.Segmenter("scan", **settings).fit(each).boundaries_) > 0 for each in noises) <= 3


def test_a_huge_change_hides_a_small_one_only_from_a_given_threshold():
    values = np.random.default_rng(0).normal(np.repeat([0, 1.8, 50], 1200))
    assert regimes.Segmenter("scan", window=300).fit(values).boundaries_.tolist() == [1200, 2400]
    assert regimes.Segmenter("scan", window=300, threshold=0.75).fit(values).boundaries_.tolist() == [2400]
    assert regimes.BiclusTS.as_published().threshold == 0.75
