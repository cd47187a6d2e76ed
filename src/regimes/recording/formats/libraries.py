"""Calling a format's library: importing it when it is met, and keeping what it warns of."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Lock
from typing import Any

from regimes.runtime.errors import missing_extra

_EXTRA_OF = {"h5py": "hdf5", "mne": "eeg", "wfdb": "wfdb"}
_CATCHING = Lock()  # Catching warnings changes the state of the whole process.


def optional_library(module: str, needed_by: str) -> Any:
    """A library that comes with an extra. Without it, the error gives the line that installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise missing_extra(_EXTRA_OF[module], needed_by) from None


@contextmanager
def warnings_as_notes() -> Iterator[list[str]]:
    """A list that, once the block ends, also holds each warning about the file."""
    notes: list[str] = []
    with _CATCHING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield notes
    about_the_file = (each for each in caught if each.category in (UserWarning, RuntimeWarning))
    notes += dict.fromkeys(" ".join(str(warning.message).split()) for warning in about_the_file)
