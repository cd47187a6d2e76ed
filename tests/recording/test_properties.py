"""Seeded properties: any dialect reads back the same, and any bytes give a recording or our own error."""

import contextlib
import csv
import gzip
import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from streaming import assert_same, cut_small, signals, stamps

import regimes
from regimes.recording.overview import overview

QUICK = settings(max_examples=120, derandomize=True, deadline=None, database=None)
NAMES = ["speed", "Größe", "T (°C)", "acc x", "p;q", "=1+1", "flow, total"]


@st.composite
def exports(draw):
    """A file's bytes, with the names, values and stamps that went into it."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    random = np.random.default_rng(draw(st.integers(0, 1000)))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    values = (random.normal(size=(draw(st.integers(12, 60)), len(names))) * pick(1, 1e4)).round(pick(0, 2, 6))
    values[random.random(values.shape) < pick(0, 0.1, 0.4)] = np.nan
    values[[5, 6]] = [[0.5], [-0.25]]
    values[np.isnan(values).all(axis=1), 0] = 1
    separator, decimal, missing = pick(",", ";", "\t", "|"), pick(".", ","), pick("", "NA", "NaN", "#N/A")
    rows = [[missing if np.isnan(value) else str(value).replace(".", decimal) for value in row] for row in values]
    header = [list(names), *([["mV"] * len(names)] if pick(False, True) else [])]
    times = None
    if spelling := pick(None, "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S"):
        times = [datetime(2023, 12, 31, 23, 50) + timedelta(seconds=30 * row) for row in range(len(rows))]
        place = pick(0, len(names))
        for row, cell in zip([*header, *rows], [*["when", ""][: len(header)], *times], strict=True):
            row.insert(place, cell if isinstance(cell, str) else cell.strftime(spelling))
        rows = rows[:: pick(1, -1)]
    if pick(False, True):
        rows.insert(3, pick([], [""] * len(header[0])))
    preamble = pick([], [["A title"], []], [["Device", "Acme 3000"], ["Rate", "50"], []])
    text = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(text, delimiter=separator, lineterminator=pick("\n", "\r\n", "\r"), quoting=quoting)
    writer.writerows([*preamble, *header, *rows])
    data = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(bytes, gzip.compress)(data), tuple(names), values, times


@QUICK
@given(exports())
def test_any_dialect_reads_back_the_same(export):
    data, names, values, times = export
    recording = regimes.read(data)
    assert recording.channels == names
    assert_array_equal(recording.values, values)
    assert times == (None if recording.time is None else recording.time.to_list())


def check_recording_or_our_error(data):
    with contextlib.suppress(regimes.RegimesError):
        recording = regimes.read(data)
        assert recording.values.shape == (overview(recording)["rows"], len(recording.channels))
        assert not np.isinf(recording.values).any()
        seconds = recording.seconds_at(np.arange(recording.n_rows))
        assert seconds is None or (np.diff(seconds) >= 0).all()


@st.composite
def logs(draw):
    """A table with an untidy clock and perhaps series or runs, and the options that read it."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    random, n_rows = np.random.default_rng(draw(st.integers(0, 1000))), draw(st.integers(60, 200))
    steps = np.ones(n_rows)
    steps[random.integers(n_rows, size=pick(0, 3))] = 100
    steps[40 : 40 + pick(0, 12)] = 20
    table = signals(n_rows, time=stamps(np.cumsum(steps)), state=random.choice(["RUN", "STOP"], n_rows))
    shape = pick("wide", "long", "runs", "status")
    if shape == "long":
        table = table.drop("state").unpivot(index="time").sort(pick("time", "variable"), maintain_order=True)
    else:
        rows = np.arange(n_rows)
        table = table[pick(rows, rows[::-1], np.roll(rows, 25), random.permutation(rows)).copy()]
    spelling = pick("%F %T", "%F %T UTC", "%d %m %Y %T", "%F %T+0100 [Europe/Paris]", "%Y/%j %Hh%M:%S")
    options = {"runs": {"by": "state"}, "status": {"channels": "a,state"}}.get(shape, {})
    options |= {"time_format": spelling} if "%j" in spelling else {}
    above = pick("", "# Sample rate: 1 Hz\n", "mark,kind\n1,7\n2,7\n\n")
    return above + table.with_columns(pl.col("time").dt.to_string(spelling)).write_csv(), options


