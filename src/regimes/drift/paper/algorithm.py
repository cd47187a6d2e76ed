"""Policker and Geva's algorithm: cluster the rows, average the memberships in windows, stop at a constant ratio."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from regimes.drift.composite import CompositeSource
from regimes.drift.features.feature_map import Features
from regimes.drift.features.sample import RowSample
from regimes.drift.learning import SourceFit, by_time
from regimes.drift.mixtures.gaussians import Points
from regimes.drift.mixtures.mixture import Mixture
from regimes.drift.paper.annealing import annealing_partitions
from regimes.drift.paper.uofc import uofc_partitions
from regimes.drift.sources.densities import Sources
from regimes.drift.sources.descriptions import describe
from regimes.drift.weights.scoring import probe_likelihoods
from regimes.engine.passes import Chunk, block_sums
from regimes.engine.rows import Rows
from regimes.results.drift import Trial, Weights, ratio_spreads
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

PAPER_WINDOW = 50
MAX_WINDOWS = 100_000
_DEFAULT_WINDOWS = 10_000
_MAX_CHANNELS = 64


@dataclass(frozen=True)
class SlidingWindows:
    """The windows of eq. 6: K rows each, of which the share `overlap` is also in the next."""

    length: int
    overlap: float

    def starts(self, recording: Rows) -> Ints:
        """No window reaches across a gap."""
        hop = max(round(self.length * (1 - self.overlap)), 1)
        ranges = [range(start, stop - self.length + 1, hop) for start, stop in recording.stretches]
        count = sum(map(len, ranges))
        if count < 2:
            raise RegimesError(f"Fewer than two windows of {self.length} rows fit the recording. Shorten the window.")
        if count > MAX_WINDOWS:
            raise RegimesError(
                f"A window of {self.length} rows makes {count:,} windows, and the limit is {MAX_WINDOWS:,}. "
                "Lengthen the window, or lower the overlap."
            )
        return np.concatenate([np.arange(part.start, part.stop, part.step) for part in ranges])


class Search(NamedTuple):
    learnt: SourceFit | None
    """None is the paper's failure: the ratio was constant already with the fewest clusters."""
    trials: tuple[tuple[Trial, ...], ...]
    """For each recording."""


def window_length(
    n_rows: int, rate: float | None, window: int | None, error_bound: float | None, band_limit: float | None
) -> int:
    """K, from eqs. 8 to 11: at least 1 / 4ε, as a weight's variance is at most 1 / 4K, and at most fₛ / 2B."""
    least = 1 if error_bound is None else math.ceil(round(1 / (4 * error_bound), 9))
    most = math.inf if band_limit is None else math.floor(round((rate or 1.0) / (2 * band_limit), 9))
    needs = f"error_bound={error_bound} needs a window of at least {least} rows"
    allows = f"band_limit={band_limit} allows a window of at most {most} rows"
    if most < 1:
        unit = f"half the sampling rate, {rate / 2:g} Hz" if rate else "0.5 cycles a row, as the recording has no clock"
        raise RegimesError(f"band_limit={band_limit} is above {unit}. Lower it.")
    if least > most:
        raise RegimesError(f"{needs}, but {allows}. Raise error_bound to {1 / (4 * most):.3g}, or lower band_limit.")
    if window is not None:
        if not least <= window <= most:
            raise RegimesError(f"The window is {window} rows, but {needs if window < least else allows}.")
        return window
    if band_limit is not None:
        return int(most if error_bound is None else round(math.sqrt(least * most)))
    return least if error_bound is not None else max(PAPER_WINDOW, -(-2 * n_rows // _DEFAULT_WINDOWS))


def search(
    sampled: RowSample, clusterer: str, windows: SlidingWindows, counts: range, tolerance: float | None
) -> Search:
    """Try each count in turn, and keep the last before the stopping rule holds. No `tolerance`, no rule."""
    features, points = Features.of(sampled.scale, sampled.levels(), rhythm=False, width=_MAX_CHANNELS)
    kept, trials = None, []
    for mixture in islice(_partitions(clusterer, points, features.floor), counts.start - 1, counts.stop - 1):
        weights = [window_weights(recording, features, mixture, windows) for recording in sampled.recordings]
        pooled = np.vstack([each.values for each in weights])
        order = by_time(pooled)
        spreads = ratio_spreads(pooled[:, order])
        stopped = tolerance is not None and bool((spreads <= tolerance).any())
        trials.append(
            [Trial(Weights(w.rows, w.values[:, order], w.errors[:, order]), spreads, stopped) for w in weights]
        )
        if stopped:
            break
        kept = Mixture(mixture.shares[order], mixture.gaussians.take(order))
    by_recording = tuple(tuple(step[index] for step in trials) for index in range(len(sampled.recordings)))
    if kept is None:
        return Search(None, by_recording)
    sources = Sources.single(kept.gaussians)
    probes = probe_likelihoods(np.add(*sources.likelihoods(points)))
    composite = CompositeSource(features, sources, kept.shares, probes, 1.0, np.zeros((len(kept),) * 3))
    return Search(SourceFit(composite, describe(sampled, kept.memberships(points), rhythm=False)), by_recording)


def window_weights(recording: Rows, features: Features, mixture: Mixture, windows: SlidingWindows) -> Weights:
    """Eq. 6 at the middle of each window that holds any value, with the errors that independent rows would give."""
    starts, length = windows.starts(recording), windows.length
    edges = np.union1d(starts, starts + length)
    sums = block_sums(recording, edges, partial(_membership_sums, features, mixture))
    totals = np.concatenate([np.zeros((1, len(mixture))), sums.cumsum(0)])
    within = np.maximum(totals[np.searchsorted(edges, starts + length)] - totals[np.searchsorted(edges, starts)], 0)
    held = within.sum(1) > 0.5
    if not held.any():
        raise RegimesError("No window holds a value. Shorten the window.")
    counts = within[held].sum(1, keepdims=True)
    values = within[held] / counts
    # Agresti and Coull's centre keeps the error of a weight of 0 from being 0.
    centres = (within[held] + 2) / (counts + 4)
    errors = np.sqrt(centres * (1 - centres) / (counts + 4)) * (len(mixture) > 1)
    return Weights(starts[held] + (length - 1) // 2, values, errors)


def _partitions(clusterer: str, points: Points, floor: Floats) -> Iterator[Mixture]:
    """The clusterers take complete rows: those of the sample if there are enough, else all with medians put in."""
    complete = np.flatnonzero(points.n_observed == points.width)
    enough = len(complete) >= min(points.n_rows / 2, 200 * points.width)
    points = points.take(complete) if enough else Points(np.nan_to_num(points.values))
    return uofc_partitions(points, floor) if clusterer == "uofc" else annealing_partitions(points)


def _membership_sums(features: Features, mixture: Mixture, values: Floats, chunk: Chunk) -> Floats:
    points = features.points(values, chunk)
    memberships = mixture.memberships(points) * (points.n_observed > 0)
    return np.asarray(np.add.reduceat(memberships, chunk.edges[:-1], axis=1, dtype=np.float64).T)
