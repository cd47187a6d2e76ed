import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import regimes
from regimes import RegimesError, metrics
from regimes.finder.states.weights import nearest_mixture
from regimes.presentation import exports

FIT = "--method biclusts --window 60 --jump 20 --threshold 0.3 --delta 0.03"


def test_new_data_gets_the_fitted_regimes_and_unseen_behaviour_none(model, ride):
    new, truth = ride((2, 3, 0, 1), seed=1)
    assert np.mean(model.predict(new) == np.where(truth == 3, -1, truth)) > 0.95
    assert np.mean(model.predict(ride()[0]) == model.labels_) >= 0.98
    assert (model.predict(new.with_columns(pl.col("HR") + 1000)) == -1).all()


def test_channels_are_matched_by_name(model, ride):
    new, _ = ride(seed=1)
    shuffled = new.select("tilt", pl.col("HR").reverse().alias("extra"), "time (s)", "HR", "speed")
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(new))
    with pytest.raises(RegimesError, match="no channel 'speed'"):
        model.predict(new.drop("speed"))
    with pytest.raises(RegimesError, match="an array has none"):
        model.predict(new.to_numpy())
    with pytest.raises(RegimesError, match=r"fitted at 10 rows a second, .* has 5"):
        model.predict(new.gather_every(2))


def test_a_changed_description_cannot_reach_the_kernels(biclusts, ride):
    with pytest.raises(RegimesError, match="Fit it again"):
        biclusts.set_params(description="spectrum").predict(ride()[0])


def test_weights_show_a_gradual_passage(model, ride):
    first, second = (ride((regime,) * 10, seed=regime)[0] for regime in (0, 1))
    theta = np.linspace(0, 1, len(first))
    switched = np.random.default_rng(0).random(len(theta)) < theta
    mixed = pl.DataFrame(np.where(switched[:, None], second.to_numpy(), first.to_numpy()), first.columns)
    weights = model.drift(mixed).weights.at(np.arange(len(theta)))
    # The finder sees blocks and not rows, in which regime 0 is nearly a mixture of the two on either side of it.
    bound = 0.07 if isinstance(model, regimes.RegimeFinder) else 0.04
    assert np.sqrt(np.mean((weights - np.c_[1 - theta, theta, 0 * theta]) ** 2)) < bound


def test_find_then_apply_writes_labels_and_events(ride, command, monkeypatch):
    monkeypatch.setattr(exports, "PAGE_ROWS", 700)
    ride()[0].write_csv("a.csv")
    new = ride((2, 3, 0), seed=1)[0].with_columns(pl.col("time (s)") + 100)
    new.reverse().write_csv("b.csv")
    assert command(f"find a.csv {FIT} --out fit")[0] == 0
    assert command("edit fit/model.regimes --rename 2==cmd()")[0] == 0
    status, out, _ = command("apply fit/model.regimes b.csv --out new --labels --bids --json")
    assert status == 0
    assert json.loads(out)["regimes"][2]["episodes"] == [[0, 600]]
    labels = pl.read_csv("new/labels.csv")
    np.testing.assert_array_equal(labels["regime"], regimes.load("fit/model.regimes").predict(new))
    np.testing.assert_array_equal(labels["time"], new["time (s)"])
    np.testing.assert_array_equal(labels["source_row"], np.arange(1800)[::-1])
    assert labels["name"][0] == "'=cmd()"
    assert pl.read_csv("new/events.tsv", separator="\t").rows() == [(0, 60, "'=cmd()"), (120, 60, "regime 0")]
    assert Path("new/report.html").exists()
    assert not Path("new/model.regimes").exists()


def test_apply_takes_several_files_and_every_kind_of_model(model, drift_model, ride, command):
    model.rename({0: "rest"}).save("m.regimes")
    drift_model.save("d.regimes")
    ride((0, 1))[0].write_csv("sub-01_motion.csv")
    ride((2, 2))[0].write_csv("sub-02_motion.csv")
    files = "sub-01_motion.csv sub-02_motion.csv"
    assert "rest 50.0%, regime 1 50.0%" in command(f"apply m.regimes {files} --out a --labels --bids")[1]
    assert pl.read_csv("a/labels.csv")["recording"].value_counts()["count"].to_list() == [1200, 1200]
    assert Path("a/sub-02_events.tsv").exists()
    assert len(pl.read_csv("a/time_spent.csv")) == 8
    first, second = json.loads(command(f"apply m.regimes {files} --drift --json --out b")[1])["recordings"]
    assert first["sources"][0]["name"] == "rest"
    assert second["sources"][2]["share"] > 0.95
    assert Path("b/sub-01_report.html").exists()
    assert 590 < json.loads(command("apply d.regimes sub-01_motion.csv --json")[1])["alarms"][0]["certain"] < 700


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("apply m.regimes short.csv", "short.csv: There is no column 'tilt'"),
        ("apply m.regimes slow.csv", "slow.csv has 5"),
        ("apply m.regimes slow.csv --exclude HR", "needs the channel 'HR'"),
        ("apply m.regimes slow.csv --labels", "--out"),
        ("apply m.regimes bare.csv --bids --out o", "bare.csv has no clock"),
        ("apply slow.csv m.regimes", "slow.csv is not a model file"),
        ("score slow.csv --truth HR --model m.regimes", "was fitted on 'HR'"),
        ("score slow.csv --truth hr", "Did you mean 'HR'"),
    ],
)
def test_refusals_name_the_cause(model, ride, command, line, message):
    model.save("m.regimes")
    table, _ = ride((0, 1))
    table.drop("tilt").write_csv("short.csv")
    table.gather_every(2).write_csv("slow.csv")
    table.drop("time (s)").write_csv("bare.csv")
    status, out, errors = command(line)
    assert (status, out) == (2, "")
    assert message in errors
    assert not list(Path().glob("o/*"))


