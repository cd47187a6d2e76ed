"""Simulated recordings with their regimes, composed of independent ingredients. The scorer learns from these alone."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.finder.corpus import emissions as emit
from benchmarks.finder.corpus import stays as stay
from benchmarks.finder.corpus.draws import Array, Labels, between, one_of
from benchmarks.finder.corpus.surroundings import (
    logged,
    nuisance,
    seen_by_many,
    slow_curve,
    with_background,
    with_passages,
)

FEW = (1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 9)
SEVERAL = (1, 3, 4, 5, 6, 8, 10, 14)
LASTING = {
    stay.protocol: 8,
    stay.trial: 3.5,
    stay.busy: 1,
    stay.rare: 0.7,
    stay.uneven: 0.4,
    stay.brief: 0.3,
    stay.single: 1,
}
ANY = {stay.protocol: 2.5, stay.busy: 2, stay.markov: 3, stay.cycle: 1.5, stay.rare: 1.5, stay.brief: 2, stay.many: 0.9}
EMISSIONS = {
    # Its share, the range of its shortest stay, its numbers of channels, and the stays that suit it.
    emit.levels: (21, (1, 1), FEW, ANY),
    emit.textures: (8, (40, 200), FEW, LASTING | {stay.protocol: 5, stay.brief: 1, stay.single: 0}),
    emit.rhythms: (28, (40, 1600), (1, 1, 1, 1, 1, 1, 2, 3, 3, 4, 6, 9), LASTING),
    emit.bursts: (4, (100, 800), (1, 1, 1, 2, 4), LASTING | {stay.protocol: 3, stay.single: 0}),
    emit.tones: (6, (40, 600), (1, 1, 2, 3, 6), {stay.protocol: 1, stay.single: 4}),
    emit.plant: (9, (15, 200), SEVERAL, LASTING | {stay.protocol: 4, stay.trial: 6, stay.cycle: 1.5, stay.single: 0.5}),
    emit.upsets: (4, (60, 150), (3, 6, 10, 16, 24), {stay.protocol: 0.5, stay.trial: 2, stay.brief: 1.5}),
    emit.stages: (7, (1, 5), SEVERAL, {stay.uneven: 1}),
    emit.movements: (3, (15, 60), SEVERAL, {stay.uneven: 2, stay.protocol: 1, stay.cycle: 1}),
    emit.machine: (3, (4, 30), (1, 2, 3, 6, 10, 14), {stay.cycle: 3, stay.protocol: 2, stay.markov: 1}),
    emit.counts: (2, (50, 400), (1, 1, 2, 3), {stay.protocol: 1, stay.single: 2.5}),
    emit.sums: (5, (20, 200), (1, 1, 1, 2, 3), {stay.protocol: 1, stay.busy: 1, stay.cycle: 0.7, stay.single: 2}),
    emit.free_channels: (1.2, (150, 400), (8,), {stay.busy: 1}),
    emit.steady_noise: (11, (1, 1), (1, 1, 1, 2, 3, 6), {stay.single: 1}),
}


@dataclass(frozen=True)
class Simulated:
    kind: str
    values: Array
    labels: Labels
    """The coarsest grain at which regimes recur."""
    finer: Labels | None = None
    """Where the steps within the regimes are real too."""


def simulated(seed: int) -> Simulated:
    rng = np.random.default_rng([seed, 2])
    if (draw := rng.random()) < 0.035:
        return _nested(rng)
    if draw < 0.06:
        stays = stay.brief(rng, 20)
        return Simulated("growth brief", emit.growth(rng, stays, int(rng.choice([1, 1, 1, 2])), 1), stays.labels)
    if draw < 0.1:
        return _under_a_background(rng)
    emission = one_of(rng, {each: recipe[0] for each, recipe in EMISSIONS.items()})
    _, shortest, channels, patterns = EMISSIONS[emission]
    shortest, channels, pattern = between(rng, *shortest), int(rng.choice(channels)), one_of(rng, patterns)
    stays = pattern(rng, shortest)
    # Rows that switch with no persistence are regimes only if several channels switch together.
    channels = max(channels, 2) if stays.typical < 4 else max(channels, 4) if stays.k > 10 else channels
    values, labels = np.array(emission(rng, stays, channels, shortest), dtype=float), stays.labels
    kind = f"{emission.__name__} {pattern.__name__}"
    if rng.random() < {emit.levels: 0.3, emit.steady_noise: 0.45, emit.sums: 0}.get(emission, 0.07):
        values, kind = with_background(rng, values, stays.typical), f"{kind} background"
    passages = {emit.rhythms: 0.6 if channels > 2 else 0.15, emit.plant: 0.15, emit.textures: 0.2}.get(emission, 0)
    if 100 < stays.typical < stays.n and rng.random() < passages:
        with_passages(rng, values, labels)
    values = logged(rng, values, stays.typical)
    if rng.random() < (0.08 if emission is emit.rhythms else 0.25):
        values = np.column_stack([values, *(nuisance(rng, stays.n) for _ in range(rng.choice([1, 1, 2, 3])))])
    if values.shape[1] <= 3 and stays.n < 12_000 and rng.random() < (0.2 if stays.k == 1 else 0.07):
        values, kind = seen_by_many(rng, values), f"{kind} blended"
    return Simulated(kind, values, labels)


def _under_a_background(rng: Generator) -> Simulated:
    """A few plain steps, or none, in a channel that a trend or a slow cycle moves further than they do."""
    stays = one_of(rng, {stay.trial: 4, stay.protocol: 2, stay.brief: 1, stay.single: 1.5})(rng, 20)
    values = emit.levels(rng, stays, int(rng.choice([1, 1, 1, 2])), 1)
    values += between(rng, 0.7, 4) * values.std(0) * slow_curve(rng, stays.n, max(stays.typical / 3, 150))[:, None]
    return Simulated(f"levels {'steps' if stays.k > 1 else 'single'} under a background", values, stays.labels)


def _nested(rng: Generator) -> Simulated:
    """A machine that runs its cycle on some days, and rests or runs another on the others."""
    period, k = between(rng, 12, 150), rng.choice([2, 2, 3])
    count = rng.integers(2 * k, 5 * k)
    days = stay.Stays.of(np.arange(count) % k, min(period * between(rng, 5, 30), 2500) * between(rng, 0.6, 1.6, count))
    finer, phase = np.zeros(days.n, dtype=int), np.cumsum(np.exp(0.1 * rng.standard_normal(days.n))) / period % 1
    for regime in range(k):
        cuts = np.cumsum(rng.dirichlet(np.full(rng.integers(1, 3) if regime == 0 else rng.integers(2, 5), 5)))
        finer[days.labels == regime] = 4 * regime + np.searchsorted(cuts[:-1], phase[days.labels == regime])
    starts = np.flatnonzero(np.diff(finer, prepend=-1))
    steps = stay.Stays.of(finer[starts], np.diff(starts, append=days.n))
    return Simulated("nested", emit.levels(rng, steps, int(rng.choice(FEW)), 1), days.labels[: steps.n], steps.labels)
