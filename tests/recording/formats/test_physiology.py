"""EDF, WFDB and the formats of MNE."""

import zipfile
from datetime import UTC, date, datetime, time, timedelta

import edfio
import mne
import numpy as np
import pytest
from format_writers import START, WRITERS, raw_of
from numpy.testing import assert_allclose, assert_array_equal
from streaming import assert_same, cut_small, n_sections

import regimes
from regimes import RegimesError
from regimes.recording.labels import labelled_spans

X = np.random.default_rng(0).integers(-90, 90, size=(200, 2)).astype(float)


def edf_bytes(label="EEG", annotations=(), day=date(2024, 3, 4), **ranges):
    ranges = ranges or {"physical_range": (-100.5, 100.5)}
    signals = [edfio.EdfSignal(X[:, 0], 10, label=label, **ranges), edfio.EdfSignal(X[:, 1], 10, label="EMG")]
    when = {"recording": edfio.Recording(startdate=day), "starttime": time(1, 59, 50)}
    return edfio.Edf(signals, annotations=annotations, **when).to_bytes()


def spans(given, recording):
    (found,) = labelled_spans(given, [recording])
    return list(zip(found.starts.tolist(), found.stops.tolist(), found.names, strict=True))


def test_edf_with_decimal_commas_or_an_unreadable_range():
    assert_allclose(regimes.read(edf_bytes().replace(b"100.5 ", b"100,5 ")).values, X, atol=0.01)
    unreadable = edf_bytes().replace(b"-100.5 ", b"low    ")
    with pytest.raises(RegimesError, match=r"damaged.*range for EEG.*--exclude"):
        regimes.read(unreadable)
    assert regimes.read(unreadable, exclude="EEG").channels == ("EMG",)


def test_a_pause_counts_whatever_follows_the_mark_of_edf_d():
    data = edf_bytes().replace(b"EDF+C    ", b"EDF+D (x)").replace(b"+19\x14\x14", b"+99\x14\x14")
    assert regimes.read(data).gaps.tolist() == [190]


def test_edf_counts_elapsed_time_when_the_clocks_change():
    recording = regimes.read(edf_bytes(day=date(2024, 3, 31)), timezone="Europe/Berlin")
    assert (list(recording.gaps), recording.notes) == ([], ())
    assert recording.time[100].isoformat() == "2024-03-31T03:00:00+02:00"


def test_edf_values_far_outside_the_range():
    data = edf_bytes(physical_range=(-100, 100), digital_range=(-100, 100))
    one, many = (data[:1024] + np.full(count, 9000, "<i2").tobytes() + data[1024 + 2 * count :] for count in (1, 9))
    with pytest.raises(RegimesError, match="damaged: many values of EEG lie far outside"):
        regimes.read(many)
    recording = regimes.read(one)
    assert_array_equal(recording.values[:, 0], [np.nan, *X[1:, 0]])
    assert "damaged" in recording.notes[0]


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("Débit à".encode(), "Débit à"),
        ("Débit é".encode("latin-1"), "Débit é"),
        ("xТемпература".encode()[:16], "xТемпера"),
    ],
)
def test_edf_names_in_utf8_or_latin1(stored, name):
    data = edf_bytes("#" * 16, [edfio.EdfAnnotation(1, 2, "#" * len(stored))])
    recording = regimes.read(data.replace(b"#" * 16, stored.ljust(16), 1).replace(b"#" * len(stored), stored))
    assert (recording.channels[0], recording.annotations["name"][0]) == (name, name)


def test_edf_annotations_are_those_that_edfio_reads():
    stated = [(0, None, "+5 dB"), (0.25, 3.5, "a"), (0.25, 3.5, "b"), (19.5, 60, "über")]
    signal = edfio.EdfSignal(X[:, 0], 10, label="EEG")
    edf = edfio.Edf(
        [signal], starttime=time(1, 2, 3, 250_000), annotations=[edfio.EdfAnnotation(*each) for each in stated]
    )
    expected = [(each.onset, each.onset + (each.duration or 0), each.text) for each in edf.annotations]
    assert regimes.read(edf.to_bytes()).annotations.rows() == expected


def test_a_trigger_channel_is_no_measurement(tmp_path, monkeypatch):
    codes = np.arange(400) // 100 + (1 << 20)
    status = edfio.BdfSignal(codes.astype(float), 20, label="Status", physical_range=(-(2**23), 2**23 - 1))
    edfio.Bdf([edfio.BdfSignal(X[:, 0], 10, label="Fz"), status]).write(path := tmp_path / "a.bdf")
    recording = regimes.read(path)
    assert (recording.channels, recording.rate, recording.set_aside) == (("Fz",), 10, {"Status": "a trigger channel"})
    assert spans("Status", recording) == [(50 * code, 50 * code + 50, str(code)) for code in range(4)]
    assert regimes.read(path, channels="Fz,Status").rate == 20
    cut_small(monkeypatch, 100)
    streamed = regimes.read(path, stream=True)
    assert n_sections(streamed) > 1
    assert_same(streamed, recording)


def wfdb_annotations(*marks):
    """Each is the samples since the one before, a code (1 for a normal beat, 28 for a rhythm) and a text."""
    data = b""
    for step, code, text in marks:
        data += (code << 10 | step).to_bytes(2, "little")
        data += (63 << 10 | len(text)).to_bytes(2, "little") + text + b"\0" * (len(text) % 2) if text else b""
    return data + b"\0\0"


