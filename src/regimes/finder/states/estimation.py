"""From labelled points to the states that they stand for."""

from dataclasses import replace

import numpy as np

from regimes.finder.states.likelihood import States, transitions_of
from regimes.finder.states.model import contrasts_of, defining
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_PRIOR_POINTS = 4.0
"""A state's variances are drawn towards those of all the states, as if so many of its points had them."""
_OUTLIER_POINTS = 5.0
"""So many outlying points in a row are no episode, unless the episodes are that brief themselves."""
_COVERED = 0.95
"""The share of a state's points whose distances set its reach."""
_FEWEST_EPISODES, _MOST_ALLOWANCE, _ALLOWANCE_POINTS = 2.8, 3.0, 8.0
"""A state that has been seen little is allowed a multiple of the whole recording's variance besides its own."""


def moments_by_label(series: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """For series × points: the count of each label, and labels × series of means and variances. -1 is left out."""
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    counts = members.sum(1, dtype=np.float64)
    means = (members @ series.T) / np.maximum(counts, 1)[:, None]
    return counts, means, np.maximum((members @ (series**2).T) / np.maximum(counts, 1)[:, None] - means**2, 0)


def interior(labels: Ints, margin: int) -> Ints:
    """`labels`, but -1 within `margin` of the ends of each run. A short run keeps its middle half."""
    edges = run_edges(labels)
    lengths = np.diff(edges)
    places = np.arange(len(labels)) - np.repeat(edges[:-1], lengths)
    margins = np.repeat(np.minimum(margin, lengths // 4), lengths)
    return np.where((places >= margins) & (places < np.repeat(lengths, lengths) - margins), labels, -1)


def plain_states(
    coordinates: Floats, labels: Ints, fresh: Bools, least_variances: Floats, temper: float = 1, margin: int = 0
) -> States:
    """The means, variances and stays of the labels. Every group is every state's own, and reaches far.

    Points within `margin` of a boundary count for the stays alone.
    """
    n_groups, depth, n_points = coordinates.shape
    counts, means, variances = moments_by_label(
        coordinates.reshape(-1, n_points), interior(labels, margin) if margin else labels
    )
    seen = temper * counts[:, None]
    variances = (seen * variances + _PRIOR_POINTS * (counts @ variances) / counts.sum()) / (seen + _PRIOR_POINTS)
    starts = np.flatnonzero(fresh | (np.diff(labels, prepend=-2) != 0))
    lengths, owners = np.diff(starts, append=n_points), labels[starts]
    episodes = np.bincount(owners[owners >= 0]).astype(np.float64)
    counts = np.bincount(owners[owners >= 0], lengths[owners >= 0]).astype(np.float64)
    brief = np.sort(lengths[owners >= 0])[int(episodes.sum()) // 10]
    switch = -float(transitions_of(counts, episodes)[0, :-1].mean())
    shape = len(counts), n_groups, depth
    return States(
        means.reshape(shape),
        variances.reshape(shape) + least_variances,
        np.full(shape[:2], 100.0 * depth),
        np.ones(shape[:2], dtype=bool),
        counts,
        episodes,
        temper,
        2 * switch / float(np.clip(brief / 2, 0.25, _OUTLIER_POINTS)),
    )


def wander_of(coordinates: Floats, labels: Ints, means: Floats) -> Floats:
    """States × groups: the mean squared distance of quarters of episodes, in which the noise has averaged out."""
    edges = run_edges(labels)
    lengths = np.diff(edges)
    # Brief episodes are taken whole.
    quarters = np.unique(edges[:-1, None] + (lengths * (lengths >= 8))[:, None] * np.arange(4) // 4)
    sizes, owners = np.diff(quarters, append=len(labels)), labels[quarters]
    parts = np.add.reduceat(coordinates, quarters, axis=2) / sizes
    squares = ((parts - means[owners].transpose(1, 2, 0)) ** 2).sum(1)
    shares = (owners == np.arange(len(means))[:, None]) * sizes
    return np.asarray(shares @ squares.T / shares.sum(1, keepdims=True))


def with_reaches(states: States, coordinates: Floats, labels: Ints, wander: Floats) -> States:
    """`states`, with the groups that define each and how far it reaches in them. `labels` are of typical points."""
    n_states, n_groups, depth = states.means.shape
    reaches = np.zeros((n_states, n_groups))
    for state, (mean, variance) in enumerate(zip(states.means, states.variances, strict=True)):
        own = coordinates[:, :, labels == state] - np.float32(mean[:, :, None])
        distances = np.sort(np.einsum("gcp,gcp,gc->gp", own, own, np.float32(1 / variance)))
        usual = np.maximum(distances[:, int(_COVERED * distances.shape[1])], depth / 2)
        # The farthest of many groups lies farther out than that of few. A state that is alone holds all its points.
        reaches[state] = (1.5 + np.log(n_states * n_groups) / 4) * usual + 6
        reaches[state] = np.maximum(reaches[state], distances[:, -1] * (n_states == 1))
    allowances = np.minimum(_ALLOWANCE_POINTS / states.points, _MOST_ALLOWANCE / 4)
    # Brief scraps of a state show little of how its episodes differ, so they hardly count.
    edges = run_edges(labels)
    owners, lengths = labels[edges[:-1]] + 1, np.diff(edges)
    episodes = np.bincount(owners, lengths)[1:] ** 2 / np.bincount(owners, lengths**2)[1:]
    allowances[(episodes < _FEWEST_EPISODES) & (n_states > 1)] = _MOST_ALLOWANCE
    reaches += allowances[:, None] * (coordinates.var(2) / states.variances).sum(2)
    return replace(states, reaches=reaches, own=defining(contrasts_of(states.means, wander, states.points)))


def lasting(states: States, points: float) -> States:
    """`states`, in which a stay of under `points` cannot pay for its boundaries."""
    return replace(states, limit=min(states.limit, -2 * float(states.transitions[0, :-1].mean()) / points))
