"""Which of a file's named arrays make up the recording. The fields of structs and groups are named `outer.inner`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table, distinct_names, resolve_names
from regimes.recording.formats.series import columns_of, series_of, table_of
from regimes.recording.formats.variables.details import Array, Details, is_datenum, stamps_of_datenums
from regimes.recording.options import Options, check_width, option
from regimes.recording.time.numeric_clocks import is_numeric_clock
from regimes.runtime.errors import RegimesError


def table_of_variables(variables: Mapping[str, Array], options: Options, notes: Sequence[str] = ()) -> Table:
    """The one matrix, or the vectors of one length, with the time, rate, names and units that go with them."""
    notes = list(notes)
    arrays = {name: _plain(array) for name, array in _without_records(variables).items()}
    series = {name: each for name, each in arrays.items() if each.dtype.kind in "biufmM" and each.ndim and each.size}
    clocks = [name for name, array in series.items() if array.ndim == 1 and _is_clock(name, array, options)]
    signals = _long_ones({name: array for name, array in series.items() if name not in clocks} or series)
    chosen = _asked_for(options.variable, series, clocks) or _only_choice(series, signals, clocks, notes)
    details = Details(arrays, chosen[0], [name for name in signals if name not in chosen])
    own_clocks = [name for name in clocks if name in details.variables]
    n_rows = _length(series[chosen[0]], [len(series[name]) for name in own_clocks], details)

    columns: list[pl.Series] = []
    units: list[str] = []
    for name in chosen:
        array = _rows_first(series, name, chosen[0], n_rows, notes)
        own = details if name == chosen[0] else Details(arrays, name, [each for each in signals if each not in chosen])
        if array.ndim == 1:
            columns.append(series_of(name if len(arrays) > 1 or name != "x" else "x0", array))
            units += (own.units(1) if len(chosen) == 1 or f"{name}.units" in arrays else None) or [""]
            continue
        check_width(count := array.shape[1])
        stem, labels = "" if len(chosen) == 1 else f"{name}_", own.names(count)
        labels = [f"{stem}{label}" for label in labels or ()] or [f"{stem or 'x'}{at}" for at in range(count)]
        columns += [series_of(label, column) for label, column in zip(labels, columns_of(array), strict=True)]
        units += own.units(count) or [""] * count

    # Its own clock comes before that of any other struct.
    beside = [name for name in dict.fromkeys([*details.variables, *arrays]) if name not in chosen]
    beside = [name for name in beside if arrays[name].shape == (n_rows,) and arrays[name].dtype.kind in "biufmMU"]
    for name in beside:
        dated = name in clocks and not options.time_unit and is_datenum(arrays[name])
        notes += [f"{name} is taken as MATLAB's dates. If it is not, give {option('time_unit')}."] * dated
        columns.append(series_of(name, stamps_of_datenums(arrays[name]) if dated else arrays[name]))
        units.append(str(arrays.get(f"{name}.units", "")))
    names = distinct_names(column.name for column in columns)
    rate = _rate(details, options, notes)
    return table_of(
        columns,
        notes=tuple(notes),
        rate=rate,
        start=details.start(),
        units={name: unit for name, unit in zip(names, units, strict=True) if unit},
        unchosen=tuple(names[len(names) - len(beside) :]),
    )


def _without_records(variables: Mapping[str, Array]) -> dict[str, Array]:
    """The fields of a record array are variables of their own."""
    plain: dict[str, Array] = {}
    for name, array in variables.items():
        alone = sum(each.size > 1 for each in variables.values()) == 1 if array.dtype.names else False
        fields = {field if alone else f"{name}.{field}": array[field] for field in array.dtype.names or ()}
        plain |= _without_records(fields) if fields else {name: array}
    return plain


def _plain(array: Array) -> Array:
    return np.squeeze(np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array)


def _is_clock(name: str, array: Array, options: Options) -> bool:
    if name in options.time or array.dtype.kind in "mM":
        return True
    return is_numeric_clock(series_of(name.rpartition(".")[2], array), strictly=False)


def _long_ones(series: Mapping[str, Array]) -> list[str]:
    """Arrays under a tenth as long as the longest are settings or labels."""
    longest = max((max(array.shape) for array in series.values()), default=0)
    return [name for name, array in series.items() if max(array.shape) > longest / 10]


def _asked_for(wanted: Sequence[str], series: Mapping[str, Array], clocks: list[str]) -> list[str]:
    """The name of a struct or group stands for its long arrays. HDF5's slashes may stand for the dots."""
    groups = {name.rsplit(".", depth)[0] for name in series for depth in range(name.count(".") + 1)}
    spelled = [name if name in groups else name.strip("/").replace("/", ".") for name in wanted]
    chosen = []
    for name in resolve_names(spelled, [*series, *sorted(groups - set(series))], "variable"):
        inside = {each: array for each, array in series.items() if each.startswith(f"{name}.")}
        signals = _long_ones({each: array for each, array in inside.items() if each not in clocks} or inside)
        chosen += [name] if name in series else _only_choice(series, signals, [], [])
    return chosen


def _only_choice(series: Mapping[str, Array], signals: list[str], clocks: list[str], notes: list[str]) -> list[str]:
    """The variables to read, where there is no doubt."""
    if not signals:
        raise RegimesError(" ".join(["There is no array of real numbers.", *notes]))
    longest = max(max(series[name].shape) for name in signals)
    matrices = [name for name in signals if series[name].ndim > 1]
    if len(matrices) > 1 or not all(longest in series[name].shape for name in signals):
        raise RegimesError(
            f"Several arrays could be the recording: {_described(series, signals + clocks)}. "
            f"Choose with {option('variable')}."
        )
    return matrices or signals


def _length(array: Array, clock_lengths: list[int], details: Details) -> int:
    """The number of rows: that of a time vector, or else the first axis, unless that is much shorter or has names."""
    if timed := [length for length in array.shape if length in clock_lengths]:
        return int(timed[0])
    is_wide = array.shape[-1] > 4 * len(array) or (array.shape[-1] > len(array) > 1 and details.names(len(array)))
    return int(array.shape[-1] if is_wide else len(array))


def _rows_first(series: Mapping[str, Array], name: str, first: str, n_rows: int, notes: list[str]) -> Array:
    array = series[name]
    if array.ndim > 2:
        raise RegimesError(f"{name} has the shape {array.shape}. A recording is rows × channels.")
    if n_rows not in array.shape:
        raise RegimesError(f"{_described(series, [first, name])} differ in length. Choose with {option('variable')}.")
    if len(array) == n_rows:
        return array
    notes.append(f"{name} is taken as channels × rows.")
    return array.T


def _rate(details: Details, options: Options, notes: list[str]) -> float | None:
    rates = details.rates()
    if np.allclose(list(rates.values()), next(iter(rates.values()), 0), rtol=1e-3, atol=0):
        return next(iter(rates.values()), None)
    if not options.rate:
        notes.append(f"{listed(list(rates))} state different rates. Give the right one with {option('rate')}.")
    return None


def _described(series: Mapping[str, Array], names: list[str]) -> str:
    return listed([f"{name} ({' × '.join(map(str, series[name].shape))})" for name in names], most=12)
