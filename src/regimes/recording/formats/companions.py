"""Formats that keep one recording in several files, of which any may be given."""

import io
from pathlib import Path
from typing import BinaryIO

from regimes.runtime.errors import RegimesError

HEADER_SUFFIXES = {"BrainVision": ".vhdr", "EEGLAB": ".set", "WFDB": ".hea"}
DATA_SUFFIXES = {"BrainVision": (".eeg", ".dat", ".vmrk"), "EEGLAB": (".fdt",), "WFDB": (".dat", ".mat")}


def path_of(file: BinaryIO) -> Path | None:
    """Where `file` lies on disk, unless it is decompressed or held in memory."""
    name = getattr(file, "name", None) if isinstance(file, io.BufferedReader) else None
    return Path(name).absolute() if isinstance(name, str | Path) and Path(name).is_file() else None


def format_by_header_beside(file: BinaryIO) -> str | None:
    """The format of a file with no mark of its own, if it is such a header or one lies beside it."""
    path = path_of(file)
    for kind, suffixes in DATA_SUFFIXES.items():
        if (
            path
            and path.suffix.lower() in (HEADER_SUFFIXES[kind], *suffixes)
            and path.with_suffix(HEADER_SUFFIXES[kind]).is_file()
        ):
            return kind
    return None


def header_of(file: BinaryIO, kind: str) -> Path:
    path, suffix = path_of(file), HEADER_SUFFIXES[kind]
    if path is None or not path.with_suffix(suffix).is_file():
        raise RegimesError(
            f"A {kind} recording is several files. Give the path of its {suffix} file, or a zip archive of them all."
        )
    return path.with_suffix(suffix)
