"""Tables whose rows must be regrouped, or whose previews mislead, give the same recording streamed as loaded."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from streaming import assert_same, both_ways, cut_small, n_sections, signals, stamps

import regimes
from regimes import RegimesError
from regimes.recording.stream import previews, scratch

N = 1500
ROWS = np.arange(N)
RANDOM = np.random.default_rng(4)


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    cut_small(monkeypatch, 1000)
    monkeypatch.setattr(previews, "PREVIEW_VALUES", 0)


def saved(table, tmp_path):
    table.write_parquet(tmp_path / "data")
    return tmp_path / "data"


WIDE = signals(N, time=stamps(60 * ROWS + 9000 * (ROWS > 700)), c=RANDOM.normal(size=N), d=RANDOM.normal(size=N))
BLOCKS = WIDE.unpivot(index="time", variable_name="what")
TURNS = BLOCKS.sort("time", maintain_order=True)
LONG = {
    "in turns": TURNS,
    "newest first": TURNS.reverse(),
    "in blocks": BLOCKS,
    "absent rows": TURNS.filter(RANDOM.random(4 * N) < 0.9),
    "a late series": TURNS.filter((pl.col("what") != "c") | (pl.int_range(4 * N) // 500 == 2)),
    "times of day": TURNS.with_columns(pl.col("time").dt.to_string("%T")),
    "a column that varies once": TURNS.with_columns(flag=pl.int_range(4 * N) == 1111),
}


@pytest.mark.parametrize("table", LONG.values(), ids=LONG)
def test_long_tables(table, tmp_path):
    assert both_ways(saved(table, tmp_path)).n_rows >= N - 1


def test_a_series_of_a_table_in_blocks_can_be_chosen_and_a_typo_is_still_named(tmp_path):
    assert_array_equal(both_ways(saved(BLOCKS, tmp_path), channels="b").values, WIDE[["b"]])
    with pytest.raises(RegimesError, match="no column 'bb'"):
        regimes.read(
            saved(WIDE.with_columns(label=pl.format("l{}", pl.int_range(N) // 400)), tmp_path),
            channels="bb",
            stream=True,
        )


@pytest.mark.parametrize("order", ["time", "what"])
def test_values_are_held_across_pieces(order, tmp_path):
    table = TURNS.with_columns(pl.col("time") + pl.duration(seconds=pl.int_range(4 * N) % 4))
    table = table.filter((pl.col("what") != "b") | (pl.int_range(4 * N) % 2000 < 4)).sort(order, maintain_order=True)
    assert not np.isnan(both_ways(saved(table, tmp_path), series="what").values[4:]).any()


def test_rows_in_no_order_at_all(tmp_path):
    table = pl.concat([WIDE.with_columns(pl.col("time") + pl.duration(days=2 * day)) for day in range(3)])
    recording = both_ways(saved(table[RANDOM.permutation(3 * N)], tmp_path))
    assert_array_equal(recording.values, table.drop("time"))


@pytest.mark.parametrize("hole", [slice(0, 900), slice(300, 1300), slice(700, N)])
def test_whole_pieces_without_a_time(hole, tmp_path):
    table = WIDE.with_columns(stamps(ROWS).scatter(ROWS[hole], None))
    assert both_ways(saved(table, tmp_path)).time.equals(stamps(ROWS))


def test_columns_that_the_previews_mistake(tmp_path):
    rows = np.arange(10 * N)
    previewed = pl.Series(np.isin(rows * 30 // len(rows), (0, 9, 10, 19, 20, 29)))
    table = signals(10 * N).with_columns(
        failing=pl.when(previewed).then(pl.lit("off")).otherwise(pl.col("a").cast(pl.String)),
        marker=pl.when(~previewed).then(pl.format("lap {}", pl.int_range(10 * N) % 3)),
    )
    assert both_ways(saved(table, tmp_path)).channels == ("a", "b", "failing")
    assert regimes.read(tmp_path / "data", channels="failing", stream=True).channels == ("failing",)


def test_a_status_value_that_the_previews_miss(tmp_path):
    table = WIDE.with_columns(state=pl.Series(np.where(ROWS == 500, "FAULT", np.where(ROWS % 50 < 9, "STOP", "RUN"))))
    recording = both_ways(saved(table, tmp_path), channels="a,state,b")
    assert recording.channels == ("a", "state=FAULT", "state=RUN", "state=STOP", "b")


@pytest.mark.parametrize("unit", [ROWS // 500, ROWS % 3], ids=["in blocks", "in turns"])
def test_runs(unit, tmp_path):
    WIDE.with_columns(unit=unit).write_csv(tmp_path / "data")
    streamed, loaded = (regimes.read(tmp_path / "data", by="unit", stream=stream) for stream in (True, False))
    assert [each.name for each in streamed] == ["unit 0 of data", "unit 1 of data", "unit 2 of data"]
    for pair in zip(streamed, loaded, strict=True):
        assert n_sections(pair[0]) > 2
        assert_same(*pair)


def test_a_stated_start_and_a_last_line(tmp_path):
    (tmp_path / "data").write_text(
        "Rate: 256 Hz\nStart: 2024-03-21 10:00\n" + signals(3 * N).write_csv() + "p,q\n1,2\n"
    )
    assert both_ways(tmp_path / "data", last_line=3 * N + 3, timezone="Asia/Tokyo").n_rows == 3 * N


def test_each_part_of_a_folder_runs_on_from_its_own_start(tmp_path):
    for name, start in (("a.csv", "11:00"), ("b.csv", "10:00")):
        (tmp_path / name).write_text(f"Rate: 2 Hz\nStart: 2024-03-21 {start}\n" + signals(100).write_csv())
    recording = regimes.read(tmp_path)
    assert (recording.gaps.tolist(), recording.time[0].hour, recording.time[100].hour) == ([100], 10, 11)


def test_a_scratch_map_that_is_refused_costs_only_time(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr(scratch.mmap, "mmap", refuse)
    both_ways(saved(WIDE, tmp_path))
