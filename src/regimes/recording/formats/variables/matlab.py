"""MATLAB files: through SciPy up to version 7, and through h5py from version 7.3."""

from typing import Any, BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.libraries import optional_library, warnings_as_notes
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.formats.variables.hdf5_items import Loader
from regimes.recording.formats.variables.matlab_tags import with_sound_tags
from regimes.recording.formats.variables.trees import flattened
from regimes.recording.options import Options, check_nesting, option
from regimes.runtime.errors import RegimesError

_FEWEST_ROWS = 100
"""A shorter array beside an object is likelier a setting than the recording."""


def read_matlab(file: BinaryIO, options: Options) -> Table:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    with warnings_as_notes():
        stored = loadmat(with_sound_tags(file), simplify_cells=True)
    named = {name: value for name, value in stored.items() if not name.startswith("__")}
    variables = {name: value for name, value in named.items() if not isinstance(value, MatlabOpaque)}
    # SciPy keeps the contents of all objects, also of those within structs, under this name.
    return _table(variables, "__function_workspace__" in stored, options)


def read_matlab_hdf5(file: BinaryIO, options: Options) -> Table:
    with optional_library("h5py", "A MATLAB 7.3 file").File(file, "r") as root:
        loader = Loader()
        items = {name: item for name, item in loader.members(root) if not name.startswith("#")}
        return _table({name: _value(item, loader, 0) for name, item in items.items()}, "#subsystem#" in root, options)


def _table(variables: dict[str, Any], has_objects: bool, options: Options) -> Table:
    note = (
        "The file holds tables, datetimes, strings or other objects that only MATLAB can decode. "
        "Its writetable and writetimetable make a file that is read."
    )
    table = table_of_variables(dict(flattened(variables)), options, [note] if has_objects else [])
    if has_objects and table.frame.height < _FEWEST_ROWS and not options.variable:
        raise RegimesError(f"{note} To read a short array beside them, name it with {option('variable')}.")
    return table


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
        cells = [_value(item.file[reference], loader, depth + 1) for reference in array.ravel(order="F")]
        return cells[0] if len(cells) == 1 and kind == "cell" else cells
    if kind == "char":
        lines = ["".join(map(chr, line)) for line in np.atleast_2d(array).tolist()]
        return lines[0] if len(lines) == 1 else lines
    return None if array.dtype.names else np.squeeze(array)[()]
