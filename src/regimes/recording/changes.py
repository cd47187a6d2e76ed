"""What a step of preparation does to a recording, for a look before it is taken."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.engine.source import ArraySource
from regimes.recording.recording import Recording


@dataclass(frozen=True, eq=False)
class Changes:
    dropped_rows: int
    changed_values: int
    """In the rows that stay."""
    lost: Recording
    """The earlier recording with only the values that are dropped or changed; the others are missing."""

    @classmethod
    def between(cls, before: Recording, after: Recording) -> Self:
        """`after` has the channels of `before`, and some or all of its rows."""
        old, new = before.values, after.values
        kept = np.isin(before.source_rows, after.source_rows)
        staying = old[kept]
        changed = (staying != new) & ~(np.isnan(staying) & np.isnan(new))
        values = old.copy()
        values[kept] = np.where(changed, staying, np.nan)
        lost = copy(before)
        lost.source = ArraySource(values)
        return cls(before.n_rows - after.n_rows, int(changed.sum()), lost)
