import json
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.cli.main import run
from regimes.presentation.breakdowns.days import days_table
from regimes.presentation.breakdowns.differences import changed_spans
from regimes.presentation.breakdowns.power import power_table
from regimes.presentation.breakdowns.set_aside import set_aside_table, telling_values
from regimes.presentation.exports import file_stem
from regimes.presentation.summary import moment
from regimes.presentation.tables import episodes_table, time_spent_table
from regimes.results.finding import Finding
from regimes.results.regime import Episode, Regime


def finding_of(labels, recording):
    edges = np.flatnonzero(np.diff(labels, prepend=-2, append=-2))
    spans = list(pairwise(edges))
    found = [Regime(id, (), [Episode(*span) for span in spans if labels[span[0]] == id]) for id in range(3)]
    return Finding.of("auto", found, [recording])


@pytest.fixture(scope="module")
def plant():
    rng = np.random.default_rng(0)
    labels = np.repeat(rng.permutation(np.arange(60) % 4 - 1), rng.integers(20, 300, 60))
    start = datetime(2024, 3, 27, 15)
    time = pl.datetime_range(start, start + timedelta(days=40), "2m", time_zone="Europe/Lisbon", eager=True)
    status = np.where(rng.random(len(labels)) < 0.03, "FAULT", np.where(labels == 2, "STOP", "RUN"))
    columns = {"time": time[: len(labels)], "flow": 9 * labels + rng.standard_normal(len(labels)), "status": status}
    return pl.DataFrame(columns).with_columns(note=pl.int_range(pl.len()).cast(pl.String) + " words"), labels


@pytest.mark.parametrize("stream", [False, True])
def test_days_and_statuses_match_a_count_of_the_rows(plant, stream, tmp_path):
    table, labels = plant
    table.write_parquet(tmp_path / "plant.parquet")
    recording = regimes.read(tmp_path / "plant.parquet", stream=stream)
    finding = finding_of(labels, recording)
    rows = table.with_columns(regime=labels, day=pl.col("time").dt.date())
    stays = rows.group_by("day", "regime", stay=pl.col("regime").rle_id()).agg(
        pl.len(), pl.first("time"), last=pl.last("time")
    )
    twin = stays.group_by("day", "regime").agg(
        episodes=pl.len(),
        seconds=120 * pl.sum("len"),
        median_seconds=120 * pl.median("len"),
        longest_seconds=120 * pl.max("len"),
        first_time=pl.min("time"),
        last_time=pl.max("last"),
    )
    days = days_table(finding, [recording])
    assert sorted(days.select(twin.columns).rows()) == sorted(twin.rows())
    assert days.group_by("day").agg(pl.sum("share"))["share"].to_numpy() == pytest.approx(1)
    spent = time_spent_table(finding)
    assert spent["first_time"].to_list() == [rows.filter(regime=id)["time"].min() for id in (0, 1, 2, -1)]

    crossed = set_aside_table(finding, [recording])
    assert sorted(crossed["regime", "value", "rows"].rows()) == sorted(rows.group_by("regime", "status").len().rows())
    share = (rows.filter(regime=2)["status"] == "STOP").mean()
    assert telling_values(crossed)[2] == [("status", f"{share:.0%} STOP")]


def test_power_is_set_against_the_other_regimes():
    labels, rng = np.repeat([0, 1, 0, 1], 4000), np.random.default_rng(0)
    values = rng.standard_normal(len(labels)) + labels * np.sin(2 * np.pi * 10.5 * np.arange(len(labels)) / 200)
    recording = regimes.Recording(values, rate=200)
    table = power_table(finding_of(labels, recording), [recording])
    assert table["band"].to_list() == ["delta", "theta", "alpha", "beta", "gamma", "above 45 Hz"] * 2
    alpha = table.filter(regime=1, band="alpha").row(0, named=True)
    assert (alpha["power"], alpha["ratio"]) == pytest.approx((0.55, 11), rel=0.15)
    assert alpha["peak"] == pytest.approx(10.5, abs=0.1)


def test_the_command_and_python_give_the_same_tables(plant, tmp_path, capsys):
    plant[0].write_csv(path := tmp_path / "plant.csv")
    assert run(["find", str(path), "--out", str(tmp_path)]) == 0
    assert "% STOP, by the column status" in capsys.readouterr().out
    recording = regimes.read(path)
    model = regimes.RegimeFinder().fit(recording)
    tables = {"days": model.time_by_day, "power": model.band_power, "set_aside": model.against_set_aside}
    for name, table in tables.items():
        assert (tmp_path / f"{name}.csv").read_text() == table(recording).write_csv()
    later = recording.take(np.arange(5000, recording.n_rows))
    assert model.time_by_day(later, model.apply(later))["rows"].sum() == later.n_rows
    assert run(["find", str(path), str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["time_spent"][0]["first_time"].startswith("2024-03-2")


def test_days_need_dates():
    recording = regimes.Recording(np.arange(50.0), rate=1)
    with pytest.raises(regimes.RegimesError, match="needs dates"):
        days_table(finding_of(np.zeros(50, int), recording), [recording])


def test_many_seconds_read_as_a_clock():
    assert [moment(time, 60) for time in (12.5, 50400.0, 319200.0)] == ["12.5 s", "14:00:00", "3 d 16:40:00"]


def test_a_name_keeps_its_inner_dots():
    names = ["run.v2.csv", "2024.05.01.csv.gz", "log.gz", "pump 1.5"]
    assert list(map(file_stem, names)) == ["run.v2", "2024.05.01", "log", "pump 1.5"]


def test_several_recordings_keep_their_times_as_times():
    time = np.datetime64("2024-01-01", "ns") + np.arange(50) * np.timedelta64(1, "s")
    recording = regimes.Recording(np.arange(50.0), time=time)
    finding = Finding.of("auto", [Regime(0, (), [Episode(0, 50), Episode(0, 50, 1)])], [recording] * 2)
    assert episodes_table(finding)["start_time"].to_list() == [datetime(2024, 1, 1)] * 2


def test_changed_rows_do_not_depend_on_the_regimes_ids():
    before, recording = np.repeat([0, 1, -1, 2, 0], 20), regimes.Recording(np.arange(100.0))
    after = np.array([2, 0, 1, -1])[before]
    after[15:20], after[45:50], after[95:] = 0, 1, -1
    ((starts, stops),) = changed_spans(finding_of(before, recording), finding_of(after, recording))
    assert (starts.tolist(), stops.tolist()) == ([15, 45, 95], [20, 50, 100])
