"""Arrays of any numeric type as the floats that analyses read."""

from typing import Any

import numpy as np

from regimes.recording.options import check_width
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

_EXACT = 2**53
_ORIGIN_STEP = 10**15


def as_matrix(data: Any) -> tuple[Floats, dict[int, int]]:
    """Rows × channels of floats without infinities, and the origin taken from each column of huge integers.

    A float32 or float64 array is copied only if it holds an infinity.
    """
    values = _as_numbers(data)
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2:
        raise RegimesError(f"A recording is rows × channels, not an array of shape {values.shape}.")
    if not values.size:
        raise RegimesError(f"The recording is empty: it has {len(values)} rows and {values.shape[1]} columns.")
    check_width(values.shape[1])
    origins: dict[int, int] = {}
    if values.dtype.kind in "iu" and values.itemsize == 8 and max(-int(values.min()), int(values.max())) > _EXACT:
        ranges = zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
        every = [integer_origin(low, high) for low, high in ranges]
        values = (values - np.array(every, dtype=values.dtype)).astype(np.int64 if any(every) else values.dtype)
        origins = {column: origin for column, origin in enumerate(every) if origin}
    if values.dtype not in (np.dtype(np.float32), np.dtype(np.float64)):
        with np.errstate(over="ignore"):
            values = values.astype(np.float64)
    if _has_infinity(values):
        values = np.where(np.isinf(values), np.nan, values)
    return values, origins


def integer_origin(low: int, high: int) -> int:
    """What to subtract from integers too large for a float to tell apart; 0 for ordinary ones.

    It is a round number, so that recordings of one sensor get the same.
    """
    if max(-low, high) <= _EXACT or high - low > _EXACT // 2:
        return 0
    return round(low / _ORIGIN_STEP) * _ORIGIN_STEP - (_ORIGIN_STEP if low > 2**64 - _ORIGIN_STEP else 0)


def origin_note(channel: str, origin: int) -> str:
    return f"{channel} is measured from {origin:,}, to keep its last digits."


def _as_numbers(data: Any) -> np.ndarray[Any, Any]:
    if hasattr(data, "tocsr"):
        raise RegimesError("A sparse matrix is not supported. Convert it with .toarray().")
    try:
        values = np.asarray(data)
        if values.dtype.kind in "OUS":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise RegimesError(
            f"Cannot take this {type(data).__name__} as rows × channels of numbers ({error}). "
            "Give a numeric array or a table, or open a file with regimes.read."
        ) from error
    if values.dtype.kind == "c":
        raise RegimesError("Complex data not supported. Give the real and imaginary parts as channels.")
    if values.dtype.kind not in "biuf":
        raise RegimesError(f"An array of {values.dtype} holds no channels. Give numbers.")
    return np.where(np.ma.getmaskarray(data), np.nan, values) if np.ma.is_masked(data) else values


def _has_infinity(values: Floats) -> bool:
    # In pieces that stay in the cache, and need no mask of the whole array.
    pieces = np.nditer(values, flags=["external_loop", "buffered"], buffersize=1 << 17)
    return any(np.isinf(piece).any() for piece in pieces)
