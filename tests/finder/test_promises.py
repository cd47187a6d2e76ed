"""What users of other tools have tripped over, each with its right answer."""

import numpy as np
import pytest
from scipy.signal import lfilter

import regimes
from regimes import RegimeFinder, RegimesError, Segmenter
from regimes.metrics import ari
from regimes.simulate import planted


def levels(order, length=400, channels=3, seed=0, step=3.0):
    """Each regime raises a channel of its own."""
    truth = np.repeat(order, length)
    noise = np.random.default_rng(seed).standard_normal((len(truth), channels))
    return noise + step * np.eye(max(channels, max(order) + 1))[truth, :channels], truth


def boundaries(values):
    return Segmenter().fit(values).boundaries_


def assert_near(found, expected, rows):
    assert len(found) == len(expected), found
    assert np.abs(np.subtract(found, expected)).max() <= rows, found


@pytest.fixture(scope="module", params=["levels", "rhythms"])
def session(request):
    values, truth = levels([0, 1, 2, 0, 2, 1, 0], 600)
    if request.param == "rhythms":
        phase = np.cumsum(np.array([0.2, 0.5, 0.9])[truth])[:, None] + np.arange(3)
        values = np.sin(phase) + 0.3 * np.random.default_rng(1).standard_normal(values.shape)
    model = RegimeFinder().fit(values)
    assert ari(truth, model.labels_) > 0.97
    return values, model


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: 1000 * x + 1e9, id="other units"),
        pytest.param(lambda x: 1e-12 * x, id="tiny units"),
        pytest.param(lambda x: x[:, ::-1], id="reordered channels"),
        pytest.param(lambda x: np.c_[x, x[:, 0]], id="a duplicated channel"),
        pytest.param(lambda x: np.c_[x, 32 - 1.8 * x[:, 1]], id="a channel again in other units"),
        pytest.param(lambda x: np.asfortranarray(x, np.float32), id="float32 by columns"),
    ],
)
def test_the_same_recording_in_another_form_gives_the_same_labels(session, change):
    values, model = session
    assert ari(model.labels_, RegimeFinder().fit(change(values)).labels_) >= 0.98


def test_nothing_is_left_to_chance(session):
    values, model = session
    assert RegimeFinder().fit(values).episodes_.equals(model.episodes_)


@pytest.mark.parametrize("hole", [np.s_[900, 1], np.s_[1850:2350, 0], np.s_[1850:2350]], ids=str)
def test_missing_values_move_no_boundary_elsewhere(session, hole):
    values, _ = session
    holed = values.copy()
    holed[hole] = np.nan
    found = boundaries(holed)
    assert_near(found[(found < 1840) | (found > 2360)], boundaries(values), 4)


@pytest.mark.parametrize("extra", ["constant", "noise"])
def test_idle_channels_move_no_boundary(session, extra):
    values, _ = session
    idle = np.ones((len(values), 1)) if extra == "constant" else np.random.default_rng(5).normal(size=(len(values), 8))
    assert_near(boundaries(np.c_[values, idle]), boundaries(values), 4)


def test_a_third_of_the_values_missing_at_random(session):
    values, model = session
    holed = np.where(np.random.default_rng(2).random(values.shape) < 1 / 3, np.nan, values)
    assert ari(model.labels_, RegimeFinder().fit(holed).labels_) > 0.95


def test_a_long_hole_is_unassigned():
    values, _ = levels([0, 1, 0, 1])
    values[500:700] = np.nan
    labels = RegimeFinder().fit(values).labels_
    np.testing.assert_array_equal(np.flatnonzero(labels < 0), np.arange(500, 700))


def step(n, row, size, seed):
    return np.random.default_rng(seed).standard_normal(n) + size * (np.arange(n) >= row)


@pytest.mark.parametrize(("n", "row"), [(400, 203), (2000, 203), (152, 76)])
def test_a_plain_step_is_found_to_the_row(n, row):
    found = [boundaries(step(n, row, 5, seed)) for seed in range(40)]
    assert sum(len(rows) == 1 and abs(rows[0] - row) <= 1 for rows in found) >= 38


