"""Kinds of recording with an obvious answer, from one-row switching to stays under a background."""

import numpy as np
import pytest
from scipy.signal import lfilter

from regimes import RegimeFinder, Segmenter
from regimes.metrics import ari


def turns(n, length):
    return np.arange(n) // length % 2


def chain(rng, n, stay, k):
    return np.cumsum(rng.integers(1, k, n) * (rng.random(n) < 1 / stay)) % k


def switching(stay):
    def make(rng):
        states = chain(rng, 9000, stay, 4)
        return 7 * np.eye(4)[states, :3] + rng.normal(size=(9000, 3)), states

    return make


def operating_points(rng):
    """Another one nearly every row, in many channels that all wear a little."""
    states, wear = chain(rng, 2000, 1.1, 6), (np.arange(2000) % 200 / 200)[:, None] ** 3
    return rng.normal(0, 60, (6, 20))[states] + rng.normal(size=(2000, 20)) + 4 * wear * rng.normal(size=20), states


def short_duty(rng):
    on = np.arange(12_000) % 300 < 25
    return 8 * on + rng.normal(0, 0.5, len(on)), on


def seldom_faults(rng):
    fault = (np.arange(60_000) + 7000) % 15_000 < 150
    return rng.normal(size=(len(fault), 2)) + np.outer(fault, [0, 9]), fault


def beside_drifting_channels(rng):
    states, time = turns(9000, 750), np.linspace(0, 1, 9000)
    return np.c_[5 * states + rng.normal(size=9000), 30 * time + rng.normal(size=9000), np.round(8 * time**2)], states


def three_levels_on_a_trend(rng):
    states = np.repeat(np.cumsum(rng.integers(1, 3, 16)) % 3, 600)
    return 5 * states + np.linspace(0, 14, len(states)) + rng.normal(size=len(states)), states


def under_a_cycle(rng):
    states = turns(12_000, 1500)
    return 5 * states + 4 * np.sin(np.arange(12_000) / 140) + rng.normal(size=12_000), states


def brief_stays_under_a_cycle(rng):
    states = turns(8000, 40)
    return 5 * states + 4 * np.sin(np.arange(8000) / 250) + rng.normal(size=8000), states


def a_meter(rng):
    busy = turns(3000, 150)
    return 800 + np.cumsum(rng.gamma(4, np.where(busy, 1, 0.15))), busy


def a_price(rng):
    nervous = turns(4000, 500)
    return 50 * np.exp(np.cumsum(np.where(nervous, 0.03, 0.008) * rng.normal(size=4000))), nervous


def thirty_recipes(rng):
    states = np.repeat(np.concatenate([rng.permutation(30) for _ in range(3)]), 80)
    return rng.normal(0, 5, (30, 6))[states] + rng.normal(size=(len(states), 6)), states


