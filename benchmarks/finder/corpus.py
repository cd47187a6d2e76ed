"""Simulated recordings of many kinds, with their regimes, on which the finder's judge is fitted.

They spell out what a regime is. Within one, things may wander, drift, beat and differ a little from episode to
episode; between two, something changes at a boundary and stays changed.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

Array = NDArray[np.float64]
Labels = NDArray[np.int64]


def between(rng: Generator, low: float, high: float, size: int | tuple[int, ...] | None = None) -> Array:
    """Uniform in the logarithm."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def wander(rng: Generator, n: int, memory: float, columns: int = 1) -> Array:
    """AR(1) noise of unit variance that forgets over `memory` rows."""
    keep = np.exp(-1 / memory)
    start = rng.standard_normal((1, columns)) * keep
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal((n, columns)), axis=0, zi=start)[0]


def plan(rng: Generator, shortest: float, most_regimes: int = 10) -> tuple[Labels, Labels]:
    """The regime of each episode, and the episodes' edges."""
    k = min(int(rng.choice([2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 10, 12])), most_regimes)
    count = int(rng.choice([k, k, k + 1, k + rng.integers(1, k + 2), 2 * k + 1, k * between(rng, 2, 25)]))
    order = list(rng.permutation(k))
    while len(order) < count:
        order.append((order[-1] + rng.integers(1, k)) % k)
    if k > 3 and rng.random() < 0.3:
        order.sort(key=lambda regime: regime % 2)  # a protocol: first one kind of task, then the other
    typical = min(shortest * between(rng, 1, 12), max(shortest, 40_000 / count))
    lengths = typical * np.exp(
        rng.uniform(0, 0.6) * rng.standard_normal(count) + rng.uniform(0, 0.5) * rng.standard_normal(k)[order]
    )
    return np.array(order), np.r_[0, np.cumsum(np.maximum(lengths, shortest / 2).astype(int))]


def busy_plan(rng: Generator) -> tuple[Labels, Labels]:
    """A few regimes that take many brief turns."""
    k, typical = rng.integers(2, 7), between(rng, 30, 400)
    count = int(min(between(rng, 30, 300), 30_000 / typical))
    lengths = typical * np.exp(rng.uniform(0, 0.5) * rng.standard_normal(count))
    order = np.cumsum(rng.integers(1, k, count)) % k
    return np.unique(order, return_inverse=True)[1], np.r_[0, np.cumsum(np.maximum(lengths, 15).astype(int))]


def brief_plan(rng: Generator) -> tuple[Labels, Labels]:
    """A recording of some hundred rows, often in turns of equal length."""
    k = rng.choice([2, 2, 2, 3, 4])
    order = np.cumsum(rng.integers(1, k, k + rng.integers(5))) % k
    lengths = between(rng, 20, 120) * np.exp(rng.choice([0, 0.4]) * rng.standard_normal(len(order)))
    return np.unique(order, return_inverse=True)[1], np.r_[0, np.cumsum(np.maximum(lengths, 15).astype(int))]


def lopsided_plan(rng: Generator) -> tuple[Labels, Labels]:
    """One long regime with a few brief stays in another, as a monitor records faults."""
    brief, count = between(rng, 60, 500), rng.choice([1, 1, 1, 2, 3])
    usual = min(brief * between(rng, 5, 60), 30_000 / (count + 1))
    order = np.arange(2 * count + 1) % 2
    order = order[int(rng.random() < 0.3) : len(order) - int(count > 1 or rng.random() < 0.3)]
    order = order if len(order) > 1 else np.array([1, 0])
    return order, np.r_[0, np.cumsum((np.where(order, brief, usual) * between(rng, 0.6, 1.6, len(order))).astype(int))]


def family(rng: Generator, k: int, shape: tuple[int, ...], subtlest: float = 0.3) -> Array:
    """Regimes × `shape` traits. Each regime varies an earlier one, some by much and some by little."""
    traits, kin = [rng.standard_normal(shape)], k > 3 and rng.random() < 0.4
    while len(traits) < k:
        change = 5 if kin and len(traits) == 1 else between(rng, subtlest, 1.5)
        parent = traits[max(len(traits) - 2, 0) if kin else rng.integers(len(traits))]
        traits.append((parent + change * rng.standard_normal(shape)) / np.sqrt(1 + change**2))
    return np.array(traits)