@pytest.mark.parametrize("names", [[10, 20, 30], ["rest", "run", "ski"], ["0", "1", "fall"]])
def test_score_keeps_the_truth_out_of_the_channels(model, ride, command, names):
    table, truth = ride()
    table.with_columns(activity=pl.Series(np.array(names)[truth]).scatter(range(100), None)).write_csv("a.csv")
    model.save("m.regimes")
    for how in (FIT, "--model m.regimes"):
        scores = json.loads(command(f"score a.csv --truth activity --json {how}")[1])
        assert scores["channels"] == ["HR", "speed", "tilt"]
        assert scores["n_scored"] == len(truth) - 100
        assert scores["ari"] == pytest.approx(metrics.ari(truth[100:], model.labels_[100:]))


@pytest.mark.parametrize("others_change", [False, True])
def test_the_finder_leaves_an_unseen_planted_regime_unassigned(others_change):
    planted = regimes.simulate.planted(12, 5, 80, one_off_share=0, others_change=others_change, seed=3)
    (first, new), (truth, new_truth) = (np.array_split(each, 2) for each in (planted.recording.values, planted.labels))
    unassigned = regimes.RegimeFinder().fit(first[truth != 4]).predict(new) == -1
    assert unassigned[new_truth == 4].mean() >= 0.9
    assert unassigned[new_truth != 4].mean() <= 0.05


def test_weights_follow_a_sliding_level(finder, ride):
    first, second = (ride((regime,) * 10, seed=regime)[0] for regime in (0, 1))
    theta = np.linspace(0, 1, len(first))
    drift = finder.drift(first.with_columns(first[name] + theta * second[name].mean() for name in first.columns[1:]))
    assert np.sqrt(np.mean((drift.weights.at(np.arange(len(theta)))[:, 1] - theta) ** 2)) < 0.1
    assert not drift.notes


def test_weights_step_with_many_episodes_and_skip_the_unknown(model, ride):
    new, truth = ride((0, 1, 2, 1, 0, 2) * 8 + (3,) * 12, seed=1)
    drift = model.drift(new.with_columns(pl.col("HR") + 1000 * (truth == 3), pl.col("tilt") + 1000 * (truth == 3)))
    assert np.mean((drift.weights.at(np.arange(len(truth))).argmax(1) == truth)[truth < 3]) > 0.95
    assert drift.notes[0].startswith("20% of the rows fit no regime")


def test_weights_need_fifty_rows(model, ride):
    table = ride((1,))[0]
    assert (model.drift(table[:50]).weights.at(np.arange(50)).argmax(1) == 1).all()
    with pytest.raises(RegimesError, match="at least 50 rows"):
        model.drift(table[:40])


def test_a_channel_that_happens_to_rise_is_no_clock(model, ride):
    table = ride((1,))[0][:, 1:].with_columns(HR=np.linspace(4, 6, 600))
    assert model.apply(table).outlines[0].rate is None


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_mixture_is_the_best_on_a_grid(seed):
    points = np.random.default_rng(seed).normal(0.3, 1, (3, 4))
    grid = np.array([(a, b, 200 - a - b) for a in range(201) for b in range(201 - a)]) / 200
    np.testing.assert_allclose(nearest_mixture(points), grid[((grid @ points) ** 2).sum(1).argmin()], atol=0.02)


@pytest.mark.parametrize("fit", ["find a.csv --n-regimes 3", f"find a.csv {FIT}", "drift a.csv --reference 500"])
def test_a_model_remembers_its_fillers(ride, command, fit):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        table, _ = ride(seed=seed)
        filled = np.random.default_rng(seed).random(len(table)) < 0.3
        table.with_columns(HR=np.where(filled, -9999.9, table["HR"])).write_csv(name)
    assert command(f"{fit} --na-values -9999.9,ERR --out fit")[0] == 0
    for line in ("apply fit/model.regimes b.csv --json", "watch fit/model.regimes b.csv --no-follow"):
        assert command(line) == command(f"{line} --na-values -9999.9")
    model, clean = regimes.load("fit/model.regimes"), regimes.read("b.csv", na_values=-9999.9)
    result = model.transform if fit.startswith("drift") else model.predict
    table = pl.read_csv("b.csv")
    for raw in (table, regimes.read("b.csv"), regimes.read("b.csv", stream=True)):
        np.testing.assert_allclose(result(raw), result(clean), atol=1e-6)
    assert model.monitor().update(table) == model.monitor().update(clean) != []
    assert table["HR"].min() == -9999.9


@pytest.mark.parametrize("factor", [1e-6, 1e3])
@pytest.mark.parametrize(
    "estimator", [regimes.RegimeFinder(), regimes.BiclusTS(60), regimes.BiclusTS(60, scaling="zscore")], ids=repr
)
def test_a_recording_in_other_units_is_explained(estimator, factor, ride, command):
    table = ride()[0]
    estimator.fit(table).save("m.regimes")
    assert estimator.apply(table).notes == ()
    other = table.with_columns(pl.col("HR", "speed") * factor)
    other.write_csv("other.csv")
    with pytest.warns(UserWarning, match="fits no regime") as warned:
        estimator.predict(other)
    for message in (str(warned[0].message), command("apply m.regimes other.csv")[2]):
        ends = re.search(r"HR runs from (\S+) to (\S+), and was fitted on (\S+) to (\S+); speed", message).groups()
        fitted = np.array([table["HR"].min(), table["HR"].max()])
        np.testing.assert_allclose(
            [float(end.replace(",", "")) for end in ends], [*(factor * fitted), *fitted], rtol=0.35
        )
        assert "tilt" not in message
