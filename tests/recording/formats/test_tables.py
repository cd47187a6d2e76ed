"""What workbooks, Parquet, Arrow and zip files know about their tables."""

import bz2
import io
import json
import pickle
import zipfile
from datetime import datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal
from streaming import assert_same, cut_small, n_sections

import regimes
from regimes import RegimesError
from regimes.recording.formats import archives

X = np.random.default_rng(0).uniform(1, 9, size=(90, 2)).round(3)
CSV = pl.DataFrame({"time (s)": np.arange(90), "a": X[:, 0], "b": X[:, 1]}).write_csv()


def workbook(columns, formats=(), hidden=None, **settings):
    with xlsxwriter.Workbook(file := io.BytesIO(), settings) as book:
        sheet = book.add_worksheet("Data")
        for at, (name, cells) in enumerate(columns.items()):
            sheet.write(0, at, name)
            sheet.write_column(1, at, cells, book.add_format({"num_format": formats[at]}) if formats[at:] else None)
        if hidden is not None:
            (other := book.add_worksheet("Lookup")).write_column(0, 0, hidden)
            other.hide()
    return file.getvalue()


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_number_cell_is_never_parsed_again(decimal):
    cells = [f"{value:.2f}".replace(".", ",") if row % 3 else value for row, value in enumerate(X[:, 0])]
    cells[1] = "1.234,5"
    recording = regimes.read(workbook({"a": cells, "b": X[:, 1]}), decimal=decimal)
    expected = [float(cell.replace(".", "").replace(",", ".")) if isinstance(cell, str) else cell for cell in cells]
    assert_array_equal(recording.values, np.c_[expected, X[:, 1]])


@pytest.mark.parametrize("in_1904", [False, True])
def test_dates_times_and_durations_in_cells(in_1904):
    stamps = [datetime(2024, 3, 21) + timedelta(hours=row) for row in range(90)]
    parted = {"Date": [stamp.date() for stamp in stamps], "Time": [stamp.hour / 24 for stamp in stamps], "a": X[:, 0]}
    assert regimes.read(workbook(parted, ["dd/mm/yy", "hh:mm"], date_1904=in_1904)).time.to_list() == stamps
    assert (
        regimes.read(workbook({"t": stamps, "a": X[:, 0]}, ["d/m/yy h:mm"], date_1904=in_1904)).time.to_list() == stamps
    )
    for spelling in ("[h]:mm:ss", "h:mm:ss"):
        elapsed = regimes.read(workbook({"t": np.arange(90) / 24, "a": X[:, 0]}, [spelling], date_1904=in_1904))
        assert elapsed.time.to_list() == [3600 * row for row in range(90)]
    fine = regimes.read(
        workbook({"t": [time(9, 0, *divmod(row * 250_000, 10**6)) for row in range(90)], "a": X[:, 0]}, ["mm:ss.00"])
    )
    assert fine.rate == pytest.approx(4)


def test_a_hidden_sheet_is_read_only_by_name():
    data = workbook({"a": X[:9, 0]}, hidden=["b", *X[:, 1]])
    assert (regimes.read(data).channels, regimes.read(data, sheet="Lookup").channels) == (("a",), ("b",))


INDIA = timezone(timedelta(hours=5, minutes=30))
INDEXES = {
    "named": pd.date_range("2024-03-21", periods=90, freq="s", name="measured"),
    "half an hour off": pd.date_range("2024-03-21", periods=90, freq="s", tz=INDIA),
    "a range": pd.RangeIndex(100, 1000, 10, name="time_ms"),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_stored_data_frame_reads_as_in_memory(index, form, tmp_path, monkeypatch, capfd):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]}, index)
    if index.name == "measured":
        frame.insert(0, "uploaded", index + timedelta(days=3))
    getattr(frame, f"to_{form}")(path := tmp_path / "a")
    held = regimes.read(frame)
    if index.dtype.kind == "M":
        assert held.time[0].isoformat() == index[0].isoformat()
    for recording in (regimes.read(pa.Table.from_pandas(frame)), regimes.read(path)):
        assert (recording.channels, recording.time.dtype) == (("a", "b"), held.time.dtype)
        assert recording.time.to_list() == held.time.to_list()
    cut_small(monkeypatch, 20)
    streamed = regimes.read(path, stream=True)
    assert n_sections(streamed) > 1
    assert_same(streamed, recording)
    assert capfd.readouterr().err == ""


