"""Files of signals whose library can read any run of frames, so that a large one is streamed."""

from pathlib import Path

from regimes.recording.columns.table import Table
from regimes.recording.formats.companions import DATA_SUFFIXES, HEADER_SUFFIXES
from regimes.recording.formats.physiology.mne_raw import mne_shape, read_mne
from regimes.recording.formats.physiology.wfdb_records import read_record, wfdb_shape
from regimes.recording.options import Options

_BYTES_A_VALUE = {"BrainVision": 3, "EEGLAB": 4, "FIF": 4, "WFDB": 2}
FRAMED = tuple(_BYTES_A_VALUE)


def estimate_values(path: Path, kind: str) -> int:
    """From the size of the data file, without opening it. EEGLAB data that lies in its header is read whole."""
    files = [path] if kind == "FIF" else [path.with_suffix(suffix) for suffix in DATA_SUFFIXES[kind]]
    return sum(file.stat().st_size for file in files if file.is_file()) // _BYTES_A_VALUE[kind]


def shape_of(path: Path, kind: str) -> tuple[int, int]:
    """The frames, and the values in each."""
    return wfdb_shape(_header(path, kind)) if kind == "WFDB" else mne_shape(_header(path, kind), kind)


def read_frames(path: Path, kind: str, options: Options, start: int, stop: int) -> Table:
    header = _header(path, kind)
    return read_record(header, options, start, stop) if kind == "WFDB" else read_mne(header, kind, options, start, stop)


def _header(path: Path, kind: str) -> Path:
    return path if kind == "FIF" else path.with_suffix(HEADER_SUFFIXES[kind])
