"""What a trouble is, once a chart has crossed its bar: when it began, in which channels, of what kind, and how bad."""

from typing import NamedTuple

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.alarms.charts import ChartState, latest_sums
from regimes.alarms.signs import DURATIONS, JOINT, Sign
from regimes.runtime.arrays import Floats

_KINDS = {
    Sign.MISSING_FOR: ("missing", ""),
    Sign.MISSING: ("often missing", ""),
    Sign.FROZEN_FOR: ("frozen", ""),
    Sign.STAYED_FOR: ("stuck", ""),
    Sign.LEVEL: ("too high", "too low"),
    Sign.OFF_CYCLE: ("too high for its cycle", "too low for its cycle"),
    Sign.OFF_RELATION: ("too high for the other channels", "too low for the other channels"),
    Sign.SCORE: ("too high", "too low"),
    Sign.STEP: ("too restless", "too calm"),
    Sign.SCORE_STEP: ("too restless", "too calm"),
    Sign.SCORE_LONG_STEP: ("too restless", "too calm"),
    Sign.SCORE_SIZE: ("too wide in range", "too narrow in range"),
}
"""The words for each sign above and below its mean, from the plainest cause to the vaguest."""
_SIZES = (Sign.LEVEL, Sign.OFF_CYCLE, Sign.OFF_RELATION)
_PLAIN_ENOUGH = 0.6
"""A plainer kind names the trouble if it has come this far toward its limit, or half as far as the strongest has."""
_NORMAL_ROWS = 16
_WIDEST_LIMIT = 8.0
"""Standard deviations. A sign with a wider limit has wild values in normal behaviour too, and counts for less."""
_LEAST_SHARE, _MOST_CHANNELS = 0.02, 10


class Diagnosis(NamedTuple):
    kind: str
    severity: float
    shares: list[tuple[int, float]]
    """The channels that changed, each with its share of the change, largest first."""


def trouble_length(baseline: Baseline, state: ChartState, n_rows: int, sign: int, side: int, within: int) -> int:
    """For how many rows `sign` has most likely been out, by one step in its mean within the last `within` rows."""
    if baseline.signs.kinds[sign] in DURATIONS:
        return min(max(round(float(state.averages[0, sign] + baseline.means[sign])), 1), n_rows)
    lengths, sums = latest_sums(state, n_rows, sign)
    count = max(int(np.searchsorted(lengths, within, side="right")), 1)
    lengths, sums = lengths[:count], (1 - 2 * side) * sums[:count]
    # The step starts from wherever the sign stood. Where no alarm stands, that is likely to be near its mean.
    rest = lengths[-1] - lengths + (1e-9 if state.standing[baseline.signs.owners[sign]] else _NORMAL_ROWS)
    steps = sums / lengths - (sums[-1] - sums) / rest
    # One row in a rare cluster is far from the mean, and yet says little.
    telling = (lengths >= min(_NORMAL_ROWS * 2, lengths[-1] // 4)) | (baseline.signs.kinds[sign] != JOINT)
    return int(lengths[np.argmax(np.where(telling, steps * np.sqrt(lengths * rest), -np.inf))])


def mean_departures(
    baseline: Baseline, state: ChartState, n_rows: int, length: int, within: int
) -> tuple[Floats, Floats]:
    """Each sign's mean departure in the last `length` rows; and in some before them, but `within` the latest rows."""
    lengths, sums = latest_sums(state, n_rows, slice(None))
    at, end = np.minimum(np.searchsorted(lengths, [length, min(within, 4 * length + 256)]), len(lengths) - 1)
    since = np.where(np.isin(baseline.signs.kinds, DURATIONS), state.averages[0], sums[at] / lengths[at])
    before = (sums[end] - sums[at]) / max(lengths[end] - lengths[at], 1) * (end > at)
    return since, before


def diagnose(baseline: Baseline, since: Floats, before: Floats, length: int) -> Diagnosis:
    """From the signs' mean departures in the `length` rows of the trouble, and before it."""
    limits, shape = baseline.limits, (len(Sign), len(baseline.channels))
    own = slice(shape[0] * shape[1])
    lasting = np.isin(baseline.signs.kinds, DURATIONS)
    # A sign counts as far as it has both moved and left its mean.
    changes = np.where(
        lasting, np.maximum(since, 0), np.clip(since - before, np.minimum(since, 0), np.maximum(since, 0))
    )
    # Each sign is judged at the span nearest to the trouble's length among those at which it is watched.
    sided = np.where(changes > 0, limits.first[0], limits.first[1])
    distances = np.abs(np.log(limits.spans / length))[:, None] + np.where(np.isfinite(sided), 0, 1e3)
    nearest = distances.argmin(0), np.arange(len(changes))
    stretch = np.where(lasting, 1, np.sqrt(np.minimum(length / limits.spans[nearest[0]], 1)))
    strengths = (np.abs(changes) * stretch / sided[nearest])[own].reshape(shape)
    strengths[Sign.STAYED_FOR] *= strengths[Sign.STAYED_FOR] >= 1
    # A value that has stood still throughout is frozen, wherever it froze.
    frozen = since[own].reshape(shape)[Sign.FROZEN_FOR] >= 0.7 * length
    strengths[Sign.FROZEN_FOR, frozen & (strengths[Sign.FROZEN_FOR] > 0.25)] += 1
    scores = np.minimum(
        (np.abs(changes) * stretch / limits.spreads[nearest])[own].reshape(shape), _WIDEST_LIMIT * strengths
    )
    # Where some channel has left its own range, the others' relations to it say nothing about them.
    if strengths[[Sign.LEVEL, Sign.OFF_CYCLE]].max() > _PLAIN_ENOUGH:
        scores[Sign.OFF_RELATION] = 0
    squares = scores.max(0) ** 2 + 1e-30
    shares = squares / squares.sum()
    ranked = np.argsort(-shares, kind="stable")[:_MOST_CHANNELS].tolist()
    channel = ranked[0]
    enough = min(_PLAIN_ENOUGH, 0.5 * strengths[:, channel].max())
    named = next(sign for sign in _KINDS if strengths[sign, channel] >= enough)
    sizes = (np.abs(since) / limits.spreads[0])[own].reshape(shape)[:, channel]
    return Diagnosis(
        _KINDS[named][int(changes[own].reshape(shape)[named, channel] < 0)] or "changed",
        float(f"{sizes[[named, *_SIZES]].max():.3g}"),
        [(each, round(float(shares[each]), 3)) for each in ranked if each == channel or shares[each] >= _LEAST_SHARE],
    )
