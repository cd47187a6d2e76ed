"""The speed of the scan and of BiclusTS, beside a direct solve and skchange, and its accuracy on planted regimes.

python -m benchmarks.biclusts.speed [--threads 1] [--data FOLDER]

On one thread the figures are processor time, which other work disturbs less; on more, elapsed time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from skchange.detectors import MovingWindow
from sklearn.metrics import adjusted_rand_score

import regimes
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show

ROWS, CHANNELS, WINDOW, JUMP = 951_200, 6, 500, 100
DEPENDENCIES = "numpy, numba, scipy.special, polars, narwhals, cyclopts, rich.progress, plotly, jinja2"


def recording(rows: int, channels: int) -> np.ndarray:
    truth = regimes.simulate.planted(channels, 4, rows // 2400, segment_rows=(2000, 3000), seed=11)
    return np.array(truth.recording.values[:rows])


def direct_lsdd(
    a: np.ndarray, b: np.ndarray, rng: np.random.Generator, sigma: float = 0.5, ridge: float = 0.1
) -> float:
    centres = rng.choice(np.r_[a, b], 300, replace=False)
    overlap = np.sqrt(np.pi) * sigma * np.exp(-((centres[:, None] - centres) ** 2) / (4 * sigma**2))
    h = np.subtract(*(np.exp(-((x[:, None] - centres) ** 2) / (2 * sigma**2)).mean(0) for x in (a, b)))
    theta = np.linalg.solve(overlap + ridge * np.eye(300), h)
    return 2 * h @ theta - theta @ overlap @ theta


def in_memory(timed: Callable[..., float]) -> None:
    values, rng = recording(ROWS, CHANNELS), np.random.default_rng(0)
    estimators = {
        "Segmenter": regimes.Segmenter("scan", window=WINDOW, jump=JUMP),
        "BiclusTS": regimes.BiclusTS(WINDOW, JUMP),
        # Every local peak is a boundary, which gives the search the most segments that it can get.
        "Segmenter, threshold 0": regimes.Segmenter("scan", window=WINDOW, jump=JUMP, threshold=0),
        "BiclusTS, threshold 0": regimes.BiclusTS(WINDOW, JUMP, threshold=0),
    }
    seconds = {name: timed(partial(model.fit, values), 9) for name, model in estimators.items()}
    pairs = [values[s : s + 2 * WINDOW, 0].reshape(2, -1) for s in rng.integers(ROWS - 2 * WINDOW, size=100)]
    direct = timed(lambda: [direct_lsdd(a, b, rng) for a, b in pairs]) / 100 * CHANNELS * (ROWS - 2 * WINDOW) / JUMP
    peer = timed(lambda: MovingWindow(bandwidth=WINDOW).fit(values).predict(values), 9)
    for name, taken in {**seconds, "direct solve (from 100 pairs)": direct, "skchange MovingWindow": peer}.items():
        show(f"{name}, seconds", taken)
    show("direct solve / Segmenter", direct / seconds["Segmenter"], at_least=500)
    show("skchange / Segmenter", peer / seconds["Segmenter"], at_least=4)
    for variant in ("", ", threshold 0"):
        ratio = seconds[f"BiclusTS{variant}"] / seconds[f"Segmenter{variant}"]
        show(f"BiclusTS / Segmenter{variant} ({segments(estimators[f'BiclusTS{variant}'])})", ratio, at_most=2)
    del estimators["Segmenter, threshold 0"]
    for what, shape in (("rows", (10 * ROWS, CHANNELS)), ("channels", (ROWS, 10 * CHANNELS))):
        larger = recording(*shape)
        for name, model in estimators.items():
            growth = timed(partial(model.fit, larger), 4) / seconds[name]
            show(f"{name}, ten times the {what} ({segments(model)})", growth, at_most=12)


def segments(model: regimes.Segmenter | regimes.BiclusTS) -> str:
    return f"{len(model.finding_.segmentations[0].boundaries) + 1:,} segments"


def accuracy() -> None:
    scores = defaultdict(list)
    for seed in range(200, 220):
        truth = regimes.simulate.planted(seed=seed)
        models = {
            "as published": regimes.BiclusTS.as_published(200, 40),
            "defaults": regimes.BiclusTS(),
            "window 200": regimes.BiclusTS(200, 40),
            "threshold 0.75": regimes.BiclusTS(200, 40, threshold=0.75),
            "true boundaries": regimes.BiclusTS(boundaries=truth.boundaries),
        }
        for name, model in models.items():
            scores[name].append(adjusted_rand_score(truth.labels, model.fit(truth.recording).labels_))
    for name, own in scores.items():
        show(f"mean ARI on {len(own)} planted recordings, {name}", float(np.mean(own)))
    rng = np.random.default_rng(0)
    for shape in ((300, 1), (2000, 6), (20_000, 12)):
        quiet = [not len(regimes.Segmenter("scan").fit(rng.normal(size=shape)).boundaries_) for _ in range(200)]
        show(f"runs of white noise, {shape}, without a boundary", float(np.mean(quiet)), at_least=0.95)


def command_line(timed: Callable[..., float], file: Path, threads: int) -> None:
    floor = [sys.executable, "-c", f"import {DEPENDENCIES}; polars.read_csv({str(file)!r}, infer_schema_length=None)"]
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--method", "biclusts", "--window", "90", "--jump", "30", "--delta", "0.01", "--out", scratch]
        command = [sys.executable, "-m", "regimes", "find", str(file), *options]
        settings = {f"{library}_THREADS": str(threads) for library in ("OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX")}
        # Both sides keep their bytecode, as an installed package does.
        settings |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        settings["NUMBA_CACHE_DIR"] = f"{scratch}/compiled"
        run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | settings)
        run(floor)
        show("regimes find, first run ever, seconds", timed(partial(run, command), 1, warm_up=False))
        rounds = [[timed(partial(run, each), 1, warm_up=False) for each in (command, floor)] for _ in range(5)]
    later, importing = np.min(rounds, axis=0)
    show("regimes find, later runs, seconds", later)
    show("importing the dependencies and reading the file, seconds", importing)
    show("regimes find / importing and reading", later / importing, at_most=1.5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="skchange uses one, however many it is given")
    parser.add_argument("--data", type=Path, help="the folder with snowboard.csv, to time the command")
    arguments = parser.parse_args()
    timer = partial(best_seconds, clock=processor_clock if arguments.threads == 1 else time.perf_counter)
    with equal_threads(arguments.threads):
        in_memory(timer)
        accuracy()
    if arguments.data:
        command_line(timer, arguments.data / "snowboard.csv", arguments.threads)
