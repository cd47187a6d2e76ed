"""The first pass over a piece: its rows, its extremes, its flaws and its clock, in a few numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from regimes.engine.sampling import spread_rows
from regimes.engine.source import extremes_of
from regimes.recording.columns import screening
from regimes.recording.formats.detection import blaming
from regimes.recording.stream.plan import Plan
from regimes.recording.stream.sections import Decoder, Member
from regimes.recording.text.parse_issues import Flaws
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.steps import StepCensus
from regimes.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Timing:
    """The times of a section, in ticks."""

    first: float
    last: float
    low: float
    high: float
    census: StepCensus
    even: bool
    """Whether the ticks are whole numbers with one step between them, so that none needs to be read again."""
    longest_run: int
    """Of rows with one time."""

    @classmethod
    def of(cls, plan: Plan, ticks: np.ndarray) -> Self:
        moves = np.diff(ticks)
        even = ticks.dtype.kind == "i" and (len(moves) == 0 or moves.min() == moves.max())
        per_second = ticks_a_second(plan.no_times)
        census = StepCensus.of(moves[:1] / per_second).times(len(moves)) if even else StepCensus.of(moves / per_second)
        runs = np.diff(np.flatnonzero(moves), prepend=-1, append=len(moves)) if census.n_repeats else np.ones(1)
        first, last = ticks[0].item(), ticks[-1].item()
        low, high = (ticks.min().item(), ticks.max().item()) if census.n_back else (first, last)
        return cls(first, last, low, high, census, bool(even), int(runs.max()))


@dataclass(frozen=True, eq=False)
class Survey:
    n_rows: int
    flaws: Flaws
    first_line: int | None
    notes: tuple[str, ...]
    source_span: tuple[int, int] = (0, 0)
    """The source rows of its first row and after its last."""
    extremes: Floats | None = None
    verdicts: dict[str, str] | None = None
    """The columns that carry no signal here."""
    sample: Floats | None = None
    """A few rows, in which to look for fillers."""
    untimed: int = 0
    timing: Timing | None = None
    annotations: pl.DataFrame | None = None


def survey(decoder: Decoder, n_sampled: int, member: Member) -> Survey:
    plan = decoder.plan
    with blaming(member.title):
        table = plan.table(member.piece, plan.names, whole=member.first)
        notes = list(table.notes)
        table, time = plan.time_of(table, notes, member.last)
        flaws, n_rows = table.flaws or Flaws(), table.frame.height
        if not n_rows:
            return Survey(0, flaws, table.first_line, ())
        rows = plan.rows_of(table, time, plan.names)
    timing = Timing.of(plan, rows.ticks) if plan.spec else None
    decoder.keep(member, rows, even=bool(timing and timing.even))
    return Survey(
        n_rows,
        flaws,
        table.first_line,
        tuple(notes),
        (int(rows.source_rows[0]), int(rows.source_rows[-1]) + 1) if len(rows.source_rows) else (0, n_rows),
        extremes_of(rows.values),
        screening.screen(rows.values, plan.names) if plan.names and not plan.options.channels else {},
        rows.values[spread_rows(n_rows, n_sampled)],
        time.null_count(),
        timing,
        table.annotations,
    )
