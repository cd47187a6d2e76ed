"""The reference, the sources that alarms name, and `regimes drift`."""

import json

import numpy as np
import polars as pl
import pytest

from regimes import DriftModel, Recording, RegimesError, load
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


def test_a_reference_too_short_to_judge_by_is_said_to_be():
    noise = np.random.default_rng(0).normal(size=3000)
    assert "too short to judge by: in x0" in DriftModel(1, reference=600).fit(noise.cumsum()).drift_.notes[0]
    assert DriftModel(1, reference=600).fit(noise).drift_.notes == ()


@pytest.mark.parametrize(
    ("flaw", "note"),
    [
        (lambda t: -10 * np.exp(-t / 150), "a warm-up"),
        (lambda t: 20 * np.exp(-t / 400), "a warm-up"),
        (lambda t: 3 * np.sin(t * np.pi / 100) - 15 * np.exp(-t / 200), "a warm-up"),
        (lambda t: 40.0 * (t < 700), "a warm-up"),
        (lambda t: -30.0 * ((t > 1500) & (t < 1700)), "unlike the rest"),
        (lambda t: 65535.0 * np.isin(t, [100, 900, 1700, 2500]), None),
    ],
    ids=["settling", "settling slowly", "settling under a cycle", "switched on late", "outage", "fillers"],
)
def test_flaws_in_the_reference_do_not_blunt_it(flaw, note):
    t = np.arange(6000)
    model = DriftModel(1, reference=3000).fit(np.random.default_rng(1).normal(size=len(t)) + flaw(t) - 2 * (t >= 5000))
    (alarm,) = model.alarms_
    assert 5000 <= alarm.certain < 5030
    assert [note in each for each in model.drift_.notes if "reference" in each] == [True] * bool(note)


def test_with_no_reference_the_changes_are_still_told():
    levels = np.repeat([0, 8, 4], 2000)
    drift = DriftModel().fit(levels + np.random.default_rng(0).normal(size=len(levels))).drift_
    assert drift.reference == (0, 900)
    assert "rows 0 to 900 stand in" in drift.notes[0]
    assert drift.alarms[0].began == 2000
    assert [(round(row, -2), before, after) for row, before, after in drift.changes] == [(2000, 0, 1), (4000, 1, 2)]


def test_a_stand_in_reference_does_not_refuse_another_rate():
    X = stepping(0.05, 0.3)
    drift = DriftModel(2).fit(Recording(X, rate=10)).apply(Recording(X, rate=1))
    assert (drift.watched, drift.notes) == (False, ("The rate is not the model's, so no row was watched for alarms.",))
    with pytest.raises(RegimesError, match="10 rows a second"):
        DriftModel(2, reference=900).fit(Recording(X, rate=10)).apply(Recording(X, rate=1))


def test_a_recording_too_short_to_spare_a_reference_is_not_watched():
    with pytest.raises(RegimesError, match="no reference"):
        DriftModel(1).fit(stepping(0.1, 0.1)[:150]).monitor()


@pytest.mark.parametrize("dwell", [2, 5, 10])
def test_one_source_of_alternating_states_points_to_find(dwell):
    states = np.cumsum(np.random.default_rng(1).random(1000 * dwell) < 1 / dwell) % 2
    model = DriftModel().fit(5 * states + np.random.default_rng(0).normal(size=len(states)))
    assert model.n_sources_ == 1
    assert any("regimes find" in note for note in model.drift_.notes)


def test_an_accepted_stretch_is_normal_and_the_model_file_keeps_that(tmp_path):
    generator = np.random.default_rng(3)
    X = generator.normal(size=(9000, 2))
    X[3000:, 0] = 6 + 2 * X[3000:, 0]
    X[8000:, 1] -= 2
    model = DriftModel(2, reference=2000).fit(X[:4000])
    assert [alarm.channel for alarm in model.apply(X).alarms] == ["x0", "x1"]
    model.accept(X, 2900, 3400).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert [(alarm.channel, alarm.began // 100) for alarm in loaded.apply(X).alarms] in ([("x1", 80)], [("x1", 79)])
    assert loaded.baseline_notes_[-1] == "Accepted as normal: rows 2,900 to 3,400."
    assert loaded.alarms_ == model.alarms_ != ()
    # Under a new baseline the first level is no longer normal.
    first = loaded.new_baseline(X, 3000, 6000).apply(X).alarms[0]
    assert (first.began, first.title, round(first.ended, -2)) == (0, "x0 too low", 3000)


@pytest.mark.parametrize(
    ("stretch", "message"),
    [((500, 500), "holds no rows"), ((0, 9999), "there are 6,000 rows"), ((10, 60), "at least 100 rows")],
)
def test_a_bad_stretch_leaves_the_baseline_as_it_was(stretch, message):
    X = stepping(0.05, 0.3)
    model = DriftModel(1, reference=3000).fit(X)
    before = model.apply(X).alarms
    with pytest.raises(RegimesError, match=message):
        model.new_baseline(X, *stretch)
    assert model.apply(X).alarms == before


@pytest.fixture
def export(tmp_path):
    table = pl.DataFrame(stepping(0.05, 0.4), schema=["flow", "=cmd()\x1b[2J"])
    table.insert_column(0, pl.Series("time", np.arange(len(table)) / 10)).write_csv(tmp_path / "pump.csv")
    return str(tmp_path / "pump.csv")


def test_the_command_prints_and_writes_one_result(export, tmp_path, capsys):
    assert run(["drift", export, "--reference", "5min", "--out", str(tmp_path / "out")]) == 0
    text = capsys.readouterr().out
    assert "2 sources" in text
    assert text.startswith("1 alarm against the reference, rows 0 to 3000")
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


def test_the_command_accepts_a_stretch(export, tmp_path, capsys):
    model = str(tmp_path / "out" / "model.regimes")
    assert run(["drift", export, "--reference", "5min", "--out", str(tmp_path / "out")]) == 0
    assert run(["accept", model, export, "--start", "400s"]) == 0
    assert capsys.readouterr().out.endswith("Accepted as normal: rows 4,000 to 6,000 of pump.csv.\n")
    assert run(["apply", model, export]) == 0
    assert capsys.readouterr().out.startswith("No alarm")
