"""Whether new data can be read as the data that a model was fitted on."""

import math
from typing import Any

import numpy as np

from regimes.recording import Recording, as_recordings, is_several
from regimes.recording.convert import RATE_TOLERANCE
from regimes.recording.fillers import with_fillers
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError


def matched(X: Any, fitted: Outline, estimator: str) -> list[Recording]:
    """`X` as recordings with the fitted channels, found by name, in the fitted order, and without their fillers."""
    for part in X if is_several(X) else [X]:
        if isinstance(part, np.ndarray) and part.ndim in (1, 2) and not part.dtype.names:
            check_array(part.shape, fitted, estimator)
        elif isinstance(part, list | tuple) and part:
            check_array((len(part), *np.shape(part[0])), fitted, estimator)
    recordings = [with_fillers(recording, fitted.fillers) for recording in as_recordings(X, fitted.channels)]
    for recording in recordings:
        recording.notes += tuple(
            f"{channel} is in {unit}, and the model was fitted on {fitted.units[channel]}."
            for channel in fitted.channels
            if (unit := recording.units.get(channel)) and fitted.units.get(channel, unit) != unit
        )
    return recordings


def array_width(fitted: Outline) -> int | None:
    """The columns of the array that was fitted, with any set aside. None if they had names."""
    columns = {*fitted.channels, *fitted.set_aside}
    return len(columns) if columns == {f"x{position}" for position in range(len(columns))} else None


def check_rate(fitted: float | None, rate: float | None, name: str = "") -> None:
    if fitted and rate and abs(math.log(rate / fitted)) > math.log1p(RATE_TOLERANCE):
        raise RegimesError(
            f"The model was fitted at {fitted:.4g} rows a second, and {name or 'the recording'} has {rate:.4g}. "
            "Resample it to the model's sampling rate, or fit again."
        )


def check_array(shape: tuple[int, ...], fitted: Outline, estimator: str) -> None:
    """Columns without names are taken only where the fitted ones had none, since a swap would go unnoticed."""
    given, width = shape[1] if len(shape) > 1 else 1, array_width(fitted)
    if width is not None and given != width:
        cure = "Give the fitted columns." if len(shape) > 1 else "Reshape your data to rows × channels."
        raise RegimesError(f"X has {given} features, but {estimator} is expecting {width} features as input. {cure}")
    if width is None and not all(name[:1] == "x" and name[1:].isdecimal() for name in fitted.channels):
        raise RegimesError(
            f"Channels such as {fitted.channels[0]!r} are matched by name, and an array has none. "
            "Give a table, or regimes.Recording(X, channels)."
        )
