"""EDF, EDF+ and BDF files, through edfio."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table
from regimes.recording.formats.libraries import warnings_as_notes
from regimes.recording.formats.physiology.signals import (
    TRIGGER,
    Annotations,
    Signal,
    is_trigger,
    named_distinctly,
    signal_table,
    wanted_signals,
)
from regimes.recording.options import Options, option
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

MOST_OUT_OF_RANGE = 0.01
"""A signal with a larger share of its values far outside its stated range is damaged."""

_RECORD_DURATION = slice(244, 252)
_RANGES = (104, 136)  # the bytes of the four limits in the header, for each signal
_LABEL_BYTES = 16
_TRIGGER_BITS = 0xFFFF  # BioSemi keeps the state of the amplifier above them.
_ANNOTATION_LIST = re.compile(rb"([+-][\d.]{1,40})(?:\x15([\d.]{0,40}))?\x14\x14?([^\0\x14][^\0]*)")


def read_edf(file: BinaryIO, options: Options, skipped: int = 0) -> Table:
    """The signals in `file`, in which `skipped` data records have been left out after the first."""
    with warnings_as_notes() as notes:
        edf = _opened(file)
        signals = named_distinctly([_signal(stored) for stored in edf.signals] if edf.num_data_records else [])
        annotations = _annotations(edf)
    if not signals:
        return signal_table([], np.empty(0), 0, annotations, options)
    wanted = {signal.name for signal in wanted_signals(signals, options) if not signal.set_aside}
    signals = _within_range(signals, edf.signals, wanted, notes)
    return signal_table(signals, record_onsets(edf, skipped), 1 / edf.data_record_duration, annotations, options, notes)


def read_edf_annotations(file: BinaryIO) -> Annotations:
    with warnings_as_notes():
        return _annotations(_opened(file))


def record_onsets(edf: Any, skipped: int) -> Floats:
    """The seconds from the first data record to each. In EDF+D they may leave pauses."""
    if not edf.reserved.startswith(("EDF+D", "BDF+D")):
        return np.asarray(np.append(0, np.arange(1, edf.num_data_records) + skipped) * float(edf.data_record_duration))
    # edfio has no public way to these: each record's annotations open with its onset.
    records = edf._timekeeping_signal.digital.reshape(edf.num_data_records, -1)
    onsets = np.array([float(record.tobytes().partition(b"\x14")[0]) for record in records])
    return np.asarray(onsets - onsets[0])


def _opened(file: BinaryIO) -> Any:
    import edfio

    data = file.read()
    numbers = (_RECORD_DURATION, slice(*(256 + place * int(data[252:256]) for place in _RANGES)))
    if any(b"," in data[part] for part in numbers):  # written in a country with decimal commas
        mended = bytearray(data)
        for part in numbers:
            mended[part] = data[part].replace(b",", b".")
        data = bytes(mended)
    # Latin-1 keeps every byte, for `_text`.
    return (edfio.read_bdf if data[0] == 0xFF else edfio.read_edf)(data, header_encoding="latin-1")


def _text(stored: bytes) -> str:
    """The standard asks for ASCII in the header and UTF-8 in annotations. Both hold UTF-8 or Latin-1 in practice."""
    text = stored.decode(errors="replace")
    if len(stored) >= _LABEL_BYTES - 1 and not text[:-1].isascii():
        text = text.removesuffix("\ufffd")  # the field ended within a letter
    return (stored.decode("latin-1") if "\ufffd" in text else text).strip("\0 ")


def _signal(stored: Any) -> Signal:
    # From the bytes, since edfio strips the last byte of "à" as if it were a space.
    name, unit = (_text(field.rstrip(b"\0 ")) for field in (stored._label, stored._physical_dimension))
    if not is_trigger(name) and "trigger" not in stored.transducer_type.lower():
        return Signal(name, stored.data, unit, stored.samples_per_data_record)
    is_biosemi = name == "Status" and stored.digital.itemsize > 2
    codes = (stored.digital & _TRIGGER_BITS).astype(np.float64) if is_biosemi else stored.data
    return Signal(name, codes, "", stored.samples_per_data_record, TRIGGER)


def _within_range(signals: list[Signal], stored: Any, wanted: set[str], notes: list[str]) -> list[Signal]:
    """The signals without their few values that lie over half a range outside it. Refuse those that have many."""
    checked, damaged = [], []
    for signal, raw in zip(signals, stored, strict=True):
        if signal.name in wanted:
            try:
                (low, high), _ = sorted(raw.digital_range), raw.physical_range
            except ValueError:
                raise RegimesError(
                    f"The file is damaged: its header gives no readable range for {signal.name}. "
                    f"To read the other signals, name it in {option('exclude')}."
                ) from None
            low, high = low - (high - low) / 2, high + (high - low) / 2
            if low < high and (raw.digital.min() < low or raw.digital.max() > high):
                outside = (raw.digital < low) | (raw.digital > high)
                damaged += [signal.name] * bool(outside.mean() > MOST_OUT_OF_RANGE)
                signal = replace(signal, values=np.where(outside, np.nan, signal.values))
                notes.append(f"{signal.name} has a few damaged values, far outside its range. They count as missing.")
        checked.append(signal)
    if damaged:
        cure = f" To read the other signals, name these in {option('exclude')}." if len(damaged) < len(wanted) else ""
        raise RegimesError(
            f"The file is damaged: many values of {listed(damaged)} lie far outside the range in its header.{cure}"
        )
    return checked


def _annotations(edf: Any) -> Annotations:
    try:
        start: datetime | None = edf.startdatetime
    except ValueError:  # the date was removed to anonymise the file
        start = None
    # edfio's own list costs a call for each data record, and fails on Latin-1.
    stored = b"\0".join(signal.digital.tobytes() for signal in edf._annotation_signals)
    first_onset = float(stored[:64].partition(b"\x14")[0]) if stored[:1] in (b"+", b"-") else 0.0
    found = [
        (float(onset) - first_onset, float(duration or 0), _text(text))
        for onset, duration, texts in _lists_with_text(stored)
        for text in texts.split(b"\x14")
        if text
    ]
    return Annotations(start, *zip(*found, strict=True))


def _lists_with_text(stored: bytes) -> list[tuple[bytes, ...]]:
    """The onset, duration and texts of each. Most lists have no text, and only tell their record's time."""
    data = np.frombuffer(b"\0" + stored, np.uint8)
    before_text = np.flatnonzero((data[:-1] == 0x14) & (data[1:] != 0x14) & (data[1:] != 0))
    openings = np.flatnonzero((data[:-1] == 0) & (data[1:] != 0))
    starts = np.unique(openings[np.searchsorted(openings, before_text) - 1]).tolist()
    return [match.groups(b"") for start in starts if (match := _ANNOTATION_LIST.match(stored, start))]
