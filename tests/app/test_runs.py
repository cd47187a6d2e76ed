"""From forms to runs, and from runs to the command and the Python that repeat them."""

import shlex
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.app import recipe
from regimes.app.data import Data, Source
from regimes.app.downloads import files_of
from regimes.app.entries import Entries
from regimes.app.fields import READING
from regimes.app.history import Event, History
from regimes.app.methods import METHODS
from regimes.app.runs import Run
from regimes.app.steps import step_in
from regimes.cli.main import run as run_command
from regimes.cli.reading import Reading
from regimes.density.rescaling import rescale
from regimes.presentation.recording_files import write_recording
from regimes.recording.changes import Changes

TABLES = {"find": "episodes.csv", "segment": "segments.csv", "drift": "weights.csv"}


def entries(**fields):
    return Entries({name: value if isinstance(value, list) else [value] for name, value in fields.items()})


@pytest.fixture
def data(tmp_path, monkeypatch):
    values = regimes.simulate.planted(4, 2, 6, regime_channels=(4, 4), one_off_share=0, seed=2).recording.values
    table = pl.DataFrame(values.round(3), schema=["HR", "a, b", "it's $HOME", "-x"])
    table.with_columns(time=np.arange(len(values)) / 10).write_csv(tmp_path / "-my ride.csv")
    monkeypatch.chdir(tmp_path)
    return Data.of(Source(Path("-my ride.csv"), "-my ride.csv", {"na_values": ["-9999", "65535"]}))


