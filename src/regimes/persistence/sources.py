"""What a model file holds of a composite source. Format 1 named the parts as the classes still do."""

from typing import Self

import numpy as np

from regimes.drift.composite import CompositeSource
from regimes.drift.features.feature_map import LAGS, FeatureProjection, Features
from regimes.drift.features.scale import Scale
from regimes.drift.mixtures.gaussians import Gaussians
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.sources.densities import Sources
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.records import Record, require, require_finite, require_shapes
from regimes.persistence.scalings import LinearMapRecord
from regimes.runtime.arrays import Floats, Ints
from regimes.settings.drift import MAX_SOURCES


class RobustScaleRecord(Record):
    """Robust standard scores, logarithmic beyond 8, and the least variance that a component may have in each."""

    linear: LinearMapRecord
    least_variances: Floats

    def __post_init__(self) -> None:
        require_shapes(self, least_variances=(self.linear.n_channels,))

    @classmethod
    def of(cls, scale: Scale | OldRecord) -> Self:
        return cls(LinearMapRecord.of(scale.linear), scale.floor)

    def restored(self) -> Scale:
        return Scale(self.linear.restored(), self.least_variances)


class ProjectionRecord(Record):
    """`(features - centre) / unit`, onto each row of `axes`."""

    centre: Floats
    unit: Floats
    axes: Floats


class FeatureMapRecord(Record):
    """From channels to points: a scale, then perhaps the rhythm views, a projection and a second scale."""

    scale: RobustScaleRecord
    rhythm: bool
    projection: ProjectionRecord | None
    rescale: RobustScaleRecord | None

    def __post_init__(self) -> None:
        width = self.n_channels * (1 + len(LAGS) if self.rhythm else 1)
        if self.projection is not None:
            require_shapes(self.projection, centre=(width,), unit=(width,), axes=(None, width))
            require(self.rescale is not None, "a projection has no scale")
            width = len(self.projection.axes)
        require(self.width == width > 0, "the features have another scale")

    @classmethod
    def of(cls, features: Features | OldRecord) -> Self:
        onto, rescale = features.projection, features.rescale
        return cls(
            RobustScaleRecord.of(features.scale),
            features.rhythm,
            None if onto is None else ProjectionRecord(onto.centre, onto.unit, onto.axes),
            None if rescale is None else RobustScaleRecord.of(rescale),
        )

    @property
    def n_channels(self) -> int:
        return self.scale.linear.n_channels

    @property
    def width(self) -> int:
        return (self.rescale or self.scale).linear.n_channels

    def restored(self) -> Features:
        onto = self.projection
        return Features(
            self.scale.restored(),
            self.rhythm,
            None if onto is None else FeatureProjection(onto.centre, onto.unit, onto.axes),
            None if self.rescale is None else self.rescale.restored(),
        )


class GaussiansRecord(Record):
    """Gaussian components, each with its share of the mixture that it belongs to."""

    shares: Floats
    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        require_shapes(self, means=(None, None))
        count, width = self.means.shape
        require_shapes(self, shares=(count,), covariances=(count, width, width))
        require_finite(self, "shares", "means", "covariances")
        require(count and np.isfinite(self.restored().gaussians.whiteners).all(), "a covariance is singular")

    @classmethod
    def of(cls, mixture: Mixture | Sources | OldRecord) -> Self:
        return cls(mixture.shares, mixture.gaussians.means, mixture.gaussians.covariances)

    def restored(self) -> Mixture:
        return Mixture(self.shares, Gaussians(self.means, self.covariances))


class CompositeRecord(Record):
    """The sources' densities, and what the errors of their weights are computed from."""

    features: FeatureMapRecord
    components: GaussiansRecord
    owners: Ints
    """The source of each component, rising."""
    shared_shape: bool
    mean_weights: Floats
    probes: Floats
    coverage: float
    mixing_covariances: Floats

    def __post_init__(self) -> None:
        require_shapes(self.components, means=(None, self.features.width))
        require_shapes(self, owners=self.components.shares.shape)
        require(self.owners[0] == 0 and np.isin(np.diff(self.owners), (0, 1)).all(), "a source has no component")
        count = self.n_sources
        require(count <= MAX_SOURCES, "there are too many sources")
        require_shapes(self, mean_weights=(count,), probes=(None, count), mixing_covariances=(count, count, count))
        require(len(self.probes) and self.coverage > 0, "the probes are missing")

    @classmethod
    def of(cls, composite: CompositeSource | OldRecord) -> Self:
        sources = composite.sources
        return cls(
            FeatureMapRecord.of(composite.features),
            GaussiansRecord.of(sources),
            sources.owners,
            sources.alike if isinstance(sources, OldRecord) else sources.shared_shape,
            composite.shares,
            composite.probes,
            float(composite.coverage),
            composite.mixing,
        )

    @property
    def n_sources(self) -> int:
        return int(self.owners[-1]) + 1

    def restored(self) -> CompositeSource:
        components = self.components.restored()
        sources = Sources(components.gaussians, self.owners, components.shares, self.shared_shape)
        return CompositeSource(
            self.features.restored(), sources, self.mean_weights, self.probes, self.coverage, self.mixing_covariances
        )
