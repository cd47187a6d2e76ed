"""Teaching the finder by example."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import regimes
from regimes import RegimeFinder, RegimesError
from regimes.cli.main import run
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.views import _blocks_near
from regimes.finder.features.blocks import blocks_of
from regimes.finder.features.calibration import encoder_for, sample_of

NAMES = np.array(["rest", "walk", "run", "climb"], dtype=object)


def workout(order=(0, 1, 2, 1, 0, 2, 0, 1, 2), stay=400, seed=0):
    """Rows × 3 channels, and each row's name."""
    rng, states = np.random.default_rng(seed), np.repeat(order, stay)
    swing = np.array([0, 1.5, 3, 1.5])[states] * np.sin(np.cumsum(np.array([0, 0.3, 0.7, 0.1])[states]))
    values = np.c_[swing, np.array([0, 2, 4, -4])[states], np.zeros(len(states))]
    return values + 0.4 * rng.normal(size=values.shape), NAMES[states]


def marked(truth, *starts, length=80):
    y = np.full(len(truth), None, dtype=object)
    for start in starts:
        y[start : start + length] = truth[start : start + length]
    return y


def names_of(model, labels=None):
    return np.array([*(regime.name for regime in model.regimes_), None])[model.labels_ if labels is None else labels]


@pytest.fixture(scope="module")
def taught():
    values, truth = workout()
    return RegimeFinder().fit(values, marked(truth, 150, 550, 950)), values, truth


def test_one_example_of_each_names_the_rest_and_new_rows(taught):
    model, _, truth = taught
    assert [regime.name for regime in model.regimes_] == ["rest", "walk", "run"]
    assert np.mean(names_of(model) == truth) > 0.98
    values, truth = workout((2, 0, 1, 0), seed=1)
    assert np.mean(names_of(model, model.predict(values)) == truth) > 0.97
    assert np.mean(names_of(model, model.predict_proba(values).argmax(1)) == truth) > 0.97


def test_the_model_file_keeps_the_examples_and_the_answers(taught, tmp_path):
    model, values, _ = taught
    model.save(tmp_path / "taught.regimes")
    loaded = regimes.load(tmp_path / "taught.regimes")
    assert loaded.examples_.select("name", "start", "stop").rows() == [
        ("rest", 150, 230),
        ("walk", 550, 630),
        ("run", 950, 1030),
    ]
    assert loaded.episodes_.equals(model.episodes_)
    assert loaded.worth_marking_.equals(model.worth_marking_)
    np.testing.assert_array_equal(loaded.predict(values), model.predict(values))
    assert RegimeFinder().fit(values, loaded.examples_).episodes_.equals(model.episodes_)
    assert [regime.name for regime in loaded.recut(2).regimes_].count(None) == 1
    assert loaded.recut(None).episodes_.equals(model.episodes_)


def test_marked_rows_keep_their_names_against_the_data():
    values, truth = workout()
    y = marked(truth, 150, 550, 950, 1350, 1750)
    y[2100:2107] = "rest"
    names = names_of(RegimeFinder().fit(values, y))
    assert list(names[y != None]) == list(y[y != None])  # noqa: E711
    assert np.mean(np.delete(names == truth, np.s_[2000:2400])) > 0.98


def test_marks_on_one_regime_leave_the_others_as_found():
    values, truth = workout()
    model = RegimeFinder().fit(values, marked(truth, 550))
    assert [regime.name for regime in model.regimes_] == [None, "walk", None]
    assert np.mean(NAMES[model.labels_] == truth) > 0.98


def test_behaviour_unlike_every_example_is_a_new_regime_unless_the_count_forbids_it():
    values, truth = workout((0, 1, 2, 3, 1, 0, 3, 2))
    y = marked(truth, 150, 550, 950)
    model = RegimeFinder().fit(values, y)
    assert [regime.name for regime in model.regimes_] == ["rest", "walk", "run", None]
    assert np.mean(NAMES[model.labels_] == truth) > 0.98
    assert len(RegimeFinder(n_regimes=3).fit(values, y).regimes_) == 3
    assert len(RegimeFinder(n_regimes=4).fit(values, y).regimes_) == 4


def test_a_fully_labelled_recording_comes_back_as_given():
    values, truth = workout()
    model = RegimeFinder().fit(values, truth)
    assert list(names_of(model)) == list(truth)
    assert model.worth_marking_.is_empty()
    values, truth = workout((1, 2, 0, 2), seed=3)
    assert np.mean(names_of(model, model.predict(values)) == truth) > 0.97


