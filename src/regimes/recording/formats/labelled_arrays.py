"""xarray's `DataArray` and `Dataset` as a table: one dimension is time, and the others spread into channels."""

from itertools import product
from typing import Any

import numpy as np

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.formats.series import columns_of, series_of, table_of
from regimes.recording.formats.variables.details import rate_in
from regimes.recording.formats.zones import zone_named
from regimes.recording.options import check_width
from regimes.recording.time.numeric_clocks import names_time
from regimes.runtime.errors import RegimesError


def table_of_xarray(data: Any) -> Table:
    arrays = dict(data.data_vars) if hasattr(data, "data_vars") else {data.name: data}
    time = _time_dimension(data)
    timed = {name: array for name, array in arrays.items() if time in array.dims}
    check_width(sum(array.size // max(data.sizes[time], 1) for array in timed.values()))
    along = [coordinate for coordinate in data.coords.values() if coordinate.dims == (time,)]
    along.sort(key=lambda coordinate: coordinate.name != time)
    columns = [series_of(str(coordinate.name), coordinate.to_numpy()) for coordinate in along]
    units = [coordinate.attrs.get("units") for coordinate in along]
    if along and (zone := getattr(along[0].dtype, "tz", None)):
        instants = series_of(columns[0].name, along[0].to_index().tz_convert(None))
        columns[0] = instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_named(zone))
    for name, array in timed.items():
        others = [dimension for dimension in array.dims if dimension != time]
        matrix = array.transpose(time, *others).to_numpy().reshape(data.sizes[time], -1)
        stem = [str(name)] if name is not None and (len(timed) > 1 or not others) else []
        for labels, values in zip(product(*(_labels(array, each) for each in others)), columns_of(matrix), strict=True):
            columns.append(series_of(" ".join([*stem, *labels]) or "x0", values))
            units.append(array.attrs.get("units"))
    names = distinct_names(column.name for column in columns)
    stated = [data.attrs, *(array.attrs for array in timed.values())]
    untimed = [str(name) for name in arrays if name not in timed]
    return table_of(
        columns,
        index=tuple(names[: len(along)]),
        units={name: str(unit) for name, unit in zip(names, units, strict=True) if unit},
        rate=next(filter(None, (rate_in(str(key), value) for each in stated for key, value in each.items())), None),
        notes=(f"These do not run along {time}, and are left out: {listed(untimed)}.",) if untimed else (),
    )


def _time_dimension(data: Any) -> Any:
    """The one with times for coordinates, or else a name like time, or else the longest."""
    if not data.sizes:
        raise RegimesError("This xarray object has no dimension. A recording has one for time.")

    def likelihood(dimension: Any) -> tuple[bool, bool, int]:
        along = (each for each in data.coords.values() if each.dims == (dimension,))
        return any(each.dtype.kind in "mM" for each in along), names_time(str(dimension)), data.sizes[dimension]

    return max(data.sizes, key=likelihood)


def _labels(array: Any, dimension: Any) -> list[str]:
    if dimension not in array.coords:
        return [f"x{position}" for position in range(array.sizes[dimension])]
    return list(np.asarray(array[dimension]).astype(str))
