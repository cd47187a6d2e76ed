"""One way of naming the rows, with what is known of its worth."""

from dataclasses import dataclass

from regimes.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Proposal:
    labels: Ints
    """For each of the rows that are voted on; -1 where it has no opinion."""
    foreseen: Floats
    """For each judged mark, the share of it that is named right when that mark is withheld."""
    fitted: Floats
    """And the share that looks like its label when it is not."""
    sticky: bool = False
    """Whether it was made to switch less often than the marks suggest."""
    log_chance: float | None = None
    """For one of the plain finder's candidates, the logarithm of its chance before any mark."""
