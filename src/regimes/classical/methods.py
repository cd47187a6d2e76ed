"""The estimators by the names that `--method` takes."""

from regimes.classical.base import ClassicalModel
from regimes.classical.estimators import Bimax, ChengChurch, Plaid, Quest, XMotifs
from regimes.models.base import RegimeModel
from regimes.models.biclusts import BiclusTS
from regimes.runtime.errors import RegimesError, check_choice

METHODS: dict[str, type[ClassicalModel]] = {
    model.method: model for model in (ChengChurch, XMotifs, Plaid, Bimax, Quest)
}


def estimator(method: str, as_published: bool = False) -> RegimeModel:
    """A method's estimator, with its defaults."""
    check_choice("method", method, ("auto", "biclusts", *METHODS))
    if as_published and method != "biclusts":
        raise RegimesError("--as-published is for BiclusTS. Add --method biclusts.")
    if method == "auto":
        from regimes.models.finder import RegimeFinder  # only the default method should wait for its code to load

        return RegimeFinder()
    if method == "biclusts":
        return BiclusTS.as_published() if as_published else BiclusTS()
    return METHODS[method]()
