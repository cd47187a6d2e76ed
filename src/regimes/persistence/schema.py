"""The terms in which a kind of model declares what it stores, and checks what was read.

Compiled kernels do not test their indices. So the checks must cover every shape and index that one of them trusts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints

MAX_ROWS = 1 << 48
_ARRAY_KINDS = ((Floats, "f"), (Ints, "i"), (Bools, "b"))


class Inconsistent(Exception):
    """The file holds something that no model would have written."""


class Stored(NamedTuple):
    """A frozen dataclass that may be in a file. `check` sees each instance once its fields have the right types."""

    type: type
    check: Callable[[Any], None] | None = None


@dataclass(frozen=True)
class Kind:
    """An estimator that can be saved. Its state is the attributes that its classes annotate."""

    estimator: type
    types: Mapping[str, Stored]
    """Under the names that files use, which never change."""
    check: Callable[[Any], None]
    """Sees the whole model, and holds its parts to each other."""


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


@cache
def hints_of(owner: type) -> dict[str, Any]:
    return get_type_hints(owner)


def conforms(value: Any, hint: Any) -> bool:
    """Whether `value` is of the annotated type."""
    for alias, kind in _ARRAY_KINDS:
        if hint == alias:
            return isinstance(value, np.ndarray) and value.dtype.kind == kind and value.ndim > 0
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is tuple and arguments[-1] is not Ellipsis:
        return isinstance(value, tuple) and len(value) == len(arguments) and all(map(conforms, value, arguments))
    if origin is not None:
        if not isinstance(value, origin):
            return False
        if isinstance(value, Mapping):
            return all(conforms(key, arguments[0]) and conforms(item, arguments[1]) for key, item in value.items())
        return isinstance(value, np.ndarray) or all(conforms(item, arguments[0]) for item in value)
    if hint is int:
        return isinstance(value, int) and abs(value) < 1 << 63
    return hint is Any or isinstance(value, Real if hint is float else hint)
