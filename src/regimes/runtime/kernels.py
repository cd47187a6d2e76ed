"""The decorators for hot loops: compiled on first use, cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math except the promise that no value is NaN or infinite: missing values are NaN.
_REORDERING = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile `function` with Numba. Sums may be reordered, which lets them use vector instructions."""
    compile_lazily = numba.njit(cache=True, nogil=True, fastmath=_REORDERING, error_model="numpy")
    return cast(Function, compile_lazily(function))
