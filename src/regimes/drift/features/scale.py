"""Robust standard scores.

The engine's normal scores would close the valleys between sources and bend each source's shape, so the sources are
modelled on a scale that is linear wherever most values lie, and logarithmic for spikes and fillers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.engine.scaling import LinearScaling
from regimes.runtime.arrays import Floats

_LINEAR_REACH = 8.0
_MAD_TO_SD = 1.4826
_SMALLEST_VARIANCE = 1e-5
_FEW_VALUES = 6


@dataclass(frozen=True, eq=False)
class Scale:
    linear: LinearScaling
    floor: Floats
    """For each feature, the smallest variance that a component may have."""

    @classmethod
    def of(cls, sample: Floats) -> Self:
        """`sample` is rows × features."""
        offset, unit, floor = np.array([_measure(column[~np.isnan(column)]) for column in sample.T]).T
        return cls(LinearScaling(offset, unit), floor)

    def apply(self, values: Floats) -> Floats:
        """Rows × features in; features × rows of float32 out."""
        with np.errstate(over="ignore"):
            scores = self.linear.apply(values)
        far = np.abs(scores) > _LINEAR_REACH
        if far.any():
            beyond = np.minimum(np.abs(scores[far]), 1e30) / _LINEAR_REACH
            scores[far] = np.copysign(_LINEAR_REACH * (1 + np.log(beyond)), scores[far])
        return scores


def _measure(values: Floats) -> tuple[float, float, float]:
    if not values.size:
        return 0.0, 1.0, 1.0
    centre = float(np.median(values))
    distances = np.abs(values.astype(np.float64) - centre)
    if not distances.any():
        return centre, max(abs(centre), 1.0) * 1e-6, _SMALLEST_VARIANCE
    unit = _MAD_TO_SD * float(np.median(distances) or np.median(distances[distances > 0]))
    steps = np.diff(np.unique(values)) / unit
    # A component narrower than the rounding of a measurement would fit single values. The values of a flag are exact.
    step = min(float(np.median(steps)), 1.0)
    return centre, unit, max(step**2 / (6 if len(steps) >= _FEW_VALUES else 100), _SMALLEST_VARIANCE)
