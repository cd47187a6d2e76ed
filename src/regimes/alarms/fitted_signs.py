"""Fitting the signs to a reference: its scales, cycles, relations and clusters, less what was not normal in it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regimes.alarms.cycles import Cycle, find_cycle
from regimes.alarms.distance import Distance
from regimes.alarms.pieces import Calendar
from regimes.alarms.relations import Relations
from regimes.alarms.screening import odd_stretches, starts_apart
from regimes.alarms.signs import Signs
from regimes.drift.features.feature_map import MAX_LEVEL_FEATURES, Features
from regimes.drift.features.scale import Scale
from regimes.drift.mixtures.mixture import Mixture, from_memberships
from regimes.drift.sources.shapes import grown
from regimes.engine.passes import Chunk, block_sums
from regimes.engine.rows import Rows
from regimes.engine.sampling import SAMPLE_ROWS, spread_rows, take_rows
from regimes.engine.scaling import LinearScaling, RankScaling
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

MIN_REFERENCE = 100
_GLITCH_SHARE = 0.002
_MAX_CLUSTERS = 6
_UNLIKELY_SHARE = 0.02


class TooFewRows(RegimesError):
    """The reference holds too few values to learn from."""


class FittedSigns(NamedTuple):
    signs: Signs
    in_reference: Signs
    """The signs for the reference's own rows, which make them look as new rows would."""
    left_out: list[Span]
    """The stretches that were a warm-up or an outage."""


def fit_signs(recording: Rows, reference: Span, calendar: Calendar) -> FittedSigns:
    n_rows = reference.stop - reference.start
    rows = reference.start + spread_rows(n_rows, SAMPLE_ROWS)
    sample = take_rows(recording, rows).astype(np.float64)
    kept = ~np.isnan(sample).all(1)
    if kept.sum() < MIN_REFERENCE:
        raise TooFewRows(
            f"The reference needs at least {MIN_REFERENCE} rows with values, and has {kept.sum()}. Lengthen it."
        )
    block = -(-n_rows // int(np.clip((1 << 20) // len(recording.channels), 4096, 1 << 15)))
    edges = np.arange(reference.start, reference.stop + 1, block)
    sums, counts = block_sums(recording, edges, partial(_clipped_sums, *_usual_range(sample))).transpose(1, 2, 0)
    levels = sums / np.where(counts > 0, counts, np.nan)
    stamps = calendar(edges[:-1] + (block - 1) // 2) if calendar else None
    odd, cycles = _screened(levels, block, stamps, recording.rate)
    left_out = [Span(int(edges[start]), int(edges[stop])) for start, stop in odd]
    for start, stop in left_out:
        kept &= (rows < start) | (rows >= stop)
    sample = sample[kept]
    usual = _usual_range(sample)
    tame = np.ma.masked_invalid(sample.clip(*usual))
    scale, spreads = Scale.of(sample), tame.std(0).filled(0)
    offsets = tame.mean(0).filled(0)
    standard = LinearScaling(offsets, np.where(spreads > 1e-12 * np.abs(offsets), spreads, scale.linear.unit))
    cycles = tuple(
        cycle and replace(cycle, profile=(cycle.profile - offset) / unit, misfit=float(cycle.misfit / unit))
        for cycle, offset, unit in zip(cycles, standard.offset, standard.unit, strict=True)
    )
    relations = Relations.of(standard.apply(tame.filled(np.nan)))
    earlier = take_rows(recording, np.maximum(rows[kept] - 1, reference.start)).clip(*usual)
    distance, in_reference = Distance.of(standard.apply((tame.filled(np.nan) + earlier) / 2).T)
    signs = Signs(RankScaling.of(sample), standard, cycles, relations, distance, *_clusters(scale, sample))
    return FittedSigns(signs, replace(signs, distance=in_reference), left_out)


def _screened(
    levels: Floats, block: int, stamps: Floats | None, rate: float | None
) -> tuple[list[Span], tuple[Cycle | None, ...]]:
    """The odd stretches among the blocks of `levels` (channels × blocks), and each channel's cycle in the others."""

    def cycles_without(odd: list[Span]) -> tuple[Cycle | None, ...]:
        usual = levels.copy()
        for start, stop in odd:
            usual[:, start:stop] = np.nan
        return tuple(find_cycle(channel, block, stamps, rate) for channel in usual)

    odd = odd_stretches(levels)
    cycles = cycles_without(odd)
    masked = odd
    if not any(cycles) and starts_apart(levels):
        masked = [Span(0, levels.shape[1] // 3)]
        cycles = cycles_without(masked)
    if not any(cycles):
        return odd, cycles
    # A cycle hides much of what is odd, and may itself look odd.
    rows = (np.arange(levels.shape[1]) + 0.5) * block - 0.5
    beside = odd_stretches(levels - [cycle.at(rows, stamps) if cycle else 0 * rows for cycle in cycles])
    return beside, cycles if beside == masked else cycles_without(beside)


def _usual_range(sample: Floats) -> tuple[Floats, Floats]:
    """Each channel's range without its few farthest values."""
    ordered, counts = np.sort(sample, axis=0), (~np.isnan(sample)).sum(0)
    cut = np.minimum(np.ceil(_GLITCH_SHARE * counts).astype(np.int64), counts // 4)
    channels = np.arange(sample.shape[1])
    return ordered[cut, channels], ordered[counts - 1 - cut, channels]


def _clipped_sums(low: Floats, high: Floats, values: Floats, chunk: Chunk) -> Floats:
    clipped = values.clip(low, high)
    known = ~np.isnan(clipped)
    return np.add.reduceat(np.stack([np.where(known, clipped, 0), known], axis=1), chunk.edges[:-1])


def _clusters(scale: Scale, sample: Floats) -> tuple[Features, Mixture, float]:
    """The reference's clusters, their features, and the log density below which a row counts as unlikely."""
    features, points = Features.of(scale, scale.apply(sample), rhythm=False, width=MAX_LEVEL_FEATURES)
    ones = np.ones(points.n_rows, dtype=np.float32)
    clusters = from_memberships(points, ones[None], np.zeros((1, points.width)), features.floor)
    while len(clusters) < _MAX_CLUSTERS and (larger := grown(clusters, points, features.floor, ones)):
        clusters = larger
    logs = clusters.explain(points)[1][points.n_observed == points.width]
    # Rows that were fitted look likelier than new ones, which matters unless they far outnumber the parameters.
    enough = len(logs) >= max(10 * len(clusters) * points.width**2, MIN_REFERENCE)
    return features, clusters, float(np.quantile(logs, _UNLIKELY_SHARE)) if enough else -1e30
