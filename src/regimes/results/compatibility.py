"""Whether new rows can be taken for those that a model was fitted on: their rate, and their columns."""

import math

from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError

RATE_TOLERANCE = 0.1
"""Recordings that share a model may differ in rate by this share."""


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
