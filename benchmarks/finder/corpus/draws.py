"""Random draws that all the ingredients use."""

from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

Array = NDArray[np.float64]
Labels = NDArray[np.int64]
Option = TypeVar("Option")


def between(rng: Generator, low: float, high: float, size: int | tuple[int, ...] | None = None) -> Array:
    """Uniform in the logarithm."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def one_of(rng: Generator, weighted: dict[Option, float]) -> Option:
    weights = np.array(list(weighted.values()), dtype=float)
    return list(weighted)[rng.choice(len(weights), p=weights / weights.sum())]


def wander(rng: Generator, n: int, memory: float, columns: int = 1) -> Array:
    """AR(1) noise of unit variance that forgets over `memory` rows."""
    keep = np.exp(-1 / memory)
    start = rng.standard_normal((1, columns)) * keep
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal((n, columns)), axis=0, zi=start)[0]


def resonance(rng: Generator, n: int, period: float, columns: int = 1) -> Array:
    """Noise of unit variance that swings at about this period."""
    keep = np.exp(-1 / (period * between(rng, 0.2, 2)))
    swings = lfilter([1], [1, -2 * keep * np.cos(2 * np.pi / period), keep**2], rng.normal(size=(n, columns)), axis=0)
    return swings / swings.std(0)


def lagged(signal: Array, rows: float) -> Array:
    """As a sensor with this time constant would follow it."""
    keep = np.exp(-1 / rows)
    return signal[0] + lfilter([1 - keep], [1, -keep], signal - signal[0], axis=0)


def related(rng: Generator, k: int, shape: tuple[int, ...], subtlest: float = 0.3) -> Array:
    """Regimes × `shape` traits. Each regime varies an earlier one, some by much and some by little."""
    traits, kin = [rng.standard_normal(shape)], k > 3 and rng.random() < 0.4
    while len(traits) < k:
        change = 5 if kin and len(traits) == 1 else between(rng, subtlest, 1.5)
        parent = traits[max(len(traits) - 2, 0) if kin else rng.integers(len(traits))]
        traits.append((parent + change * rng.standard_normal(shape)) / np.sqrt(1 + change**2))
    return np.array(traits)
