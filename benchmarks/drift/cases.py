"""The simulated composite sources on which `DriftModel` is measured."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from zlib import crc32

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter
from scipy.spatial.distance import pdist
from scipy.special import softmax
from scipy.stats import special_ortho_group

from regimes.runtime.arrays import Floats, Ints
from regimes.simulate import Composite, GaussianSource, composite_source

SHAPES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "uniform": lambda generator, size: generator.uniform(-1, 1, size) * np.sqrt(3),
    "skewed": lambda generator, size: (generator.gamma(2, size=size) - 2) / np.sqrt(2),
    "heavy-tailed": lambda generator, size: generator.standard_t(3, size) / np.sqrt(3),
}
"""Each with mean 0 and variance 1 in every channel."""


@dataclass(frozen=True)
class Case:
    n_sources: int
    n_channels: int
    apart: float = 0.0
    """The distance between the two nearest means, in standard deviations."""
    kind: str = ""

    def __str__(self) -> str:
        apart = f", {self.apart:g} sd" if self.n_sources > 1 else ""
        return f"N={self.n_sources}, D={self.n_channels}{apart}{', ' if self.kind else ''}{self.kind}"

    def simulate(self, n_rows: int, seed: int) -> Composite:
        """Each seed draws its own means, covariances and course of the weights."""
        generator = np.random.default_rng([seed, crc32(str(self).encode())])
        means = generator.normal(size=(self.n_sources, self.n_channels))
        if self.n_channels == 1:
            means = generator.permutation(self.n_sources)[:, None].astype(float)
        means *= self.apart / pdist(means).min() if self.n_sources > 1 else 0
        sources = [self._source(index, mean, generator) for index, mean in enumerate(means)]
        return composite_source(sources, self.weights(np.linspace(0, 1, n_rows), generator), seed=generator)

    def _source(self, index: int, mean: Floats, generator: np.random.Generator) -> object:
        if shape := list(SHAPES.values())[index % 3] if self.kind == "a shape each" else SHAPES.get(self.kind):
            return lambda generator, n_rows: mean + shape(generator, (n_rows, len(mean)))
        if self.kind == "unequal covariances":
            axes = special_ortho_group.rvs(len(mean), random_state=generator)
            return GaussianSource(mean, axes * 2 ** generator.uniform(-2, 1.5, len(mean)) @ axes.T)
        return GaussianSource(mean, memory=0.9 if self.kind == "AR(1) at 0.9" else 0.0)

    def weights(self, time: Floats, generator: np.random.Generator) -> Floats:
        if self.kind == "abrupt steps":
            time = np.floor(4.99 * time) / 5
        cycles = generator.permutation(self.n_sources) * 0.5 + generator.uniform(0.7, 1.1, self.n_sources)
        weights = softmax(1.2 * np.sin(2 * np.pi * (time[:, None] * cycles + generator.random(self.n_sources))), axis=1)
        if self.kind == "rare and late":
            last = 0.2 * np.clip((time - 0.75) / 0.25, 0, 1)
        elif self.kind == "dependent weights":
            last = np.full(len(time), 0.3)
        else:
            return weights
        return np.column_stack([weights[:, :-1] * ((1 - last) / weights[:, :-1].sum(1))[:, None], last])


GRID = (
    Case(1, 1),
    Case(1, 8),
    Case(1, 2, kind="uniform"),
    Case(1, 3, kind="skewed"),
    Case(1, 2, kind="heavy-tailed"),
    Case(1, 3, kind="AR(1) at 0.9"),
    Case(2, 1, 1.5),
    Case(2, 1, 2),
    Case(3, 2, 1.5),
    Case(3, 4, 2),
    Case(4, 8, 2),
    Case(3, 1, 3),
    Case(4, 2, 4),
    Case(5, 8, 3),
    Case(6, 1, 10),
    Case(6, 4, 5),
    Case(3, 3, 3, "unequal covariances"),
    Case(3, 2, 3, "uniform"),
    Case(3, 2, 3, "skewed"),
    Case(3, 2, 3, "heavy-tailed"),
    Case(2, 1, 2, "skewed"),
    Case(3, 2, 4, "rare and late"),
    Case(3, 2, 4, "AR(1) at 0.9"),
    Case(3, 2, 5, "dependent weights"),
    Case(3, 2, 3, "a shape each"),
    Case(3, 3, 2, "unequal covariances"),
    Case(3, 2, 4, "abrupt steps"),
)


def rhythms(periods: tuple[int, ...], n_rows: int, seed: int) -> Composite:
    """Noisy oscillations of one level and spread in two channels, behind a switch that moves every 100 rows."""

    def oscillation(period: int, generator: np.random.Generator, n_rows: int) -> Floats:
        poles = [1, -2 * 0.95 * np.cos(2 * np.pi / period), 0.95**2]
        rows = lfilter([1], poles, generator.normal(size=(n_rows, 2)), axis=0)
        return rows / rows.std()

    generator = np.random.default_rng(seed)
    weights = Case(len(periods), 2).weights(np.linspace(0, 1, n_rows), generator)
    return composite_source([partial(oscillation, period) for period in periods], weights, dwell=100, seed=generator)


def matched(estimate: Floats, truth: Floats) -> Ints:
    """The column of `estimate` for each column of `truth`."""
    return linear_sum_assignment(((truth[::10, :, None] - estimate[::10, None]) ** 2).mean(0))[1]


def rmse(estimate: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((estimate - truth) ** 2)))
