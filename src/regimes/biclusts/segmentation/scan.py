"""BiclusTS's Algorithm 1: slide a pair of windows, and take the peaks of their density difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regimes.density.summaries import Summariser
from regimes.engine.source import Span
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

PAGE_SUMMARIES = 1 << 20
"""Blocks × channels summarised at a time, which bounds memory however small the jump."""
_BRIEF_PAIRS = 512
_FLAT = 1e-9
_STEPS = 1e5


@dataclass(frozen=True)
class Windows:
    """Pairs of windows of `length` rows, one pair every `jump` rows. The second starts `shift` after the first."""

    length: int
    jump: int
    shift: int

    def starts(self, stretches: Sequence[Span]) -> Ints:
        """Where each pair begins. No pair reaches across a gap."""
        reach = self.shift + self.length
        return np.concatenate([np.arange(start, stop - reach + 1, self.jump) for start, stop in stretches])

    @property
    def variance(self) -> float:
        """The variance of the difference of two windows' means, for independent rows of variance 1."""
        return 2 * self.shift / self.length**2

    def edges(self, starts: Ints) -> Ints:
        """Pairs × (start and stop of the first window, start and stop of the second)."""
        return np.asarray(starts[:, None] + [0, self.length, self.shift, self.shift + self.length])

    def usable_peaks(self, starts: Ints) -> Bools:
        """Which pairs have neighbours on both sides. The paper's scan also leaves out the second pair."""
        follows = np.diff(starts, prepend=-2 * self.jump, append=-1) == self.jump
        usable = follows[:-1] & follows[1:]
        if self.shift < self.length:
            usable[1:] &= follows[:-2]
        return np.asarray(usable)


class ChannelScores(NamedTuple):
    starts: Ints
    """Where each pair of windows begins."""
    scores: Floats
    """The pairs' LSDD; NaN where a window is mostly missing."""
    brief: Floats
    """The LSDD of some pairs of abutting windows a third as long, times half their rows."""


def scan_scores(summariser: Summariser, windows: Sequence[Windows], with_brief: bool = False) -> list[ChannelScores]:
    """Each channel's scores. Those of brief windows, which show its noise, are empty unless asked for."""
    recording = summariser.recording
    groups = {pair: [c for c, own in enumerate(windows) if own == pair] for pair in dict.fromkeys(windows)}
    starts = {pair: pair.starts(recording.stretches) for pair in groups}
    pages: dict[Windows, list[Floats]] = {pair: [] for pair in groups}
    brief: dict[Windows, list[Floats]] = {pair: [np.empty((len(own), 0))] for pair, own in groups.items()}
    page_rows = _page_rows(list(groups), len(windows))
    for first in range(0, recording.n_rows, page_rows):
        page = [first, min(first + page_rows, recording.n_rows)]
        edges = {pair: pair.edges(rows[slice(*np.searchsorted(rows, page))]) for pair, rows in starts.items()}
        gaps = recording.gaps[slice(*np.searchsorted(recording.gaps, page))]
        needed = np.sort(np.concatenate([page, gaps, *(rows.ravel() for rows in edges.values())]))
        summaries = summariser.over(needed[np.diff(needed, prepend=-1) > 0])
        for pair, channels in groups.items():
            totals = summaries.totals if len(groups) == 1 else np.take(summaries.totals, channels, axis=1)
            pages[pair].append(window_distances(totals, np.searchsorted(summaries.edges, edges[pair].T)))
            if with_brief:
                brief[pair].append(_brief_scores(totals, summaries.edges, edges[pair][:, 0], pair))
    curves = {}
    for pair, channels in groups.items():
        each = zip(channels, *np.concatenate(pages[pair], axis=2), np.concatenate(brief[pair], axis=1), strict=True)
        for channel, scores, counts, own_brief in each:
            forget_sparse(scores, counts, pair.length)
            curves[channel] = ChannelScores(starts[pair], scores, own_brief)
    return [curves[channel] for channel in range(len(windows))]


