"""The segments of one or more recordings as BiclusTS sees them, and the prototypes of their biclusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.biclusts.biclustering.coherence import Bicluster, Described
from regimes.biclusts.biclustering.descriptions import describe
from regimes.density.summaries import Summariser
from regimes.engine.scaling import Scaling
from regimes.results.finding import joined
from regimes.results.regime import Episode
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Segments:
    spans: Ints
    """Segments × (start, stop, recording)."""
    described: Described
    out_of_range: Bools
    gaps: tuple[Ints, ...]

    @classmethod
    def of(
        cls,
        summarisers: Sequence[Summariser],
        segmentations: Sequence[Segmentation],
        description: str,
        scaling: Scaling,
    ) -> Self:
        spans, parts, out_of_range = [], [], []
        for index, (summariser, segmentation) in enumerate(zip(summarisers, segmentations, strict=True)):
            edges = np.r_[0, segmentation.boundaries, summariser.recording.n_rows]
            summaries = summariser.over(edges)
            spans.append(np.column_stack([edges[:-1], edges[1:], np.full(len(edges) - 1, index)]))
            out_of_range.append(summaries.out_of_range.any(1))
            if description == "distribution":
                parts.append(Described(summaries.means, summaries.counts))
            else:
                parts.append(describe(description, summariser.recording, scaling, edges))
        described = Described(
            np.concatenate([part.vectors for part in parts], dtype=np.float64),
            np.concatenate([part.weights for part in parts], dtype=np.float64),
        )
        gaps = tuple(summariser.recording.gaps for summariser in summarisers)
        return cls(np.concatenate(spans), described, np.concatenate(out_of_range), gaps)

    @property
    def lengths(self) -> Ints:
        return self.spans[:, 1] - self.spans[:, 0]

    def episodes(self, members: Ints) -> tuple[Episode, ...]:
        return joined((Episode(*span) for span in self.spans[members].tolist()), self.gaps)


@dataclass(frozen=True, eq=False)
class Prototype:
    """What a new segment must resemble to join a regime."""

    regime: int
    channels: Ints
    union: Floats
    radius: float


def prototypes(segments: Segments, found: Sequence[Bicluster], overlap: bool, delta: float) -> tuple[Prototype, ...]:
    """One for each bicluster, in the order found, with regimes numbered by first appearance."""
    numbers = np.argsort(np.argsort([bicluster.segments[0] for bicluster in found], kind="stable"))
    free = np.ones(len(segments.lengths), dtype=bool)
    result = []
    for number, bicluster in zip(numbers, found, strict=True):
        union = segments.described.union(bicluster.segments, bicluster.channels)
        distances = segments.described.distances(bicluster.channels, union)
        member = np.zeros_like(free)
        member[bicluster.segments] = True
        votes = np.where(member, 1, -1) * segments.lengths
        radius = _separating(distances[free], votes[free], delta)
        result.append(Prototype(int(number), bicluster.channels, union, radius))
        if not overlap:
            free &= ~member
    return tuple(result)


def _separating(distances: Floats, votes: Ints, delta: float) -> float:
    """The radius that gets most rows right: midway to the nearest outsider, but at most twice the last member.

    A few members lie closer to their own union than new segments will, so twice `delta` is always allowed.
    """
    order = np.argsort(distances, kind="stable")
    ranked = np.append(distances[order], np.inf)
    last = np.cumsum(votes[order]).argmax()
    return float(min((ranked[last] + ranked[last + 1]) / 2, 2 * max(ranked[last], delta) + 1e-9))
