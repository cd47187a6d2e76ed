"""Which numeric columns carry no signal. No rule here depends on a column's unit or offset, but that for fillers."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from regimes.engine.sampling import spread_rows
from regimes.recording.options import option
from regimes.runtime.arrays import Floats

EMPTY, CONSTANT, COUNTER = "empty", "constant", "a counter"
TEXT, CLOCK, SECOND_CLOCK, ROW_NAMES = "text", "the clock", "a second clock", "row names"
EXCLUDED, NOT_CHOSEN = "excluded", "not chosen"
UNORDERED_TIMES, STATUS, RUN_NAMES = "times that go up and down", "a status with channels of its own", "run names"

_COUNTER_NAME = re.compile(
    r"(row|record|rec|index|idx|sample|seq|sequence|frame|packet|scan|line|id|no|nr|counter|#|unnamed: 0)"
    r"[ _.]?(id|no|nr|num|number|index|count|counter|#)?\.?",
    re.IGNORECASE,
)
FEWEST_COUNTED = 10
FILLER_ROWS = 2000
_LEAST_FILLER = 99


def screen(values: Floats, names: Sequence[str]) -> dict[str, str]:
    """The reason for each column that is empty, constant or a counter. Others are cleared by a small sample."""
    rows = spread_rows(len(values) - 1, 128)
    if not len(rows):
        return {name: EMPTY if np.isnan(value) else CONSTANT for name, value in zip(names, values[0], strict=True)}
    sample = values[rows]
    varies = np.fmax.reduce(sample) > np.fmin.reduce(sample)
    with np.errstate(over="ignore"):
        steps = values[rows + 1] - sample
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    one_way = np.maximum(rises, falls) > 0.75 * (~np.isnan(steps)).sum(axis=0)
    one_way |= np.array([is_named_counter(name) for name in names])
    suspects = np.flatnonzero(~varies | one_way).tolist()
    reasons = {names[column]: _reason(values[:, column], names[column], one_way[column]) for column in suspects}
    return {name: reason for name, reason in reasons.items() if reason}


def _reason(column: Floats, name: str, one_way: bool) -> str | None:
    low, high = float(np.fmin.reduce(column)), float(np.fmax.reduce(column))
    if not low < high:
        return CONSTANT if low == high else EMPTY
    with np.errstate(over="ignore", invalid="ignore"):
        return COUNTER if one_way and _is_counter(column, name, low, high) else None


def _is_counter(column: Floats, name: str, low: float, high: float) -> bool:
    """Whether it moves by one fixed step, and turns back only to wrap at a power of two, or is named as a counter."""
    steps = np.diff(column[~np.isnan(column)])
    step = float(np.median(steps[spread_rows(len(steps), 1001)]))
    named = is_named_counter(name)
    if step == 0 or (len(steps) < FEWEST_COUNTED and not named):
        return named and bool(steps.min() >= 0)
    rounding = 2 * float(np.finfo(column.dtype).eps) * max(-low, high)
    tolerance = min(max(rounding, 1e-6 * abs(step)), 0.25 * abs(step))
    mostly_regular = bool(np.mean(np.abs(steps - step) <= tolerance) >= 0.9)
    turns = np.abs(steps[steps * np.sign(step) < 0])
    if named:
        return mostly_regular or not len(turns)
    levels = np.round((high - low) / abs(step)) + 1
    wraps = levels >= 256 and np.log2(levels) % 1 == 0 and bool(np.all(turns > 0.9 * (high - low)))
    return mostly_regular and (not len(turns) or bool(wraps))


def is_named_counter(name: str) -> bool:
    return bool(_COUNTER_NAME.fullmatch(name))


def filler_notes(values: Floats, names: Sequence[str]) -> list[str]:
    """A note on values that recur at one end of a channel, far from all its others."""
    sample = values if len(values) <= FILLER_ROWS else values[spread_rows(len(values), FILLER_ROWS)]
    ends = [reduce(sample, initial=np.nan) for reduce in (np.fmin.reduce, np.fmax.reduce)]
    recurs = np.zeros(len(names), dtype=bool)
    for extreme in ends:
        large = np.flatnonzero(np.abs(extreme) >= _LEAST_FILLER)
        recurs[large] |= (sample[:, large] == extreme[large]).sum(axis=0) > 1
    suspects: dict[float, list[str]] = {}
    for name, column in compress(zip(names, sample.T, strict=True), recurs):
        levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(levels) < 6:
            continue
        with np.errstate(over="ignore"):
            for end, beside, far_end in ((0, 1, -2), (-1, -2, 1)):
                apart = abs(levels[end] - levels[beside]) > 3 * abs(levels[far_end] - levels[beside])
                if apart and counts[end] > 1 and abs(levels[end]) >= _LEAST_FILLER:
                    suspects.setdefault(float(levels[end]), []).append(name)
    found = listed([f"{value:.10g} in {listed(channels, most=3)}" for value, channels in suspects.items()], most=5)
    return [f"These may be fillers: {found}. Give those that mean 'missing' to {option('na_values')}."] if found else []


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, cut short if there are many."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
