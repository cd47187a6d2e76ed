"""The two fuzzy clusterers of the composite-source paper, as scikit-learn estimators for any matrix."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from regimes.drift.mixtures.gaussians import Points
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.paper.annealing import annealing_partitions
from regimes.drift.paper.uofc import uofc_partitions, validity
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_choice, check_count, check_number

CRITERIA = ("hypervolume", "partition_density", "average_density")
_SMALLEST_VARIANCE = 1e-6


class _Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    def predict_proba(self, X: Any) -> Floats:
        """The memberships, rows × clusters; each row sums to 1."""
        check_is_fitted(self, "mixture_")
        points = self._points(validate_data(self, X, reset=False, dtype=np.float64))
        memberships = self.mixture_.memberships(points).T.astype(np.float64)
        return np.asarray(memberships / memberships.sum(1, keepdims=True))

    def predict(self, X: Any) -> Ints:
        return np.asarray(self.predict_proba(X).argmax(1))

    def _learn_scale(self, X: Any) -> Points:
        """One unit for all the features, which keeps distances in proportion and the values within float32."""
        values = validate_data(self, X, dtype=np.float64)
        self._centre = np.median(values, axis=0)
        self._unit = float(np.sqrt(values.var(0).mean())) or 1.0
        return self._points(values)

    def _points(self, values: Floats) -> Points:
        return Points(np.clip((values - self._centre) / self._unit, -1e9, 1e9).T)

    def _keep(self, mixture: Mixture, X: Any) -> Self:
        self.mixture_ = mixture
        self.n_clusters_ = len(mixture)
        self.shares_ = mixture.shares
        self.cluster_centers_ = self._centre + self._unit * mixture.gaussians.means
        self.memberships_ = self.predict_proba(X)
        self.labels_ = self.memberships_.argmax(1)
        return self


class UOFC(_Clusterer):
    """Unsupervised optimal fuzzy clustering (Gath and Geva 1989): ellipsoidal clusters, and their number.

    Parameters
    ----------
    n_clusters
        By default, the count up to `max_clusters` that `criterion` favours.
    criterion
        The least fuzzy "hypervolume", or the greatest "partition_density" or "average_density".
    """

    def __init__(self, n_clusters: int | None = None, *, max_clusters: int = 8, criterion: str = "hypervolume") -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.criterion = criterion

    def fit(self, X: Any, y: object = None) -> Self:
        check_choice("criterion", self.criterion, CRITERIA)
        check_count("max_clusters", self.max_clusters)
        points = self._learn_scale(X)
        variances = points.values.var(1, dtype=np.float64)
        partitions = uofc_partitions(points, _SMALLEST_VARIANCE * np.where(variances > 1e-20, variances, 1))
        if self.n_clusters is None:
            mixtures = list(islice(partitions, min(self.max_clusters, points.n_rows)))
        else:
            mixtures = _first(partitions, self.n_clusters, points)
        logs = np.array([validity(mixture, points) for mixture in mixtures])
        logs += points.width * np.log(self._unit) * np.array([1, -1, -1])
        self.validity_ = pl.DataFrame(
            {"n_clusters": range(1, len(logs) + 1)} | {f"log_{name}": logs[:, at] for at, name in enumerate(CRITERIA)}
        )
        merits = (logs * [-1, 1, 1])[:, CRITERIA.index(self.criterion)]
        if not np.isfinite(merits).all():
            merits = -logs[:, 0]
        # A cluster with no more rows than dimensions has no volume, and would win every criterion.
        merits[1:][[mixture.shares.min() * points.n_rows <= points.width + 1 for mixture in mixtures[1:]]] = -np.inf
        chosen = mixtures[-1 if self.n_clusters else int(merits.argmax())]
        self.covariances_ = self._unit**2 * chosen.gaussians.covariances
        return self._keep(chosen, X)


class DeterministicAnnealing(_Clusterer):
    """Clustering by deterministic annealing (Rose, Gurewitz and Fox 1990): round clusters, with no random start.

    Parameters
    ----------
    n_clusters
        Cooling stops where one more cluster would split off. Fewer result if the points have fewer distinct places.
    cooling
        What the temperature is multiplied by at each step.
    """

    def __init__(self, n_clusters: int = 2, *, cooling: float = 0.9) -> None:
        self.n_clusters = n_clusters
        self.cooling = cooling

    def fit(self, X: Any, y: object = None) -> Self:
        check_number("cooling", self.cooling, 0.1, 0.999)
        points = self._learn_scale(X)
        mixture = _first(annealing_partitions(points, self.cooling), self.n_clusters, points)[-1]
        self.temperature_ = 2 * self._unit**2 * float(mixture.gaussians.covariances[0, 0, 0])
        return self._keep(mixture, X)


def _first(partitions: Iterator[Mixture], count: int, points: Points) -> list[Mixture]:
    check_count("n_clusters", count)
    if count > points.n_rows:
        raise RegimesError(f"n_samples={points.n_rows} is too few for n_clusters={count}.")
    return list(islice(partitions, count))
