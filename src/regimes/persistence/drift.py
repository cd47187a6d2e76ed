"""What a saved `DriftModel` holds."""

from typing import Any

import numpy as np

from regimes.alarms.baseline import SPANS, VIEWS, Baseline, Reader, Signs
from regimes.drift.composite import CompositeSource
from regimes.drift.features.feature_map import LAGS, Features, Projection
from regimes.drift.features.scale import Scale
from regimes.drift.mixtures.gaussians import Gaussians
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.paper import algorithm as paper
from regimes.drift.sources.densities import Sources
from regimes.persistence.records import (
    MAX_ROWS,
    ModelKind,
    Record,
    require,
    require_finite,
    require_shapes,
    require_within,
)
from regimes.persistence.snapshot import SHARED, Stored, from_snapshot, snapshot
from regimes.results.drift import Alarm, Drift, Source, Trial, Weights
from regimes.settings.drift import MAX_SOURCES


def _width(features: Features) -> int:
    return len(features.floor)


def _features(features: Features) -> None:
    width = len(features.scale.floor) * (1 + len(LAGS) if features.rhythm else 1)
    if (projection := features.projection) is not None:
        require_shapes(projection, centre=(width,), unit=(width,), axes=(None, width))
        width = len(projection.axes)
    require(features.rescale is not None or projection is None, "a projection has no scale")
    require(_width(features) == width > 0, "the features have another scale")


def _gaussians(gaussians: Gaussians) -> None:
    require_shapes(gaussians, means=(None, None))
    count, width = gaussians.means.shape
    require_shapes(gaussians, covariances=(count, width, width))
    require_finite(gaussians, "means", "covariances")
    require(count and np.isfinite(gaussians.whiteners).all(), "a covariance is singular")


def _sources(sources: Sources) -> None:
    require_shapes(sources, owners=(len(sources.gaussians),), shares=(len(sources.gaussians),))
    require(sources.owners[0] == 0 and np.isin(np.diff(sources.owners), (0, 1)).all(), "a source has no component")
    require(len(sources) <= MAX_SOURCES, "there are too many sources")


def _scheme(scheme: CompositeSource) -> None:
    count = len(scheme.sources)
    require_shapes(scheme.sources.gaussians, means=(None, _width(scheme.features)))
    require_shapes(scheme, shares=(count,), probes=(None, count), mixing=(count, count, count))
    require(len(scheme.probes) and scheme.coverage > 0, "the probes are missing")


def _signs(signs: Signs) -> None:
    require_shapes(signs.cells.gaussians, means=(None, _width(signs.features)))
    require(len(signs.scaling.knots) == len(signs.features.scale.floor), "the signs are for other channels")


def _baseline(baseline: Baseline) -> None:
    signs, scheme, n_channels = baseline.reader.signs, baseline.reader.scheme, len(baseline.channels)
    require(len(signs.scaling.knots) == n_channels, "the reference is for other channels")
    require(scheme is None or len(scheme.features.scale.floor) == n_channels, "the sources are for other channels")
    count, weights = VIEWS * n_channels + len(signs.cells) + 1, (len(scheme.sources) + 1 if scheme else 1,)
    require_shapes(baseline, means=(count,), counts=(count,), rooms=(2, count), spreads=(len(SPANS), count))
    require_shapes(baseline, weights=weights, weight_errors=weights)
    require((baseline.rooms > 0).all() and 0 < baseline.power <= 1, "the alarm's skew is out of range")
    require_within("the alarm's block", baseline.block, 1, MAX_ROWS)
    require(0 < baseline.false_alarm < 1 and baseline.freedom > 0, "the alarm's level is out of range")


def _windows(windows: paper.SlidingWindows) -> None:
    require(1 <= windows.length < MAX_ROWS and 0 <= windows.overlap < 1, "the window is out of range")


def _weights(weights: Weights) -> None:
    require_shapes(weights, rows=(None,), values=(len(weights.rows), None), errors=weights.values.shape)
    require(len(weights.rows), "the weights are missing")


def _model(fitted: Any, drifts: tuple[Drift, ...]) -> None:
    scheme = fitted.scheme
    require(len(fitted.sources) == (len(scheme.sources) if scheme else 0), "a source is missing")
    require([source.id for source in fitted.sources] == list(range(len(fitted.sources))), "the ids do not count up")
    require(scheme is None or len(scheme.features.scale.floor) == len(fitted.channels), "a channel is missing")
    require(fitted.baseline is None or fitted.baseline.channels == fitted.channels, "the reference has other channels")
    require(fitted.rate is None or fitted.rate > 0, "the rate is out of range")
    for source in fitted.sources:
        require_shapes(source, **dict.fromkeys(("low", "median", "high", "step"), (len(fitted.channels),)))
    require(drifts, "the recording is missing")
    for drift in drifts:
        require(drift.outline.channels == fitted.channels, "a recording has other channels")
        require_shapes(drift.weights, values=(None, len(fitted.sources)))


TYPES = {
    **SHARED,
    "drift-scale": Stored(Scale, lambda scale: require_shapes(scale, floor=scale.linear.offset.shape)),
    "drift-projection": Stored(Projection),
    "drift-features": Stored(Features, _features),
    "gaussians": Stored(Gaussians, _gaussians),
    "mixture": Stored(Mixture, lambda mixture: require_shapes(mixture, shares=(len(mixture.gaussians),))),
    "source-densities": Stored(Sources, _sources),
    "drift-scheme": Stored(CompositeSource, _scheme),
    "alarm-signs": Stored(Signs, _signs),
    "alarm-reader": Stored(Reader),
    "alarm-baseline": Stored(Baseline, _baseline),
    "drift-windows": Stored(paper.SlidingWindows, _windows),
    "weights": Stored(Weights, _weights),
    "source": Stored(Source),
    "alarm": Stored(Alarm),
    "trial": Stored(Trial),
    "drift": Stored(Drift),
}


class DriftRecord(Record):
    fitted: Any
    drifts: Any

    @classmethod
    def of(cls, fitted: Any, drifts: Any) -> "DriftRecord":
        types = {**TYPES, "fitted-drift": Stored(type(fitted))}
        return cls(snapshot(fitted, types), snapshot(drifts, types))

    def restored(self, fitted_type: type) -> tuple[Any, tuple[Drift, ...]]:
        fitted, drifts = from_snapshot((self.fitted, self.drifts), {**TYPES, "fitted-drift": Stored(fitted_type)})
        _model(fitted, drifts)
        return fitted, drifts


KIND = ModelKind(DriftRecord, lambda state, _: DriftRecord.of(state.fitted_, state.drifts_))
