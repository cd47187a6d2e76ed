"""How many independent ways some features drift.

The mean of any feature is linear in θ(t), so the features' slow variation has rank N − 1 whatever the sources' shapes.
Slow cosine coefficients of block means are set against faster ones, and the test is calibrated by flipping signs.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, idct
from scipy.linalg import null_space
from scipy.special import chdtri

from regimes.runtime.arrays import Bools, Floats, Ints

BLOCKS = 512
_FLIPS = 96
_CRITICAL = 3.2
"""Standard deviations above the mean of the flipped log roots, for a level near 1% over all the bands."""
_LOWEST_CORNER = 12.0
"""Noise may stay correlated for 1 / (π · this) of the recording. Anything slower is drift."""
_JUMP, _STAY = 7.0, 3
"""A jump spans this many usual steps between blocks, and has this many blocks at rest on each side."""


def even_edges(n_rows: int, blocks: int) -> Ints:
    blocks = min(blocks, n_rows)
    return np.arange(blocks + 1) * n_rows // blocks


def block_means(features: Floats, blocks: int = BLOCKS) -> Floats:
    """Blocks × features from features × rows. Missing values count as the feature's mean."""
    edges = even_edges(features.shape[1], blocks)
    if (missing := np.isnan(features)).any():
        means = np.nansum(features, 1, keepdims=True) / np.maximum((~missing).sum(1, keepdims=True), 1)
        features = np.where(missing, means, features)
    return np.asarray((np.add.reduceat(features, edges[:-1], axis=1, dtype=np.float64) / np.diff(edges)).T)


def drift_rank(series: Floats, limit: int, *, lowest_corner: float = _LOWEST_CORNER, least_share: float = 0.0) -> int:
    """The number of directions, up to `limit`, in which `series` (blocks × features) drifts.

    A direction counts only if its strength is at least `least_share` of the strongest's.
    """
    slow, fast = _bands(len(series))
    spectrum = _whitened(dct(series, axis=0, norm="ortho"), slow, fast)
    bands = sorted({slow, *(band for band in (4, 12, 36, 108) if 2 * band <= slow)})
    strongest = 0.0
    for found in range(limit):
        usable = [band for band in bands if band > found]
        if not spectrum.shape[1] or not usable:
            return found
        level = spectrum / _noise_shape(spectrum, slow, fast, lowest_corner)[:, None]
        noise = _scatter(level[slow + 1 : fast + 1])
        flipped = _flipped(level, slow, fast)
        unmix, flipped_unmix = _inverse_root(noise), _inverse_root(_scatter(flipped[:, slow:]))
        verdicts = []
        for band in usable:
            roots, axes = np.linalg.eigh(_scatter(level[1 : band + 1] @ unmix.T))
            # Each direction found has used up one of the band's degrees of freedom.
            null = np.log(_largest_root(flipped[:, : band - found] @ flipped_unmix.swapaxes(1, 2)) + 1e-300)
            score = (np.log(roots[-1] + 1e-300) - null.mean()) / (null.std() + 1e-12)
            verdicts.append((score, unmix.T @ axes[:, -1]))
        score, direction = max(verdicts, key=lambda verdict: verdict[0])
        course = spectrum[1 : slow + 1] @ direction
        strength = float(course @ course / (np.sum((spectrum[slow + 1 : fast + 1] @ direction) ** 2) + 1e-12))
        strongest = max(strongest, strength)
        if score < _CRITICAL or strength < least_share * strongest:
            return found
        spectrum = spectrum @ null_space((noise @ direction)[None])
    return limit


def slow_part(series: Floats, widened: int = 1) -> Floats:
    """The slow cosine coefficients of `series`, without the mean; `widened` times as many if asked."""
    return np.asarray(dct(series, axis=0, norm="ortho")[1 : widened * _bands(len(series))[0] + 1])


def drifting_features(features: Floats) -> Bools:
    """Which features (× rows) drift in mean or spread so plainly that choosing them cannot mislead the test."""
    drifting = np.zeros(len(features), dtype=bool)
    for view in (features, np.abs(features)):
        power = dct(block_means(np.clip(view, -6, 6)), axis=0, norm="ortho") ** 2
        slow, fast = _bands(len(power))
        band = min(slow, 12)
        critical = 1.5 * chdtri(band, 1e-3 / len(features))
        drifting |= power[1 : band + 1].sum(0) > critical * power[slow + 1 : fast + 1].mean(0) + 1e-9
    return drifting


