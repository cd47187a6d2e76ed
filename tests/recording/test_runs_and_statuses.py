"""A recording for each engine, person or trial, and status columns as channels."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import RegimesError
from regimes.recording import as_recording, as_recordings

LENGTHS = {"7": 40, "2": 5, "11": 60}
VALUES = np.random.default_rng(0).normal(size=(105, 2)).round(3)
FLEET = pl.DataFrame(
    {
        "engine": np.repeat([7, 2, 11], list(LENGTHS.values())),
        "cycle": np.concatenate([np.arange(length) + 1 for length in LENGTHS.values()]),
        "a": VALUES[:, 0],
        "b": np.where(np.arange(105) < 40, 0, VALUES[:, 1]),
        "dead": np.ones(105),
    }
)


def read(table, **options):
    return regimes.read(table.write_csv().encode(), **options)


@pytest.mark.parametrize("table", [FLEET, FLEET.sort("cycle", maintain_order=True)], ids=["in blocks", "in turns"])
def test_a_recording_for_each_value_with_the_same_channels(table):
    recordings = read(table, by="engine")
    assert [(each.name, each.n_rows) for each in recordings] == [(f"engine {k}", n) for k, n in LENGTHS.items()]
    for recording, engine in zip(recordings, LENGTHS, strict=True):
        assert recording.channels == ("a", "b")
        assert_array_equal(recording.values, FLEET.filter(engine=int(engine))["a", "b"])
        assert_array_equal(recording.values, table[recording.source_rows]["a", "b"])
        assert recording.first_line == 2


def test_each_run_has_its_own_clock_and_all_share_the_order_of_dates():
    days = {7: datetime(2024, 3, 4), 2: datetime(2024, 3, 4), 11: datetime(2024, 3, 21)}
    stamps = [days[engine] + timedelta(seconds=2 * cycle) for engine, cycle in FLEET["engine", "cycle"].rows()]
    recordings = read(FLEET.with_columns(time=pl.Series(stamps).dt.to_string("%m/%d/%Y %T")), by="engine")
    assert [time for each in recordings for time in each.time] == stamps
    assert {(each.rate, len(each.gaps)) for each in recordings} == {(0.5, 0)}


def test_two_columns_name_a_run_and_rows_without_one_are_counted():
    table = FLEET.with_columns(site=pl.when(pl.col("cycle") > 20).then(pl.lit("b")).otherwise(pl.lit("a")))
    assert [each.name for each in read(table, by="engine,site")][:2] == ["engine site 7 a", "engine site 7 b"]
    holed = read(FLEET.with_columns(engine=pl.when(pl.col("cycle") != 3).then("engine")), by="engine")
    assert [each.n_rows for each in holed] == [39, 4, 59]
    assert holed[0].notes == ("3 row(s) have no engine, and are left out.",)


def test_a_long_table_for_each_run():
    timed = FLEET.select("engine", "a", "b", pl.col("cycle").alias("time (s)"))
    long = timed.unpivot(index=["engine", "time (s)"]).sort("engine", "time (s)", maintain_order=True)
    recordings = read(long.filter(pl.col("engine") != 2), by="engine")
    assert [(each.channels, each.n_rows) for each in recordings] == [(("a", "b"), 40), (("a", "b"), 60)]


def test_a_column_of_measurements_names_no_runs():
    with pytest.raises(RegimesError, match="a has too many values"):
        read(FLEET, by="a")
    with pytest.raises(RegimesError, match="Did you mean 'engine'"):
        read(FLEET, by="engin")


def test_by_is_suggested_where_a_counter_starts_again_with_a_column():
    long = FLEET.filter(pl.col("engine") != 2)
    assert "engine seems to number runs, as cycle starts again" in read(long).notes[0]
    assert "--by" in read(long.rename({"cycle": "time (s)"})).notes[0]
    assert not read(long.drop("cycle")).notes
    hours = pl.int_range(100, eager=True)
    assert not read(long.select(year=2024, month=3, day=hours // 24 + 1, hour=hours % 24, a="a")).notes
    assert not read(long.drop("engine")).notes


STATES = np.array(["RUN", "STOP", "RUN ", "NA", "None"] * 21)
PUMP = FLEET.select("a", state=pl.Series(STATES))


@pytest.mark.parametrize("source", [PUMP, PUMP.write_csv().encode(), PUMP.cast({"state": pl.Categorical})])
def test_a_status_gives_a_channel_for_each_value(source):
    recording = regimes.read(source, channels="state,a")
    assert recording.channels == ("state=None", "state=RUN", "state=STOP", "a")
    assert_array_equal(recording.values[:5, :3], [[0, 1, 0], [0, 0, 1], [0, 1, 0], [np.nan] * 3, [1, 0, 0]])
    assert recording.units["state=RUN"] == "share"
    assert_array_equal(regimes.read(source).select(["state", "a"]).values, recording.values)


def test_a_models_status_channels_are_found_in_data_that_lacks_a_value():
    channels = ["state=FAULT", "state=STOP", "a"]
    for recording in (read(PUMP, channels=channels), as_recording(PUMP, channels)):
        assert_array_equal(recording.values[:2, :2], [[0, 0], [0, 1]])
    other = PUMP.with_columns(pl.col("state").replace("STOP", "FAULT"))
    both = as_recordings([read(table, channels="state") for table in (PUMP, other)])
    assert {each.channels for each in both} == {("state=None", "state=RUN", "state=STOP", "state=FAULT")}


def test_free_text_is_no_status():
    with pytest.raises(RegimesError, match="nor a status with 1 to 32 values"):
        read(FLEET.with_columns(remark=pl.format("row {}", "cycle")), channels="remark")


def test_a_pace_is_a_channel_in_seconds_when_it_is_named():
    recording = regimes.read(b"time,pace\n0,5:50\n1,4:10\n2,6:00\n3,5:00\n4,5:30\n5,4:40\n", channels="pace")
    assert recording.values[:3, 0].tolist() == [350, 250, 360]
