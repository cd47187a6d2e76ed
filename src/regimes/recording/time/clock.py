"""The rules for a column of times: missing ones, repeated ones, and steps back."""

import numpy as np
import polars as pl

from regimes.recording.options import option
from regimes.recording.time.steps import StepCensus
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.errors import RegimesError

_TICKS = {"ms": 1e3, "us": 1e6, "ns": 1e9}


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
    if not is_local(after) or not 0 < np.count_nonzero(found) < 0.01 * census.n_steps + 2:
        return np.zeros(len(steps), dtype=bool)
    weekend_night = (after.dt.hour() <= 3) & (after.dt.weekday() == 7) & after.dt.month().is_in([3, 4, 10, 11])
    return np.asarray(found & weekend_night.to_numpy())


def spread_of_repeats(steps: Floats, rate: float, gaps: Ints) -> Floats:
    """The seconds to add to each row, so that rows which share a stamp spread out towards the next."""
    firsts = np.append(0, np.flatnonzero(steps) + 1)
    counts = np.diff(firsts, append=len(steps) + 1)
    spacing = np.append(steps[firsts[1:] - 1], np.inf) / counts
    open_ended = np.isin(firsts + counts, np.append(gaps, len(steps) + 1))
    spacing[open_ended] = np.minimum(spacing[open_ended], 1 / rate)
    return np.asarray((np.arange(len(steps) + 1) - np.repeat(firsts, counts)) * np.repeat(spacing, counts))


def stall_notes(before_resets: pl.Series, repeats: int) -> list[str]:
    """Notes on the times after which the clock is set back, and on the rows that repeat a time."""
    notes = []
    if len(before_resets):
        cure = f" If that is daylight saving, give {option('timezone')}." if is_local(before_resets) else ""
        notes.append(
            f"The clock is set back in {len(before_resets):,} place(s), first after {before_resets[0]}. "
            f"The rows keep their order, with a gap there.{cure}"
        )
    if repeats:
        notes.append(f"{repeats:,} row(s) repeat the time before them. All are kept.")
    return notes


def is_local(time: pl.Series) -> bool:
    return isinstance(time.dtype, pl.Datetime) and time.dtype.time_zone is None
