"""New segments, assigned to known biclusters. Whole recordings and the live monitor share this."""

from collections.abc import Sequence

import numpy as np

from regimes.biclusts.biclustering.segments import Prototype
from regimes.results.finding import UNASSIGNED
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel


class Matcher:
    """Prototypes choose in the order found, as their biclusters did. Segments come as in `Described`."""

    def __init__(self, known: Sequence[Prototype], overlap: bool, n_channels: int) -> None:
        # In an overlap the order matters only to a label, which is the lowest id.
        known = sorted(known, key=lambda prototype: prototype.regime) if overlap else known
        self._overlap = overlap
        self._regimes = np.array([*(prototype.regime for prototype in known), UNASSIGNED])
        self._radii = np.array([prototype.radius for prototype in known], dtype=np.float64)
        self._unions = np.full((len(known), n_channels, known[0].union.shape[1] if known else 0), np.nan)
        for union, prototype in zip(self._unions, known, strict=True):
            union[prototype.channels] = prototype.union

    def members(self, vectors: Floats, weights: Floats, out_of_range: Bools) -> dict[int, Ints]:
        """Each regime's segments."""
        near = _near(vectors, weights, out_of_range, self._unions, self._radii, self._overlap)
        return dict(zip(self._regimes[:-1].tolist(), map(np.flatnonzero, near[:-1]), strict=True))

    def labels(self, vectors: Floats, weights: Floats, out_of_range: Bools) -> Ints:
        near = _near(vectors, weights, out_of_range, self._unions, self._radii, False)
        return np.asarray(self._regimes[near.argmax(0)])


@kernel
def _near(vectors: Floats, weights: Floats, out_of_range: Bools, unions: Floats, radii: Floats, overlap: bool) -> Bools:
    """Unions × segments: which are within the radius; then a row of True. A union is NaN outside its channels."""
    near = np.zeros((len(unions) + 1, len(vectors)), dtype=np.bool_)
    for segment in range(len(vectors)):
        near[-1, segment] = True
        for regime in range(0 if out_of_range[segment] else len(unions)):
            total, seen = 0.0, 0
            for channel in range(vectors.shape[1]):
                vector, union = vectors[segment, channel], unions[regime, channel]
                if weights[segment, channel] > 0 and union[0] == union[0]:
                    seen += 1
                    for i in range(len(union)):
                        total += (vector[i] - union[i]) ** 2
            if seen and total / seen <= radii[regime]:
                near[regime, segment] = True
                if not overlap:
                    break
    return near
