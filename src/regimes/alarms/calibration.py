"""The limits of the charts, from what they did in the reference.

Where the reference passes for steady noise, or is long, a limit follows from the chart's spread, its tail and the
doubt about both, so that the chance of a false alarm is the one asked for. A short reference of bursts or slow swings
fixes no such law. There a chart rings when it passes its record, and its spread only keeps small records quiet.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from regimes.alarms.baseline import FIRST_EPOCH, Limits
from regimes.alarms.signs import DISTANCE, DURATIONS, JOINT, UNBOUNDED, Sign, Signs
from regimes.runtime.arrays import Bools, Floats, Ints

_MAIN = (Sign.SCORE, Sign.LEVEL, Sign.STEP, Sign.OFF_CYCLE, DISTANCE)
_MINOR_SHARE = 0.1
"""A chart of another sign has this much of a main chart's chance of a false alarm."""
_OVERLAP, _OVERLAP_IF_ROUGH = 1.25, 2.5
"""About so many charts cross their limits together, and so share one chance. Measured on simulated noise."""
_CHANCES_A_MEMORY = 4.0
_DEPENDENT = 1.7
"""Rows that are worth one independent row."""
_LONG = 600
_SHORT = 15
"""Independent rows. A reference of `_LONG` shows its tails, and one below `_SHORT` not even its spread."""
_ROUGH = 4.0
_LONGEST_BY_RECORDS = 64
_RECORD_MARGIN = 1.15
_RECORD_RELIEF = 1.2
"""Standard deviations by which the floor under a record lies below the limit of steady noise."""
_RECORD_FREEDOM = 100.0
_TAIL_INDEX = 5.0
"""Records of real recordings are taken to follow this power law, when the margin is fitted to the chance."""
_HEAVIEST_TAIL = 0.25
_RELATION_MARGIN, _CLUMP_MARGIN = 1.3, 1.7
_CREEP, _MOST_CREEP = 30.0, 3.0
_LEAST_SPREADS = {JOINT: 0.05, Sign.MISSING: 0.5, Sign.MISSING_FOR: 2.0, Sign.FROZEN_FOR: 2.0, Sign.STAYED_FOR: 10.0}
"""Of single rows, for a sign that never moved in the reference. They let about ten missing or frozen rows pass."""
_GLITCHES = 1
_POOLED = 300


class PartTotals(NamedTuple):
    """What the charts did in each part of the reference. Each is parts × spans × signs."""

    counts: Floats
    squares: Floats
    cubes: Floats
    highest: Floats
    lowest: Floats


class _ChartMoments(NamedTuple):
    n_rows: Floats
    """For each sign."""
    variances: Floats
    """Spans × signs, as seen."""
    long_runs: Floats
    """Spans × signs: the variance times the span, which is taken never to fall as the span grows."""
    skews: Floats
    """Of single rows."""
    memories: Floats
    """The rows that are worth one independent row."""
    dependent: Bools