def textbook(
    rng: Generator, channels: int, planner: Callable[[Generator], tuple[Labels, Labels]] | None = None
) -> tuple[Array, Labels]:
    """Stationary pieces that differ clearly in level, spread, memory, rhythm or coupling, often in few channels."""
    order, edges = planner(rng) if planner else plan(rng, between(rng, 40, 300))
    k, labels = order.max() + 1, np.repeat(order, np.diff(edges))
    kinds = rng.choice(5, 1 if rng.random() < 0.5 else 3, p=[0.45, 0.15, 0.1, 0.25, 0.05])
    rungs = np.zeros((k, channels, 5), dtype=int)
    for regime in range(1, k):
        rungs[regime] = rungs[rng.integers(regime)]
        while any((rungs[regime] == other).all() for other in rungs[:regime]):
            for channel in rng.choice(channels, rng.integers(1, channels + 1) if rng.random() < 0.5 else 1):
                kind = rng.choice(kinds)
                rungs[regime, channel, 0 if kind == 4 and channel == 0 else kind] += rng.choice([-1, 1])
    rungs = rungs[rng.permutation(k)][labels]
    noise = (
        rng.standard_normal((len(labels), channels))
        if rng.random() < 0.8
        else rng.standard_t(3, (len(labels), channels))
    )
    if rng.random() < 0.25:
        noise = wander(rng, len(labels), between(rng, 1, 8), channels)
    for channel in range(channels):
        memory, pitch, bond = (rungs[:, channel, kind] for kind in (2, 3, 4))
        for rung in np.unique(memory[memory != 0]):
            keep = np.tanh(0.9 * rung)
            noise[memory == rung, channel] = lfilter([np.sqrt(1 - keep**2)], [1, -keep], noise[:, channel])[
                memory == rung
            ]
        share = np.tanh(1.2 * bond)
        noise[:, channel] = share * noise[:, 0] + np.sqrt(1 - share**2) * noise[:, channel]
        if pitch.any():
            speeds = np.minimum(between(rng, 1.4, 3) ** (pitch - pitch.min()) / between(rng, 15, 70), 0.48)
            noise[:, channel] = between(rng, 0.03, 0.7) * noise[:, channel] + 1.3 * np.sin(
                2 * np.pi * np.cumsum(speeds)
            )
    steps = between(rng, 1.2, 10, channels)
    return steps * rungs[:, :, 0] + between(rng, 1.8, 4, channels) ** rungs[:, :, 1] * noise, labels


