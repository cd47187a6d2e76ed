"""PhysioNet's WFDB records and their annotation files, through the wfdb package."""

from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.companions import header_of
from regimes.recording.formats.libraries import optional_library, warnings_as_notes
from regimes.recording.formats.physiology.signals import TRIGGER, Annotations, Signal, is_trigger, signal_table
from regimes.recording.options import Options
from regimes.runtime.errors import RegimesError

_REFERENCE_ANNOTATORS = (".atr", ".st", ".apn", ".ann")
_RHYTHM_CHANGE = "+"


def read_wfdb(file: BinaryIO, options: Options) -> Table:
    return read_record(header_of(file, "WFDB"), options)


def wfdb_shape(header: Path) -> tuple[int, int]:
    """The frames of a record, and at least the values in each. A header need not state the frames: then there are 0."""
    with warnings_as_notes():
        stated = _library(header).read_header(header)
    return stated.n_frames or 0, stated.n_signals


def read_record(header: Path, options: Options, start: int = 0, stop: int | None = None) -> Table:
    """The frames `[start, stop)`. The annotations come with the first."""
    with warnings_as_notes() as notes:
        record = _library(header).read_record(header, layout="expanded", start=start, stop=stop)
        stated, found = record.metadata, record.signals
        annotator = next(filter(Path.is_file, map(header.with_suffix, _REFERENCE_ANNOTATORS)), None)
        whole = _library(header).read_header(header) if stop else stated
        annotations = _annotations(annotator, whole) if annotator and not start else Annotations(whole.base_datetime)
    signals = [
        Signal(name := signal.name or "", values, signal.units or "", a_frame, TRIGGER if is_trigger(name) else None)
        for signal, values, a_frame in zip(stated.signals, found.values, found.samples_per_frame, strict=True)
    ]
    onsets = np.arange(start, start + found.n_frames) / stated.fs
    return signal_table(signals, onsets, stated.fs, annotations, options, notes)


def read_wfdb_annotations(path: Path) -> Annotations:
    """From an annotation file that lies beside its record's header."""
    with warnings_as_notes():
        return _annotations(path, _library(path).read_header(path.with_suffix(".hea")))


def _library(path: Path) -> Any:
    if "::" in str(path):  # wfdb would take it for a chain of URLs
        raise RegimesError("The wfdb package cannot open a path with '::' in it. Rename the file or its folder.")
    return optional_library("wfdb", "A WFDB record")


def _annotations(path: Path, header: Any) -> Annotations:
    """A rhythm lasts until the next. Beats and notes are moments."""
    stored = _library(path).read_annotations(path)
    onsets = stored.sample / (stored.fs or header.fs)
    texts = [note.strip("\0 ") for note in stored.aux_note]
    rhythms = np.flatnonzero([symbol == _RHYTHM_CHANGE for symbol in stored.symbol])
    durations = np.zeros(len(onsets))
    durations[rhythms] = np.diff(onsets[rhythms], append=(header.n_frames or 0) / header.fs).clip(0)
    names = [text.removeprefix("(") or str(symbol) for text, symbol in zip(texts, stored.symbol, strict=True)]
    start: datetime | None = header.base_datetime
    return Annotations(start, onsets.tolist(), durations.tolist(), names)
