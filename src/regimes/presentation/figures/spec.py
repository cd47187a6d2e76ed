"""A figure as a plain dict, and the two ways out: JSON for our pages, or a Plotly `Figure`."""

import json
from base64 import b64encode
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from regimes.presentation.figures.rich_text import escaped

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Spec: TypeAlias = dict[str, Any]


def as_figure(spec: Spec) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure({"data": escaped(spec["data"]), "layout": {"template": "none", **escaped(spec["layout"])}})


def as_json(spec: Spec) -> str:
    """The text that `Figures.draw` in figures.js takes, safe inside a script element.

    Each array is written once, however many traces share it: the time axis would otherwise outweigh the values.
    """
    positions: dict[int, int] = {}
    arrays: list[Any] = []

    def referred(array: np.ndarray | np.generic) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if id(array) not in positions:
            positions[id(array)] = len(arrays)
            arrays.append(_encoded(array))
        return {"$array": positions[id(array)]}

    spec = spec | {part: escaped(spec[part]) for part in ("data", "layout")}
    figure = json.dumps(spec, default=referred, separators=(",", ":"), allow_nan=False)
    return f'{{"arrays":{json.dumps(arrays, separators=(",", ":"))},"figure":{figure}}}'.replace("<", "\\u003c")


def _encoded(array: np.ndarray) -> Any:
    if array.dtype.kind == "M":
        # As text, because Plotly would read numbers in the viewer's time zone.
        unit: Any = next((unit for unit in ("s", "ms") if (array == array.astype(f"M8[{unit}]")).all()), "us")
        return np.datetime_as_string(array, unit).tolist()
    if array.dtype.str not in ("<f4", "<f8", "|u1"):
        array = array.astype("<f8")
    typed = {"dtype": array.dtype.str[1:], "bdata": b64encode(array.tobytes()).decode()}
    return typed if array.ndim == 1 else {**typed, "shape": ",".join(map(str, array.shape))}
