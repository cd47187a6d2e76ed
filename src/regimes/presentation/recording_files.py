"""A recording as a plain CSV file, from which `regimes.read` gives back the same channels."""

from pathlib import Path

import numpy as np

from regimes.presentation.text import write_table
from regimes.recording import Recording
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
