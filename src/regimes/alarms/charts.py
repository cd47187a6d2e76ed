"""The control charts: exponential averages of every sign over several spans, each between two bars.

A bar starts at the chart's limit. It stays a margin beyond the chart's record, so that what has been seen often stops
ringing, and beyond a standing trouble, so that only a new or much worse one rings on top of it.
"""

from typing import NamedTuple, Self

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

FINE_ROWS, COARSE_BLOCKS, BLOCK_ROWS = 256, 256, 32
"""The signs of the latest `FINE_ROWS` rows are kept, and their sums in the latest blocks."""
SETTLING = 64
"""For so many rows after an alarm, whatever crosses a bar belongs to it."""
# The columns of the table of symptoms.
ALARM, SIGN, SIDE, SPAN, FLOOR, CALM, REACH, NEEDED, EVIDENCE, CALM_SINCE, PEAK, ON_TOP, TWO_SIDED, N_COLUMNS = range(
    14
)

_LEAST_INTERVAL = 16
_RECORD_HALF_LIFE = 20_000.0
_TROUBLE_HALF_LIFE = 200.0
_FALLEN = 0.9
_MOST_HABITUATION = 2.0
_YOUNG_MARGIN, _YOUNG_MARGIN_BY_RECORDS, _YOUTH = 1.0, 0.25, 256.0
"""A young trouble has not shown its extremes yet, so the margin beyond it starts larger by this much."""
_MUCH_WORSE = 1.35
"""Added to the margin: the factor by which a standing trouble may grow, however slowly, before it rings again."""
_TINY = np.float32(1e-20)
"""Keeps the average of a constant sign away from the subnormal numbers, which slow a processor down."""


class ChartState(NamedTuple):
    """All that the charts remember. Unless said otherwise, an array is sides × spans × signs."""

    averages: Floats
    """Spans × signs, less the signs' means."""
    bars: Floats
    current: Floats
    """The peak in the present interval. Peaks reach a bar an interval late, so that it cannot outrun a rise."""
    previous: Floats
    records: Floats
    trouble: Floats
    """The peak of the standing trouble, or what is left of the last."""
    announced: Floats
    """That peak when an alarm last rang."""
    standing: Bools
    """For each channel and for the joint signs: whether an alarm stands there."""
    rang: Ints
    """For each of those: the count of rows when an alarm last rang there."""
    fine: Floats
    coarse: Floats

    @classmethod
    def at_rest(cls, baseline: Baseline) -> Self:
        bars, n_signs, n_groups = baseline.limits.after(0), len(baseline.signs), len(baseline.channels) + 1
        return cls(
            averages=np.zeros_like(bars[0]),
            bars=bars,
            current=np.zeros_like(bars),
            previous=np.zeros_like(bars),
            records=np.zeros_like(bars),
            trouble=np.zeros_like(bars),
            announced=np.zeros_like(bars),
            standing=np.zeros(n_groups, dtype=bool),
            rang=np.zeros(n_groups, dtype=np.int64),
            fine=np.zeros((FINE_ROWS, n_signs), dtype=np.float32),
            coarse=np.zeros((COARSE_BLOCKS, n_signs), dtype=np.float32),
        )


class ChartRules(NamedTuple):
    """What the kernels need of a baseline."""

    rates: Floats
    intervals: Ints
    """For each span: the rows between two updates of its bars."""
    owners: Ints
    limits: Floats
    creep: Floats
    by_records: Bools
    margins: Floats
    steps: Ints
    """For a sign whose noise grows with its channel's steps: the sign of those. Else -1."""
    means: Floats


def intervals_of(spans: Ints) -> Ints:
    return np.maximum(spans, _LEAST_INTERVAL).astype(np.int64)


def absorb(state: ChartState, rules: ChartRules, crossed: Bools, departures: Floats) -> None:
    """Count the charts that have `crossed` their bars as part of the standing trouble."""
    state.trouble[crossed] = state.announced[crossed] = departures[crossed]
    state.bars[crossed] = ((rules.margins + _YOUNG_MARGIN) * departures)[crossed]


