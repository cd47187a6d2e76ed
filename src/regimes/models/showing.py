"""How estimators show themselves in a notebook."""

from abc import ABC, abstractmethod
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError


class ShownInNotebooks(ABC):
    """Once fitted, an estimator shows what it found, in place of scikit-learn's diagram of its settings."""

    @abstractmethod
    def _result_html(self) -> str:
        """Raises `NotFittedError` before a fit."""

    def _repr_html_(self) -> str:
        try:
            return self._result_html()
        except NotFittedError:
            return str(BaseEstimator._repr_html_inner(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