def assert_repeated(run):
    table = TABLES[run.method.kind]
    for name, write in files_of(run).items():
        write(Path(name))
    lines = [line for line in recipe.command(run).splitlines() if not line.startswith("#")]
    assert [run_command(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)
    assert Path("out", table).read_text() == Path(table).read_text()
    exec(recipe.python(run), names := {})
    assert repr(names["model"]) == repr(run.model)
    np.testing.assert_array_equal(names["recording"].values, run.data.recording.values)


@pytest.mark.parametrize(
    ("kind", "key", "fields"),
    [
        ("find", "auto", {"min_duration": "5s", "n_regimes": "2"}),
        ("find", "biclusts", {"delta": "0.05", "addition": "no", "threshold": "0.75"}),
        ("find", "as-published", {"window": "90", "jump": "30", "addition": "yes", "delta": "0.5"}),
        ("find", "cheng-church", {"scaling": "zscore", "max_regimes": "2"}),
        ("find", "xmotifs", {"levels": "3"}),
        ("find", "plaid", {"segments": "yes"}),
        ("find", "bimax", {"min_rows": "50"}),
        ("find", "quest", {"random_state": "3"}),
        ("segment", "auto", {}),
        ("segment", "scan", {"own_channel": ["-x", "HR"], "own_setting": ["window", "jump"], "own_value": ["9s", ""]}),
        ("drift", "auto", {"reference": "20s", "n_sources": "2"}),
        ("drift", "uofc", {"n_sources": "2", "window": "100"}),
    ],
)
def test_the_command_and_the_python_repeat_a_run(data, kind, key, fields):
    method = METHODS[kind][key]
    assert_repeated(Run.of(data, method, method.settings_in(entries(**fields))))


@pytest.mark.parametrize(
    "fields",
    [
        {"step": "channels", "channel": ["a, b", "-x"]},
        {"step": "channels", "channel": ["a, b"]},
        {"step": "range", "unit": "time", "start": "20", "stop": "4min"},
        {"step": "range", "unit": "rows", "stop": "2000"},
        {"step": "scaling", "scaling": "robust"},
        {"step": "outliers", "spreads": "2", "what": "values"},
        {"step": "replace", "column": "HR", "operator": "<", "value": "0", "replacement": "0"},
        {"step": "drop", "column": "time", "operator": ">=", "value": "200"},
    ],
)
def test_they_repeat_a_preparation_too(data, fields):
    prepared = data.after(step_in(entries(**fields)))
    assert not np.array_equal(prepared.recording.values, data.recording.values)
    write_recording(prepared.recording, Path(prepared.export_name))
    run = Run.of(prepared, METHODS["find"]["auto"], {})
    exec(recipe.python(run), names := {})
    np.testing.assert_array_equal(names["recording"].values, prepared.recording.values)
    assert run_command(shlex.split(recipe.command(run).splitlines()[-1])[1:]) == 0
    assert pl.read_csv("out/episodes.csv")["regime", "start", "stop"].equals(
        run.model.episodes_["regime", "start", "stop"]
    )


def test_a_name_with_control_characters_reaches_the_shell_as_it_is(data):
    run = Run.of(
        Data(Source(Path(), name := "a\x1b[2J\nb $(c).csv"), data.recording, {}), METHODS["segment"]["auto"], {}
    )
    command = recipe.command(run)
    assert command.isprintable()
    echoed = subprocess.run(
        ["bash", "-c", f'regimes() {{ printf %s "$2"; }}; {command}'], capture_output=True, text=True
    )
    assert echoed.stdout == name


def test_the_forms_offer_every_setting():
    for method in (method for methods in METHODS.values() for method in methods.values()):
        offered = {name for each in METHODS[method.kind].values() for name in each.fields}
        assert set(method.defaults) - offered <= {"method", "per_channel", "boundaries"}, method.title
    assert set(READING) == set(vars(Reading())) - {"stream", "scheduler"}


def test_edits_leave_earlier_results_as_they_were(data):
    run = Run.of(data, METHODS["find"]["auto"], {})
    first = run.model
    run.rename(0, "rest")
    merged = run.merged(0, 1)
    assert [[each.name for each in model.regimes_] for model in (first, run.model)] == [[None, None], ["rest", None]]
    assert len(merged.finding.regimes) == 1
    run.recut(1)
    assert (len(run.finding.regimes), len(first.regimes_)) == (1, 2)
    run.recut(2)
    assert run.finding.regimes[0].name == "rest"


def test_the_finders_run_spares_the_segmenters_whatever_was_done_to_it_since(data):
    method, settings = METHODS["segment"]["auto"], {"min_duration": "5s"}
    run = Run.of(data, METHODS["find"]["auto"], settings).merged(0, 1)
    run.recut(1)
    assert run.spares(method, {}) is run.spares(METHODS["segment"]["scan"], settings) is None
    for each, folder in ((run.spares(method, settings), "spared"), (Run.of(data, method, settings), "fitted")):
        for name, write in files_of(each).items():
            write(Path(f"{folder}-{name}"))
    for name in ("segments.csv", "scores.csv"):
        assert Path(f"spared-{name}").read_text() == Path(f"fitted-{name}").read_text()


def test_going_on_from_an_earlier_event_drops_nothing(data):
    shorter = data.after(step_in(entries(step="range", unit="rows", stop="2000")))
    first, second, third = (Run(each, METHODS["find"]["auto"], {}, {}) for each in (data, data, data))
    history = History()
    for event in (Event(data), Event(data, first), Event(data, second), Event(shorter)):
        history = history.plus(event)
    assert [history.at(position).shown("find") for position in range(4)] == [first, first, second, None]
    assert (history.precedent("find"), history.shown("drift")) == (second, None)
    later = history.at(1).plus(Event(data, third))
    assert (later.events[:4], later.shown("find"), later.at(3).data) == (history.events, third, shorter)


def test_a_step_that_would_not_fit_in_memory_is_refused_but_a_range_of_it_is_not(data, monkeypatch):
    monkeypatch.setattr("regimes.app.steps.MOST_VALUES", 4_000)
    with pytest.raises(regimes.RegimesError, match="the limit is 4,000"):
        data.after(step_in(entries(step="outliers")))
    assert data.after(step_in(entries(step="range", unit="rows", start="500", stop="1500"))).recording.n_rows == 1_000


def test_changes_are_the_cells_that_a_step_takes_out():
    before = regimes.Recording([[1, np.nan], [9, 2], [3, 4], [8, 5]])
    replaced = step_in(entries(step="replace", column="x0", operator=">", value="5", replacement="8")).on(before)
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
