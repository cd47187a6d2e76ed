"""The first pass over the pieces: the rows, extremes, parse issues and clock of each, in a few numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from regimes.engine.sampling import spread_rows
from regimes.engine.source import extremes_of, joined_extremes
from regimes.recording.columns import screening, statuses
from regimes.recording.columns.sampling import sample_of
from regimes.recording.columns.table import Table, check_columns
from regimes.recording.formats.detection import blaming
from regimes.recording.stream.plan import Plan
from regimes.recording.stream.runners import Runner
from regimes.recording.stream.scratch import InMemory, ScratchFile
from regimes.recording.stream.sections import DecodedRows, PlacedPiece, SectionDecoder
from regimes.recording.text.parse_issues import ParseIssues
from regimes.recording.time.clock import ticks_a_second
from regimes.recording.time.steps import StepCensus
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked

_MOST_NOTES = 12
_TEXT_CELLS = 200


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
        with np.errstate(over="ignore"):
            moves = np.diff(ticks)
        even = ticks.dtype.kind == "i" and (len(moves) == 0 or moves.min() == moves.max())
        per_second = ticks_a_second(plan.no_times)
        if even:
            census = StepCensus.of(moves[:1] / per_second).times(len(moves))
        else:
            census = StepCensus.of(moves if per_second == 1 else moves / per_second)
        runs = np.diff(np.flatnonzero(moves), prepend=-1, append=len(moves)) if census.n_repeats else np.ones(1)
        first, last = ticks[0].item(), ticks[-1].item()
        low, high = (ticks.min().item(), ticks.max().item()) if census.n_back else (first, last)
        return cls(first, last, low, high, census, bool(even), int(runs.max()))


@dataclass(frozen=True, eq=False)
class PieceSummary:
    n_rows: int
    issues: ParseIssues
    first_line: int | None
    notes: tuple[str, ...] = ()
    annotations: pl.DataFrame | None = None
    start: datetime | None = None
    in_place: bool = True
    """Whether its rows are those of the file, with none left out."""
    extremes: Floats | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    """The columns that carry no signal here."""
    sample: Floats | None = None
    """A few rows, in which to look for fillers."""
    cells: dict[str, tuple[pl.Series, int]] = field(default_factory=dict)
    """For each column that came as text: a sample of its cells, or a status column's values; and how many it has."""
    untimed: int = 0
    timing: Timing | None = None


class Surveyed(NamedTuple):
    """The pieces that have rows, each with its summary."""

    decoder: SectionDecoder
    pieces: list[PlacedPiece]
    summaries: list[PieceSummary]
    notes: list[str]
    first_line: int | None

    def extremes(self) -> dict[str, Floats]:
        """Those of each candidate channel; none if the recording is loaded."""
        parts = [found.extremes for found in self.summaries if found.extremes is not None]
        return dict(zip(self.decoder.plan.names, joined_extremes(parts).T, strict=True)) if parts else {}

    def screened(self) -> dict[str, str]:
        """The columns that carry no signal in the whole, from those that carry none in each piece."""
        plan, reasons = self.decoder.plan, dict(self.summaries[0].verdicts)
        if len(self.summaries) > 1 and not plan.options.channels:
            # A few rows cannot show that a column counts.
            enough = min(screening.FEWEST_COUNTED + 1, max(found.n_rows for found in self.summaries))
            telling, reasons = [found for found in self.summaries if found.n_rows >= enough], {}
            for name, (low, high, _) in self.extremes().items():
                if not low < high:
                    reasons[name] = screening.CONSTANT if low == high else screening.EMPTY
                elif all(name in found.verdicts for found in telling):
                    counting, still = (
                        sum(found.n_rows for found in telling if found.verdicts[name] == verdict)
                        for verdict in (screening.COUNTER, screening.CONSTANT)
                    )
                    if counting > 9 * still or screening.is_named_counter(name):
                        reasons[name] = screening.COUNTER
        return {name: why for name, why in reasons.items() if why != screening.COUNTER or not plan.all_signals}


def survey(pieces: Sequence[PlacedPiece], plan: Plan, runner: Runner, store: ScratchFile | InMemory | None) -> Surveyed:
    """Read every piece once; or twice, if together they show that the previews gave a column the wrong type."""
    decoder, summaries = _summaries(pieces, plan, runner, store)
    if plan.names and (revised := plan.revised(_pooled_cells(plan, summaries))) is not plan:
        decoder, summaries = _summaries(pieces, revised, runner, store)
    bases = np.cumsum([0, *(found.issues.n_rows for found in summaries)]).tolist()
    kept = [(each, found, base) for each, found, base in zip(pieces, summaries, bases, strict=False) if found.n_rows]
    if not kept:
        raise RegimesError("There are no rows of data.")
    return Surveyed(
        decoder,
        [replace(placed, n_rows=found.n_rows, base=base) for placed, found, base in kept],
        [found for _, found, _ in kept],
        _notes(pieces, summaries, plan),
        None if pieces[0].title else summaries[0].first_line,
    )


