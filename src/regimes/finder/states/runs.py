"""Labelled runs of rows that cover some recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Runs:
    recordings: Ints
    starts: Ints
    stops: Ints
    labels: Ints
    fresh: Bools
    """Whether the run starts a recording or follows a gap."""
    confidences: Floats
    strengths: Floats
    """Of the change at the run's start, as measured there; NaN for a fresh one."""

    @classmethod
    def of(cls, starts: Ints, n_rows: int, labels: Ints, fresh: Bools) -> Self:
        """The runs of one recording, of which nothing more is known yet."""
        unknown = np.full(len(starts), np.nan)
        return cls(np.zeros_like(starts), starts, np.append(starts[1:], n_rows), labels, fresh, unknown, unknown)

    @classmethod
    def chained(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def take(self, places: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[places] for field in fields(self)))

    def relabelled(self, targets: Ints) -> Self:
        """Label `i` becomes `targets[i]`, and neighbours that then agree become one."""
        labels = np.append(targets, -1)[self.labels]
        return replace(self, labels=labels).joined(self.fresh | (labels != np.roll(labels, 1)))

    def joined(self, leads: Bools) -> Self:
        """Each run that does not lead joins the one before it."""
        firsts = np.flatnonzero(leads)
        lengths = np.add.reduceat(self.lengths, firsts)
        confidences = np.add.reduceat(self.confidences * self.lengths, firsts) / lengths
        return replace(self.take(firsts), stops=self.starts[firsts] + lengths, confidences=confidences)

    def divided(self, cuts: Ints) -> tuple[Self, Ints]:
        """The runs of one recording, cut at these rows too; and for each piece, the run that it came from."""
        starts = np.union1d(self.starts, cuts[cuts < self.stops[-1]]) if len(cuts) else self.starts
        owners = np.searchsorted(self.starts, starts, side="right") - 1
        pieces, old = self.take(owners), starts == self.starts[owners]
        pieces = replace(pieces, starts=starts, stops=np.append(starts[1:], self.stops[-1]), fresh=pieces.fresh & old)
        return replace(pieces, strengths=np.where(old, pieces.strengths, np.nan)), owners

    def started_at(self, starts: Ints) -> Self:
        """With the boundaries moved."""
        return replace(self, starts=starts, stops=np.where(np.roll(self.fresh, -1), self.stops, np.roll(starts, -1)))


def run_edges(labels: Ints | Bools) -> Ints:
    """The edges of the runs of equal labels."""
    return np.concatenate([[0], np.flatnonzero(np.diff(labels)) + 1, [len(labels)]])
