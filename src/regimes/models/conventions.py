"""What the estimators of recordings share with each other, and with scikit-learn's."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regimes.models.matching import array_width
from regimes.results.outline import Outline


class FittedOnRecordings(ABC):
    _several: bool
    """Whether the fit was on a list, so that per-row results are lists too."""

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class Saved:
    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, which `regimes.load` opens. A failure leaves any earlier file as it was."""
        from regimes.persistence.model_file import save

        save(self, path)
