"""What holds for every estimator: scikit-learn's conventions, as far as they make sense for ordered rows."""

import io

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import regimes
from regimes import classical

ORDERED = "rows are ordered in time, so a row's result depends on its neighbours"
LEFT_OUT = {
    "check_methods_sample_order_invariance": ORDERED,
    "check_methods_subset_invariance": ORDERED,
    "check_fit1d": "a 1-D array is a recording of one channel",
    "check_dtype_object": "cells that are no numbers raise RegimesError, a ValueError, and not TypeError",
    "check_estimators_empty_data_messages": "empty input is refused, in other words than scikit-learn's",
    "check_fit2d_1feature": "methods that compare channels refuse a single one, in other words than scikit-learn's",
}


class Lengthened:
    """scikit-learn's checks fit some tens of rows, which is too few for a recording: repeat them."""

    def fit(self, X, y=None):
        short = isinstance(X, list | np.ndarray) or hasattr(X, "__array__")
        return super().fit(np.repeat(np.asarray(X), 8, axis=0) if short and len(np.asarray(X)) > 1 else X)


class DriftModel(Lengthened, regimes.DriftModel):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


class RegimeFinder(Lengthened, regimes.RegimeFinder):
    pass


class Segmenter(Lengthened, regimes.Segmenter):
    pass


ESTIMATORS = [
    regimes.RegimeFinder(),
    regimes.Segmenter(),
    regimes.BiclusTS(),
    regimes.Segmenter("scan"),
    regimes.DriftModel(2, method="annealing", window=5),
    *(each() for each in (classical.ChengChurch, classical.XMotifs, classical.Plaid, classical.Bimax, classical.Quest)),
]


def result(fitted):
    if hasattr(fitted, "weights_at"):
        return fitted.weights_at()
    return fitted.labels_ if hasattr(fitted, "labels_") else fitted.boundaries_


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [*ESTIMATORS, regimes.UOFC(), regimes.DeterministicAnnealing()], ids=repr)
def test_scikit_learns_checks(estimator):
    of_recordings = estimator in ESTIMATORS
    for lengthened in (DriftModel, RegimeFinder, Segmenter):
        if type(estimator) in lengthened.__bases__:
            estimator = lengthened(**estimator.get_params())
    checks = check_estimator(estimator, expected_failed_checks=LEFT_OUT if of_recordings else None, on_fail=None)
    assert {each["check_name"]: each["exception"] for each in checks if each["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in checks) >= 30


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_clone_pipeline_and_joblib(estimator, ride):
    values = ride((0, 1, 0, 1))[0][::3, 1:].to_numpy()
    scaled = StandardScaler().fit_transform(values)
    fitted = clone(estimator).fit(scaled)
    pipeline = make_pipeline(StandardScaler(), clone(estimator)).fit(values)
    np.testing.assert_array_equal(result(pipeline[-1]), result(fitted))
    joblib.dump(pipeline, stored := io.BytesIO())
    stored.seek(0)
    restored = joblib.load(stored)
    np.testing.assert_array_equal(result(restored[-1]), result(fitted))
    for method in {"predict", "transform"} & set(dir(fitted)):
        np.testing.assert_array_equal(getattr(restored, method)(values), getattr(fitted, method)(scaled))
    with pytest.raises(NotFittedError):
        _ = clone(fitted).feature_names_in_
