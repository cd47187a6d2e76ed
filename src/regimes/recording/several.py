"""Many recordings at once, of which a bad file costs only itself."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from regimes.recording.formats import blaming
from regimes.recording.reader import read
from regimes.recording.recording import Recording
from regimes.recording.source import Result
from regimes.recording.stream.cluster import Cluster, client_for
from regimes.recording.stream.cutting import is_large
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked
from regimes.runtime.threads import thread_count, thread_map, using_threads

Item = TypeVar("Item")

_MOST_AT_ONCE = 64


def read_each(
    files: Sequence[str], work: Callable[[Recording], Result], **options: Any
) -> list[tuple[Recording, Result] | RegimesError]:
    """For each file in order, its recording and what `work` makes of it, or the error that names it."""
    remote = 0 if options.get("scheduler") is None else Cluster(client_for(options["scheduler"])).remote_threads
    if options.get("stream") is None and is_large([Path(file).expanduser() for file in files]):
        options["stream"] = True

    def attempt(file: str) -> tuple[Recording, Result] | RegimesError:
        try:
            recording = read(file, **options)
            with blaming(recording.name):
                return recording, work(recording)
        except RegimesError as error:
            return error

    return _across(attempt, files, remote)


def map_recordings(work: Callable[[Recording], Result], recordings: Sequence[Recording]) -> list[Result]:
    """`work` on each recording, side by side where that keeps more threads busy."""
    return _across(work, recordings, max(recording.source.remote_threads for recording in recordings))


def offsets_of(recordings: Sequence[Recording]) -> Ints:
    """Where each recording starts among the stacked rows, and where the last stops."""
    return np.cumsum([0, *(recording.n_rows for recording in recordings)])


def _across(work: Callable[[Item], Result], items: Sequence[Item], remote_threads: int) -> list[Result]:
    # A few go one after another, as each spreads over the threads by itself, and shows its own progress.
    if len(items) < (2 if remote_threads else 2 * thread_count()) or (remote_threads or thread_count()) == 1:
        return [work(item) for item in items]
    with using_threads(min(remote_threads or thread_count(), _MOST_AT_ONCE)):
        return list(tracked("Recordings", thread_map(work, items), len(items)))
