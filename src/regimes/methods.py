"""The estimators by the names that `--method` takes. Only the chosen one waits for its code to load."""

from regimes.models.base import RegimeModel
from regimes.runtime.errors import RegimesError, check_choice


def estimator(method: str, as_published: bool = False) -> RegimeModel:
    """A method's estimator, with its defaults."""
    if method == "biclusts":
        from regimes.models.biclusts import BiclusTS

        return BiclusTS.as_published() if as_published else BiclusTS()
    if as_published:
        raise RegimesError("--as-published is for BiclusTS. Add --method biclusts.")
    if method == "auto":
        from regimes.models.finder import RegimeFinder

        return RegimeFinder()
    from regimes.models.classical.estimators import METHODS

    check_choice("method", method, ("auto", "biclusts", *METHODS))
    return METHODS[method]()
