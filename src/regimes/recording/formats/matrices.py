"""NumPy and MATLAB files: named arrays, of which some make up the recording."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.formats.frames import as_table, series_of, table_of
from regimes.recording.options import Options, check_width, option
from regimes.recording.time.time_columns import is_numeric_clock
from regimes.runtime.errors import RegimesError

Array: TypeAlias = np.ndarray[Any, Any]
_RATE_NAMES = {"rate", "fs", "srate", "sfreq", "samplerate", "samplingrate", "samplingfrequency"}


def read_numpy(file: BinaryIO, options: Options) -> Table:
    loaded = np.load(file, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return as_table(loaded) or table_of_variables({"x": loaded}, options)
    arrays, notes = {}, []
    for name in loaded.files:
        try:
            arrays[name] = np.asarray(loaded[name])
        except ValueError:
            notes.append(f"{name} holds pickled objects, which are never loaded.")
    records = [array for array in arrays.values() if array.dtype.names]
    if len(records) == len(arrays) == 1 and (table := as_table(records[0])):
        return table
    return table_of_variables(arrays, options, notes)


def read_matlab(file: BinaryIO, options: Options) -> Table:
    from scipy.io import loadmat

    if file.read(10) == b"MATLAB 7.3":
        raise RegimesError("MATLAB's version 7.3 files are not read. Save it again with save(name, '-v7').")
    file.seek(0)
    return table_of_variables(dict(_flattened(loadmat(file, simplify_cells=True))), options)


def table_of_variables(variables: Mapping[str, Array], options: Options, notes: list[str] | None = None) -> Table:
    """The one matrix, or the vectors of one length, with the time vector, names and rate that go with them."""
    notes = notes or []
    arrays = {name: np.squeeze(array) for name, array in variables.items()}
    series = {
        name: array for name, array in arrays.items() if array.dtype.kind in "biufM" and array.ndim and array.size
    }
    clocks = [name for name, array in series.items() if array.ndim == 1 and _is_clock(name, array, options)]
    chosen = resolve_names(options.variable, series, "variable") or _only_choice(series, clocks, notes)
    for name in chosen:
        if series[name].ndim > 2:
            raise RegimesError(f"{name} has the shape {series[name].shape}. A recording is rows × channels.")
    n_rows = _length(series[chosen[0]], [len(series[name]) for name in clocks])
    columns: list[pl.Series] = []
    for name in chosen:
        array = series[name]
        if n_rows not in array.shape:
            raise RegimesError(
                f"{_described(series, [chosen[0], name])} differ in length. Choose with {option('variable')}."
            )
        if len(array) != n_rows:
            array = array.T
            notes.append(f"{name} is taken as channels × rows.")
        if array.ndim == 1:
            columns.append(series_of(name if len(variables) > 1 else "x0", array))
            continue
        check_width(array.shape[1])
        labels = [other for other in arrays.values() if other.dtype.kind in "US" and other.shape == array.shape[1:]]
        stem = "x" if len(chosen) == 1 else f"{name}_"
        names = labels[0].astype(str) if labels and stem == "x" else [f"{stem}{at}" for at in range(array.shape[1])]
        columns += [series_of(str(label), column) for label, column in zip(names, array.T, strict=True)]
    beside = [name for name, array in arrays.items() if array.shape == (n_rows,) and name not in chosen]
    columns += [series_of(name, arrays[name]) for name in beside if arrays[name].dtype.kind in "biufMUS"]
    rates = [
        float(array)
        for name, array in arrays.items()
        if name.rpartition(".")[2].lower().replace("_", "") in _RATE_NAMES
        and not array.ndim
        and array.dtype.kind in "iuf"
    ]
    rate = next((rate for rate in rates if 0 < rate < np.inf), None)
    return table_of(columns, notes=tuple(notes), rate=rate, unchosen=tuple(beside))


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays, with the fields of structs as `struct.field`."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__") and isinstance(value, np.ndarray | int | float):
            array = np.asarray(value)
            is_text = array.dtype.kind == "O" and all(isinstance(cell, str) for cell in array.flat)
            yield prefix + name, array.astype(str) if is_text else array


def _is_clock(name: str, array: Array, options: Options) -> bool:
    return name in options.time or array.dtype.kind == "M" or is_numeric_clock(series_of(name, array), strictly=False)


def _only_choice(series: Mapping[str, Array], clocks: list[str], notes: list[str]) -> list[str]:
    """The variables to read, where there is no doubt. Those under a tenth of the largest are settings or labels."""
    names = [name for name in series if name not in clocks] or clocks
    if not names:
        raise RegimesError(" ".join(["There is no array of real numbers.", *notes]))
    longest = max(max(series[name].shape) for name in names)
    names = [name for name in names if max(series[name].shape) > longest / 10]
    matrices = [name for name in names if series[name].ndim > 1]
    alike = all(longest in series[name].shape for name in names)
    if len(matrices) > 1 or not alike:
        raise RegimesError(
            f"Several arrays could be the recording: {_described(series, names + clocks)}. "
            f"Choose with {option('variable')}."
        )
    return matrices or names


def _length(array: Array, clock_lengths: list[int]) -> int:
    """The number of rows: that of a time vector, or else the first axis, unless the second is much longer."""
    timed = [length for length in array.shape if length in clock_lengths]
    return int(timed[0] if timed else array.shape[-1] if array.shape[-1] > 4 * len(array) else len(array))


def _described(series: Mapping[str, Array], names: list[str]) -> str:
    return listed([f"{name} ({' × '.join(map(str, series[name].shape))})" for name in names], most=12)
