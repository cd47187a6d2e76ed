"""RegimeFinder on the labelled collections: `python -m benchmarks.finder.accuracy DATA [--peers PYTHON CACHE]`.

PYTHON has claspy, hmmlearn and ruptures; their labels are kept in CACHE. Times are processor time on one thread.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.finder.corpus.draws import Array, Labels
from benchmarks.finder.data import BEST_PEER, BODIES_AND_SIGNALS, PLANTS_AND_WELLS, Series, is_left_out, labelled
from benchmarks.timing import equal_threads, show
from regimes import RegimeFinder, Segmenter
from regimes.metrics import covering, score

Method = Callable[[Series], tuple[Labels, float]]
"""From a series to its labels and the seconds that they took."""


def ours(series: Series) -> tuple[Labels, float]:
    started = time.process_time()
    return RegimeFinder().fit(series.values).labels_, time.process_time() - started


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


def keeps_its_count(series: Series) -> list[bool]:
    """Without up to ten first rows, and rounded to a tenth of the noise."""
    values = series.values
    noise = np.nanmedian(np.abs(np.diff(values, axis=0)), axis=0) / 0.954
    rounded = np.where(noise > 0, np.round(values / (noise / 10 + 1e-300)) * noise / 10, values)
    own, *others = (
        len(RegimeFinder().fit(each).regimes_) for each in (values, values[1 + series.place % 10 :], rounded)
    )
    return [count == own for count in others]


def turing_covering(path: Path) -> float:
    """Van den Burg and Williams's covering, averaged over each series' annotators."""

    def segments(cuts: list[int], n_rows: int) -> Labels:
        return np.concatenate([np.full(b - a, a) for a, b in pairwise(sorted({0, *cuts, n_rows}))])

    scores = []
    for series in json.loads(path.read_text()).values():
        values = np.array(series["X"], dtype=float)
        found = segments(Segmenter().fit(values).boundaries_.tolist(), len(values))
        scores.append(np.mean([covering(segments(cuts, len(values)), found) for cuts in series["annotations"]]))
    return float(np.mean(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", nargs=2, metavar=("PYTHON", "CACHE"))
    arguments = parser.parse_args()
    everything, methods = list(labelled(arguments.data)), {"regimes": ours}
    if arguments.peers:
        python, cache = arguments.peers
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
        subprocess.run(
            [python, "-m", "benchmarks.finder.peers", arguments.data, cache], check=True, env=os.environ | one_thread
        )
        methods |= {peer: recorded(Path(cache), peer) for peer in ("CLaP", "hmmlearn", "ruptures")}

    ours(everything[0])
    print(
        f"| collection | best known peer | {' | '.join(f'{name}: ARI, AMI, covering, seconds' for name in methods)} |"
    )
    aris = {}
    for collection, peer in BEST_PEER.items():
        own = [series for series in everything if series.collection == collection]
        rows = [
            means(method, [each for each in own if not is_left_out(name, each)]) for name, method in methods.items()
        ]
        print(f"| {collection} | {peer:.2f} | {' | '.join(', '.join(f'{cell:.2f}' for cell in row) for row in rows)} |")
        aris[collection] = rows[0][0]
    show("Mean ARI, bodies and signals", np.mean([aris[name] for name in BODIES_AND_SIGNALS]), at_least=0.73)
    show("Mean ARI, plants and wells", np.mean([aris[name] for name in PLANTS_AND_WELLS]), at_least=0.48)
    show("Segmenter's covering of the Turing series", turing_covering(arguments.data / "turing.json"), at_least=0.78)
    dropped, rounded = np.mean([keeps_its_count(series) for series in everything], axis=0)
    show("Series that keep their count without their first rows", dropped, at_least=0.97)
    show("Series that keep their count when rounded", rounded, at_least=0.97)


if __name__ == "__main__":
    with equal_threads(1):
        main()
