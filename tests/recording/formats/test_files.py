"""Parquet, Arrow, Excel, EDF, NumPy and MATLAB files."""

import gzip
import pickle
import subprocess
import sys
from datetime import date, datetime, time, timedelta

import edfio
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import regimes
from regimes import RegimesError

X = np.random.default_rng(0).normal(size=(60, 2))
STAMPS = [datetime(2024, 3, 4, 10) + timedelta(seconds=step / 2) for step in range(60)]
TABLE = pl.DataFrame({"when": STAMPS, "a": X[:, 0], "b": X[:, 1] * 1e-12})

WRITERS = {
    "parquet": TABLE.write_parquet,
    "parquet of pandas": lambda path: TABLE.to_pandas().set_index("when").rename_axis(None).to_parquet(path),
    "arrow": TABLE.write_ipc,
    "excel": TABLE.write_excel,
    "csv": TABLE.write_csv,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_tables_whatever_the_file_is_called(write, tmp_path):
    write(path := tmp_path / "trial [1]*.xlsx")
    for source in (path, gzip.compress(path.read_bytes())):
        recording = regimes.read(source)
        assert (recording.channels, recording.time.to_list()) == (("a", "b"), STAMPS)
        assert_allclose(recording.values, TABLE[:, 1:].to_numpy(), rtol=1e-14)


@pytest.mark.parametrize("kind", ["parquet", "arrow", "excel"])
def test_a_file_cut_short(kind, tmp_path):
    WRITERS[kind](path := tmp_path / "cut.xlsx")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(RegimesError, match=r"cut\.xlsx: .*damaged or cut short"):
        regimes.read(path)


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        styles = {
            date: book.add_format({"num_format": "dd/mm/yyyy"}),
            time: book.add_format({"num_format": "hh:mm:ss"}),
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(at + 1, column + 1, cell, styles.get(type(cell)))
    return path


def test_a_sheet_as_people_fill_it_in(tmp_path):
    rows = [[stamp.date(), time(10, at), *values] for at, (stamp, values) in enumerate(zip(STAMPS, X, strict=True))]
    rows[5][2] = "sensor off"
    sheet = [["Trial 3"], [], ["Day", "Clock", "a", "b"], ["", "", "mV", "°C"], *rows, ["Total", "", 1, 2]]
    recording = regimes.read(workbook(tmp_path / "a.xlsx", {"About": [["Made by"], ["version", 2]], "Data": sheet}))
    assert (recording.units, recording.rate, recording.first_line) == ({"a": "mV", "b": "°C"}, 1 / 60, 6)
    assert recording.time[-1] == datetime(2024, 3, 4, 10, 59)
    assert_allclose(recording.values, np.where(X[5, 0] == X, np.nan, X))


def test_several_sheets_are_asked_about(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"Left": [["a", "b"], *X], "Right": [["c", "d"], *X]})
    with pytest.raises(RegimesError, match=r"'Left'.*'Right'.*--sheet"):
        regimes.read(path)
    assert regimes.read(path, sheet="Right").channels == regimes.read(path, sheet=2).channels == ("c", "d")
    with pytest.raises(RegimesError, match="Did you mean 'Right'"):
        regimes.read(path, sheet="Rihgt")


@pytest.mark.parametrize(("container", "signal"), [(edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)])
def test_edf_signals_at_different_rates(container, signal):
    signals = [signal(X[:, 0], 20, label="EEG", physical_dimension="uV"), signal(np.arange(15.0), 5, label="Ramp")]
    data = container(signals, recording=edfio.Recording(startdate=date(2024, 3, 4)), starttime=time(10)).to_bytes()
    recording = regimes.read(data)
    assert (recording.rate, recording.units) == (20, {"EEG": "uV"})
    assert recording.time[1] == datetime(2024, 3, 4, 10, 0, 0, 50_000)
    assert_allclose(recording.values, np.c_[X[:, 0], np.arange(60) // 4], atol=1e-3)
    slow = regimes.read(data, channels="Ramp")
    assert (slow.rate, slow.n_rows) == (5, 15)


def test_a_pause_in_edf_is_a_gap():
    data = edfio.Edf([edfio.EdfSignal(X[:, 0], 20, label="EEG")], annotations=()).to_bytes()
    recording = regimes.read(data.replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", b"+9\x14\x14"))
    assert recording.gaps.tolist() == [40]
    assert recording.time[40] == 9


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", X)
    np.save(tmp_path / "wide.npy", X.T)
    np.savez(tmp_path / "b.npz", X=X, columns=["p", "q"], rate=50, labels=np.arange(60) // 20)
    np.savez(tmp_path / "c.npz", t=np.arange(60) / 4, p=X[:, 0], q=X[:, 1])
    found = [regimes.read(tmp_path / name) for name in ("a.npy", "wide.npy", "b.npz", "c.npz")]
    for recording in found:
        assert_array_equal(recording.values, X)
    assert [(each.channels, each.rate) for each in found[1:]] == [
        (("x0", "x1"), None),
        (("p", "q"), 50),
        (("p", "q"), 4),
    ]
    assert found[2].column("labels")[-1] == 2


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", x=np.array([Trap()]))
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([Trap(), pd.DataFrame(X)]))
    for name in ("a.npy", "a.npz", "a.pkl"):
        with pytest.raises(RegimesError, match=r"pickle|not delimited text"):
            regimes.read(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_matlab_files(tmp_path):
    savemat(path := tmp_path / "a.mat", {"E1": X.T, "E2": -X.T, "t": np.arange(60) / 500})
    with pytest.raises(RegimesError, match=r"E1 \(2 × 60\), E2 \(2 × 60\), t \(60\).*--variable"):
        regimes.read(path)
    recording = regimes.read(path, variable="E2")
    assert recording.rate == 500
    assert_array_equal(recording.values, -X)
    assert regimes.read(path, variable="E1,E2").channels == ("E1_0", "E1_1", "E2_0", "E2_1")
    savemat(path, {"eeg": {"data": X, "srate": 128, "labels": np.array(["Fz", "Cz"], dtype=object)}})
    assert (regimes.read(path).channels, regimes.read(path).rate) == (("Fz", "Cz"), 128)


def test_what_cannot_be_opened(tmp_path):
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file")
    (tmp_path / "bare").mkdir()
    for name, cause in {"absent.csv": "No such", "bare": "no files", "new.mat": "cut short"}.items():
        with pytest.raises(RegimesError, match=cause):
            regimes.read(tmp_path / name)


def test_text_needs_no_library_of_another_format():
    heavy = "{'scipy', 'numba', 'edfio', 'python_calamine', 'h5py', 'mne', 'fitdecode', 'pandas', 'pyarrow', 'sklearn'}"
    code = f"import regimes, sys; regimes.read('-'); print({heavy} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", code], input=TABLE.write_csv(), capture_output=True, text=True, check=True
    )
    assert done.stdout == "set()\n"
