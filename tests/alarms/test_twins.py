"""The alarms' fast routines against slow, obvious ones."""

import numpy as np
import pytest

from regimes import DriftModel
from regimes.alarms import charts
from regimes.alarms.cycles import find_cycle
from regimes.alarms.signs import Sign, SignReader


@pytest.fixture(scope="module")
def model():
    generator = np.random.default_rng(0)
    return DriftModel(1, reference=1000).fit(generator.normal(size=(1000, 2)) + 2 * generator.normal(size=(1000, 1)))


def run_lengths(flags):
    lengths = []
    for flag in flags:
        lengths.append((lengths[-1] if lengths else 0) + 1 if flag else 0)
    return lengths


def test_signs_in_pieces_are_those_of_their_definitions(model):
    signs, rows = model.fitted_.baseline.signs, np.random.default_rng(1).normal(size=(60, 2))
    rows[10:15, 1], rows[30:36, 0] = np.nan, rows[29, 0]
    reader = SignReader(signs)
    table = np.vstack([reader.read(rows[start : start + 7], start, None) for start in range(0, 60, 7)])
    scores, levels = signs.ranks.apply(rows).T, (rows - signs.standard.offset) / signs.standard.unit

    def change(series, lag):
        return np.abs(series - np.vstack([np.full((lag, 2), np.nan), series[:-lag]]))

    expected = {
        Sign.SCORE: scores,
        Sign.SCORE_SIZE: np.abs(scores),
        Sign.SCORE_STEP: change(scores, 1),
        Sign.SCORE_LONG_STEP: change(scores, 4),
        Sign.LEVEL: levels,
        Sign.STEP: change(levels, 1),
        Sign.OFF_RELATION: levels - signs.relations.slopes[:, 0] * levels[:, ::-1],
        Sign.MISSING: np.isnan(rows),
        Sign.MISSING_FOR: np.column_stack([run_lengths(each) for each in np.isnan(rows).T]),
        Sign.FROZEN_FOR: np.column_stack([run_lengths(each) for each in change(rows, 1).T == 0]) + 0 * rows,
    }
    for sign, values in expected.items():
        np.testing.assert_allclose(table[:, signs.index(sign)], values, atol=1e-5, err_msg=sign.name)


def test_totals_are_those_of_a_plain_exponential_average():
    series = np.random.default_rng(2).normal(size=(50, 3)).astype(np.float32)
    series[20:24, 1] = np.nan
    totals = np.zeros((5, 1, 3))
    charts.add_totals(series, np.float32([0.25]), np.zeros((1, 3), dtype=np.float32), totals)
    for column, found in zip(series.T, totals[:, 0].T, strict=True):
        averages = [0.0]
        for value in column[~np.isnan(column)]:
            averages.append(averages[-1] + 0.25 * (value - averages[-1]))
        seen = np.array(averages[1:])
        np.testing.assert_allclose(found, [len(seen), sum(seen**2), sum(seen**3), seen.max(), seen.min()], atol=1e-4)


def test_a_watcher_remembers_the_averages_and_sums_of_its_rows(model):
    baseline, watcher = model.fitted_.baseline, model.watcher()
    generator = np.random.default_rng(3)
    rows = generator.normal(size=(9000, 2)) + 2 * generator.normal(size=(9000, 1))
    assert watcher.update(rows) == []
    sign = baseline.signs.index(Sign.LEVEL).start
    departures = (rows[:, 0] - baseline.signs.standard.offset[0]) / baseline.signs.standard.unit[0] - baseline.means[
        sign
    ]
    state = charts.ChartState(*(watcher.arrays()[name] for name in charts.ChartState._fields))
    lengths, sums = charts.latest_sums(state, len(rows), sign)
    assert lengths[-1] > 8000
    np.testing.assert_allclose(sums, [departures[-length:].sum() for length in lengths], atol=1e-3)
    averages = [rate * (1 - rate) ** np.arange(len(rows)) @ departures[::-1] for rate in baseline.limits.rates]
    np.testing.assert_allclose(state.averages[:, sign], averages, atol=1e-4)


@pytest.mark.parametrize("period", [12, 37.5, 288, 1440.25])
def test_a_period_is_found_to_a_fraction_of_a_row(period):
    rows = np.arange(int(max(8 * period, 600)))
    levels = (rows / period % 1 < 0.3) * 3 + np.random.default_rng(4).normal(size=len(rows)) / 2
    assert find_cycle(levels, 1, None, None).rows == pytest.approx(period, abs=0.3)


def test_a_random_walk_has_no_cycle():
    walks = np.random.default_rng(5).normal(size=(30, 800)).cumsum(1)
    assert sum(find_cycle(walk, 1, None, None) is not None for walk in walks) <= 1
