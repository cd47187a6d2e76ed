"""Seeded properties of every format: it reads back the same, and damage gives a recording or our own error."""

import contextlib
import json
import sys

import numpy as np
import pytest
from format_writers import SPORT, WRITERS
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regimes
from regimes.recording.overview import overview


def seeded(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def written(name, folder, seed=0, seconds=12, names=("Fz", "Cz"), rate=4):
    names, rate = (("heart_rate", "power"), 1) if name in SPORT else (tuple(names), rate)
    values = np.random.default_rng(seed).integers(40, 200, size=(seconds * rate, len(names))).astype(float)
    WRITERS[name](path := folder / name, values, names, rate)
    return path, values, names, rate


def check_recording_or_our_error(source):
    with contextlib.suppress(regimes.RegimesError):
        recording = regimes.read(source)
        assert recording.values.shape == (overview(recording)["rows"], len(recording.channels))
        assert not np.isinf(recording.values).any()


@pytest.mark.parametrize("name", WRITERS)
@seeded(5)
@given(
    seed=st.integers(0, 99),
    seconds=st.integers(12, 30),
    names=st.lists(st.sampled_from(["Fz", "left hip", "=1+1", "EMG-2", "flow"]), min_size=2, max_size=4, unique=True),
    rate=st.sampled_from([1, 4, 50]),
)
def test_each_format_reads_back_the_same(name, tmp_path_factory, seed, seconds, names, rate):
    path, values, names, rate = written(name, tmp_path_factory.mktemp("format"), seed, seconds, names, rate)
    for recording in (regimes.read(path), regimes.read(path, stream=True)):
        assert (recording.channels, recording.rate, list(recording.gaps)) == (names, pytest.approx(rate), [])
        assert_allclose(recording.values, values, rtol=1e-6)


@pytest.mark.parametrize("name", WRITERS)
def test_damage_gives_a_recording_or_our_error(name, tmp_path):
    path, random = written(name, tmp_path)[0], np.random.default_rng(0)
    whole = path.read_bytes()
    for trial in range(20):
        place, damage = int(random.integers(len(whole))), random.bytes(int(random.integers(1, 5)))
        path.write_bytes(whole[:place] if trial < 4 else whole[:place] + damage + whole[place + len(damage) :])
        check_recording_or_our_error(path)


MARKS = [
    b"PAR1\x15",
    b"ARROW1\0\0",
    b"\x89HDF\r\n\x1a\n",
    b"PK\3\4",
    b"<?xml ",
    b'{"a":',
    b"[[1,",
    b"\x0e\0\0\0\0\0\0\0.FIT",
]


@seeded(100)
@given(st.sampled_from([*MARKS, b"MATLAB 5.0 MAT-file", b"\0\0\0\x64\0\0\0\x1f", b"BZh11AY"]), st.binary(max_size=300))
def test_arbitrary_bytes_after_a_formats_mark(mark, rest):
    check_recording_or_our_error(mark + rest)


KEYS = st.sampled_from(["time", "a", "b", "data", "rate", "names", "1", "2", ""])
LEAVES = st.sampled_from([None, True, 0, 1, 2.5, 10**30, float("nan"), "x", "3", "2024-03-21 10:00", "\ud800"])


@seeded(200)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3)))
def test_arbitrary_json(document):
    check_recording_or_our_error(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.h5", "h5py", "hdf5"), ("v73.mat", "h5py", "hdf5"), ("a.hea", "wfdb", "wfdb"), ("a.vhdr", "mne", "eeg")],
)
def test_a_missing_library_gets_the_line_that_installs_it(name, module, extra, tmp_path, monkeypatch):
    path = written(name, tmp_path)[0]
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(regimes.RegimesError, match=rf'pip install "\.\[{extra}\]"'):
        regimes.read(path)
