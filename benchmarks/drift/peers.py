"""The peers' estimates of θ(t): each is told N, and its memberships are averaged over the window that suits it best."""

import logging
from collections.abc import Callable

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.ndimage import uniform_filter1d
from skfuzzy import cmeans
from sklearn.mixture import GaussianMixture

from benchmarks.drift.cases import matched, rmse
from regimes.runtime.arrays import Floats
from regimes.simulate import Composite

logging.getLogger("hmmlearn").setLevel(logging.ERROR)

PEERS: dict[str, Callable[[Floats, int], Floats]] = {
    "GaussianMixture": lambda X, count: GaussianMixture(count, random_state=0).fit(X).predict_proba(X),
    "hmmlearn": lambda X, count: GaussianHMM(count, "full", n_iter=30, random_state=0).fit(X).predict_proba(X),
    "scikit-fuzzy": lambda X, count: cmeans(X.T, count, 2.0, 1e-3, 100, seed=0)[1].T,
}


def peer_errors(truth: Composite) -> dict[str, float]:
    """Each peer's RMSE. The window and the order of the sources are chosen with the truth in hand."""
    n_rows, count = truth.weights.shape
    windows = np.geomspace(n_rows / 200, n_rows / 4, 12).astype(int)
    errors = {}
    for name, peer in PEERS.items():
        memberships = peer(truth.values, count)
        estimates = (uniform_filter1d(memberships, window, axis=0) for window in windows)
        errors[name] = min(rmse(each[:, matched(each, truth.weights)], truth.weights) for each in estimates)
    return errors
