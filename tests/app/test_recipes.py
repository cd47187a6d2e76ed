"""Recipes: the command and the Python give the page's downloads, and the workspace keeps what was done."""

import asyncio
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.app.entries import Entries
from regimes.app.fields import READING
from regimes.app.methods import METHODS
from regimes.app.recipes import scripts
from regimes.app.recipes.downloads import files_of
from regimes.app.recipes.recipe import Analysis, DataRecipe, Edit, InputFile, MarkedRows
from regimes.app.recipes.results import Results
from regimes.app.step_forms import step_in
from regimes.app.workspace import Change, Workspace
from regimes.cli.main import run
from regimes.cli.reading import ReadingOptions
from regimes.presentation.drift_tables import weights_table
from regimes.presentation.tables import episodes_table, segments_table
from regimes.presentation.text import write_table
from regimes.steps import Step

EDITS = (Edit("rename", ({1: "-it's, fast"},)), Edit("merge", (1, 0)), Edit("rename", ({0: "both"},)))


def entries(**fields):
    return Entries({name: value if isinstance(value, list) else [value] for name, value in fields.items()})


def file_of(name, seed=2):
    values = regimes.simulate.planted(4, 3, 9, regime_channels=(4, 4), one_off_share=0, seed=seed).recording.values
    table = pl.DataFrame(values.round(3), schema=["HR", "a, b", "it's $HOME", "-x"])
    Path(name).parent.mkdir(exist_ok=True)
    table.with_columns(time=np.arange(len(values)) / 10).write_csv(name)
    return InputFile(Path(name), name)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return DataRecipe((file_of("-my ride.csv"),), {"na_values": ["-9999", "65535"]})


@pytest.fixture
def assert_repeated(monkeypatch):
    def check(result):
        shutil.rmtree("out", ignore_errors=True)
        files, inputs = files_of(result), [name for name, _ in scripts.input_files(result).values()]
        for name, write in files.items():
            write(Path(name))
        for line in scripts.command(result).splitlines():
            if not line.startswith("#"):
                monkeypatch.setattr("sys.argv", shlex.split(line))
                assert run(shlex.split(line)[1:]) == bool(result.data.left_out)
        assert {path.name for path in Path("out").iterdir()} == set(files) - set(inputs)
        for path in Path("out").iterdir():
            if path.suffix == ".regimes":
                ours, theirs = regimes.load(path.name), regimes.load(path)
                assert ours.channels_.equals(theirs.channels_)
                assert getattr(ours, "naming_", None) == getattr(theirs, "naming_", None)
            else:
                same = path.read_bytes() == Path(path.name).read_bytes()
                assert same, path.name
        exec(scripts.python(result), names := {})
        kind, model = result.analysis.kind, names["model"]
        found = names.get("result") or (model.drift_ if kind == "drift" else model.finding_)
        if kind == "drift":
            name, table = "weights.csv", weights_table(found, names["recording"])
        else:
            name, table = (
                ("episodes.csv", episodes_table(found)) if kind == "find" else ("segments.csv", segments_table(found))
            )
        write_table(table, Path("python.csv"))
        assert Path("python.csv").read_text() == Path(name).read_text()

    return check