def count_jumps(features: Floats) -> int:
    """At how many places some feature (× rows) moves at once to a level far away, and stays. Noise does not."""
    series = block_means(features)
    if len(series) < 4 * _STAY:
        return 0
    # A feature that is mostly constant still scatters as a mean of independent rows would.
    least = np.nan_to_num(features).std(1) * np.sqrt(len(series) / features.shape[1] / 2)
    usual = np.maximum(1.48 * np.median(np.abs(np.diff(series, axis=0)), axis=0), least)
    stays = sliding_window_view(series, _STAY, axis=0)
    before, after = stays[: -_STAY - 1], stays[_STAY + 1 :]
    sizes = np.minimum(np.abs(after[..., 0] - before[..., -1]), np.abs(np.median(after, 2) - np.median(before, 2)))
    jumped = (sizes > _JUMP * usual).any(1)
    return int((np.diff(jumped, prepend=False) & jumped).sum())


def _bands(blocks: int) -> tuple[int, int]:
    """The last slow coefficient, and the last of those that stand for noise."""
    slow = max(blocks * 36 // BLOCKS, min(blocks // 8, 36), 1)
    return slow, min(slow + max(blocks // 4, 128), blocks - 1)


def _whitened(spectrum: Floats, slow: int, fast: int) -> Floats:
    """Without redundant features, and with no more of them than the noise band can bear."""
    spectrum[0] = 0
    variances, axes = np.linalg.eigh(_scatter(spectrum))
    kept = np.flatnonzero(variances > max(1e-7 * variances[-1], 1e-12))[-max((fast - slow) // 4, 1) :]
    return np.asarray(spectrum @ axes[:, kept] / np.sqrt(variances[kept]))


def _noise_shape(spectrum: Floats, slow: int, fast: int, lowest_corner: float) -> Floats:
    """The amplitude of the noise at each coefficient over that at zero: an AR(1) fit to the reddest features."""
    last = max(len(spectrum) * 3 // 5, fast)
    power = spectrum[slow + 1 : last + 1] ** 2
    power = power / (power.mean(0) + 1e-300)
    reddest = np.argsort(power[: len(power) // 3].mean(0))[-3:]
    corners = np.geomspace(lowest_corner, 8 * len(spectrum), 48)
    shapes = 1 / (1 + (np.arange(len(spectrum)) / corners[:, None]) ** 2)
    fitted = shapes[:, slow + 1 : last + 1]
    misfit = np.log((power[:, reddest].mean(1) / fitted).mean(1) + 1e-300) + np.log(fitted).mean(1)
    shape: Floats = np.sqrt(shapes[misfit.argmin()])
    # Within the slow band the noise is taken to be as strong as at zero, and beyond the fit as at its end.
    shape[: slow + 1], shape[last:] = 1.0, shape[last]
    return shape


def _flipped(spectrum: Floats, slow: int, fast: int) -> Floats:
    """Flips × coefficients × features: the fast part with random signs in time, so loud noise stays where it was."""
    residuals = idct(np.where(np.arange(len(spectrum))[:, None] > slow, spectrum, 0), axis=0, norm="ortho")
    signed = _signs(len(spectrum))[:, None] * residuals.T.astype(np.float32)
    return np.asarray(dct(signed, norm="ortho", overwrite_x=True)[:, :, 1 : fast + 1].swapaxes(1, 2), dtype=np.float64)


@lru_cache(maxsize=4)
def _signs(blocks: int) -> Floats:
    return np.random.default_rng(0).choice(np.array([-1, 1], dtype=np.float32), (_FLIPS, blocks))


def _scatter(coefficients: Floats) -> Floats:
    return np.asarray(coefficients.swapaxes(-1, -2) @ coefficients)


def _inverse_root(scatter: Floats) -> Floats:
    ridge = 1e-10 * np.trace(scatter, axis1=-2, axis2=-1)[..., None, None] + 1e-30
    return np.asarray(np.linalg.inv(np.linalg.cholesky(scatter + ridge * np.eye(scatter.shape[-1]))))


def _largest_root(coefficients: Floats) -> Floats:
    smaller = coefficients if coefficients.shape[1] >= coefficients.shape[2] else coefficients.swapaxes(1, 2)
    return np.asarray(np.linalg.eigvalsh(_scatter(smaller))[:, -1])
