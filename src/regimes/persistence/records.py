"""The terms in which a kind of model declares what it stores, and checks what was read.

msgspec checks each field's type. Compiled kernels do not test their indices, so a record's `__post_init__` must cover
every shape and index that one of them trusts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

MAX_ROWS = 1 << 48


class Record(msgspec.Struct, forbid_unknown_fields=True, eq=False):
    """A part of a model file. The names of its fields, and their meanings, never change within a format version."""


class ModelKind(NamedTuple):
    """What a module of this package exports as `KIND`, for the estimator whose state it stores."""

    record: type[Record]
    from_format_1: Callable[[Any, dict[str, Any]], Record]
    """Takes the old state and the settings, which it may change in place."""


class Inconsistent(ValueError):
    """The file holds something that no model would have written."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Inconsistent(what)


def require_shapes(owner: object, **shapes: tuple[int | None, ...]) -> None:
    """Each named array of `owner` has this shape. None stands for any length."""
    for name, shape in shapes.items():
        found = getattr(owner, name).shape
        fits = len(found) == len(shape) and all(size in (None, own) for size, own in zip(shape, found, strict=True))
        require(fits, f"{name} has the shape {found}")


def require_finite(owner: object, *names: str) -> None:
    for name in names:
        require(np.isfinite(getattr(owner, name)).all(), f"{name} is not finite")


def require_within(what: str, values: Any, low: float, stop: float) -> None:
    """Every value lies in `[low, stop)`."""
    array = np.asarray(values, dtype=np.float64)
    require(((array >= low) & (array < stop)).all(), f"{what} is out of range")
