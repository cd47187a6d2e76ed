"""MATLAB files: through SciPy up to version 7, and through h5py from version 7.3."""

from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table
from regimes.recording.formats.libraries import optional_library, warnings_as_notes
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.formats.variables.hdf5 import Loader
from regimes.recording.formats.variables.trees import flattened
from regimes.recording.options import Options, check_nesting


def read_matlab(file: BinaryIO, options: Options) -> Table:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    with warnings_as_notes():
        stored = loadmat(file, simplify_cells=True)
    objects = [name for name, value in stored.items() if isinstance(value, MatlabOpaque)]
    variables = {name: value for name, value in stored.items() if not name.startswith("__") and name not in objects}
    return _table(variables, objects, options)


def read_matlab_hdf5(file: BinaryIO, options: Options) -> Table:
    with optional_library("h5py", "A MATLAB 7.3 file").File(file, "r") as root:
        loader = Loader()
        items = {name: item for name, item in loader.members(root) if not name.startswith("#")}
        objects = [name for name, item in items.items() if "MATLAB_object_decode" in item.attrs]
        return _table({name: _value(item, loader, 0) for name, item in items.items()}, objects, options)


def _table(variables: dict[str, Any], objects: list[str], options: Options) -> Table:
    note = (
        f"Only MATLAB can decode its tables, datetimes and other objects, here {listed(objects)}. "
        "Its writetable and writetimetable make a file that is read."
    )
    return table_of_variables(dict(flattened(variables)), options, [note] if objects else [])


def _value(item: Any, loader: Loader, depth: int) -> Any:
    """A variable as SciPy would give it: a struct is a dict, and a cell or struct array is a list."""
    check_nesting(depth)
    kind = np.asarray(item.attrs.get("MATLAB_class", "")).astype(str)
    if "MATLAB_object_decode" in item.attrs or "MATLAB_sparse" in item.attrs:
        return None
    if item.attrs.get("MATLAB_empty", 0):
        return np.empty(0)
    if not hasattr(item, "dtype"):
        members = dict(loader.members(item))
        fields = {name: _value(member, loader, depth + 1) for name, member in members.items()}
        # The fields of a struct array are lists of references that have no class.
        if fields and all("MATLAB_class" not in members[name].attrs and type(fields[name]) is list for name in fields):
            return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
        return fields
    array = loader.load(item).T  # MATLAB stores columns first.
    if array.dtype.kind == "O":
        return [_value(item.file[reference], loader, depth + 1) for reference in array.ravel(order="F")]
    if kind == "char":
        lines = ["".join(map(chr, line)) for line in np.atleast_2d(array).tolist()]
        return lines[0] if len(lines) == 1 else lines
    return None if array.dtype.names else np.squeeze(array)[()]
