"""How much the weights are in doubt because the sources' densities are.

An error in the densities acts on θ(t) as a linear map, the same at every time. Its variance follows from the share
of the map's scores that the densities' own scores can imitate, summed in batches so that dependence counts.
That takes the form of the densities as right. The map to a fit of another form stands for the doubt about that.
"""

from itertools import pairwise

import numpy as np

from regimes.drift.features.rank_test import even_edges
from regimes.drift.sources.joint_em import Joint, TimedPoints
from regimes.drift.weights.scoring import off_the_edge
from regimes.drift.weights.smoothing import contrasts
from regimes.runtime.arrays import Floats

_BATCHES = 64
_MOVED_ROWS, _MOVED_SHARE = 2048, 0.01


def mixing_covariances(joint: Joint, sample: TimedPoints, rival_knots: Floats) -> Floats:
    """Sources × sources × sources: the variance of weight k at θ is θᵀ C[k] θ."""
    count = len(joint)
    if count == 1:
        return np.zeros((1, 1, 1))
    free = contrasts(count)
    floored = Joint(joint.sources, off_the_edge(joint.knots))
    gram, totals = _score_sums(floored, sample, free)
    # Where a source is absent, no row shows how plainly it would stand out. Rows moved to other times do.
    moved = np.random.default_rng(0).permutation(sample.points.n_rows)[:_MOVED_ROWS]
    elsewhere = TimedPoints(sample.points.take(moved), sample.floor, sample.n_knots)
    gram += _score_sums(floored, elsewhere, free)[0] * _MOVED_SHARE * sample.points.n_rows / len(moved)
    size = count * (count - 1)
    # No entry of the map is in doubt by more than about 1, which is all that bounds a direction that θ never takes.
    gram += np.diag(1e-5 * np.diag(gram) + np.where(np.arange(len(gram)) < size, 1.0, 1e-3))
    influence = np.linalg.solve(gram, totals)[:size] - np.linalg.solve(gram[:size, :size], totals[:size])
    errors = np.einsum("kf,fjb->kjb", free, influence.reshape(count - 1, count, -1))
    apart = np.linalg.lstsq(joint.knots, rival_knots - joint.knots, rcond=1e-2)[0].T
    # Sources of one shape have a looser rival, whose distance is largely its own noise.
    by_form = apart[:, :, None] * apart[:, None] / (2 if joint.sources.shared_shape else 1)
    return np.asarray(errors @ errors.swapaxes(1, 2) + by_form)


def _score_sums(joint: Joint, sample: TimedPoints, free: Floats) -> tuple[Floats, Floats]:
    """The scores of the map and then of the densities: their products' sums, and their sums in each batch."""
    memberships = joint.memberships(sample)
    theta = sample.by_row(sample.basis @ joint.knots)
    slopes = _slopes(joint, sample, theta, free)
    gram, sums = np.zeros((1, 1)), []
    for start, stop in pairwise(even_edges(sample.points.n_rows, _BATCHES)):
        rows = slice(start, stop)
        mixing = (slopes[:, None, rows] * theta[:, rows]).reshape(-1, stop - start)
        scores = np.vstack([mixing, *_density_scores(joint, sample.points.values[:, rows], memberships[:, rows])])
        gram = gram + scores @ scores.T
        sums.append(scores.sum(1))
    return gram, np.array(sums).T


def _slopes(joint: Joint, sample: TimedPoints, theta: Floats, free: Floats) -> Floats:
    """The derivative of each row's log likelihood along each contrast of θ."""
    likelihoods, background = joint.sources.likelihoods(sample.points)
    return np.asarray(free.T.astype(np.float32) @ likelihoods / ((theta * likelihoods).sum(0) + background))


def _density_scores(joint: Joint, values: Floats, memberships: Floats) -> list[Floats]:
    sources = joint.sources
    rows, columns = np.tril_indices(len(values))
    whiteners, means = sources.gaussians.whiteners.astype(np.float32), sources.gaussians.means.astype(np.float32)
    whitened = whiteners @ np.nan_to_num(values - means[:, :, None])
    squares = whitened[:, rows] * whitened[:, columns]
    squares[:, rows == columns] -= ~np.isnan(values)
    shares = (
        memberships - sources.shares[:, None].astype(np.float32) * (sources.ownership @ memberships)[sources.owners]
    )
    linear, square = memberships[:, None] * whitened, memberships[:, None] * squares
    parts = [shares, linear, square]
    if sources.shared_shape:
        places = np.tensordot(sources.ownership, whiteners.swapaxes(1, 2) @ linear, 1)
        parts = [places, *(part.reshape(len(sources), -1, values.shape[1]).sum(0) for part in parts)]
    return [part.reshape(-1, values.shape[1]) for part in parts]
