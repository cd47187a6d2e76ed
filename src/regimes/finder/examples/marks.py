"""The stretches of rows that the user has named."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints

_FOLDS = 3
_ROWS_A_MARK, _JUDGED_A_LABEL = 16, 30


@dataclass(frozen=True, eq=False)
class Marks:
    """Stretches `[start, stop)` in order, none overlapping. The recordings' rows are counted end to end."""

    starts: Ints
    stops: Ints
    labels: Ints
    """From 0, and none is skipped."""

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def n_labels(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    @property
    def middles(self) -> Ints:
        return (self.starts + self.stops) // 2

    def take(self, places: Ints | Bools) -> "Marks":
        return Marks(self.starts[places], self.stops[places], self.labels[places])

    def joined(self, other: "Marks") -> "Marks":
        both = Marks(*(np.concatenate([getattr(each, name) for each in (self, other)]) for name in self.__match_args__))
        return both.take(np.argsort(both.starts))

    def at(self, rows: Ints) -> Ints:
        """The label of each row, or -1."""
        places = np.searchsorted(self.starts, rows, side="right") - 1
        return np.where((places >= 0) & (rows < self.stops[places]), self.labels[places], -1)

    def over(self, starts: Ints, stops: Ints) -> Ints:
        """The label of each block of rows: that of its middle, or else of a briefer mark that lies in it."""
        labels = self.at((starts + stops) // 2)
        holders = np.searchsorted(starts, self.middles, side="right") - 1
        held = (holders >= 0) & (self.middles < stops[holders]) & (labels[holders] < 0)
        labels[holders[held]] = self.labels[held]
        return labels

    @cached_property
    def ranks(self) -> Ints:
        """Each mark's place among those with its label."""
        order = np.argsort(self.labels, kind="stable")
        ranks = np.empty(len(self), dtype=np.int64)
        ranks[order] = np.arange(len(self)) - np.searchsorted(self.labels[order], self.labels[order])
        return ranks

    @cached_property
    def folds(self) -> Ints:
        """In which round of cross-validation each mark is left out; -1 for the only mark of a label."""
        return np.where(np.bincount(self.labels)[self.labels] > 1, self.ranks % _FOLDS, -1)

    @cached_property
    def judged(self) -> Ints:
        """The marks on which a labelling is judged: all, or some of each label's, evenly spread."""
        counts = np.bincount(self.labels)[self.labels]
        return np.flatnonzero(self.ranks * _JUDGED_A_LABEL % counts < _JUDGED_A_LABEL)

    @cached_property
    def judged_rows(self) -> Ints:
        """Judged marks × some rows of each."""
        places = (np.arange(_ROWS_A_MARK) + 0.5) / _ROWS_A_MARK
        return self.starts[self.judged, None] + (places * self.lengths[self.judged, None]).astype(np.int64)

    @cached_property
    def judged_weights(self) -> Floats:
        """They add up to 1, and each label counts alike."""
        labels = self.labels[self.judged]
        return np.asarray(1 / np.bincount(labels)[labels] / self.n_labels)
