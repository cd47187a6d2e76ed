"""The five classical biclusterers against R's biclust, in processor time on one thread.

    python -m benchmarks.classical.against_r --rscript PATH/TO/Rscript [--data FOLDER]

Both sides get the same matrix, already scaled, discretised or binarised, and the same settings. Our time is the whole
`fit`, with episodes and descriptions; R's is the call of `biclust` alone. Without `--rscript`, only ours is shown.
"""

import argparse
import math
import resource
import signal
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import regimes
from benchmarks.papers.data_sets import min_max
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show
from regimes.biclusterers.states import binarise, discretise
from regimes.classical import Bimax, ChengChurch, Plaid, Quest, XMotifs
from regimes.models.classical.base import ClassicalModel
from regimes.models.classical.estimators import METHODS

SHAPES = ((21_180, 21), (17_996, 119), (951_200, 6))
BLOCKS = 3
R_START_SECONDS = 2


class Job(NamedTuple):
    model: ClassicalModel
    matrix: np.ndarray
    r_method: str
    r_settings: dict[str, float]
    variant: str = ""


def simulated(n_rows: int, n_channels: int) -> np.ndarray:
    return regimes.simulate.planted(n_channels, 4, n_rows // 400 + 1, segment_rows=(400, 600)).recording.values[:n_rows]


def papers_job(folder: Path) -> Job:
    model = ChengChurch(1e-4, 1, scaling="none", as_biclust=True, max_regimes=1)
    scaled = min_max(regimes.read(folder / "snowboard.csv").values)
    return Job(model, scaled, "BCCC", {"delta": 1e-4, "alpha": 1, "number": 1})


def jobs(values: np.ndarray) -> Iterator[Job]:
    scaled = min_max(values)
    delta = float(scaled.var(0).mean() / 4)
    settings = {"delta": delta, "alpha": 1.2, "number": BLOCKS}
    yield Job(ChengChurch(delta, 1.2, scaling="none", as_biclust=True, max_regimes=BLOCKS), scaled, "BCCC", settings)

    # Three states, so that there are motifs to find.
    states = discretise(values, 3).astype(np.float64)
    yield Job(XMotifs(max_regimes=BLOCKS), states, "BCXmotifs", {"number": BLOCKS})
    yield Job(Quest(max_regimes=BLOCKS), states, "BCQuest", {"number": BLOCKS})

    layered = np.random.default_rng(0).standard_normal(values.shape)
    layered[: len(values) // 10, : values.shape[1] // 3] += 6
    settings = {"max.layers": 1, "shuffle": 3, "back.fit": 2}
    yield Job(Plaid(shuffles=3, back_fits=2, scaling="none", max_regimes=1), layered, "BCPlaid", settings)

    ones = binarise(values).astype(np.float64)
    yield Job(Bimax(max_blocks=50, max_regimes=50), ones, "BCBimax", {"number": 50}, ", first 50")
    # A minimum height that leaves about 50 blocks, so that both sides list them all.
    together = np.sort((ones.T @ ones)[np.triu_indices(ones.shape[1], 1)])
    height = int(together[-min(30, len(together))])
    settings = {"minr": height, "number": 100}
    yield Job(Bimax(height, max_regimes=100), ones, "BCBimax", settings, ", all tall ones")


def run_r(rscript: str, job: Job, limit: float) -> tuple[float, list[tuple[int, ...]] | None]:
    """R's time and the shapes of its blocks; if it had to be stopped, a lower bound and None."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "matrix")
        job.matrix.T.tofile(file)
        command = [rscript, Path(__file__).with_suffix(".R"), file, *map(str, job.matrix.shape), job.r_method]
        command += [f"{name}={value!r}" for name, value in job.r_settings.items()]
        allowed = math.ceil(limit + R_START_SECONDS)
        stop = partial(resource.setrlimit, resource.RLIMIT_CPU, (allowed, allowed))
        done = subprocess.run(command, capture_output=True, text=True, check=False, preexec_fn=stop)
    if done.returncode == -signal.SIGKILL:
        return allowed - float(done.stdout.split()[0]), None
    done.check_returncode()
    _, seconds, *blocks = done.stdout.splitlines()
    return float(seconds), [tuple(map(int, line.split())) for line in blocks]


def against_r(job: Job, rscript: str, limit: float) -> None:
    fit = partial(job.model.fit, job.matrix)
    ours = best_seconds(fit, 1, warm_up=False, clock=processor_clock)
    if ours < 0.5:
        ours = best_seconds(fit, 3, warm_up=False, clock=processor_clock)
    theirs, r_shapes = run_r(rscript, job, max(limit, 3 * ours))
    shapes = [job.model.get_shape(i) for i in range(len(job.model.regimes_))]
    if r_shapes is None:
        outcome = "R stopped, so at least"
    else:
        outcome = "same shapes" if sorted(shapes) == sorted(r_shapes) else f"{len(shapes)} blocks, R {len(r_shapes)}"
    what = f"  {job.model.method}{job.variant}: {ours:.3f} s, R {theirs:.3f} s; {outcome}"
    show(what, theirs / ours, at_least=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rscript", help="an Rscript that has biclust, such as conda-forge's r-biclust")
    parser.add_argument("--limit", type=float, default=4, help="seconds after which a run of R is stopped")
    parser.add_argument("--data", type=Path, help="the folder with snowboard.csv, for the paper's Cheng-Church run")
    arguments = parser.parse_args()
    with equal_threads(1):
        for model in METHODS.values():
            model().fit(simulated(2000, 6))
        if arguments.data and arguments.rscript:
            print("snowboard: times faster than R")
            against_r(papers_job(arguments.data), arguments.rscript, arguments.limit)
        for shape in SHAPES:
            values = simulated(*shape)
            if arguments.rscript:
                print(f"{shape[0]:,} × {shape[1]}: times faster than R")
                for job in jobs(values):
                    against_r(job, arguments.rscript, arguments.limit)
            print(f"{shape[0]:,} × {shape[1]}: seconds from raw values, with default settings")
            for name, model in METHODS.items():
                started = processor_clock()
                fitted = model().fit(values)
                what = f"  {name}: {len(fitted.regimes_)} regimes, {len(fitted.episodes_):,} runs"
                show(what, processor_clock() - started)


if __name__ == "__main__":
    main()
