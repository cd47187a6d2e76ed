"""Shared by the tests of streaming: tiny pieces, and the in-memory reader as the twin of the streamed one."""

import numpy as np
import polars as pl
from numpy.testing import assert_allclose, assert_array_equal

import regimes
from regimes.recording.overview import overview
from regimes.recording.stream import pieces

START = np.datetime64("2024-03-21T13:05:07", "us")


def cut_small(monkeypatch, values):
    monkeypatch.setattr(pieces, "PIECE_VALUES", values)


def stamps(seconds, start=START):
    return pl.Series("time", start + np.round(np.asarray(seconds) * 1e6).astype("m8[us]"))


def signals(n_rows=3000, **columns):
    values = np.random.default_rng(0).normal(size=(2, n_rows)).round(3)
    return pl.DataFrame(columns | {"a": values[0], "b": values[1]})


def n_sections(recording):
    return len(recording.extras.sections)


def assert_same(streamed, loaded, notes=True):
    assert (streamed.n_rows, streamed.channels, streamed.units) == (loaded.n_rows, loaded.channels, loaded.units)
    assert streamed.set_aside == loaded.set_aside
    assert streamed.values.dtype == loaded.values.dtype
    assert_array_equal(streamed.values, loaded.values)
    assert_array_equal(streamed.gaps, loaded.gaps)
    assert streamed.rate == loaded.rate
    rows = np.random.default_rng(1).integers(loaded.n_rows, size=200)
    if loaded.time is None:
        assert streamed.time is None
    else:
        assert (streamed.time.name, streamed.time.dtype) == (loaded.time.name, loaded.time.dtype)
        assert_allclose(streamed.time.to_physical() - loaded.time.to_physical(), 0, atol=1e-9)
        assert_allclose(streamed.seconds_at(rows), loaded.seconds_at(rows), atol=1e-6)
    if notes:
        assert_array_equal(streamed.source_rows, loaded.source_rows)
        assert_array_equal(streamed.source_rows_at(rows), loaded.source_rows_at(rows))
        assert streamed.first_line == loaded.first_line
        assert sorted(streamed.notes) == sorted(loaded.notes)
        assert overview(streamed)["columns"] == overview(loaded)["columns"]


def both_ways(path, **options):
    """The streamed recording, once it is shown to equal the loaded one."""
    streamed = regimes.read(path, stream=True, **options)
    assert n_sections(streamed) > 2
    assert_same(streamed, regimes.read(path, stream=False, **options))
    return streamed
