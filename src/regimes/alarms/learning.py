"""Learning a baseline from a reference period, and widening it by a stretch that the user accepts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regimes.alarms.attribution import source_weights
from regimes.alarms.baseline import Baseline, smoothing_rates
from regimes.alarms.calibration import PartTotals, calibrated
from regimes.alarms.charts import add_totals
from regimes.alarms.fitted_signs import fit_signs
from regimes.alarms.pieces import Calendar, pieces
from regimes.alarms.signs import DURATIONS, SignReader, Signs
from regimes.drift.composite import CompositeSource
from regimes.engine.passes import Chunk, map_runs
from regimes.engine.rows import Rows
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats, Ints

SPANS = np.array([1, 4, 16, 64, 256, 1024, 4096])
_PARTS = 32
_HELD_SIGNS = 1 << 22
_WEIGHED_RUNS, _WEIGHED_ROWS = 16, 1024


class Reference(NamedTuple):
    baseline: Baseline
    left_out: list[Span]
    """The stretches that were not normal themselves."""
    worth: Floats
    """How many independent rows the rest is worth, in each channel."""


def learn_baseline(
    recording: Rows, reference: Span, calendar: Calendar, composite: CompositeSource | None, false_alarm: float
) -> Reference:
    """Learn from the rows of `reference`. `false_alarm` is the chance of any alarm while nothing changes."""
    signs, in_reference, left_out = fit_signs(recording, reference, calendar)
    ends = [reference.start, *(end for span in left_out for end in span), reference.stop]
    kept = [Span(start, stop) for start, stop in zip(ends[::2], ends[1::2], strict=True) if stop > start]
    n_rows = sum(stop - start for start, stop in kept)
    tables = partial(_parts_of_signs, recording, kept, calendar, in_reference, reference.start)
    held = list(tables()) if n_rows * len(signs) <= _HELD_SIGNS else None
    means = _means(held or tables(), len(signs))
    spans = SPANS[n_rows >= 4 * SPANS]
    limits, worth = calibrated(_totals(held or tables(), means, spans), spans, signs, means, false_alarm)
    weights = _weights(recording, kept, composite)
    errors = weights.std(0) / np.sqrt(len(weights))
    return Reference(Baseline(recording.channels, signs, means, limits, weights.mean(0), errors), left_out, worth)


def accepting(baseline: Baseline, recording: Rows, stretch: Span, calendar: Calendar) -> Baseline:
    """`baseline` with limits so wide that rows like those of `stretch` raise no alarm, however long they last."""
    signs, limits = baseline.signs, baseline.limits
    tables = partial(_parts_of_signs, recording.select(baseline.channels), [stretch], calendar, signs, None)
    totals, own_means = _totals(tables(), baseline.means, limits.spans), _means(tables(), len(signs))
    seen = totals.counts[:, 0].sum(0)
    shifts = np.where(seen > 0, own_means - baseline.means, 0)
    # About its own mean the stretch may be noisier than the reference, and the limits grow in proportion.
    about_own = _totals(tables(), own_means, limits.spans)
    noise = np.sqrt(about_own.squares.sum(0) / np.maximum(seen, 1)) / limits.spreads
    noise = np.maximum.accumulate(np.maximum(noise, 1))
    moved = np.maximum(np.array([shifts, -shifts])[:, None], 0) + noise * limits.first
    first = np.maximum(moved, limits.margins * np.array([totals.highest.max(0), -totals.lowest.min(0)]))
    # A channel that was missing or frozen throughout may stay so.
    lasting = (
        np.isin(signs.kinds, DURATIONS) & (totals.highest[:, 0].max(0) + baseline.means >= 0.9 * seen) & (seen > 0)
    )
    first[..., lasting] = np.inf
    return replace(baseline, limits=replace(limits, first=first))


def _parts_of_signs(
    recording: Rows, spans: Sequence[Span], calendar: Calendar, signs: Signs, origin: int | None
) -> Iterator[tuple[int, Floats]]:
    """The signs of the rows in `spans`, in pieces that each lie in one of `_PARTS` equal parts, with its number.

    `origin` is the row from which the phases of cycles count, if they are known to.
    """
    cuts = np.arange(1, _PARTS) * sum(stop - start for start, stop in spans) // _PARTS
    reader, done = SignReader(signs), 0
    for span in spans:
        for piece in pieces(recording, span, calendar, "Learning the reference"):
            if piece.after_gap or piece.start == span.start:
                reader.forget()
                if origin is not None:
                    reader.cycles.align_with_reference()
            table = reader.read(piece.values, piece.start - (origin or 0), piece.stamps)
            first, last = np.searchsorted(cuts, [done, done + len(table) - 1], side="right")
            yield from enumerate(np.split(table, cuts[first:last] - done), int(first))
            done += len(table)


def _means(parts: Iterable[tuple[int, Floats]], n_signs: int) -> Floats:
    """Each sign's mean. The wildest parts are drawn in, so that a glitch does not move it."""
    sums, counts = np.zeros((2, _PARTS, n_signs))
    for part, table in parts:
        known = table == table
        sums[part] += table.sum(0, dtype=np.float64, where=known)
        counts[part] += known.sum(0)
    whole = sums.sum(0) / np.maximum(counts.sum(0), 1)
    by_part = np.where(counts > 0, sums / np.maximum(counts, 1), whole)
    low, high = np.sort(by_part, axis=0)[[2, -3]]
    return np.asarray((by_part.clip(2 * low - high, 2 * high - low) * counts).sum(0) / np.maximum(counts.sum(0), 1))


def _totals(parts: Iterable[tuple[int, Floats]], means: Floats, spans: Ints) -> PartTotals:
    totals = np.zeros((_PARTS, len(PartTotals._fields), len(spans), len(means)))
    averages = np.zeros(totals.shape[2:], dtype=np.float32)
    for part, table in parts:
        add_totals(table - means.astype(np.float32), smoothing_rates(spans), averages, totals[part])
    return PartTotals(*totals.swapaxes(0, 1))


def _weights(recording: Rows, spans: Sequence[Span], composite: CompositeSource | None) -> Floats:
    """The sources' weights in runs of rows spread over `spans`."""
    length = max(sum(stop - start for start, stop in spans) // _WEIGHED_RUNS, 1)
    runs = [
        np.array([first, min(first + min(length, _WEIGHED_ROWS), stop)])
        for start, stop in spans
        for first in range(start, max(stop - length, start) + 1, length)
    ]
    history = composite.features.history if composite else 0
    return np.array(list(map_runs(recording, runs, partial(_weigh, composite), history, "Learning the reference")))


def _weigh(composite: CompositeSource | None, values: Floats, chunk: Chunk) -> Floats:
    return source_weights(composite, values, int(chunk.edges[0]))
