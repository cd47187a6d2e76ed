"""What a column of times says about its rows: their order, their rate and the pauses between them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regimes.recording.options import option
from regimes.recording.time.steps import StepCensus, rate_and_gaps
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.errors import RegimesError

REVERSED_NOTE = "The newest row comes first, so the rows are reversed."

_TICKS = {"ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True, eq=False)
class Clock:
    time: pl.Series
    """The user's times, in the recording's order."""
    order: Ints | None
    """The given row for each row of the recording; None if they are the same."""
    rate: float | None
    gaps: Ints
    elapsed: Floats | None
    """Rising seconds since the first row, where `time` repeats or turns back."""
    notes: tuple[str, ...]


def analyse_clock(time: pl.Series) -> Clock:
    """Put Datetime stamps or Float64 seconds in order, and find their rate and gaps."""
    notes: list[str] = []
    if missing := time.null_count():
        time = filled(time)
        notes.append(filled_note(missing))
    steps = steps_of(time)
    order = None
    resets: Ints = np.empty(0, dtype=np.int64)
    repeats = 0
    if len(steps) and steps.min() <= 0:
        census = StepCensus.of(steps)
        if census.runs_backward:
            order, time, steps = np.arange(len(time))[::-1].ravel(), time.reverse(), -steps[::-1]
            census = StepCensus.of(steps)
            notes.append(REVERSED_NOTE)
        stalls = np.flatnonzero(steps <= 0)
        resets = stalls[repeats_an_hour(steps[stalls], time.gather(stalls + 1), census)]
        if not len(resets) and census.n_back:
            by_time = np.argsort(time.to_physical().to_numpy(), kind="stable")
            if sorting_mends(int(np.count_nonzero(np.diff(by_time) != 1)), census.n_back):
                order, time = (by_time if order is None else order[by_time]).ravel(), time.gather(by_time)
                steps = steps_of(time)
                notes.append(sorted_note(census.n_back))
        resets = np.union1d(resets, np.flatnonzero(steps < 0))
        repeats = int(np.count_nonzero(steps == 0))
    rate, gaps = rate_and_gaps(steps)
    gaps = np.union1d(gaps, resets + 1)
    notes += stall_notes(time.gather(resets), repeats)
    elapsed = None
    if rate and (repeats or len(resets)):
        steps[resets] = 1 / rate
        elapsed = np.append(0.0, np.cumsum(steps)) + spread_of_repeats(steps, rate, gaps)
    return Clock(time, order, rate, gaps, elapsed, tuple(notes))


def steps_of(time: pl.Series) -> Floats:
    """The seconds from each row to the next."""
    with np.errstate(over="ignore"):
        return np.diff(time.to_physical().to_numpy()) / ticks_a_second(time)


def ticks_a_second(time: pl.Series) -> float:
    return _TICKS[time.dtype.time_unit] if isinstance(time.dtype, pl.Datetime) else 1.0


def filled(time: pl.Series) -> pl.Series:
    """The times, with each that is missing guessed from its neighbours."""
    known = np.flatnonzero(time.is_not_null().to_numpy())
    if len(known) < 2:
        raise RegimesError(f"{time.name!r} holds fewer than two times. Name another column with {option('time')}.")
    ticks = time.drop_nulls().to_physical().to_numpy()
    rows = np.arange(len(time))
    slope = np.median(np.diff(ticks) / np.diff(known))
    offsets = np.interp(rows, known, ticks - ticks[0]) + slope * (rows - np.clip(rows, known[0], known[-1]))
    guessed = ticks[0] + (np.round(offsets) if ticks.dtype.kind == "i" else offsets).astype(ticks.dtype)
    return time.fill_null(pl.Series(guessed).cast(time.dtype))


def repeats_an_hour(steps: Floats, after: pl.Series, census: StepCensus) -> Bools:
    """Which of these steps, to the times `after`, set a wall clock back as when daylight saving ends."""
    found = np.abs(steps + 3600 - census.usual) <= 0.5 * min(census.usual, 3600)
    if not _is_local(after) or not 0 < np.count_nonzero(found) < 0.01 * census.n_steps + 2:
        return np.zeros(len(steps), dtype=bool)
    weekend_night = (after.dt.hour() <= 3) & (after.dt.weekday() == 7) & after.dt.month().is_in([3, 4, 10, 11])
    return np.asarray(found & weekend_night.to_numpy())


def sorting_mends(breaks: int, n_back: int) -> bool:
    """Misplaced rows or blocks break the order in a few places each; a clock that restarts interleaves them."""
    return breaks <= 4 * n_back + 2


def spread_of_repeats(steps: Floats, rate: float, gaps: Ints) -> Floats:
    """The seconds to add to each row, so that rows which share a stamp spread out towards the next."""
    firsts = np.append(0, np.flatnonzero(steps) + 1)
    counts = np.diff(firsts, append=len(steps) + 1)
    spacing = np.append(steps[firsts[1:] - 1], np.inf) / counts
    open_ended = np.isin(firsts + counts, np.append(gaps, len(steps) + 1))
    spacing[open_ended] = np.minimum(spacing[open_ended], 1 / rate)
    return np.asarray((np.arange(len(steps) + 1) - np.repeat(firsts, counts)) * np.repeat(spacing, counts))


def filled_note(count: int) -> str:
    return f"{count:,} row(s) have no readable time, and get one from their neighbours."


def sorted_note(n_back: int) -> str:
    return f"The time steps back in {n_back:,} place(s), so the rows are sorted by time."


def stall_notes(before_resets: pl.Series, repeats: int) -> list[str]:
    """Notes on the times after which the clock is set back, and on the rows that repeat a time."""
    notes = []
    if len(before_resets):
        cure = f" If that is daylight saving, give {option('timezone')}." if _is_local(before_resets) else ""
        notes.append(
            f"The clock is set back in {len(before_resets):,} place(s), first after {before_resets[0]}. "
            f"The rows keep their order, with a gap there.{cure}"
        )
    if repeats:
        notes.append(f"{repeats:,} row(s) repeat the time before them. All are kept.")
    return notes


def _is_local(time: pl.Series) -> bool:
    return isinstance(time.dtype, pl.Datetime) and time.dtype.time_zone is None
