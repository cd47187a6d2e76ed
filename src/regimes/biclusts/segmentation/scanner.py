"""A fitted scan: the engine's calibration and each curve's range, which also segment new recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regimes.biclusts.segmentation.minimum import without_short_segments
from regimes.biclusts.segmentation.noise import covariance_powers, noise_ceiling
from regimes.biclusts.segmentation.scan import ChannelScores, Windows, averaged, peaks, scan_scores, score_range
from regimes.density import calibration
from regimes.density.calibration import PAPER_PAIRS, Calibration
from regimes.density.lsdd import FOLDS
from regimes.density.summaries import Summariser, ValueEncoder
from regimes.engine.rows import Rows
from regimes.engine.sampling import sample_values, spread_rows, take_rows
from regimes.engine.scaling import RankScaling, Scaling, fit_scaling
from regimes.results.segmentation import ScoreCurve, Segmentation
from regimes.runtime.arrays import Bools, Floats
from regimes.runtime.threads import thread_map

_NOISE_SAMPLE_ROWS = 2048


@dataclass(frozen=True)
class ChannelScan:
    """One channel's settings, in rows."""

    windows: Windows
    threshold: float | None
    """On the rescaled curve. None until it has been set from the channel's noise, when it may be above 1."""
    sigma: float | None
    ridge: float | None


@dataclass(frozen=True, eq=False)
class Scanner:
    channels: tuple[ChannelScan, ...]
    """With σ and the ridge as calibrated."""
    encoder: ValueEncoder
    average: bool
    minimum: int
    ranges: tuple[tuple[float, float], ...] = ()
    """What rescales each curve; learnt from the first recordings that are segmented."""
    noise: tuple[Floats, ...] = ()
    """Each channel's `covariance_powers`, while a threshold is still to be set from them."""

    @classmethod
    def calibrated(
        cls,
        recordings: Sequence[Rows],
        channels: Sequence[ChannelScan],
        *,
        scaling: str,
        paper_rule: bool,
        average: bool,
        minimum: int,
    ) -> Self:
        sample = sample_values(recordings)
        fitted = fit_scaling(scaling, recordings, sample)
        chosen = _calibrations(recordings, channels, fitted, sample, paper_rule)
        settled = tuple(replace(c, sigma=k.sigma, ridge=k.ridge) for c, k in zip(channels, chosen, strict=True))
        bases, noise = tuple(k.basis for k in chosen), []
        if any(channel.threshold is None for channel in channels):
            scaled = fitted.apply(sample[spread_rows(len(sample), _NOISE_SAMPLE_ROWS)])
            noise = list(map(covariance_powers, scaled, bases))
        return cls(settled, ValueEncoder(fitted, bases), average, minimum, noise=tuple(noise))

    @property
    def sampled_ranges(self) -> Floats:
        """The lowest value of each channel among those sampled for the calibration, and the highest."""
        scaling = self.encoder.scaling
        if isinstance(scaling, RankScaling):
            return scaling.ranges
        ends = np.array([(each.low, each.low + each.step * (each.table.shape[1] - 1)) for each in self.encoder.bases])
        margins = calibration.GRID_MARGIN * np.array([channel.sigma for channel in self.channels])
        return np.asarray(scaling.offset + scaling.unit * (ends.T + np.outer([1, -1], margins)))

    def segment(self, summarisers: Sequence[Summariser]) -> tuple[Self, list[Segmentation]]:
        """Each recording's segmentation, and this scanner with its ranges and thresholds."""
        windows = [channel.windows for channel in self.channels]
        scores = [scan_scores(summariser, windows, with_brief=bool(self.noise)) for summariser in summarisers]
        curves = [[averaged(own)] for own in scores] if self.average else scores
        pooled = zip(*([curve.scores for curve in own] for own in curves), strict=True)
        fitted = replace(self, ranges=self.ranges or tuple(score_range(np.concatenate(each)) for each in pooled))
        fitted = fitted._with_thresholds(scores) if self.noise else fitted
        return fitted, [fitted._cut(*pair) for pair in zip(summarisers, curves, strict=True)]

    def _with_thresholds(self, scores: Sequence[Sequence[ChannelScores]]) -> Self:
        """With each threshold that was not given set just above its channel's noise. `scores` is by recording."""
        n_pairs = sum(len(curve.starts) for own in scores for curve in own[: len(self.ranges)])
        ceilings = np.array(
            [
                noise_ceiling(powers, channel.windows.variance, np.concatenate([each.brief for each in own]), n_pairs)
                for channel, powers, *own in zip(self.channels, self.noise, *scores, strict=True)
            ]
        )
        low, span = np.array(self.ranges).T
        # The channels may all move together, so their mean is taken to be as noisy as they are.
        heights = ((np.full_like(ceilings, ceilings.mean()) if self.average else ceilings) - low) / span
        channels = (
            replace(channel, threshold=height) if channel.threshold is None else channel
            for channel, height in zip(self.channels, heights.tolist(), strict=True)
        )
        return replace(self, channels=tuple(channels), noise=())

    def _cut(self, summariser: Summariser, curves: Sequence[ChannelScores]) -> Segmentation:
        recording = summariser.recording
        names = ("mean of the channels",) if self.average else recording.channels
        shown, rows, strengths = [], [], []
        usable: dict[Windows, Bools] = {}
        for name, channel, (low, span), (starts, scores, _) in zip(
            names, self.channels, self.ranges, curves, strict=False
        ):
            heights = (scores - low) / span
            if channel.windows not in usable:
                usable[channel.windows] = channel.windows.usable_peaks(starts)
            found = peaks(heights[None], np.array([channel.threshold], dtype=np.float64)) & usable[channel.windows]
            shown.append(ScoreCurve(name, starts + channel.windows.length, scores))
            rows.append(shown[-1].rows[found])
            strengths.append(heights[found])
        edges = np.unique(np.concatenate([[0, recording.n_rows], recording.gaps, *rows]))
        strongest = np.full(len(edges), np.nan)
        np.fmax.at(strongest, np.searchsorted(edges, np.concatenate(rows)), np.concatenate(strengths))
        kept = edges
        if np.diff(edges).min() < self.minimum:
            kept = without_short_segments(summariser.over(edges), recording.gaps, self.minimum)
        return Segmentation(kept[1:-1], strongest[np.searchsorted(edges, kept[1:-1])], tuple(shown))


