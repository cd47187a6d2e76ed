"""What a column of times says about its rows: their order, their rate and the pauses between them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regimes.recording.options import option
from regimes.recording.sampling import spread_rows
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

PAUSE = 5.0
"""A step longer than this many usual steps is a gap."""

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
        time = _filled(time)
        notes.append(f"{missing:,} row(s) have no readable time, and get one from their neighbours.")
    steps = steps_of(time)
    order: Ints | None = None
    resets = np.empty(0, dtype=np.int64)
    if len(steps) and steps.min() <= 0:
        if np.count_nonzero(steps < 0) > 3 * np.count_nonzero(steps > 0):
            order, time, steps = np.flip(np.arange(len(time))), time.reverse(), -steps[::-1]
            notes.append("The newest row comes first, so the rows are reversed.")
        resets = _repeated_hours(time, steps)
        if not len(resets) and (backs := np.count_nonzero(steps < 0)):
            by_time = np.argsort(time.to_physical().to_numpy(), kind="stable")
            # Misplaced rows or blocks break the order in a few places each; a clock that restarts interleaves them.
            if np.count_nonzero(np.diff(by_time) != 1) <= 4 * backs + 2:
                order, time = (by_time if order is None else order[by_time]), time.gather(by_time)
                steps = steps_of(time)
                notes.append(f"The time steps back in {backs:,} place(s), so the rows are sorted by time.")
        resets = np.union1d(resets, np.flatnonzero(steps < 0))
    if len(resets):
        cure = f" If that is daylight saving, give {option('timezone')}." if _is_local(time) else ""
        notes.append(
            f"The clock is set back in {len(resets):,} place(s), first after {time[int(resets[0])]}. "
            f"The rows keep their order, with a gap there.{cure}"
        )
    rate, gaps = rate_and_gaps(steps)
    gaps = np.union1d(gaps, resets + 1)
    if repeats := np.count_nonzero(steps == 0):
        notes.append(f"{repeats:,} row(s) repeat the time before them. All are kept.")
    elapsed = _rising_seconds(steps, rate, gaps) if rate and (repeats or len(resets)) else None
    return Clock(time, order, rate, gaps, elapsed, tuple(notes))


def steps_of(time: pl.Series) -> Floats:
    """The seconds from each row to the next."""
    return np.diff(time.to_physical().to_numpy()) / ticks_a_second(time)


def ticks_a_second(time: pl.Series) -> float:
    return _TICKS[time.dtype.time_unit] if isinstance(time.dtype, pl.Datetime) else 1.0


def rate_and_gaps(steps: Floats) -> tuple[float | None, Ints]:
    """The rows a second, and the first row after each pause, from the seconds between rows."""
    forward = steps if len(steps) and steps.min() > 0 else steps[steps > 0]
    if not len(forward):
        return None, np.empty(0, dtype=np.int64)
    sample = forward[spread_rows(len(forward), 20_001)]
    usual = float(np.quantile(sample, 0.5, method="lower"))
    regular = np.mean(np.abs(sample - usual) <= 0.25 * usual) >= 0.7
    longest = PAUSE * (usual if regular else max(usual, float(np.quantile(sample, 0.9, method="lower"))))
    pauses = np.flatnonzero(steps > longest * (1 + 1e-6))
    # Rows stamped on arrival come in packets: many short runs, with waits between them that are no pauses.
    if len(pauses) >= 8 and len(steps) / len(pauses) < (6 if regular else 100):
        longest = PAUSE * float(np.median(steps[pauses]))
        pauses = np.flatnonzero(steps > longest)
    seconds = float(forward.sum() - steps[pauses].sum())
    counted = float(np.count_nonzero(steps >= 0) - len(pauses))
    if len(forward) < len(steps) / 2:
        # Under coarse stamps the first and last tick of a stretch are only partly seen.
        rows_a_tick = np.diff(np.flatnonzero(steps > 0))
        counted = (len(forward) - len(pauses)) * float(rows_a_tick.mean()) if len(rows_a_tick) else counted
    period = seconds / counted if seconds > 0 else usual
    # A few lost or doubled rows do not change the rate of a steady clock.
    steady = sample[np.abs(sample - usual) <= 0.01 * usual]
    if len(steady) > 0.9 * len(sample) and abs(period / usual - 1) < 0.05:
        period = float(steady.mean())
    return _rate_of(period), pauses + 1


def _rate_of(period: float) -> float | None:
    """One over `period`, less the rounding error of the stamps."""
    if not 1e-15 < period < 1e15:
        return None
    if abs(float(f"{1 / period:.4g}") * period - 1) < 1e-6:
        return float(f"{1 / period:.4g}")
    return 1 / float(f"{period:.9g}")


def _filled(time: pl.Series) -> pl.Series:
    known = np.flatnonzero(time.is_not_null().to_numpy())
    if len(known) < 2:
        raise RegimesError(f"{time.name!r} holds fewer than two times. Name another column with {option('time')}.")
    ticks = time.drop_nulls().to_physical().to_numpy()
    rows = np.arange(len(time))
    slope = np.median(np.diff(ticks) / np.diff(known))
    offsets = np.interp(rows, known, ticks - ticks[0]) + slope * (rows - np.clip(rows, known[0], known[-1]))
    guessed = ticks[0] + (np.round(offsets) if ticks.dtype.kind == "i" else offsets).astype(ticks.dtype)
    return time.fill_null(pl.Series(guessed).cast(time.dtype))


def _is_local(time: pl.Series) -> bool:
    return isinstance(time.dtype, pl.Datetime) and time.dtype.time_zone is None


def _repeated_hours(time: pl.Series, steps: Floats) -> Ints:
    """The steps at which a wall clock goes back by an hour on a weekend night, as when daylight saving ends."""
    if not _is_local(time) or not (steps > 0).any():
        return np.empty(0, dtype=np.int64)
    usual = float(np.median(steps[steps > 0]))
    found = np.flatnonzero((steps <= 0) & (np.abs(steps + 3600 - usual) <= 0.5 * min(usual, 3600)))
    after = time.gather(found + 1).dt
    likely = (after.hour() <= 3) & (after.weekday() == 7) & after.month().is_in([3, 4, 10, 11])
    return found[likely.to_numpy()] if len(found) < 0.01 * len(steps) + 2 else found[:0]


def _rising_seconds(steps: Floats, rate: float, gaps: Ints) -> Floats:
    """Seconds since the first row, with rows that share a stamp spread out towards the next."""
    steps = steps.copy()
    steps[gaps - 1] = np.where(steps[gaps - 1] > 0, steps[gaps - 1], 1 / rate)
    seconds = np.append(0.0, np.cumsum(steps))
    firsts = np.append(0, np.flatnonzero(steps) + 1)
    counts = np.diff(firsts, append=len(seconds))
    spacing = np.append(np.diff(seconds[firsts]), np.inf) / counts
    open_ended = np.isin(firsts + counts, np.append(gaps, len(seconds)))
    spacing[open_ended] = np.minimum(spacing[open_ended], 1 / rate)
    return np.asarray(seconds + (np.arange(len(seconds)) - np.repeat(firsts, counts)) * np.repeat(spacing, counts))
