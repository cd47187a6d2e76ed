"""The composite source of Policker and Geva: several sub-sources behind a switch whose odds drift."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_choice, check_count, check_number

SubSource: TypeAlias = Callable[[np.random.Generator, int], ArrayLike]
"""Called with a generator and a count; returns that many rows."""


class Composite(NamedTuple):
    values: Floats
    """Rows × channels."""
    weights: Floats
    """θ(t), rows × sources."""
    labels: Ints
    """The source that the switch chose at each row; -1 in a blend."""


@dataclass(frozen=True)
class GaussianSource:
    """A stationary Gaussian sub-source, whose successive rows have the correlation `memory`."""

    mean: ArrayLike
    covariance: ArrayLike = 1.0
    """One variance, one for each channel, or a matrix."""
    memory: float = 0.0

    def __call__(self, generator: np.random.Generator, n_rows: int) -> Floats:
        from scipy.signal import lfilter  # slow to import, and the demo does not need it

        check_number("memory", self.memory, -1.0, 1.0)
        mean, covariance = np.atleast_1d(self.mean), np.asarray(self.covariance, dtype=np.float64)
        matrix = covariance if covariance.ndim == 2 else covariance * np.eye(len(mean))
        shocks = generator.multivariate_normal(np.zeros(len(mean)), matrix, n_rows)
        shocks[1:] *= np.sqrt(1 - self.memory**2)
        return np.asarray(mean + lfilter([1.0], [1.0, -self.memory], shocks, axis=0))


def composite_source(
    sources: Sequence[SubSource | ArrayLike | Any],
    weights: ArrayLike | Callable[[Ints], ArrayLike],
    n_rows: int | None = None,
    *,
    switch: str = "select",
    noise: float = 0.0,
    dwell: int = 1,
    seed: int | np.random.Generator | None = 0,
) -> Composite:
    """Run every sub-source, and pass them through the switch.

    Parameters
    ----------
    sources
        Each is a function of a generator and a row count, a frozen SciPy distribution, or the rows themselves.
    weights
        θ(t) as rows × sources, or a function of the row numbers that returns it. Each row sums to 1.
    n_rows
        Needed when `weights` is a function.
    switch
        "select" outputs source i with probability θᵢ(t) (eq. 2). "blend" outputs Σ θᵢ(t) xᵢ(t) (eqs. 4 and 5).
    noise
        The standard deviation of Gaussian noise on the output: σ_θ of eq. 4.
    dwell
        The selecting switch moves only every so many rows, which lets a source show its rhythm.
    """
    check_choice("switch", switch, ("select", "blend"))
    check_number("noise", noise)
    check_count("dwell", dwell)
    theta = _weights(weights, n_rows, len(sources))
    generator = np.random.default_rng(seed)
    labels = np.full(len(theta), -1)
    if switch == "select":
        draws = generator.random((len(theta[::dwell]), 1))
        labels = np.repeat((draws >= theta[::dwell, :-1].cumsum(1)).sum(1), dwell)[: len(theta)]
    values: Floats = np.empty(0)
    for index, source in enumerate(sources):
        rows = _rows_of(source, generator, len(theta))
        if index == 0:
            values = np.zeros(rows.shape)
        if rows.shape != values.shape:
            raise RegimesError(f"Source {index} has {rows.shape[1]} channels, and source 0 has {values.shape[1]}.")
        values += theta[:, index, None] * rows if switch == "blend" else np.where(labels[:, None] == index, rows, 0)
    if noise:
        values += generator.normal(0, noise, values.shape)
    return Composite(values, theta, labels)


def composite_example(n_rows: int = 5000, *, seed: int | np.random.Generator | None = 0) -> Composite:
    """The paper's simulation: N(10, 4), N(40, 4) and N(60, 4), under rectified sines of 10,000 and 5,000 rows."""

    def theta(rows: Ints) -> Floats:
        first, second = (np.abs(0.5 * np.sin(2 * np.pi * rows / period)) for period in (10_000, 5_000))
        return np.column_stack([first, second, 1 - first - second])

    return composite_source([GaussianSource(mean, 4.0) for mean in (10, 40, 60)], theta, n_rows, seed=seed)


def _weights(weights: ArrayLike | Callable[[Ints], ArrayLike], n_rows: int | None, n_sources: int) -> Floats:
    if callable(weights):
        check_count("n_rows", n_rows)
        weights = weights(np.arange(n_rows or 0))
    theta = np.asarray(weights, dtype=np.float64)
    if theta.ndim != 2 or theta.shape != (n_rows or len(theta), n_sources) or not theta.size:
        raise RegimesError(f"weights has shape {theta.shape}. Give a row for each row and a column for each source.")
    if not (theta.min() >= -1e-9 and np.allclose(theta.sum(1), 1)):
        raise RegimesError("Each row of weights must be non-negative and sum to 1.")
    return theta


def _rows_of(source: Any, generator: np.random.Generator, n_rows: int) -> Floats:
    if hasattr(source, "rvs"):
        source = source.rvs(size=n_rows, random_state=generator)
    rows = np.atleast_1d(np.asarray(source(generator, n_rows) if callable(source) else source, dtype=np.float64))
    if len(rows) != n_rows:
        raise RegimesError(f"A source gave {len(rows)} rows, and {n_rows} are needed.")
    return rows.reshape(n_rows, -1)
