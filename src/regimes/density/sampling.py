"""A sample of rows spread over the whole recording, which depends only on their numbers."""

from collections.abc import Sequence

import numpy as np

from regimes.recording import Recording
from regimes.recording.sampling import spread_rows as spread_rows
from regimes.runtime.arrays import Floats, Ints

SAMPLE_ROWS = 8192


def take_rows(recording: Recording, rows: Ints) -> Floats:
    """The values at `rows`, which rise."""
    return recording.source.take(rows)


def sample_rows(recordings: Sequence[Recording], count: int = SAMPLE_ROWS) -> list[Ints]:
    """About `count` rows in all, shared among the recordings by their lengths."""
    total = sum(recording.n_rows for recording in recordings)
    return [spread_rows(recording.n_rows, -(-count * recording.n_rows // total)) for recording in recordings]


def sample_values(recordings: Sequence[Recording], count: int = SAMPLE_ROWS) -> Floats:
    """The values at `sample_rows`, rows × channels."""
    picks = zip(recordings, sample_rows(recordings, count), strict=True)
    return np.concatenate([take_rows(recording, rows) for recording, rows in picks], dtype=np.float64)
