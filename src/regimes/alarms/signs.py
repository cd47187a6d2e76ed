"""The signs of trouble: numbers for each row whose averages move when the recording leaves its normal behaviour."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from regimes.alarms.cycle_tracking import CycleTracker
from regimes.alarms.cycles import Cycle
from regimes.alarms.distance import Distance
from regimes.alarms.relations import Relations
from regimes.drift.features.feature_map import Features
from regimes.drift.mixtures.mixture import Mixture
from regimes.engine.scaling import LinearScaling, RankScaling
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.kernels import kernel


class Sign(IntEnum):
    """What is watched in every channel. Model files hold the signs in this order.

    The normal scores are bounded, so no spike can swamp their averages. The level keeps the size of a trouble.
    """

    SCORE = 0
    """The normal score among the reference's values."""
    SCORE_SIZE = 1
    SCORE_STEP = 2
    """The size of the score's change over one row."""
    SCORE_LONG_STEP = 3
    """The same over four rows."""
    LEVEL = 4
    """The value, in standard deviations."""
    STEP = 5
    OFF_CYCLE = 6
    """How far the level lies outside what is usual at this point of its cycle."""
    OFF_RELATION = 7
    """The level less what the other channels imply."""
    MISSING = 8
    MISSING_FOR = 9
    """This and the next two count rows."""
    FROZEN_FOR = 10
    STAYED_FOR = 11
    """The rows since the level last moved by more than a standard deviation."""


JOINT, DISTANCE = -1, -2
"""In place of a `Sign`, for the signs of all channels together: those of the clusters, and the distance."""
DURATIONS = (Sign.MISSING_FOR, Sign.FROZEN_FOR, Sign.STAYED_FOR)
UNBOUNDED = (Sign.LEVEL, Sign.STEP, Sign.OFF_CYCLE, Sign.OFF_RELATION, DISTANCE)
_LONG_STEP = 4
_FARTHEST = 1e9
_STAY_RANGE = 6.0
"""Standard deviations. A value beyond them neither ends a stay nor counts toward one."""
# The columns of a reader's memory of each channel. The first four hold the latest scores, and the next two the
# level in the last row and the last that was not missing.
_PREVIOUS, _LAST, _MISSING, _FROZEN, _STAYED, _STAY_LEVEL, _STAY_SMOOTH = range(_LONG_STEP, _LONG_STEP + 7)


@dataclass(frozen=True, eq=False)
class Signs:
    """All that the signs need from the reference.

    A row's signs are each `Sign` for every channel in turn. The joint signs follow: the row's distance, its
    memberships in the reference's clusters, and whether it is less likely than nearly all of the reference.
    """

    ranks: RankScaling
    standard: LinearScaling
    cycles: tuple[Cycle | None, ...]
    relations: Relations
    distance: Distance
    features: Features
    clusters: Mixture
    unlikely_below: float
    """A log density."""

    @property
    def n_channels(self) -> int:
        return len(self.cycles)

    def __len__(self) -> int:
        return len(Sign) * self.n_channels + len(self.clusters) + 2

    @cached_property
    def kinds(self) -> Ints:
        """The `Sign` of each sign, or `DISTANCE` or `JOINT`."""
        return np.append(
            np.repeat(np.arange(len(Sign)), self.n_channels), [DISTANCE] + [JOINT] * (len(self.clusters) + 1)
        )

    @cached_property
    def owners(self) -> Ints:
        """The channel of each sign. The joint signs count as one more channel."""
        return np.where(self.kinds < 0, self.n_channels, np.arange(len(self)) % self.n_channels)

    def index(self, sign: Sign) -> slice:
        """Where one kind of sign stands, for all channels."""
        return slice(sign * self.n_channels, (sign + 1) * self.n_channels)