def test_wfdb_with_its_annotations(tmp_path):
    WRITERS["a.hea"](tmp_path / "100.hea", X, ["MLII", "V5"], 10)
    (tmp_path / "100.atr").write_bytes(wfdb_annotations((0, 28, b"(N"), (7, 1, b""), (113, 28, b"(AFIB")))
    (tmp_path / "100.mine").write_bytes(wfdb_annotations((50, 28, b"(VT")))
    for name in ("100.hea", "100.dat"):
        recording = regimes.read(tmp_path / name)
        assert (recording.units["V5"], recording.time[0]) == ("uV", datetime(2024, 5, 20, 8))
        assert spans("annotations", recording) == [(0, 120, "N"), (120, 200, "AFIB")]
    assert spans(tmp_path / "100.mine", recording) == [(50, 200, "VT")]
    (tmp_path / "100.dat").unlink()
    with pytest.raises(RegimesError, match=r"100\.dat is missing"):
        regimes.read(tmp_path / "100.hea")


def test_wfdb_signals_at_different_rates(tmp_path):
    (tmp_path / "a.dat").write_bytes(np.c_[X[:, 0].reshape(-1, 2), X[:100, 1]].astype("<i2").tobytes())
    (tmp_path / "a.hea").write_text("a 2 5 100\na.dat 16x2 1 16 0 0 0 0 ECG\na.dat 16 1 16 0 0 0 0 Resp\n")
    recording = regimes.read(tmp_path / "a.hea")
    assert recording.rate == 10
    assert_array_equal(recording.values, np.c_[X[:, 0], X[:100, 1].repeat(2)])


@pytest.mark.parametrize(("name", "label"), [("a.vhdr", "Comment/rest"), ("a.set", "rest"), ("a.edf", "rest")])
def test_annotations_of_eeg_files_also_from_a_zip(name, label, tmp_path):
    WRITERS[name](tmp_path / name, X, ["Fz", "Cz"], 10)
    files = list(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in files:
            archive.write(path, f"night/{path.name}")
    for source in (*files, tmp_path / "all.zip"):
        recording = regimes.read(source)
        assert (recording.units["Fz"], spans("annotations", recording)) == ("uV", [(10, 30, label)])
    assert spans(tmp_path / name, recording) == [(10, 30, label)]


@pytest.mark.parametrize("name", ["a.vhdr", "a.hea", "a_raw.fif"])
def test_large_files_are_streamed_with_their_annotations(name, tmp_path, monkeypatch):
    WRITERS[name](path := tmp_path / name, X, ["Fz", "Cz"], 10)
    (tmp_path / "a.atr").write_bytes(wfdb_annotations((0, 28, b"(N"), (120, 28, b"(AFIB")))
    if name.endswith("fif"):
        raw = raw_of(X, ["Fz", "Cz"], 10, first_sample=7).set_annotations(mne.Annotations([9], [8], ["rest"]))
        raw.save(path, overwrite=True, verbose="error")
    cut_small(monkeypatch, 60)
    streamed, loaded = regimes.read(path, stream=True), regimes.read(path, stream=False)
    assert n_sections(streamed) > 1
    assert_same(streamed, loaded)
    assert streamed.annotations.equals(loaded.annotations)
    assert spans("annotations", streamed) == spans("annotations", loaded)


def test_brainvision_reads_only_files_beside_it(tmp_path):
    WRITERS["a.vhdr"](path := tmp_path / "a.vhdr", X, ["Fz", "Cz"], 10)
    assert regimes.read(path, timezone="Asia/Tokyo").time[0].isoformat() == "2024-05-20T08:00:00+09:00"
    with pytest.raises(RegimesError, match=r"several files.*\.vhdr"):
        regimes.read(path.read_bytes())
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.vhdr").write_bytes(path.read_bytes().replace(b"File=a.", b"File=../a."))
    with pytest.raises(RegimesError, match="another folder"):
        regimes.read(tmp_path / "in" / "a.vhdr")


def test_a_raw_as_x_and_as_a_file(tmp_path):
    values = np.c_[X, X[::-1]]
    raw = raw_of(values, ["Fz", "Cz", "Pz", "STI 014"], 10, ["eeg", "eeg", "eeg", "stim"], first_sample=50)
    raw.info["bads"] = ["Pz"]
    raw.set_annotations(mne.Annotations([2], [3], ["rest"]))
    raw.save(path := tmp_path / "a_raw.fif", verbose="error")
    for recording in (regimes.read(raw), regimes.read(path), regimes.read(path.read_bytes())):
        assert recording.set_aside == {"Pz": "marked bad", "STI 014": "a trigger channel"}
        assert (recording.time[0], recording.notes) == (START.astimezone(UTC) + timedelta(seconds=5), ())
        assert_allclose(recording.values, X, rtol=1e-6)
        assert spans("annotations", recording) == spans(raw.annotations, recording) == [(20, 50, "rest")]
    assert_allclose(raw.get_data().T, values * 1e-6)
    model = regimes.RegimeFinder().fit(raw)
    assert_array_equal(model.predict(raw), model.predict(recording))
    assert len(regimes.RegimeFinder().fit([raw, raw]).labels_) == 2


def test_epochs_are_no_recording(tmp_path):
    epochs = mne.make_fixed_length_epochs(raw_of(X, ["Fz", "Cz"], 10), verbose="error")
    epochs.save(path := tmp_path / "a-epo.fif", verbose="error")
    with pytest.raises(RegimesError, match="no continuous recording"):
        regimes.read(path)