def recover(state: ChartState, rules: ChartRules, signs: Bools) -> None:
    """Restart the charts of `signs`, whose trouble is over. It raises their records only part of the way to its peak,
    so that it rings if it comes again, until it has become a habit."""
    peaks = np.maximum(state.trouble, np.maximum(state.current, state.previous))[..., signs]
    bases = np.maximum(np.minimum(rules.limits, 1e30) / rules.margins, state.records)[..., signs]
    raised = np.minimum(peaks, bases * np.minimum(np.sqrt(peaks / bases), _MOST_HABITUATION))
    state.records[..., signs] = np.maximum(state.records[..., signs], raised)
    state.trouble[..., signs] = peaks
    state.averages[:, signs] = state.current[..., signs] = state.previous[..., signs] = 0


def latest_sums(state: ChartState, n_rows: int, signs: int | slice) -> tuple[Ints, Floats]:
    """Rising lengths of stretches that end at the latest of `n_rows` rows, and the sums of `signs` over each."""
    fine = np.arange(1, min(n_rows, FINE_ROWS) + 1)
    blocks = (n_rows - 1) // BLOCK_ROWS - np.arange(min((n_rows - 1) // BLOCK_ROWS + 1, COARSE_BLOCKS))
    coarse = n_rows - blocks * BLOCK_ROWS
    by_row = state.fine[(n_rows - fine) % FINE_ROWS, signs].cumsum(0, dtype=np.float64)
    by_block = state.coarse[blocks % COARSE_BLOCKS, signs].cumsum(0, dtype=np.float64)
    return np.append(fine, coarse[coarse > FINE_ROWS]), np.concatenate([by_row, by_block[coarse > FINE_ROWS]])


@kernel
def add_totals(departures: Floats, rates: Floats, averages: Floats, totals: Floats) -> None:
    """Move `averages` (spans × signs) on, and add to `totals`: counts, squares, cubes, the highest and the lowest."""
    for k in range(rates.size):
        average, rate = averages[k], rates[k]
        counts, squares, cubes, highest, lowest = totals[0, k], totals[1, k], totals[2, k], totals[3, k], totals[4, k]
        for row in range(departures.shape[0]):
            latest = departures[row]
            for s in range(latest.size):
                known = latest[s] == latest[s]
                now = (1 - rate) * average[s] + rate * latest[s] + _TINY if known else average[s]
                average[s] = now
                wide = np.float64(now) if known else 0.0
                counts[s] += known
                squares[s] += wide * wide
                cubes[s] += wide * wide * wide
                highest[s], lowest[s] = max(highest[s], wide), min(lowest[s], wide)


