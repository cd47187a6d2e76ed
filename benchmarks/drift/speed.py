"""The clusterers' iterations and the whole default fit, timed beside scikit-fuzzy and scikit-learn."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from skfuzzy import cmeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.drift.cases import Case
from benchmarks.timing import best_seconds, processor_clock, show
from regimes import DriftModel
from regimes.drift.mixtures.gaussians import Points
from regimes.drift.mixtures.mixture import em_step, from_k_means
from regimes.drift.paper.uofc import fuzzy_step
from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_count

CASE = Case(5, 8, 3)
_FEW, _MANY = 1, 6


def run(n_rows: int, seed: int) -> None:
    print(f"\nSpeed at {n_rows:,} rows, {CASE}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    values = CASE.simulate(n_rows, seed).values
    _iterations(values)
    _whole_fit(values, repeats=1)
    print("Speed at 5,000 rows")
    _whole_fit(CASE.simulate(5_000, seed).values, repeats=5, target=None)


def _iterations(values: Floats) -> None:
    count, points = CASE.n_sources, Points(values.T)
    start = from_k_means(points.take(slice(5_000)), count, 1e-6, seed=0)

    def fuzzy(iterations: int) -> object:
        return cmeans(values.T, count, 2.0, 0.0, iterations + 1, seed=0)

    def gaussian(iterations: int) -> object:
        peer = GaussianMixture(count, tol=0, max_iter=iterations, init_params="random_from_data", random_state=0)
        return peer.fit(values)

    for name, ours, peer, target in (
        ("fuzzy k-means, against scikit-fuzzy", partial(fuzzy_step, points, start.gaussians.means), fuzzy, 15),
        ("Gaussian EM, against GaussianMixture", partial(em_step, start, points, 1e-6), gaussian, 4),
    ):
        # The difference between a long and a short run leaves out the peer's start and finish.
        few, many = (_seconds(partial(peer, n), repeats=2, warm_up=False) for n in (_FEW, _MANY))
        own, theirs = _seconds(ours, repeats=5), (many - few) / (_MANY - _FEW)
        show(f"an iteration of {name}: {own:.3f} s, {theirs:.3f} s", theirs / own, at_least=target)


def _whole_fit(values: Floats, repeats: int, target: float | None = 0.5) -> None:
    def search() -> int:
        return 1 + int(np.argmin([GaussianMixture(n, random_state=0).fit(values).bic(values) for n in range(1, 8)]))

    model = DriftModel()
    own, theirs = _seconds(partial(model.fit, values)), _seconds(search, repeats, warm_up=False)
    show(
        f"the default fit (N = {model.n_sources_}) over a search by BIC: {own:.2f} s, {theirs:.2f} s",
        own / theirs,
        at_most=target,
    )


def _seconds(job: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    return best_seconds(job, repeats, warm_up, processor_clock if thread_count() == 1 else time.perf_counter)