def calibrated(
    totals: PartTotals, spans: Ints, signs: Signs, means: Floats, false_alarm: float
) -> tuple[Limits, Floats]:
    """The limits, and how many independent rows the reference is worth in each channel."""
    kinds, lengths = signs.kinds, spans[:, None].astype(np.float64)
    moments = _moments(totals, lengths, signs)
    n_rows, memories = moments.n_rows, lengths + moments.memories - 1
    lawless, worth = _lawless_channels(moments, signs, means)
    by_records = _judged_by_records(moments, signs, lawless) & (lengths <= _LONGEST_BY_RECORDS)
    # The mean comes from the same rows, and has an error of its own.
    variances = np.where(by_records, moments.variances, moments.long_runs / lengths + moments.long_runs[-1] / n_rows)
    spreads = np.sqrt(np.maximum(variances, least_spreads(signs) ** 2 / lengths))
    records = np.sort([totals.highest, -totals.lowest], axis=1)[:, -1 - _GLITCHES]
    n_chances = 1 / np.maximum(memories / _CHANCES_A_MEMORY, 1)
    extrapolated = np.isin(kinds, UNBOUNDED) & ~by_records
    skews = _skews(moments, spreads, signs, means) * ~by_records
    tails = _tail_weights(records / spreads, n_rows * n_chances, moments, lengths, signs, lawless) * extrapolated
    freedoms = _freedoms(moments, lengths, signs)
    # The benefit of the doubt, which makes up for a short reference, is shared among the channels.
    relief = by_records * _RECORD_RELIEF / signs.n_channels
    floors = np.maximum(
        by_records * _RECORD_FREEDOM / np.sqrt(signs.n_channels) * np.minimum(n_rows / _LONG, 1) ** 2, 5
    )
    watched = watched_charts(spans, signs) & (4 * lengths <= n_rows) & (n_rows >= 25)
    watched &= (kinds != JOINT) | ~moments.dependent | (worth.min() >= _LONG / 4)
    # A state that lasted through much of the reference, such as a flag that never rose, may last for ever.
    watched &= ~(np.isin(kinds, DURATIONS) & (totals.highest[:, 0].max(0) + means > n_rows / 3))
    main = np.isin(kinds, _MAIN) & (lengths <= np.maximum(n_rows / 11, 4)) | (kinds == JOINT) & ~moments.dependent
    # The minor signs rest on the reference's tails and clusters, which few independent rows do not show.
    shown = np.where(lawless, 1, np.minimum(worth / _LONG, 1))
    shown = np.append(shown, shown.min())[signs.owners]
    shares = np.where(main, np.where(kinds == DISTANCE, signs.n_channels, 1), _MINOR_SHARE * shown**2)
    # A cycle's residual is Gaussian, however rough its channel.
    rough = np.append(lawless, lawless.any())[signs.owners] & (kinds != Sign.OFF_CYCLE) | by_records
    chances = np.where(rough, _OVERLAP_IF_ROUGH, _OVERLAP) * false_alarm / 2 * shares / max((watched * shares).sum(), 1)
    chances /= np.maximum(FIRST_EPOCH * n_chances, 1)

    doubts = _cycle_doubts(signs, spreads, by_records)

    def reach(chances: Floats) -> Floats:
        usual = -stdtrit(np.maximum(freedoms, floors), np.minimum(chances, 0.01)) - relief
        skewed, heavy = usual + skews * (usual**2 - 1) / 6, usual * np.exp(tails * np.minimum(usual, 6) ** 2 / 2)
        return np.asarray(np.maximum(skewed, heavy) * spreads * doubts)

    margins = record_margins(signs, false_alarm)
    first = np.maximum(reach(chances), margins * records) * np.where(kinds == Sign.OFF_RELATION, _RELATION_MARGIN, 1)
    # A dependent row that strays into a rare cluster stays there, and the reference holds few such clumps.
    first *= np.where((kinds == JOINT) & moments.dependent, _CLUMP_MARGIN, 1)
    # One row that is within its own limit must not take an average beyond that one's.
    first = np.maximum(first, extrapolated * 2 / (lengths + 1) * first[:, :1])
    creep = np.minimum(1 + _CREEP / freedoms, _MOST_CREEP)
    widening = np.maximum(reach(chances / 4) / reach(chances), 1)
    return Limits(spans, spreads, np.where(watched, first, np.inf), widening, creep, by_records, margins), worth


def record_margins(signs: Signs, false_alarm: float) -> Floats:
    """More channels set more records by chance, so each must be passed by more."""
    n_alike = np.where(signs.kinds == DISTANCE, 1, signs.n_channels)
    return np.asarray(np.maximum(_RECORD_MARGIN * (n_alike * 0.05 / false_alarm) ** (1 / _TAIL_INDEX), 1.05))


def least_spreads(signs: Signs) -> Floats:
    return np.array([_LEAST_SPREADS.get(kind, 0.02) for kind in signs.kinds.tolist()])


