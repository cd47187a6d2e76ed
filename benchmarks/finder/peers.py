"""The peers' labels and times, written to a folder. accuracy.py runs this in the peers' own environment.

CLaP is told nothing. The other two cannot choose, so they are told the true number of regimes, and ruptures that of
the boundaries too.
"""

import sys
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import ruptures
from claspy.state_detection import AgglomerativeCLaPDetection
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import scale

from benchmarks.finder.data import Series, is_left_out, labelled

MOST_CANDIDATES = 1000
"""Rows at which ruptures may cut."""


def clap(series: Series) -> NDArray[np.int64]:
    values = series.values[:, series.values.std(0) > 0]
    return AgglomerativeCLaPDetection(n_jobs=1).fit_predict(values[:, 0] if values.shape[1] == 1 else values)


def hmm(series: Series) -> NDArray[np.int64]:
    values = scale(series.values)
    return GaussianHMM(true_count(series), "diag", n_iter=50, random_state=0).fit(values).predict(values)


def ruptures_and_ward(series: Series) -> NDArray[np.int64]:
    """Binary segmentation by level and spread, and Ward's groups of the segments' means and deviations."""
    values, jump = scale(series.values), -(-len(series.values) // MOST_CANDIDATES)
    changes = np.count_nonzero(np.diff(series.labels[series.labels >= 0]))
    if not changes:
        return np.zeros(len(values), dtype=np.int64)
    search = ruptures.Binseg("l2", min_size=2, jump=jump).fit(np.c_[values, scale(np.abs(values))])
    edges = [0, *search.predict(n_bkps=changes)]
    sketches = [np.r_[values[start:stop].mean(0), values[start:stop].std(0)] for start, stop in pairwise(edges)]
    return np.repeat(AgglomerativeClustering(true_count(series)).fit_predict(sketches), np.diff(edges))


def true_count(series: Series) -> int:
    return len(np.unique(series.labels[series.labels >= 0]))


def main(data: Path, cache: Path) -> None:
    warnings.simplefilter("ignore")
    everything = list(labelled(data))
    for name, peer in {"hmmlearn": hmm, "ruptures": ruptures_and_ward, "CLaP": clap}.items():
        paths = ((series, cache / f"{name} {series.collection} {series.name}.npz") for series in everything)
        waiting = [(series, path) for series, path in paths if not (path.exists() or is_left_out(name, series))]
        if waiting:  # a first run compiles the kernels
            peer(min((each for each in everything if each.collection == "mocap"), key=lambda each: len(each.values)))
        for series, path in waiting:
            started = time.process_time()
            try:
                labels, failed = peer(series), False
            except Exception as error:  # scored as one regime, and counted
                print(name, series.name, repr(error), file=sys.stderr)
                labels, failed = np.zeros(len(series.values), dtype=np.int64), True
            np.savez(path, labels=labels, seconds=time.process_time() - started, failed=failed)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
