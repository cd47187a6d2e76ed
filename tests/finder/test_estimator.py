"""RegimeFinder as users call it: its settings, its words, and recordings of awkward sizes."""

import numpy as np
import pytest

from regimes import Recording, RegimeFinder, RegimesError, Segmenter, using_threads
from regimes.metrics import ari


@pytest.fixture(scope="module")
def workout():
    """Rest, a walk and a run, at 50 Hz."""
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2, 1, 0, 2], 2000)
    noise = rng.standard_normal((len(truth), 3))
    stride = (truth > 0) * np.sin(2 * np.pi * np.cumsum(np.array([0, 1 / 50, 1 / 27.5])[truth]))
    values = np.c_[np.array([70, 110, 160])[truth] + 5 * noise[:, 0], stride + 0.1 * noise[:, 1], noise[:, 2]]
    return Recording(values, channels=["HR", "acc_z", "hiss"], rate=50, units={"HR": "bpm"}), truth


def test_regimes_are_described_in_the_users_units(workout):
    model = RegimeFinder().fit(workout[0])
    words = {(row["regime"], row["channel"]): row["description"] for row in model.channels_.iter_rows(named=True)}
    assert words[0, "HR"].startswith("low")
    assert words[2, "HR"].startswith("high, 15")
    assert words[2, "HR"].endswith("bpm")
    assert "rhythmic, 1.8 Hz" in words[2, "acc_z"]
    assert "hiss" not in model.channels_["channel"]


def test_a_coupling_is_named_where_nothing_else_changes():
    values, sign = np.random.default_rng(0).standard_normal((6000, 3)), np.repeat([1, -1, 1, -1], 1500)
    values[:, 1] = 0.6 * values[:, 1] + 0.8 * sign * values[:, 0]
    words = RegimeFinder().fit(values).channels_.sort("regime", "channel")["description"]
    expected = ["moves with x1", "moves with x0", "moves against x1", "moves against x0"]
    assert [each.split(",")[0] for each in words] == expected


def test_the_segmenter_gives_the_finders_boundaries(workout):
    labels = RegimeFinder().fit(workout[0]).labels_
    np.testing.assert_array_equal(Segmenter().fit(workout[0]).boundaries_, np.flatnonzero(np.diff(labels)) + 1)


def test_a_recut_equals_a_fit_that_was_told_the_number(workout):
    model = RegimeFinder().fit(workout[0])
    own = model.labels_
    for count in range(1, model.max_regimes_ + 1):
        assert len(model.recut(count).regimes_) == count
        np.testing.assert_array_equal(model.labels_, RegimeFinder(count).fit(workout[0]).labels_)
    np.testing.assert_array_equal(model.recut(None).labels_, own)


def test_min_duration_takes_a_duration(workout):
    by_time, by_rows = (RegimeFinder(min_duration=length).fit(workout[0]) for length in ("10s", 500))
    np.testing.assert_array_equal(by_time.labels_, by_rows.labels_)


def test_results_do_not_depend_on_the_threads(workout):
    with using_threads(1):
        alone = RegimeFinder().fit(workout[0])
    with using_threads(3):
        assert RegimeFinder().fit(workout[0]).episodes_.equals(alone.episodes_)


def test_probabilities_favour_the_label(workout):
    model = RegimeFinder().fit(workout[0])
    probabilities = model.predict_proba(workout[0])
    np.testing.assert_allclose(probabilities.sum(1), 1)
    np.testing.assert_array_equal(probabilities.argmax(1), model.predict(workout[0]) % 4)


def test_several_recordings_share_their_regimes(workout):
    values, truth = workout[0].values, workout[1]
    labels = RegimeFinder().fit([Recording(values[:7000]), Recording(values[7000:])]).labels_
    assert ari(truth, np.concatenate(labels)) > 0.98


@pytest.mark.parametrize(("count", "rows"), [(3000, (100, 300)), (1000, (500, 1500)), (100, (25, 50))])
def test_many_short_episodes_in_a_long_recording(count, rows):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.cumsum(rng.integers(1, 3, count)) % 3, rng.integers(*rows, count))
    model = RegimeFinder().fit(rng.standard_normal((len(truth), 2)) + 4 * np.eye(3)[truth, :2])
    assert ari(truth, model.labels_) > 0.95


def test_hundreds_of_channels():
    truth = np.repeat([0, 1, 2, 0, 1, 2], 300)
    values = np.random.default_rng(0).standard_normal((len(truth), 300))
    values[:, :30] += 2 * np.eye(3)[truth].repeat(10, axis=1)
    assert ari(truth, RegimeFinder().fit(values).labels_) > 0.95


@pytest.mark.parametrize("seed", range(40))
def test_any_small_recording_gets_labels_for_all_its_rows(seed):
    rng = np.random.default_rng(seed)
    n, channels = int(20 * 15 ** rng.random()), rng.integers(1, 5)
    values = rng.choice([rng.standard_cauchy, rng.random, lambda size: 1.0 * rng.integers(0, 2, size)])((n, channels))
    values = values.cumsum(0) if seed % 2 else values
    values[rng.random(values.shape) < rng.choice([0, 0.1, 0.5])] = rng.choice([np.nan, np.inf])
    seconds = np.cumsum(np.where(rng.random(n) < rng.choice([0, 0.05]), 1000.0, 1.0))
    recording = Recording(values, time=seconds)
    model = RegimeFinder().fit(recording)
    assert set(model.labels_) - {-1} == set(range(len(model.regimes_)))
    assert len(model.labels_) == len(model.predict(recording)) == recording.n_rows
    assert len(model.recut(model.max_regimes_).regimes_) == model.max_regimes_


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({}, 10, "at least 20 rows, and there are 10"),
        ({"n_regimes": 0}, 100, "n_regimes"),
        ({"n_regimes": 2.5}, 100, "n_regimes"),
        ({"min_duration": 1000}, 100, "min_duration"),
        ({"min_duration": "2s"}, 100, "rate"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, rows, message):
    with pytest.raises(RegimesError, match=message):
        RegimeFinder(**settings).fit(np.random.default_rng(0).standard_normal(rows))