def _brief_scores(totals: Floats, edges: Ints, starts: Ints, windows: Windows) -> Floats:
    """Channels × pairs of `ChannelScores.brief`, from the blocks between `edges`, which include every start."""
    jumps = max(windows.length // 3 // windows.jump, 1)
    length = jumps * windows.jump
    firsts = starts[: max(len(starts) - 2 * jumps, 0)]
    firsts = firsts[starts[2 * jumps :] - firsts == 2 * length]
    firsts = firsts[:: max(len(firsts) // _BRIEF_PAIRS, 1)]
    scores, counts = window_distances(totals, np.searchsorted(edges, Windows(length, length, length).edges(firsts).T))
    return np.where(counts > 0, scores * (length / 2), np.nan)


def forget_sparse(scores: Floats, counts: Floats, length: int) -> None:
    """Make one channel's scores NaN where a window holds few values, whose chance distance would dwarf real peaks."""
    if len(counts) and counts.min() < length:
        scores[2 * counts < np.median(counts[counts > 0] if counts.any() else 1)] = np.nan


def averaged(curves: Sequence[ChannelScores]) -> ChannelScores:
    """The mean of curves on one grid."""
    return curves[0]._replace(scores=mean_scores(np.array([curve.scores for curve in curves])))


def mean_scores(scores: Floats) -> Floats:
    """The mean of channels × pairs, over the channels that have a score."""
    known = np.isfinite(scores).sum(0, dtype=scores.dtype)
    return np.where(known > 0, np.nansum(scores, 0) / np.maximum(known, 1), np.nan)


def score_range(scores: Floats) -> tuple[float, float]:
    """The lowest score and the span that rescale a curve to [0, 1]. A flat curve gets an infinite span."""
    known = scores[np.isfinite(scores)]
    if not len(known):
        return 0.0, np.inf
    span = float(np.ptp(known))
    return float(known.min()), span if span > _FLAT + 1e-5 * known.max() else np.inf


@kernel
def peaks(heights: Floats, thresholds: Floats) -> Bools:
    """Where any of the rescaled curves has a local maximum that reaches its threshold. A curve of zeros has none."""
    found = np.zeros(heights.shape[1], dtype=np.bool_)
    # Rounding lets the points of a plateau tie, whatever the last bits say.
    levels = np.full(len(found) + 2, -1.0)
    for curve in range(len(heights)):
        for pair in range(len(found)):
            height = heights[curve, pair]
            levels[pair + 1] = np.rint(height * _STEPS) if height == height else -1.0
        least = max(np.ceil(thresholds[curve] * _STEPS - 1e-6), 1.0)
        for pair in range(len(found)):
            found[pair] |= levels[pair + 1] >= max(levels[pair], levels[pair + 2], least)
    return found


def _page_rows(windows: Sequence[Windows], n_channels: int) -> int:
    edges_per_row = sum(len({0, w.length % w.jump, 2 * w.length % w.jump}) / w.jump for w in windows)
    return max(int(PAGE_SUMMARIES / n_channels / edges_per_row), 8 * max(w.length for w in windows))


@kernel
def window_distances(totals: Floats, cuts: Ints) -> Floats:
    """(distance, smaller count) × channels × pairs, from running sums of the blocks between `cuts` (4 × pairs)."""
    n_channels, width = totals.shape[1:]
    blocks = totals.reshape(len(totals), -1)
    result = np.empty((2, n_channels, cuts.shape[1]), dtype=np.float32)
    sums = np.zeros((2, n_channels * width))
    reached = np.zeros(4, dtype=np.int64)
    for pair in range(cuts.shape[1]):
        for end in range(4):
            window, sign = sums[end // 2], 1.0 if end % 2 else -1.0
            for index in range(reached[end], cuts[end, pair]):
                block = blocks[index]
                for i in range(block.size):
                    window[i] += sign * block[i]
            reached[end] = cuts[end, pair]
        for channel in range(n_channels):
            first = sums[0, channel * width : (channel + 1) * width]
            second = sums[1, channel * width : (channel + 1) * width]
            per_first, per_second, distance = 1 / max(first[0], 1.0), 1 / max(second[0], 1.0), 0.0
            for i in range(2, width):
                distance += (first[i] * per_first - second[i] * per_second) ** 2
            result[0, channel, pair], result[1, channel, pair] = distance, min(first[0], second[0])
    return result
