"""The recordings behind a result, and a recording as a plain CSV file that reads back the same."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regimes.presentation.text import write_table
from regimes.recording import Recording, as_recordings
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked

_PAGE_VALUES = 1 << 21


def write_recording(recording: Recording, path: Path) -> None:
    """A page at a time, so that memory does not grow with the rows."""
    step = max(_PAGE_VALUES // len(recording.channels), 1)
    starts = range(0, recording.n_rows, step)
    with path.open("wb") as file:
        for start in tracked("Writing", starts, len(starts)):
            page = recording.take(np.arange(start, min(start + step, recording.n_rows)))
            write_table(page.to_table(), file, include_header=not start)


def recordings_of(outlines: Sequence[Outline], X: Any) -> list[Recording]:
    """`X` as the recordings behind a result. Other data would mislead, so the sizes must match."""
    recordings = as_recordings(X, outlines[0].channels)
    found, given = ([each.n_rows for each in group] for group in (outlines, recordings))
    if found != given:
        found_rows, given_rows = (" + ".join(f"{count:,}" for count in counts) for counts in (found, given))
        raise RegimesError(
            f"This result is about {found_rows} rows, and X has {given_rows}. Give the data that was fitted."
        )
    return recordings
