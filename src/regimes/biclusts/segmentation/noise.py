"""The score that a channel's noise alone does not reach, which is the scan's default threshold.

Between windows of independent rows, the mean of φ differs by a nearly Gaussian vector whose covariance is a multiple
of φ's own. So a score is a sum of χ² variables weighted by that covariance's eigenvalues, and its tail is close to
that of one χ² variable with the same first three cumulants.
"""

import numpy as np
from scipy.special import chdtri

from regimes.density.basis import Basis
from regimes.runtime.arrays import Floats

_FALSE_BOUNDARY = 0.01
"""The chance of any boundary in a recording of white noise, were the approximation exact."""


def covariance_powers(scaled: Floats, basis: Basis) -> Floats:
    """The traces of C, C² and C³, where C is the covariance of φ over a sample of one channel's scaled values."""
    size = basis.table.shape[1]
    places = np.rint(np.clip((scaled[~np.isnan(scaled)] - basis.low) / basis.step, 0, size - 1)).astype(np.int64)
    shares = np.bincount(places, minlength=size) / max(len(places), 1)
    centred = basis.table - (basis.table @ shares)[:, None]
    covariance = (centred * shares) @ centred.T
    squared = covariance @ covariance
    return np.array([covariance.trace(), squared.trace(), (squared * covariance).sum()])


def noise_ceiling(powers: Floats, variance: float, brief_scores: Floats, n_tests: int) -> float:
    """The score that none of `n_tests` pairs of windows is likely to pass by chance.

    `variance` is the multiple of φ's covariance that a pair of windows of independent rows has. `brief_scores` are
    those of much shorter windows, each divided by its own such multiple. Few of them hold a change, so their median
    shows how much noisier than independent rows the channel is, as one with a memory or with missing values will be.
    """
    if not powers[2] > 1e-30:
        return 0.0
    known = brief_scores[np.isfinite(brief_scores)]
    chance = _FALSE_BOUNDARY / max(n_tests, 1)
    excess = max(float(np.median(known)) - _passed_with(0.5, powers), 0.0) if len(known) else 0.0
    # A memory moves mostly the level, so the excess is taken to lie along one axis, which has the longest tail.
    return variance * (_passed_with(chance, powers) + excess * float(chdtri(1, chance) / chdtri(1, 0.5)))


def _passed_with(chance: float, powers: Floats) -> float:
    first, second, third = powers
    freedom = second**3 / third**2
    return float(first + (chdtri(freedom, chance) - freedom) * third / second)
