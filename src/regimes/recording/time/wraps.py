"""Clocks that come round again: counters that wrap, and the hour that the end of summer time repeats."""

import numpy as np
import polars as pl


def unwrapped(ticks: pl.Series, cycle: float | None) -> pl.Series:
    """Ticks that run on where the clock wraps: after `cycle`, or at a round limit that leaves the step as usual."""
    if ticks.is_sorted():
        return ticks
    values = ticks.fill_null(strategy="forward").fill_null(strategy="backward").to_numpy()
    steps = np.diff(values)
    direction = 1 if np.count_nonzero(steps > 0) >= np.count_nonzero(steps < 0) else -1
    steps = steps * direction
    if not (steps > 0).any() or not (steps < 0).any():
        return ticks
    usual, top = np.median(steps[steps > 0]), max(float(values.max()), 1.0)
    turns = np.zeros(len(values))
    if cycle is None:
        cycles = (2.0 ** np.ceil(np.log2(top + 1)), 60.0, 3600.0, 86400.0, 86400e3, 604800.0)
    else:
        cycles = (cycle, cycle / 2)  # type: ignore[assignment]
    for limit in cycles:
        after = steps + limit
        wraps = (steps < 0) & (after > 0) & (after <= (limit / 2 if limit == cycle else min(3 * usual, limit / 4)))
        # Rows in no order also step far back, but they do so all the time.
        if np.count_nonzero(wraps) < 0.15 * len(steps) + 1:
            turns[1:][wraps & (turns[1:] == 0)] = limit
    added = np.cumsum(turns) * direction
    return ticks + pl.Series(added - added.min())


def in_zone(time: pl.Series, zone: str | None, turned: bool) -> pl.Series:
    """Stamps in `zone`. With `turned`, the rows start in the second pass of the hour that comes twice."""
    if zone is None or not isinstance(time.dtype, pl.Datetime):
        return time
    if time.dtype.time_zone:
        return time.dt.convert_time_zone(zone)
    early, late = (
        time.dt.replace_time_zone(zone, ambiguous=side, non_existent="null") for side in ("earliest", "latest")
    )
    # Within the hour that comes twice, the rows after the clock turns are in its second pass.
    twice = (early != late).arg_true().to_numpy()
    ticks = time.gather(twice).to_physical().to_numpy()
    moves = np.diff(time.head(1000).drop_nulls().to_physical().to_numpy())
    newest_first = np.count_nonzero(moves < 0) > 1 + np.count_nonzero(moves > 0)
    for night in np.split(twice, np.flatnonzero(np.diff(twice) > 1) + 1):
        night = night[::-1] if newest_first else night
        steps = np.diff(ticks[np.searchsorted(twice, night)])
        if turned and len(night) and night[0] == 0:
            early = early.scatter(night, late.gather(night))
        elif len(steps) and (steps.min() < 0 or (len(steps) == 1 and steps[0] == 0)):
            second_pass = np.sort(night[steps.argmin() + 1 :])
            early = early.scatter(second_pass, late.gather(second_pass))
    return early
