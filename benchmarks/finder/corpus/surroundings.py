"""What a recording holds besides its regimes: backgrounds, nuisance channels and the habits of its logger."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from benchmarks.finder.corpus.draws import Array, Labels, between, lagged, resonance, wander


def slow_curve(rng: Generator, n: int, briefest: float) -> Array:
    """A trend, a warm-up, a cycle or a wander, of unit variance, that takes at least `briefest` rows to turn."""
    time, kind, span = np.arange(n) / n, rng.integers(5), between(rng, min(briefest, n / 2), n / 2 + 1)
    if kind == 0:
        curve = time + rng.choice([0, 1]) * rng.normal() * time**2
    elif kind == 1:
        curve = np.exp(-time / between(rng, 0.1, 0.6))
    elif kind < 4:
        turns = 2 * np.pi * (time * n / span + rng.random())
        curve = np.sin(turns) + rng.choice([0, 0, 0.3]) * np.sin(2 * turns + rng.uniform(0, 6))
    else:
        curve = lagged(wander(rng, n, span)[:, 0], span / 4)
    return rng.choice([-1, 1]) * (curve - curve.mean()) / curve.std()


def with_background(rng: Generator, values: Array, typical: float) -> Array:
    """Some channels ride on a slow curve, which may be larger than all that they otherwise do."""
    n, channels = values.shape
    common, size = (
        slow_curve(rng, n, max(typical / 3, 150) if typical < n else 20),
        between(rng, 0.3, 2.5 if typical < n else 8),
    )
    for channel in np.flatnonzero(rng.random(channels) < 0.6) if channels > 1 else [0]:
        curve = common if rng.random() < 0.6 else slow_curve(rng, n, max(typical / 3, 150))
        values[:, channel] += size * between(rng, 0.6, 1.6) * values[:, channel].std() * curve
    return values


def nuisance(rng: Generator, n: int) -> Array:
    """A channel that has nothing to do with the regimes."""
    kind, hiss = rng.integers(8), rng.standard_normal(n)
    if kind < 2:
        return slow_curve(rng, n, n / 20) + between(rng, 0.01, 0.5) * hiss
    if kind == 2:
        return np.round(between(rng, 1.5, 6) * slow_curve(rng, n, n / 4) + rng.choice([0, 0.1]) * hiss)
    if kind == 3:
        return held(hiss, int(between(rng, 2, max(min(n / 40, 100), 3))))
    if kind == 4:
        return 1.0 * (rng.random(n) < between(rng, 0.01, 0.5))
    if kind == 5:
        return np.cumsum(hiss if rng.random() < 0.7 else hiss**2)
    return hiss if kind == 6 else np.sin(2 * np.pi * np.arange(n) / between(rng, 5, 100)) + between(rng, 0.02, 1) * hiss


def held(values: Array, rows: int) -> Array:
    return values[np.arange(len(values)) // rows * rows]


def logged(rng: Generator, values: Array, typical: float) -> Array:
    """Rounded, read less often than written, or with spikes."""
    if rng.random() < 0.2:
        coarse = np.flatnonzero(rng.random(values.shape[1]) < 0.6)
        steps = values[:, coarse].std(0) / between(rng, 1, 10, len(coarse)) + 1e-12
        values[:, coarse] = np.round(values[:, coarse] / steps) * steps
    if rng.random() < (0.04 if typical < len(values) else 0.12) and typical > 40:
        values = held(values, int(between(rng, 2, min(typical / (15 if typical < len(values) else 40) + 2, 100))))
    if rng.random() < 0.15:
        for start in rng.integers(len(values), size=rng.integers(1, 5)):
            spike = between(rng, 3, 50) * rng.standard_normal(values.shape[1])
            values[start : start + rng.integers(1, 5)] += values.std(0) * spike
    return values


def seen_by_many(rng: Generator, values: Array) -> Array:
    """Sensors that each pick up a blend of the sources, as electrodes on a scalp do, with some noise of their own."""
    sources = (values - values.mean(0)) / (values.std(0) + 1e-12)
    sources = np.c_[
        sources, resonance(rng, len(values), between(rng, 5, 100), rng.integers(1, 4)) * between(rng, 0.1, 1)
    ]
    count = int(between(rng, 4, 24))
    blends = sources @ (rng.standard_normal((sources.shape[1], count)) + rng.choice([0, 2]))
    return blends + between(rng, 0.03, 0.5) * blends.std(0) * rng.standard_normal(blends.shape)


def with_passages(rng: Generator, values: Array, labels: Labels) -> None:
    """Odd moments between the episodes, which belong to no regime."""
    edges, share = np.r_[np.flatnonzero(np.diff(labels)) + 1, len(labels)], between(rng, 0.02, 0.2)
    spread = values.std(0)
    for start, stop in pairwise(edges):
        length = int((stop - start) * share * rng.random()) + 1
        values[start : start + length] += spread * wander(rng, length, length / 3, len(spread))
        labels[start : start + length] = -1
