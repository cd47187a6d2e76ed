"""A sample of rows spread over the whole recording, which depends only on their numbers."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.rows import Rows
from regimes.runtime.arrays import Floats, Ints

SAMPLE_ROWS = 8192


def spread_rows(n_rows: int, count: int) -> Ints:
    """One row from each of `count` equal parts, at scattered places so that no rhythm can alias with them."""
    if n_rows <= count:
        return np.arange(n_rows)
    parts = np.arange(count + 1) * n_rows // count
    scatter = (np.arange(count, dtype=np.float64) ** 2 * (np.sqrt(5) - 1) / 2) % 1
    return np.asarray(parts[:-1] + (scatter * np.diff(parts)).astype(np.int64))


def take_rows(recording: Rows, rows: Ints) -> Floats:
    """The values at `rows`, which rise."""
    return recording.source.take(rows)


def sample_rows(recordings: Sequence[Rows], count: int = SAMPLE_ROWS) -> list[Ints]:
    """About `count` rows in all, shared among the recordings by their lengths."""
    total = sum(recording.n_rows for recording in recordings)
    return [spread_rows(recording.n_rows, -(-count * recording.n_rows // total)) for recording in recordings]


def sample_values(recordings: Sequence[Rows], count: int = SAMPLE_ROWS) -> Floats:
    """The values at `sample_rows`, rows × channels."""
    picks = zip(recordings, sample_rows(recordings, count), strict=True)
    return np.concatenate([take_rows(recording, rows) for recording, rows in picks], dtype=np.float64)
