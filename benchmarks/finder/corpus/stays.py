"""When the regimes come, and how long they stay. `shortest` is about the least that their behaviour needs to show."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from benchmarks.finder.corpus.draws import Labels, between

MOST_ROWS = 24_000


@dataclass(frozen=True)
class Stays:
    order: Labels
    """The regime of each episode."""
    lengths: Labels

    @classmethod
    def of(cls, order: ArrayLike, lengths: ArrayLike, least: float = 1) -> Self:
        lengths = np.maximum(lengths, max(least, 1)).astype(int)
        count = max(np.searchsorted(np.cumsum(lengths), 2 * MOST_ROWS), min(3, len(order)))
        lengths[0] += max(40 - lengths[:count].sum(), 0)
        return cls(np.unique(np.array(order)[:count], return_inverse=True)[1], lengths[:count])

    @property
    def k(self) -> int:
        return self.order.max() + 1

    @property
    def n(self) -> int:
        return self.lengths.sum()

    @property
    def episode(self) -> Labels:
        return np.repeat(np.arange(len(self.order)), self.lengths)

    @property
    def labels(self) -> Labels:
        return np.repeat(self.order, self.lengths)

    @property
    def typical(self) -> float:
        return self.lengths.mean()


def _turns(rng: Generator, k: int, count: int) -> Labels:
    return np.cumsum(rng.integers(1, k, count)) % k


def trial(rng: Generator, shortest: float) -> Stays:
    """Before, during and perhaps after something that was done or went wrong."""
    order = np.array([[0, 1], [0, 1], [0, 1, 0], [0, 1, 0], [0, 1, 2]][rng.integers(5)])
    typical = min(max(shortest, between(rng, 40, 200)) * between(rng, 2, 15), MOST_ROWS / 4)
    return Stays.of(order, typical * np.exp(0.55 * rng.standard_normal(len(order))), shortest)


def protocol(rng: Generator, shortest: float) -> Stays:
    """A few long episodes, in which a regime may come only once."""
    k = int(rng.choice([2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 10]))
    count = int(rng.choice([k, k, k + 1, k + 1, k + rng.integers(1, k + 2), 2 * k + 1, k * between(rng, 2, 10)]))
    order = list(rng.permutation(k))
    while len(order) < count:
        order.append((order[-1] + rng.integers(1, k)) % k)
    if k > 3 and rng.random() < 0.3:
        order.sort(key=lambda regime: regime % 2)  # first one kind of task, then the other
    shortest = max(shortest, between(rng, 15, 200))
    typical = min(shortest * between(rng, 1, 12), max(shortest, MOST_ROWS / count))
    spread = rng.uniform(0, 0.6) * rng.standard_normal(count) + rng.uniform(0, 0.7) * rng.standard_normal(k)[order]
    return Stays.of(order, typical * np.exp(spread), shortest / 2)


def busy(rng: Generator, shortest: float) -> Stays:
    """Many turns of a like length."""
    k, typical = rng.choice([2, 2, 2, 3, 3, 4, 5, 6]), max(shortest, 8) * between(rng, 1, 1 + 1000 / max(shortest, 8))
    count = int(max(min(between(rng, 10, 300), MOST_ROWS / typical), 6))
    lengths = typical * np.exp(rng.choice([0, 0.2, 0.5]) * rng.standard_normal(count))
    return Stays.of(_turns(rng, k, count), lengths, shortest / 2)


def markov(rng: Generator, shortest: float) -> Stays:
    """Stays of any length down to the shortest, some regimes more lasting than others."""
    k, typical = rng.choice([2, 2, 3, 3, 4, 5, 6, 8]), shortest * between(rng, 1, 1 + 300 / shortest)
    typical = 1.0 if shortest < 2 and rng.random() < 0.25 else typical
    count = int(max(between(rng, 300, MOST_ROWS) / typical, 6 * k))
    order = _turns(rng, k, count)
    means = typical * np.exp(rng.choice([0, 0.7]) * rng.standard_normal(k))[order]
    return Stays.of(order, 1 + means * rng.exponential(size=count), shortest / 2)


def uneven(rng: Generator, shortest: float) -> Stays:
    """Mostly brief stays with a few very long ones, as in sleep or down a well."""
    k, n = rng.integers(2, 8), int(between(rng, 300, 4000) * max(shortest / 5, 1))
    order = _turns(rng, k, 1000)
    typical = max(between(rng, 4, 40), shortest) * between(rng, 0.4, 2.5, k)[order]
    lengths = np.minimum(typical * np.exp(rng.uniform(0.5, 1.3) * rng.standard_normal(1000)), n // 4) + 1
    count = max(np.searchsorted(np.cumsum(lengths), min(n, MOST_ROWS)), 4)
    return Stays.of(order[:count], lengths[:count], shortest / 2)


def cycle(rng: Generator, shortest: float) -> Stays:
    """The same steps again and again, each of its own length: a duty cycle, or a machine's program."""
    k = rng.choice([2, 2, 2, 3, 4, 5, 6, 8, 10])
    each = max(shortest, 5) * between(rng, 1, 1 + 60 / max(shortest, 5)) * between(rng, 1, 12, k)
    order = np.tile(np.arange(k), int(max(min(between(rng, 4, 100), MOST_ROWS / each.sum()), 3)))
    return Stays.of(order, each[order] * np.exp(rng.choice([0, 0.05, 0.3]) * rng.standard_normal(len(order))))


def rare(rng: Generator, shortest: float) -> Stays:
    """One long regime with a few brief stays in another, as a monitor records faults."""
    brief, count = max(shortest, 12) * between(rng, 1, 1 + 400 / max(shortest, 12)), rng.choice([1, 1, 2, 2, 3, 5, 8])
    usual = min(brief * between(rng, 4, 120), 1.5 * MOST_ROWS / (count + 1))
    order = np.arange(2 * count + 1) % 2
    if rng.random() < 0.3:
        order = order[1:] if rng.random() < 0.5 else order[:-1]
    return Stays.of(order, np.where(order, brief, usual) * between(rng, 0.6, 1.6, len(order)))


def brief(rng: Generator, shortest: float) -> Stays:
    """A recording of a hundred rows or a few hundred."""
    k = rng.choice([2, 2, 2, 2, 3, 3, 4])
    order = _turns(rng, k, k + rng.choice([0, 0, 1, 2, 4, 7]))
    lengths = max(shortest, between(rng, 20, 120)) * np.exp(rng.choice([0, 0.4, 0.7]) * rng.standard_normal(len(order)))
    return Stays.of(order, lengths, 10)


def many(rng: Generator, shortest: float) -> Stays:
    """Dozens of recipes, each run a few times."""
    k = int(between(rng, 10, 50))
    order = np.concatenate([rng.permutation(k) for _ in range(rng.integers(2, 5))])
    typical = min(max(shortest, 20) * between(rng, 1, 15), 1.5 * MOST_ROWS / len(order))
    return Stays.of(order, typical * np.exp(rng.choice([0, 0.3]) * rng.standard_normal(len(order))))


def single(rng: Generator, shortest: float) -> Stays:
    return Stays.of(
        [0], [max(between(rng, 100, MOST_ROWS) if rng.random() < 0.7 else between(rng, 600, 3000), 4 * shortest)]
    )