@settings(QUICK, max_examples=12)
@given(logs(), st.integers(300, 600))
def test_any_log_is_the_same_loaded_and_streamed(tmp_path_factory, log, piece_values):
    path = tmp_path_factory.mktemp("log") / "data"
    path.write_text(log[0])
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, piece_values)
        found = [regimes.read(path, stream=stream, **log[1]) for stream in (True, False)]
    for streamed, loaded in zip(*found, strict=True) if "by" in log[1] else [found]:
        assert loaded.time.is_sorted()
        assert_same(streamed, loaded)


STATEMENTS = st.lists(
    st.sampled_from(
        ["Sample rate", "Interval", "Start time", "Date", "Units", "Columns", "@attribute", "Column 1", ":", ",", "\n",
         "\n", "0", "1e999", "1e-320", "50", "Hz", "ms", "00:00:00", "99:99:99", "2024-02-30", "1.1.24 10:00", "a",
         "0001-01-01 00:00+05:00", "9999-12-31 23:59:59", "1711026307", "UTC", '"']
    ),
    max_size=14,
)  # fmt: skip


@QUICK
@given(STATEMENTS, st.sampled_from(["", "Rate: 2 Hz\nStart: "]), st.sampled_from(["", "a,b\n"]))
def test_arbitrary_preambles(words, opening, names):
    check_recording_or_our_error(f"{opening}{' '.join(words)}\n{names}1,5\n3,2\n2,4\n4,1\n".encode())


@settings(QUICK, max_examples=60)
@given(st.lists(st.sampled_from([*(f"%{code}" for code in "YmdHMSfzZjbsypI%Q"), "-", ".", "%", "|"]), max_size=6))
def test_arbitrary_time_formats(codes):
    with contextlib.suppress(regimes.RegimesError):
        recording = regimes.read(b"n,t,a\n12,10-01,5\n13,10-02,2\n15,10-03,4\n", time_format="".join(codes))
        assert len(recording.time) == 3


CELLS = st.sampled_from(
    ["time", "date", "t", "a", "year", "month", "day", "", "0", "1", "2", "-1.5", "1,5", "1e308", "-1e308", "nan",
     "1711026307", "1711026307000000001", "9" * 30, "20240321", "2024-03-21", "2024-03-22 10:00:00+01:00", "9999-12-31",
     "01/02/2024", "13/02/24 25:61", "10:00", "10:00:01", "10.03.04", "Total", "é", "NA", '"']
)  # fmt: skip


@QUICK
@given(st.binary(max_size=200) | st.text(alphabet='0123456789,;.:-/"\n\r\t eT\0', max_size=120).map(str.encode))
def test_arbitrary_bytes(data):
    check_recording_or_our_error(data)


@QUICK
@given(st.lists(st.lists(CELLS, min_size=2, max_size=3), max_size=8), st.sampled_from(",; "), st.booleans())
def test_arbitrary_cells(rows, separator, timed):
    check_recording_or_our_error("\n".join(map(separator.join, [["time", "y"]] * timed + rows)).encode())


@QUICK
@given(st.sampled_from(["csv", "parquet", "npz"]), st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_damaged_files(kind, place, damage):
    table, file = pl.DataFrame({"time": np.arange(20) / 2, "a": np.sin(np.arange(20))}), io.BytesIO()
    np.savez(file, **table.to_dict()) if kind == "npz" else getattr(table, f"write_{kind}")(file)
    data = bytearray(file.getvalue())
    place %= len(data)
    data[place : place + len(damage)] = damage
    check_recording_or_our_error(bytes(data))
