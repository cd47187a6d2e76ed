"""A recording larger than memory: peak memory, time beside its floor, accuracy, and the cost of each value.

python benchmarks/scale.py [MILLION_ROWS [FOLDER]]

Each figure comes from a process of its own. 100 million rows need 7 GB of disk, and 12 GB of memory to make the file.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from timing import best_seconds, show

import regimes
from regimes.metrics import ari

CHANNELS = 8
EPISODE_ROWS = (20_000, 80_000)
SCORED_EVERY = 50
FORMAT_ROWS = 4_000_000


def apart(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def write(n_rows: int, path: Path) -> np.ndarray:
    """Planted regimes as float32 with stamps at 100 Hz. Returns the true labels of the rows that are scored."""
    n_segments = int(1.1 * n_rows / np.mean(EPISODE_ROWS)) + 10
    truth = regimes.simulate.planted(
        CHANNELS, 5, n_segments, segment_rows=EPISODE_ROWS, others_change=False, one_off_share=0
    )
    values = truth.recording.values[:n_rows]
    stamps = pl.Series("time", np.arange(n_rows) * 10_000 + 1_711_000_000_000_000).cast(pl.Datetime("us"))
    columns = [pl.Series(f"s{at}", values[:, at].astype(np.float32)) for at in range(CHANNELS)]
    pl.DataFrame([stamps, *columns]).write_parquet(path)
    return truth.labels[:n_rows:SCORED_EVERY]


def warm_up(path: Path) -> None:
    regimes.RegimeFinder().fit(regimes.read(pl.read_parquet(path, n_rows=200_000)))


def scan(path: Path) -> float:
    return best_seconds(lambda: pl.scan_parquet(path).select(pl.all().max()).collect(engine="streaming"), 2, False)


def fit(path: Path, how: str) -> dict[str, Any]:
    """In memory, the time is that of the fit alone. Otherwise it runs from the file's name to the result."""
    warm_up(path)
    options: dict[str, Any] = {"stream": how != "in memory"}
    if how == "cluster":
        from distributed import Client, LocalCluster

        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        options["scheduler"] = Client(cluster)
        options["scheduler"].run(warm_up, path)
    started = time.perf_counter()
    recording = regimes.read(path, **options)
    opened = time.perf_counter()
    model = regimes.RegimeFinder().fit(recording)
    finished = time.perf_counter()
    peak = peak_bytes()
    if how == "cluster":
        options["scheduler"].shutdown()
    episodes = model.episodes_.select("regime", "start", "stop")
    return {
        "open": opened - started,
        "fit": finished - opened,
        "peak": peak,
        "episodes": episodes,
        "labels": model.labels_[::SCORED_EVERY].copy(),
    }


def peak_bytes() -> int:
    """Of this process alone: on Linux the usual counter starts from the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def first_pass_costs(path: Path) -> dict[str, float]:
    """Nanoseconds a value to open the same rows, streamed, in each format."""
    import edfio

    table = pl.read_parquet(path, n_rows=FORMAT_ROWS)
    table = table[: table.height // 100 * 100]
    files = {kind: path.with_name(f"part.{kind}") for kind in ("parquet", "csv", "edf")}
    table.write_parquet(files["parquet"])
    table.write_csv(files["csv"], float_precision=4)
    signals = [
        edfio.EdfSignal(column.to_numpy().astype(float), 100, label=column.name) for column in table.drop("time")
    ]
    edfio.Edf(signals).write(files["edf"])
    return {
        kind: 1e9 * best_seconds(lambda file=file: regimes.read(file, stream=True), 2) / (table.height * CHANNELS)
        for kind, file in files.items()
    }


def main(n_rows: int, place: str | None) -> None:
    with TemporaryDirectory(dir=place) as folder:
        path = Path(folder, "recording.parquet")
        truth = apart(write, n_rows, path)
        print(f"{n_rows:,} rows × {CHANNELS} channels, {path.stat().st_size / 1e9:.2f} GB of Parquet")
        floor = apart(scan, path)
        show("Polars scan (s)", floor)
        runs = {how: apart(fit, path, how) for how in ("in memory", "streamed", "cluster")}
        costs = apart(first_pass_costs, path)
    loaded, streamed = runs["in memory"], runs["streamed"]
    for how, run in runs.items():
        show(f"{how}: open (s)", run["open"])
        show(f"{how}: fit (s)", run["fit"])
        show(f"{how}: open and fit (ns a value)", 1e9 * (run["open"] + run["fit"]) / (n_rows * CHANNELS))
        show(f"{how}: peak memory (GB)", run["peak"] / 1e9, at_most=1.5 if how == "streamed" else None)
    show(
        "streamed, over the scan plus the fit in memory",
        (streamed["open"] + streamed["fit"]) / (floor + loaded["fit"]),
        at_most=1.5,
    )
    show("ARI of the streamed labels", ari(truth, streamed["labels"]), at_least=0.9)
    same = sum(runs[how]["episodes"].equals(loaded["episodes"]) for how in ("streamed", "cluster"))
    show("of streamed and cluster, those with exactly the episodes found in memory", same, at_least=2)
    for kind, cost in costs.items():
        show(f"first pass over {kind} (ns a value)", cost)


if __name__ == "__main__":
    main(
        int(1e6 * float(sys.argv[1])) if len(sys.argv) > 1 else 100_000_000, sys.argv[2] if len(sys.argv) > 2 else None
    )