def test_a_zone_that_only_pandas_notes_state(tmp_path):
    notes = {"column_indexes": [], "columns": [{"name": "t", "metadata": {"timezone": "Asia/Tokyo"}}]}
    table = pl.DataFrame({"t": INDEXES["named"], "a": X[:, 0]})
    table.write_parquet(path := tmp_path / "a", metadata={"pandas": json.dumps(notes)})
    assert regimes.read(path).time[0].isoformat() == "2024-03-21T09:00:00+09:00"


def test_the_keys_of_a_partitioned_folder_are_columns(tmp_path):
    stamps = INDEXES["named"].to_numpy()
    table = pa.table({"time": np.tile(stamps, 2), "pump": np.repeat(["east 1", "west"], 90), "flow": X.T.ravel()})
    pq.write_to_dataset(table, tmp_path, partition_cols=["pump"], basename_template="part{i}.parquet")
    recording = regimes.read(tmp_path)
    assert recording.channels == regimes.read(table).channels == ("east 1", "west")
    assert_array_equal(recording.values, X)
    members = {str(path.relative_to(tmp_path)): path.read_bytes() for path in sorted(tmp_path.rglob("*.parquet"))}
    assert_array_equal(regimes.read(zipped(members)).values, X)


def test_a_key_that_is_a_number_is_no_channel(tmp_path, monkeypatch):
    table = pa.table({"time": INDEXES["named"].to_numpy(), "batch": np.arange(90) // 30 * 7, "flow": X[:, 0]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["batch"])
    cut_small(monkeypatch, 10)
    recording = regimes.read(tmp_path)
    assert (recording.channels, recording.set_aside) == (("flow",), {"batch": "a partition key"})
    assert recording.column("batch").to_list() == table["batch"].to_pylist()
    assert [len(each) for each in regimes.read(tmp_path, by="batch")] == [30, 30, 30]


@pytest.mark.parametrize("first", ["PAR1", "ARROW1", "BZh9", "MATLAB 5.0", "[1]", "<t>", "CDF", "RIFF"])
def test_a_column_named_like_a_formats_mark(first):
    assert regimes.read(CSV.replace("time (s)", first).encode()).channels == ("a", "b")


def test_bzip2_at_any_level():
    assert_array_equal(regimes.read(bz2.compress(CSV.encode(), 3)).values, X)


@pytest.mark.parametrize(
    ("data", "what"), [(b"%PDF-1.7\n1 0 obj", "PDF"), (b"SQLite format 3\0", "SQLite"), (pickle.dumps(X), "pickle")]
)
def test_a_file_that_is_not_read_is_named(data, what):
    with pytest.raises(RegimesError, match=f"This is .*{what}"):
        regimes.read(data)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_the_table_in_a_zip_among_its_notes():
    members = {"../Raw Data.csv": CSV, "meta/time.csv": "event,t\nSTART,0\nSTOP,9", "README": "Hi", "__MACOSX/._a": CSV}
    recording = regimes.read(zipped(members))
    assert_array_equal(recording.values, X)
    assert "Raw Data.csv" in recording.notes[0]
    assert regimes.read(zipped({"a.xlsx": workbook({"a": X[:, 0]})}), sheet="Data").channels == ("a",)


def test_parts_in_a_zip_are_joined_and_other_tables_asked_about():
    header, *lines = CSV.splitlines(keepends=True)
    parts = {f"day{day}.csv": header + "".join(lines[first : first + 45]) for day, first in ((10, 45), (9, 0))}
    assert_array_equal(regimes.read(zipped(parts)).values, X)
    assert regimes.read(zipped(parts), sheet="day9").n_rows == 45
    with pytest.raises(RegimesError, match=r"several tables: acc\.csv, gyro\.csv.*--sheet"):
        regimes.read(zipped({"acc.csv": CSV, "gyro.csv": CSV}))
    with pytest.raises(RegimesError, match=r"big\.parquet: .*damaged.*small\.csv"):
        regimes.read(zipped({"big.parquet": b"PAR1\x15" + X.tobytes(), "small.csv": "a\n1\n5\n2"}))


def test_the_limits_of_a_zip(monkeypatch):
    with pytest.raises(RegimesError, match="archive within an archive"):
        regimes.read(zipped({"a.zip": zipped({"a.csv": CSV})}))
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED", 10_000)
    for name in ("a.csv", "a.npy", "[Content_Types].xml"):
        with pytest.raises(RegimesError, match="would unpack to 1 MB, and the limit is 200 times"):
            regimes.read(zipped({name: "0" * 10**6}))
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1000)
    with pytest.raises(RegimesError, match=r"the limits are.*Unpack it"):
        regimes.read(zipped({"a.csv": CSV}))
