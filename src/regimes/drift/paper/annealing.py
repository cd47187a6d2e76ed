"""Clustering by deterministic annealing (Rose, Gurewitz and Fox 1990).

At temperature T, p(i|x) ∝ pᵢ exp(−‖x − yᵢ‖² / T): a mixture of round Gaussians with variance T / 2.
"""

from collections.abc import Iterator

import numpy as np

from regimes.drift.mixtures.gaussians import Gaussians, Points, fitted_to, squared_distances, to_memberships
from regimes.drift.mixtures.mixture import Mixture, map_slabs
from regimes.runtime.arrays import Floats

_MAX_ITERATIONS = 100
_SETTLED = 1e-3
_COLDEST = 1e-10
# A fresh pair is still one cluster to the eye, so it cools at least this far before it counts as two.
_PARTED = 0.8


def annealing_partitions(points: Points, cooling: float = 0.9) -> Iterator[Mixture]:
    """The partitions of complete points into 1, 2, 3, … clusters, each at the temperature where it next splits.

    It ends when no cluster has any spread left.
    """
    centres: Floats = points.values.mean(1, dtype=np.float64)[None]
    shares: Floats = np.ones(1)
    temperature = 2.2 * float(_main_axes(points, centres, shares, 1.0)[0][0]) or 1.0
    coldest, parted = _COLDEST * temperature, np.inf
    while True:
        centres, shares = _settle(points, centres, shares, temperature)
        variances, axes = _main_axes(points, centres, shares, temperature)
        widest = int(variances.argmax())
        critical = 2 * float(variances[widest])
        if temperature > coldest and (temperature > parted or temperature >= critical):
            # Far above the next critical temperature nothing happens, and the cooling can hurry.
            temperature *= cooling if temperature < 4 * critical else min(cooling, 0.5)
            continue
        yield Mixture(shares, Gaussians.around(centres, temperature / 2))
        if temperature <= coldest:
            return
        nudge = 0.5 * np.sqrt(variances[widest]) * axes[widest]
        centres = np.vstack([centres, centres[widest] + nudge])
        centres[widest] -= nudge
        shares = np.append(shares, shares[widest] / 2)
        shares[widest] /= 2
        parted = _PARTED * temperature


def annealing_step(points: Points, centres: Floats, shares: Floats, temperature: float) -> tuple[Floats, Floats]:
    def add_up(slab: Points) -> Floats:
        memberships = _memberships(slab, centres, shares, temperature)
        return np.column_stack([memberships @ slab.values.T, memberships.sum(1)])

    sums = np.array(list(map_slabs(add_up, points)), dtype=np.float64).sum(0)
    return sums[:, :-1] / sums[:, -1:], sums[:, -1] / sums[:, -1].sum()


def _settle(points: Points, centres: Floats, shares: Floats, temperature: float) -> tuple[Floats, Floats]:
    for _ in range(_MAX_ITERATIONS):
        before = centres
        centres, shares = annealing_step(points, centres, shares, temperature)
        if np.abs(centres - before).max() <= _SETTLED * np.sqrt(temperature):
            break
    return centres, shares


def _memberships(points: Points, centres: Floats, shares: Floats, temperature: float) -> Floats:
    logs = squared_distances(points, centres)
    logs *= -1 / temperature
    to_memberships(logs, shares)
    return logs


def _main_axes(points: Points, centres: Floats, shares: Floats, temperature: float) -> tuple[Floats, Floats]:
    """Each cluster's largest variance, and its direction."""
    memberships = _memberships(points, centres, shares, temperature)
    variances, axes = np.linalg.eigh(fitted_to(points, memberships, centres, 0.0, 0.0).covariances)
    return variances[:, -1], axes[:, :, -1]
