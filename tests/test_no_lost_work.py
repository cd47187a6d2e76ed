"""No run loses earlier work: not by Ctrl-C, a full disk, a locked file, or a name that is taken."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from regimes import RegimesError, load, simulate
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
@pytest.mark.parametrize("writer", [write_table, lambda _, path: path.write_text("b")])
def test_a_full_disk(out, writer):
    with pytest.raises(RegimesError, match="No space left"):
        write(out, lambda _: writer(pl.DataFrame({"x": range(10_000)}), Path("/dev/full")))
    assert contents(out) == EARLIER


@pytest.mark.parametrize("has_links", [True, False])
def test_a_locked_file_is_named_and_the_others_are_put_back(out, monkeypatch, has_links):
    replace = Path.replace

    def as_on_windows(path, target):
        if target.name == "b.csv":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    def without_links(*_, **__):
        raise OSError(95, "Operation not supported")

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(os, "link", os.link if has_links else without_links)
    with pytest.raises(RegimesError, match=r"Cannot replace .*b\.csv.*open in another program"):
        write(out, lambda folder: [(folder / name).write_text("new") for name in ("a2.csv", "b.csv", "c.csv")])
    assert contents(out) == EARLIER


def test_a_replaced_file_keeps_its_permissions(out):
    (out / "a.csv").chmod(0o600)
    write(out)
    assert (out / "a.csv").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def writer(out):
    """Another process, in the middle of writing to `out`."""
    program = (
        "import sys, pathlib; from regimes.cli import main; from regimes.runtime.files import staged\n"
        "def run(_):\n"
        "    with staged(pathlib.Path(sys.argv[1])): print(flush=True); input()\n"
        "main.run = run; main.main()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    heed_hang_ups = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([sys.executable, "-c", program, out], preexec_fn=heed_hang_ups, **pipes) as process:
        process.stdout.readline()
        yield process


def test_the_next_run_removes_the_scratch_of_a_killed_one_but_not_of_a_live_one(out, writer):
    write(out)
    assert len(list(out.glob(".regimes-*"))) == 1
    writer.kill()
    writer.wait()
    write(out)
    assert contents(out) == {"a.csv": "new a", "b.csv": "new b"}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_run_that_is_told_to_end_leaves_no_scratch(out, writer, name):
    writer.send_signal(getattr(signal, name))
    assert writer.wait() == 143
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


def test_a_model_with_the_users_edits_is_kept_beside_the_new_one(tmp_path, monkeypatch, capsys, recording_text):
    monkeypatch.chdir(tmp_path)
    Path("ride.csv").write_text(recording_text)
    find = ["find", "ride.csv", "--method", "biclusts", "--out", "o"]
    assert run(find) == run(find) == 0
    assert [path.name for path in Path("o").glob("*.regimes")] == ["model.regimes"]
    for name, again, kept in [("idle", find, "edited"), ("rest", ["drift", "ride.csv", "--out", "o"], "edited-2")]:
        assert run(["edit", "o/model.regimes", "--rename", f"0={name}"]) == run(again) == 0
        assert f"kept as {Path('o', f'model-{kept}.regimes')}" in capsys.readouterr().err
    assert [load(f"o/model-{kept}.regimes").regimes_[0].name for kept in ("edited", "edited-2")] == ["idle", "rest"]


def test_a_model_never_replaces_a_data_file(tmp_path, monkeypatch, capsys, recording_text):
    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text(recording_text)
    assert run(["find", "mine.csv", "--method", "biclusts", "--out", "o"]) == 0
    assert run(["edit", "o/model.regimes", "--out", "mine.csv"]) == 2
    assert "mine.csv is not a model file" in capsys.readouterr().err
    assert Path("mine.csv").read_text() == recording_text