@kernel
def advance(departures: Floats, n_rows: int, rules: ChartRules, state: ChartState, symptoms: Floats) -> int:
    """Take rows, the first of which is number `n_rows`, until a chart crosses its bar or a symptom is over.

    Returns how many were taken. A sign that is NaN leaves its averages as they are.
    """
    (n_spans, n_signs), intervals, fine, coarse = state.averages.shape, rules.intervals, state.fine, state.coarse
    averages = state.averages.ravel()
    highest, deepest = state.current[0].ravel(), state.current[1].ravel()
    above, below = state.bars[0].ravel(), state.bars[1].ravel()
    for row in range(departures.shape[0]):
        now, signs = n_rows + row, departures[row]
        kept, block = fine[now % FINE_ROWS], coarse[now // BLOCK_ROWS % COARSE_BLOCKS]
        if now % BLOCK_ROWS == 0:
            block[:] = 0
        for s in range(n_signs):
            kept[s] = signs[s] if signs[s] == signs[s] else np.float32(0)
            block[s] += kept[s]
        for k in range(n_spans):
            if now % _LEAST_INTERVAL == 0 and now % intervals[k] == 0:
                _update_bars(k, now, rules, state)
            _average(averages[k * n_signs : (k + 1) * n_signs], signs, rules.rates[k])
        due = _crosses(averages, highest, deepest, above, below)
        for at in range(symptoms.shape[0]):
            s, direction = int(symptoms[at, SIGN]), 1 - 2 * symptoms[at, SIDE]
            size = symptoms[at, ON_TOP] * direction * averages[int(symptoms[at, SPAN]) * n_signs + s]
            symptoms[at, PEAK] = max(symptoms[at, PEAK], size)
            # A cumulative sum test for the return to the floor.
            excess, reach = direction * signs[s] - symptoms[at, FLOOR], symptoms[at, REACH]
            if excess < -reach and symptoms[at, TWO_SIDED]:
                excess = reach
            if excess == excess:
                symptoms[at, EVIDENCE] += 1 - min(max(excess, -reach), reach) / symptoms[at, CALM]
                if symptoms[at, EVIDENCE] <= 0:
                    symptoms[at, EVIDENCE], symptoms[at, CALM_SINCE] = 0, now + 1
                due |= symptoms[at, EVIDENCE] > symptoms[at, NEEDED]
        if due:
            return row + 1
    return int(departures.shape[0])


@kernel
def _average(averages: Floats, signs: Floats, rate: float) -> None:
    for s in range(signs.size):
        latest = signs[s] if signs[s] == signs[s] else averages[s]
        averages[s] += rate * (latest - averages[s]) + _TINY


@kernel
def _crosses(averages: Floats, highest: Floats, deepest: Floats, above: Floats, below: Floats) -> bool:
    """Note the charts' peaks, and tell whether any is beyond its bar. Only separate loops run in vector registers."""
    for chart in range(averages.size):
        highest[chart] = np.fmax(highest[chart], averages[chart])
    for chart in range(averages.size):
        deepest[chart] = np.fmax(deepest[chart], -averages[chart])
    n_crossed = 0
    for chart in range(averages.size):
        n_crossed += (averages[chart] > above[chart]) | (-averages[chart] > below[chart])
    return n_crossed > 0


@kernel
def _update_bars(k: int, now: int, rules: ChartRules, state: ChartState) -> None:
    interval, margins, owners, limits, steps = (
        rules.intervals[k],
        rules.margins,
        rules.owners,
        rules.limits,
        rules.steps,
    )
    averages, bars, currents, previouses, records, troubles, announced, standing, rang = state[:9]
    slow, fast = 0.5 ** (interval / _RECORD_HALF_LIFE), 0.5 ** (interval / _TROUBLE_HALF_LIFE)
    for side in range(2):
        for s in range(owners.size):
            current, previous, limit = currents[side, k, s], previouses[side, k, s], limits[side, k, s]
            currents[side, k, s], previouses[side, k, s] = 0, current
            if limit == np.inf:
                continue
            record, trouble, told = slow * records[side, k, s], troubles[side, k, s], announced[side, k, s]
            margin = margins[s]
            if standing[owners[s]]:
                age, by_records = now - rang[owners[s]], rules.by_records[k, s]
                trouble = max(slow * trouble, previous)
                if age < SETTLING + 2 * interval:
                    trouble = told = max(trouble, current)
                if steps[s] >= 0 and not by_records and rules.means[steps[s]] > 0:
                    limit *= max(1 + averages[min(3, len(averages) - 1), steps[s]] / rules.means[steps[s]], 1)
                young = (_YOUNG_MARGIN_BY_RECORDS if by_records else _YOUNG_MARGIN) / (1 + age / _YOUTH)
                bar = min((margin + young) * trouble, (margin + _MUCH_WORSE) * max(told, limit))
            else:
                trouble = told = fast * trouble if trouble > 1e-9 else 0.0
                bar = margin * trouble
                passing = current < _FALLEN * previous and previous < max(limit, margin * record)
                if passing or margin * previous < limit * rules.creep[k, s]:
                    record = max(record, previous)
            records[side, k, s], troubles[side, k, s], announced[side, k, s] = record, trouble, told
            bars[side, k, s] = max(limit, bar, margin * record)
