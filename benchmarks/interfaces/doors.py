"""Each feature through Python and the command line, on recordings of six shapes, beside its floor.

python -m benchmarks.interfaces.doors [--only SHAPE ...] [--keep DIR]

Times are processor seconds on one thread, from a CSV file to the result. In Python the floor is `polars.read_csv`. A
command's floor is a new process that imports NumPy, Polars, Numba and SciPy, and then does the same.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ |= {f"{library}_NUM_THREADS": "1" for library in ("NUMBA", "OMP", "OPENBLAS")} | {"POLARS_MAX_THREADS": "1"}

import numpy as np
import polars as pl

import regimes
from benchmarks.timing import best_seconds, processor_clock

FLOOR = "import sys, numpy, numba, polars, scipy.special; polars.read_csv(sys.argv[1])"


class Shape(NamedTuple):
    rows: int
    channels: int
    episode_rows: int | None
    missing: float = 0.0


SHAPES = {
    "small": Shape(1_000, 6, 120),
    "long": Shape(10_000_000, 4, 50_000),
    "wide": Shape(5_000, 1_000, 400),
    "brief": Shape(200_000, 6, 60),
    "steady": Shape(200_000, 6, None),
    "holed": Shape(200_000, 6, 2_000, missing=1 / 3),
}


def write(shape: Shape, path: Path) -> None:
    """Four planted regimes, or noise, with seconds at 100 Hz and the true labels."""
    rng = np.random.default_rng(91)
    if (length := shape.episode_rows) is None:
        values, labels = rng.standard_normal((shape.rows, shape.channels)), np.zeros(shape.rows, dtype=int)
    else:
        lengths, count = (2 * length // 3, 4 * length // 3), int(1.1 * shape.rows / length) + 5
        truth = regimes.simulate.planted(
            shape.channels, 4, count, segment_rows=lengths, others_change=False, one_off_share=0, seed=91
        )
        values, labels = truth.recording.values[: shape.rows], truth.labels[: shape.rows]
    table = pl.DataFrame(np.where(rng.random(values.shape) < shape.missing, np.nan, values)).fill_nan(None)
    table.with_columns(time=np.arange(shape.rows) / 100, truth=labels).write_csv(path, float_precision=3)


def in_python(path: Path, out: Path) -> dict[str, Callable[[], object]]:
    read, saved = partial(regimes.read, path, exclude=["truth"]), out / "model.regimes"

    def report() -> None:
        model = regimes.RegimeFinder().fit(recording := read())
        model.write_report(recording, out / "report.html")
        model.save(saved)

    def watch() -> None:
        monitor = regimes.load(saved).monitor()
        for rows in pl.read_csv(path).drop("truth").iter_slices(10_000):
            monitor.update(rows)
        monitor.flush()

    def score() -> object:
        return regimes.metrics.score((recording := read()).column("truth"), regimes.load(saved).predict(recording))

    return {
        "floor": partial(pl.read_csv, path),
        "inspect": read,
        "find": lambda: regimes.RegimeFinder().fit(read()),
        "find --out": report,
        "segment": lambda: regimes.Segmenter().fit(read()),
        "biclusts": lambda: regimes.BiclusTS().fit(read()),
        "cheng-church": lambda: regimes.classical.ChengChurch().fit(read()),
        "drift": lambda: regimes.DriftModel().fit(read()),
        "apply": lambda: regimes.load(saved).apply(read()),
        "watch": watch,
        "score": score,
        "edit": lambda: regimes.load(saved).rename({0: "rest"}).save(out / "named.regimes"),
    }


def as_commands(path: Path, out: Path) -> dict[str, Callable[[], object]]:
    file, saved = [path, "--exclude", "truth"], out / "model.regimes"
    lines = {
        "inspect": ["inspect", *file],
        "find": ["find", *file],
        "find --out": ["find", *file, "--out", out],
        "segment": ["segment", *file],
        "biclusts": ["find", *file, "--method", "biclusts"],
        "cheng-church": ["find", *file, "--method", "cheng-church"],
        "drift": ["drift", *file],
        "apply": ["apply", saved, path],
        "watch": ["watch", saved, path, "--no-follow"],
        "score": ["score", path, "--truth", "truth", "--model", saved],
        "edit": ["edit", saved, "--rename", "0=rest", "--out", out / "named.regimes"],
    }
    programs = {"floor": ["-c", FLOOR, path]} | {name: ["-m", "regimes", *line] for name, line in lines.items()}
    return {name: partial(_run, [sys.executable, *arguments]) for name, arguments in programs.items()}


def _run(command: list[str | Path]) -> None:
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise (regimes.RegimesError if done.returncode == 2 else RuntimeError)(done.stderr)


def _seconds(job: Callable[[], object], warm_up: bool) -> str:
    with suppress(regimes.RegimesError):
        return f"{best_seconds(job, 1, warm_up, processor_clock):.2f}"
    return "refused"


def measure(name: str, folder: Path, warm_up: bool) -> dict[str, str]:
    path, out, shape = folder / f"{name}.csv", folder / name, SHAPES[name]
    out.mkdir(parents=True, exist_ok=True)
    write(shape, path)
    python, commands, cells = in_python(path, out), as_commands(path, out), {}
    for feature, job in python.items():
        cells[feature] = f"{_seconds(job, warm_up)} / {_seconds(commands[feature], False)}"
        print(name, feature, cells[feature], file=sys.stderr, flush=True)
    return cells | {"ARI of find": f"{python['score']().ari:.2f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--keep", type=Path, help="a folder for the files, to profile them afterwards")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        # An install has its bytecode, and after one run its kernels. A first pass over every command makes both.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": scratch}
        write(SHAPES["small"], first := Path(scratch, "first.csv"))
        for command in as_commands(first, Path(scratch)).values():
            command()
        folder = arguments.keep or Path(scratch)
        columns = {name: measure(name, folder, warm_up=not index) for index, name in enumerate(arguments.only)}
    print("| Python / command |", " | ".join(columns), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for feature in columns[arguments.only[0]]:
        print(f"| {feature} |", " | ".join(cells[feature] for cells in columns.values()), "|")


if __name__ == "__main__":
    main()
