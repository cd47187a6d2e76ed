"""Where the work on a streamed recording runs: on this machine's threads, or on Dask."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from regimes.engine.source import Result, Span
from regimes.recording.stream.sections import StreamSection
from regimes.runtime.arrays import Floats
from regimes.runtime.threads import thread_map

Job: TypeAlias = tuple[Span, Callable[[Floats], Result]]

_DECODERS = 4
"""Pieces that are decoded at once. Polars spreads each over the other cores."""


class Batch(NamedTuple):
    """Jobs whose rows lie in the same sections, and the rows that they need of each."""

    start: int
    cuts: list[tuple[int, slice]]
    """A section's number, and a range of its rows."""
    jobs: list[Job[Any]]


class Runner(ABC):
    remote_threads = 0

    @abstractmethod
    def map(self, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        """Call `function` on each item, which may hold pieces, and yield the results in order."""

    @abstractmethod
    def combine(
        self, function: Callable[[list[Any]], Result], each: Callable[[Any], Any], items: Sequence[Any]
    ) -> Result:
        """`function` of the results of `each`, which stay with the workers."""

    @abstractmethod
    def run(
        self, load: Callable[[StreamSection], Floats], sections: Sequence[StreamSection], batches: Sequence[Batch]
    ) -> Iterator[Any]:
        """Yield the result of each job. Each section is loaded once."""


class Threads(Runner):
    def map(self, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        return thread_map(function, items, _DECODERS)

    def combine(
        self, function: Callable[[list[Any]], Result], each: Callable[[Any], Any], items: Sequence[Any]
    ) -> Result:
        return function(list(self.map(each, items)))

    def run(
        self, load: Callable[[StreamSection], Floats], sections: Sequence[StreamSection], batches: Sequence[Batch]
    ) -> Iterator[Any]:
        last_use = {number: at for at, batch in enumerate(batches) for number, _ in batch.cuts}
        needed = sorted(last_use)

        def ready() -> Iterator[tuple[Callable[[Floats], Any], Floats]]:
            loads = zip(needed, self.map(load, [sections[number] for number in needed]), strict=True)
            held: dict[int, Floats] = {}
            for at, batch in enumerate(batches):
                while any(number not in held for number, _ in batch.cuts):
                    number, held[number] = next(loads)
                yield from inputs_of(batch, [held[number][rows] for number, rows in batch.cuts])
                held = {number: values for number, values in held.items() if last_use[number] > at}

        return thread_map(lambda task: task[0](task[1]), ready())


def inputs_of(batch: Batch, fragments: Sequence[Floats]) -> Iterator[tuple[Callable[[Floats], Any], Floats]]:
    """Each job with its values, from the batch's `cuts` of its sections."""
    values = fragments[0] if len(fragments) == 1 else np.concatenate(fragments)
    return ((job, values[start - batch.start : stop - batch.start]) for (start, stop), job in batch.jobs)
