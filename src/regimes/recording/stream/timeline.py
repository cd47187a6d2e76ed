"""The clock of a streamed recording, from the timings of its sections: as `analyse_clock`, without a row held.

A regular clock needs no second look. Only sections with a pause or a step back are read again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from regimes.recording.stream.runners import Runner
from regimes.recording.stream.sections import Decoder, Member, Section, n_rows_of, split
from regimes.recording.stream.survey import Timing
from regimes.recording.time import clock
from regimes.recording.time.steps import StepCensus
from regimes.recording.time.time_spec import read_time
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.progress import tracked

MERGED_PIECES = 8
"""Rows are sorted by time only if those out of order overlap within this many pieces' worth of rows."""
_MOST_SPLITS = 16


class Marks(NamedTuple):
    """Some steps of the clock: the row after each, its seconds, and the ticks on both sides."""

    rows: Ints
    steps: Floats
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True, eq=False)
class Timeline:
    rate: float | None
    gaps: Ints
    timings: Sequence[Timing]
    resets: Ints
    """The rows before which the clock is set back."""
    lifts: Floats
    """The seconds to add to the time after none, one, two, … of those, for it to keep rising."""
    repeats: bool
    notes: list[str]


class Ordering:
    """Sections and their timings, while they are being put in order."""

    def __init__(self, decoder: Decoder, runner: Runner, members: Sequence[Member], timings: Sequence[Timing]) -> None:
        self._decoder, self._runner, self._plan = decoder, runner, decoder.plan
        self._per_second = clock.ticks_a_second(self._plan.no_times)
        self.sections: list[Section] = [[member] for member in members]
        self._timings = list(timings)

    def settle(self) -> Timeline:
        notes = []
        self._join_seams()
        if self._census().runs_backward:
            self.sections = [[replace(member, backward=True)] for (member,) in reversed(self.sections)]
            self._timings = self._timed(self.sections)
            notes.append(clock.REVERSED_NOTE)
        census = self._census()
        marks = self._marks(census.longest_step())
        backs = marks.steps < 0
        summer_ends = clock.repeats_an_hour(marks.steps[backs], self._plan.times(marks.after[backs]), census)
        if census.n_back and not summer_ends.any() and self._sort(census.n_back, marks):
            notes.append(clock.sorted_note(census.n_back))
            census = self._census()
            marks = self._marks(census.longest_step())
            backs = marks.steps < 0
        rate = census.rate(marks.steps[~backs])
        notes += clock.stall_notes(self._plan.times(marks.before[backs]), census.n_repeats)
        lifts = np.append(0.0, np.cumsum(1 / (rate or np.inf) - marks.steps[backs]))
        return Timeline(rate, marks.rows, self._timings, marks.rows[backs], lifts, census.n_repeats > 0, notes)

    def _timed(self, sections: Sequence[Section]) -> list[Timing]:
        timings = self._runner.map(partial(_timing, self._decoder), sections)
        return list(tracked("Reading the clock", timings, len(sections)))

    def _seams(self) -> Floats:
        """The seconds from each section's last row to the next one's first."""
        ticks = [later.first - earlier.last for earlier, later in pairwise(self._timings)]
        return np.array(ticks, dtype=np.float64) / self._per_second

    def _census(self) -> StepCensus:
        seams = [StepCensus.of(seam) for seam in self._seams()[:, None]]
        following = (part for pair in zip(seams, self._timings[1:], strict=True) for part in (pair[0], pair[1].census))
        return StepCensus.joined([self._timings[0].census, *following])

    def _join_seams(self) -> None:
        """Each piece was read as if it came first. Carry over the wraps of the clock and the end of summer time."""
        spec = self._plan.spec
        assert spec is not None
        if not self._plan.no_times.dtype.is_temporal():
            against = self._seams() * (-1 if self._census().runs_backward else 1) < 0
            doubtful = np.flatnonzero(against).tolist()
            pairs = [self.sections[at] + self.sections[at + 1] for at in doubtful]
            wraps = np.zeros(len(self.sections))
            wraps[1:][against] = list(self._runner.map(partial(_wrap_between, self._decoder), pairs))
            shifts = np.cumsum(wraps) - np.cumsum(wraps).min()
            for at, shift in enumerate(shifts.tolist()):
                old = self._timings[at]
                ends = {end: getattr(old, end) + shift for end in ("first", "last", "low", "high")}
                self.sections[at], self._timings[at] = (
                    [replace(self.sections[at][0], shift=shift)],
                    replace(old, **ends),
                )
        elif spec.timezone:
            for at in range(1, len(self.sections)):
                if -3600 <= (self._timings[at].first - self._timings[at - 1].last) / self._per_second < 0:
                    turned = [replace(self.sections[at][0], turned=True)]
                    if (timing := self._timed([turned])[0]).first != self._timings[at].first:
                        self.sections[at], self._timings[at] = turned, timing

    def _starts(self) -> Ints:
        return np.cumsum([0, *map(n_rows_of, self.sections)])

    def _marks(self, longest: float) -> Marks:
        """The steps back, and those longer than `longest`."""
        starts = self._starts()
        odd = [at for at, timing in enumerate(self._timings) if timing.census.n_back or timing.census.longest > longest]
        inside = self._runner.map(partial(_marks_in, self._decoder, longest), [self.sections[at] for at in odd])
        found = [
            marks._replace(rows=marks.rows + starts[at])
            for at, marks in zip(odd, tracked("Finding gaps", inside, len(odd)), strict=True)
        ]
        seams = self._seams()
        at = np.flatnonzero((seams < 0) | (seams > longest))
        lasts, firsts = np.array([(timing.last, timing.first) for timing in self._timings]).T
        found.append(Marks(starts[at + 1], seams[at], lasts[at], firsts[at + 1]))
        joined = [np.concatenate(arrays) for arrays in zip(*found, strict=True)]
        order = np.argsort(joined[0])
        return Marks(*(array[order] for array in joined))

    def _sort(self, n_back: int, marks: Marks) -> bool:
        """Sort by time, if that mends the order and can be done a few pieces at a time."""
        most_rows = MERGED_PIECES * max(map(n_rows_of, self.sections))
        # A piece in which the clock jumps is split there, so that each part can find its own place.
        sections, timings = [], []
        for section, timing, ends in zip(self.sections, self._timings, pairwise(self._starts()), strict=True):
            cuts = marks.rows[slice(*np.searchsorted(marks.rows, [ends[0] + 1, ends[1]]))] - ends[0]
            parts = split(section[0], cuts.tolist()) if 0 < len(cuts) <= _MOST_SPLITS else [section]
            sections += parts
            timings += self._timed(parts) if len(parts) > 1 else [timing]
        groups: list[list[int]] = []
        high = -np.inf
        for at in sorted(range(len(sections)), key=lambda at: timings[at].low):
            if timings[at].low >= high:
                groups.append([])
            groups[-1].append(at)
            high = max(high, timings[at].high)
        mixed = {
            group[0]: [replace(sections[at][0], merged=True) for at in sorted(group)]
            for group in groups
            if len(group) > 1 or timings[group[0]].census.n_back
        }
        if any(n_rows_of(section) > most_rows for section in mixed.values()):
            return False
        breaks = sum(self._runner.map(self._decoder.breaks, list(mixed.values())))
        breaks += sum(min(later) != max(earlier) + 1 for earlier, later in pairwise(groups))
        if not clock.sorting_mends(breaks, n_back):
            return False
        mixed_timings = dict(zip(mixed, self._timed(list(mixed.values())), strict=True))
        self.sections = [mixed.get(group[0], sections[group[0]]) for group in groups]
        self._timings = [mixed_timings.get(group[0], timings[group[0]]) for group in groups]
        return True


def _timing(decoder: Decoder, section: Section) -> Timing:
    return Timing.of(decoder.plan, decoder.ticks(section))


def _marks_in(decoder: Decoder, longest: float, section: Section) -> Marks:
    ticks = decoder.ticks(section)
    steps = np.diff(ticks) / clock.ticks_a_second(decoder.plan.no_times)
    at = np.flatnonzero((steps < 0) | (steps > longest))
    return Marks(at + 1, steps[at], ticks[at], ticks[at + 1])


def _wrap_between(decoder: Decoder, members: list[Member]) -> float:
    """The seconds by which the second of two pieces is later, against the first, when they are read as one."""
    plan = decoder.plan
    assert plan.spec is not None
    frames = [plan.table(member.piece, ()).frame[: member.n_rows] for member in members]
    together = read_time(pl.concat(frames, how="vertical_relaxed"), plan.spec)
    apart = pl.concat([read_time(frame, plan.spec) for frame in frames])
    added = (together - apart).drop_nulls()
    return round(float(added[-1] - added[0]), 6)
