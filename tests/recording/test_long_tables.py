"""Tables with a row for each time and sensor."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import RegimesError

TIMES = [datetime(2024, 3, 21) + timedelta(minutes=step) for step in range(40)]
WIDE = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), ["temp", "rh", "co2"]).with_columns(
    time=pl.Series(TIMES)
)
BLOCKS = WIDE.unpivot(index="time", variable_name="what")
TURNS = BLOCKS.sort("time", maintain_order=True)


def read(table, **options):
    return regimes.read(table.write_csv().encode(), **options)


@pytest.mark.parametrize(("table", "step"), [(BLOCKS, 1), (TURNS, 3)])
def test_a_long_table_reads_as_the_wide_one(table, step):
    recording = read(table)
    assert recording.channels == ("temp", "rh", "co2")
    assert_array_equal(recording.values, WIDE.drop("time"))
    assert recording.time.to_list() == TIMES
    assert_array_equal(recording.source_rows, np.arange(40) * step)
    assert "what names 3 series" in recording.notes[0]


@pytest.mark.parametrize("table", [BLOCKS, TURNS, TURNS.reverse()])
def test_absent_rows_are_missing_values(table):
    recording = read(table.filter((pl.col("what") != "temp") | (pl.col("time").dt.minute() % 4 != 1)))
    expected = WIDE.with_columns(temp=pl.when(pl.col("time").dt.minute() % 4 != 1).then("temp"))
    assert_array_equal(recording.values, expected[list(recording.channels)])


def test_a_time_that_a_series_has_twice_loses_no_value():
    recording = read(pl.concat([TURNS, TURNS[-1].with_columns(value=99.0)]))
    assert_array_equal(recording.values[-2:, 2], [WIDE["co2"][-1], 99])


def test_devices_with_several_columns():
    both = pl.concat([WIDE.with_columns(device_id=1), WIDE.with_columns(-pl.exclude("time"), device_id=2)])
    recording = read(both.sort("time", "device_id"), channels="device_id 2 rh,device_id 1 temp")
    assert_array_equal(recording.values, WIDE.select(-pl.col("rh"), "temp"))


def test_two_columns_name_a_series():
    both = pl.concat([BLOCKS.with_columns(room=pl.lit(room)) for room in ("hall", "lab")])
    assert read(both).channels[2:4] == ("co2 hall", "temp lab")


def test_series_with_their_own_times_are_asked_about():
    table = TURNS.rename({"what": "sensor"}).with_columns(pl.col("time") + pl.duration(seconds=pl.int_range(120) % 3))
    with pytest.raises(RegimesError, match=r"named in 'sensor'.*--series"):
        read(table.with_columns(pl.col("value") + 20 * (pl.col("sensor") == "rh")))
    assert read(table, series="none").channels == ("value",)
    assert_array_equal(read(table, series="sensor").values[2::3], WIDE.drop("time"))


@pytest.mark.parametrize(
    "columns",
    [
        {"site": np.random.default_rng(1).choice(["north", "south"], 40)},
        {"day": [f"d{step % 7}" for step in range(40)]},
        {"time": np.arange(40) % 10 / 10, "trial": np.repeat(list("abcd"), 10)},
        {"time": [TIMES[step // 4] for step in range(40)], "activity": np.repeat(["sit", "walk"], 20)},
    ],
)
def test_labels_and_trials_are_no_series(columns):
    table = WIDE.with_columns(pl.Series(name, values) for name, values in columns.items())
    assert_array_equal(read(table).values, WIDE.drop("time"))


@pytest.mark.parametrize("name", ["time", "value"])
def test_series_needs_the_column_of_names(name):
    with pytest.raises(RegimesError, match="takes the column with the names"):
        read(TURNS, series=name)
