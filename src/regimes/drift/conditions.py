"""Conditions, such as wind or load, that explain the other channels and are no behaviour of their own."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from regimes.engine.rows import SomeRows
from regimes.engine.source import Result, RowSource, Span
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_MOST_KNOTS, _ROWS_A_KNOT = 12, 40
_ROUNDS = 12
_LEAST_SPREAD = 0.25
"""Of a channel's mean distance from its response. Where it follows more closely, a small miss still counts as small."""


@dataclass(frozen=True, eq=False)
class Conditions:
    """Each channel's median and spread as sums of linear splines, one of each condition."""

    columns: Ints
    """The channels that are conditions."""
    knots: tuple[Floats, ...]
    medians: Floats
    """Knots of all conditions × channels."""
    spreads: Floats
    least_spreads: Floats

    @classmethod
    def of(cls, sample: Floats, columns: Ints, channels: Sequence[str]) -> Self:
        """Fit `sample`, rows × channels, by least absolute errors, which pass over a minority in another state."""
        sample = sample[~np.isnan(sample[:, columns]).any(1)]
        levels = np.linspace(0.002, 0.998, int(np.clip(len(sample) // _ROWS_A_KNOT // len(columns), 2, _MOST_KNOTS)))
        knots = tuple(
            np.unique(np.quantile(sample[:, each], levels)) if len(sample) else np.zeros(1) for each in columns
        )
        for column, own in zip(columns, knots, strict=True):
            if len(own) < 2:
                raise RegimesError(
                    f"The condition {channels[column]!r} does not vary in the rows that are learnt from."
                )
        basis = _basis(sample[:, columns], knots)
        medians = np.column_stack([_median_fit(basis, channel) for channel in sample.T])
        distances = np.abs(sample - basis @ medians)
        spreads = np.column_stack([_median_fit(basis, channel) for channel in distances.T])
        usual = np.ma.masked_invalid(basis @ spreads).mean(0).filled(0)
        # A channel that the conditions explain exactly is left with rounding, which must not pass for a signal.
        sizes = np.ma.masked_invalid(np.abs(sample)).mean(0).filled(0)
        return cls(columns, knots, medians, spreads, np.maximum(_LEAST_SPREAD * usual, 1e-6 * sizes + 1e-300))

    def residuals(self, values: Floats) -> Floats:
        """Each channel's distance from its median, over its spread, and 0 for a condition. NaN where one is missing."""
        given = values[:, self.columns]
        basis = _basis(np.nan_to_num(given, posinf=0, neginf=0), self.knots)
        left = (values - basis @ self.medians) / np.maximum(basis @ self.spreads, self.least_spreads)
        left[~np.isfinite(given).all(1)] = np.nan
        left[:, self.columns] = np.where(np.isfinite(given), 0, np.nan)
        return np.asarray(left)

    def taken_out(self, recording: SomeRows) -> SomeRows:
        """`recording` with residuals in place of its values, computed as they are read."""
        explained = copy(recording)
        explained.source = _Residuals(recording.source, self, list(range(len(recording.channels))))
        return explained


class _Residuals(RowSource):
    def __init__(self, source: RowSource, conditions: Conditions, columns: list[int]) -> None:
        self._source, self._conditions, self._columns = source, conditions, columns
        self.n_rows, self.n_channels, self.remote_threads = source.n_rows, len(columns), source.remote_threads

    def read(self, start: int, stop: int) -> Floats:
        return self._conditions.residuals(self._source.read(start, stop))[:, self._columns]

    def select(self, columns: Sequence[int]) -> "_Residuals":
        return _Residuals(self._source, self._conditions, [self._columns[column] for column in columns])

    def map(self, jobs: Sequence[tuple[Span, Callable[[Floats], Result]]]) -> Iterator[Result]:
        return self._source.map(
            [(span, partial(_on_residuals, self._conditions, self._columns, job)) for span, job in jobs]
        )

    def take(self, rows: Ints) -> Floats:
        return self._conditions.residuals(self._source.take(rows))[:, self._columns]


def _on_residuals(
    conditions: Conditions, columns: list[int], job: Callable[[Floats], Result], values: Floats
) -> Result:
    return job(conditions.residuals(values)[:, columns])


def _basis(given: Floats, knots: tuple[Floats, ...]) -> Floats:
    """Rows × knots of hat functions. Beyond the outer knots a response goes on in a straight line."""
    return np.hstack(
        [
            BSpline(np.pad(own, 1, "edge"), np.eye(len(own)), 1)(column)
            for column, own in zip(given.T, knots, strict=True)
        ]
    )


def _median_fit(basis: Floats, target: Floats) -> Floats:
    """The coefficients of least absolute error, by reweighted least squares."""
    known = ~np.isnan(target)
    basis, target, weights = basis[known], target[known], np.ones(known.sum())
    coefficients: Floats = np.zeros(basis.shape[1])
    for _ in range(_ROUNDS if len(target) else 0):
        weighted = basis.T * weights
        coefficients = np.linalg.lstsq(weighted @ basis, weighted @ target, rcond=1e-12)[0]
        errors = np.abs(target - basis @ coefficients)
        floor = 0.1 * np.median(errors) + 1e-9 * errors.max() + 1e-300
        weights = floor / np.maximum(errors, floor)
    return coefficients
