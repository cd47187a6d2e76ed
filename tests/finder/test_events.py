"""Spikes, outages and frozen channels, through the fit, `apply` and the monitor."""

import numpy as np
import polars as pl
import pytest

from regimes import Recording, RegimeFinder, load
from regimes.cli.main import run

TRUTH = np.repeat([0, 1, 0, 1, 0, 1], 1000)
EXPECTED = [
    ("spike", 500, 503, ("b",)),
    ("frozen", 1401, 1520, ("c",)),
    ("outage", 2300, 2400, ("a", "b", "c")),
    ("out of range", 3500, 3540, ("a",)),
]


def clean(seed):
    return 100 + np.outer(TRUTH, [5, -5, 0]) + np.random.default_rng(seed).normal(size=(len(TRUTH), 3))


def troubled(seed):
    values = clean(seed)
    values[500:503, 1] += 40
    values[1400:1520, 2] = values[1400, 2]
    values[2300:2400] = np.nan
    values[3500:3540, 0] -= 60
    return values


def named(values):
    return Recording(values, channels=["a", "b", "c"], rate=1)


def listed(finding):
    return [(each.kind, each.start, each.stop, each.channels) for each in finding.events]


@pytest.fixture(scope="module")
def model():
    return RegimeFinder().fit(named(clean(0)))


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_lists_them_and_only_lasting_ones_break_an_episode(seed):
    fitted = RegimeFinder().fit(named(troubled(seed)))
    assert listed(fitted.finding_) == EXPECTED
    assert fitted.events_["seconds"].to_list() == [3, 119, 100, 40]
    assert fitted.events_["size"][0] == pytest.approx(42, rel=0.2)
    expected = TRUTH.copy()
    expected[2300:2400] = expected[3500:3540] = -1
    assert np.count_nonzero(fitted.labels_ != expected) <= 10
    assert (fitted.labels_[490:510] == 0).all()


def test_a_saved_model_lists_them_in_new_rows(model, tmp_path):
    assert not model.finding_.events
    model.save(tmp_path / "m.regimes")
    assert listed(load(tmp_path / "m.regimes").apply(named(troubled(1)))) == EXPECTED


def test_the_monitor_reports_each_once_however_the_rows_come(model):
    table = pl.DataFrame(troubled(1), ["a", "b", "c"])

    def events(size):
        monitor = model.monitor()
        return [event for part in table.iter_slices(size) for event in monitor.update(part)] + monitor.flush()

    whole = events(len(table))
    abnormal = [(each.what, each.row, each.channels) for each in whole if each.kind == "event"]
    assert abnormal == [(kind, start, channels) for kind, start, _, channels in EXPECTED]
    assert [each.regime for each in whole if each.kind == "event"][:2] == [0, 1]
    assert events(7) == events(501) == whole


def test_a_spike_between_two_far_regimes_is_seen():
    values = 30.0 * TRUTH + np.random.default_rng(0).normal(size=len(TRUTH))
    values[2500] += 15
    assert listed(RegimeFinder().fit(values).finding_) == [("spike", 2500, 2501, ("x0",))]


@pytest.mark.parametrize("habit", ["heavy tails", "fillers", "held values", "rounding", "rare counts", "holes"])
def test_what_runs_all_through_a_channel_is_no_event(habit):
    def values(rng):
        noise = rng.normal(size=20_000)
        return {
            "heavy tails": rng.standard_t(2.5, 20_000),
            "fillers": np.where(rng.random(20_000) < 0.003, 65535, noise),
            "held values": np.repeat(noise[:400], 50),
            "rounding": np.round(noise / 4),
            "rare counts": rng.poisson(0.01, 20_000),
            "holes": np.where(np.arange(20_000) % 500 < 60, np.nan, noise),
        }[habit]

    assert sum(len(RegimeFinder().fit(values(np.random.default_rng(seed))).events_) for seed in range(4)) <= 1


def test_a_machine_that_is_often_off_is_not_frozen():
    values = TRUTH * (10 + np.random.default_rng(0).normal(size=len(TRUTH)))
    fitted = RegimeFinder().fit(values)
    np.testing.assert_array_equal(fitted.labels_, TRUTH)
    assert fitted.events_.is_empty()


def test_a_channel_that_reaches_its_limit_again_and_again_is_not_frozen():
    values = clean(0)
    for start in range(300, 6000, 1000):
        values[start : start + 30, 2] = 103
    assert RegimeFinder().fit(values).events_.is_empty()


def test_the_command_prints_and_writes_them(tmp_path, capsys):
    pl.DataFrame(troubled(0), ["a", "b", "c"]).write_csv(tmp_path / "plant.csv")
    assert run(["find", str(tmp_path / "plant.csv"), "--out", str(tmp_path / "out")]) == 0
    assert "spike in b" in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "out" / "events.csv")["kind"].to_list() == [each[0] for each in EXPECTED]
