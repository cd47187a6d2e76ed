from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import Recording, RegimesError
from regimes.recording import prepare
from regimes.recording.prepare import Condition

START = datetime(2024, 3, 21, 10)


@pytest.fixture
def recording():
    """100 rows a second apart, with a pause before row 60, from a table whose newest row is first."""
    table = pl.DataFrame(
        {
            "time": [START + timedelta(seconds=row + 600 * (row >= 60)) for row in range(100)],
            "a": np.where(np.arange(100) == 30, 500, np.sin(np.arange(100))),
            "b": [None if row == 7 else row % 10 for row in range(100)],
            "who": ["ann"] * 50 + ["bo"] * 50,
        }
    )
    return regimes.read(table.reverse())


def test_channels_can_be_chosen_again(recording):
    chosen = prepare.choose_channels(recording, ["b"])
    assert (chosen.channels, chosen.set_aside["a"]) == (("b",), "not chosen")
    assert_array_equal(prepare.choose_channels(chosen, ["a", "b"]).values, recording.values)
    assert "a" not in recording.set_aside


def test_a_row_range_keeps_gaps_times_and_source_rows(recording):
    part = prepare.row_range(recording, 50, 70)
    assert (part.n_rows, part.gaps.tolist(), part.source_rows[0]) == (20, [10], 49)
    assert part.time[0] == START + timedelta(seconds=50)
    assert part.column("who").to_list() == ["bo"] * 20


@pytest.mark.parametrize(
    ("start", "stop"),
    [
        ("10s", "20s"),
        (timedelta(seconds=10), "2024-03-21 10:00:20"),
        (START + timedelta(seconds=10), "21/03/2024 10:00:20"),
    ],
)
def test_a_time_range(recording, start, stop):
    assert_array_equal(prepare.time_range(recording, start, stop).values, recording.values[10:20])


def test_time_ranges_of_other_clocks():
    values = np.arange(10.0)
    assert prepare.time_range(Recording(values, rate=2), 1.5).time.to_list()[:2] == [1.5, 2]
    zoned = Recording(
        values, time=pl.Series([START + timedelta(hours=hour) for hour in range(10)]).dt.replace_time_zone("CET")
    )
    assert prepare.time_range(zoned, stop="2024-03-21 12:00").n_rows == 2
    assert prepare.time_range(zoned, stop=datetime(2024, 3, 21, 12, tzinfo=UTC)).n_rows == 3
    with pytest.raises(RegimesError, match="no clock"):
        prepare.time_range(Recording(values), "1s")


def test_outliers(recording):
    assert np.argwhere(prepare.outliers(recording)).tolist() == [[30, 0]]
    assert np.isnan(prepare.drop_outliers(recording).values[30, 0])
    assert prepare.drop_outliers(recording, whole_rows=True).gaps.tolist() == [30, 59]
    assert not prepare.outliers(recording, channels=["b"]).any()
    assert recording.values[30, 0] == 500


@pytest.mark.parametrize(
    ("condition", "dropped"),
    [
        (("b", ">", 8), 10),
        (("b", "!=", "3"), 89),
        (("b", "missing"), 1),
        (("who", "==", "ann"), 50),
        (("a", "<", -5), 0),
    ],
)
def test_dropping_by_a_condition(recording, condition, dropped):
    rest = prepare.drop_where(recording, Condition(*condition))
    assert rest.n_rows == 100 - dropped
    rows = 99 - rest.source_rows
    assert_array_equal(rest.values, recording.values[rows])
    assert rest.gaps.tolist() == [at for at in range(1, len(rows)) if rows[at] - rows[at - 1] > 1 or rows[at] == 60]


def test_replacing_by_a_condition(recording):
    assert prepare.replace_where(recording, Condition("a", ">", 100), 0).values[30].tolist() == [0, 0]
    blanked = prepare.replace_where(recording, Condition("who", "==", "bo"), channels=["a"])
    assert np.isnan(blanked.values).sum(axis=0).tolist() == [50, 1]
    assert recording.values[30, 0] == 500


@pytest.mark.parametrize(
    ("condition", "cause"),
    [(("a", "in", 1), "operator"), (("a", ">", "__import__('os')"), "not one"), (("who", ">", 1), "== or"),
     (("bb", ">", 1), "Did you mean 'b'"), (("a", "<", 1e9), "no rows")],
)  # fmt: skip
def test_bad_conditions(recording, condition, cause):
    with pytest.raises(RegimesError, match=cause):
        prepare.drop_where(recording, Condition(*condition))


def test_an_export_reads_back_the_same(recording):
    in_milliseconds = regimes.read({"t (ms)": [0, 20, 40, 60, 80], "a": [1, 3, 2, 5, 1]})
    for original in (recording, in_milliseconds):
        again = regimes.read(original.to_table().write_csv().encode())
        assert_array_equal(again.values, original.values)
        assert (again.time.to_list(), again.gaps.tolist()) == (original.time.to_list(), original.gaps.tolist())
