"""The boundaries found in one recording."""

from dataclasses import dataclass, replace

import numpy as np

from regimes.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ScoreCurve:
    """How strongly the recording changes at each of `rows`. NaN where it cannot be told."""

    name: str
    """A channel, or what the curve combines."""
    rows: Ints
    scores: Floats


@dataclass(frozen=True, eq=False)
class Segmentation:
    boundaries: Ints
    """The first row of each new segment, the first row after each gap included."""
    strengths: Floats
    """One for each boundary; NaN where it was not measured, as at a gap."""
    curves: tuple[ScoreCurve, ...] = ()

    def reduced(self, points: int = 2000) -> "Segmentation":
        """With one curve of bounded size, the highest of all, so that a model does not grow with the rows."""
        curves = [curve for curve in self.curves if len(curve.rows)]
        if not curves:
            return replace(self, curves=())
        rows = max((curve.rows for curve in curves), key=len)
        rows = rows[:: -(-len(rows) // points)]
        highest = np.full(len(rows), np.nan, dtype=np.float32)
        for curve in curves:
            cuts = np.searchsorted(curve.rows, rows)
            covered = np.diff(cuts, append=len(curve.rows)) > 0
            highest[covered] = np.fmax(highest[covered], np.fmax.reduceat(curve.scores, cuts[covered]))
        name = curves[0].name if len(curves) == 1 else "highest of the channels"
        return replace(self, curves=(ScoreCurve(name, rows, highest),))
