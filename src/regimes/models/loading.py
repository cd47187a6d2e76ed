"""`load`: a model file as the estimator that it holds."""

from importlib import import_module
from os import PathLike
from typing import Any

from regimes.persistence.model_file import KINDS, SavedModel, read_model


def load(path: str | PathLike[str]) -> Any:
    """Open a model file of this release or an earlier one. Nothing in the file is run as code.

    Parameters
    ----------
    path
        A file that `save` or `--out` wrote.

    Returns
    -------
    RegimeFinder, BiclusTS or DriftModel
        The fitted estimator, with its results, names and merges.

    Examples
    --------
    >>> import regimes
    >>> recording = regimes.simulate.planted().recording
    >>> regimes.BiclusTS().fit(recording).rename({0: "rest"}).save("plant.regimes")
    >>> regimes.load("plant.regimes").regimes_[0].name
    'rest'
    """
    return read_model(path, _estimator)


def _estimator(saved: SavedModel) -> Any:
    # Each estimator's module has the name of its records' module.
    model = getattr(import_module(f"regimes.models.{KINDS[saved.estimator]}"), saved.estimator)(**saved.settings)
    model._input = saved.input.restored()
    model._restore(saved.state)
    return model