def test_one_name_may_cover_two_behaviours():
    values, truth = workout((0, 1, 3, 2, 0, 2, 1, 3))
    truth = np.where((truth == "run") | (truth == "climb"), "effort", truth)
    model = RegimeFinder().fit(values, marked(truth, 150, 550, 950, 1350))
    assert len(model.regimes_) == 3
    assert np.mean(names_of(model) == truth) > 0.98


def test_examples_single_out_what_the_plain_finder_passes_over():
    rng = np.random.default_rng(0)
    loud, faint = np.repeat(np.arange(12) % 2, 500), np.repeat(np.arange(8) % 2, 750)
    values = rng.normal(size=(6000, 3)) + np.c_[8 * loud, 0.8 * faint, 0 * loud]
    truth = np.where(faint, "worn", "new").astype(object)
    model = RegimeFinder().fit(values, marked(truth, 200, 550, 800, 1200, 1600, 2050, 2300, 2700, length=150))
    assert np.mean(names_of(model) == truth) > 0.95
    assert {regime.channels[0] for regime in model.regimes_} == {"x1"}


def test_regimes_that_change_from_row_to_row():
    rng = np.random.default_rng(0)
    states = rng.integers(4, size=1500)
    values = 5 * rng.normal(size=(4, 5))[states] + 0.3 * rng.normal(size=(1500, 5))
    model = RegimeFinder().fit(values, np.where(np.arange(1500) < 25, states, -1))
    assert np.mean(names_of(model) == [f"label {state}" for state in states]) > 0.99


@pytest.mark.parametrize("unknown", [None, np.nan, "", -1])
def test_the_ways_to_say_unknown(taught, unknown):
    model, values, truth = taught
    y = [unknown if name is None else name for name in marked(truth, 150, 550, 950)]
    assert RegimeFinder().fit(values, y).episodes_.equals(model.episodes_)


def test_labels_follow_a_table_that_is_newest_first(taught):
    _, values, truth = taught
    table = pd.DataFrame(values, columns=["a", "b", "c"]).assign(time=pd.date_range("2024", periods=3600, freq="s"))
    y = marked(truth, 150, 550, 950)
    model = RegimeFinder().fit(table[::-1], pd.Series(y)[::-1])
    assert np.mean(names_of(model) == truth[::-1]) > 0.98
    numbered = RegimeFinder().fit(table.assign(doing=pd.factorize(y)[0]), "doing")
    assert list(numbered.feature_names_in_) == ["a", "b", "c"]
    np.testing.assert_array_equal(numbered.labels_, model.labels_[::-1])


def test_several_recordings_share_the_examples():
    (one, first), (other, second) = workout(), workout((2, 1, 0, 1), seed=1)
    tables = [pl.DataFrame(each, schema=["a", "b", "c"]) for each in (one, other, one[::-1])]
    model = RegimeFinder().fit(tables, [marked(first, 150, 550), marked(second, 150), None])
    for labels, truth in zip(model.labels_, (first, second, first[::-1]), strict=True):
        assert np.mean(names_of(model, labels) == truth) > 0.97
    again = RegimeFinder().fit(tables, model.examples_)
    assert again.episodes_.equals(model.episodes_)


def test_brief_marks_in_a_long_recording():
    values, truth = workout(np.arange(300) * 7 % 11 % 3, stay=1000)
    firsts = [int(np.argmax(truth[150_000:] == name)) + 150_400 for name in NAMES[:3]]
    table = {"start": firsts, "stop": [first + 40 for first in firsts], "name": list(NAMES[:3])}
    assert np.mean(names_of(RegimeFinder().fit(values, table)) == truth) > 0.98


def test_the_stretches_worth_marking_are_unmarked_and_ambiguous():
    rng = np.random.default_rng(0)
    values = np.repeat([0, 4, 0, 2, 4, 0, 4], 300) + rng.normal(size=2100)
    examples = {"start": [100, 400], "stop": [200, 500], "name": ["low", "high"]}
    stretches = RegimeFinder(n_regimes=2).fit(values, examples).worth_marking_.select("start", "stop").rows()
    assert 880 <= stretches[0][0] < stretches[0][1] <= 1220
    assert not any(start <= row < stop for start, stop in stretches for row in (150, 450))


