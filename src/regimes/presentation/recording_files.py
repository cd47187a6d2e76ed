"""A recording as a CSV file that `regimes.read` gives back with its units."""

from pathlib import Path

from regimes.presentation.figures.style import with_unit
from regimes.presentation.text import write_table
from regimes.recording import Recording


def write_recording(recording: Recording, path: Path) -> None:
    table = recording.to_table()
    names = {channel: with_unit(channel, recording.units) for channel in recording.channels}
    write_table(table.rename({old: new for old, new in names.items() if new not in table.columns}), path)
