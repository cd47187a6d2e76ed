"""MNE's `Raw`, and through it BrainVision, FIF and EEGLAB files."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.companions import header_of, path_of
from regimes.recording.formats.libraries import optional_library, warnings_as_notes
from regimes.recording.formats.physiology.signals import TRIGGER, Annotations, Signal, is_trigger, signal_table
from regimes.recording.options import Options
from regimes.runtime.errors import RegimesError

# MNE holds SI units, by FIFF code. These are the ones in which people read them, and in which EDF files hold them.
_UNITS = {107: ("uV", 1e6), 112: ("fT", 1e15), 201: ("fT/cm", 1e13)}
_SAID_OF_THE_SETUP = ("does not conform to MNE naming", "head radius", "Limited ", "coordinate", "position", "filter")
_REASONS = dict.fromkeys(("chpi", "ias", "syst", "exci"), "the state of the device") | {"stim": TRIGGER}


def read_brainvision(file: BinaryIO, options: Options) -> Table:
    return _read("brainvision", header_of(file, "BrainVision"), "A BrainVision file", options)


def read_eeglab(file: BinaryIO, options: Options) -> Table:
    return _read("eeglab", header_of(file, "EEGLAB"), "An EEGLAB file", options)


def read_fif(file: BinaryIO, options: Options) -> Table:
    return _read("fif", path_of(file) or file, "A FIF file", options)


def read_mne_annotations(path: Path) -> Annotations:
    """From a file in one of MNE's own forms, or of BrainVision markers."""
    mne, is_brainvision = optional_library("mne", "This file of annotations"), path.suffix in (".vhdr", ".vmrk", ".eeg")
    with warnings_as_notes(), mne.use_log_level("error"):
        found = annotations_of_mne(mne.read_annotations(path.with_suffix(".vmrk") if is_brainvision else path))
    return replace(found, start=found.start.replace(tzinfo=None)) if is_brainvision and found.start else found


def annotations_of_mne(stored: Any) -> Annotations:
    return Annotations(stored.orig_time, stored.onset, stored.duration, stored.description.tolist())


def table_of_raw(raw: Any, options: Options, notes: list[str] | None = None, local: bool = False) -> Table:
    """With `local`, its date is a wall clock's, which MNE calls UTC for want of a zone."""
    values, rate, stored = raw.get_data(verbose="error"), raw.info["sfreq"], raw.annotations
    for skip in np.flatnonzero(stored.description == "BAD_ACQ_SKIP"):  # MNE fills these pauses with zeros.
        first = round((stored.onset[skip] - raw.first_time) * rate)
        values[:, max(first, 0) : first + round(stored.duration[skip] * rate)] = np.nan
    signals = []
    for channel, kind, samples in zip(raw.info["chs"], raw.get_channel_types(), values, strict=True):
        name = channel["ch_name"]
        reason = _REASONS.get(kind) or (TRIGGER if is_trigger(name) else None)
        unit, factor = ("", 1.0) if reason else _UNITS.get(int(channel["unit"]), ("", 1.0))
        samples *= factor
        signals.append(Signal(name, samples, unit, 1, reason or ("marked bad" if name in raw.info["bads"] else None)))
    start: datetime | None = raw.info["meas_date"]
    if start is not None:
        start = (start.replace(tzinfo=None) if local else start) + timedelta(seconds=raw.first_time)
    annotations = Annotations(start, stored.onset - raw.first_time, stored.duration, stored.description.tolist())
    return signal_table(signals, np.arange(raw.n_times) / rate, rate, annotations, options, notes or ())


def _read(form: str, source: Path | BinaryIO, title: str, options: Options) -> Table:
    reader = getattr(optional_library("mne", title).io, f"read_raw_{form}")
    with warnings_as_notes() as notes:
        try:
            raw = reader(source, preload=not isinstance(source, Path), verbose="warning")
        except (TypeError, ValueError) as error:
            if "trials" not in str(error) and "No raw data" not in str(error):
                raise
            raise RegimesError(f"{title} of epochs, averages or annotations holds no continuous recording.") from error
    if isinstance(source, Path) and any(Path(each).parent != source.parent for each in raw.filenames):
        raise RegimesError("The header names a data file in another folder. Only files beside it are read.")
    notes = [note for note in notes if not any(words in note for words in _SAID_OF_THE_SETUP)]
    return table_of_raw(raw, options, notes, local=form != "fif")
