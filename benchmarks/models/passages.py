"""How well `model.drift` follows a slow passage from one regime to another."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.timing import show

EPISODE, PASSAGE = 800, 12_000
Draw = Callable[[np.random.Generator, int], np.ndarray]


def level(*heights: float, spread: float = 1.0) -> Draw:
    return lambda rng, n: rng.normal(heights, spread, (n, len(heights)))


def rhythm(period: float) -> Draw:
    return lambda rng, n: (
        np.sin(2 * np.pi * np.arange(n)[:, None] / period + rng.uniform(0, 7)) + rng.normal(0, 0.2, (n, 1))
    )


def faded(first: np.ndarray, second: np.ndarray, theta: np.ndarray, _: np.random.Generator) -> np.ndarray:
    """The level moves, and the noise stays."""
    return first + theta[:, None] * (second.mean(0) - first.mean(0))


def mixed(first: np.ndarray, second: np.ndarray, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where((rng.random(len(theta)) < theta)[:, None], second, first)


def in_spells(first: np.ndarray, second: np.ndarray, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where((np.repeat(rng.random(len(theta) // 50), 50) < theta)[:, None], second, first)


LEVELS = [level(0, 0, 0), level(5, -5, 0), level(0, 5, 5)]
PASSAGES = {
    "levels 5 sd apart, crossfaded": (LEVELS, faded),
    "levels 2 sd apart, crossfaded": ([level(0, 0), level(2, 0)], faded),
    "levels 20 sd apart, crossfaded": ([level(0, 0), level(20, 0)], faded),
    "levels, mixed row by row": (LEVELS, mixed),
    "spreads, mixed row by row": ([level(0, 0), level(0, 0, spread=4)], mixed),
    "rhythms, in spells of 50 rows": ([rhythm(8), rhythm(25)], in_spells),
}


def passages(make: Callable[[], Any], seeds: range) -> None:
    rows = np.arange(PASSAGE)
    theta = np.clip(1.5 * rows / PASSAGE - 0.25, 0, 1)
    for name, (known, join) in PASSAGES.items():
        errors, skipped = [], 0
        for rng in map(np.random.default_rng, seeds):
            model = make().fit(np.concatenate([draw(rng, EPISODE) for draw in known * 4]))
            drift = model.drift(join(known[0](rng, PASSAGE), known[1](rng, PASSAGE), theta, rng))
            errors.append(np.sqrt(np.mean((drift.weights.at(rows)[:, :2] - np.c_[1 - theta, theta]) ** 2)))
            skipped += bool(drift.notes)
        show(f"{name}: RMSE of the weights", np.mean(errors))
        show("    runs with a note that rows fit no regime", skipped)
