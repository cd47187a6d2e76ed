"""Named spans of rows, which never overlap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

# Sleep-EDF calls an epoch that was not scored "Sleep stage ?".
_NO_NAME = ("", "-1", "nan", "na", "n/a", "<na>", "null", "?", "sleep stage ?")


@dataclass(frozen=True, eq=False)
class LabelledSpans:
    """The labelled rows of one recording, as spans in row order that do not overlap.

    Attributes
    ----------
    starts, stops : numpy.ndarray
        Each span is the rows `[start, stop)`.
    names : tuple of str
        The name of each span.
    n_rows : int
        The rows of the recording.
    notes : tuple of str
        What was assumed or left out, to tell the user.
    """

    starts: Ints
    stops: Ints
    names: tuple[str, ...]
    n_rows: int
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        starts: Ints,
        stops: Ints,
        names: pl.Series,
        n_rows: int,
        notes: Sequence[str] = (),
        conflict: Callable[[int, int], str] | None = None,
    ) -> Self:
        """Spans of one name that touch or overlap are joined. `conflict` words the error for two that differ."""
        names = as_names(names)
        kept = np.flatnonzero((starts < stops) & names.is_not_null().to_numpy())
        kept = kept[np.argsort(starts[kept], kind="stable")]
        starts, stops, names = starts[kept], stops[kept], names.gather(kept)
        reach = np.maximum.accumulate(stops)
        renamed = (names != names.shift()).fill_null(True).to_numpy()
        after_reach = starts - np.append(-1, reach)[:-1]
        if len(clashes := np.flatnonzero(renamed & (after_reach < 0))):
            later = int(clashes[0])
            earlier = int(np.argmax(stops[:later]))
            rows = f"rows {starts[later]:,} to {min(stops[earlier], stops[later]):,}"
            cure = conflict(int(kept[earlier]), int(kept[later])) if conflict else ""
            raise RegimesError(f"The {rows} are labelled both {names[earlier]!r} and {names[later]!r}{cure}.")
        firsts = np.flatnonzero(renamed | (after_reach > 0))
        lasts = np.append(firsts, len(starts))[1:] - 1
        return cls(starts[firsts], reach[lasts], tuple(names.gather(firsts)), n_rows, tuple(notes))

    def __len__(self) -> int:
        return len(self.starts)

    def per_row(self) -> pl.Series:
        """The name of each row, as an Enum in order of first appearance; null where it has none."""
        names = pl.Series("label", [None, *self.names], dtype=pl.Enum(list(dict.fromkeys(self.names))))
        edges = np.concatenate([[0], np.column_stack([self.starts, self.stops]).ravel(), [self.n_rows]])
        places = np.arange(len(edges) - 1, dtype=np.uint32)
        return names.gather(np.repeat(places % 2 * (places + 1) // 2, np.diff(edges)))


def as_names(cells: pl.Series) -> pl.Series:
    """Labels of any type as text, in which 2.0 is "2"; null for the ways to say that there is none."""
    texts = cells.cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)\.0$", "$1")
    return texts.set(texts.str.to_lowercase().is_in(_NO_NAME).fill_null(False), None)