@pytest.mark.parametrize(
    ("kind", "key", "fields"),
    [
        ("find", "auto", {"min_duration": "5s", "n_regimes": "2"}),
        ("find", "biclusts", {"delta": "0.05", "addition": "no", "threshold": "0.5"}),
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
def test_each_method_is_repeated_with_its_steps_names_and_merges(data, assert_repeated, kind, key, fields):
    data, results = replace(data, steps=(Step.parse("rows 20 end"), Step.parse("outliers 4"))), Results()
    analysis = Analysis(kind, key, METHODS[kind][key].settings_in(entries(**fields)))
    if kind == "find" and len(results.run(data, analysis).finding.regimes) > 1:
        analysis = replace(analysis, edits=EDITS)
    assert_repeated(results.run(data, analysis))


@pytest.mark.parametrize(
    "fields",
    [
        {"step": "channels", "channel": ["a, b", "-x"]},
        {"step": "range", "unit": "time", "start": "20", "stop": "4min"},
        {"step": "scaling", "scaling": "robust"},
        {"step": "outliers", "spreads": "2", "what": "rows"},
        {"step": "replace", "column": "it's $HOME", "operator": "<", "value": "-1", "replacement": "-1"},
        {"step": "drop", "column": "time", "operator": ">=", "value": "200"},
    ],
)
def test_each_step_is_repeated(data, assert_repeated, fields):
    results = Results()
    result = results.run(replace(data, steps=(step_in(entries(**fields)),)), Analysis("find"))
    assert not np.array_equal(result.recordings[0].values, results.data(data).recordings[0].values)
    assert_repeated(result)


@pytest.mark.parametrize("first", [None, 6])
def test_a_move_of_the_slider_is_repeated_wherever_it_came_from(data, assert_repeated, first):
    results = Results()
    fitted = results.run(data, Analysis("find").with_settings(n_regimes=first))
    before = fitted.model.episodes_
    assert_repeated(results.run(data, replace(fitted.analysis.with_settings(n_regimes=4), edits=EDITS)))
    assert fitted.model.episodes_.equals(before)


def test_examples_are_repeated_and_a_later_one_wins(data, assert_repeated):
    results, analysis = Results(), Analysis("find")
    first, second = (regime.episodes[0] for regime in results.run(data, analysis).finding.regimes[:2])
    for marked in (MarkedRows(0, first.start, second.stop, "-rest, easy"), MarkedRows(0, *second, "climb")):
        analysis = analysis.with_example(marked)
    assert [each[1:] for each in analysis.examples] == [(*first, "-rest, easy"), (*second, "climb")]
    result = results.run(data, analysis)
    assert [regime.name for regime in result.finding.regimes[:2]] == ["-rest, easy", "climb"]
    assert not any("taken to count" in note for note in result.finding.notes)
    assert_repeated(result)


def test_the_boundaries_of_a_run_stay_its_own(data, assert_repeated):
    results = Results()
    runs = [
        results.run(data, Analysis("find", "biclusts", {"boundaries": [300, row], "delta": 9})) for row in (900, 950)
    ]
    assert scripts.command(runs[0]) != scripts.command(runs[1])
    assert_repeated(runs[0])


def test_the_finders_boundaries_serve_for_segment(data, assert_repeated):
    results = Results()
    results.run(data, Analysis("find"))
    result = results.run(data, Analysis("segment"))
    assert result.model is None
    assert_repeated(result)


def test_the_demo_is_repeated_but_for_the_units_that_its_file_lacks(data):
    result = Results().run(DataRecipe((InputFile(),)), Analysis("find", edits=EDITS))
    files_of(result)["episodes.csv"](Path("episodes.csv"))
    assert [run(shlex.split(line)[1:]) for line in scripts.command(result).splitlines()] == [0, 0]
    assert Path("out/episodes.csv").read_text() == Path("episodes.csv").read_text()


@pytest.mark.parametrize("kind", ["find", "drift"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_study_and_a_saved_model_are_repeated(data, assert_repeated, kind, saved):
    results, analysis = Results(), Analysis(kind, edits=EDITS * (kind == "find"))
    if saved:
        results.run(data, Analysis(kind)).model.save("old.regimes")
        analysis = replace(analysis, saved_model=InputFile(Path("old.regimes"), "old.regimes"))
    study = replace(data, files=(file_of("1/a.csv"), file_of("2/a.csv", seed=3)), steps=(Step.parse("rows 0 2000"),))
    result = results.run(study, analysis, 1)
    assert [each.name for each in result.data.recordings] == ["1/a.csv", "2/a.csv"]
    assert_repeated(result)


def test_a_file_that_is_split_by_a_column_is_repeated(data, assert_repeated):
    table = pl.read_csv(data.files[0].path)
    pl.concat([table.with_columns(rider=pl.lit(name)) for name in "ab"]).write_csv(data.files[0].path)
    data, results = replace(data, reading={"by": ["rider"]}, steps=(Step.parse("rows 0 2000"),)), Results()
    assert_repeated(results.run(data, Analysis("find", edits=EDITS)))
    assert_repeated(results.run(data, Analysis("segment"), 1))
    drift = results.run(data, Analysis("drift"), 1)
    (name,) = [name for name in files_of(drift) if name.endswith("weights.csv")]
    files_of(drift)[name](Path(name))
    assert run(shlex.split(scripts.command(drift))[1:]) == 0
    assert Path("out", name).read_text() == Path(name).read_text()


def test_a_name_with_control_characters_reaches_the_shell_as_it_is(data):
    name = "a\x1b[2J\nb $(c).csv"
    command = scripts.command(Results().run(DataRecipe((file_of(name),)), Analysis("segment")))
    assert command.isprintable()
    echo = f'regimes() {{ printf %s "$2"; }}; {command}'
    assert subprocess.run(["bash", "-c", echo], capture_output=True, text=True).stdout == name


def test_the_forms_offer_every_setting():
    for method in (method for methods in METHODS.values() for method in methods.values()):
        offered = {name for each in METHODS[method.kind].values() for name in each.fields}
        assert set(method.defaults) - offered <= {"method", "per_channel", "boundaries"}, method.title
    assert set(READING) == set(vars(ReadingOptions())) - {"stream", "scheduler", "prepare"}


async def settled(workspace, but=0):
    while len(workspace.jobs) > but:
        await asyncio.sleep(0.005)


def step_change(text):
    return Change(text, "prepare", lambda recipe: recipe.with_step(Step.parse(text)))


def test_undo_goes_to_the_parent_and_a_failure_changes_nothing(data):
    async def visit():
        workspace = Workspace()
        history = workspace.history
        workspace.open(data)
        for act in (
            lambda: workspace.change(step_change("rows 0 900")),
            lambda: workspace.go_to(history.back),
            lambda: [workspace.change(step_change("rows 0 500")) for _ in range(2)],
            lambda: workspace.change(step_change("drop nothing > 1")),
        ):
            await settled(workspace)
            act()
        await settled(workspace)
        assert "no column 'nothing'" in workspace.error
        assert list(map(history.title_of, history.states)) == [
            "1. Open -my ride.csv",
            "2. rows 0 900",
            "3. rows 0 500 (from 1)",
        ]
        workspace.go_to(history.back)
        assert (workspace.recipe.data.steps, history.forward.title) == ((), "rows 0 500")
        workspace.close()

    asyncio.run(visit())


def test_a_long_run_outlasts_a_bad_upload_and_does_not_pull_the_page_back(data, monkeypatch):
    go_on, fit = Event(), regimes.DriftModel.fit
    monkeypatch.setattr(regimes.DriftModel, "fit", lambda model, X: go_on.wait(60) and fit(model, X))
    Path("bad.csv").write_text("no\nnumbers\nhere\n")

    def drift(count):
        return Change(
            f"{count} sources",
            "drift",
            lambda each: each.with_analysis(Analysis("drift", settings={"n_sources": count})),
            "drift",
        )

    async def visit():
        workspace = Workspace()
        workspace.open(data)
        await settled(workspace)
        workspace.change(drift(3))
        workspace.change(drift(2))
        assert workspace.notice == "Stopped, to make way for this: 3 sources."
        workspace.open(DataRecipe((InputFile(Path("bad.csv"), "bad.csv"),)))
        await settled(workspace, but=1)
        assert (workspace.refused.name, workspace.recipe.data) == ("bad.csv", data)
        workspace.open(other := DataRecipe((file_of("other.csv"),)))
        await settled(workspace, but=1)
        go_on.set()
        await settled(workspace)
        assert (workspace.recipe.data, workspace.tab) == (other, "find")
        assert workspace.notice.endswith("3. 2 sources (from 1)")
        workspace.go_to(workspace.history.states[2])
        assert len(workspace.result("drift").drift.sources) == 2
        workspace.close()

    asyncio.run(visit())
