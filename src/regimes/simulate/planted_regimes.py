"""Recordings with planted regimes, each on some of the channels while the others change freely."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from regimes.recording import Recording
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_count, check_number


@dataclass(frozen=True, eq=False)
class Planted:
    """A simulated recording and its truth."""

    recording: Recording
    labels: Ints
    """The regime of each row, numbered by first appearance; -1 in one-off segments."""
    boundaries: Ints
    channels: tuple[tuple[str, ...], ...]
    """The channels that define each regime."""


def planted(
    n_channels: int = 12,
    n_regimes: int = 4,
    n_segments: int = 40,
    *,
    segment_rows: tuple[int, int] = (300, 700),
    regime_channels: tuple[int, int] = (3, 6),
    one_off_share: float = 0.2,
    noise_channels: int = 0,
    others_change: bool = True,
    seed: int = 0,
) -> Planted:
    """Simulate a recording in which regimes recur.

    In each segment a channel has a behaviour: a level, a spread and a shape (Gaussian, uniform, skewed or bimodal).
    A regime fixes the behaviour of its own channels. Every other channel draws a new one at each boundary, or with
    `others_change=False` stays standard normal; in a one-off segment all draw anew. `noise_channels` of the
    `n_channels` are standard normal throughout. Ranges include both ends.
    """
    check_count("n_regimes", n_regimes)
    check_number("one_off_share", one_off_share, high=1)
    check_count("n_channels, less noise_channels,", n_channels - noise_channels)
    n_one_off = round(one_off_share * n_segments)
    if n_segments - n_one_off < n_regimes:
        raise RegimesError(
            f"{n_segments - n_one_off} recurring segments cannot hold {n_regimes} regimes. Raise n_segments."
        )
    rng = np.random.default_rng(seed)
    live = n_channels - noise_channels
    sizes = np.minimum(rng.integers(*regime_channels, size=n_regimes, endpoint=True), live)
    fixed = [{int(c): _behaviour(rng) for c in np.sort(rng.choice(live, size, replace=False))} for size in sizes]
    order = _order(rng, n_regimes, n_segments, n_one_off)
    edges = np.r_[0, np.cumsum(rng.integers(*segment_rows, size=n_segments, endpoint=True))]
    values = rng.standard_normal((edges[-1], n_channels))
    for regime, (start, stop) in zip(order, pairwise(edges), strict=True):
        for channel in range(live):
            if regime >= 0 and channel in fixed[regime]:
                values[start:stop, channel] = _draw(rng, fixed[regime][channel], stop - start)
            elif others_change or regime < 0:
                values[start:stop, channel] = _draw(rng, _behaviour(rng), stop - start)
    recording = Recording(values)
    channels = tuple(tuple(recording.channels[channel] for channel in own) for own in fixed)
    return Planted(recording, np.repeat(order, np.diff(edges)), edges[1:-1], channels)


def _order(rng: np.random.Generator, n_regimes: int, n_segments: int, n_one_off: int) -> Ints:
    """Rounds in which each regime occurs once and never twice running, with one-off segments among them."""
    order = list(range(n_regimes))
    while len(order) < n_segments - n_one_off:
        turn = rng.permutation(n_regimes).tolist()
        order += turn[::-1] if turn[0] == order[-1] else turn
    recurring = np.array(order[: n_segments - n_one_off])
    return np.insert(recurring, rng.integers(0, len(recurring), size=n_one_off, endpoint=True), -1)


def _behaviour(rng: np.random.Generator) -> tuple[float, float, int]:
    return rng.uniform(-4, 4), float(np.exp(rng.uniform(np.log(0.5), np.log(2)))), int(rng.integers(4))


def _draw(rng: np.random.Generator, behaviour: tuple[float, float, int], count: int) -> Floats:
    level, spread, shape = behaviour
    if shape == 0:
        noise = rng.standard_normal(count)
    elif shape == 1:
        noise = rng.uniform(-np.sqrt(3), np.sqrt(3), count)
    elif shape == 2:
        noise = rng.standard_exponential(count) - 1
    else:
        noise = rng.choice([-0.95, 0.95], count) + np.sqrt(1 - 0.95**2) * rng.standard_normal(count)
    return level + spread * noise
