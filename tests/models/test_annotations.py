"""Episodes and alarms as annotations, read back by other tools than those that wrote them."""

from datetime import datetime

import edfio
import mne
import numpy as np
import pytest
from format_writers import raw_of
from numpy.testing import assert_allclose

import regimes
from regimes import RegimesError
from regimes.cli.main import run
from regimes.recording.labels import labelled_spans

NOISE = np.random.default_rng(0).normal(size=(1200, 2))
LEVELS = NOISE + 9 * (np.arange(1200) // 300 % 2)[:, None]
RAW = raw_of(LEVELS, ["Fz", "Cz"], 10, first_sample=55)


@pytest.fixture(scope="module")
def model():
    return regimes.RegimeFinder().fit(RAW).rename({0: "Ruhe, Augen zu: müde"})


def check_episodes(annotations, model, first_time=0):
    episodes = model.episodes_
    assert list(annotations.description) == ["Ruhe, Augen zu: müde", "regime 1"] * 2
    assert_allclose(annotations.onset - first_time, episodes["start"] / 10, atol=1e-5)
    assert_allclose(annotations.duration, episodes["rows"] / 10, atol=1e-5)


def test_episodes_go_onto_the_raw_that_was_fitted(model):
    raw = RAW.copy().set_annotations(model.to_annotations())
    check_episodes(raw.annotations, model, raw.first_time)


@pytest.mark.parametrize("name", ["a.edf", "a-annot.fif"])
def test_mne_and_we_read_the_files_back(name, model, tmp_path):
    for _ in range(2):
        model.write_annotations(tmp_path / name)
    check_episodes(mne.read_annotations(tmp_path / name), model)
    (spans,) = labelled_spans(tmp_path / name, [regimes.read(RAW)])
    assert spans.starts.tolist() == model.episodes_["start"].to_list()


def test_the_edf_file_has_the_start_and_no_name_can_break_it(model, tmp_path):
    failing = regimes.Recording(NOISE[:, 0] + 9 * (np.arange(1200) >= 800), ["a\x14\x00+5\x14b"], rate=10)
    (drift := regimes.DriftModel(reference=400).fit(failing)).write_annotations(tmp_path / "a.edf")
    assert len(edfio.read_edf(tmp_path / "a.edf").annotations) == len(drift.alarms_) > 0
    model.write_annotations(tmp_path / "a.edf")
    edf = edfio.read_edf(tmp_path / "a.edf")
    assert (edf.startdatetime, len(edf.annotations)) == (datetime(2024, 5, 20, 8, 0, 5, 500_000), 4)


def test_a_recording_is_never_replaced(model, tmp_path):
    edfio.Edf([edfio.EdfSignal(NOISE[:, 0], 10)]).write(path := tmp_path / "night.edf")
    with pytest.raises(RegimesError, match="not replaced"):
        model.write_annotations(path)
    with pytest.raises(RegimesError, match=r"ends in \.edf or -annot\.fif"):
        model.write_annotations(tmp_path / "night_raw.fif")
    with pytest.raises(RegimesError, match="no clock"):
        regimes.RegimeFinder().fit(LEVELS).to_annotations()


@pytest.mark.parametrize(("form", "name"), [("edf", "annotations.edf"), ("mne", "regimes-annot.fif")])
def test_the_commands_write_episodes_and_alarms(form, name, tmp_path):
    failing = NOISE + 9 * (np.arange(1200) >= 800)[:, None]
    for stem, values in {"levels": LEVELS, "failing": failing}.items():
        np.savez(tmp_path / stem, x=values, rate=10)
    options = ["--out", str(tmp_path / "out"), "--annotations", form]
    assert run(["find", str(tmp_path / "levels.npz"), *options]) == 0
    assert_allclose(mne.read_annotations(tmp_path / "out" / name).onset, [0, 30, 60, 90], atol=0.3)
    assert run(["drift", str(tmp_path / "failing.npz"), "--reference", "400", *options]) == 0
    alarms = mne.read_annotations(tmp_path / "out" / name)
    assert (alarms.onset[0], alarms.description[0][:8]) == (pytest.approx(80, abs=2), "alarm: x")
    assert (alarms.onset + alarms.duration).max() == pytest.approx(120)
    assert run(["find", str(tmp_path / "levels.npz"), "--annotations", form]) != 0


@pytest.mark.parametrize("name", ["a.edf", "a-annot.fif"])
def test_no_alarm_gives_a_file_without_annotations(name, tmp_path):
    quiet = regimes.DriftModel(reference=400).fit(regimes.Recording(NOISE, rate=10))
    quiet.write_annotations(tmp_path / name)
    assert len(quiet.to_annotations()) == len(mne.read_annotations(tmp_path / name)) == 0
