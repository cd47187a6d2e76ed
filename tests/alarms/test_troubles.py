"""Each kind of trouble rings once, with the right words, and normal behaviour does not."""

from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from regimes import DriftModel, Recording

T = np.arange(7000)
DURING = (T >= 5000) & (T < 5600)


def noise(seed, width=1, memory=0.0, n_rows=7000):
    shocks = np.random.default_rng(seed).normal(size=(n_rows, width))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)


def alarms(X, reference=3000):
    return DriftModel(1, reference=reference).fit(X).alarms_


def in_second(rows, change):
    rows[:, 1] = np.where(DURING, change(rows[:, 1]), rows[:, 1])
    return rows


def related(seed):
    return 5 * noise(seed + 100, 1, 0.8) + 0.3 * noise(seed, 3)


def switching(seed):
    stays = np.random.default_rng(seed).integers(20, 60, len(T))
    return noise(seed, 3) + np.outer(np.repeat(np.arange(len(stays)) % 2, stays)[: len(T)], [0, 8, 0])


TROUBLES = {
    "too high": lambda seed: in_second(noise(seed, 3), lambda x: x + 2),
    "too low": lambda seed: in_second(noise(seed, 3, 0.8), lambda x: x - 7),
    "too restless": lambda seed: in_second(noise(seed, 3, 0.9), lambda _: noise(seed + 50)[:, 0] * 0.8),
    "too calm": lambda seed: in_second(noise(seed, 3), lambda x: 0.4 * x),
    "missing": lambda seed: in_second(noise(seed, 3), lambda x: x * np.nan),
    "frozen": lambda seed: in_second(noise(seed, 3), lambda x: x[4999]),
    "stuck": lambda seed: in_second(switching(seed), lambda _: 8 + noise(seed + 50)[:, 0]),
    "too low for the other channels": lambda seed: in_second(related(seed), lambda x: x - 1.5),
    "too low for its cycle": lambda seed: in_second(
        noise(seed, 3) + np.outer(T % 250 < 100, [0, 9, 0]), lambda _: noise(seed + 50)[:, 0]
    ),
}


@pytest.mark.parametrize("kind", TROUBLES)
def test_a_trouble_has_one_alarm_with_its_kind_channel_and_life(kind):
    right = 0
    for seed in range(5):
        found = alarms(TROUBLES[kind](seed))
        right += [
            (each.kind, each.channel, abs(each.began - 5000) < 100, abs((each.ended or 0) - 5600) < 120)
            for each in found
        ] == [(kind, "x1", True, True)]
    assert right >= 4


def test_severity_follows_the_size_and_the_shares_follow_the_channels():
    sizes = (1, 4, 30)
    found = [alarms(noise(0, 3) + np.outer(DURING, [0.4, 0, 1]) * size)[0] for size in sizes]
    np.testing.assert_allclose([alarm.severity for alarm in found], sizes, rtol=0.4)
    assert [name for name, _ in found[2].channels] == ["x2", "x0"]
    assert found[2].channels[0][1] == pytest.approx(1 / 1.16, abs=0.05)


def test_a_worse_trouble_and_one_elsewhere_ring_while_another_stands():
    X = noise(0, 2) + np.column_stack([3 * (T >= 3500) + 15 * ((T >= 4500) & (T < 4600)), -2 * (T >= 6000)])
    found = alarms(X)
    assert [(round(each.began, -2), each.title) for each in found] == [
        (3500, "x0 too high"),
        (4500, "x0 too high"),
        (6000, "x1 too low"),
    ]
    assert [each.ended and round(each.ended, -1) for each in found] == [None, 4600, None]
    assert found[0].peak < 8 < found[1].severity


