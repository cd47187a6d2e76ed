"""What the estimators of recordings share with each other: their channels, their look in a notebook, and saving."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regimes.models.estimator import EstimatorBase, check_is_fitted
from regimes.results.compatibility import array_width
from regimes.results.input_rows import InputRows
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError


class FittedOnRecordings(EstimatorBase, ABC):
    _input: InputRows
    """How the fitted data was given, which per-row results follow."""

    @property
    @abstractmethod
    def _outline(self) -> Outline:
        """The first recording that was fitted. Raises `NotFittedError` before a fit."""

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The channels, which new data must have."""
        return np.array(self._outline.channels, dtype=object)

    @property
    def n_features_in_(self) -> int:
        """The columns of the array that was fitted, or the channels of a table."""
        return array_width(self._outline) or len(self._outline.channels)

    @property
    def na_values_(self) -> tuple[str, ...]:
        """What counted as missing when the fitted data was read, and so does in new data."""
        return self._outline.fillers


class ShownInNotebooks(ABC):
    """Once fitted, an estimator shows what it found, in place of scikit-learn's diagram of its settings."""

    @abstractmethod
    def _result_html(self) -> str:
        """What the fitted estimator found."""

    def _repr_html_(self) -> str:
        if "_input" in vars(self):
            return self._result_html()
        from sklearn.utils import estimator_html_repr

        return str(estimator_html_repr(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


class Saved(EstimatorBase, ABC):
    """An estimator that has a record in `regimes.persistence`, and so can be written to a model file."""

    _input: InputRows

    @abstractmethod
    def _record(self) -> Any:
        """The fitted state, as the record of its kind of model."""

    @abstractmethod
    def _restore(self, record: Any) -> None:
        """Take on the fitted state in a record, which has passed its checks."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, which `regimes.load` opens. A failure leaves any earlier file as it was."""
        from regimes.persistence.model_file import KINDS, SavedModel, write_model
        from regimes.persistence.recordings import InputRecord

        check_is_fitted(self, "_input")
        name, settings = type(self).__name__, self.get_params(deep=False)
        if type(self).__module__ != f"regimes.models.{KINDS.get(name)}":
            raise RegimesError(f"A model file holds one of {', '.join(KINDS)}, and not a subclass such as {name}.")
        write_model(path, lambda: SavedModel(name, settings, InputRecord.of(self._input), self._record()))
