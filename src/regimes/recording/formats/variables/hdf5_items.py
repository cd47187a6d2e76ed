"""The datasets and attributes of an HDF5 file, loaded within the limits."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regimes.recording.formats.variables.details import Array
from regimes.recording.options import option
from regimes.runtime.errors import RegimesError

MAX_BYTES = 1 << 32
"""Of all the arrays that are loaded from one file."""
MAX_ITEMS = 200_000

_PLAIN_CLASSES = (0, 1, 3)  # HDF5's numbers for integers, floats and text


class Loader:
    """Loads a file's datasets within the limits, and follows no link to another file."""

    def __init__(self) -> None:
        self._bytes = self._items = 0

    def members(self, group: Any) -> Iterator[tuple[str, Any]]:
        for name in group:
            if type(group.get(name, getlink=True)).__name__ == "HardLink":
                self._count(0)
                yield name, group[name]

    def load(self, dataset: Any) -> Array:
        if dataset.external or dataset.is_virtual:
            raise RegimesError(f"{dataset.name} is kept in other files, which are not opened. Give one of those.")
        self._count(dataset.nbytes)
        return np.asarray(dataset[()])

    def _count(self, n_bytes: int) -> None:
        self._bytes, self._items = self._bytes + n_bytes, self._items + 1
        if self._bytes > MAX_BYTES or self._items > MAX_ITEMS:
            raise RegimesError(
                f"The file holds over {MAX_BYTES >> 30} GiB or {MAX_ITEMS:,} items, which is the limit. Choose arrays "
                f"with {option('variable')}; or in Python, give regimes.read a Dask array of the dataset."
            )


def attributes_of(item: Any) -> dict[str, Array]:
    """Those that can describe an array. The others are the bookkeeping of netCDF, PyTables and the like."""
    keys = (key for key in item.attrs if key == "_FillValue" or not (key.startswith("_") or key.isupper()))
    keys = (key for key in keys if item.attrs.get_id(key).get_type().get_class() in _PLAIN_CLASSES)
    stated = {key: as_text(np.squeeze(np.asarray(item.attrs[key]))) for key in keys}
    return {
        key: each
        for key, each in stated.items()
        if each.dtype.kind == "U" or (each.dtype.kind in "iuf" and each.size == 1)
    }


def as_text(array: Array) -> Array:
    if array.dtype.kind not in "OS" or not all(isinstance(cell, bytes | str) for cell in array.flat):
        return array
    texts = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in array.flat]
    return np.array(texts, dtype=str).reshape(array.shape)
