import re
from copy import copy

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.cli.main import run

CHANNELS = ["HR", "speed", "tilt"]
LEVELS = np.array([[0, 0, 0], [5, -5, 5], [-5, 5, -5], [2.5, 2.5, -2.5]])


@pytest.fixture(scope="session")
def ride():
    """A table at 10 Hz that stays in each of the given regimes for 600 rows."""

    def make(order=(0, 1, 2, 0, 2, 1, 0, 1, 2), seed=0):
        truth = np.repeat(order, 600)
        values = LEVELS[truth] + np.random.default_rng(seed).standard_normal((len(truth), 3))
        table = pl.DataFrame(values.round(4), schema=CHANNELS)
        return table.insert_column(0, pl.Series("time (s)", np.arange(len(truth)) / 10)), truth

    return make


@pytest.fixture(scope="session")
def _fitted(ride):
    table, _ = ride()
    return {
        "RegimeFinder": regimes.RegimeFinder(3).fit(table),
        "BiclusTS": regimes.BiclusTS(60, 20, threshold=0.3, delta=0.03).fit(table),
        "DriftModel": regimes.DriftModel(3, features="level", reference=500).fit(table),
    }


@pytest.fixture(params=["RegimeFinder", "BiclusTS"])
def model(_fitted, request):
    return copy(_fitted[request.param])


@pytest.fixture
def finder(_fitted):
    return copy(_fitted["RegimeFinder"])


@pytest.fixture
def biclusts(_fitted):
    return copy(_fitted["BiclusTS"])


@pytest.fixture
def drift_model(_fitted):
    return copy(_fitted["DriftModel"])


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = run(line.split() if isinstance(line, str) else line)
        out, errors = capsys.readouterr()
        return status, out, re.sub(r"note: Compiling.*\n", "", errors)

    return call
