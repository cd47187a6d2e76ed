"""What a method needs of a recording: its rows, and nothing about the file that they came from."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from regimes.engine.source import Result, RowSource, Span
from regimes.runtime.arrays import Ints
from regimes.runtime.progress import tracked
from regimes.runtime.threads import thread_count, thread_map, using_threads

_MOST_AT_ONCE = 64


class Rows(Protocol):
    """Rows in time order × named channels. A `Recording` is one."""

    source: RowSource
    channels: tuple[str, ...]
    units: dict[str, str]
    n_rows: int
    rate: float | None
    """Rows a second, if known."""
    gaps: Ints
    """The first row after each pause."""

    @property
    def stretches(self) -> list[Span]:
        """The unbroken runs of rows between the gaps."""

    def select(self, channels: Sequence[str]) -> Self:
        """The same rows, with only these channels."""


Item = TypeVar("Item")
SomeRows = TypeVar("SomeRows", bound=Rows)


def offsets_of(recordings: Sequence[Rows]) -> Ints:
    """Where each recording starts among the stacked rows, and where the last stops."""
    return np.cumsum([0, *(recording.n_rows for recording in recordings)])


def map_recordings(work: Callable[[SomeRows], Result], recordings: Sequence[SomeRows]) -> list[Result]:
    """`work` on each recording, side by side where that keeps more threads busy."""
    return side_by_side(work, recordings, max(recording.source.remote_threads for recording in recordings))


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], remote_threads: int) -> list[Result]:
    """`work` on each item. `remote_threads` is how many jobs a cluster runs at once, or 0 without one."""
    # A few go one after another, as each spreads over the threads by itself, and shows its own progress.
    if len(items) < (2 if remote_threads else 2 * thread_count()) or (remote_threads or thread_count()) == 1:
        return [work(item) for item in items]
    with using_threads(min(remote_threads or thread_count(), _MOST_AT_ONCE)):
        return list(tracked("Recordings", thread_map(work, items), len(items)))
