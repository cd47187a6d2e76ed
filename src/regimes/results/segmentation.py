"""The boundaries found in one recording."""

from dataclasses import dataclass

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
