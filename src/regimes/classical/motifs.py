"""xMotifs (Murali and Kasif 2003) and Quest, its transpose: blocks in which one side keeps its state along the other.

In a motif, each *feature* has one state across all the *samples*. xMotifs samples columns, and Quest samples rows.
"""

from collections.abc import Iterator

import numpy as np

from regimes.classical.block import Block
from regimes.classical.states import MISSING
from regimes.runtime.arrays import Bools, Ints


def xmotifs(
    states: Ints, rng: np.random.Generator, ns: int = 10, nd: int = 10, sd: int = 5, alpha: float = 0.05
) -> Iterator[Block]:
    """Yield blocks in which each row has one state in all the columns, each from the rows still free."""
    return _motifs(states, rng, ns, nd, sd, alpha, sample_rows=False)


def quest(
    states: Ints, rng: np.random.Generator, ns: int = 10, nd: int = 10, sd: int = 5, alpha: float = 0.05
) -> Iterator[Block]:
    """Yield blocks in which each column has one state in all the rows, each from the rows still free."""
    return _motifs(states, rng, ns, nd, sd, alpha, sample_rows=True)


def _motifs(
    states: Ints, rng: np.random.Generator, ns: int, nd: int, sd: int, alpha: float, sample_rows: bool
) -> Iterator[Block]:
    by_column = np.ascontiguousarray(states.T)
    free = np.arange(len(states))
    fewest_samples = alpha * states.shape[0 if sample_rows else 1]
    while min(by_column.shape[1], len(by_column) + sample_rows) > 1:
        motif = _largest_motif(by_column.T if sample_rows else by_column, rng, ns, nd, sd, fewest_samples)
        if motif is None:
            return
        rows, columns = motif if sample_rows else motif[::-1]
        if np.count_nonzero(rows) < 2:
            return
        yield Block(free[rows], np.flatnonzero(columns))
        free, by_column = free[~rows], by_column.compress(~rows, axis=1)


def _largest_motif(
    states: Ints, rng: np.random.Generator, ns: int, nd: int, sd: int, fewest_samples: float
) -> tuple[Bools, Bools] | None:
    """Of the motifs that `ns` seeds with `nd` sets of `sd` other samples each define, the one with most features.

    `states` is samples × features. Ties go to the motif with most samples.
    """
    draws = _draws(len(states), rng, ns, nd, sd)
    sizes = np.array([np.count_nonzero(_conserved(states, draw)) for draw in draws])
    # Finding a motif's samples takes a pass over the matrix, so only the motifs that can still win get one.
    for size in np.unique(sizes[sizes > 0])[::-1]:
        best, most = None, 0
        seen = set()
        for draw in draws[sizes == size]:
            features = _conserved(states, draw)
            pattern = states[draw[0]] * features
            if (key := pattern.tobytes()) in seen:
                continue
            seen.add(key)
            samples = _matching(states, pattern, features)
            if (count := int(np.count_nonzero(samples))) > most:
                best, most = (samples, features), count
        if most >= fewest_samples:
            return best
    return None


def _draws(n_samples: int, rng: np.random.Generator, ns: int, nd: int, sd: int) -> Ints:
    """The distinct sets among `ns × nd` draws, each a seed and up to `sd` other samples."""
    draws = []
    for seed in rng.choice(n_samples, min(ns, n_samples), replace=False):
        for _ in range(nd):
            others = rng.choice(n_samples - 1, min(sd, n_samples - 1), replace=False, shuffle=False)
            draws.append([seed, *(others + (others >= seed))])
    return np.unique(np.sort(draws), axis=0)


def _conserved(states: Ints, draw: Ints) -> Bools:
    """The features that have one state in all the drawn samples."""
    first = states[draw[0]]
    conserved: Bools = first != MISSING
    for sample in draw[1:]:
        conserved &= states[sample] == first
    return conserved


def _matching(states: Ints, pattern: Ints, features: Bools) -> Bools:
    """The samples that have the pattern's state in all of `features`."""
    return np.asarray((states[:, features] == pattern[features]).all(axis=1))