def rhythms(rng: Generator, channels: int, steady: bool = False) -> tuple[Array, Labels]:
    """Cycles whose shape, pace and posture mark the regime, with rests, and with much that varies besides."""
    period = between(rng, 8, 200 if channels == 1 else 80)
    order, edges = plan(rng, period * between(rng, 3, 12))
    order = order * (not steady)
    k, n, harmonics = order.max() + 1, edges[-1], int(between(rng, 2, 14))
    episode = np.repeat(np.arange(len(order)), np.diff(edges))
    fickle = between(rng, 0.02, 0.25) * (rng.random() < 0.6) * (not steady)
    # For each channel: the harmonics' cosines and sines, then level, size, noise and pace.
    traits = family(rng, k, (channels, 2 * harmonics + 4))[order]
    traits = traits + fickle * rng.standard_normal(traits.shape)
    calm = between(rng, 0.08, 1) if rng.random() < 0.35 else 1  # a machine's cycles: all alike, and changing by little
    traits = calm * traits + np.sqrt(1 - calm**2) * rng.standard_normal(traits.shape[1:])
    restless = between(rng, 0.05, 0.5) * (rng.random() < 0.4) * (not steady)
    level, size, hiss, pace = traits[:, :, -4:].transpose(2, 0, 1)[:, episode]
    speed = np.exp(
        pace[:, 0] * rng.choice([0, 0.15, 0.4])
        + calm**2 * between(rng, 0.005, 0.2) * wander(rng, n, period * between(rng, 0.3, 5))[:, 0]
    )
    phase = np.cumsum(speed) / period
    cycle, fall = phase.astype(int), np.arange(1, harmonics + 1) ** -rng.uniform(0.5, 1.8)
    waves = np.exp(2j * np.pi * phase[:, None] * np.arange(1, harmonics + 1)) * fall
    waves = np.c_[waves.real, waves.imag]
    values, uneven = np.empty((n, channels)), between(rng, 0.03, 0.9)
    for channel in range(channels):
        shapes = (
            traits[episode, channel, :-4]
            + calm
            * (
                uneven * rng.standard_normal((cycle[-1] + 1, 2 * harmonics))
                + restless * wander(rng, cycle[-1] + 1, between(rng, 1, 30), 2 * harmonics)
            )[cycle]
        )
        values[:, channel] = (waves * shapes).sum(1)
    if rng.random() < 0.3:
        values = np.sinh(values * rng.uniform(0.5, 1.5) + rng.uniform(-1, 1))
        values /= values.std(0)
    values *= np.exp(
        size * rng.choice([0, 0.2, 0.6]) + calm * between(rng, 0.01, 0.3) * wander(rng, n, period * between(rng, 1, 20))
    )
    posture = rng.choice([0, 0.3, 1.5])
    hiss = calm * between(rng, 0.01, 0.4) * np.exp(hiss * rng.choice([0, 0.4]))
    if channels > 1 and posture and calm == 1 and rng.random() < 0.7:
        resting = (np.arange(k) % 2 == 0 if k > 3 else rng.random(k) < 0.4)[order[episode], None]
        values, hiss, level = (
            values * np.where(resting, 0.02, 1),
            hiss * np.where(resting, 0.2, 1),
            level * np.where(resting, 1, 0.2),
        )
    values += posture * level + hiss * rng.standard_normal(values.shape)
    values += calm * between(rng, 0.005, 0.3) * wander(rng, n, period * between(rng, 1, 100), channels)
    return values, order[episode]


def plant(rng: Generator, channels: int, steady: bool = False) -> tuple[Array, Labels]:
    """Slow sensors: some follow the regime with a lag, amid correlated noise; others drift on their own."""
    order, edges = plan(rng, between(rng, 15, 250), most_regimes=6)
    order = order * (not steady)
    k, n, typical = order.max() + 1, edges[-1], np.diff(edges).mean()
    episode = np.repeat(np.arange(len(order)), np.diff(edges))
    traits = family(rng, k, (2, channels), 0.6)[order]
    traits = traits + between(rng, 0.01, 0.3) * (not steady) * rng.standard_normal(traits.shape)
    level, spread = traits[episode].transpose(1, 0, 2)
    roles = rng.choice(3, channels, p=rng.dirichlet([2, 1, 1]))
    roles[0] = 0
    values = (
        rng.standard_normal((n, channels))
        * between(rng, 0.1, 0.8)
        * np.exp(rng.choice([0, 0.4]) * spread * (roles == 0))
    )
    shared, gain = wander(rng, n, typical * between(rng, 0.02, 1))[:, 0], between(rng, 0.02, 0.5)
    for channel, role in enumerate(roles):
        if role == 0:
            signal = level[:, channel] * (2 / max(np.ptp(level[:, 0]), 1e-3) if channel == 0 and k == 2 else 1)
            keep = np.exp(-1 / (typical * between(rng, 0.001, 0.06 if channel == 0 else 0.4)))
            values[:, channel] += signal[0] + lfilter([1 - keep], [1, -keep], signal - signal[0])
            values[:, channel] += gain * (rng.normal() * shared + wander(rng, n, typical * between(rng, 0.02, 2))[:, 0])
        elif role == 1:
            drift = lfilter(
                [1], [1, -np.exp(-1 / between(rng, 1, typical))], wander(rng, n, n * between(rng, 0.05, 2))[:, 0]
            )
            values[:, channel] = values[:, channel] * between(rng, 0.02, 1) + drift / drift.std()
        if rng.random() < 0.2:
            values[:, channel] = np.round(values[:, channel] / values[:, channel].std() * between(rng, 0.7, 10))
    return values, order[episode]


