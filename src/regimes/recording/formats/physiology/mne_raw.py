"""MNE's `Raw`, and through it BrainVision, FIF and EEGLAB files."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.companions import header_of, path_of
from regimes.recording.formats.libraries import optional_library, warnings_as_notes
from regimes.recording.formats.physiology.signals import TRIGGER, Annotations, Signal, is_trigger, signal_table
from regimes.recording.formats.variables.matlab_tags import with_sound_tags
from regimes.recording.options import Options
from regimes.runtime.errors import RegimesError

# MNE holds SI units, by FIFF code. These are the ones in which people read them, and in which EDF files hold them.
_UNITS = {107: ("uV", 1e6), 112: ("fT", 1e15), 201: ("fT/cm", 1e13)}
_SAID_OF_THE_SETUP = ("does not conform to MNE naming", "head radius", "Limited ", "coordinate", "position", "filter")
_REASONS = dict.fromkeys(("chpi", "ias", "syst", "exci"), "the state of the device") | {"stim": TRIGGER}


def read_brainvision(file: BinaryIO, options: Options) -> Table:
    return read_mne(header_of(file, "BrainVision"), "BrainVision", options)


def read_eeglab(file: BinaryIO, options: Options) -> Table:
    return read_mne(header_of(file, "EEGLAB"), "EEGLAB", options)


def read_fif(file: BinaryIO, options: Options) -> Table:
    return read_mne(path_of(file) or file, "FIF", options)


def read_mne_annotations(path: Path) -> Annotations:
    """From a file in one of MNE's own forms, or of BrainVision markers."""
    mne, is_brainvision = optional_library("mne", "This file of annotations"), path.suffix in (".vhdr", ".vmrk", ".eeg")
    with warnings_as_notes(), mne.use_log_level("error"):
        found = annotations_of_mne(mne.read_annotations(path.with_suffix(".vmrk") if is_brainvision else path))
    return replace(found, start=found.start.replace(tzinfo=None)) if is_brainvision and found.start else found


def annotations_of_mne(stored: Any) -> Annotations:
    return Annotations(stored.orig_time, stored.onset, stored.duration, stored.description.tolist())


def read_mne(source: Path | BinaryIO, kind: str, options: Options, start: int = 0, stop: int | None = None) -> Table:
    """The samples `[start, stop)` of a file."""
    raw, notes = _opened(source, kind)
    return table_of_raw(raw, options, start, stop, local=kind != "FIF", notes=notes)


def mne_shape(path: Path, kind: str) -> tuple[int, int]:
    raw, _ = _opened(path, kind)
    return raw.n_times, len(raw.ch_names)


def table_of_raw(
    raw: Any, options: Options, start: int = 0, stop: int | None = None, local: bool = False, notes: Sequence[str] = ()
) -> Table:
    """With `local`, its date is a wall clock's, which MNE calls UTC for want of a zone."""
    values, rate, stored = raw.get_data(start=start, stop=stop, verbose="error"), raw.info["sfreq"], raw.annotations
    onsets = stored.onset - raw.first_time
    for skip in np.flatnonzero(stored.description == "BAD_ACQ_SKIP"):  # MNE fills these pauses with zeros.
        first, after = (
            max(round(each * rate) - start, 0) for each in onsets[skip] + np.array([0, stored.duration[skip]])
        )
        values[:, first:after] = np.nan
    signals = []
    for channel, kind, samples in zip(raw.info["chs"], raw.get_channel_types(), values, strict=True):
        name = channel["ch_name"]
        reason = _REASONS.get(kind) or (TRIGGER if is_trigger(name) else None)
        unit, factor = ("", 1.0) if reason else _UNITS.get(int(channel["unit"]), ("", 1.0))
        samples *= factor
        signals.append(Signal(name, samples, unit, 1, reason or ("marked bad" if name in raw.info["bads"] else None)))
    began: datetime | None = raw.info["meas_date"]
    if began is not None:
        began = (began.replace(tzinfo=None) if local else began) + timedelta(seconds=raw.first_time)
    annotations = Annotations(began, onsets, stored.duration, stored.description.tolist())
    return signal_table(signals, np.arange(start, start + values.shape[1]) / rate, rate, annotations, options, notes)


def _opened(source: Path | BinaryIO, kind: str) -> tuple[Any, list[str]]:
    """The `Raw`, and what MNE has to say about its samples."""
    reader = getattr(optional_library("mne", f"Reading {kind}").io, f"read_raw_{kind.lower()}")
    if kind == "EEGLAB" and isinstance(source, Path):
        with source.open("rb") as file:
            with_sound_tags(file)
    with warnings_as_notes() as notes:
        try:
            raw = reader(source, preload=not isinstance(source, Path), verbose="warning")
        except (TypeError, ValueError) as error:
            if "trials" not in str(error) and "No raw data" not in str(error):
                raise
            raise RegimesError(
                "The file holds epochs, averages or annotations, and no continuous recording."
            ) from error
    if isinstance(source, Path) and any(
        Path(each).parent.resolve() != source.parent.resolve() for each in raw.filenames
    ):
        raise RegimesError("The header names a data file in another folder. Only files beside it are read.")
    return raw, [note for note in notes if not any(words in note for words in _SAID_OF_THE_SETUP)]
