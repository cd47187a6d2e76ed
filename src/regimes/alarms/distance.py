"""The distance of all channels together from normal (Hotelling's T²), which sees small moves in many at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.runtime.arrays import Floats

_CHANNELS = range(5, 129)
"""Fewer gain nothing over their own signs, and more cost too much."""
_LEAST_ROWS_A_CHANNEL = 4
_RIDGE = 0.01
_FOLDS = 8


@dataclass(frozen=True, eq=False)
class Distance:
    """Of the mean of two rows, which halves the noise of measurement. Its cube root is close to Gaussian."""

    whitener: Floats
    """Channels × channels, or channels × 0 where the distance is not watched."""
    gain: float = 1.0
    offset: float = 0.0

    @classmethod
    def none(cls, n_channels: int) -> Self:
        return cls(np.zeros((n_channels, 0)))

    @classmethod
    def of(cls, pairs: Floats) -> tuple[Self, Self]:
        """Fit to the means of pairs of rows, in time order and in standard units.

        Returns the distance for new rows, and one for the fitted rows, which is stretched to look like held-out ones.
        """
        n_channels = pairs.shape[1]
        pairs = pairs[~np.isnan(pairs).any(1)].astype(np.float64)
        if n_channels not in _CHANNELS or len(pairs) < _LEAST_ROWS_A_CHANNEL * n_channels:
            return cls.none(n_channels), cls.none(n_channels)
        folds, scatter = np.array_split(pairs, _FOLDS), pairs.T @ pairs
        whole = cls(_whitener(scatter / len(pairs)))
        others = (cls(_whitener((scatter - fold.T @ fold) / (len(pairs) - len(fold)))) for fold in folds)
        held_out, fitted = (
            np.concatenate([each.at(fold) for each, fold in zip(others, folds, strict=True)]),
            whole.at(pairs),
        )
        gain = max(float(held_out.std() / (fitted.std() + 1e-30)), 1.0)
        return whole, cls(whole.whitener, gain, float(held_out.mean() - gain * fitted.mean()))

    def at(self, pairs: Floats) -> Floats:
        """NaN for a row with a missing value."""
        if not self.whitener.size:
            return np.full(len(pairs), np.nan)
        whitened = pairs @ self.whitener
        return np.asarray(self.gain * np.cbrt(np.einsum("ij,ij->i", whitened, whitened)) + self.offset)


def _whitener(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes / np.sqrt(variances + _RIDGE))