def stages(rng: Generator, channels: int) -> tuple[Array, Labels]:
    """Features of epochs: overlapping states that come and go, in stays of very uneven length."""
    k, n = rng.integers(2, 7), int(between(rng, 300, 4000))
    order = np.cumsum(rng.integers(1, k, n)) % k
    stays = (
        between(rng, 5, 40) * between(rng, 0.4, 2.5, k)[order] * np.exp(rng.uniform(0.5, 1.3) * rng.standard_normal(n))
    )
    labels = np.repeat(order, np.minimum(stays, n // 4).astype(int) + 1)[:n]
    level, spread = family(rng, k, (2, channels), 0.6)[labels].transpose(1, 0, 2)
    mixing = np.eye(channels) + rng.uniform(0, 0.5) * rng.standard_normal((channels, channels))
    noise = rng.standard_t(5, level.shape) + rng.uniform(0, 1) * wander(rng, n, between(rng, 3, 100), channels)
    return between(rng, 1.5, 5) * level + noise @ mixing * np.exp(0.3 * spread), labels


def unchanging(rng: Generator, channels: int) -> tuple[Array, Labels]:
    """Noise with and without memory, and steady tones."""
    n, kind = int(between(rng, 100, 30_000) if rng.random() < 0.6 else between(rng, 600, 3000)), rng.integers(7)
    if kind == 0:
        values = rng.standard_normal((n, channels))
    elif kind == 1:
        values = rng.standard_t(rng.uniform(1.5, 6), (n, channels))
    elif kind < 4:
        values = wander(rng, n, min(between(rng, 8, 50), n / 30), channels)
    else:
        periods = between(
            rng,
            4,
            max(n / 6, 20) if rng.random() < 0.3 else min(200, n / 5),
            (1 if kind == 4 else rng.integers(2, 5), channels),
        )
        tones = np.sin(2 * np.pi * (np.arange(n)[:, None, None] / periods + rng.random(periods.shape)))
        values = (tones * between(rng, 0.3, 1, periods.shape)).sum(1)
        values += rng.choice([0, 0.05, 0.2, 0.6]) * rng.standard_normal(values.shape)
    return values, np.zeros(n, dtype=int)


def clockwork(rng: Generator, channels: int) -> tuple[Array, Labels]:
    """Tones of whole periods with little or no noise, as people make them for a first try. Some change their pitch."""
    n, labels = int(between(rng, 500, 40_000)), None
    periods = np.round(between(rng, 4, min(n / 5, 1000 if rng.random() < 0.3 else 120), (rng.choice([1, 1, 2, 3]), 1)))
    if rng.random() < 0.5:
        periods = np.round(periods * between(rng, 0.5, 1, channels)) + 2
    time = np.arange(n)
    if rng.random() < 0.25:
        order, edges = plan(rng, min(periods.max(), 120) * between(rng, 4, 12), most_regimes=4)
        labels, periods = np.repeat(order, np.diff(edges)), np.minimum(periods, 120) + 4
        time = np.cumsum(between(rng, 1.4, 2) ** -labels.astype(float))
    phases = rng.choice([0, 1]) * rng.random((len(periods), channels))
    values = np.sin(2 * np.pi * (time[:, None, None] / periods + phases)).sum(1)
    values += rng.choice([0, 0, 0, 0.01, 0.1, 0.2]) * rng.standard_normal(values.shape)
    return values, np.zeros(n, dtype=int) if labels is None else labels


def counts(rng: Generator, channels: int) -> tuple[Array, Labels]:
    """Events, often rare ones, at a rate that is steady or that marks the regime."""
    rate = between(rng, 0.005, 3, channels)
    order, edges = plan(rng, max(10 / rate.max(), 50), most_regimes=3)
    labels = np.repeat(order, np.diff(edges)) * (rng.random() < 0.3)
    return rng.poisson(rate * between(rng, 3, 10) ** labels[:, None]).astype(float), labels


def stairs(rng: Generator, channels: int) -> tuple[Array, Labels]:
    """Levels with little or no noise: set points, switches and first tries."""
    order, edges = plan(rng, between(rng, 20, 300), most_regimes=6)
    labels, k = np.repeat(order, np.diff(edges)), order.max() + 1
    heights = np.column_stack(
        [rng.permutation(k) if channel == 0 else rng.integers(3, size=k) for channel in range(channels)]
    )
    return heights[labels] + rng.choice([0, 0, 0.01, 0.05]) * rng.standard_normal((len(labels), channels)), labels


def disturbed(rng: Generator, values: Array, labels: Labels) -> tuple[Array, Labels]:
    """With spikes, or with odd moments between the episodes that belong to no regime."""
    edges = np.r_[0, np.flatnonzero(np.diff(labels)) + 1, len(labels)]
    spread = values.std(0)
    if rng.random() < 0.25:
        share = between(rng, 0.02, 0.2)
        for start, stop in pairwise(edges[1:]):
            length = int((stop - start) * share * rng.random()) + 1
            values[start : start + length] += spread * wander(rng, length, length / 3, len(spread))
            labels[start : start + length] = -1
    if rng.random() < 0.15:
        for start in rng.integers(len(labels), size=rng.integers(1, 5)):
            values[start : start + rng.integers(1, 5)] += (
                spread * between(rng, 3, 50) * rng.standard_normal(len(spread))
            )
    return values, labels


KINDS: dict[str, tuple[float, Callable[[Generator, int], tuple[Array, Labels]]]] = {
    "stages": (0.05, stages),
    "textbook": (0.2, textbook),
    "rhythms": (0.39, rhythms),
    "plant": (0.15, plant),
    "unchanging": (0.17, unchanging),
    "one rhythm": (0.03, lambda rng, channels: rhythms(rng, channels, steady=True)),
    "one state": (0.01, lambda rng, channels: plant(rng, channels, steady=True)),
}


RARE_KINDS: dict[str, tuple[int, int, Callable[[Generator, int], tuple[Array, Labels]]]] = {
    "busy": (600, 2, lambda rng, channels: textbook(rng, channels, busy_plan)),
    "clockwork": (800, 3, clockwork),
    "brief": (900, 4, lambda rng, channels: textbook(rng, channels, brief_plan)),
    "counts": (300, 5, counts),
    "stairs": (300, 6, stairs),
    "lopsided": (500, 7, lambda rng, channels: textbook(rng, channels, lopsided_plan)),
}
"""Corners that the mix above seldom reaches: how many of each, their stream of seeds, and their maker."""


def simulated(seed: int) -> tuple[str, Array, Labels]:
    """Its kind, its values and its labels."""
    rng = np.random.default_rng([seed, 1])
    kind = str(rng.choice(list(KINDS), p=[share for share, _ in KINDS.values()]))
    channels = int(
        rng.choice([1, 3, 4, 5, 8, 10, 14] if kind in ("plant", "stages") else [1, 1, 1, 1, 2, 3, 3, 4, 6, 9, 16])
    )
    return kind, *disturbed(rng, *KINDS[kind][1](rng, channels))


def recut(rng: Generator, values: Array, labels: Labels) -> tuple[Array, Labels]:
    """A new recording from a real one: a stretch of it, or some of its regimes, in some of its channels."""
    if values.shape[1] > 3 and rng.random() < 0.5:
        values = values[
            :, rng.permutation(values.shape[1])[: rng.integers(values.shape[1] * 2 // 3, values.shape[1]) + 1]
        ]
    present, counts = np.unique(labels[labels >= 0], return_counts=True)
    present = present[counts > 0.03 * len(labels)]
    if len(present) > 2 and rng.random() < 0.6:
        keep = np.isin(labels, rng.permutation(present)[: rng.integers(2, len(present) + 1)])
    else:
        length = int(len(labels) * rng.uniform(0.5, 1))
        keep = np.arange(length) + rng.integers(len(labels) - length + 1)
    order = slice(None, None, rng.choice([1, -1]))
    return values[keep][order], labels[keep][order]
