"""The options that every command with a FILE shares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from regimes.cli.terminal import note

if TYPE_CHECKING:
    from regimes.recording import Recording


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the files."""

    def read(self, file: str) -> "Recording":
        """Read `file`, and tell the user what was set aside."""
        from regimes.recording import read

        recording = read(file)
        for column, reason in recording.set_aside.items():
            note(f"{column} is set aside: {reason}.")
        return recording
