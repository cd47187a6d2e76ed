"""Which source a trouble is heading for. The sources only name an alarm, and have no part in raising it."""

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.drift.composite import CompositeSource
from regimes.engine.passes import Chunk
from regimes.runtime.arrays import Floats

_LEAST_RISE = 0.01
_UNSEEN = 0.005


def source_weights(composite: CompositeSource | None, values: Floats, n_history: int) -> Floats:
    """The sources' mean weights in consecutive rows, then the share that none explains.

    The first `n_history` rows serve only the rhythms of the others.
    """
    if composite is None:
        return np.zeros(1)
    points = composite.features.points(
        values, Chunk(0, np.array([n_history, len(values)]), np.zeros(0, dtype=np.int64))
    )
    likelihoods, background = composite.sources.likelihoods(points)
    shares = np.vstack([likelihoods, background]) * (points.n_observed > 0) / (likelihoods.sum(0) + background)
    met = shares.sum(1, dtype=np.float64)
    # Solving by the sources' confusion turns mean memberships into unbiased weights.
    probes = composite.probes / composite.probes.shape[1]
    met[:-1] = met[:-1] @ np.linalg.pinv(probes.T @ probes * probes.shape[1] / len(probes))
    return np.asarray(met / max(met.sum(), 1))


def gaining_source(baseline: Baseline, weights: Floats) -> tuple[int | None, bool]:
    """The source that `weights` favour most over the reference, if any, and whether the reference lacked it."""
    *rises, unexplained = weights - baseline.weights
    if max(rises, default=0) <= max(_LEAST_RISE, unexplained):
        return None, True
    source = int(np.argmax(rises))
    return source, bool(baseline.weights[source] < max(_UNSEEN, 2 * baseline.weight_errors[source]))
