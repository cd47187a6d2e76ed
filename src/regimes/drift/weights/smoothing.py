"""Smoothing noisy block estimates of θ as far as they allow.

The prior is on second differences. Fellner–Schall updates find the stiffness of greatest marginal likelihood, first
one for each source and then one for each place, so a steady weight comes out flat and a step stays sharp.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded, helmert
from scipy.ndimage import gaussian_filter1d

from regimes.drift.mixtures.kernels import invert_within_band
from regimes.runtime.arrays import Bools, Floats

_STENCIL = (1.0, -2.0, 1.0)
_STIFFEST = 1e9
_LOCAL_PRIOR = 0.25
"""The degrees of freedom that a neighbourhood must show before its own stiffness counts as much as the common one."""
_NEIGHBOURHOOD = 2.0
_CHANCE_GAIN, _PLAIN_GAIN = 0.6, 1.2
"""What local stiffness gains in Akaike's criterion, for each degree of freedom: on smooth weights, and on steps."""


class Observations(NamedTuple):
    """A Gaussian likelihood of each block's θ, in the coordinates of `contrasts`, about even weights."""

    information: Floats
    """Blocks × contrasts × contrasts."""
    pulls: Floats
    """Blocks × contrasts: the information times the estimate."""


class Smoothed(NamedTuple):
    values: Floats
    """Blocks × sources. Rows sum to 1, but may stray below 0."""
    variances: Floats


def contrasts(n_sources: int) -> Floats:
    """Sources × (sources − 1): orthonormal directions along which weights keep their sum."""
    return np.asarray(helmert(n_sources).T)


def smooth(observations: Observations, linked: Bools, *, adaptive: bool = True) -> Smoothed:
    """`linked[j]` says whether the blocks j, j + 1 and j + 2 follow each other unbroken."""
    n_blocks, width = observations.pulls.shape
    typical = float(np.trace(observations.information.mean(0)) / width) + 1e-9
    common = np.full(width + 1, typical * (n_blocks / 64) ** 4)
    local = np.ones((len(linked), width + 1))

    def refined() -> tuple[Smoothed, Floats, Floats]:
        stiffness = np.clip(common * local, 1e-3 * typical, _STIFFEST * typical)
        smoothed, freedom, bends = _posterior(observations, stiffness, linked)
        common[:] = (freedom.sum(0) + 1e-3) / ((local * bends).sum(0) + 1e-3 / (_STIFFEST * typical))
        return smoothed, freedom, bends

    for _ in range(8):
        even, even_freedom, bends = refined()
    if not adaptive:
        return even
    freedom = even_freedom
    for _ in range(16):
        local[:] = (_near(freedom) + _LOCAL_PRIOR) / (common * _near(bends) + _LOCAL_PRIOR)
        uneven, freedom, bends = refined()
    gain = _akaike(observations, even, even_freedom) - _akaike(observations, uneven, freedom)
    # Where θ is smooth throughout, local stiffness follows the noise and makes the bands too narrow.
    share = np.interp(gain / (even_freedom.sum() + 1), [_CHANCE_GAIN, _PLAIN_GAIN], [0, 1])
    change = uneven.values - even.values
    # Where the two fits part, as around a step, neither knows the place well.
    parted = 2 * gaussian_filter1d(change**2, 2 * _NEIGHBOURHOOD, axis=0)
    variances = (1 - share) * even.variances + share * uneven.variances + parted
    return Smoothed(even.values + share * change, variances)


def _akaike(observations: Observations, smoothed: Smoothed, freedom: Floats) -> float:
    at = smoothed.values @ contrasts(smoothed.values.shape[1])
    misfit = np.einsum("bi,bij,bj->", at, observations.information, at) - 2 * np.sum(at * observations.pulls)
    return float(misfit + 2 * freedom.sum())


def _near(values: Floats) -> Floats:
    return np.asarray(gaussian_filter1d(values, _NEIGHBOURHOOD, axis=0) * _NEIGHBOURHOOD * np.sqrt(2 * np.pi))


def _posterior(observations: Observations, stiffness: Floats, linked: Bools) -> tuple[Smoothed, Floats, Floats]:
    """The smoothed weights, and for each second difference its degrees of freedom and its square."""
    n_blocks, width = observations.pulls.shape
    free = contrasts(width + 1)
    products = (free[:, :, None] * free[:, None]).reshape(width + 1, -1)
    penalties = ((stiffness * linked[:, None]) @ products).reshape(-1, width, width)
    # precision[b, i, d, j] joins contrast i of block b with contrast j of block b + d.
    precision = np.zeros((n_blocks, width, 4, width))
    precision[:, :, 0] = observations.information + np.eye(width) / n_blocks
    # Over a long run of blocks that say nothing, rounding in the penalties would outweigh that prior.
    silent = ~observations.information.any((1, 2))
    precision[silent, :, 0] += 1e-14 * stiffness.max(initial=0) * np.eye(width)
    for a in range(3):
        for b in range(a, 3):
            precision[a : a + len(linked), :, b - a] += _STENCIL[a] * _STENCIL[b] * penalties
    flat = precision.reshape(n_blocks, width, -1)
    band = np.stack([flat[:, i, i : i + 3 * width] for i in range(width)], axis=1).reshape(-1, 3 * width)
    factor = cholesky_banded(band.T, lower=True, check_finite=False)
    solution = cho_solve_banded((factor, True), observations.pulls.ravel(), check_finite=False)
    invert_within_band(np.ascontiguousarray(factor.T), band)
    flat[:] = 0
    for i in range(width):
        flat[:, i, i : i + 3 * width] = band[i::width]
    own = precision[:, :, 0]
    own += np.triu(own, 1).swapaxes(1, 2)
    same, next_one, next_two = (precision[:, :, d].reshape(n_blocks, -1) @ products.T for d in range(3))
    values = 1 / (width + 1) + solution.reshape(n_blocks, width) @ free.T
    doubt = same[:-2] + 4 * same[1:-1] + same[2:] - 4 * (next_one[:-2] + next_one[1:-1]) + 2 * next_two[:-2]
    slack = 1 / stiffness
    prior = slack - slack**2 / slack.sum(1, keepdims=True)
    freedom = np.clip((prior - doubt) * stiffness, 0, 1) * linked[:, None]
    return Smoothed(values, same), freedom, np.diff(values, 2, axis=0) ** 2 * linked[:, None]
