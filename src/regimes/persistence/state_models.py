"""What a model file holds of the finder's state model. docs/finder.md gives the mathematics."""

from typing import Self

import numpy as np
from msgspec.structs import asdict

from regimes.finder.features.blocks import FeatureEncoder
from regimes.finder.features.levels import LevelEncoder
from regimes.finder.features.moments import ViewEncoder
from regimes.finder.states.background import Background
from regimes.finder.states.likelihood import States
from regimes.finder.states.model import Projection, StateModel
from regimes.persistence.records import MAX_ROWS, Record, require, require_finite, require_shapes, require_within
from regimes.persistence.scalings import QuantileMapRecord
from regimes.runtime.arrays import Bools, Floats, Ints

_WIDEST_VIEW, _LONGEST_STEP = 1 << 12, 1 << 16


class MomentFeaturesRecord(Record, tag="moments"):
    """Moments of each channel's value, and of its slope and bend at each dilation; products of paired slopes."""

    ranks: QuantileMapRecord
    positions: Floats
    dilations: Ints
    sizes: Floats
    pairs: Ints
    copies: Ints
    originals: Ints

    def __post_init__(self) -> None:
        n_channels, dilations = self.ranks.n_channels, self.dilations
        require_shapes(self, dilations=(None,), positions=self.ranks.knots.shape, pairs=(None, 2))
        require_shapes(self, sizes=(n_channels, len(dilations), 2), copies=(None,), originals=self.copies.shape)
        require_finite(self, "positions", "sizes")
        require_within("the number of views", len(dilations), 1, 16)
        require_within("a dilation", dilations, 1, _WIDEST_VIEW)
        doubles = (np.diff(dilations) > 0).all() and not (dilations & (dilations - 1)).any()
        require(doubles, "the dilations do not double")
        require_within("a channel", np.r_[self.pairs.ravel(), self.copies, self.originals], 0, n_channels)
        require_within("the number of pairs", len(self.pairs), 0, 4 * n_channels)

    @classmethod
    def of(cls, encoder: ViewEncoder) -> Self:
        own = (getattr(encoder, name) for name in cls.__struct_fields__[1:])
        return cls(QuantileMapRecord.of(encoder.ranks), *own)

    def restored(self) -> ViewEncoder:
        own = self.positions, self.dilations, self.sizes, self.pairs, self.copies, self.originals
        return ViewEncoder(self.ranks.restored(), *own)


class LevelFeaturesRecord(Record, tag="levels"):
    """`(v - offset) / unit`, where `v` is the value, or `log(|increment| + least_step)` if that is positive.

    The increments of a `relative` channel are those of its logarithm.
    """

    offsets: Floats
    units: Floats
    least_steps: Floats
    relative: Bools
    copies: Ints
    originals: Ints

    def __post_init__(self) -> None:
        require_shapes(
            self, offsets=(None,), units=self.offsets.shape, least_steps=self.offsets.shape, relative=self.offsets.shape
        )
        require((self.units > 0).all() and (self.least_steps >= 0).all(), "a unit is not positive")
        require_shapes(self, copies=(None,), originals=self.copies.shape)
        require_within("a channel", np.r_[self.copies, self.originals], 0, len(self.units))

    def restored(self) -> LevelEncoder:
        return LevelEncoder(self.offsets, self.units, self.least_steps, self.relative, self.copies, self.originals)


class BackgroundRecord(Record):
    gains: Floats
    slope_gains: Floats
    first: Floats
    last: Floats

    def __post_init__(self) -> None:
        require_shapes(self, **dict.fromkeys(self.__struct_fields__, (len(self.gains),)))
        require_finite(self, *self.__struct_fields__)


class StateModelRecord(Record):
    features: MomentFeaturesRecord | LevelFeaturesRecord
    block_rows: int
    point_blocks: int
    groups: Ints
    origin: Floats
    axes: Floats
    joint_axes: Floats | None
    means: Floats
    variances: Floats
    reaches: Floats
    defining: Bools
    points: Floats
    episodes: Floats
    temper: float
    evidence_limit: float
    blur: float
    feature_means: Floats
    feature_noise: Floats
    wander: Floats
    background: BackgroundRecord | None

    def __post_init__(self) -> None:
        require_within("the block", self.block_rows, 1, MAX_ROWS // _LONGEST_STEP)
        require_within("the step", self.point_blocks, 1, _LONGEST_STEP if self._smooths else 2)
        layout = self._encoder().layout
        require_shapes(self, groups=(None,), origin=layout.sums.shape, axes=(len(layout.sums), None), points=(None,))
        joined = self.joint_axes is not None
        require(self.joint_axes is None or self.joint_axes.shape == self.axes.shape, "the joint axes do not fit")
        n_states, n_groups, depth = shape = len(self.points), len(self.groups) + joined, self.axes.shape[1]
        require(min(shape) > 0 and (self._smooths or depth == 1), "the states have no coordinates")
        require_within("a group", self.groups, 0, len(layout.starts))
        require_shapes(
            self, means=shape, variances=shape, episodes=(n_states,), feature_means=(n_states, len(self.origin))
        )
        require_shapes(self, **dict.fromkeys(("reaches", "defining", "wander"), shape[:2]))
        require_shapes(self, feature_noise=self.origin.shape)
        require_finite(self, "feature_noise", "origin", "axes", "means", "feature_means", "wander")
        for name in ("variances", "reaches", "episodes", "temper", "evidence_limit"):
            require_within(name, getattr(self, name), 1e-30, 1e30)
        require_within("blur", self.blur, 0, 1e30)
        require((self.episodes <= self.points).all(), "a state has more episodes than points")
        require(
            self.background is None or len(self.background.gains) == n_groups * depth, "the background does not fit"
        )

    @classmethod
    def of(cls, model: StateModel) -> Self:
        encoder, projection, states, background = model.encoder, model.projection, model.states, model.background
        return cls(
            MomentFeaturesRecord.of(encoder)
            if isinstance(encoder, ViewEncoder)
            else LevelFeaturesRecord(*(getattr(encoder, name) for name in LevelFeaturesRecord.__struct_fields__)),
            model.block,
            model.step,
            projection.groups,
            projection.origin,
            projection.axes,
            projection.joint,
            states.means,
            states.variances,
            states.reaches,
            states.own,
            states.points,
            states.episodes,
            float(states.temper),
            float(states.limit),
            float(states.blur),
            model.centres,
            model.noise,
            model.wander,
            None if background is None else BackgroundRecord(**vars(background)),
        )

    def restored(self) -> StateModel:
        stays = self.points, self.episodes, self.temper, self.evidence_limit, self.blur
        silent = 0 if self.joint_axes is None else len(self.groups)
        states, own = States(self.means, self.variances, self.reaches, self.defining, *stays, silent), self.background
        return StateModel(
            self._encoder(),
            self.block_rows,
            self.point_blocks,
            Projection(self.groups, self.origin, self.axes, self.joint_axes),
            states,
            self.feature_means,
            self.feature_noise,
            self.wander,
            None if own is None else Background(**asdict(own)),
        )

    def _encoder(self) -> FeatureEncoder:
        return self.features.restored()

    @property
    def _smooths(self) -> bool:
        return isinstance(self.features, MomentFeaturesRecord)
