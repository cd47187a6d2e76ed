"""Every way in gives the same rows the same regime, under the same id and name, which the ARI cannot see."""

import json
from copy import copy

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.methods import estimator
from regimes.settings.methods import FIND

SIZES = {"few episodes": (6, 3, 18), "many episodes": (6, 5, 300)}
PREDICTING = [(method, size) for method in ("auto", "biclusts") for size in SIZES]


def planted(size):
    return regimes.simulate.planted(*SIZES[size], seed=1, one_off_share=0)


def labels_of_document(document):
    labels = np.full(document["rows"], -1)
    for regime in reversed(document["regimes"]):
        for start, stop in regime["episodes"]:
            labels[start:stop] = regime["id"]
    return labels


def labels_of_events(events, n_rows):
    rows, ids = zip(*((each["row"], each["regime"]) for each in events if "regime" in each), strict=True)
    return np.repeat(ids, np.diff([*rows, n_rows]))


def assert_agrees(labels, fitted, least):
    """Each regime by itself, so that a small one cannot be swapped unnoticed."""
    assert min(np.mean(labels[fitted == regime] == regime) for regime in range(fitted.max() + 1)) >= least


@pytest.fixture(scope="module", params=PREDICTING, ids=" with ".join)
def case(request, tmp_path_factory):
    method, size = request.param
    truth, file = planted(size), tmp_path_factory.mktemp("case") / "a.csv"
    truth.recording.to_table().write_csv(file)
    model = estimator(method).fit(truth.recording)
    assert len(model.regimes_) >= SIZES[size][1]
    return model, truth, str(file)


@pytest.fixture(params=["named", "merged"])
def edited(case, request):
    model = copy(case[0]).rename(
        {regime.id: f"mode {'abcdefghijklmnopqrstuvwxyz'[regime.id]}" for regime in case[0].regimes_}
    )
    return model.merge(0, 2) if request.param == "merged" else model


def test_python(case, edited, tmp_path):
    recording = case[1].recording
    edited.save(tmp_path / "m")
    for model in (edited, regimes.load(tmp_path / "m")):
        np.testing.assert_array_equal(model.labels_, edited.labels_)
        assert_agrees(model.predict(recording), edited.labels_, 0.9)
        assert_agrees(model.drift(recording).weights.at(np.arange(len(recording))).argmax(1), edited.labels_, 0.6)
        if hasattr(model, "predict_proba"):
            assert_agrees(model.predict_proba(recording).argmax(1), edited.labels_, 0.9)
        applied = [(each.id, each.name, each.channels) for each in model.apply(recording).regimes]
        assert applied == [(each.id, each.name, each.channels) for each in edited.regimes_]
        monitor = model.monitor()
        events = [vars(each) for each in monitor.update(recording) + monitor.flush()]
        assert_agrees(labels_of_events(events, len(recording)), edited.labels_, 0.85)
        named = {(each["regime"], each["name"]) for each in events if each.get("regime", -1) >= 0}
        assert named == {(each.id, each.name) for each in edited.regimes_}


def test_apply_and_watch(case, edited, command):
    edited.save("m.regimes")
    names = {each.id: each.name for each in edited.regimes_}
    document = json.loads(command(["apply", "m.regimes", case[2], "--json", "--out", "o", "--labels"])[1])
    assert_agrees(labels_of_document(document), edited.labels_, 0.9)
    assert {each["id"]: each["name"] for each in document["regimes"]} == names
    written = pl.read_csv("o/labels.csv")
    np.testing.assert_array_equal(written["regime"], labels_of_document(document))
    assert dict(written.drop_nulls("name").select("regime", "name").unique().rows()) == names
    events = list(map(json.loads, command(["watch", "m.regimes", case[2], "--no-follow"])[1].splitlines()))
    assert_agrees(labels_of_events(events, document["rows"]), edited.labels_, 0.85)
    assert {each["regime"]: each["name"] for each in events if each.get("name")} == names


@pytest.mark.parametrize("method", [method for method, size in PREDICTING if size == "many episodes"])
def test_each_regime_leads_with_a_channel_that_was_planted_in_its_own_rows(method):
    truth = planted("many episodes")
    model = estimator(method).fit(truth.recording)
    for regime in model.regimes_:
        assert regime.channels[0] in truth.channels[np.bincount(truth.labels[model.labels_ == regime.id]).argmax()]


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_find_on_a_file_loaded_or_streamed(case, command, stream):
    model, _, file = case
    document = json.loads(command(["find", file, "--method", model.finding_.method, stream, "--json"])[1])
    np.testing.assert_array_equal(labels_of_document(document), model.labels_)
    assert [tuple(each["channels"]) for each in document["regimes"]] == [each.channels for each in model.regimes_]


@pytest.mark.parametrize("method", FIND)
def test_every_method_gives_the_command_and_python_the_same_regimes(method, command):
    table = planted("few episodes").recording.to_table()[::4]
    table.write_csv("a.csv")
    model = estimator(method).fit(table)
    document = json.loads(command(f"find a.csv --method {method} --json --out o --labels")[1])
    np.testing.assert_array_equal(labels_of_document(document), model.labels_)
    np.testing.assert_array_equal(pl.read_csv("o/labels.csv")["regime"], model.labels_)
    assert [tuple(each["channels"]) for each in document["regimes"]] == [each.channels for each in model.regimes_]
