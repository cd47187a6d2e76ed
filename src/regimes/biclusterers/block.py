"""What each classical algorithm returns."""

from dataclasses import dataclass

from regimes.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class MatrixBlock:
    """A bicluster of a matrix: rising row and column numbers."""

    rows: Ints
    columns: Ints
    residue: float | None = None
    """The mean squared residue, from the methods that fit row and column effects."""