def test_a_trouble_that_comes_back_rings_again_but_one_that_flaps_does_not():
    assert [each.began // 100 for each in alarms(noise(0)[:, 0] + 8 * (T >= 3500) * (T % 1500 < 100))] == [45, 60]
    flapping = alarms(noise(0)[:, 0] + 8 * (T >= 3000) * (T % 200 < 30))
    assert len(flapping) <= 4
    assert flapping[-1].ended is None


def test_a_slow_ramp_rings_as_it_doubles():
    found = alarms(noise(0)[:, 0] + np.maximum(T - 3000, 0) / 200)
    assert 2 <= len(found) <= 5
    assert found[0].certain < 3300
    assert all(first.severity < second.severity for first, second in pairwise(found))


def test_small_moves_in_many_channels_ring_together():
    X = noise(0, 30) + 3 * noise(1)
    X[5000:] += 0.9 * np.resize([1, -1], 30)
    assert 5000 <= alarms(X)[0].certain <= 5012


def week_of_work(days, seed, idle=()):
    """Hourly load from a Monday on, high from 8 to 18 on weekdays."""
    hour = np.arange(24 * days)
    working = (hour % 24 >= 8) & (hour % 24 < 18) & (hour // 24 % 7 < 5) & ~np.isin(hour // 24, idle)
    times = [datetime(2024, 1, 1) + timedelta(hours=int(each)) for each in hour]
    return pl.DataFrame({"time": times, "load": 10 * working + noise(seed, n_rows=len(hour))[:, 0]})


@pytest.mark.parametrize("dated", [True, False])
def test_a_weekday_that_looks_like_a_weekend_rings_and_weekends_do_not(dated):
    table = week_of_work(70, 0, idle=[44])
    (alarm,) = alarms(table if dated else table["load"].to_numpy(), 21 * 24)
    assert alarm.kind == "too low for its cycle"
    assert 44 * 24 + 8 <= alarm.certain < 44 * 24 + 14


def test_a_cycle_is_found_again_in_a_recording_that_starts_at_another_phase():
    model = DriftModel(1, reference=21 * 24).fit(week_of_work(22, 0))
    later = week_of_work(50, 1, idle=[30])[77:]
    for rows in (later, Recording(later["load"].to_numpy(), ["load"])):
        assert [(alarm.certain + 77) // 24 for alarm in model.apply(rows).alarms] == [30]


STEADY = {
    "independent": lambda seed: noise(seed, 4, n_rows=12_000),
    "autocorrelated": lambda seed: noise(seed, 2, 0.9, 12_000),
    "skewed": lambda seed: np.exp(noise(seed, 2, n_rows=12_000)),
    "a rare source": lambda seed: noise(seed, n_rows=12_000) + 4 * (noise(seed + 100, n_rows=12_000) > 2),
    "rare flags": lambda seed: 1.0 * (noise(seed, 2, n_rows=12_000) > [2.3, -2.3]),
    "a flag that never rises": lambda seed: Recording(noise(seed, 2, n_rows=60_000) * [1, 0]),
    "holes": lambda seed: np.where(noise(seed + 100, 3, n_rows=12_000) > 1, np.nan, noise(seed, 3, n_rows=12_000)),
    "a cycle": lambda seed: noise(seed, n_rows=12_000)[:, 0] + 4 * np.sin(np.arange(12_000) / 23.7),
}


@pytest.mark.parametrize("kind", STEADY)
def test_steady_rows_seldom_raise_an_alarm(kind):
    assert sum(bool(alarms(STEADY[kind](seed), 4000)) for seed in range(8)) <= 1


def test_later_rows_have_no_part_in_an_alarm():
    X = TROUBLES["too high"](0)
    (whole,) = alarms(X)
    (cut,) = alarms(X[: whole.certain + 1])
    assert cut == type(whole)(**vars(whole) | {"ended": None, "peak": cut.peak})
    assert alarms(X[: whole.certain]) == ()


def test_live_rows_in_any_pieces_raise_and_end_the_same_alarms():
    generator = np.random.default_rng(0)
    X = np.hstack([TROUBLES[kind](0) for kind in ("too low for its cycle", "too low for the other channels")])
    X[3800:3900, 0] += 20
    X[6500:, 5] = np.inf
    X[generator.random(X.shape) < 0.02] = np.nan
    model = DriftModel(2, reference=2500, reference_start=500).fit(Recording(X, gaps=[3501]))
    watcher, cuts = model.watcher(3000), np.union1d([3000, 3501, len(X)], generator.integers(3000, len(X), 300))
    live = {each.certain: each for a, b in pairwise(cuts) for each in watcher.update(X[a:b], after_gap=a == 3501)}
    assert len(live) >= 3
    assert tuple(live.values()) == model.alarms_