def _summaries(
    pieces: Sequence[PlacedPiece], plan: Plan, runner: Runner, store: ScratchFile | InMemory | None
) -> tuple[SectionDecoder, list[PieceSummary]]:
    decoder = SectionDecoder(plan, store)
    summaries = runner.map(partial(_summary, decoder, -(-screening.FILLER_ROWS // len(pieces))), pieces)
    return decoder, list(summaries if isinstance(store, InMemory) else tracked("Reading", summaries, len(pieces)))


def _summary(decoder: SectionDecoder, n_sampled: int, placed: PlacedPiece) -> PieceSummary:
    plan, loaded = decoder.plan, isinstance(decoder.store, InMemory)
    texts = [name for name, why in plan.reasons.items() if why == screening.TEXT and plan.types[name] == pl.String]
    # A table that is still to be spread or split has no channels yet, and all its columns count.
    columns = plan.columns_for(
        [*plan.names, *([] if plan.options.channels else texts)] if plan.names else list(plan.types)
    )
    with blaming(placed.title):
        table = placed.piece.table(plan.options, None if placed.first else columns)
        if placed.first and not table.frame.is_empty():
            check_columns(table.frame.columns, plan.types)
        cells = {} if loaded else _text_cells(plan, table, columns)
        table = plan.timed(plan.typed(table, columns), placed.last)
        issues, n_rows = table.issues or ParseIssues(), table.frame.height
        if not n_rows:
            return PieceSummary(0, issues, table.first_line)
        rows = DecodedRows.of(plan, table, plan.names)
    timing = Timing.of(plan, rows.ticks) if len(rows.ticks) else None
    decoder.keep(placed, rows, even=bool(timing and timing.even))
    return PieceSummary(
        n_rows,
        issues,
        table.first_line,
        table.notes,
        table.annotations,
        table.start,
        in_place=not len(rows.source_rows),
        extremes=None if loaded else extremes_of(rows.values),
        verdicts=screening.screen(rows.values, plan.names) if plan.names and not plan.options.channels else {},
        sample=np.take(rows.values.T, spread_rows(n_rows, n_sampled), axis=1).T,
        cells=cells,
        untimed=0 if table.time is None else table.time.null_count(),
        timing=timing,
    )


def _text_cells(plan: Plan, table: Table, columns: Sequence[str]) -> dict[str, tuple[pl.Series, int]]:
    cells, wanted = {}, set(columns) - {*plan.clock_columns, *plan.options.as_text}
    for name, dtype in table.frame.schema.items():
        if name in plan.status_columns:
            cells[name] = pl.Series(name, statuses.values_in(table.frame[name]), pl.String), 0
        elif dtype == pl.String and name in wanted:
            # As a list, the cells do not keep the whole column alive.
            sample = sample_of(table.frame[name], _TEXT_CELLS).to_list()
            cells[name] = pl.Series(name, sample, pl.String), table.frame[name].count()
        elif name in wanted and plan.types[name] == pl.String and dtype.is_numeric():
            cells[name] = sample_of(table.frame[name], _TEXT_CELLS).cast(pl.String), table.frame[name].count()
    return cells


def _pooled_cells(plan: Plan, summaries: Sequence[PieceSummary]) -> dict[str, pl.Series]:
    """For each column that is text in every piece, a sample of its cells to which each piece gives its share."""
    pooled, filled = {}, [found for found in summaries if found.n_rows]
    for name in dict.fromkeys(name for found in filled for name in found.cells):
        parts = [found.cells[name] for found in filled if name in found.cells]
        if name in plan.status_columns:
            pooled[name] = pl.concat([values for values, _ in parts])
        elif len(parts) == len(filled) and (total := sum(count for _, count in parts)):
            pooled[name] = pl.concat([sample_of(cells, -(-_TEXT_CELLS * count // total)) for cells, count in parts])
    return pooled


def _notes(pieces: Sequence[PlacedPiece], summaries: Sequence[PieceSummary], plan: Plan) -> list[str]:
    """What the pieces noted, each once, and the parse issues of each file."""
    notes = list(dict.fromkeys(note for found in summaries for note in found.notes))
    for title, pairs in groupby(zip(pieces, summaries, strict=True), key=lambda pair: pair[0].title):
        own = [found for _, found in pairs]
        with blaming(title):
            issues = sum((found.issues for found in own), ParseIssues())
            remarks = issues.notes(own[0].first_line or 1, len(plan.types), timed=bool(plan.spec or plan.options.by))
        notes += [f"{title}: {note}" if title else note for note in remarks]
    more = len(notes) - _MOST_NOTES
    return notes if more < 2 else [*notes[:_MOST_NOTES], f"There are {more:,} more notes like these."]
