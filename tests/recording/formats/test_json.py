"""JSON and JSON lines."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regimes
from regimes import RegimesError

X = np.random.default_rng(0).normal(size=(40, 2)).round(4)
FRAME = pd.DataFrame(X, pd.date_range("2024-03-21", periods=40, freq="2s", tz="UTC"), ["a", "b"])
RECORDS = [{"t": str(stamp), "a": a, "b": b} for stamp, (a, b) in zip(FRAME.index, X.tolist(), strict=True)]


def read(document, **options):
    return regimes.read(json.dumps(document).encode(), **options)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("indent", [None, 2])
def test_each_way_in_which_pandas_writes(orient, indent):
    recording = regimes.read(FRAME.to_json(orient=orient, indent=indent, date_format="iso").encode())
    assert (recording.channels, recording.time.to_list()) == (("a", "b"), list(FRAME.index))
    assert_allclose(recording.values, X)


@pytest.mark.parametrize(
    "document",
    [
        {"device": {"id": 7, "tags": ["x", "y"]}, "errors": [{"code": 1}], "result": {"rows": RECORDS}},
        {"time": [each["t"] for each in RECORDS], "a": X[:, 0].tolist(), "b": X[:, 1].tolist()},
        {"sample_rate": 0.5, "columns": ["a", "b"], "data": X.tolist()},
        {"fs": 0.5, "names": ["a", "b"], "data": X.T.tolist()},
        {"dt": 2, "signals": [{"name": name, "values": X[:, at].tolist()} for at, name in enumerate("ab")]},
        {"results": [{"series": [{"columns": ["time", "a", "b"], "values": [[*each.values()] for each in RECORDS]}]}]},
    ],
    ids=["wrapped records", "columns", "rows", "channels × rows", "signals", "a query's answer"],
)
def test_the_table_is_found_in_the_document(document):
    recording = read(document)
    assert (recording.channels, recording.rate) == (("a", "b"), 0.5)
    assert_array_equal(recording.values, X)


def test_nested_absent_and_mixed_fields():
    records = [{"ms": 10 * at, "imu": {"acc": row}, "temp": str(row[0])} for at, row in enumerate(X.tolist())]
    records[1]["imu"], records[2]["temp"], records[3]["imu"]["acc"] = None, 5, [float("nan"), 1]
    del records[4]["temp"]
    recording = read(records)
    assert (recording.channels, recording.rate) == (("imu.acc.0", "imu.acc.1", "temp"), 100)
    assert np.argwhere(np.isnan(recording.values)).tolist() == [[1, 0], [1, 1], [3, 0], [4, 2]]
    assert recording.values[2, 2] == 5


def test_several_lists_are_asked_about():
    document = {"acc": RECORDS, "gyro": RECORDS[:30]}
    with pytest.raises(RegimesError, match=r"acc \(40 records\), gyro \(30 records\).*--variable"):
        read(document)
    assert read(document, variable="gyro").n_rows == 30
    with pytest.raises(RegimesError, match="Did you mean 'gyro'"):
        read(document, variable="gyra")


def test_json_lines_with_a_last_line_cut_short():
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))
    recording = regimes.read(lines[:-9].encode())
    assert_array_equal(recording.values, X[:-1])
    assert "line 79" in recording.notes[0]
    with pytest.raises(RegimesError, match="Many lines are no JSON records, the first of them line 3"):
        regimes.read(b'{"a": 1}\n{"a": 2}\n' + b"1,2\n" * 9)


def test_json_in_utf16():
    for text in (json.dumps(RECORDS), "\n".join(map(json.dumps, RECORDS))):
        assert_array_equal(regimes.read(text.encode("utf-16")).values, X)


def test_a_line_of_json_above_a_table_is_a_preamble():
    assert regimes.read(b'{"device": "x"}\n' + FRAME.to_csv().encode()).channels == ("a", "b")


@pytest.mark.parametrize("depth", [40, 100_000])
def test_nesting_is_limited(depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    for text in (deep, f"[{deep}]", f"{deep}\n{deep}\n", '{"a":' + "[" * depth + "]" * depth + "}"):
        with pytest.raises(RegimesError, match="nested over 32 levels"):
            regimes.read(text.encode())
