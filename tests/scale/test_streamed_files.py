"""A streamed file is the same recording as the loaded one, wherever it is cut."""

import gzip
import io
import sys
import tracemalloc
from datetime import datetime, time

import edfio
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from streaming import assert_same, both_ways, cut_small, n_sections, signals, stamps

import regimes
from regimes import RegimesError
from regimes.engine.source import Span
from regimes.recording import as_recordings, prepare
from regimes.recording.stream import cutting, previews, scratch

N = 3000
ROWS = np.arange(N)
JITTER = np.random.default_rng(2).uniform(-1, 1, N)


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    cut_small(monkeypatch, 1000)


def moved(rows, start, stop, to):
    return np.insert(np.delete(rows, slice(start, stop)), to, rows[start:stop])


def swapped(rows):
    rows = rows.copy()
    rows[5::97], rows[6::97] = rows[6::97].copy(), rows[5::97].copy()
    return rows


CLOCKS = {
    "even": stamps(ROWS / 100),
    "seconds": pl.Series("time (s)", ROWS / 100),
    "epoch": pl.Series("time", 1_711_026_307_000 + 20 * ROWS),
    "jitter": stamps((ROWS + 0.3 * JITTER) / 50),
    "slight jitter": stamps((ROWS + 0.002 * JITTER) / 50),
    "pauses": stamps(ROWS + 60 * (ROWS // 500) + 900 * (ROWS > 1234)),
    "packets": stamps(ROWS // 20 + ROWS % 20 / 1000),
    "coarse": stamps(ROWS // 37 + 100 * (ROWS > 2000)),
    "newest first": stamps(-ROWS - 60 * (ROWS > 700)),
    "misplaced block": stamps(moved(ROWS, 100, 1400, 1500)),
    "misplaced row": stamps(moved(ROWS, 2800, 2801, 40)),
    "swapped rows": stamps(swapped(ROWS)),
    "restart": pl.Series("time (s)", ROWS % 1700 / 10),
    "set back a little": stamps(ROWS / 10 - 3.05 * (ROWS > 1500)),
    "end of summer time": stamps(10 * ROWS - 3600 * (ROWS >= 1080), np.datetime64("2024-10-27T00:00:00", "us")),
    "wrapping counter": pl.Series("time (ms)", ROWS * 100 % 65536),
    "time of day": stamps(100 * ROWS).dt.to_string("%H:%M:%S"),
    "minutes and seconds": stamps(ROWS * 4.5).dt.to_string("%M:%S%.3f"),
    "unreadable times": stamps(ROWS).dt.to_string("%F %T").scatter([77, 1900], "soon"),
    "day or month": stamps(60 * ROWS, np.datetime64("2024-02-01T13:00", "us")).dt.to_string("%m/%d/%Y %H:%M"),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_clocks(clock, tmp_path):
    signals(**{CLOCKS[clock].name: CLOCKS[clock]}).write_parquet(tmp_path / "data", row_group_size=700)
    assert both_ways(tmp_path / "data").time is not None


def test_the_hour_that_comes_twice_may_span_pieces(tmp_path):
    clock = stamps(3 * ROWS - 3600 * (ROWS >= 1300), np.datetime64("2024-10-27T01:55:00", "us"))
    signals(time=clock).write_csv(tmp_path / "data")
    assert len(both_ways(tmp_path / "data", timezone="Europe/Berlin").gaps) == 0


TABLE = signals(
    time=stamps(ROWS),
    record=ROWS + 5,
    dead=np.full(N, 2.5),
    late=pl.Series(np.where(ROWS > 2950, JITTER.round(2), np.nan), nan_to_null=True),
    valve=(ROWS > 1500).astype(int),
    label=np.where(ROWS % 900 < 400, "rest", "run"),
)
TEXT = TABLE.write_csv()
LINES = TEXT.splitlines(keepends=True)
SAVED = {
    "clean": TEXT,
    "european": ("Malmö logger\r\n\r\n" + TEXT.translate({44: ";", 46: ",", 10: "\r\n"})).encode("cp1252"),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "returns": TEXT.replace("\n", "\r"),
    "breaks in quotes": TEXT.replace("rest", '"at\nrest"'),
    "junk": "".join([*LINES[:900], "\n", "# swap\n", *LINES[900:2000], LINES[0], *LINES[2000:], "End\n"]).replace(
        ",0.5,", ",oops,"
    ),
    "cut short": TEXT[:-30],
    "no clock": TABLE.drop("time").write_csv().replace("\n9", "\n\n9"),
}


@pytest.mark.parametrize("way", SAVED)
def test_text(way, tmp_path):
    (tmp_path / "data").write_bytes(SAVED[way] if isinstance(SAVED[way], bytes) else SAVED[way].encode())
    recording = both_ways(tmp_path / "data")
    assert recording.channels == ("late", "valve", "a", "b")
    assert recording.column("label").equals(regimes.read(tmp_path / "data").column("label"))


@pytest.mark.parametrize(
    "options", [{"channels": "b,dead"}, {"exclude": "a", "na_values": 1}, {"time": "none", "rate": 4}, {"rate": 9}]
)
def test_options(options, tmp_path):
    TABLE.with_columns(pl.col("a", "b").cast(pl.Float32)).write_ipc(tmp_path / "data")
    both_ways(tmp_path / "data", **options)


@pytest.mark.parametrize("kind", ["Edf", "Bdf"])
def test_edf(kind, tmp_path):
    signal, waves = getattr(edfio, f"{kind}Signal"), np.random.default_rng(0).normal(size=(2, 2560))
    getattr(edfio, kind)(
        [signal(waves[0], 64, label="fast", physical_dimension="uV"), signal(waves[1, :640], 16, label="slow")],
        recording=edfio.Recording(startdate=datetime(2024, 3, 21).date()),
        starttime=time(4, 5, 6, 250_000),
        annotations=[edfio.EdfAnnotation(3, None, "lights off")],
    ).write(tmp_path / "data")
    assert both_ways(tmp_path / "data").rate == 64


def test_a_second_table_is_refused_by_its_line(tmp_path):
    plain = signals().write_csv().splitlines(keepends=True)
    (tmp_path / "data").write_text("".join([*plain[:2000], "c,d\n", *plain[2000:]]))
    with pytest.raises(RegimesError, match="starts on line 2,001"):
        regimes.read(tmp_path / "data", stream=True)


@pytest.fixture
def folder(tmp_path):
    for number, (start, stop) in zip((1, 2, 10, 11), [(0, 1), (1, 1400), (1400, 1420), (1420, N)], strict=True):
        TABLE[start:stop].write_csv(tmp_path / f"part{number}.csv")
    return tmp_path


def test_a_folder_is_its_parts_end_to_end(folder):
    (folder / "README.txt").write_text("Pump 4")
    (folder / "part12.csv").write_text(LINES[0])
    (folder / "_SUCCESS").write_text("ok")
    recording = regimes.read(folder)
    assert_same(recording, regimes.read(TEXT.encode()), notes=False)
    assert_array_equal(recording.source_rows, ROWS)
    assert recording.notes == ("Files that are empty or of another kind are left out: README.txt.",)


def test_parts_go_by_their_times_rather_than_their_names(folder):
    (folder / "part2.csv").rename(folder / "zebra.csv")
    assert_same(regimes.read(folder), regimes.read(TEXT.encode()), notes=False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE[:50].drop("b").write_csv(), r"part10\.csv: .* lacks b"),
        (TABLE[:50].with_columns(c=1).write_csv(), r"part10\.csv: .* also has c"),
        ("PAR1\x15 broken", r"part10\.csv: Cannot read it as Parquet"),
    ],
)
def test_a_bad_part_is_named(folder, content, cause):
    (folder / "part10.csv").write_text(content)
    with pytest.raises(RegimesError, match=cause):
        regimes.read(folder)


def test_large_input_is_streamed_unasked(monkeypatch, tmp_path):
    (tmp_path / "data").write_text(TEXT)
    loaded = regimes.read(tmp_path / "data")
    assert not hasattr(loaded.extras, "sections")
    monkeypatch.setattr(cutting, "LOADED_VALUES", 5000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    for source in (tmp_path / "data", "-"):
        streamed = regimes.read(source)
        assert n_sections(streamed) > 2
        assert_same(streamed, loaded)


@pytest.mark.parametrize("room", [0, 40_000, 10**9])
def test_jobs_get_their_spans_however_full_the_disk_is(monkeypatch, room, tmp_path):
    shelf = scratch.ScratchFile()
    shelf._room = room
    monkeypatch.setattr(scratch.ScratchFile, "shared", lambda: shelf)
    TABLE.write_parquet(tmp_path / "data")
    source = regimes.read(tmp_path / "data", stream=True).select(["b", "dead", "a"]).source
    rng = np.random.default_rng(3)
    starts = np.sort(rng.integers(N, size=60)).tolist()
    spans = [Span(start, min(start + int(rng.choice([1, 30, 900])), N)) for start in starts]
    for span, values in zip(spans, source.map([(span, np.array) for span in spans]), strict=True):
        assert_array_equal(values, TABLE[slice(*span), ["b", "dead", "a"]].to_numpy())


def test_a_file_that_shrinks_is_noticed(monkeypatch, tmp_path):
    monkeypatch.setattr(scratch.ScratchFile, "put", lambda *_: None)
    (tmp_path / "data").write_text(TEXT)
    recording = regimes.read(tmp_path / "data", stream=True)
    (tmp_path / "data").write_text("".join(LINES[:2000]))
    with pytest.raises(RegimesError, match="changed while it was being read"):
        _ = recording.values


def test_preparing_and_pairing(tmp_path):
    TABLE.write_parquet(tmp_path / "data")
    streamed, loaded = (regimes.read(tmp_path / "data", stream=stream) for stream in (True, False))
    for change in (
        lambda recording: prepare.row_range(recording, 500, 1700),
        lambda recording: prepare.drop_where(recording, prepare.Condition("label", "==", "run")),
        lambda recording: prepare.choose_channels(recording, ["record", "a"]).select(["b", "dead"]),
        lambda recording: as_recordings([recording, TABLE.with_columns(dead=3.0)])[0],
    ):
        assert_same(change(streamed), change(loaded))


def test_a_recording_holds_nothing_for_each_row(monkeypatch, tmp_path):
    cut_small(monkeypatch, 30_000)
    monkeypatch.setattr(previews, "PREVIEW_VALUES", 3000)
    n_rows = 400_000
    seconds = (np.arange(n_rows) + np.random.default_rng(0).uniform(0, 0.1, n_rows)) / 100
    signals(n_rows, time=stamps(seconds)).write_parquet(tmp_path / "data")
    tracemalloc.start()
    with regimes.using_threads(1):
        recording = regimes.read(tmp_path / "data", stream=True)
        recording.seconds_at(np.arange(0, n_rows, 1000))
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < n_rows
    assert peak < 8 * n_rows
