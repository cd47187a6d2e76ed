"""Sources of one shape: the same Gaussian mixture, moved to a place of its own for each.

Where sources overlap, the hidden side of each is then known from the others.
"""

import numpy as np

from regimes.drift.mixtures.gaussians import Gaussians
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.sources.densities import Sources
from regimes.runtime.arrays import Floats


def moved(shape: Mixture, places: Floats) -> Sources:
    """`shape` at each of `places` (sources × features)."""
    count = len(places)
    means = (places[:, None] + shape.gaussians.means).reshape(-1, places.shape[1])
    gaussians = Gaussians(means, np.tile(shape.gaussians.covariances, (count, 1, 1)))
    return Sources(gaussians, np.repeat(np.arange(count), len(shape)), np.tile(shape.shares, count), shared_shape=True)


def with_shared_shape(gaussians: Gaussians, counts: Floats) -> Sources:
    """The likeliest sources of one shape, given free components and their rows (sources × components of each)."""
    (n_sources, n_parts), width = counts.shape, gaussians.means.shape[1]
    counts = counts + 1e-9
    means = gaussians.means.reshape(n_sources, n_parts, width)
    shares = counts / counts.sum(0)
    within = np.einsum("kj,kjab->jab", shares, gaussians.covariances.reshape(n_sources, n_parts, width, width))
    precisions = np.linalg.inv(within)
    # Generalised least squares for the places, with each component's offset solved out.
    coupling = counts[:, None] * (np.eye(n_sources)[:, :, None] - shares)
    normal = np.einsum("klj,jab->kalb", coupling, precisions).reshape(n_sources * width, -1)
    pulls = np.einsum("jab,kjb->ka", precisions, np.einsum("klj,ljb->kjb", coupling, means)).ravel()
    places = np.vstack([np.zeros(width), np.linalg.solve(normal[width:, width:], pulls[width:]).reshape(-1, width)])
    offsets = np.einsum("kj,kja->ja", shares, means - places[:, None])
    misfits = means - places[:, None] - offsets
    covariances = within + np.einsum("kj,kja,kjb->jab", shares, misfits, misfits)
    return moved(Mixture(counts.sum(0) / counts.sum(), Gaussians(offsets, covariances)), places)