KINDS = {
    **{f"switching every {stay} rows": switching(stay) for stay in (1.4, 8, 60)},
    **{
        make.__name__: make
        for make in (
            *(
                operating_points,
                short_duty,
                seldom_faults,
                beside_drifting_channels,
                three_levels_on_a_trend,
                under_a_cycle,
            ),
            *(brief_stays_under_a_cycle, a_meter, a_price, thirty_recipes),
        )
    },
}
STEADY = {
    "a random walk": lambda rng: np.cumsum(rng.normal(size=8000)),
    "held noise": lambda rng: np.repeat(rng.normal(size=250), 30),
    "a slow cycle": lambda rng: 4 * np.sin(np.arange(9000) / 150) + rng.normal(size=9000),
    "a trend": lambda rng: np.linspace(0, 15, 3000) + rng.normal(size=3000),
    "one channel of passes and fails": lambda rng: 1.0 * (rng.random(4000) < 0.3),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_obvious_regimes_are_found(kind):
    made = [KINDS[kind](np.random.default_rng(seed)) for seed in range(5)]
    assert sum(ari(1 * truth, RegimeFinder().fit(values).labels_) > 0.9 for values, truth in made) >= 4


@pytest.mark.parametrize("kind", STEADY)
def test_a_background_alone_is_one_regime(kind):
    assert (
        sum(not RegimeFinder().fit(STEADY[kind](np.random.default_rng(seed))).labels_.any() for seed in range(5)) >= 4
    )


@pytest.mark.parametrize("make", [under_a_cycle, three_levels_on_a_trend, a_meter, switching(8)])
def test_the_model_carries_on_where_the_fit_ended(make):
    values, truth = make(np.random.default_rng(0))
    cut = 2 * len(truth) // 3
    model = RegimeFinder().fit(values[:cut])
    assert ari(1 * truth, np.r_[model.labels_, model.predict(values[cut:])]) > 0.9


def test_a_total_is_described_by_its_increments():
    slow, fast = RegimeFinder().fit(a_meter(np.random.default_rng(0))[0]).channels_["description"]
    assert slow.startswith("moves by about 0.5")
    assert fast.startswith("moves by about 3.")


def test_a_change_in_a_century_of_yearly_figures():
    made = [lfilter([1], [1, -0.2], np.random.default_rng(seed).normal(size=100)) for seed in range(10)]
    found = [Segmenter().fit(noise - 2.5 * (np.arange(100) >= 30)).boundaries_ for noise in made]
    assert sum(len(rows) == 1 and abs(rows[0] - 30) <= 3 for rows in found) >= 8


def test_a_channel_that_defines_no_regime_cannot_veto_it():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2, 1, 0, 2, 0, 1, 2], 500)

    def recording(others):
        return np.c_[4 * np.eye(3)[truth] + rng.normal(size=(len(truth), 3)), others]

    model = RegimeFinder().fit(recording(rng.normal(size=(len(truth), 2))))
    new = recording(2 * np.sin(np.arange(len(truth))[:, None] / [3, 7]))
    assert np.mean(model.predict(new) == truth) > 0.98


@pytest.fixture(scope="module")
def working_days():
    """A machine that steps through three levels on some days, and idles on the others."""
    running = turns(12_000, 1500) == 1
    steps = np.where(running, 1 + np.arange(12_000) // 20 % 3, 0)
    return (
        np.array([[0, 0], [7, 0], [7, 7], [0, 7]])[steps] + np.random.default_rng(0).normal(size=(12_000, 2)),
        running,
        steps,
    )


def test_the_default_grain_is_the_coarsest_and_the_finer_is_offered(working_days):
    values, running, steps = working_days
    model = RegimeFinder().fit(values)
    assert ari(1 * running, model.labels_) > 0.95
    assert {"n_regimes": 4} in [each.setting for each in model.alternatives_]
    assert ari(steps, model.recut(4).labels_) > 0.95
    assert model.alternatives_[0].n_regimes == 2


def test_min_duration_chooses_the_grain(working_days):
    values, running, steps = working_days
    assert ari(steps, RegimeFinder(min_duration=10).fit(values).labels_) > 0.95
    assert ari(1 * running, RegimeFinder(min_duration=500).fit(values).labels_) > 0.95


def test_every_recut_labels_its_own_rows_as_a_fresh_fit_does(working_days):
    values = working_days[0][:6000]
    model = RegimeFinder().fit(values)
    for count in {1, 3, 4, 7, model.max_regimes_}:
        np.testing.assert_array_equal(model.recut(count).predict(values), model.labels_)
        fresh = RegimeFinder(count).fit(values)
        np.testing.assert_array_equal(fresh.labels_, model.labels_)
        assert fresh.max_regimes_ == model.max_regimes_


def test_a_cap_that_binds_is_said():
    rng = np.random.default_rng(0)
    states = np.repeat(np.concatenate([rng.permutation(80) for _ in range(3)]), 30)
    model = RegimeFinder().fit(rng.normal(0, 8, (80, 8))[states] + rng.normal(size=(len(states), 8)))
    assert "at most 64 regimes" in model.finding_.notes[0]