def watched_charts(spans: Ints, signs: Signs) -> Bools:
    """Sides × spans × signs. A duration needs no average, and one row of a bounded sign proves nothing."""
    lasting, single = np.isin(signs.kinds, DURATIONS), spans[:, None] == 1
    above = np.where(single, lasting | np.isin(signs.kinds, UNBOUNDED), ~lasting)
    above &= (signs.kinds != DISTANCE) | (spans[:, None] <= 4)
    return np.array([above, above & ~lasting & ~np.isin(signs.kinds, (Sign.MISSING, DISTANCE))])


def _moments(totals: PartTotals, lengths: Floats, signs: Signs) -> _ChartMoments:
    n_rows = np.maximum(totals.counts[:, 0].sum(0), 1)
    by_part = totals.squares / np.maximum(totals.counts, 1) + 1e-30
    # The two wildest parts count as little more than the third, so that glitches change nothing.
    tamed = np.where(np.isin(signs.kinds, UNBOUNDED), np.minimum(1, 2 * np.sort(by_part, axis=0)[-3] / by_part), 1)
    variances = (tamed * totals.squares).sum(0) / n_rows + 1e-30
    skews = (tamed[:, 0] ** 1.5 * totals.cubes[:, 0]).sum(0) / n_rows / variances[0] ** 1.5
    # An average about a mean from the same rows seems to stray less than it will.
    unbiased = variances / np.maximum(1 - 1.25 * lengths / n_rows, 0.25)
    long_runs = np.maximum.accumulate(np.where(4 * lengths <= n_rows, lengths * unbiased, 0))
    ratios = np.maximum(long_runs / (variances[0] + 1e-12), 1)
    # The longest spans are noisy, so they count only where they show much more memory.
    sure = ratios[max(int((16 * lengths <= n_rows.max()).sum()) - 1, 0)]
    dependent = ratios[min(2, len(ratios) - 1)] > _DEPENDENT * np.where(signs.kinds == Sign.STEP, 1.2, 1)
    dependent[signs.index(Sign.LEVEL)] |= dependent[signs.index(Sign.SCORE)]
    dependent[signs.kinds == JOINT] |= dependent[signs.index(Sign.SCORE)].any()
    return _ChartMoments(
        n_rows, variances, long_runs, skews, np.where(ratios[-1] > 3 * sure, ratios[-1], sure), dependent
    )


def _lawless_channels(moments: _ChartMoments, signs: Signs, means: Floats) -> tuple[Bools, Floats]:
    """The channels that do not pass for Gaussian noise, and how many independent rows each channel is worth."""
    level, step = signs.index(Sign.LEVEL), signs.index(Sign.STEP)
    n_rows, variances = moments.n_rows[level], moments.variances[0]
    # The sizes of a Gaussian's steps have a variance of π/2 − 1 times their squared mean.
    roughness = variances[step] / (means[step] ** 2 + 1e-30) / (np.pi / 2 - 1)
    # One less the correlation of neighbouring rows, from the normal scores, which no spike can sway.
    score_steps = means[signs.index(Sign.SCORE_STEP)]
    forgetting = np.clip(np.pi / 4 * score_steps**2 / variances[signs.index(Sign.SCORE)], 1e-6, 1)
    worth = n_rows * np.where(variances[signs.index(Sign.SCORE)] > 0.1, forgetting / (2 - forgetting), 1)
    skewed = moments.skews[level] ** 2 * worth / 6 > _ROUGH**2 / 2
    cyclic = np.array([cycle is not None for cycle in signs.cycles])
    lawless = (roughness > 1 + _ROUGH / np.sqrt(n_rows)) | skewed | (worth < _SHORT) | cyclic
    return lawless, np.where(cyclic, np.inf, np.minimum(worth, n_rows / moments.memories[level]))


def _judged_by_records(moments: _ChartMoments, signs: Signs, lawless: Bools) -> Bools:
    """The main signs of lawless channels, unless their rows are independent or many."""
    unsteady = np.append(lawless, False)[signs.owners] & np.isin(signs.kinds, _MAIN) & moments.dependent
    # A cycle's steps repeat, so the reference shows their law however short it is.
    unsteady[signs.index(Sign.STEP)] &= np.array([cycle is None for cycle in signs.cycles])
    return np.asarray(unsteady & (moments.n_rows / moments.memories < _LONG))


