"""What is plainly abnormal for each channel, judged by the tails of its own behaviour in the regimes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.describe.summaries import known_mean
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Bools, Floats, Ints

_NEAR_SHARE, _PART_ROWS = 0.05, 24
"""A tail is extrapolated from this quantile and from the peaks of parts so long, in which a lasting event is rare."""
_LIGHT_TAIL = 1.7
"""The ratio of those two, up to which a tail may be Gaussian."""
_LEAST_SIGMAS = 6.0
_HABIT = 10
"""What happens more often than this in the sample runs all through the channel, and is no event."""
_SHORTEST_HOLD, SHORTEST_HOLE = 16, 32
_SAME_HOLDS = 4
_LONGEST_USUAL = 100
"""A channel that usually holds its value for longer than this is a switch or a setting, and cannot freeze."""


@dataclass(frozen=True, eq=False)
class EventLimits:
    """One value for each channel. Infinity means that nothing is an event."""

    middles: Floats
    spreads: Floats
    """The unit of an event's size: the standard deviation within the regimes."""
    lows: Floats
    highs: Floats
    jumps: Floats
    """The step from one row to the next that makes a spike, if the channel soon comes back."""
    holds: Floats
    """The rows of one value from which the channel is frozen."""
    holes: Floats
    """The missing rows from which it is out."""

    @classmethod
    def of(cls, values: Floats, fresh: Ints, labels: Ints) -> Self:
        """From rows × channels, in unbroken runs that start at `fresh`. Rows labelled -1 are not normal for sure."""
        series = np.array(values.T, order="C")
        steps = np.abs(np.diff(series, axis=1, prepend=np.nan))
        steps[:, fresh] = np.nan
        members = [own for label in range(labels.max() + 1) if len(own := np.flatnonzero(labels == label))]
        members = members or [np.arange(len(labels))]
        tails = np.array([_tails(series[:, own]) for own in members])
        middles, spreads = known_mean(tails[:, :2], np.array([len(own) for own in members], dtype=np.float64))
        lows, highs = np.fmin.reduce(tails[:, 2]), np.fmax.reduce(tails[:, 3])
        jumps = np.fmax.reduce([_tails(steps[:, own])[3] for own in members])
        # A step of rounding is no event, however seldom it comes.
        quanta = np.nan_to_num(np.where(steps > 0, steps, np.inf).min(1), posinf=0)
        quanta *= (steps > 0).sum(1) > 2 * _HABIT
        lows, highs, jumps = lows - 2 * quanta, highs + 2 * quanta, jumps + 2 * quanta
        lows, highs, jumps = -_past_habit(-series, -lows), _past_habit(series, highs), _past_habit(steps, jumps, 2)
        holds = np.array([_longest_hold(*each, members) for each in zip(series, steps, strict=True)], dtype=np.float64)
        holes = np.array([_longest_run(each != each, members, SHORTEST_HOLE) for each in series], dtype=np.float64)
        return cls(np.nan_to_num(middles), np.fmax(spreads, quanta), lows, highs, jumps, holds, holes)


def _tails(series: Floats) -> Floats:
    """For each channel: its median, its spread, and the fences below and above. NaN where it has no value."""
    ordered, counts = np.sort(series), (series == series).sum(1, keepdims=True)
    places = np.rint(np.array([_NEAR_SHARE, 0.5, 1 - _NEAR_SHARE]) * np.maximum(counts - 1, 0)).astype(np.int64)
    low, middle, high = np.take_along_axis(ordered, places, 1).T
    parts = np.arange(0, series.shape[1], np.clip(series.shape[1] // 16, 1, _PART_ROWS))
    lowest, highest = (
        sign * np.fmax(sign * near, _usual_peak(np.fmax.reduceat(sign * series, parts, axis=1)))
        for sign, near in ((-1, low), (1, high))
    )
    spread = (high - low) / 3.2
    reaches = []
    for outer, inner in ((middle - lowest, middle - low), (highest - middle, high - middle)):
        # The heavier a tail, the further out its rare values lie.
        ratios = np.clip(outer / (inner + 1e-300 + outer * 1e-3), 1, 3)
        reaches.append(
            np.maximum(2 * outer * np.maximum(ratios / _LIGHT_TAIL, 1) ** 4, _LEAST_SIGMAS * spread)
            + 1e-9 * np.abs(middle)
        )
    return np.array([middle, spread, middle - reaches[0], middle + reaches[1]])


def _usual_peak(peaks: Floats) -> Floats:
    """For each channel, what a tenth of its parts exceed, and at least two."""
    counts = (peaks == peaks).sum(1, keepdims=True)
    return np.take_along_axis(np.sort(peaks), np.maximum(counts - 1 - np.maximum(counts // 10, 2), 0), 1)[:, 0]


def _past_habit(series: Floats, fences: Floats, each: int = 1) -> Floats:
    """Upper fences, moved beyond what is crossed as a habit. An event crosses `each` times."""
    fences = np.nan_to_num(fences, nan=np.inf)
    beyond = series > fences[:, None]
    for channel in np.flatnonzero((beyond[:, 1:] & ~beyond[:, :-1]).sum(1) > each * _HABIT):
        top = series[channel, beyond[channel]].max()
        fences[channel] = top + (top - fences[channel])
    return fences


def _longest_hold(values: Floats, steps: Floats, members: Sequence[Ints]) -> float:
    """A channel that stays at the same value again and again is off or at its limit there, and not frozen."""
    limit = _longest_run(steps == 0, members, _SHORTEST_HOLD)
    edges = run_edges(steps == 0)
    long = edges[:-1][(np.diff(edges) >= limit) & (steps[edges[:-1]] == 0)]
    return np.inf if np.unique(values[long], return_counts=True)[1].max(initial=0) >= _SAME_HOLDS else limit


def _longest_run(flags: Bools, members: Sequence[Ints], least: int) -> float:
    """The length from which a run of set flags is abnormal."""
    if not flags.any():
        return least
    edges = run_edges(flags)
    lengths = np.diff(edges) * flags[edges[:-1]]
    own = lengths[lengths > 0]
    # Against all the times that the channel moved on, so that a lone long run does not count as usual.
    rank = len(own) - 1 - (len(flags) - own.sum()) // 100
    usual = np.sort(own)[rank] if rank >= 0 else 0
    limit = max(least, 8 * usual)
    long = np.repeat(lengths >= limit, np.diff(edges))
    is_habit = (lengths >= limit).sum() > _HABIT or max(long[each].mean() for each in members) > 0.25
    return np.inf if is_habit or usual > _LONGEST_USUAL else limit
