"""New pieces from the rows of others: a long table's, spread out a stretch of time at a time, or those of each run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.long_tables import SeriesLayout, series_columns
from regimes.recording.columns.runs import labels_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.options import Options, option
from regimes.recording.stream import pieces as sizes
from regimes.recording.stream.pieces import HeldPiece, Piece
from regimes.recording.stream.runners import Runner
from regimes.recording.stream.scratch import InMemory, Scratch, writing_scratch
from regimes.recording.stream.sections import PlacedPiece, SectionDecoder
from regimes.recording.stream.survey import Timing
from regimes.recording.text.parse_issues import ParseIssues
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked

MAX_RUNS = 10_000
_SAMPLED_ROWS = 100_000
# No column of a table starts with a space.
_ROW, _TICK, _LABEL = " row", " tick", " label"


@dataclass(frozen=True, eq=False)
class WorkingCopy:
    """A piece's typed columns, with each row's source row and its tick or label. They may lie in a scratch file."""

    decoder: SectionDecoder
    placed: PlacedPiece
    by: Sequence[str] = ()
    path: Path | None = None

    def rows(self, condition: pl.Expr | bool = True) -> pl.DataFrame:
        if self.path:
            return pl.scan_ipc(self.path, glob=False).filter(condition).collect()
        placed, table = self.placed, self.decoder.table(self.placed, list(self.decoder.plan.types))
        places = placed.base + (np.arange(placed.n_rows) if table.source_rows is None else table.source_rows)
        key = labels_of(table.frame, self.by).cast(pl.String) if self.by else pl.Series(self.decoder.ticks_of(placed))
        return table.frame.hstack([pl.Series(_ROW, places), key.alias(_LABEL if self.by else _TICK)]).filter(condition)


@dataclass(frozen=True, eq=False)
class RegroupedPiece(Piece):
    """The rows of some working copies that each meet a condition; spread out, if they are a long table's."""

    model: Table
    """Without rows: what the table states about its columns."""
    copies: list[WorkingCopy]
    conditions: list[pl.Expr]
    layout: SeriesLayout | None = None
    earlier: Mapping[str, Any] | None = None

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        parts = [copy.rows(condition) for copy, condition in zip(self.copies, self.conditions, strict=True)]
        table = _table_of(self.model, self.copies[0].decoder, pl.concat(parts, how="vertical_relaxed"))
        return self.layout.spread(table, self.earlier) if self.layout and table.frame.height else table


