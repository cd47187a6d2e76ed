"""Sources and a coarse θ(t), fitted together by EM on the sample. Time tells apart what overlaps in space."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regimes.drift.features.rank_test import BLOCKS, even_edges
from regimes.drift.mixtures.gaussians import Expectation, Gaussians, Points, refitted
from regimes.drift.sources.densities import Sources, against_background
from regimes.drift.sources.shared_shape import with_shared_shape
from regimes.engine.sampling import spread_rows
from regimes.runtime.arrays import Floats, Ints

_LEAST_WEIGHT = 1e-5


@dataclass(frozen=True, eq=False)
class TimedPoints:
    """Points in time order, cut into even blocks, over which θ(t) is a linear spline."""

    points: Points
    floor: Floats
    n_knots: int

    @cached_property
    def edges(self) -> Ints:
        return even_edges(self.points.n_rows, BLOCKS)

    @cached_property
    def basis(self) -> Floats:
        """Blocks × knots; each row sums to 1."""
        places = np.linspace(0, self.n_knots - 1, len(self.edges) - 1)
        return np.asarray(np.maximum(1 - np.abs(places[:, None] - np.arange(self.n_knots)), 0))

    def thinned(self, n_rows: int) -> "TimedPoints":
        if self.points.n_rows < 1.5 * n_rows:
            return self
        return TimedPoints(self.points.take(spread_rows(self.points.n_rows, n_rows)), self.floor, self.n_knots)

    def block_sums(self, series: Floats) -> Floats:
        """Blocks × series from series × rows."""
        return np.asarray(np.add.reduceat(series, self.edges[:-1], axis=1).T, dtype=np.float64)

    def by_row(self, by_block: Floats) -> Floats:
        """Series × rows of float32 from blocks × series."""
        return np.repeat(by_block.T.astype(np.float32), np.diff(self.edges), axis=1)


@dataclass(frozen=True, eq=False)
class Joint:
    sources: Sources
    knots: Floats
    """θ at the knots, knots × sources."""
    log_likelihood: float = -np.inf

    @classmethod
    def start(cls, sources: Sources, counts: Floats) -> "Joint":
        """From how often each source is met near each knot."""
        return cls(sources, _on_simplex(_on_simplex(counts + 1e-9) + 0.02))

    def __len__(self) -> int:
        return len(self.sources)

    def memberships(self, sample: TimedPoints) -> Floats:
        """Components × rows. What a column lacks of 1 is the background's."""
        return _expect(self, sample)[1]

    def log_densities(self, sample: TimedPoints) -> Floats:
        return _expect(self, sample)[2]


def em_step(joint: Joint, sample: TimedPoints) -> Joint:
    """One iteration. The result carries the log likelihood of `joint`."""
    sources = joint.sources
    expectation, memberships, logs = _expect(joint, sample)
    moments = expectation.moments(memberships)
    met = sample.block_sums(memberships) @ sources.ownership.T
    knots = joint.knots * (sample.basis.T @ (met / (sample.basis @ joint.knots)))
    gaussians = refitted(sources.gaussians, moments, sample.floor, prior_rows=sample.points.width)
    if sources.shared_shape:
        sources = with_shared_shape(gaussians, moments.counts.reshape(len(sources), -1))
    else:
        sources = _sources(gaussians, sources, moments.counts)
    return Joint(sources, _on_simplex(knots + 1e-12), float(logs.sum(dtype=np.float64)))


def converged(joint: Joint, sample: TimedPoints, cycles: int = 30) -> Joint:
    """EM with squared extrapolation (Varadhan and Roland 2008), as plain EM crawls where sources overlap."""
    tolerance = 0.02 + 2e-6 * sample.points.n_rows
    reach, reached = 4.0, -np.inf
    for _ in range(cycles):
        once = em_step(joint, sample)
        twice = em_step(once, sample)
        if twice.log_likelihood - reached < tolerance:
            return twice
        reached = twice.log_likelihood
        first, second, third = (_unconstrained(state) for state in (joint, once, twice))
        move = sum(np.sum((b - a) ** 2) for a, b in zip(first, second, strict=True))
        turn = sum(np.sum((c - 2 * b + a) ** 2) for a, b, c in zip(first, second, third, strict=True))
        step = float(np.clip(np.sqrt(move / (turn + 1e-30)), 1, reach))
        leap = [
            a + 2 * step * (b - a) + step**2 * (c - 2 * b + a) for a, b, c in zip(first, second, third, strict=True)
        ]
        landed = em_step(_constrained(leap, joint.sources, sample.floor), sample)
        if landed.log_likelihood >= twice.log_likelihood - 1:
            joint, reach = landed, reach * (3 if step == reach else 1)
        else:
            joint, reach = twice, max(step / 3, 1)
    return joint


def time_gain(joint: Joint, sample: TimedPoints) -> float:
    """How much likelier the sample is under θ(t) than under its mean."""
    still = Joint(joint.sources, np.tile((sample.basis @ joint.knots).mean(0), (sample.n_knots, 1)))
    return float((joint.log_densities(sample) - still.log_densities(sample)).sum(dtype=np.float64))


def _expect(joint: Joint, sample: TimedPoints) -> tuple[Expectation, Floats, Floats]:
    sources = joint.sources
    expectation = Expectation(sources.gaussians, sample.points)
    memberships = expectation.log_densities
    tops, background = against_background(memberships, sample.points)
    memberships *= sample.by_row((sample.basis @ joint.knots)[:, sources.owners] * sources.shares)
    totals = memberships.sum(0) + background
    memberships /= totals
    return expectation, memberships, tops + np.log(totals)


def _sources(gaussians: Gaussians, like: Sources, counts: Floats) -> Sources:
    counts = counts + 1e-9
    shares = counts / (like.ownership @ counts)[like.owners]
    return Sources(gaussians, like.owners, np.maximum(shares, _LEAST_WEIGHT), like.shared_shape)


def _on_simplex(table: Floats) -> Floats:
    table = np.maximum(table / table.sum(1, keepdims=True), _LEAST_WEIGHT)
    return np.asarray(table / table.sum(1, keepdims=True))


def _unconstrained(joint: Joint) -> list[Floats]:
    gaussians = joint.sources.gaussians
    factors = np.linalg.cholesky(gaussians.covariances)
    return [np.sqrt(joint.knots), np.sqrt(joint.sources.shares), gaussians.means, factors]


def _constrained(parts: Sequence[Floats], like: Sources, floor: Floats) -> Joint:
    knots, shares, means, factors = parts
    covariances = factors @ factors.swapaxes(1, 2)
    diagonal = np.arange(means.shape[1])
    covariances[:, diagonal, diagonal] = np.maximum(covariances[:, diagonal, diagonal] * (1 + 1e-7), floor)
    return Joint(_sources(Gaussians(means, covariances), like, shares**2), _on_simplex(knots**2 + 1e-12))
