"""The order of a recording's rows, its rate and its gaps, from the timings of its pieces.

A regular clock needs no second look. Only sections with a long step or a step back are read again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regimes.engine.sampling import spread_rows
from regimes.recording.stream.runners import Runner
from regimes.recording.stream.sections import PlacedPiece, SectionDecoder, StreamSection
from regimes.recording.stream.survey import Timing
from regimes.recording.time import clock
from regimes.recording.time.steps import NEARLY, StepCensus, pauses_among
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.progress import tracked

_SAMPLED_TICKS = 64


class OddSteps(NamedTuple):
    """Some steps of the clock: the row after each, its seconds, and the ticks on both sides."""

    rows: Ints
    steps: Floats
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True, eq=False)
class Timeline:
    sections: Sequence[StreamSection]
    timings: Sequence[Timing]
    rate: float | None
    gaps: Ints
    resets: Ints
    """The rows before which the clock is set back."""
    lifts: Floats
    """The seconds to add to the time after none, one, two, … of those, for it to keep rising."""
    repeats: bool
    notes: list[str]

    @property
    def stalls(self) -> bool:
        """Whether times repeat or turn back, so that the elapsed time is more than a difference of two."""
        return bool(self.rate and (self.repeats or len(self.resets)))

    def elapsed(self, rows: Ints, ticks: np.ndarray, ticks_a_second: float) -> Floats:
        """Rising seconds since the first row at these rising `rows`, which include all that share a time with them."""
        assert self.rate is not None
        seconds = (ticks - self.timings[0].first) / ticks_a_second
        if len(self.resets):
            seconds += self.lifts[np.searchsorted(self.resets, rows, "right")]
        if self.repeats and len(rows):
            steps = np.where(np.isin(rows[1:], self.resets), 1 / self.rate, np.diff(ticks) / ticks_a_second)
            seconds += clock.spread_of_repeats(steps, self.rate, np.flatnonzero(np.isin(rows, self.gaps)))
        return np.asarray(seconds)


class Ordering:
    """Sections and their timings, while they are being put in order."""

    def __init__(
        self, decoder: SectionDecoder, runner: Runner, pieces: Sequence[PlacedPiece], timings: Sequence[Timing]
    ) -> None:
        self._decoder, self._runner, self._plan = decoder, runner, decoder.plan
        self._per_second = clock.ticks_a_second(self._plan.no_times)
        self._sections, self._timings = [StreamSection.of(placed) for placed in pieces], list(timings)

    def settle(self) -> Timeline:
        notes = []
        if (census := self.census()).runs_backward:
            self._sections = [
                StreamSection.of(replace(each.pieces[0], backward=True)) for each in reversed(self._sections)
            ]
            self._timings = self._timed(self._sections)
            census = self.census()
            notes.append("The newest row comes first, so the rows are reversed.")
        odd = self._odd_steps(census)
        summer_ends = np.zeros(len(odd.rows), dtype=bool)
        if (stalls := odd.steps <= 0).any():
            summer_ends[stalls] = clock.repeats_an_hour(odd.steps[stalls], self._plan.times(odd.after[stalls]), census)
        if census.n_back and not summer_ends.any() and self._sort(census.n_back):
            notes.append(f"The time steps back in {census.n_back:,} place(s), so the rows are sorted by time.")
            census = self.census()
            odd = self._odd_steps(census)
            summer_ends = np.zeros(len(odd.rows), dtype=bool)
        resets, long = (odd.steps < 0) | summer_ends, odd.steps > 0
        pauses, apart = pauses_among(odd.rows[long], odd.steps[long], census.longest_step)
        rate = census.rate(odd.steps[long][apart])
        if rate and (slow := apart & ~pauses).any():
            notes.append(
                f"The rate drops for {np.count_nonzero(slow):,} rows, first at row {odd.rows[long][slow][0]:,}, to one "
                f"every {np.median(odd.steps[long][slow]):.4g} s. A length given as a duration counts the faster rows."
            )
        if resets.any() or census.n_repeats:
            notes += clock.stall_notes(self._plan.times(odd.before[resets]), census.n_repeats)
        gaps = np.union1d(odd.rows[resets], odd.rows[long][pauses])
        lifts = np.append(0.0, np.cumsum(1 / (rate or np.inf) - odd.steps[resets]))
        return Timeline(self._sections, self._timings, rate, gaps, odd.rows[resets], lifts, census.n_repeats > 0, notes)

    def census(self) -> StepCensus:
        """Of all the steps, within the sections and between them."""
        if len(self._timings) == 1:
            return self._timings[0].census
        seams = [StepCensus.of(seam) for seam in self._seams()[:, None]]
        following = (part for pair in zip(seams, self._timings[1:], strict=True) for part in (pair[0], pair[1].census))
        return StepCensus.joined([self._timings[0].census, *following])

    def _timed(self, sections: Sequence[StreamSection]) -> list[Timing]:
        timings = self._runner.map(partial(_timing, self._decoder), sections)
        return list(tracked("Reading the clock", timings, len(sections)))

    def _seams(self) -> Floats:
        """The seconds from each section's last row to the next one's first."""
        ticks = [later.first - earlier.last for earlier, later in pairwise(self._timings)]
        return np.array(ticks, dtype=np.float64) / self._per_second

    def _odd_steps(self, census: StepCensus) -> OddSteps:
        """The steps back and the long ones. In hourly rows, a repeated time is a step back by an hour."""
        hourly = census.n_repeats > 0 and 2400 <= census.usual <= 5400
        plain = np.nextafter(0, 1) if hourly else 0.0, NEARLY * census.longest_step
        starts = np.cumsum([0, *(section.n_rows for section in self._sections)])
        odd = [
            at
            for at, timing in enumerate(self._timings)
            if timing.census.n_back or timing.census.longest > plain[1] or (hourly and timing.census.n_repeats)
        ]
        inside = self._runner.map(partial(_odd_steps_in, self._decoder, plain), [self._sections[at] for at in odd])
        found = [
            steps._replace(rows=steps.rows + starts[at])
            for at, steps in zip(odd, tracked("Finding gaps", inside, len(odd)), strict=True)
        ]
        seams = self._seams()
        at = np.flatnonzero((seams < plain[0]) | (seams > plain[1]))
        lasts, firsts = np.array([(timing.last, timing.first) for timing in self._timings]).T
        found.append(OddSteps(starts[at + 1], seams[at], lasts[at], firsts[at + 1]))
        joined = [np.concatenate(arrays) for arrays in zip(*found, strict=True)]
        order = np.argsort(joined[0], kind="stable")
        return OddSteps(*(array[order] for array in joined))

    def _sort(self, n_back: int) -> bool:
        """Sort by time if that mends the order.

        Misplaced rows or blocks break the order in a few places each, whereas a clock that restarts interleaves them.
        """
        groups: list[list[int]] = []
        high = -np.inf
        for at in sorted(range(len(self._sections)), key=lambda at: self._timings[at].low):
            if self._timings[at].low >= high:
                groups.append([])
            groups[-1].append(at)
            high = max(high, self._timings[at].high)
        sections = [section for group in groups for section in self._merged(sorted(group))]
        counts = np.cumsum([0, *(section.n_rows for section in self._sections)]).tolist()
        starts = {section.pieces[0].index: start for section, start in zip(self._sections, counts, strict=False)}
        breaks, following = 0, None
        for first, inside, last in self._runner.map(partial(_breaks_in, self._decoder, starts), sections):
            breaks, following = breaks + inside + (following not in (None, first)), last + 1
            if breaks > 4 * n_back + 2:
                return False
        known = dict(zip(self._sections, self._timings, strict=True))
        changed = [section for section in sections if section not in known]
        known |= zip(changed, self._timed(changed), strict=True)
        self._sections, self._timings = sections, [known[section] for section in sections]
        return True

    def _merged(self, group: list[int]) -> list[StreamSection]:
        """Sections that overlap in time, as windows of time that are each about as large as one of them."""
        sections = [self._sections[at] for at in group]
        pieces = [section.pieces[0] for section in sections]
        if len(group) == 1:
            return [replace(sections[0], window=(None, None)) if self._timings[group[0]].census.n_back else sections[0]]
        sizes = [placed.n_rows for placed in pieces]
        samples = list(self._runner.map(partial(_sampled_ticks, self._decoder), pieces))
        weights = np.repeat([size / len(each) for size, each in zip(sizes, samples, strict=True)], [*map(len, samples)])
        shares = np.arange(max(sizes), sum(sizes), max(sizes)) / sum(sizes)
        cuts = np.unique(np.quantile(np.concatenate(samples), shares, weights=weights, method="inverted_cdf"))
        counts = np.array(list(self._runner.map(partial(_rows_between, self._decoder, cuts), pieces))).T
        return [
            StreamSection([pieces[at] for at in np.flatnonzero(own)], int(own.sum()), window)
            for own, window in zip(counts, pairwise([None, *cuts.tolist(), None]), strict=True)
            if own.any()
        ]


def _timing(decoder: SectionDecoder, section: StreamSection) -> Timing:
    return Timing.of(decoder.plan, decoder.ticks(section))


def _odd_steps_in(decoder: SectionDecoder, plain: tuple[float, float], section: StreamSection) -> OddSteps:
    ticks = decoder.ticks(section)
    with np.errstate(over="ignore"):
        steps = np.diff(ticks) / clock.ticks_a_second(decoder.plan.no_times)
    at = np.flatnonzero((steps < plain[0]) | (steps > plain[1]))
    return OddSteps(at + 1, steps[at], ticks[at], ticks[at + 1])


def _sampled_ticks(decoder: SectionDecoder, placed: PlacedPiece) -> np.ndarray:
    return decoder.ticks_of(placed)[spread_rows(placed.n_rows, _SAMPLED_TICKS)]


def _rows_between(decoder: SectionDecoder, cuts: np.ndarray, placed: PlacedPiece) -> Ints:
    return np.bincount(np.searchsorted(cuts, decoder.ticks_of(placed), "right"), minlength=len(cuts) + 1)


def _breaks_in(decoder: SectionDecoder, starts: dict[int, int], section: StreamSection) -> tuple[int, int, int]:
    """Where a section's first row stood before sorting, in how many places it departs from that order, and its last."""
    if section.window is None:
        return (first := starts[section.pieces[0].index]), 0, first + section.n_rows - 1
    picks, order, _ = decoder.order(section)
    own = zip(section.pieces, picks, strict=True)
    places = [starts[each.index] + (each.n_rows - 1 - rows if each.backward else rows) for each, rows in own]
    earlier = np.concatenate(places)[order]
    return int(earlier[0]), int(np.count_nonzero(np.diff(earlier) != 1)), int(earlier[-1])