def test_a_weak_step_has_less_strength_than_a_strong_one():
    segmenter = Segmenter().fit(step(3000, 1000, 1.5, 0) + 6 * (np.arange(3000) >= 2000))
    assert_near(segmenter.boundaries_, [1000, 2000], 10)
    assert 0 < segmenter.strengths_[0] < segmenter.strengths_[1] <= 1


@pytest.mark.parametrize("length", [40, 100, 400, 5000])
def test_a_b_a_b_a_is_two_regimes_in_five_episodes(length):
    model = RegimeFinder().fit(levels([0, 1, 0, 1, 0], length)[0])
    assert [len(regime.episodes) for regime in model.regimes_] == [3, 2]
    assert model.episodes_["confidence"].mean() > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_four_regimes_are_four(seed):
    values, truth = levels([0, 1, 2, 3, 1, 0, 3, 2], channels=4, seed=seed)
    model = RegimeFinder().fit(values)
    assert len(model.regimes_) == 4
    assert ari(truth, model.labels_) > 0.98


def test_levels_without_any_noise():
    truth = np.repeat([0, 1, 2, 0, 1], 800)
    np.testing.assert_array_equal(RegimeFinder().fit(1.0 * truth).labels_, truth)


def test_a_change_of_mean_in_one_channel_and_of_frequency_in_another_are_both_found():
    rows = np.arange(3000)
    values = 0.4 * np.random.default_rng(0).standard_normal((3000, 2))
    values += np.c_[rows >= 1000, np.sin(np.cumsum(np.where(rows >= 2000, 0.6, 0.25)))]
    assert_near(boundaries(values), [1000, 2000], 15)


@pytest.mark.parametrize("kind", ["spread", "shape", "memory", "coupling"])
def test_changes_that_leave_the_mean_alone(kind):
    rng, truth = np.random.default_rng(3), np.repeat([0, 1, 0, 1, 0, 1], 1500)
    values = rng.standard_normal((len(truth), 2))
    other = {
        "spread": 2 * values[:, 0],
        "shape": 0.95 * np.sign(values[:, 0]) + 0.31 * rng.standard_normal(len(truth)),
        "memory": lfilter([0.6], [1, -0.8], values[:, 0]),
        "coupling": 0.6 * values[:, 0] + 0.8 * values[:, 1],
    }[kind]
    values[:, 0] = np.where(truth, other, values[:, 0])
    assert ari(truth, RegimeFinder().fit(values).labels_) > 0.9


def test_a_regime_in_two_of_ten_channels_names_those_two():
    values = np.random.default_rng(0).standard_normal((4000, 10))
    values[np.repeat([0, 1, 0, 1, 0], 800) == 1] += 3 * np.isin(np.arange(10), [2, 7])
    assert set(RegimeFinder().fit(values).regimes_[1].channels) == {"x2", "x7"}


@pytest.mark.parametrize("size", [8, 65535])
def test_an_isolated_spike_is_no_episode(size):
    values, _ = levels([0, 1, 0], 1000)
    values[1500:1503] += size
    assert_near(boundaries(values), [1000, 2000], 3)
    assert len(boundaries(values[1000:2000])) == 0


@pytest.mark.parametrize("shortest", [50, 150, 500])
def test_min_duration_always_holds(shortest):
    truth = np.repeat([0, 1, 0, 1, 0, 1, 0], [900, 100, 700, 800, 30, 600, 1000])
    values = np.random.default_rng(0).standard_normal(len(truth)) + 5 * truth
    model = RegimeFinder(min_duration=shortest).fit(values)
    for count in range(1, model.max_regimes_ + 1):
        lengths = [stop - start for regime in model.recut(count).regimes_ for start, stop in regime.episodes]
        assert min(lengths) >= shortest
    assert ari(truth, model.recut(None).labels_) > 0.8


def test_too_many_regimes_get_a_clear_answer():
    values, _ = levels([0, 1, 0, 1, 0])
    model = RegimeFinder(15).fit(values)
    assert len(model.regimes_) == 15
    assert model.finding_.notes == ("15 regimes were asked for. Left to itself, the finder sees 2.",)
    assert model.episodes_["confidence"].median() < 0.5
    with pytest.raises(RegimesError, match=r"n_regimes is 500, but the finder sees 2 and can cut them into at most"):
        RegimeFinder(500).fit(values)


