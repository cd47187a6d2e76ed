"""What the channels do in each regime.

Together these spell out what a regime is. Within one, things may wander, beat and differ a little from episode to
episode; between two, something changes at a boundary and stays changed.
"""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import lfilter

from benchmarks.finder.corpus.draws import Array, between, lagged, related, resonance, wander
from benchmarks.finder.corpus.stays import Stays


def noise(rng: Generator, n: int, channels: int, longest_memory: float) -> Array:
    """Of about unit variance: white, heavy-tailed, skewed, with a memory, or smooth."""
    kind, memory = rng.choice(5, p=[0.5, 0.12, 0.06, 0.22, 0.1]), between(rng, 0.5, max(longest_memory, 0.6))
    if kind == 1:
        return rng.standard_t(rng.uniform(2.5, 6), (n, channels)) * 0.75
    if kind == 2:
        shape = between(rng, 0.7, 4)
        return (rng.gamma(shape, size=(n, channels)) - shape) / np.sqrt(shape)
    if kind == 3:
        return wander(rng, n, memory, channels)
    values = rng.standard_normal((n, channels))
    if kind == 4:
        values = gaussian_filter1d(values, memory / 2 + 0.5, axis=0)
    return values / values.std(0)


def _rungs(rng: Generator, k: int, channels: int, kinds: list[int]) -> Array:
    """Regimes × channels × kinds of whole steps, different for each regime."""
    rungs = np.zeros((k, channels, max(kinds) + 1), dtype=int)
    for regime in range(1, k):
        rungs[regime] = rungs[rng.integers(regime)]
        while (rungs[:regime] == rungs[regime]).all((1, 2)).any():
            for channel in rng.choice(channels, rng.integers(1, channels + 1) if rng.random() < 0.5 else 1):
                kind = rng.choice(kinds)
                rungs[regime, channel, 0 if kind == 4 and channel == 0 else kind] += rng.choice([-1, 1])
    return rungs[rng.permutation(k)]


