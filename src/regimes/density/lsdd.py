"""The least-squares density difference (Sugiyama et al. 2013), estimated directly from two samples."""

import numpy as np
from numpy.typing import ArrayLike

from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError, check_number

SIGMAS = np.array([0.25, 0.5, 0.75, 1, 1.2, 1.5, 2, 3, 5])
RIDGES = 10 ** np.linspace(-3, 1, 9)
MAX_CENTRES = 300
FOLDS = 5


def lsdd(a: ArrayLike, b: ArrayLike, sigma: float | None = None, ridge: float | None = None) -> float:
    """The squared L2 distance between the densities of two samples, by the least-squares density difference.

    Parameters
    ----------
    a, b : array-like
        Two samples of one channel, taken as given and without scaling. Missing values are skipped.
    sigma, ridge : float, optional
        The kernel's width, and the regularisation. One that is not given is chosen by 5-fold cross-validation over the
        paper's grids, which suit values with a spread near 1.

    Returns
    -------
    float
        The estimate, which is near 0 for two samples of one distribution.

    Examples
    --------
    >>> round(lsdd([0.1, 0.2, 0.3, 0.4, 0.5], [0.4, 0.6, 0.7, 0.9], sigma=0.25, ridge=0.001), 4)
    1.9947
    """
    check_kernel(sigma, ridge)
    needed = FOLDS if sigma is None or ridge is None else 1
    samples = [_observed(a, "a", needed), _observed(b, "b", needed)]
    centres = sample_centres(np.concatenate(samples))
    if sigma is None or ridge is None:
        sigmas = SIGMAS if sigma is None else np.array([sigma])
        ridges = RIDGES if ridge is None else np.array([ridge])
        losses = []
        for width in sigmas:
            eigenvalues, axes = eigenbasis(centres, width)
            folds = [[_mean_bumps(sample[f::FOLDS], centres, width) for f in range(FOLDS)] for sample in samples]
            losses.append(held_out_loss((np.array(folds[0]) - folds[1]) @ axes, eigenvalues, ridges))
        best_sigma, best_ridge = np.unravel_index(np.argmin(losses), (len(sigmas), len(ridges)))
        sigma, ridge = float(sigmas[best_sigma]), float(ridges[best_ridge])
    eigenvalues, axes = eigenbasis(centres, sigma)
    difference = (_mean_bumps(samples[0], centres, sigma) - _mean_bumps(samples[1], centres, sigma)) @ axes
    return float(np.sum((difference * axis_weights(eigenvalues, ridge)) ** 2))


def check_kernel(sigma: float | None, ridge: float | None) -> None:
    for setting, value in (("sigma", sigma), ("ridge", ridge)):
        if value is not None:
            check_number(setting, value, low=1e-12)


def sample_centres(values: Floats) -> Floats:
    """Up to 300 of the values, evenly spaced in rank: the reference's random draw, with no need of a seed."""
    count = min(len(values), MAX_CENTRES)
    return np.sort(values)[((np.arange(count) + 0.5) * len(values) / count).astype(np.int64)]


def bumps(values: Floats, centres: Floats, sigma: float) -> Floats:
    """ψ: values × centres."""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(-0.5 * ((values[:, None] - centres) / sigma) ** 2))


def eigenbasis(centres: Floats, sigma: float) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of H, largest first. One decomposition serves every ridge."""
    eigenvalues, axes = np.linalg.eigh(np.sqrt(np.pi) * sigma * bumps(centres, centres, np.sqrt(2) * sigma))
    return np.maximum(eigenvalues[::-1], 0.0), axes[:, ::-1]


def axis_weights(eigenvalues: Floats, ridge: float) -> Floats:
    """The weights that turn 2hᵀθ − θᵀHθ into a plain squared distance along the eigenvectors."""
    return np.asarray(np.sqrt(eigenvalues + 2 * ridge) / (eigenvalues + ridge))


def held_out_loss(differences: Floats, eigenvalues: Floats, ridges: Floats) -> Floats:
    """θᵀHθ − 2θᵀh_test for each ridge, from h of each fold along the eigenvectors (… × folds × axes)."""
    training = (differences.sum(-2, keepdims=True) - differences) / (differences.shape[-2] - 1)
    inverse = 1 / (eigenvalues[:, None] + ridges)
    loss = training**2 @ (eigenvalues[:, None] * inverse**2) - 2 * (training * differences) @ inverse
    return np.asarray(loss.mean(-2))


def _mean_bumps(values: Floats, centres: Floats, sigma: float) -> Floats:
    parts = np.array_split(values, -(-len(values) // 4096))
    return np.asarray(sum(bumps(part, centres, sigma).sum(0) for part in parts) / len(values))


def _observed(sample: ArrayLike, name: str, needed: int) -> Floats:
    try:
        values = np.atleast_1d(np.squeeze(np.asarray(sample, dtype=np.float64)))
    except (TypeError, ValueError) as error:
        raise RegimesError(f"Sample {name} must hold numbers.") from error
    if values.ndim != 1:
        raise RegimesError(f"Sample {name} has shape {values.shape}. Give the values of one channel.")
    values = values[np.isfinite(values)]
    if len(values) < needed:
        cure = "Give more values, or both sigma and ridge." if len(values) else "Give at least one."
        raise RegimesError(f"Sample {name} has {len(values)} values, and {needed} are needed. {cure}")
    return values
