import json

import numpy as np
import polars as pl
import pytest

import regimes
from regimes import RegimesError
from regimes.results.naming import Naming


def test_names_and_merges_follow_into_every_result(model, ride, tmp_path):
    new, _ = ride((2, 0, 1, 2), seed=1)
    before, fitted_before = model.predict(new), model.labels_
    model.rename({1: "run", 2: "ski"}).merge("run", 0).save(tmp_path / "m.regimes")
    mapping = np.array([0, 0, 1, -1])
    for each in (model, regimes.load(tmp_path / "m.regimes")):
        assert [(regime.id, regime.name) for regime in each.regimes_] == [(0, "run"), (1, "ski")]
        np.testing.assert_array_equal(each.labels_, mapping[fitted_before])
        np.testing.assert_array_equal(each.predict(new), mapping[before])
        assert each.apply(new).regimes[0].episodes == [(600, 1800)]
        assert set(each.episodes_["name"]) == set(each.channels_["name"]) == {"run", "ski"}
        assert [source.title for source in each.drift(new).sources] == ["run", "ski"]
        monitor = each.monitor()
        assert [event.name for event in monitor.update(new) + monitor.flush()] == ["ski", "run", "ski"]


def test_a_new_fit_drops_the_edits(model, ride):
    assert [regime.name for regime in model.rename({0: "a"}).merge(1, 2).fit(ride()[0]).regimes_] == [None] * 3


def test_probabilities_add_up_over_a_merge():
    naming = Naming((0, 1, 2), (None,) * 3).merged([2, 0])
    np.testing.assert_allclose(naming.summed(np.array([[0.1, 0.2, 0.3, 0.4]])), [[0.4, 0.2, 0.4]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.rename({7: "a"}), "no regime 7"),
        (lambda model: model.rename({-1: "a"}), "no regime -1"),
        (lambda model: model.rename({0: "a", 1: "a"}), "merge them"),
        (lambda model: model.rename({0: "2"}), "taken for a regime's id"),
        (lambda model: model.rename({0: "\x1b[2J"}), "printable"),
        (lambda model: model.merge(1, 1), "two different"),
    ],
)
def test_a_bad_edit_changes_nothing(model, change, message):
    before = model.finding_
    with pytest.raises(RegimesError, match=message):
        change(model)
    assert model.finding_ is before


def test_edit_takes_the_ids_from_before_the_command(model, command, tmp_path):
    model.save("m.regimes")
    status, out, errors = command("edit m.regimes --merge 0,1 --rename 2=ski --rename 1=run --json")
    assert status == 0
    assert [regime["name"] for regime in json.loads(out)["regimes"]] == ["run", "ski"]
    assert "2 is now 1" in errors
    saved = (tmp_path / "m.regimes").read_bytes()
    assert command("edit m.regimes --rename ski= --merge 0,9")[0] == 2
    assert "Regime 1 (ski)" in command("edit m.regimes")[1]
    assert command("edit m.regimes --merge run,ski --out n.regimes")[0] == 0
    assert (tmp_path / "m.regimes").read_bytes() == saved
    assert len(regimes.load("n.regimes").regimes_) == 1


def test_time_spent_counts_the_labels_of_each_recording(ride):
    tables = [ride((0, 1, 0, 3))[0], ride((1, 2, 1, 2, 0), seed=1)[0]]
    model = regimes.BiclusTS(60, 20, threshold=0.3, delta=0.03).fit(tables)
    for index, labels in enumerate(model.labels_):
        own = model.time_spent_.filter(pl.col("recording") == f"recording {index}")
        assert own["rows"].to_list() == [np.sum(labels == regime) for regime in own["regime"]]
        assert own["seconds"].sum() == pytest.approx(len(labels) / 10)
    assert (model.labels_[0] == -1).any()


def test_edit_recuts_a_finder(finder, biclusts, ride, command):
    finder.save("m.regimes")
    biclusts.save("b.regimes")
    new, _ = ride(seed=1)
    assert len(json.loads(command("edit m.regimes --n-regimes 2 --json")[1])["regimes"]) == 2
    np.testing.assert_array_equal(regimes.load("m.regimes").predict(new), finder.recut(2).predict(new))
    assert command("edit m.regimes --n-regimes auto")[0] == 0
    np.testing.assert_array_equal(regimes.load("m.regimes").labels_, finder.recut(None).labels_)
    command("edit m.regimes --rename 0=rest")
    for line, message in {
        "m.regimes --n-regimes 2": "drop the model's names",
        "m.regimes --n-regimes 2 --merge 0,1": "Run it first",
        "m.regimes --n-regimes 99": "at most",
        "m.regimes --n-regimes two": "whole number",
        "b.regimes --n-regimes 2": "default method",
    }.items():
        status, _, errors = command(f"edit {line}")
        assert status == 2
        assert message in errors
    assert command("edit m.regimes --n-regimes 2 --out n.regimes")[0] == 0
    assert [regimes.load(path).regimes_[0].name for path in ("m.regimes", "n.regimes")] == ["rest", None]


def test_probabilities_follow_a_merge(finder, ride):
    new, _ = ride((2, 3, 0), seed=1)
    before = finder.predict_proba(new)
    after = finder.merge(0, 2).predict_proba(new)
    np.testing.assert_allclose(after, np.c_[before[:, 0] + before[:, 2], before[:, 1], before[:, 3]])
    np.testing.assert_array_equal(after.argmax(1), finder.predict(new) % 3)


def test_fewer_regimes_label_as_their_fit_did():
    values = regimes.simulate.planted(6, 6, 30, one_off_share=0, others_change=False, seed=1).recording.values
    model = regimes.RegimeFinder().fit(values)
    finer = model.predict(values)
    coarse = model.recut(2).predict(values)
    assert np.mean(coarse == model.labels_) >= 0.99
    assert len(set(zip(finer, coarse, strict=True))) == len(set(finer)) > 3
    assert np.mean(model.predict_proba(values).argmax(1) == coarse % 3) >= 0.99
    assert np.mean(model.drift(values).weights.at(np.arange(len(values))).argmax(1) == coarse) >= 0.95
    assert {event.regime for event in model.monitor().update(values)} - {-1} == {0, 1}
