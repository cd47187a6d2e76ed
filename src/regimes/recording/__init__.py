"""Files and tables in, a `Recording` out."""

from regimes.recording.convert import as_recording, as_recordings, is_several
from regimes.recording.lengths import Length, rows_in
from regimes.recording.reader import read
from regimes.recording.recording import Recording

__all__ = ["Length", "Recording", "as_recording", "as_recordings", "is_several", "read", "rows_in"]