def levels(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Operating points. The briefer the stays, the further apart they must lie."""
    least = 1.5 + 3 / np.sqrt(min(stays.typical, 100) / 2 + 0.5)
    if channels > 2 and (stays.k > 8 or rng.random() < 0.5):
        means = rng.standard_normal((stays.k, channels)) * least * between(rng, 0.7, 4 if rng.random() < 0.8 else 40)
    else:
        means = _rungs(rng, stays.k, channels, [0])[:, :, 0] * between(
            rng, least, 10 if rng.random() < 0.8 else 60, channels
        )
    spreads = np.exp(rng.choice([0, 0, 0.4]) * rng.standard_normal(means.shape))
    return means[stays.labels] + spreads[stays.labels] * noise(rng, stays.n, channels, min(stays.typical / 12, 15))


def textures(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Stationary pieces that differ clearly in level, spread, memory, rhythm or coupling, often in few channels."""
    kinds = list(rng.choice(5, 1 if rng.random() < 0.5 else 3, p=[0.2, 0.25, 0.15, 0.3, 0.1]))
    rungs = _rungs(rng, stays.k, channels, kinds)
    rungs = np.pad(rungs, ((0, 0), (0, 0), (0, 5 - rungs.shape[2])))[stays.labels]
    values = noise(rng, stays.n, channels, 4)
    for channel in range(channels):
        memory, pitch, bond = (rungs[:, channel, kind] for kind in (2, 3, 4))
        for rung in np.unique(memory[memory != 0]):
            keep = np.tanh(0.9 * np.clip(rung, -3, 3))
            coloured = lfilter([np.sqrt(1 - keep**2)], [1, -keep], values[:, channel])
            values[memory == rung, channel] = coloured[memory == rung]
        share = np.tanh(1.2 * bond)
        values[:, channel] = share * values[:, 0] + np.sqrt(1 - share**2) * values[:, channel]
        if pitch.any():
            speeds = np.minimum(between(rng, 1.4, 3) ** (pitch - pitch.min()) / between(rng, 15, 70), 0.48)
            tone = 1.3 * np.sin(2 * np.pi * np.cumsum(speeds))
            values[:, channel] = between(rng, 0.03, 0.7) * values[:, channel] + tone
    return between(rng, 1.2, 10, channels) * rungs[:, :, 0] + between(rng, 1.8, 4, channels) ** rungs[:, :, 1] * values


def rhythms(rng: Generator, stays: Stays, channels: int, shortest: float) -> Array:
    """Cycles whose shape, pace and posture mark the regime, with rests, and with much that varies besides."""
    period = max(min(shortest / between(rng, 3, 12), 500), 8)
    k, n, order, episode, harmonics = stays.k, stays.n, stays.order, stays.episode, int(between(rng, 2, 14))
    fickle = between(rng, 0.02, 0.25) * (rng.random() < 0.6)
    # For each channel: the harmonics' cosines and sines, then level, size, noise and pace.
    traits = related(rng, k, (channels, 2 * harmonics + 4))[order]
    traits = traits + fickle * rng.standard_normal(traits.shape)
    calm = between(rng, 0.05, 1) if rng.random() < 0.4 else 1  # a machine's cycles: all alike, and changing by little
    traits = calm * traits + np.sqrt(1 - calm**2) * rng.standard_normal(traits.shape[1:])
    restless = between(rng, 0.05, 0.5) * (rng.random() < 0.45) * (k > 1)
    level, size, hiss, pace = traits[:, :, -4:].transpose(2, 0, 1)[:, episode]
    # People tire and sensors settle: within a regime, size and pace may change little by little.
    evolves = calm * between(rng, 0.1, 0.8) * (rng.random() < 0.35) * (k > 1)
    slow = evolves * lagged(wander(rng, n, stays.typical * between(rng, 0.2, 2), 3), stays.typical / 15)
    unsteady = calm**2 * between(rng, 0.005, 0.2) * wander(rng, n, period * between(rng, 0.3, 5))[:, 0]
    phase = np.cumsum(np.exp(pace[:, 0] * rng.choice([0, 0.15, 0.4]) + unsteady + 0.25 * slow[:, 0])) / period
    cycle, fall = phase.astype(int), np.arange(1, harmonics + 1) ** -rng.uniform(0.5, 1.8)
    waves = np.cumprod(np.repeat(np.exp(2j * np.pi * phase)[:, None], harmonics, axis=1), axis=1) * fall
    waves = np.c_[waves.real, waves.imag]
    values, uneven = np.empty((n, channels)), between(rng, 0.03, 0.9)
    for channel in range(channels):
        beats = uneven * rng.standard_normal((cycle[-1] + 1, 2 * harmonics))
        beats += restless * wander(rng, cycle[-1] + 1, between(rng, 1, 30), 2 * harmonics)
        values[:, channel] = np.einsum("ij,ij->i", waves, traits[episode, channel, :-4] + calm * beats[cycle])
    if (shape := rng.random()) < 0.4:
        values = np.sinh(values * rng.uniform(0.5, 1.5) + rng.uniform(-1, 1)) if shape < 0.3 else np.tanh(values)
        values /= values.std(0)
    swell = calm * between(rng, 0.01, 0.3) * wander(rng, n, period * between(rng, 1, 20))
    values *= np.exp(size * rng.choice([0, 0.2, 0.6]) + swell + 0.6 * slow[:, 1:2])
    posture = rng.choice([0, 0.3, 1.5])
    hiss = calm * between(rng, 0.01, 0.4) * np.exp(hiss * rng.choice([0, 0.4]))
    if channels > 1 and posture and calm == 1 and k > 1 and rng.random() < 0.7:
        resting = (np.arange(k) % 2 == 0 if k > 3 else rng.random(k) < 0.4)[order[episode], None]
        fidgets = np.exp(rng.choice([0, 0.5, 1]) * wander(rng, n, period * between(rng, 1, 10)))
        values, hiss = values * np.where(resting, 0.02 * fidgets, 1), hiss * np.where(resting, 0.2, 1)
        level = level * np.where(resting, 1, 0.2)
    level = lagged(level, period * between(rng, 0.01, 1)) if channels > 1 else level
    values += posture * level + 0.4 * slow[:, 2:] + hiss * rng.standard_normal(values.shape)
    return values + calm * between(rng, 0.005, 0.3) * wander(rng, n, period * between(rng, 1, 100), channels)


def bursts(rng: Generator, stays: Stays, channels: int, shortest: float) -> Array:
    """Irregular waves that wax and wane, as from a brain or a muscle. The regime sets their pitch and size."""
    n, (pitch, size, hiss) = stays.n, related(rng, stays.k, (3,), 0.8).T
    period, values = np.clip(shortest / between(rng, 6, 30), 4, 60), np.zeros((n, channels))
    for regime in range(stays.k):
        own = np.flatnonzero(stays.labels == regime)
        waves = resonance(rng, len(own), max(period * np.exp(0.6 * pitch[regime]), 2.5), channels)
        envelope = rng.uniform(0, 0.6) * wander(rng, len(own), between(rng, 2 * period, 2 * period + stays.typical))
        waves = waves * np.exp(envelope) + 0.2 * np.exp(hiss[regime]) * rng.standard_normal(waves.shape)
        values[own] = waves * np.exp(0.8 * size[regime])
    return values + between(rng, 0.01, 0.5) * wander(rng, n, between(rng, 20, 2000), channels)


def tones(rng: Generator, stays: Stays, channels: int, shortest: float) -> Array:
    """A few tones with little or no noise, as people make them for a first try. The regime sets their pitch."""
    longest = shortest / 4 if stays.k > 1 else stays.n / 5 if rng.random() < 0.3 else min(200, stays.n / 5)
    periods = between(rng, 4, max(longest, 8), (rng.choice([1, 1, 2, 3, 3, 4]), rng.choice([1, channels])))
    periods = np.round(periods) if rng.random() < 0.4 else periods
    time = np.cumsum(between(rng, 1.4, 2) ** (-stays.labels * min(1, 3 / stays.k)))
    phases = rng.choice([0, 1, 1]) * rng.random((len(periods), channels))
    sizes = between(rng, 0.3, 1, periods.shape) ** rng.integers(2)
    values = (sizes * np.sin(2 * np.pi * (time[:, None, None] / periods + phases))).sum(1)
    return values + rng.choice([0, 0, 0.01, 0.1, 0.1, 0.3, 0.6]) * rng.standard_normal(values.shape)


def plant(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Slow sensors: some follow the regime with a lag, amid correlated noise; others drift on their own."""
    n, typical = stays.n, stays.typical
    traits = related(rng, stays.k, (2, channels), 0.6)[stays.order]
    traits = traits + between(rng, 0.01, 0.3) * rng.standard_normal(traits.shape)
    level, spread = traits[stays.episode].transpose(1, 0, 2)
    roles = rng.choice(3, channels, p=rng.dirichlet([1.2, 1.5, 1.2]))
    roles[0] = 0
    values = (
        rng.standard_normal((n, channels))
        * between(rng, 0.1, 0.8)
        * np.exp(rng.choice([0, 0.4]) * spread * (roles == 0))
    )
    shared, gain = wander(rng, n, typical * between(rng, 0.02, 1))[:, 0], between(rng, 0.02, 0.5)
    for channel, role in enumerate(roles):
        if role == 0:
            signal = level[:, channel] * (2 / max(np.ptp(level[:, 0]), 1e-3) if channel == 0 and stays.k == 2 else 1)
            delay = typical * between(rng, 0.001, 0.08 if channel == 0 else 0.4)
            ramped = uniform_filter1d(signal, int(2 * delay) + 1, mode="nearest")
            values[:, channel] += lagged(signal, delay) if rng.random() < 0.6 else ramped
            values[:, channel] += gain * (rng.normal() * shared + wander(rng, n, typical * between(rng, 0.02, 2))[:, 0])
        elif role == 1:
            drift = lagged(wander(rng, n, n * between(rng, 0.05, 2))[:, 0], between(rng, 1, typical + 1))
            # A thermostat or an operator nudges it now and then.
            nudges = np.cumsum(rng.standard_normal(n) * (rng.random(n) < rng.choice([0, 3]) / n))
            drift = drift / drift.std() + lagged(nudges, typical * between(rng, 0.02, 0.3))
            values[:, channel] = values[:, channel] * between(rng, 0.02, 1) + drift
    return values


def upsets(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """A controlled process. Away from its first regime, some loops shift, ring after the switch, or swing widely."""
    n, labels = stays.n, stays.labels
    values = np.column_stack([wander(rng, n, between(rng, 0.3, 1 + stays.typical / 15)) for _ in range(channels)])
    values = values + wander(rng, n, between(rng, 2, 3 + stays.typical / 15), 2) @ rng.normal(0, 0.5, (2, channels))
    since = np.arange(n) - np.repeat(np.cumsum(stays.lengths) - stays.lengths, stays.lengths)
    for regime in set(range(stays.k)) - {labels[0]}:
        inside, period = (labels == regime)[:, None], max(stays.typical * between(rng, 0.03, 0.4), 4)
        touched = (rng.random(channels) < between(rng, 0.05, 0.7)) | (np.arange(channels) == regime % channels)
        shift, ring, swing = rng.permutation([1, rng.random() < 0.4, 0]) if rng.random() < 0.6 else (1, 1, rng.random())
        shift, swing = (shift, swing) if shift or swing else (0, 1)
        ringing = np.exp(-since / period) * np.sin(2 * np.pi * since / period)
        moves = np.c_[shift * np.ones(n), 2 * ring * ringing, swing * resonance(rng, n, period, 2)]
        upset = inside * (moves @ (rng.standard_normal((4, channels)) * touched * between(rng, 2, 10)))
        values += lagged(upset, between(rng, 0.1, 0.2 + stays.typical / 40))
    return values


def stages(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Features of epochs, or logs down a well: states that overlap, in correlated channels."""
    level, spread = related(rng, stays.k, (2, channels), 0.6)[stays.labels].transpose(1, 0, 2)
    mixing = np.eye(channels) + rng.uniform(0, 0.5) * rng.standard_normal((channels, channels))
    own = rng.standard_t(5, level.shape) + rng.uniform(0, 1) * wander(rng, stays.n, between(rng, 3, 100), channels)
    values = between(rng, 1.5, 5) * level + own @ mixing * np.exp(0.3 * spread)
    return gaussian_filter1d(values, between(rng, 0.5, 2), axis=0) if rng.random() < 0.35 else values


def movements(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Smooth motion about a posture, livelier in some regimes than in others."""
    level, size = related(rng, stays.k, (2, channels), 0.8)[stays.labels].transpose(1, 0, 2)
    vigour = np.exp(rng.uniform(0.5, 1.2) * rng.permutation(np.linspace(-1.5, 1.5, stays.k)))[stays.labels, None]
    period = np.clip(stays.typical * between(rng, 0.1, 1), 5, 100)
    motion = resonance(rng, stays.n, period, 4) @ rng.standard_normal((4, channels)) / 2
    return lagged(
        rng.choice([0, 1, 3]) * level + vigour * np.exp(0.3 * size) * motion, between(rng, 0.3, 1 + period / 8)
    )


def machine(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Set points and switches with little or no noise, some of them late, beside drives that ramp."""
    heights = rng.integers(rng.choice([2, 2, 3], channels), size=(stays.k, channels)).astype(float)
    heights[:, 0] = rng.permutation(stays.k) if channels < 6 else heights[:, 0]
    values = heights[stays.labels]
    for channel in range(1, channels):
        if (kind := rng.random()) < 0.25:
            values[:, channel] = np.roll(values[:, channel], int(stays.typical * rng.uniform(0, 0.2)))
        elif kind < 0.5:
            drive = lagged(rng.standard_normal(stays.k)[stays.labels], stays.typical * between(rng, 0.02, 0.6))
            values[:, channel] = drive + between(rng, 0.02, 0.5) * heights[stays.labels, channel] * rng.normal(
                size=stays.n
            )
    return values + rng.choice([0, 0, 0.01, 0.05]) * rng.standard_normal(values.shape)


def counts(rng: Generator, stays: Stays, channels: int, shortest: float) -> Array:
    """Events or passes and fails, often rare ones, at a rate that the regime sets."""
    rates = between(rng, 0.005 if stays.k == 1 else 10 / shortest, 3, channels)
    values = rng.poisson(rates * between(rng, 3, 10) ** (stays.labels[:, None] * min(1, 2 / stays.k)))
    return np.minimum(values, 1 if stays.k == 1 and rng.random() < 0.5 else np.inf)


def sums(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Meter totals, prices and random walks, whose increments the regime sets."""
    sizes = between(rng, 2.5, 6) ** np.clip(_rungs(rng, stays.k, channels, [0])[:, :, 0], -3, 3)
    if rng.random() < 0.4:
        sizes *= (sizes > sizes.min(0)) | (rng.random() < 0.5) | (np.ptp(sizes, axis=0) == 0)
        return np.cumsum(sizes[stays.labels] * rng.gamma(between(rng, 1, 20), size=(stays.n, channels)), axis=0)
    walk = np.cumsum(sizes[stays.labels] * noise(rng, stays.n, channels, 1), axis=0)
    return np.exp(walk / walk.std(0) * between(rng, 0.02, 0.4)) if rng.random() < 0.4 else walk


def growth(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Monthly or yearly figures, whose rate of growth the regime sets, some with a season and some with a shock."""
    rates = rng.permutation(np.linspace(-1, 1, stays.k))[:, None] + rng.normal(0.3, 0.6, channels)
    steps = rates[stays.labels] + between(rng, 0.2, 1.5) * noise(rng, stays.n, channels, 2)
    steps[np.cumsum(stays.lengths)[:-1]] += rng.choice([0, 0.3]) * stays.typical * rng.standard_normal(channels)
    season = np.sin(2 * np.pi * np.arange(stays.n) / rng.choice([4, 7, 12]))[:, None] * rng.choice([0, 0.15])
    hiss = between(rng, 0.002, 0.05) * rng.standard_normal(steps.shape)
    return np.cumsum(steps, axis=0) + stays.typical * (season + hiss)


def free_channels(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Each regime fixes a few channels, and the others do something new in every episode."""
    channels = max(channels, rng.integers(8, 13))
    laws = rng.random((len(stays.order), channels, 3))
    for regime in range(stays.k):
        own = rng.choice(channels, rng.integers(3, 7), replace=False)
        laws[np.ix_(stays.order == regime, own)] = rng.random((len(own), 3))
    level, spread, pitch = laws[stays.episode].transpose(2, 0, 1)
    tone = np.sin(2 * np.pi * np.cumsum(1 / (6 + 70 * pitch), axis=0)) + 0.1 * rng.standard_normal(pitch.shape)
    return 7 * level + 0.4 * 4**spread * np.where(pitch < rng.choice([0, 0.6]), tone, rng.standard_normal(pitch.shape))


def steady_noise(rng: Generator, stays: Stays, channels: int, _: float) -> Array:
    """Noise of one regime, often with a long memory."""
    if rng.random() < 0.08:
        sides = rng.random((stays.n, channels)) < rng.uniform(0.05, 0.5, channels)
        return sides * between(rng, 3, 30) + rng.standard_normal(sides.shape)
    if rng.random() < 0.5:
        return wander(rng, stays.n, min(between(rng, 5, 60), stays.n / 30), channels)
    return noise(rng, stays.n, channels, min(30, stays.n / 50))
