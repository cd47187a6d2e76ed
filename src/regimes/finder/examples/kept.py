"""What a taught finder keeps of its lesson."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.examples.marks import Marks
from regimes.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Stretches:
    """Rows `[start, stop)` of the fitted recordings."""

    recordings: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, starts: Ints, stops: Ints, offsets: Ints) -> "Stretches":
        """From rows that are counted end to end. Each is cut off at the end of the recording in which it starts."""
        owners = np.searchsorted(offsets, starts, side="right") - 1
        return cls(owners, starts - offsets[owners], np.minimum(stops, offsets[owners + 1]) - offsets[owners])

    def edges_in(self, recording: int) -> Ints:
        return np.append(self.starts[self.recordings == recording], self.stops[self.recordings == recording])


@dataclass(frozen=True, eq=False)
class NamedExamples:
    """The user's examples, in the order of the rows."""

    stretches: Stretches
    labels: Ints
    """For each stretch, its place among the `names`."""
    names: tuple[str, ...]

    def marks(self, offsets: Ints) -> Marks:
        shifts = offsets[self.stretches.recordings]
        return Marks(self.stretches.starts + shifts, self.stretches.stops + shifts, self.labels)


@dataclass(frozen=True, eq=False)
class Lesson:
    examples: NamedExamples
    state_names: Ints
    """For each state of the taught reading, its place among the examples' names, or -1 in a new regime."""
    doubtful: Stretches
    """The stretches most worth marking, the best first."""
    doubts: Floats
    """For each, the share of the vote that went against its likeliest regime."""
