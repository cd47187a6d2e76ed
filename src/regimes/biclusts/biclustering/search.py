"""BiclusTS's Algorithm 3: find biclusters one after another."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from regimes.biclusts.biclustering.addition import grown
from regimes.biclusts.biclustering.coherence import Bicluster, Described
from regimes.biclusts.biclustering.deletion import deletions
from regimes.biclusts.biclustering.pairs import closest_pair
from regimes.runtime.arrays import Ints


def biclusters(
    described: Described, segments: Ints, delta: float, *, addition: bool, multiple: bool, overlap: bool
) -> Iterator[Bicluster]:
    """Biclusters among `segments`, in the order found, until deletion leaves one segment alone.

    Each takes its segments out of the search. With `overlap` it takes only its cells, so a segment can go on to
    join another bicluster, in other channels.
    """
    every_channel = np.arange(described.weights.shape[1])
    uncovered = Described(described.vectors, described.weights.copy())
    free = segments
    while True:
        seed = _core(uncovered, free, every_channel, delta, multiple)
        if addition and len(seed[0]) < 2:
            seed = _second_try(uncovered, free, delta, multiple) or seed
        members, channels = seed
        if overlap:
            # Cells that were hidden from the search still count in H.
            members, channels = _core(described, members, channels, delta, multiple)
        if addition and len(members):
            members, channels = grown(described, members, channels, free, delta)
        cells = np.ix_(members, channels)
        if len(members) > 1 and uncovered.weights[cells].any():
            yield Bicluster(members, channels, described.incoherence(members, channels))
        elif len(seed[0]) < 2:
            return
        if overlap:
            uncovered.weights[cells] = uncovered.weights[np.ix_(*seed)] = 0
        else:
            free = np.setdiff1d(free, members, assume_unique=True)


def _core(described: Described, segments: Ints, channels: Ints, delta: float, multiple: bool) -> tuple[Ints, Ints]:
    last = deque(deletions(described, segments, channels, delta, multiple), maxlen=1)
    return last[0] if last else (segments[:0], channels)


def _second_try(described: Described, segments: Ints, delta: float, multiple: bool) -> tuple[Ints, Ints] | None:
    """Deletion again, among the channels in which the most alike pair of segments agrees.

    Where segments differ in most channels, deletion from all of them can run down to one segment past good biclusters.
    """
    closest = closest_pair(described, segments, delta)
    if closest is None:
        return None
    core = _core(described, segments, closest[1], delta, multiple)
    return core if len(core[0]) > 1 else closest
