"""What all commands share: a quick start, and messages that name the cure."""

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
