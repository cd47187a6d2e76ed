"""Where each channel stands in its cycle, row by row, and how far it lies from what is usual there."""

from collections.abc import Sequence

import numpy as np

from regimes.alarms.cycles import Cycle
from regimes.runtime.arrays import Floats
from regimes.runtime.kernels import kernel

_LEAST_ROWS = 96
"""A shorter cycle is aligned on the average of several periods."""
_WORST_MISFIT = 3.0
"""Standard deviations. A row counts for no more when a cycle is aligned."""


class CycleTracker:
    """A cycle that the date does not fix is aligned again after each period, and is not judged before the first."""

    def __init__(self, cycles: Sequence[Cycle | None]) -> None:
        n_phases = max(len(cycle.profile) if cycle else 0 for cycle in cycles)
        self._facts = np.zeros((len(cycles), 4))
        self._courses = np.zeros((len(cycles), 3, n_phases))
        for channel, cycle in enumerate(cycles):
            if cycle is not None:
                self._facts[channel] = cycle.rows, cycle.seconds, len(cycle.profile), cycle.misfit
                self._courses[channel, :, : len(cycle.profile)] = cycle.profile, *cycle.band
        self.latest = np.zeros((len(cycles), n_phases))
        """Each channel's latest level at each phase."""
        self.alignments = np.zeros((len(cycles), 2))
        """Each channel's shift of phase, NaN while unknown, and the rows since it was aligned."""
        self.forget()

    def forget(self) -> None:
        """The next row follows a gap."""
        self.latest[:] = np.nan
        self.alignments[:] = np.nan, 0

    def align_with_reference(self) -> None:
        """The rows count from the reference's first, so the phases are known."""
        self.alignments[:, 0] = 0

    def departures(self, levels: Floats, first_row: int, stamps: Floats | None) -> Floats:
        """How far `levels` (rows × channels) lie outside each cycle's band; NaN where that cannot be told."""
        found = np.full(levels.shape, np.nan, dtype=np.float32)
        if self.latest.size:
            dates = np.zeros(0) if stamps is None else np.array(stamps, dtype=np.float64)
            _track(levels, first_row, dates, self._facts, self._courses, self.alignments, self.latest, found)
        return found


@kernel
def _track(
    levels: Floats,
    first_row: int,
    stamps: Floats,
    facts: Floats,
    courses: Floats,
    alignments: Floats,
    latest: Floats,
    departures: Floats,
) -> None:
    for c in range(levels.shape[1]):
        period, seconds, n_phases, misfit = facts[c, 0], facts[c, 1], int(facts[c, 2]), facts[c, 3]
        dated = seconds > 0 and stamps.size > 0
        fresh = min(2 * period / (period + _LEAST_ROWS), 1.0)
        for row in range(levels.shape[0] if n_phases else 0):
            turns = stamps[row] / seconds if dated else (first_row + row) / period
            phase, level = int(np.floor(turns * n_phases + 0.5)) % n_phases, levels[row, c]
            shift = 0.0 if dated else alignments[c, 0]
            if shift == shift and level == level:
                at = (phase + int(shift)) % n_phases
                departures[row, c] = level - min(max(level, courses[c, 1, at]), courses[c, 2, at])
            if not dated:
                earlier = latest[c, phase]
                latest[c, phase] = earlier + fresh * (level - earlier) if earlier == earlier else level
                alignments[c, 1] += 1
                if alignments[c, 1] >= max(period, _LEAST_ROWS):
                    alignments[c, 0] = _aligned(latest[c, :n_phases], courses[c, 0, :n_phases], shift, misfit)
                    alignments[c, 1] = 0


@kernel
def _aligned(latest: Floats, profile: Floats, shift: float, usual: float) -> float:
    """The shift of phase at which the latest period fits the profile. One that fits at no shift changes nothing."""
    n_phases, known = profile.size, shift == shift
    best = int(shift) % n_phases if known else 0
    now = _misfit(latest, profile, best)
    lost = not known or now > 2 * usual
    reach = n_phases // 2 if lost else max(n_phases // 100, 1)
    least = now
    for other in range(best - reach, best + reach + 1):
        misfit = _misfit(latest, profile, other % n_phases)
        if misfit < least:
            best, least = other % n_phases, misfit
    fits = least < (0.5 if lost else 0.95) * now and least < 2 * usual + 0.05
    return 1.0 * best if fits or (not known and least == least) else shift


@kernel
def _misfit(latest: Floats, profile: Floats, shift: int) -> float:
    total, count = 0.0, 0
    for phase in range(profile.size):
        at = phase + shift
        distance = abs(latest[phase] - profile[at - profile.size if at >= profile.size else at])
        if distance == distance:
            total, count = total + min(distance, _WORST_MISFIT), count + 1
    return total / count if count else np.nan
