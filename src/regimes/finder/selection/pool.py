"""The candidates of all the families side by side: their measures, and how far each two agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from regimes.finder.candidates.families import BICLUSTER_MEASURES, LEVEL_MEASURES, TREE_MEASURES
from regimes.finder.candidates.family import Family
from regimes.runtime.arrays import Floats, Ints

_NEIGHBOURS = (-2, -1, 1, 2)
_AGREEMENTS = (
    *(f"agreement: with the time scale {offset:+}" for offset in _NEIGHBOURS),
    *("agreement: with all time scales", "agreement: with the best tree", "agreement: with the best other view"),
    "agreement: with biclusters",
)
MEASURES = (*TREE_MEASURES, *LEVEL_MEASURES, *BICLUSTER_MEASURES, "first of its family", "added entropy", *_AGREEMENTS)
"""The scorer's inputs. Those of another kind of candidate are NaN."""
FIRST, ADDED_ENTROPY = MEASURES.index("first of its family"), MEASURES.index("added entropy")
_PAIRS, _PAIR_STRIDE = 4181, 2584
"""Two Fibonacci numbers, which make an even lattice of pairs of rows."""


@dataclass(frozen=True, eq=False)
class Pool:
    """Every candidate of two or more groups."""

    families: tuple[Family, ...]
    owners: Ints
    """Each candidate's family."""
    places: Ints
    """And its place there."""
    counts: Ints
    """And its number of groups."""
    measures: Floats
    """Candidates × `MEASURES`."""
    agreement: Floats
    """The adjusted Rand index of each two, on the rows that both cover."""


def pool_of(families: Sequence[Family]) -> Pool:
    sizes = np.array([len(family.groups) for family in families], dtype=np.int64)
    owners, firsts = np.repeat(np.arange(len(families)), sizes), np.cumsum(sizes) - sizes
    measures = np.full((len(owners), len(MEASURES)), np.nan, dtype=np.float32)
    if not families:
        return Pool((), owners, owners, owners, measures, np.zeros((0, 0)))
    for family, first in zip(families, firsts, strict=True):
        column = MEASURES.index(family.names[0])
        own = measures[first : first + len(family.groups)]
        own[:, column : column + len(family.names)] = family.measures
        own[:, FIRST], own[:, ADDED_ENTROPY] = np.arange(len(own)) == 0, _added_entropy(family)
    agreement = _agreement(families)
    best = np.maximum.reduceat(agreement, firsts, axis=1)
    trees, views, biclusters = (
        np.array([family.names == names for family in families])
        for names in (TREE_MEASURES, LEVEL_MEASURES, BICLUSTER_MEASURES)
    )
    # Trees come first, from coarse to fine.
    nearby = np.take_along_axis(
        np.pad(best * trees, ((0, 0), (2, 2))), owners[:, None] + np.add(_NEIGHBOURS, 2), axis=1
    )
    others = best * (owners[:, None] != np.arange(len(families)))
    measures[:, -len(_AGREEMENTS) :] = np.column_stack(
        [
            np.where(trees[owners, None], nearby, np.nan),
            best @ trees / max(trees.sum(), 1),
            *((others * kind).max(1) for kind in (trees, views, biclusters)),
        ]
    )
    counts = np.concatenate([family.groups.max(1) + 1 for family in families], dtype=np.int64)
    return Pool(tuple(families), owners, np.arange(len(owners)) - firsts[owners], counts, measures, agreement)


def _added_entropy(family: Family) -> Floats:
    """How much more each candidate says than the one before it."""
    shares = np.diff(family.edges) / family.edges[-1]
    entropies = [entr(np.bincount(groups + 1, shares)).sum() for groups in family.groups]
    return np.asarray(np.maximum(np.diff(entropies, prepend=0), 0))


def _agreement(families: Sequence[Family]) -> Floats:
    """Two candidates agree on a pair of rows if both put them together, so all the indices are one product."""
    lattice = np.array([np.arange(_PAIRS), np.arange(_PAIRS) * _PAIR_STRIDE % _PAIRS])
    rows = lattice * families[0].blocks.offsets[-1] // _PAIRS
    if partial := next((family.blocks for family in families if not family.blocks.whole), None):
        rows[:, ::2] = partial.middles[lattice[:, ::2] * len(partial.kept) // _PAIRS]
    flags, covered = [], []
    for family in families:
        ones, others = family.segments_at(rows)
        covered.append((ones >= 0) & (others >= 0))
        flags.append((family.groups.take(ones, axis=1) == family.groups.take(others, axis=1)) & covered[-1])
    together, covers = np.concatenate(flags, dtype=np.float32), np.array(covered, dtype=np.float32)
    owners = np.repeat(np.arange(len(families)), [len(each) for each in flags])
    pairs = (covers @ covers.T)[np.ix_(owners, owners)] + 1e-9
    shares = (together @ covers.T)[:, owners] / pairs
    expected = shares * shares.T
    return np.asarray((together @ together.T / pairs - expected) / ((shares + shares.T) / 2 - expected + 1e-6))
