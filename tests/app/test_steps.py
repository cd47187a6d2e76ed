"""Steps of preparation, and what people type into the workbench's forms."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.app.fields import READING
from regimes.cli.main import run
from regimes.density.rescaling import rescale
from regimes.presentation.boundary_files import read_boundaries
from regimes.recording import prepare
from regimes.recording.changes import Changes
from regimes.steps import Step


def hourly(first, last):
    time = pl.datetime_range(datetime(*first), datetime(*last), "1h", eager=True)
    return regimes.Recording(np.arange(len(time)), time=time)


@pytest.mark.parametrize("name", ["Wind Speed", 'a "b", c', " x ", "with", "-x"])
def test_a_step_reads_back_from_its_text(name):
    step = Step.of("replace", name, ">", "5", "with", "missing")
    assert Step.parse(step.text).arguments == {"condition": prepare.Condition(name, ">", "5"), "value": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("outlier 6", "Did you mean 'outliers'"),
        ("drop HR >", "as in: drop HR > 220"),
        ("drop y > 1", "y > 1: There is no"),
    ],
)
def test_a_bad_step_is_explained(text, message, tmp_path, capsys):
    pl.DataFrame({"x": np.sin(np.arange(50))}).write_csv(tmp_path / "a.csv")
    assert run(["inspect", str(tmp_path / "a.csv"), "--prepare", text]) == 2
    assert message in capsys.readouterr().err


def test_a_step_that_would_not_fit_in_memory_is_refused_but_a_range_of_it_is_not(monkeypatch):
    monkeypatch.setattr("regimes.steps.MOST_VALUES", 4_000)
    recording = regimes.Recording(np.arange(9000.0))
    with pytest.raises(regimes.RegimesError, match="the limit is 4,000"):
        Step.parse("outliers 6").on(recording, {})
    assert Step.parse("rows 500 1500").on(recording, {}).n_rows == 1_000


@pytest.mark.parametrize(
    ("words", "reading", "first", "rows"),
    [
        ("03/04/2024 05/04/2024", {"date_order": "dmy"}, (4, 3, 0), 48),
        ("03/04/2024 03/05/2024", {"date_order": "mdy"}, (3, 4, 0), 24),
        ("02/03/2024 end", {}, (3, 2, 0), 1465),
        ("14:00 16:00", {}, (3, 1, 14), 2),
        ("22:00 6:00", {}, (3, 1, 22), 8),
        ("start 09:00", {}, (3, 1, 12), 21),
        ("12:00 13:00", {}, (3, 1, 12), 1),
    ],
)
def test_a_range_takes_dates_in_their_order_and_times_of_day(words, reading, first, rows):
    kept = Step.parse(f"times {words}").on(hourly((2024, 3, 1, 12), (2024, 5, 2)), reading)
    assert (kept.time[0], kept.n_rows) == (datetime(2024, *first), rows)


def test_a_range_takes_a_time_of_day_on_a_clock_without_dates():
    recording = regimes.Recording(np.arange(600.0), time=50400 + np.arange(600.0))
    assert prepare.time_range(recording, "13:00", "14:01:30").n_rows == 90


def test_a_filler_in_a_channel_that_is_nearly_always_0_is_an_outlier_and_its_real_values_are_not():
    values = np.zeros((2000, 3))
    values[100:140, 1], values[300:330, 2] = 1, np.linspace(0.2, 6, 30)
    values[1500] = 9999
    assert np.argwhere(prepare.outliers(regimes.Recording(values))).tolist() == [[1500, 0], [1500, 1], [1500, 2]]


def test_a_rescaled_channel_does_not_keep_a_unit_in_its_name():
    recording = regimes.read(pl.DataFrame({"hr (bpm)": np.sin(np.arange(50)), "gear (left)": np.cos(np.arange(50))}))
    assert rescale(recording).to_table().columns[0] == "hr (z-score)"
    assert rescale(rescale(recording), "minmax").channels[0] == "hr (0 to 1)"


@pytest.mark.parametrize(
    ("typed", "marks"),
    [
        ("-9999,0", ["-9999.0"]),
        ("-9999,65535", ["-9999", "65535"]),
        ("-9999, 0", ["-9999", "0"]),
        ("6553,5; ERR", ["6553.5", "ERR"]),
    ],
)
def test_a_decimal_comma_does_not_part_a_missing_mark(typed, marks):
    assert READING["na_values"].value_of(typed) == marks


def test_a_column_with_a_comma_can_be_named(tmp_path):
    lines = [f'"2024-03-21 13:{row:02}:00";{row % 2},0;{-9999 if row == 7 else row % 5},0' for row in range(30)]
    (tmp_path / "a.csv").write_text("\n".join(["Date Time, GMT+01:00;rain;temp", *lines]))
    typed = {"time": "Date Time, GMT+01:00", "na_values": "-9999,0"}
    recording = regimes.read(tmp_path / "a.csv", **{name: READING[name].value_of(text) for name, text in typed.items()})
    assert (recording.rate, np.isnan(recording.values).sum(0).tolist()) == (1 / 60, [0, 1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("start,stop\n0,900\n1000,2000\n", [0, 900, 1000, 2000]),
        ("Start;Stop;strength\n0;1000;\n1000;2000;0,5\n", [0, 1000, 2000]),
        ("start\n0.0\n1000.0\n", [0, 1000]),
        ("1000\n", [1000]),
        ("\ufeff300\r\n1000\r\n", [300, 1000]),
        ("start,stop\n0,1100\n1000,2000\n", "stops at 1100, and the next starts at 1000"),
        ("start\n0\n10.5\n", "10.5.* is no row number"),
        ("a,b\n1,2\n", "no column 'start'"),
    ],
)
def test_boundaries_are_read_as_people_save_them(text, expected, tmp_path):
    (path := tmp_path / "segments.csv").write_text(text, "utf-8")
    if isinstance(expected, str):
        with pytest.raises(regimes.RegimesError, match=expected):
            read_boundaries(path)
    else:
        assert read_boundaries(path) == [expected]


def test_changes_are_the_cells_that_a_step_takes_out():
    before = regimes.Recording([[1, np.nan], [9, 2], [3, 4], [8, 5]])
    replaced = Step.parse("replace x0 > 5 with 8").on(before, {})
    changes = Changes.between(before, replaced)
    assert (changes.dropped_rows, changes.changed_values, np.nansum(changes.lost.values)) == (0, 1, 9)
    changes = Changes.between(before, before.take(np.array([0, 1, 3])))
    assert (changes.dropped_rows, changes.changed_values, np.nansum(changes.lost.values)) == (1, 0, 7)


def test_rescaling_keeps_holes_and_drops_units():
    values = np.random.default_rng(0).exponential(size=(500, 2)) * [1, 50] + 1e6
    values[7, 0] = np.nan
    recording = regimes.Recording(values, units={"x0": "g"})
    low, high = np.nanmin(values, 0), np.nanmax(values, 0)
    twin = (values - np.nanmean(values, 0)) / np.nanstd(values, 0)
    np.testing.assert_allclose(rescale(recording).values, twin, atol=1e-5)
    np.testing.assert_allclose(rescale(recording, "minmax").values, (values - low) / (high - low), atol=1e-6)
    scores = rescale(recording, "robust")
    np.testing.assert_allclose(np.nanquantile(scores.values, [0.16, 0.5, 0.84], 0).T, [[-1, 0, 1]] * 2, atol=0.05)
    assert np.isnan(scores.values[7, 0])
    assert (scores.units, recording.units) == ({}, {"x0": "g"})
