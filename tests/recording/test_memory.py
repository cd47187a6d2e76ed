"""Arrays and tables in memory, and the `Recording` itself."""

from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import Recording, RegimesError
from regimes.recording import as_recording, as_recordings

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 3))
ROWS = np.arange(600.0)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.mark.parametrize("array", [X, X.astype("f4"), np.asfortranarray(X), X[::-2, ::2]])
def test_float_arrays_are_not_copied(array):
    assert np.shares_memory(as_recording(array).values, array)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", ">i4", "i8", "u8", "f2", ">f8", "g", "O"])
def test_any_numeric_type(dtype):
    array = (np.abs(X) * 2).astype(int).astype(dtype)
    assert_array_equal(as_recording(array).values, array.astype(float))


def test_infinities_and_masks_are_missing_and_the_input_stays():
    array = X.copy()
    array[[3, 599], [0, 2]] = np.inf, -np.inf
    before = array.copy()
    for data in (array, np.ma.masked_invalid(array), pd.DataFrame(array), pl.DataFrame(array)):
        assert np.argwhere(np.isnan(as_recording(data).values)).tolist() == [[3, 0], [599, 2]]
    assert_array_equal(array, before)


@pytest.mark.parametrize(("dtype", "base"), [("i8", 2**62), ("i8", -(2**62)), ("u8", 2**64 - 100), ("i4", 2**31 - 100)])
def test_large_integers_keep_their_precision(dtype, base):
    small = RANDOM.integers(0, 9, 50)
    array = np.array([base + int(value) for value in small], dtype=dtype)
    for data in (array, pl.DataFrame({"a": array})):
        assert_array_equal(np.diff(as_recording(data).values[:, 0]), np.diff(small))


COLUMNS = {
    "dead": (ROWS * np.nan, "empty"),
    "flat": (np.where(ROWS % 7, 3.0, np.nan), "constant"),
    "counter": (ROWS, "a counter"),
    "countdown": (-ROWS / 7, "a counter"),
    "counter with a skip": (ROWS + 50 * (ROWS > 300), "a counter"),
    "byte counter": (ROWS % 256, "a counter"),
    "noisy ramp": (ROWS + 0.1 * X[:, 0], None),
    "step": (1.0 * (ROWS > 300), None),
    "staircase": (ROWS // 100, None),
    "one spike": (1.0 * (ROWS == 301), None),
    "sawtooth": (ROWS % 50, None),
    "meter": (np.cumsum(np.abs(X[:, 0])), None),
}


@pytest.mark.parametrize(("column", "reason"), COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1000, 1e9), (1e-9, 0)])
def test_screening_in_any_unit(column, reason, unit, offset):
    recording = as_recording(np.c_[column, X] * unit + offset)
    assert recording.set_aside.get("x0") == reason
    assert len(recording.channels) == (3 if reason else 4)
    assert recording.time is None


@pytest.mark.parametrize(
    "table",
    [FRAME, FRAME.astype("Float64"), FRAME.astype(object), FRAME.astype("float64[pyarrow]"), pl.from_pandas(FRAME),
     pl.from_pandas(FRAME).lazy(), pa.table(FRAME), FRAME.to_dict("list"), FRAME.to_records(index=False)],
)  # fmt: skip
def test_tables(table):
    recording = as_recording(table)
    assert recording.channels == ("a", "b", "c")
    assert_array_equal(recording.values, X)


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-03-31", periods=600, freq="min"),
        pd.date_range("2024-03-31", periods=600, freq="min", tz="Europe/Berlin", unit="s"),
        pd.date_range("2024-03-31T00:00-03:00", periods=600, freq="min"),
        pd.period_range("2024-03-31", periods=600, freq="min"),
        pd.timedelta_range(0, periods=600, freq="min"),
        pd.Index(ROWS * 60),
        pd.Index(np.arange(600) * 60, name="time"),
    ],
)
def test_the_index_of_pandas_is_the_time(index):
    recording = as_recording(FRAME.set_axis(index))
    assert (recording.rate, recording.channels) == (1 / 60, ("a", "b", "c"))
    if isinstance(index, pd.DatetimeIndex):
        assert recording.time[-1].isoformat() == index[-1].isoformat()


