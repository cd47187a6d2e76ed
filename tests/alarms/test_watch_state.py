"""`regimes watch`: the life of alarms, its state file, a quiet source and a full disk."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.cli.main import run


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """The lines of a log with three troubles, and a folder with a model of each kind."""
    t, folder = np.arange(5000), tmp_path_factory.mktemp("plant")
    flow = 6 * ((t >= 1500) & (t < 2100)) - 6 * (t >= 4200) + np.random.default_rng(0).normal(size=len(t))
    heat = np.where((t >= 3000) & (t < 3400), np.nan, np.random.default_rng(1).normal(size=len(t)))
    table = pl.DataFrame({"time": t / 10, "flow": flow.round(4), "heat": heat.round(4)}).fill_nan(None)
    regimes.DriftModel(3, reference=1000).fit(table).save(folder / "drift")
    regimes.RegimeFinder(n_regimes=3).fit(table).save(folder / "regimes")
    return table.write_csv().splitlines(keepends=True), folder


@pytest.fixture
def watch(plant, tmp_path, capsys):
    def events(model, text, *options, status=0):
        (tmp_path / "log.csv").write_text("".join(text))
        assert run(["watch", str(plant[1] / model), str(tmp_path / "log.csv"), "--no-follow", *options]) == status
        out, errors = capsys.readouterr()
        return errors if status else [json.loads(line) for line in out.splitlines()]

    return events


@pytest.fixture
def state(tmp_path):
    return "--state", str(tmp_path / "state")


def test_alarms_and_their_ends_are_events(plant, watch):
    assert [
        (each["event"], round(each["time"]), each["channel"], each["trouble"]) for each in watch("drift", plant[0])
    ] == [
        ("drift", 150, "flow", "too high"),
        ("ended", 210, "flow", "too high"),
        ("drift", 300, "heat", "missing"),
        ("ended", 340, "heat", "missing"),
        ("drift", 420, "flow", "too low"),
    ]


@pytest.mark.parametrize("model", ["drift", "regimes"])
def test_runs_on_a_growing_file_give_each_event_once(plant, watch, state, model):
    text = "".join(plant[0])
    cuts = [len(text) * share // 100 for share in (10, 31, 31, 43, 61, 90, 100)]
    given = [event for cut in cuts for event in watch(model, text[:cut], *state)]
    assert len(given) >= 3
    assert given == watch(model, text)


def test_an_alarm_that_stands_at_a_rotation_ends_in_the_next_file(plant, watch, state):
    header, *lines = plant[0]
    parts = (lines[:1800], lines[1800:3200], lines[1800:])
    given = [event for part in parts for event in watch("drift", [header, *part], *state)]
    assert [each | {"source_row": 0} for each in given] == [
        each | {"source_row": 0} for each in watch("drift", plant[0])
    ]


def test_a_changed_model_goes_on_from_the_same_row(plant, watch, state):
    assert len(watch("drift", plant[0][:2600], *state)) == 2
    regimes.load(plant[1] / "drift").accept(regimes.read("".join(plant[0]).encode()), 4300).save(plant[1] / "lenient")
    assert [(each["event"], each["row"]) for each in watch("lenient", plant[0], *state)] == [
        ("drift", 3000),
        ("ended", 3400),
    ]
    assert watch("lenient", plant[0], *state) == []


def test_a_state_file_that_does_not_fit_is_named_and_left_alone(plant, watch, state):
    watch("drift", plant[0][:2600], *state)
    assert "and then differ" in watch("drift", plant[0][:1000] + plant[0][1010:], *state, status=2)
    kept = Path(state[1])
    for contents, message in ((kept.read_bytes()[:500], "is damaged"), (b"time,flow\n", "is no state file")):
        kept.write_bytes(contents)
        assert message in watch("drift", plant[0], *state, status=2)
        assert kept.read_bytes() == contents


def started(plant, log, *options, **streams):
    command = [sys.executable, "-m", "regimes", "watch", str(plant[1] / "drift"), str(log), *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **{"stdout": subprocess.PIPE} | streams)


def test_a_killed_watch_resumes_and_a_quiet_source_is_reported(plant, watch, state, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("".join(plant[0][:1700]))
    with started(plant, log, *state, "--quiet-after", "0.5s") as process:
        events = (json.loads(line) for line in process.stdout)
        first = next(each for each in events if each["event"] == "drift")
        assert next(events) == {"event": "quiet", "row": 1699, "time": None, "source_row": None, "seconds": 0.5}
        with log.open("a") as file:
            file.write("".join(plant[0][1700:2500]))
        assert next(events)["event"] == "resumed"
        second = next(events)
        process.kill()
    assert [first, second, *watch("drift", plant[0], *state)] == watch("drift", plant[0])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gives_one_line_and_loses_no_event(plant, watch, state, tmp_path):
    (log := tmp_path / "log.csv").write_text("".join(plant[0]))
    with Path("/dev/full").open("w") as full, started(plant, log, *state, stdout=full) as process:
        errors = process.stderr.read()
    assert process.returncode == 2
    assert errors.endswith("The watch cannot go on: No space left on device.\n")
    assert watch("drift", plant[0], *state) == watch("drift", plant[0])
