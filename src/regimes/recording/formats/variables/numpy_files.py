"""NumPy's .npy and .npz files. Nothing is unpickled."""

from typing import BinaryIO

import numpy as np

from regimes.recording.columns.table import Table
from regimes.recording.formats.series import table_of_record_array
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.options import Options


def read_numpy(file: BinaryIO, options: Options) -> Table:
    loaded = np.load(file, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return table_of_record_array(loaded) if loaded.dtype.names else table_of_variables({"x": loaded}, options)
    arrays, notes = {}, []
    for name in loaded.files:
        try:
            arrays[name] = np.asarray(loaded[name])
        except ValueError:
            notes.append(f"{name} holds pickled objects, which are never loaded.")
    records = [array for array in arrays.values() if array.dtype.names]
    return (
        table_of_record_array(records[0])
        if len(records) == len(arrays) == 1
        else table_of_variables(arrays, options, notes)
    )
