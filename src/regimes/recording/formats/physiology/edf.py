"""EDF, EDF+ and BDF files, with all signals on the time axis of the fastest."""

import warnings
from dataclasses import replace
from threading import Lock
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table, distinct_names, resolve_names
from regimes.recording.formats.frames import table_of
from regimes.recording.options import Options
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

_CATCHING = Lock()  # Catching warnings changes the state of the whole process.


def read_edf(file: BinaryIO, options: Options, skipped: int = 0) -> Table:
    """The signals in `file`, in which `skipped` data records have been left out after the first."""
    import edfio

    data = file.read()
    with _CATCHING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        edf: Any = (edfio.read_bdf if data[0] == 0xFF else edfio.read_edf)(data, header_encoding="latin-1")
        *names, time_name = distinct_names([*(signal.label for signal in edf.signals), "time"])
        signals = dict(zip(names, edf.signals, strict=True))
        excluded = resolve_names(options.exclude, signals)
        wanted = [name for name in resolve_names(options.channels, signals) or signals if name not in excluded]
        if not wanted or not edf.num_data_records:
            raise RegimesError("The file holds no signals to read, only a header or annotations.")
        a_record = max(signals[name].samples_per_data_record for name in wanted)
        columns = [pl.Series(name, _held(signal, a_record)) for name, signal in signals.items()]
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    rate = a_record / edf.data_record_duration
    if slower := [name for name in wanted if signals[name].samples_per_data_record < a_record]:
        notes.append(f"{listed(slower)}: slower than {rate:g} Hz, so each value is held until the next.")
    seconds = (record_onsets(edf, skipped)[:, None] + np.arange(a_record) / rate).ravel()
    table = table_of([_time(edf, seconds).alias(time_name), *columns], index=(time_name,), all_signals=True)
    units = {name: signal.physical_dimension for name, signal in signals.items() if signal.physical_dimension}
    return replace(table, units=units, notes=tuple(notes), rate=rate)


def record_onsets(edf: Any, skipped: int) -> Floats:
    """The seconds from the first data record to each. In EDF+D they may leave pauses."""
    if not edf.reserved.endswith("+D"):
        return np.asarray(np.append(0, np.arange(1, edf.num_data_records) + skipped) * float(edf.data_record_duration))
    # edfio has no public way to these: each record's annotations open with its onset.
    records = edf._timekeeping_signal.digital.reshape(edf.num_data_records, -1)
    onsets = np.array([float(record.tobytes().partition(b"\x14")[0]) for record in records])
    return np.asarray(onsets - onsets[0])


def _held(signal: Any, a_record: int) -> Floats:
    """The signal with `a_record` samples in each data record: at each time, its latest value."""
    own = signal.samples_per_data_record
    values: Floats = signal.data
    return values if own == a_record else values.reshape(-1, own)[:, np.arange(a_record) * own // a_record].ravel()


def _time(edf: Any, seconds: Floats) -> pl.Series:
    try:
        start = np.datetime64(edf.startdatetime, "ns")
    except ValueError:  # the date was removed to anonymise the file
        return pl.Series(np.round(seconds * 1e9).astype("m8[ns]"))
    return pl.Series(start + np.round(seconds * 1e9).astype("m8[ns]"))