def test_a_second_fit_forgets_the_first():
    first, second = levels([0, 1, 2, 0], channels=4)[0], levels([0, 1, 0], seed=1)[0]
    again, afresh = RegimeFinder().fit(first).rename({0: "rest"}).fit(second), RegimeFinder().fit(second)
    assert again.episodes_.equals(afresh.episodes_)
    assert again.channels_.equals(afresh.channels_)


@pytest.mark.parametrize("n", [1000, 30_000])
@pytest.mark.parametrize("kind", ["white", "student", "ar", "sine", "sines", "events"])
def test_nothing_changes(kind, n):
    def recording(seed):
        rng, rows = np.random.default_rng(seed), np.arange(n)[:, None]
        noise = rng.standard_normal((n, 1 + seed % 3))
        waves = np.sin(rows[:, :, None] * rng.uniform(0.06, 0.7, (noise.shape[1], 3)) + rng.uniform(0, 6, 3))
        return {
            "white": noise,
            "student": rng.standard_t(3, noise.shape),
            "ar": lfilter([1], [1, -0.95], noise, axis=0),
            "sine": waves[:, :, 0] + 0.1 * noise,
            "sines": waves.sum(2) + 0.1 * noise,
            "events": rng.poisson(0.05, noise.shape),
        }[kind]

    assert sum(not RegimeFinder().fit(recording(seed)).labels_.any() for seed in range(10)) >= 9


@pytest.mark.parametrize(("n", "period"), [(1000, 32), (1000, 200), (6000, 10), (6000, 500), (30_000, 50)])
def test_a_sine_without_noise_is_one_regime(n, period):
    assert not RegimeFinder().fit(np.sin(2 * np.pi * np.arange(n) / period)).labels_.any()


@pytest.mark.parametrize("seed", range(3))
def test_planted_regimes_while_the_other_channels_change(seed):
    truth = planted(seed=seed)
    model = RegimeFinder().fit(truth.recording)
    assert ari(truth.labels, model.labels_) > 0.9
    matches = [np.bincount(model.labels_[truth.labels == regime] + 1).argmax() - 1 for regime in range(4)]
    assert [set(model.regimes_[match].channels) for match in matches] == list(map(set, truth.channels))
    assert np.isin(model.labels_[truth.labels < 0], matches).mean() <= 0.1


@pytest.mark.parametrize(("rows", "idle"), [(150, 0), (400, 40)])
def test_planted_levels_in_brief_segments_or_among_idle_channels(rows, idle):
    rng = np.random.default_rng(0)
    order = rng.permutation(np.arange(40) % 5 - 1)
    means = np.c_[rng.normal(0, 2, (40, 12)), np.zeros((40, idle))]
    for regime in range(4):
        means[order == regime, 2 * regime : 2 * regime + 4] = rng.normal(0, 2, 4)
    model = RegimeFinder().fit(means.repeat(rows, axis=0) + rng.standard_normal((40 * rows, 12 + idle)))
    assert ari(order.repeat(rows), model.labels_) > 0.95
    first = model.labels_[np.argmax(order == 0) * rows + rows // 2]
    assert set(model.regimes_[first].channels) == {"x0", "x1", "x2", "x3"}


def test_a_long_stretch_that_occurs_once_is_a_regime_and_a_brief_one_is_unassigned():
    values, _ = levels([0, 1, 0, 2, 1, 0, 1], 1000, channels=4)
    values[4960:5040] = np.random.default_rng(1).normal([0, 0, 0, 8], size=(80, 4))
    model = RegimeFinder().fit(values)
    assert [len(regime.episodes) for regime in model.regimes_] == [3, 3, 1]
    assert (model.labels_[4965:5035] == -1).all()


def test_no_episode_reaches_across_a_gap():
    values, _ = levels([0, 1, 0], 600)
    seconds = np.arange(1800.0) + 5000 * (np.arange(1800) >= 900)
    model = RegimeFinder().fit(regimes.Recording(values, time=seconds))
    assert model.episodes_["stop"][1] == 900
    assert len(model.regimes_[1].episodes) == 2
