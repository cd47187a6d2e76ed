"""scikit-learn's conventions for an estimator, kept without importing scikit-learn, which takes a second to load."""

import inspect
import re
import reprlib
from dataclasses import is_dataclass
from typing import Any, Self

from regimes.runtime.errors import RegimesError, did_you_mean
from regimes.settings.declaration import parameters_section, settings_of

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80


class EstimatorBase:
    """Works with `clone`, pipelines, searches and `check_is_fitted`.

    A subclass also inherits a dataclass of `regimes.settings`, which supplies its `__init__` and the Parameters of its
    docstring.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and is_dataclass(cls) and not re.search(r"Parameters\n *---", cls.__doc__):
            summary, *sections = re.split(r"\n\n(?=[\w ]+\n---)", inspect.cleandoc(cls.__doc__))
            cls.__doc__ = "\n\n".join([summary, parameters_section(cls), *sections])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {name: getattr(self, name) for name in sorted(inspect.signature(type(self)).parameters)}

    def set_params(self, **settings: Any) -> Self:
        """Change settings, which the next `fit` checks and uses. Returns the estimator."""
        known = self.get_params()
        for name in settings.keys() - known.keys():
            raise RegimesError(f"{type(self).__name__} has no setting {name!r}. {did_you_mean(name, known)}")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = {name: _short.repr(value) for name, value in self.get_params().items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != _short.repr(defaults[name].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=InputTags(allow_nan=True))

    def _check_settings(self) -> None:
        for name, setting in settings_of(self).items():
            setting.check(name, getattr(self, name))


def check_is_fitted(estimator: object, attribute: str) -> None:
    """Raise scikit-learn's `NotFittedError` unless a fit has set `attribute`."""
    if attribute not in vars(estimator):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")