def test_what_a_pipeline_passes_does_no_harm(taught):
    values = taught[1]
    plain = RegimeFinder().fit(values).labels_
    for y in (np.full(3600, -1), np.random.default_rng(0).normal(size=3600), np.ones((3600, 2))):
        model = make_pipeline(StandardScaler(), RegimeFinder()).fit(values, y)[-1]
        np.testing.assert_array_equal(model.labels_, plain)
        assert "without examples" in model.finding_.notes[0]
    noise = np.random.default_rng(0).integers(3, size=(3600, 1))
    assert list(names_of(RegimeFinder().fit(values, noise))) == [f"label {each}" for each in noise[:, 0]]
    assert set(names_of(RegimeFinder().fit(values, np.ones(3600)))) == {"label 1"}


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (5, {}, "y is 5"),
        (["rest"] * 10, {}, "10 labels for 3,600 rows"),
        ({"start": [0, 50], "stop": [100, 150], "name": ["a", "b"]}, {}, "labelled both 'a' and 'b'"),
        ({"start": [4000], "stop": [4100], "name": ["a"]}, {}, "3,600"),
        ({"start": [0, 500], "stop": [100, 600], "name": ["a", "b"]}, {"n_regimes": 1}, "examples name 2 regimes"),
        (np.arange(3600) // 36, {}, "100 names"),
    ],
)
def test_bad_examples_get_one_line(taught, y, settings, message):
    with pytest.raises(RegimesError, match=message) as caught:
        RegimeFinder(**settings).fit(taught[1], y)
    assert "\n" not in str(caught.value)


def test_examples_with_no_values_are_refused():
    values, truth = workout()
    values[900:1100] = np.nan
    with pytest.raises(RegimesError, match="'run' have too few values"):
        RegimeFinder().fit(values, marked(truth, 150, 550, 950))


@pytest.mark.parametrize("streamed", ["--no-stream", "--stream"])
@pytest.mark.parametrize("source", ["doing", "marks.csv"])
def test_the_command(taught, tmp_path, monkeypatch, capsys, source, streamed):
    model, values, truth = taught
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(values, schema=["a", "b", "c"])
    table.with_columns(doing=pl.Series(list(marked(truth, 150, 550, 950)))).write_csv("day.csv")
    model.examples_.write_csv("marks.csv")
    assert run(["find", "day.csv", "--examples", source, streamed, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["channels"] == ["a", "b", "c"]
    assert [(each["name"], each["episodes"]) for each in found["regimes"]] == [
        (each.name, [list(episode) for episode in each.episodes]) for each in model.regimes_
    ]
    assert run(["find", "day.csv", "--examples", source, "--method", "biclusts"]) != 0
    assert "cannot learn from examples" in capsys.readouterr().err


def test_splitting_one_regime_leaves_the_others_as_found():
    values, truth = workout((0, 1, 2, 0, 1, 2, 0, 1, 2, 0))
    late = (truth == "rest") & (np.arange(len(truth)) // 1200 % 2 == 1)
    values[late, 2] += 0.6
    truth[late] = "sit"
    model = RegimeFinder().fit(values, marked(truth, 100, 1300, length=200))
    assert [regime.name for regime in model.regimes_] == ["rest", None, None, "sit"]
    assert np.mean(np.array(["rest", "walk", "run", "sit"])[model.labels_] == truth) > 0.95


def test_excerpts_around_the_marks_are_blocks_of_the_whole():
    rng = np.random.default_rng(0)
    seconds = np.cumsum(np.where(rng.random(3000) < 0.003, 500, 1))
    table = pl.DataFrame({"time": np.datetime64("2024", "ms") + 1000 * seconds, "a": rng.normal(size=3000)})
    recordings = [regimes.read(table), regimes.read(table[:1700])]
    assert len(recordings[0].gaps) > 3
    encoder = encoder_for(sample_of(recordings))
    marks = Marks(np.array([0, 1500, 2990, 4690]), np.array([9, 1520, 3000, 4700]), np.array([0, 1, 0, 1]))
    whole, near = blocks_of(recordings, encoder, 7), _blocks_near(recordings, encoder, 7, marks, 200)
    assert (near.holding(marks.middles) >= 0).all()
    assert len(near.all_starts) < 250
    places = np.searchsorted(whole.all_starts, near.all_starts)
    np.testing.assert_array_equal(near.all_stops, whole.all_stops[places])
    np.testing.assert_allclose(near.means, whole.means[places], atol=1e-5)