def test_odd_pandas_columns():
    frame = pd.DataFrame(
        {"n": pd.array([1, None, 3], "Int64"), "o": [1.5, "oops", 2], "k": pd.Categorical(["u", "v", "u"])}
    )
    recording = as_recording(pd.concat([frame, frame[["n"]]], axis=1).set_axis(["p", "q", "r"]))
    assert recording.channels == ("n", "o", "n_2")
    assert_array_equal(recording.values[1], [np.nan] * 3)
    assert recording.set_aside == {"index": "row names", "k": "text"}
    assert as_recording(FRAME["b"]).channels == ("b",)


def test_read_takes_options_for_tables_and_arrays():
    assert regimes.read(X, rate=50, exclude="x1").channels == ("x0", "x2")
    assert regimes.read(FRAME.assign(k=ROWS / 4), time="k").rate == 4


def test_columns_that_were_set_aside_can_be_had():
    table = pl.DataFrame({"t": [3.0, 2, 1, 0], "a": [1, 5, 2, 4], "flat": [7] * 4, "truth": list("wxyz")})
    recording = as_recording(table)
    assert recording.column("truth").to_list() == list("zyxw")
    assert_array_equal(as_recording(table, ["flat", "a"]).values, [[7, 4], [7, 2], [7, 5], [7, 1]])
    assert "flat" not in recording.select(["flat"]).set_aside
    assert as_recording(np.ones((5, 2)), ["x1"]).values.shape == (5, 1)
    with pytest.raises(RegimesError, match="Did you mean 'flat'"):
        recording.select(["flt"])
    assert recording.select(["truth"]).channels == ("truth=w", "truth=x", "truth=y", "truth=z")


def test_several_recordings_share_channels_by_name():
    first = FRAME.assign(here=X[:, 0], level=1, flat=0, quiet=0, n=ROWS)
    second = FRAME[["c", "b", "a"]].assign(level=2, flat=0, quiet=X[:, 1], n=ROWS + 600)
    one, two = as_recordings([first, second])
    assert one.channels == two.channels == ("a", "b", "c", "level", "quiet")
    assert_array_equal(two.values[:, :3], X)
    assert one.set_aside == {"here": "missing from recording 1", "flat": "constant", "n": "a counter"}
    assert as_recordings([np.zeros(9), np.ones(9)])[1].channels == ("x0",)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([X, X[:, :2]], "3 column.*recording 1 has 2"),
        ([FRAME[["a"]], FRAME[["b"]]], "'a' is missing from recording 1"),
        ([Recording(X, rate=50, name="p"), Recording(X, rate=100, name="q")], "p has 50 rows a second and q has 100"),
    ],
)
def test_recordings_that_do_not_match(parts, cause):
    with pytest.raises(RegimesError, match=cause):
        as_recordings(parts)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros((2, 3, 4)), "shape"),
        (np.zeros((0, 3)), "empty"),
        (X * 1j, "Complex"),
        ([[1, 2], [3]], "rows × channels"),
        ("ride.csv", "regimes.read"),
        (np.ones((9, 2)), "'x0' is constant"),
        (pl.DataFrame(), "no rows"),
    ],
)
def test_what_is_no_recording(data, cause):
    with pytest.raises(RegimesError, match=cause):
        as_recording(data)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"channels": ["a"]}, "1 channel names for 3"),
        ({"channels": ["a", "b", "a"]}, "'a' is given twice"),
        ({"time": [1, 2]}, "2 entries for 600"),
        ({"time": -ROWS}, "steps back at row 1"),
        ({"time": ROWS * np.nan}, "missing entries"),
        ({"time": ["x"] * 600}, "date-times or seconds"),
        ({"rate": 0}, "rate"),
        ({"gaps": [600]}, "from 1 to 599"),
        ({"source_rows": np.arange(3)}, "source_rows"),
    ],
)
def test_a_recording_built_directly_is_checked(arguments, cause):
    with pytest.raises(RegimesError, match=cause):
        Recording(X, **arguments)


def test_a_recording_built_directly_finds_its_rate_and_gaps():
    time = np.datetime64("2024-01-01T00:00:00") + (np.arange(600) + 100 * (ROWS >= 200))
    recording = Recording(X.tolist(), np.array(["a", "b", "c"]), time=time)
    assert (recording.rate, recording.gaps.tolist()) == (1, [200])
    assert recording.time_at(np.array([1]))[0] == datetime(2024, 1, 1, 0, 0, 1)
    assert recording.seconds_at(np.array([199, 200])).tolist() == [199, 300]