def _skews(moments: _ChartMoments, spreads: Floats, signs: Signs, means: Floats) -> Floats:
    """Sides × spans × signs: the skewness toward each side, or 0."""
    # An exponential average keeps a third more skew than a plain one, and rows that come in clumps keep more still.
    kept = np.minimum(spreads / spreads[0], 1)
    kept[1:] *= 1.33 * (1.5 - 0.5 / moments.memories)
    skews = np.maximum(kept * np.array([moments.skews, -moments.skews])[:, None], 0)
    # A few runs hide how long the next may be.
    lasting = np.isin(signs.kinds, DURATIONS)
    doubts = np.where(signs.kinds[lasting] == Sign.STAYED_FOR, 5, 10)
    skews[0][:, lasting] += doubts * np.sqrt((2 * means[lasting] + 1) / moments.n_rows[lasting])
    return np.asarray(skews)


def _tail_weights(
    records: Floats, n_chances: Floats, moments: _ChartMoments, lengths: Floats, signs: Signs, lawless: Bools
) -> Floats:
    """Tukey's h, under which a Gaussian quantile u becomes u·exp(h·u²/2), from records in standard deviations."""
    expected = np.maximum(-ndtri(np.minimum((_GLITCHES + 1) / n_chances, 0.1)), 2.5)
    # A cycle's band takes the small departures away, which makes its records look high.
    rough = np.append(lawless, False)[signs.owners] & (signs.kinds != Sign.OFF_CYCLE)
    by_chance = np.where(rough, 1.15, np.where(signs.kinds == Sign.OFF_CYCLE, 1.6, 1.3))
    # Beyond chance a record understates the tail, as the spread has grown with it.
    excess = 1.6 * np.log(np.maximum(records / expected / by_chance, 1))
    weights = np.minimum(2 * excess / expected**2, _HEAVIEST_TAIL)
    # One record says little, so a sign's spans and sides share their worst, and most channels speak for the rest.
    shared = np.where(n_chances >= _POOLED, weights, 0).max((0, 1))
    for sign in UNBOUNDED:
        own = signs.kinds == sign
        shared[own] = np.maximum(shared[own], np.median(shared[own]))
    # A tail that shows at all in plainly non-Gaussian noise is likely to be heavier than it looks.
    shared[(shared > 0.03) & rough & ~moments.dependent] += 0.08
    # It carries over to an average for as long as one burst can fill that.
    carried = np.minimum((16 * moments.memories - 12) / lengths, 1)
    return np.asarray(np.minimum(np.maximum(weights, shared * carried), _HEAVIEST_TAIL))


def _freedoms(moments: _ChartMoments, lengths: Floats, signs: Signs) -> Floats:
    """The degrees of freedom of the spreads. Those of independent rows follow from the short spans."""
    counted = np.minimum(lengths, np.where(moments.dependent, moments.n_rows / 16, 16))
    rarity = 1 + np.where(np.isin(signs.kinds, UNBOUNDED), 0, moments.skews**2 / 2)
    return np.asarray(2 * moments.n_rows / (counted + moments.memories * rarity))


def _cycle_doubts(signs: Signs, spreads: Floats, by_records: Bools) -> Floats:
    """The factors by which departures from a cycle will be larger than those seen in the reference."""
    doubts = np.ones(len(signs))
    for sign, cycle in enumerate(signs.cycles, signs.index(Sign.OFF_CYCLE).start):
        if cycle is not None:
            # A profile fits the repeats that it came from better than the next, and its band hides some noise.
            hidden = 1.0 if by_records[0, sign] else min(np.sqrt(np.pi / 2) * cycle.misfit / spreads[0, sign], 1.6)
            doubts[sign] = max(np.sqrt(1 + 2 / (cycle.repeats - 1)), hidden)
    return doubts
