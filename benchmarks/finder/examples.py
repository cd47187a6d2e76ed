"""Teaching by example, beside a random forest: `python -m benchmarks.finder.examples DATA [--no-forest]`.

Scores are ARI on the unmarked rows. Times are processor time on one thread.
"""

import argparse
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d
from sklearn.ensemble import RandomForestClassifier

from benchmarks.finder.corpus.draws import Array, Labels
from benchmarks.finder.data import Series, labelled
from benchmarks.timing import equal_threads, show
from regimes import RegimeFinder
from regimes.metrics import score

WINDOWS = (1, 4, 16, 64, 256)
FOREST_ROWS = 2000
"""The forest learns from at most about so many marked rows, and labels twice as many, evenly spread."""


def collections_in(data: Path) -> dict[str, list[Series]]:
    """The labelled collections, and daphnet."""
    collections = defaultdict(list)
    for series in labelled(data):
        collections[series.collection].append(series)
    for place, path in enumerate(sorted((data / "studies" / "daphnet").glob("*.npz"))):
        with np.load(path) as stored:
            values, labels = stored["X"].astype(np.float64), stored["labels"].astype(np.int64)
        collections["daphnet"].append(Series("daphnet", path.stem, place, values, labels))
    return collections


def marks_of(truth: Labels) -> Labels:
    """The middle third of each state's first three episodes, each at most 2% of the rows; -1 elsewhere."""
    marks, edges = np.full(len(truth), -1), np.r_[0, np.flatnonzero(np.diff(truth)) + 1, len(truth)]
    for state in np.unique(truth[truth >= 0]):
        for start, stop in [span for span in pairwise(edges) if truth[span[0]] == state][:3]:
            length = max(min((stop - start) // 3, len(truth) // 50), 1)
            marks[(start + stop - length) // 2 :][:length] = state
    return marks


def forest_labels(values: Array, marks: Labels, window: int) -> Labels:
    """From each channel's mean, spread, least, greatest and mean change in a window around the row."""
    values = np.nan_to_num(values - np.nanmean(values, axis=0))
    changes = np.abs(np.diff(values, axis=0, prepend=values[:1]))
    means, squares, moves = (uniform_filter1d(each, window, axis=0) for each in (values, values**2, changes))
    extremes = [extreme(values, window, axis=0) for extreme in (minimum_filter1d, maximum_filter1d)]
    features = np.hstack([means, squares - means**2, moves, *extremes])
    known = np.flatnonzero(marks >= 0)
    known, stride = known[:: 1 + len(known) // FOREST_ROWS], 1 + len(values) // (2 * FOREST_ROWS)
    forest = RandomForestClassifier(50, random_state=0).fit(features[known], marks[known])
    return np.repeat(forest.predict(features[::stride]), stride)[: len(values)]


def measured(series: Series, windows: tuple[int, ...]) -> list[float]:
    """The seconds of a taught fit, its ARI, that without examples, and the forest's at each window."""
    marks = marks_of(series.labels)
    truth, started = np.where(marks < 0, series.labels, -1), time.process_time()
    found = [RegimeFinder().fit(series.values, marks).labels_]
    seconds = time.process_time() - started
    found += [
        RegimeFinder().fit(series.values).labels_,
        *(forest_labels(series.values, marks, each) for each in windows),
    ]
    return [seconds, *(score(truth, labels).ari for labels in found)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-forest", action="store_true")
    arguments = parser.parse_args()
    collections = collections_in(arguments.data)
    measured(collections["mocap"][0], ())
    print("| collection | with examples | without | random forest | seconds |")
    rows = []
    for name, own in collections.items():
        seconds, taught, plain, *forests = np.mean(
            [measured(series, () if arguments.no_forest else WINDOWS) for series in own], axis=0
        )
        rows.append([taught, plain, max(forests, default=np.nan), seconds])
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in rows[-1])} |", flush=True)
    taught, plain, forest, _ = np.transpose(rows)
    show("Mean ARI with examples", taught.mean(), at_least=0.80)
    show("Mean ARI without", plain.mean())
    show("Mean ARI of the forest, at its best window for each collection", forest.mean())
    show("Collections that score less with examples", np.count_nonzero(taught < plain - 0.005), at_most=0)


if __name__ == "__main__":
    with equal_threads(1):
        main()
