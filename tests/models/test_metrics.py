from itertools import groupby

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from regimes import RegimesError, metrics


def runs(labels):
    return [{row for row, _ in run} for _, run in groupby(enumerate(labels), key=lambda pair: pair[1])]


def slow_covering(truth, labels):
    return sum(len(a) * max(len(a & b) / len(a | b) for b in runs(labels)) for a in runs(truth)) / len(truth)


def slow_f1(truth, labels, tolerance):
    true, found = (np.array([min(run) for run in runs(each)[1:]]) for each in (truth, labels))
    near = np.abs(true[:, None] - found) <= tolerance
    return 2 * near[linear_sum_assignment(near, maximize=True)].sum() / (len(true) + len(found))


@pytest.mark.parametrize("seed", range(10))
def test_scores_match_their_twins(seed):
    rng = np.random.default_rng(seed)
    truth, labels = (np.repeat(rng.integers(-1, 4, 200), rng.integers(1, 15, 200))[:300] for _ in range(2))
    true, found = truth[truth >= 0], labels[truth >= 0]
    scores = metrics.score(truth, labels, tolerance=seed)
    assert scores.ari == pytest.approx(adjusted_rand_score(true, found))
    assert scores.ami == pytest.approx(adjusted_mutual_info_score(true, found))
    assert scores.covering == pytest.approx(slow_covering(true, found))
    assert scores.boundary_f1 == pytest.approx(slow_f1(true, found, seed))
    assert scores.n_scored == len(true)


@pytest.mark.parametrize(
    "truth",
    [
        ["walk", "walk ", None, "", "run", "run"],
        np.array([7, 7, np.nan, -1, 0.5, 0.5]),
        pd.Series(["a", "a", pd.NA, np.nan, "b", "b"]),
        pl.Series(["a", "a", None, "-1", "b", "b"], dtype=pl.Categorical),
        pl.Series([True, True, None, None, False, False]),
    ],
)
def test_any_labels_serve_and_missing_truth_is_left_out(truth):
    assert metrics.score(truth, [-1, -1, 3, -1, 3, 3], 0) == metrics.Scores(1, 1, 1, 1, 0, 4)


def test_bad_labels_are_refused():
    with pytest.raises(RegimesError, match="3 rows, and the labels have 2"):
        metrics.ari([0, 1, 1], [0, 1])
    with pytest.raises(RegimesError, match="No row has a true label"):
        metrics.ari([-1, -1], [0, 1])
    with pytest.raises(RegimesError, match="one by one"):
        metrics.ari([[0, 1], [1]], [0, 1])


@pytest.mark.parametrize("seed", range(60))
def test_ari_and_ami_from_runs_equal_scikit_learns_from_rows(seed):
    rng = np.random.default_rng(seed)
    n_runs, n_labels = rng.choice([2, 5, 200]), rng.choice([1, 2, 6, 40], 2)
    lengths = rng.integers(1, rng.choice([2, 10, 600]), n_runs)
    truth = rng.integers(0, n_labels[0], n_runs)
    labels = np.where(rng.random(n_runs) < rng.choice([0, 0.7]), truth, rng.integers(-1, n_labels[1] - 1, n_runs))
    truth, labels = truth.repeat(lengths), labels.repeat(lengths)
    assert metrics.ari(truth, labels) == pytest.approx(adjusted_rand_score(truth, labels), abs=1e-12)
    if len(set(truth)) < len(truth):  # for lone rows, scikit-learn's AMI is a ratio of rounding errors
        assert metrics.ami(truth, labels) == pytest.approx(adjusted_mutual_info_score(truth, labels), abs=1e-8)
