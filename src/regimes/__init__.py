"""Find the recurring regimes in a recording, the channels that define each, and the drift between them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regimes import classical as classical
    from regimes import metrics as metrics
    from regimes import simulate as simulate
    from regimes.density.lsdd import lsdd as lsdd
    from regimes.models.biclusts import BiclusTS as BiclusTS
    from regimes.models.clusterers import UOFC as UOFC
    from regimes.models.clusterers import DeterministicAnnealing as DeterministicAnnealing
    from regimes.models.drift import DriftModel as DriftModel
    from regimes.models.finder import RegimeFinder as RegimeFinder
    from regimes.models.loading import load as load
    from regimes.models.segmenter import Segmenter as Segmenter
    from regimes.recording import Recording as Recording
    from regimes.recording import read as read
    from regimes.runtime.errors import RegimesError as RegimesError
    from regimes.runtime.threads import using_threads as using_threads

# Names load on first use, so that `regimes --help` does not wait for NumPy, Numba or Polars.
_HOMES = {
    "BiclusTS": "regimes.models.biclusts",
    "DeterministicAnnealing": "regimes.models.clusterers",
    "DriftModel": "regimes.models.drift",
    "Recording": "regimes.recording",
    "RegimeFinder": "regimes.models.finder",
    "RegimesError": "regimes.runtime.errors",
    "Segmenter": "regimes.models.segmenter",
    "UOFC": "regimes.models.clusterers",
    "load": "regimes.models.loading",
    "lsdd": "regimes.density.lsdd",
    "read": "regimes.recording",
    "using_threads": "regimes.runtime.threads",
}
_PACKAGES = ("classical", "metrics", "simulate")

__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _PACKAGES:
        return import_module(f"regimes.{name}")
    raise AttributeError(f"module 'regimes' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
