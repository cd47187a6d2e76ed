"""Recordings larger than memory: peak memory, time beside its floor, accuracy, and the cost of each value.

python -m benchmarks.reading.scale long|shapes|formats [--folder DIR] [--share 0.1]

Each figure comes from a process of its own. Times are processor seconds on one thread, which a busy machine disturbs
least. `long` needs 7 GB of disk, and 12 GB of memory to make its file; `--share` shortens the recordings.
"""

import argparse
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import regimes
from benchmarks.timing import best_seconds, show
from regimes.engine.passes import block_sums
from regimes.metrics import ari

SCORED_EVERY = 50


class Shape(NamedTuple):
    rows: int
    channels: int
    episode_rows: tuple[int, int]
    missing: float = 0.0

    @property
    def values(self) -> int:
        return self.rows * self.channels


LONG = Shape(100_000_000, 8, (20_000, 80_000))
SHAPES = (
    Shape(10_000_000, 8, (2_000, 8_000), missing=1 / 3),
    Shape(2_000_000, 119, (20_000, 80_000)),
    Shape(100_000, 1000, (1_000, 4_000)),
)


def apart(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def write(shape: Shape, path: Path) -> np.ndarray:
    """Five planted regimes as float32 with stamps at 100 Hz. Returns the true labels of the rows that are scored."""
    n_segments = int(1.1 * shape.rows / np.mean(shape.episode_rows)) + 10
    truth = regimes.simulate.planted(
        shape.channels, 5, n_segments, segment_rows=shape.episode_rows, others_change=False, one_off_share=0
    )
    values, rng = truth.recording.values[: shape.rows], np.random.default_rng(1)
    columns = [pl.Series("time", np.arange(shape.rows) * 10_000 + 1_711_000_000_000_000).cast(pl.Datetime("us"))]
    for at in range(shape.channels):
        column = values[:, at].astype(np.float32)
        if shape.missing:
            column[rng.random(shape.rows) < shape.missing] = np.nan
        columns.append(pl.Series(f"s{at}", column))
    pl.DataFrame(columns).write_parquet(path, row_group_size=max(2_000_000 // shape.channels, 10_000))
    print(f"{shape}: {path.stat().st_size / 1e9:.2f} GB of Parquet", flush=True)
    return truth.labels[: shape.rows : SCORED_EVERY]


def warm_up(path: Path) -> None:
    regimes.RegimeFinder().fit(regimes.read(pl.read_parquet(path, n_rows=100_000, columns=list(range(5)))))


def scan(path: Path) -> float:
    query = pl.scan_parquet(path).select(pl.all().max())
    return best_seconds(lambda: query.collect(engine="streaming"), 2, False, time.process_time)


def fit(path: Path, how: str, relabel: bool = False) -> dict[str, Any]:
    """The seconds to open the file and to fit it, with those of the workers; and the peak memory of this process."""
    warm_up(path)
    client = None
    if how == "cluster":
        from distributed import Client, LocalCluster

        client = Client(LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None))
        client.run(warm_up, path)

    def clock() -> float:
        return time.process_time() + (sum(client.run(time.process_time).values()) if client else 0)

    started = clock()
    recording = regimes.read(path, stream=how != "in memory", scheduler=client)
    opened = clock()
    model = regimes.RegimeFinder().fit(recording)
    run = {"open": opened - started, "fit": clock() - opened, "peak": peak_bytes()}
    encoder = model.fitted_.readings[0].model.encoder
    run["summary"] = block_sums(recording, np.array([0, 1000]), encoder, encoder.history, encoder.ahead).nbytes
    if relabel:
        run["label"] = best_seconds(lambda: model.predict(recording), 1, False, clock)
    if client:
        client.shutdown()
    episodes = model.episodes_.select("regime", "start", "stop")
    return run | {"episodes": episodes, "labels": model.labels_[::SCORED_EVERY].copy()}


def peak_bytes() -> int:
    """Of this process alone: on Linux the usual counter starts from the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def report(how: str, run: dict[str, Any], shape: Shape, truth: np.ndarray) -> dict[str, Any]:
    show(f"{how}: open (s)", run["open"])
    show(f"{how}: fit (s)", run["fit"])
    show(f"{how}: open and fit (ns a value)", 1e9 * (run["open"] + run["fit"]) / shape.values)
    if "label" in run:
        show(f"{how}: label with the fitted model (ns a value)", 1e9 * run["label"] / shape.values)
    show(f"{how}: bytes in a block's summary", run["summary"])
    show(f"{how}: peak memory (GB)", run["peak"] / 1e9, at_most=1.5 if how == "streamed" else None)
    show(f"{how}: ARI", ari(truth, run["labels"]), at_least=0.9)
    return run


def long(path: Path, share: float) -> None:
    shape = LONG._replace(rows=int(share * LONG.rows))
    truth = apart(write, shape, path)
    floor = apart(scan, path)
    show("Polars scan (s)", floor)
    streamed, loaded = (report(how, apart(fit, path, how), shape, truth) for how in ("streamed", "in memory"))
    ratio = (streamed["open"] + streamed["fit"]) / (floor + loaded["fit"])
    show("streamed, over the scan plus the fit in memory", ratio, at_most=1.5)
    cluster = report("cluster", apart(fit, path, "cluster"), shape, truth)
    same = sum(run["episodes"].equals(loaded["episodes"]) for run in (streamed, cluster))
    show("of streamed and cluster, those with exactly the episodes found in memory", same, at_least=2)


def shapes(path: Path, share: float) -> None:
    for shape in (shape._replace(rows=int(share * shape.rows)) for shape in SHAPES):
        truth = apart(write, shape, path)
        report("streamed", apart(fit, path, "streamed", True), shape, truth)


def formats(path: Path, share: float) -> None:
    shape = LONG._replace(rows=int(share * 40_000) * 100)
    apart(write, shape, path)
    for kind, seconds in apart(first_passes, path).items():
        show(f"first pass over {kind} (ns a value)", 1e9 * seconds / shape.values)


def first_passes(path: Path) -> dict[str, float]:
    """The seconds to open the same rows, streamed, in each format."""
    import edfio

    table = pl.read_parquet(path)
    table.write_csv(path.with_suffix(".csv"), float_precision=4)
    signals = [edfio.EdfSignal(each.to_numpy().astype(float), 100, label=each.name) for each in table.drop("time")]
    edfio.Edf(signals).write(path.with_suffix(".edf"))
    return {
        file.suffix: best_seconds(lambda file=file: regimes.read(file, stream=True), 2, False, time.process_time)
        for file in map(path.with_suffix, (".parquet", ".csv", ".edf"))
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (long, shapes, formats)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--folder", help="where the file is made")
    parser.add_argument("--share", type=float, default=1.0)
    given = parser.parse_args()
    os.environ.update(dict.fromkeys(("POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
    with TemporaryDirectory(dir=given.folder) as folder:
        parts[given.part](Path(folder, "recording.parquet"), given.share)
