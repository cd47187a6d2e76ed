"""The decorators for hot loops: compiled on first use, cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math except the promise that no value is NaN or infinite: missing values are NaN.
_REORDERING = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile `function` with Numba. Sums may be reordered, which lets them use vector instructions.

    The cache watches only the kernel's own file. So a kernel takes another module's constants as arguments, and calls
    only kernels of its own file. A change to the options here needs the caches deleted.
    """
    compile_lazily = partial(numba.njit, function, nogil=True, fastmath=_REORDERING, error_model="numpy")
    try:
        return cast(Function, compile_lazily(cache=True))
    except RuntimeError:
        # Numba can write neither beside the source nor in the user's cache folder, so each process compiles.
        return cast(Function, compile_lazily())


def is_cached(compiled: Any) -> bool:
    """Whether a kernel has a folder in which to keep its code."""
    return compiled.stats.cache_path is not None
