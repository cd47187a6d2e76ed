"""xMotifs (Murali and Kasif 2003) and Quest, its transpose: blocks in which one side keeps its state along the other.

In a motif, each *feature* has one state across all the *samples*. xMotifs samples columns, and Quest samples rows.
"""

from collections.abc import Iterator

import numpy as np

from regimes.biclusterers.block import MatrixBlock
from regimes.biclusterers.states import MISSING
from regimes.runtime.arrays import Bools, Ints


def xmotifs(
    states: Ints, rng: np.random.Generator, ns: int = 10, nd: int = 10, sd: int = 5, alpha: float = 0.05
) -> Iterator[MatrixBlock]:
    """Yield blocks in which each row has one state in all the columns, each from the rows still free."""
    return _motifs(states, rng, ns, nd, sd, alpha, sample_rows=False)


def quest(
    states: Ints, rng: np.random.Generator, ns: int = 10, nd: int = 10, sd: int = 5, alpha: float = 0.05
) -> Iterator[MatrixBlock]:
    """Yield blocks in which each column has one state in all the rows, each from the rows still free."""
    return _motifs(states, rng, ns, nd, sd, alpha, sample_rows=True)


def _motifs(
    states: Ints, rng: np.random.Generator, ns: int, nd: int, sd: int, alpha: float, sample_rows: bool
) -> Iterator[MatrixBlock]:
    by_column = np.ascontiguousarray(states.T)
    free = np.arange(len(states))
    fewest_samples = alpha * states.shape[0 if sample_rows else 1]
    while min(by_column.shape[1], len(by_column) + sample_rows) > 1:
        motif = _largest_motif(by_column.T if sample_rows else by_column, rng, ns, nd, sd, fewest_samples)
        if motif is None:
            return
        rows, columns = motif if sample_rows else motif[::-1]
        yield MatrixBlock(free[rows], columns)
        left = np.delete(np.arange(len(free)), rows)
        free, by_column = free[left], by_column.take(left, axis=1)


def _largest_motif(
    states: Ints, rng: np.random.Generator, ns: int, nd: int, sd: int, fewest_samples: float
) -> tuple[Ints, Ints] | None:
    """Of the motifs that `ns` seeds with `nd` sets of `sd` other samples each define, the one with most cells.

    `states` is samples × features. Counting features alone, as published, lets one that agrees by chance win, at the
    cost of most of the samples.
    """
    draws = _draws(len(states), rng, ns, nd, sd)
    sizes = np.array([np.count_nonzero(_conserved(states, draw)) for draw in draws])
    best, most_cells = None, 0
    seen = set()
    for index in np.argsort(-sizes, kind="stable"):
        if sizes[index] < min(2, states.shape[1]) or sizes[index] * len(states) <= most_cells:
            break
        features = np.flatnonzero(_conserved(states, draws[index]))
        pattern = states[draws[index, 0], features]
        if (key := hash((features.tobytes(), pattern.tobytes()))) in seen:
            continue
        seen.add(key)
        samples = (states[:, features] == pattern).all(axis=1)
        count = int(np.count_nonzero(samples))
        if count >= fewest_samples and count * len(features) > most_cells:
            best, most_cells = (np.flatnonzero(samples), features), count * len(features)
    return best


def _draws(n_samples: int, rng: np.random.Generator, ns: int, nd: int, sd: int) -> Ints:
    """The distinct sets among `ns × nd` draws, each a seed and up to `sd` other samples."""
    seeds = rng.choice(n_samples, min(ns, n_samples), replace=False).repeat(nd)
    draws = seeds[:, None]
    for taken in range(1, min(sd + 1, n_samples)):
        # A place among the samples not yet taken becomes a sample by stepping over those that are.
        picks = rng.integers(n_samples - taken, size=len(seeds))
        for earlier in draws.T:
            picks += picks >= earlier
        draws = np.sort(np.column_stack([draws, picks]))
    return np.unique(draws, axis=0)


def _conserved(states: Ints, draw: Ints) -> Bools:
    """The features that have one state in all the drawn samples."""
    first = states[draw[0]]
    conserved: Bools = first != MISSING
    for sample in draw[1:]:
        conserved &= states[sample] == first
    return conserved
