"""Seeded properties: any dialect reads back the same, and any bytes give a recording or our own error."""

import contextlib
import csv
import gzip
import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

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
    stamps = None
    if spelling := pick(None, "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S"):
        stamps = [datetime(2023, 12, 31, 23, 50) + timedelta(seconds=30 * row) for row in range(len(rows))]
        place = pick(0, len(names))
        for row, cell in zip([*header, *rows], [*["when", ""][: len(header)], *stamps], strict=True):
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
    return pick(bytes, gzip.compress)(data), tuple(names), values, stamps


@QUICK
@given(exports())
def test_any_dialect_reads_back_the_same(export):
    data, names, values, stamps = export
    recording = regimes.read(data)
    assert recording.channels == names
    assert_array_equal(recording.values, values)
    assert stamps == (None if recording.time is None else recording.time.to_list())


def check_recording_or_our_error(data):
    with contextlib.suppress(regimes.RegimesError):
        recording = regimes.read(data)
        assert recording.values.shape == (overview(recording)["rows"], len(recording.channels))
        assert not np.isinf(recording.values).any()
        seconds = recording.seconds_at(np.arange(recording.n_rows))
        assert seconds is None or (np.diff(seconds) >= 0).all()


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