def _calibrations(
    recordings: Sequence[Rows], channels: Sequence[ChannelScan], scaling: Scaling, sample: Floats, paper_rule: bool
) -> list[Calibration]:
    if isinstance(scaling, RankScaling) and not paper_rule:
        return [calibration.for_normal_scores(channel.sigma, channel.ridge) for channel in channels]
    samples = [row[np.isfinite(row)] if np.isfinite(row).any() else np.zeros(1) for row in scaling.apply(sample)]
    first_pairs = {w: _first_pairs(recordings, w, scaling) for w in {c.windows for c in channels} if paper_rule}

    def calibrate(index: int) -> Calibration:
        channel, values = channels[index], samples[index]
        if not paper_rule:
            return calibration.for_sample(recordings[0].channels[index], values, channel.sigma, channel.ridge)
        pairs = [(a[index], b[index]) for a, b in first_pairs[channel.windows]]
        # Where the channel starts with a hole, two halves of its sample stand in for the first pairs.
        pairs = [pair for pair in pairs if all(map(_fills_every_fold, pair))] or [(values[::2], values[1::2])]
        return calibration.as_in_paper(values, pairs, channel.sigma, channel.ridge)

    return list(thread_map(calibrate, range(len(channels))))


def _fills_every_fold(window: Floats) -> bool:
    return len(np.unique(np.flatnonzero(np.isfinite(window)) % FOLDS)) == FOLDS


def _first_pairs(recordings: Sequence[Rows], windows: Windows, scaling: Scaling) -> list[tuple[Floats, Floats]]:
    """The scaled values (channels × rows) of the first 100 pairs of windows.

    A row that both windows hold must fall in the same fold of each. Otherwise it counts for one window in training
    and for the other in the test, and cross-validation picks the kernel that sees nothing.
    """
    turn = windows.shift % FOLDS if windows.shift < windows.length else 0
    pairs: list[tuple[Floats, Floats]] = []
    for recording in recordings:
        edges = windows.edges(windows.starts(recording.stretches)[: PAPER_PAIRS - len(pairs)])
        if len(edges):
            rows = np.unique(edges[:, :1] + np.arange(windows.shift + windows.length))
            scaled = scaling.apply(take_rows(recording, rows))
            places = np.searchsorted(rows, edges)
            pairs += [(scaled[:, a:b], np.roll(scaled[:, c:d], turn, axis=1)) for a, b, c, d in places]
    return pairs
