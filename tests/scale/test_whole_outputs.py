"""Ctrl-C or a full disk leaves the earlier outputs whole."""

import signal
from pathlib import Path

import polars as pl
import pytest

from regimes import RegimesError, simulate
from regimes.cli.main import run
from regimes.presentation.text import write_table
from regimes.runtime.files import staged

EARLIER = {"a.csv": "old a", "b.csv": "old b"}


@pytest.fixture
def out(tmp_path):
    for name, text in EARLIER.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(out, then=lambda folder: (folder / "b.csv").write_text("new b")):
    with staged(out) as folder:
        (folder / "a.csv").write_text("new a")
        then(folder)


def test_ctrl_c_while_writing(out):
    with pytest.raises(KeyboardInterrupt):
        write(out, lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert contents(out) == EARLIER


def test_ctrl_c_while_the_files_move_waits_for_the_last(out, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(out)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert contents(out) == {"a.csv": "new a", "b.csv": "new b"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("writer", [write_table, pl.DataFrame.write_parquet, lambda _, path: path.write_text("b")])
def test_a_full_disk(out, writer):
    with pytest.raises(RegimesError, match="No space left"):
        write(out, lambda _: writer(pl.DataFrame({"x": range(10_000)}), Path("/dev/full")))
    assert contents(out) == EARLIER


def test_a_folder_in_the_way(out):
    (out / "c.csv").mkdir()
    with pytest.raises(RegimesError, match=r"c\.csv is a folder"):
        write(out, lambda folder: (folder / "c.csv").write_text("c"))
    assert (out / "a.csv").read_text() == "old a"


@pytest.fixture
def recording_text():
    return simulate.planted(3, 2, 6).recording.to_table().write_csv()


@pytest.mark.parametrize(
    ("command", "name"), [("find", "channels.csv"), ("segment", "scores.csv"), ("drift", "weights.csv")]
)
def test_results_never_replace_the_input(tmp_path, monkeypatch, capsys, recording_text, command, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(recording_text)
    assert run([command, name, "--out", str(tmp_path)]) == 2
    assert "which is an input" in capsys.readouterr().err
    assert contents(tmp_path) == {name: recording_text}


def test_results_of_another_run_are_kept_and_named(tmp_path, monkeypatch, capsys, recording_text):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("ride.csv").write_text(recording_text)
    assert run(["find", "ride.csv", "--out=~/out", "--labels"]) == 0
    assert "not from this run" not in capsys.readouterr().err
    assert run(["apply", "out/model.regimes", "ride.csv", "--out", "out"]) == 0
    assert "not from this run: labels.csv." in capsys.readouterr().err
    assert Path("out/labels.csv").exists()
