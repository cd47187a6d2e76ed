"""In memory, streamed and on a cluster, an analysis gives the same answer, wherever the partitions are cut."""

import json
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from streaming import assert_same, cut_small, n_sections, stamps

import regimes
from regimes import RegimesError
from regimes.cli.main import run
from regimes.recording import as_recording
from regimes.recording.stream import pieces
from regimes.runtime.progress import listening

VALUES = regimes.simulate.planted(4, 3, 18, seed=1).recording.values.round(4)
VALUES[np.random.default_rng(0).random(VALUES.shape) < 0.01] = np.nan
ROWS = np.arange(len(VALUES))
TABLE = pl.DataFrame(VALUES, schema=list("abcd")).insert_column(0, stamps(ROWS / 50 + 90 * (ROWS > 2100)))


def labels_of(data):
    labels = [method().fit(data).labels_ for method in (regimes.RegimeFinder, regimes.BiclusTS)]
    assert all(len(set(each)) > 2 for each in labels)
    return labels


@pytest.fixture(scope="module")
def expected():
    return labels_of(TABLE)


@pytest.fixture(scope="module")
def client():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as own,
    ):
        yield own


@pytest.mark.parametrize(("kind", "piece"), [("parquet", 150), ("parquet", 4001), ("csv", 5000)])
def test_streamed(kind, piece, expected, monkeypatch, tmp_path):
    cut_small(monkeypatch, piece)
    getattr(TABLE, f"write_{kind}")(tmp_path / "data")
    stages = set()
    with listening(lambda stage, _: stages.add(stage)):
        recording = regimes.read(tmp_path / "data", stream=True)
    assert n_sections(recording) > 2
    assert "Reading" in stages
    assert_array_equal(labels_of(recording), expected)


def test_streamed_drift(monkeypatch, tmp_path):
    cut_small(monkeypatch, 2000)
    TABLE.write_parquet(tmp_path / "data")
    recording = regimes.read(tmp_path / "data", stream=True)
    streamed, loaded = (regimes.DriftModel(n_sources=2).fit(data).weights_at() for data in (recording, TABLE))
    assert_allclose(streamed, loaded, atol=1e-6)


def test_workers_read_a_folder_and_the_client_reads_nothing(client, expected, monkeypatch, tmp_path):
    for at, (start, stop) in enumerate([(0, 17), (17, 2101), (2101, 2500), (2500, None)]):
        TABLE[start:stop].write_csv(tmp_path / f"{at}.csv")
    monkeypatch.setattr(pieces.WholeFile, "table", None)  # The workers are other processes, and keep theirs.
    recording = regimes.read(tmp_path, scheduler=client)
    assert_array_equal(labels_of(recording), expected)
    assert_same(recording, regimes.read(TABLE))


@pytest.mark.parametrize("command", ["find", "segment", "drift", "apply"])
def test_commands(command, client, capsys, monkeypatch, tmp_path):
    cut_small(monkeypatch, 2000)
    (tmp_path / "data").mkdir()
    TABLE.write_parquet(tmp_path / "whole")
    for at, (start, stop) in enumerate([(0, 1001), (1001, 5003), (5003, None)]):
        TABLE[start:stop].write_parquet(tmp_path / "data" / f"{at}.parquet")
    model = [str(tmp_path / "model")] * (command == "apply")
    if model:
        regimes.RegimeFinder().fit(TABLE[:6000]).save(model[0])
    printed = []
    for name, *where in (["whole"], ["whole", "--stream"], ["data", "--scheduler", client.scheduler.address]):
        assert run([command, *model, str(tmp_path / name), "--json", *where]) == 0
        text = capsys.readouterr().out.replace('"data"', '"whole"')
        printed.append(json.loads(text, parse_float=lambda number: round(float(number), 3)))
    assert printed[0]["rows"] == len(TABLE)
    assert printed[1:] == printed[:1] * 2


def test_a_dask_frame(client, expected):
    frame = dd.from_pandas(TABLE.to_pandas().set_index("time"), npartitions=5)
    with client.as_current():
        assert_array_equal(labels_of(frame), expected)


@pytest.mark.parametrize("chunks", [(1234, 2), ((1, 0, 700, len(VALUES) - 701), 5)])
def test_a_dask_array_without_a_cluster(chunks):
    values = np.insert(VALUES, 1, 7.0, axis=1)
    assert as_recording(da.from_array(values, chunks)).set_aside == {"x1": "constant"}
    assert_array_equal(labels_of(da.from_array(values, chunks)), labels_of(values))


def test_a_dask_frame_with_few_filled_partitions():
    frame = dd.from_pandas(TABLE[:800].with_row_index("k").to_pandas(), npartitions=8)
    assert_array_equal(as_recording(frame[frame.k.between(110, 189)]).values, VALUES[110:190])


def test_one_bad_file_does_not_lose_the_others(client, capsys, tmp_path):
    files = [str(tmp_path / name) for name in ("first.parquet", "broken.parquet", "gone.csv", "second.parquet")]
    TABLE[:2000].write_parquet(files[0])
    TABLE[2000:].write_parquet(files[3])
    (tmp_path / "broken.parquet").write_bytes((tmp_path / "first.parquet").read_bytes()[:999])
    command = ["find", "--method", "biclusts", "--json"]
    assert run([*command, files[0], files[3]]) == 0
    expected = json.loads(capsys.readouterr().out)
    for where in ([], ["--scheduler", client.scheduler.address]):
        assert run([*command, *files, *where]) == 1
        printed = capsys.readouterr()
        assert json.loads(printed.out) == expected
        assert "broken.parquet: Cannot read it as Parquet" in printed.err
        assert "gone.csv: Cannot open" in printed.err


@pytest.mark.parametrize("more", [[], ["--drift"]])
def test_apply_goes_on_past_files_that_do_not_fit_the_model(more, capsys, tmp_path):
    regimes.BiclusTS().fit(TABLE).save(tmp_path / "model")
    parts = {"one": TABLE, "narrow": TABLE.drop("c"), "slow": TABLE[::5], "two": TABLE[:999]}
    for name, part in parts.items():
        part.write_parquet(tmp_path / name)
    with regimes.using_threads(2):
        assert run(["apply", *(str(tmp_path / name) for name in ("model", *parts)), "--json", *more]) == 1
    printed = capsys.readouterr()
    assert [each["rows"] for each in json.loads(printed.out)["recordings"]] == [len(TABLE), 999]
    assert "narrow: There is no column 'c'" in printed.err
    assert "slow: The model was fitted at 50 rows a second" in printed.err


def test_without_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RegimesError, match=r'pip install "\.\[cluster\]"'):
        regimes.read(tmp_path, scheduler="inproc://unused")
