"""What all commands share: a quick start, and messages that name the cure."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.caching import CacheImpl

from regimes.cli.main import COMMANDS, run
from regimes.cli.terminal import noting_compilation
from regimes.runtime.kernels import kernel


@pytest.fixture
def ride(tmp_path):
    path = tmp_path / "ride.csv"
    np.savetxt(path, np.random.default_rng(0).normal(size=(50, 2)), delimiter=",", header="a,b", comments="")
    return str(path)


def imported_by(*lines):
    program = f"import sys; from regimes.cli.main import run; status = any(map(run, {lines})); "
    program += "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout
    return set(done.stderr.split())


def test_help_imports_nothing_heavy():
    loaded = imported_by(["--help"], *([command, "--help"] for command in COMMANDS))
    assert not {"numpy", "numba", "polars", "scipy", "sklearn", "plotly", "shiny", "dask"} & loaded


def test_inspect_loads_no_analysis(ride):
    assert not {"numba", "scipy", "sklearn"} & imported_by(["inspect", ride])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (["find", "FILE", "--channels", "a", "b"], "Write a list as A,B"),
        (["drift", "FILE", "FILE"], "only find and apply take several files"),
        (["apply", ".", "FILE"], "is a folder. Name the file"),
        (["find", "FILE", "--n-regimes", "2.6"], "--n-regimes must be a whole number, not '2.6'"),
        (["inspect", "FILE", "--header-line=0.6"], "--header-line must be a whole number"),
        (["find", "FILE", "--na-values", "--json"], "--na-values needs a value"),
        (["find", "FILE", "--delta", "1"], "give --method biclusts or cheng-church"),
        (["score", "FILE", "--truth", "a"], "50 different values in 50 rows"),
    ],
)
def test_slips_are_named(ride, capsys, line, message):
    assert run([ride if word == "FILE" else word for word in line]) == 2
    assert message in capsys.readouterr().err


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch, capsys):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    with noting_compilation():
        assert kernel(lambda value: 2 * value)(21) == 42
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["auto", "biclusts", "cheng-church"])
def test_finding_regimes_does_not_wait_for_scikit_learn(ride, method, tmp_path):
    assert "sklearn" not in imported_by(["find", ride, "--method", method, "--out", str(tmp_path / "out")])


def test_values_may_start_with_a_hyphen(ride):
    assert run(["inspect", ride, "--na-values", "-9999", "--na-values=--", "--na-values", "---"]) == 0


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "ascii"])
def test_output_in_a_code_page_survives_any_character(tmp_path, code_page):
    (path := tmp_path / "a.csv").write_text("Δp,温度\n" + "".join(f"{i % 7},{i % 5}\n" for i in range(50)), "utf-8")
    for line in (["inspect", path], ["find", "--help"]):
        command = [sys.executable, "-m", "regimes", *line]
        done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": code_page})
        assert done.returncode == 0, done.stderr
    assert b"--n-regimes" in done.stdout
