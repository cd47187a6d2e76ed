"""The choice among the cuts of all the trees.

A judge, a small network fitted by `benchmarks/finder/judge.py`, turns each cut's measures into its chance of being
the best. The choice is the cut that agrees most with the others, weighted by those chances: a near tie then makes
little difference.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from regimes.finder.candidates.time_scales import LEVEL_MEASURES
from regimes.finder.candidates.trees import MOST_REGIMES, SPLIT_MEASURES, Tree
from regimes.runtime.arrays import Floats, Ints

MEASURES = (
    *(f"{which} {measure}" for which in ("mean", "last", "next") for measure in SPLIT_MEASURES),
    *("left of the total", "left over the noise", "groups", "entropy", "whole tree", "boundaries used"),
    *(f"level {measure}" for measure in LEVEL_MEASURES),
    *(f"agreement {offset:+}" for offset in (-2, -1, 1, 2)),
    "agreement",
)
_BOLDNESS = 1.5
"""Sharpens the chances. Fine cuts are many and alike, so together they would outvote a better coarse one."""
_PAIRS, _PAIR_STRIDE = 4181, 2584
"""Two Fibonacci numbers, which make an even lattice of pairs of blocks."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every cut into two or more groups."""

    trees: Ints
    counts: Ints
    measures: Floats
    """Candidates × `MEASURES`."""
    agreement: Floats
    """The adjusted Rand index of each two."""


@dataclass(frozen=True, eq=False)
class Judge:
    """One hidden layer, beside a linear term. A single regime has the score 0."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    linear: Floats
    bias: Floats

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**{name: np.array(weights) for name, weights in json.loads(text).items()})

    def scores(self, measures: Floats) -> Floats:
        return np.asarray(
            np.tanh(measures @ self.hidden + self.hidden_bias) @ self.output + measures @ self.linear + self.bias
        )


@cache
def fitted_judge() -> Judge:
    return Judge.from_json(files("regimes.finder").joinpath("judge.json").read_text("utf-8"))


def choose(candidates: Candidates, scores: Floats) -> int:
    return int(np.argmax(candidates.agreement @ np.exp(_BOLDNESS * (scores - scores.max()))))


def candidates_of(trees: Sequence[Tree]) -> Candidates:
    most = [min(len(tree.groups), MOST_REGIMES) for tree in trees]
    owners = np.repeat(np.arange(len(trees)), np.subtract(most, 1))
    counts = np.concatenate([np.arange(2, count + 1) for count in most])
    agreement = _agreement(trees, most)
    best = np.zeros((len(owners), len(trees) + 4))
    for index in np.unique(owners):
        best[:, index + 2] = agreement[:, owners == index].max(1)
    nearby = np.take_along_axis(best, owners[:, None] + np.array([0, 1, 3, 4]), axis=1)
    own = np.concatenate([_measures(tree)[: count - 1] for tree, count in zip(trees, most, strict=True)])
    return Candidates(owners, counts, np.c_[own, nearby, best.sum(1) / len(trees)], agreement)


def _measures(tree: Tree) -> Floats:
    """For each cut: its splits on average, the last of them, the next one, and the cut as a whole."""
    splits, count = tree.splits, len(tree.splits)
    average = np.cumsum(splits * tree.entropies[:, None], axis=0) / np.cumsum(tree.entropies)[:, None]
    following = np.r_[splits[1:], np.zeros((min(count, 1), splits.shape[1]))]
    whole = [
        np.log(np.arange(count) + 2),
        np.log(np.cumsum(tree.entropies)),
        np.arange(count) == count - 1,
        np.log(np.count_nonzero(np.diff(tree.groups[1:]), axis=1) / max(len(tree.edges) - 2, 1)),
        np.tile(tree.level.measures, (count, 1)),
    ]
    return np.column_stack([average, splits, following, tree.unexplained[1:], *whole])


def _agreement(trees: Sequence[Tree], most: Sequence[int]) -> Floats:
    """Two cuts agree on a pair of blocks if both put them together, so all the indices are one product."""
    n_blocks = (len(trees[-1].level.points) - 1) * trees[-1].level.step + 1
    lattice = np.array([np.arange(_PAIRS), np.arange(_PAIRS) * _PAIR_STRIDE % _PAIRS]) * n_blocks // _PAIRS
    flags = []
    for tree, count in zip(trees, most, strict=True):
        segments = np.repeat(np.arange(len(tree.edges) - 1), np.diff(tree.edges) * tree.level.step)[lattice]
        groups = tree.groups[1:count].astype(np.int8)
        flags.append(groups.take(segments[0], axis=1) == groups.take(segments[1], axis=1))
    together = np.concatenate(flags, dtype=np.float32)
    shares = together.mean(1)
    expected = np.outer(shares, shares)
    return np.asarray((together @ together.T / _PAIRS - expected) / ((shares[:, None] + shares) / 2 - expected + 1e-9))
