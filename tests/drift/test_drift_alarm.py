"""The early warning, from Python and from `regimes drift`."""

import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from regimes import DriftModel, Recording, RegimesError
from regimes.cli.main import run
from regimes.simulate import GaussianSource, composite_source


def stepping(before, after, seed=0):
    """Two sources 5 sd apart in the second channel. The weight of the higher one steps at row 4000."""
    high = np.repeat([before, after], [4000, 2000])
    sources = [GaussianSource([0, 0]), GaussianSource([0, 5])]
    return composite_source(sources, np.column_stack([1 - high, high]), seed=seed).values


@pytest.mark.parametrize(("before", "new"), [(0.05, False), (0.0, True)])
def test_an_alarm_says_when_and_toward_what(before, new):
    model = DriftModel(reference=3000).fit(stepping(before, 0.3))
    (alarm,) = model.alarms_
    assert abs(alarm.began - 4000) < 60
    assert 4000 < alarm.certain < 4200
    assert model.sources_[alarm.source].median[1] == pytest.approx(5, abs=0.2)
    assert (alarm.new, alarm.channel) == (new, "x1")


def test_a_drift_toward_what_no_source_explains():
    model = DriftModel(reference=3000).fit(stepping(0.05, 0.3))
    later = stepping(0.05, 0.05, seed=1)
    later[4000:, 0] += 30
    drift = model.apply(later)
    assert (drift.alarms[0].source, drift.alarms[0].new, drift.alarms[0].channel) == (None, True, "x0")
    assert "fit no source" in drift.notes[0]


def test_a_change_of_rhythm_alone_raises_an_alarm():
    noise = np.random.default_rng(0).normal(size=4000)
    X = np.append(noise[:3000], lfilter([0.6], [1, -0.8], noise[3000:]))
    assert 3000 < DriftModel(1, reference=2000).fit(X).alarms_[0].certain < 3200


def test_later_rows_have_no_part_in_an_alarm():
    X = stepping(0.05, 0.3)
    whole = DriftModel(1, reference=3000).fit(X).alarms_[0]
    cut = DriftModel(1, reference=3000).fit(X[: whole.certain + 1]).alarms_[0]
    assert (cut.began, cut.certain) == (whole.began, whole.certain)
    assert DriftModel(1, reference=3000).fit(X[: whole.certain]).alarms_ == ()


def test_live_rows_in_any_pieces_raise_the_same_alarms():
    generator = np.random.default_rng(0)
    X = np.vstack([stepping(0.05, 0.4), stepping(0.05, 0.4, seed=1)])
    X[generator.random(X.shape) < 0.05] = np.nan
    model = DriftModel(2, reference=2500, reference_start=500).fit(Recording(X, gaps=[3501]))
    watcher, cuts = model.watcher(3000), np.union1d([3000, 3501, len(X)], generator.integers(3000, len(X), 150))
    live = [alarm for a, b in pairwise(cuts) for alarm in watcher.update(X[a:b], after_gap=a == 3501)]
    assert [alarm.certain // 1000 for alarm in live] == [4, 10]
    assert tuple(live) == model.alarms_


@pytest.mark.parametrize("kind", ["a rare source", "rare flags", "autocorrelated", "a channel goes missing"])
def test_steady_rows_seldom_raise_an_alarm(kind):
    raised = 0
    for seed in range(8):
        generator = np.random.default_rng(seed)
        noise, draws = generator.normal(size=(12_000, 2)), generator.random((12_000, 2))
        X = {
            "a rare source": noise[:, 0] + 4 * (draws[:, 0] < 0.02),
            "rare flags": (draws < [0.01, 0.99]).astype(float),
            "autocorrelated": lfilter([1], [1, -0.9], noise, axis=0),
            "a channel goes missing": np.where(np.outer(np.arange(12_000) > 8000, [1, 0]), np.nan, noise),
        }[kind]
        raised += bool(DriftModel(1, reference=4000).fit(X).alarms_)
    assert raised <= 1


@pytest.mark.parametrize(
    ("start", "length", "rows"),
    [
        ("0s", "2d", (0, 2000)),
        ("1d", "1d 500s", (1000, 2500)),
        ("12h", "1d", (1000, 2000)),
        (1500, "1d", (1500, 2500)),
        ("2d", "1500", (2000, 3500)),
    ],
)
def test_a_reference_given_as_a_duration_runs_on_the_clock(start, length, rows):
    day, second = np.divmod(np.arange(6000), 1000)
    shifts = Recording(stepping(0.05, 0.3), time=86_400.0 * day + second)
    assert DriftModel(1, reference=length, reference_start=start).fit(shifts).drift_.reference == rows
    with pytest.raises(RegimesError, match="within a pause"):
        DriftModel(reference="1h", reference_start="2h").fit(shifts)


def test_a_reference_that_leaves_nothing_to_watch_says_so():
    assert "no row was watched" in DriftModel(1, reference=6000).fit(stepping(0.05, 0.3)).drift_.notes[0]


def test_silence_against_an_unsteady_reference_is_not_an_all_clear():
    levels = np.append(np.linspace(0, 20, 600), np.full(300, 30))
    model = DriftModel(reference=600).fit(levels + np.random.default_rng(0).normal(size=len(levels)))
    assert not model.alarms_
    assert "came only after the reference" in model.drift_.notes[-1]


def test_a_watcher_needs_a_reference():
    with pytest.raises(RegimesError, match="no reference"):
        DriftModel(1).fit(stepping(0.1, 0.1)[:200]).watcher()


@pytest.fixture
def export(tmp_path):
    table = pl.DataFrame(stepping(0.05, 0.4), schema=["flow", "=cmd()\x1b[2J"])
    table.insert_column(0, pl.Series("time", np.arange(len(table)) / 10)).write_csv(tmp_path / "pump.csv")
    return str(tmp_path / "pump.csv")


def test_the_command_prints_and_writes_one_result(export, tmp_path, capsys):
    assert run(["drift", export, "--reference", "5min", "--out", str(tmp_path / "out")]) == 0
    text = capsys.readouterr().out
    assert "2 sources" in text
    assert "1 alarm against the reference, rows 0 to 3000" in text
    assert "\x1b" not in text
    assert run(["drift", export, "--reference", "3000", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    weights, alarms = (pl.read_csv(tmp_path / "out" / name) for name in ("weights.csv", "alarms.csv"))
    assert len(weights) == document["rows"] == 6000
    written = weights.select("weight_0", "weight_1")[document["weights"]["rows"]]
    np.testing.assert_allclose(written.to_numpy(), document["weights"]["values"], atol=1e-5)
    assert alarms["certain"].to_list() == [alarm["certain"] for alarm in document["alarms"]]
    assert alarms["certain_time"][0] == pytest.approx(alarms["certain"][0] / 10)
    assert not alarms["channel"][0].startswith("=")


def test_the_command_reports_a_failed_search_and_conflicting_bounds(export, capsys):
    assert run(["drift", export, "--method", "annealing", "--min-sources", "4"]) == 1
    assert "The search failed" in capsys.readouterr().err
    assert run(["drift", export, "--method", "uofc", "--error-bound", "0.001", "--band-limit", "1"]) != 0
    assert "Raise error_bound" in capsys.readouterr().err
