"""A channel's cycle, such as a day or a week: finding it in the reference, and its usual course."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median, median_filter, minimum_filter1d

from regimes.runtime.arrays import Floats, Ints

CALENDAR = (3600.0, 86_400.0, 604_800.0)
"""The periods, in seconds, whose phase is read from the date."""
_MAX_PHASES, _MIN_PHASES = 1024, 6
_LEAST_REPEATS = 1.95
_LEAST_EXPLAINED = 0.25
_LEAST_EVIDENCE = 40.0
_BETTER = 0.85
"""A later candidate replaces an earlier one if it leaves less than this share of that one's misfit."""
_MOST_PEAKS = 4
_MOST_LEFT = 0.35
_KEPT_LIKENESS = 0.85
_NOISE = 4.0
"""Mean misfits. What is further apart does not differ by noise alone."""


@dataclass(frozen=True, eq=False)
class Cycle:
    """The usual course of one channel through one period."""

    rows: float
    """The period."""
    seconds: float
    """The period if it is one of `CALENDAR`, and the phases count from 1970; else 0."""
    profile: Floats
    """The usual level at each of some evenly spaced phases."""
    misfit: float
    """The mean distance of a row from the profile."""
    repeats: float
    """How many times the reference held the cycle."""

    def at(self, rows: Floats, stamps: Floats | None) -> Floats:
        """The profile at these rows of the reference, which have these dates."""
        turns = stamps / self.seconds if stamps is not None and self.seconds else rows / self.rows
        return np.asarray(self.profile[np.floor(turns * len(self.profile) + 0.5).astype(np.int64) % len(self.profile)])

    @property
    def band(self) -> Floats:
        """The least and the greatest usual level at each phase. They part on slopes, which may come early or late."""
        width, noise = 2 * _slack(len(self.profile)) + 1, _NOISE * self.misfit
        lowest, highest = (each(self.profile, width, mode="wrap") for each in (minimum_filter1d, maximum_filter1d))
        at_edge = highest - lowest > noise
        slopes = np.abs(gaussian_filter1d(self.profile, len(self.profile) / 30, order=1, mode="wrap")) * (width // 2)
        return np.where(at_edge, [lowest, highest], [self.profile - slopes, self.profile + slopes])


def find_cycle(levels: Floats, block: int, stamps: Floats | None, rate: float | None) -> Cycle | None:
    """The cycle of `levels`, the means of consecutive blocks of rows, if one predicts its other repeats well.

    `stamps` holds each block's date in seconds, where the rows have dates.
    """
    known = ~np.isnan(levels)
    if known.sum() < 8 * _MIN_PHASES or np.nanmin(levels) == np.nanmax(levels):
        return None
    candidates = [(period * block, 0.0) for period in _periods(levels)]
    if stamps is not None and rate:
        candidates = [(seconds * rate, seconds) for seconds in CALENDAR] + candidates
    rows, values = (np.flatnonzero(known) + 0.5) * block - 0.5, levels[known]
    best, least = None, (1 - _LEAST_EXPLAINED) * float(values.var())
    for period, seconds in candidates:
        turns = stamps[known] / seconds if stamps is not None and seconds else rows / period
        n_phases = min(round(period / block), _MAX_PHASES)
        if n_phases < _MIN_PHASES or np.ptp(turns) < _LEAST_REPEATS:
            continue
        repeats, phases = np.divmod(np.floor(turns * n_phases + 0.5).astype(np.int64), n_phases)
        errors = _held_out_errors(values, phases, repeats, n_phases)
        left = float(np.mean(errors**2)) + 1e-6 * float(values.var())
        # Without a date to go by, slow errors may mean a machine that only happened to keep time.
        drifts = not seconds and errors[1:] @ errors[:-1] > 0.5 * errors @ errors and left > _MOST_LEFT * values.var()
        if left < least and not drifts and _independent(errors) * np.log(values.var() / left) > _LEAST_EVIDENCE:
            misfit = float(np.abs(errors).mean())
            profile = _profile(values, phases, n_phases, misfit)
            best, least = Cycle(float(period), seconds, profile, misfit, float(np.ptp(turns))), _BETTER * left
    return best


def _periods(levels: Floats) -> list[float]:
    """The lags of the first high peak of the autocorrelation and of the highest few, to a fraction of a block."""
    known, size = ~np.isnan(levels), next_fast_len(2 * len(levels))
    centred = np.where(known, levels - np.nanmean(levels), 0)
    products, pairs = (irfft(np.abs(rfft(each, size)) ** 2, size)[: len(levels)] for each in (centred, 1.0 * known))
    correlation = (products / np.maximum(pairs, 1) * pairs[0] / products[0])[: int(0.7 * len(levels))]
    lags = np.arange(_MIN_PHASES, int(len(levels) / _LEAST_REPEATS))
    rise = correlation[lags] - np.minimum.accumulate(correlation)[lags]
    peaks = lags[(rise > _LEAST_EXPLAINED) & (correlation[lags] > _LEAST_EXPLAINED)]
    found: list[float] = []
    while len(peaks) and len(found) < _MOST_PEAKS:
        high = peaks[correlation[peaks] >= 0.9 * correlation[peaks].max()]
        near = high[high < 1.25 * high[0]]
        lag = int(near[correlation[near].argmax()])
        found.append(_refined(correlation, lag))
        if len(found) == 1 and not _keeps_time(correlation[: lags[-1]], found[0]):
            return []
        # Shorter cycles may explain nearly as much from more repeats, and longer ones may hold this one.
        peaks = peaks[np.abs(peaks - lag) > 0.25 * lag] if len(found) > 1 else peaks[peaks < 0.75 * lag]
    highest = int(lags[correlation[lags].argmax()]) if found else 0
    return sorted({*found, *([_refined(correlation, highest)] if found else [])})


def _keeps_time(correlation: Floats, period: float) -> bool:
    """Whether far repeats are as alike as neighbouring ones. Those of a machine that sets its own pace are not."""
    peaks = correlation[np.arange(period, len(correlation) - 1, period).round().astype(np.int64)]
    return len(peaks) < 2 or bool(peaks[len(peaks) // 2 :].max() >= _KEPT_LIKENESS * peaks[0])


def _refined(correlation: Floats, lag: int) -> float:
    """The period, from the peak at ever higher multiples of `lag`."""
    period, multiple, reach = float(lag), 1, max(lag // 8, 1)
    while (centre := round(multiple * period)) + reach + 1 < len(correlation):
        top = centre - reach + int(correlation[centre - reach : centre + reach + 1].argmax())
        before, at, after = correlation[top - 1 : top + 2]
        period = (
            top + float(np.clip(0.5 * (before - after) / min(before - 2 * at + after, -1e-12), -0.5, 0.5))
        ) / multiple
        multiple *= 2
    return float(round(period)) if abs(period - round(period)) * multiple < 0.5 else period


def _held_out_errors(values: Floats, phases: Ints, repeats: Ints, n_phases: int) -> Floats:
    """Each value less the mean of the other repeats near its phase."""
    coarse = phases // _slack(n_phases)
    own = np.unique(repeats * n_phases + coarse, return_inverse=True)[1]
    sums, counts = (np.bincount(coarse, each)[coarse] - np.bincount(own, each)[own] for each in (values, None))
    return np.asarray(values - np.where(counts > 0, sums / np.maximum(counts, 1), values.mean()))


def _independent(errors: Floats) -> float:
    """How many independent values `errors` is worth, by batch means."""
    batches = errors[: len(errors) // 16 * 16].reshape(16, -1).mean(1)
    return min(16 * float((errors.var() + 1e-30) / (batches.var() + 1e-30)), len(errors))


def _profile(values: Floats, phases: Ints, n_phases: int, misfit: float) -> Floats:
    """Means of the values near each phase's median, so that one odd day leaves no trace.

    Phases that the reference never met are interpolated.
    """
    met, places = np.unique(phases, return_inverse=True)
    medians = np.asarray(median(values, phases, met))[places]
    usual = np.where(np.abs(values - medians) <= _NOISE * misfit, values, medians)
    profile = np.interp(np.arange(n_phases), met, np.bincount(places, usual) / np.bincount(places), period=n_phases)
    return np.asarray(median_filter(profile, 2 * (n_phases // 200) + 1, mode="wrap"))


def _slack(n_phases: int) -> int:
    """By how many phases a cycle may run early or late."""
    return max(n_phases // 200, 1)
