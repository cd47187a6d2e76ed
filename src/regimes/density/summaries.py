"""Block summaries: sums of φ that add up, so windows, segments and unions need no second look at the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.density.basis import Basis
from regimes.engine.passes import Chunk, Encoder, add_runs, block_sums
from regimes.engine.rows import Rows
from regimes.engine.scaling import Scaling
from regimes.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Summaries:
    edges: Ints
    """Block `i` is the rows `[edges[i], edges[i + 1])`."""
    totals: Floats
    """Blocks × features × (count, count out of range, sums of φ)."""

    @property
    def counts(self) -> Floats:
        """Blocks × features: the values that are not missing."""
        return self.totals[:, :, 0]

    @property
    def means(self) -> Floats:
        """Blocks × features × components; zero where nothing was observed."""
        return self.totals[:, :, 2:] / np.maximum(self.totals[:, :, :1], 1)

    @property
    def out_of_range(self) -> Bools:
        """Blocks × features: whether most values lie far beyond those on which the scaling was fitted."""
        return 2 * self.totals[:, :, 1] > self.counts

    def regrouped(self, edges: Ints) -> Self:
        """The summaries of longer blocks, whose edges are among these."""
        flat = self.totals.reshape(len(self.totals), -1)
        grouped = add_runs(flat, np.searchsorted(self.edges, edges))
        return type(self)(edges, grouped.reshape(-1, *self.totals.shape[1:]))


@dataclass(frozen=True, eq=False)
class ValueEncoder:
    """One feature for each channel: the distribution of its scaled values."""

    scaling: Scaling
    bases: tuple[Basis, ...]
    history: int = 0

    def __call__(self, values: Floats, chunk: Chunk) -> Floats:
        return encode(self.scaling.apply(values), self.bases, chunk.edges)


def encode(features: Floats, bases: Sequence[Basis], edges: Ints) -> Floats:
    """The totals of `Summaries` from features × rows of float32."""
    totals = np.zeros((len(bases), len(edges) - 1, 2 + max(len(basis.table) for basis in bases)), dtype=np.float32)
    for values, basis, sums in zip(features, bases, totals, strict=True):
        basis.add_up(values, edges, sums)
    return totals.swapaxes(0, 1)


def summarise(recording: Rows, encoder: Encoder, edges: Ints) -> Summaries:
    return Summaries(edges, block_sums(recording, edges, encoder, encoder.history))


class Summariser:
    """Summarises one recording, without another pass where the last one's blocks can be regrouped."""

    def __init__(self, recording: Rows, encoder: Encoder) -> None:
        self.recording, self.encoder = recording, encoder
        self._last: Summaries | None = None

    def over(self, edges: Ints) -> Summaries:
        if self._last is not None and np.isin(edges, self._last.edges, assume_unique=True, kind="sort").all():
            return self._last.regrouped(edges)
        self._last = None  # frees its memory for the pass
        self._last = summarise(self.recording, self.encoder, edges)
        return self._last