class Regrouping:
    """Regroups surveyed pieces. With `scratch`, each is parsed once for that; without, once for each new piece."""

    def __init__(self, decoder: SectionDecoder, runner: Runner, scratch: Scratch | None) -> None:
        self._decoder, self._runner, self._scratch, self._plan = decoder, runner, scratch, decoder.plan
        self._loaded = isinstance(decoder.store, InMemory)

    def runs(self, pieces: Sequence[PlacedPiece]) -> dict[str, list[Piece]]:
        """The pieces of each value of the columns `by`, in the order of first appearance."""
        by = resolve_names(self._plan.options.by, self._plan.types)
        copies, model = self._stored([WorkingCopy(self._decoder, each, by) for each in pieces]), self._model(pieces)
        found = list(self._runner.map(_labels_in, copies))
        n_runs = len({label for labels in found for label in labels})
        if n_runs > min(MAX_RUNS, max(sum(placed.n_rows for placed in pieces) / 2, 1)):
            raise RegimesError(
                f"{' and '.join(by)} has too many values to name recordings: each needs several rows, and the limit is "
                f"{MAX_RUNS:,}. Give {option('by')} a column that names the engine, person or trial."
            )
        if self._loaded:
            parts = copies[0].rows().partition_by(_LABEL, as_dict=True)
            return {label: [HeldPiece(_table_of(model, self._decoder, rows))] for (label,), rows in parts.items()}
        runs: dict[str, list[Piece]] = {}
        for copy, labels in zip(copies, found, strict=True):
            for label in labels:
                runs.setdefault(label, []).append(RegroupedPiece(model, [copy], [pl.col(_LABEL) == label]))
        return runs

    def spread(self, pieces: Sequence[PlacedPiece], timings: Sequence[Timing]) -> list[Piece] | None:
        """Pieces with a row for each time and a channel for each series. None if the table is not long after all."""
        plan, keys = self._plan, self._plan.series
        if self._loaded:
            table = replace(self._decoder.table(pieces[0], list(plan.types)), issues=ParseIssues())
            return [HeldPiece(SeriesLayout.of(table, keys, plan.clock_columns).spread(table))]
        copies, model = [WorkingCopy(self._decoder, placed) for placed in pieces], self._model(pieces)
        copies = self._stored(copies) if keys else copies
        parts = list(self._runner.map(partial(_at_some_times, _SAMPLED_ROWS // len(copies) + 100), copies))
        limit = min(limit for _, limit in parts)
        rows = pl.concat([part for part, _ in parts], how="vertical_relaxed").filter(pl.col(_TICK).hash() <= limit)
        sample = _table_of(model, self._decoder, rows)
        if not keys:
            assert sample.time is not None
            if not (keys := tuple(series_columns(sample, sample.time, plan.clock_columns, plan.options))):
                return None
            copies = self._stored(copies)
        outline = pl.concat(self._runner.map(partial(_outline, keys), copies), how="vertical_relaxed")
        layout = SeriesLayout.of(_table_of(model, self._decoder, outline), keys, plan.clock_columns, sample)
        if layout.in_turns:
            stretches = _at_seams(timings)
        else:
            n_values = sum(each.n_rows for each in pieces) * len(plan.types)
            stretches = _by_time(timings, rows[_TICK].to_numpy(), -(-n_values // sizes.PIECE_VALUES))
        excerpts = [
            RegroupedPiece(model, [copies[at] for at in each], list(each.values()), layout) for each in stretches
        ]
        if layout.held:
            lasts = self._runner.map(partial(_last_values, plan.options), excerpts[:-1])
            held = accumulate(lasts, dict.__or__, initial=dict[str, Any]())
            return [replace(excerpt, earlier=values) for excerpt, values in zip(excerpts, held, strict=True)]
        return list(excerpts)

    def _model(self, pieces: Sequence[PlacedPiece]) -> Table:
        return next(self._runner.map(partial(_without_rows, self._decoder), pieces[:1]))

    def _stored(self, copies: list[WorkingCopy]) -> list[WorkingCopy]:
        if self._scratch is None or self._loaded:
            return copies
        return list(tracked("Regrouping", self._runner.map(partial(_store, self._scratch), copies), len(copies)))


def _at_seams(timings: Sequence[Timing]) -> list[dict[int, pl.Expr]]:
    """Each piece's own rows, except that a time which spans a seam goes whole to the later piece."""
    stretches: list[dict[int, pl.Expr]] = [{0: pl.lit(True)}]
    for at, timing in enumerate(timings[1:], 1):
        shared = pl.col(_TICK) == timing.first if timings[at - 1].last == timing.first else pl.lit(False)
        earlier = stretches.pop()
        stretches.append({each: condition & ~shared for each, condition in earlier.items()})
        spanning = (each for each in earlier if timings[each].last == timing.first)
        stretches.append({each: earlier[each] & shared for each in spanning} | {at: pl.lit(True)})
    return stretches


def _by_time(timings: Sequence[Timing], ticks: np.ndarray, count: int) -> list[dict[int, pl.Expr]]:
    """About `count` stretches of time with as many of the sampled `ticks` each, and the pieces that reach into each."""
    cuts = np.unique(np.quantile(ticks, np.arange(1, count) / count, method="inverted_cdf")).tolist()
    stretches = []
    for low, high in zip([min(timing.low for timing in timings), *cuts], [*cuts, None], strict=True):
        inside = (pl.col(_TICK) >= low) & (high is None or pl.col(_TICK) < high)
        own = (at for at, each in enumerate(timings) if each.high >= low and (high is None or each.low < high))
        stretches.append(dict.fromkeys(own, inside))
    return [stretch for stretch in stretches if stretch]


def _table_of(model: Table, decoder: SectionDecoder, rows: pl.DataFrame) -> Table:
    time = decoder.plan.times(rows[_TICK].to_numpy()) if _TICK in rows.columns else None
    frame = rows.drop(_ROW, _TICK, _LABEL, strict=False)
    return replace(model, frame=frame, source_rows=rows[_ROW].to_numpy(), time=time)


def _without_rows(decoder: SectionDecoder, placed: PlacedPiece) -> Table:
    table = placed.piece.table(decoder.plan.options)
    table = decoder.plan.typed(table, list(decoder.plan.types))
    return replace(table, frame=pl.DataFrame(), source_rows=None, time=None, notes=(), issues=ParseIssues())


def _store(scratch: Scratch, copy: WorkingCopy) -> WorkingCopy:
    rows, path = copy.rows(), scratch.new_path()
    with writing_scratch(), path.open("wb") as file:
        rows.write_ipc(file)
    return replace(copy, path=path)


def _labels_in(copy: WorkingCopy) -> list[str]:
    return copy.rows()[_LABEL].unique(maintain_order=True).head(MAX_RUNS + 1).to_list()


def _at_some_times(count: int, copy: WorkingCopy) -> tuple[pl.DataFrame, int]:
    """About `count` rows, whose ticks' hashes lie up to a limit, and that limit. All pieces so pick the same times."""
    rows = copy.rows()
    hashes = rows[_TICK].hash()
    limit = int(hashes.bottom_k(count).to_numpy().max()) if rows.height > count else 2**64 - 1
    return rows.filter(hashes <= limit), limit


def _outline(keys: Sequence[str], copy: WorkingCopy) -> pl.DataFrame:
    """The first row of each series, and the rows with each column's lowest and highest value."""
    rows = copy.rows()
    ends = [at for column in rows if column.dtype.is_numeric() for at in (column.arg_min(), column.arg_max()) if at]
    return rows[sorted({*labels_of(rows, keys).arg_unique(), *ends})]


def _last_values(options: Options, excerpt: RegroupedPiece) -> dict[str, Any]:
    frame = excerpt.table(options).frame
    last = frame.row(-1, named=True) if frame.height else {}
    return {name: value for name, value in last.items() if value is not None}