class SignReader:
    """Turns rows into signs, which are the same however the rows are cut into calls."""

    def __init__(self, signs: Signs) -> None:
        self._signs = signs
        self.memory = np.zeros((signs.n_channels, _STAY_SMOOTH + 1))
        self.cycles = CycleTracker(signs.cycles)
        self.forget()

    def forget(self) -> None:
        """The next row follows a gap."""
        self.memory[:] = np.nan
        self.memory[:, [_MISSING, _FROZEN, _STAYED]] = 0
        self.cycles.forget()

    def read(self, values: Floats, first_row: int, stamps: Floats | None) -> Floats:
        """Rows × signs of float32, NaN where they cannot be told. `stamps` holds the rows' dates in seconds."""
        signs, relations = self._signs, self._signs.relations
        levels = np.subtract(values, signs.standard.offset, dtype=np.float64, order="C")
        with np.errstate(over="ignore"):
            levels /= signs.standard.unit
        levels.clip(-_FARTHEST, _FARTHEST, out=levels)
        table = np.empty((len(values), len(signs)), dtype=np.float32)
        earlier = np.vstack([self.memory[:, _PREVIOUS], levels[:-1]]) if signs.distance.whitener.size else levels
        table[:, len(Sign) * signs.n_channels] = signs.distance.at((levels + earlier) / 2)
        _fill_own_signs(levels, signs.ranks.apply(values), relations.partners, relations.slopes, self.memory, table)
        table[:, signs.index(Sign.OFF_CYCLE)] = self.cycles.departures(levels, first_row, stamps)
        points = signs.features.from_views(signs.features.scale.apply(values))
        memberships, logs = signs.clusters.explain(points)
        table[:, -1 - len(memberships) : -1] = memberships.T
        table[:, -1] = logs < signs.unlikely_below
        table[points.n_observed < points.width, -1 - len(memberships) :] = np.nan
        return table


@kernel
def _fill_own_signs(
    levels: Floats, scores: Floats, partners: Ints, slopes: Floats, memory: Floats, table: Floats
) -> None:
    n_rows, width = levels.shape
    for row in range(n_rows):
        for c in range(width):
            level, score, kept = levels[row, c], scores[c, row], memory[c]
            missing = level != level
            table[row, Sign.SCORE.value * width + c] = score
            table[row, Sign.SCORE_SIZE.value * width + c] = abs(score)
            table[row, Sign.SCORE_STEP.value * width + c] = abs(score - kept[0])
            table[row, Sign.SCORE_LONG_STEP.value * width + c] = abs(score - kept[_LONG_STEP - 1])
            for lag in range(_LONG_STEP - 1, 0, -1):
                kept[lag] = kept[lag - 1]
            kept[0] = score
            table[row, Sign.LEVEL.value * width + c] = level
            table[row, Sign.STEP.value * width + c] = abs(level - kept[_PREVIOUS])

            residual = level if partners.shape[1] and partners[c, 0] >= 0 else np.nan
            for j in range(partners.shape[1]):
                if partners[c, j] < 0:
                    break
                residual -= slopes[c, j] * levels[row, partners[c, j]]
            table[row, Sign.OFF_RELATION.value * width + c] = residual

            kept[_MISSING] = kept[_MISSING] + 1 if missing else 0
            table[row, Sign.MISSING.value * width + c] = missing
            table[row, Sign.MISSING_FOR.value * width + c] = kept[_MISSING]
            if not missing:
                kept[_FROZEN] = kept[_FROZEN] + 1 if level == kept[_LAST] else 0
                kept[_LAST] = level
            kept[_PREVIOUS] = level
            if abs(level) < _STAY_RANGE:
                # Smoothed, so that noise does not end a stay.
                smooth = kept[_STAY_SMOOTH]
                kept[_STAY_SMOOTH] = 0.5 * (level + smooth) if smooth == smooth else level
                if abs(kept[_STAY_SMOOTH] - kept[_STAY_LEVEL]) <= 1:
                    kept[_STAYED] += 1
                    kept[_STAY_LEVEL] += (level - kept[_STAY_LEVEL]) / (kept[_STAYED] + 1)
                else:
                    kept[_STAYED], kept[_STAY_LEVEL], kept[_STAY_SMOOTH] = 0, level, level
            table[row, Sign.FROZEN_FOR.value * width + c] = np.nan if missing else kept[_FROZEN]
            table[row, Sign.STAYED_FOR.value * width + c] = np.nan if missing else kept[_STAYED]
