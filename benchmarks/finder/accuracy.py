"""RegimeFinder on the labelled collections: `python -m benchmarks.finder.accuracy DATA CACHE [--peers PYTHON]`.

CACHE is that of benchmarks/finder/judge.py, whose judges let each series be scored by one that never saw it. PYTHON
has claspy, hmmlearn and ruptures; their labels are kept in CACHE too. Times are processor time on one thread.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.finder.corpus import Array, Labels
from benchmarks.finder.data import BEST_PEER_AND_GOAL, Series, is_left_out, labelled
from benchmarks.finder.judge import kin_of
from benchmarks.timing import equal_threads, show
from regimes import RegimeFinder
from regimes.finder.choice import Judge, fitted_judge
from regimes.metrics import score

Method = Callable[[Series], tuple[Labels, float]]
"""From a series to its labels and the seconds that they took."""


def ours(judge_for: Callable[[Series], Judge]) -> Method:
    def method(series: Series) -> tuple[Labels, float]:
        with patch("regimes.models.finder.fitted_judge", return_value=judge_for(series)):
            started = time.process_time()
            return RegimeFinder().fit(series.values).labels_, time.process_time() - started

    return method


def recorded(cache: Path, peer: str) -> Method:
    def method(series: Series) -> tuple[Labels, float]:
        with np.load(cache / f"{peer} {series.collection} {series.name}.npz") as stored:
            if stored["failed"]:
                print(f"{peer} failed on {series.collection} {series.name}, which counts as one regime")
            return stored["labels"], float(stored["seconds"])

    return method


def means(method: Method, collection: list[Series]) -> Array:
    """ARI, AMI, covering and seconds."""
    rows = []
    for series in collection:
        labels, seconds = method(series)
        scores = score(series.labels, labels)
        rows.append([scores.ari, scores.ami, scores.covering, seconds])
    return np.mean(rows, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    cache, everything = arguments.cache, list(labelled(arguments.data))

    def judge(name: str) -> Judge:
        return Judge.from_json((cache / f"{name}.json").read_text())

    methods = {
        "as shipped": ours(lambda series: fitted_judge()),
        "series unseen": ours(lambda series: judge(f"without half {series.place % 2}")),
        "collection unseen": ours(lambda series: judge(f"without {kin_of(series.collection)}")),
        "simulations only": ours(lambda series: judge("simulated")),
    }
    if arguments.peers:
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
        command = [arguments.peers, "-m", "benchmarks.finder.peers", arguments.data, cache]
        subprocess.run(command, check=True, env=os.environ | one_thread)
        methods |= {peer: recorded(cache, peer) for peer in ("CLaP", "hmmlearn", "ruptures")}

    RegimeFinder().fit(everything[0].values)
    collections = [[series for series in everything if series.collection == name] for name in BEST_PEER_AND_GOAL]

    def table_of(method: Method, peer: str) -> Array:
        return np.array([means(method, [each for each in own if not is_left_out(peer, each)]) for own in collections])

    results = {name: table_of(method, name) for name, method in methods.items()}
    for column, measure in enumerate(("ARI", "AMI", "covering", "seconds")):
        print(f"\n| {measure} | {' | '.join(BEST_PEER_AND_GOAL)} | mean |")
        for name, table in results.items():
            cells = (f"{cell:.2f}" for cell in (*table[:, column], table[:, column].mean()))
            print(f"| {name} | {' | '.join(cells)} |")

    best_peers, goals = np.transpose(list(BEST_PEER_AND_GOAL.values()))
    for name in list(results)[:4]:
        aris = results[name][:, 0]
        show(f"{name}: mean ARI", aris.mean(), at_least=0.65)
        show(f"{name}: lowest ARI", aris.min(), at_least=0.35)
        show(f"{name}: collections won", np.sum(aris > best_peers), at_least=5)
        show(f"{name}: goals reached", np.sum(aris >= goals), at_least=9)
    if arguments.peers:
        beside = table_of(methods["as shipped"], "CLaP")
        ratios = dict(zip(BEST_PEER_AND_GOAL, results["CLaP"][:, 3] / beside[:, 3], strict=True))
        for name, ratio in ratios.items():
            show(f"Times faster than CLaP on {name}", ratio, at_least=100 if name in ("mocap", "hapt") else 2)


if __name__ == "__main__":
    with equal_threads(1):
        main()
