"""One clock from those of the pieces, each of which was read as if it came first."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from regimes.recording.stream.plan import start_time
from regimes.recording.stream.runners import Runner
from regimes.recording.stream.sections import PlacedPiece, SectionDecoder
from regimes.recording.stream.survey import Surveyed, Timing
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.steps import StepCensus
from regimes.recording.time.time_spec import read_time
from regimes.runtime.errors import RegimesError


def on_one_clock(surveyed: Surveyed, runner: Runner) -> tuple[list[PlacedPiece], list[Timing]]:
    """The pieces and their timings, with wraps and the end of summer time carried over, and times for those without."""
    decoder, plan = surveyed.decoder, surveyed.decoder.plan
    pieces, timings = list(surveyed.pieces), [found.timing for found in surveyed.summaries]
    timed = {at: timing for at, timing in enumerate(timings) if timing}
    if plan.stated_start:
        pieces = _from_stated_starts(surveyed)
    elif not timed:
        raise RegimesError(f"{plan.no_times.name!r} holds too few times. Name another column with --time.")
    elif len(pieces) > 1:
        carry = _carry_summer_time if plan.no_times.dtype.is_temporal() else _carry_wraps
        carry(decoder, runner, pieces, timed)
        _fill_between(pieces, timed, ticks_a_second(plan.no_times))
    return pieces, [timed.get(at) or _timing(decoder, placed) for at, placed in enumerate(pieces)]


def _from_stated_starts(surveyed: Surveyed) -> list[PlacedPiece]:
    """Each file runs on from its own start, or else from the file before it."""
    plan, pieces, origin, row = surveyed.decoder.plan, list[PlacedPiece](), 0, 0
    step = ticks_a_second(plan.no_times) / (plan.options.rate or plan.stated_rate or 1)
    for placed, found in zip(surveyed.pieces, surveyed.summaries, strict=True):
        if start := (placed.first and found.start) or (not pieces and plan.stated_start):
            origin, row = start_time(start, plan.options.timezone).to_physical()[0] or 0, 0
        pieces.append(replace(placed, grid=(origin, row * step, step)))
        row += placed.n_rows
    return pieces


def _carry_wraps(decoder: SectionDecoder, runner: Runner, pieces: list[PlacedPiece], timed: dict[int, Timing]) -> None:
    places, timings = list(timed), list(timed.values())
    direction = -1 if StepCensus.joined([timing.census for timing in timings]).runs_backward else 1
    doubtful = [at for at in range(1, len(places)) if (timings[at].first - timings[at - 1].last) * direction < 0]
    pairs = [[pieces[places[at - 1]], pieces[places[at]]] for at in doubtful]
    wraps = np.zeros(len(places))
    wraps[doubtful] = list(runner.map(partial(_wrap_between, decoder), pairs))
    for at, shift in zip(places, (np.cumsum(wraps) - np.cumsum(wraps).min()).tolist(), strict=True):
        ends = {end: getattr(timed[at], end) + shift for end in ("first", "last", "low", "high")}
        pieces[at], timed[at] = replace(pieces[at], shift=shift), replace(timed[at], **ends)


def _carry_summer_time(
    decoder: SectionDecoder, runner: Runner, pieces: list[PlacedPiece], timed: dict[int, Timing]
) -> None:
    spec, hour = decoder.plan.spec, 3600 * ticks_a_second(decoder.plan.no_times)
    for before, at in zip(timed, list(timed)[1:], strict=False):
        if spec and (spec.timezone or spec.stated_zone) and -hour <= timed[at].first - timed[before].last < 0:
            turned = replace(pieces[at], turned=True)
            if (timing := next(runner.map(partial(_timing, decoder), [turned]))).first != timed[at].first:
                pieces[at], timed[at] = turned, timing


def _fill_between(pieces: list[PlacedPiece], timed: dict[int, Timing], ticks_in_second: float) -> None:
    """Spread the rows of pieces without times evenly between their neighbours' times, or go on at the usual step."""
    starts, places = np.cumsum([0, *(placed.n_rows for placed in pieces)]).tolist(), np.array(list(timed))
    usual = np.nan_to_num(StepCensus.joined([timing.census for timing in timed.values()]).usual) * ticks_in_second
    for at in set(range(len(pieces))) - set(timed):
        before = [(starts[each + 1] - 1, timed[each].last) for each in places[places < at][-1:].tolist()]
        after = [(starts[each], timed[each].first) for each in places[places > at][:1].tolist()]
        (row, tick), (other_row, other_tick) = (before or after)[0], (after or before)[0]
        step = (other_tick - tick) / (other_row - row) if before and after else usual
        pieces[at] = replace(pieces[at], grid=(tick, (starts[at] - row) * step, step))


def _timing(decoder: SectionDecoder, placed: PlacedPiece) -> Timing:
    return Timing.of(decoder.plan, decoder.ticks_of(placed))


def _wrap_between(decoder: SectionDecoder, pair: list[PlacedPiece]) -> float:
    """The seconds by which the second of two pieces is later, against the first, when they are read as one."""
    spec = decoder.plan.spec
    assert spec is not None
    frames = [decoder.table(placed, ()).frame[list(spec.columns)] for placed in pair]
    together = read_time(pl.concat(frames, how="vertical_relaxed"), spec)
    added = (together - pl.concat([read_time(frame, spec) for frame in frames])).drop_nulls()
    return round(float(added[-1] - added[0]), 6)
