"""The rows of a live file. Its head gives the same plan as a stored file's, and each later table is a piece."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.long_tables import SeriesLayout
from regimes.recording.columns.numeric import typed
from regimes.recording.columns.runs import labels_of
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.live.batch_times import BatchTimes
from regimes.recording.live.following import Mark
from regimes.recording.live.lines import HEAD_ROWS, LiveLines
from regimes.recording.options import Options, option
from regimes.recording.stream.plan import Plan, plan_of, start_time, with_channels
from regimes.recording.stream.regrouping import MAX_RUNS
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_LONGEST_WAIT = 2000
"""Rows within which each channel must show up, where not every row has them all."""


@dataclass(frozen=True, eq=False)
class LiveRows:
    values: Floats
    """Rows × the channels that the options name."""
    time: pl.Series | None
    source_rows: Ints
    run: str | None = None
    """With `by`, the value that these rows have in that column."""


def live_rows(pieces: Iterable[bytes | Mark], options: Options, note: Callable[[str], None]) -> Iterator[LiveRows]:
    """The rows of each whole line, as soon as it is there. `note` hears of every line that is not as it should be."""
    lines, runs, told = LiveLines(options, note), dict[str | None, _LiveRun](), set[str]()

    def note_once(remark: str) -> None:
        if remark not in told:
            told.add(remark)
            note(remark)

    def rows_of(tables: Iterable[Table]) -> Iterator[LiveRows]:
        for label, table in (pair for whole in tables for pair in _by_run(whole, options)):
            if label not in runs:
                if len(runs) == MAX_RUNS:
                    raise RegimesError(f"{option('by')} gives over {MAX_RUNS:,} recordings, which is the limit.")
                runs[label] = _LiveRun(replace(options, by=()), label, lines.is_json, note_once)
            yield from runs[label].add(table)

    for piece in pieces:
        if isinstance(piece, Mark):
            yield from rows_of(lines.end(replaced=True))
            note("The file was replaced. Reading the new one from its start.")
            lines = LiveLines(options, note, lines)
        else:
            yield from rows_of(lines.feed(piece))
    yield from rows_of(lines.end(replaced=False))
    for run in runs.values():
        yield from run.add(None)


def _by_run(table: Table, options: Options) -> Iterator[tuple[str | None, Table]]:
    if not options.by:
        yield None, table
        return
    by = resolve_names(options.by, table.frame.columns)
    rows = labels_of(table.frame, by).to_frame("label").with_row_index().group_by("label", maintain_order=True).all()
    table = replace(table, frame=table.frame.drop(by), start=None)
    yield from ((label, table.take(np.array(own))) for label, own in rows.iter_rows() if label)


class _LiveRun:
    """One recording's tables. Rows wait here until there is a plan, and in a long table until their time is over."""

    def __init__(self, options: Options, label: str | None, is_json: bool, note: Callable[[str], None]) -> None:
        self._options, self._label, self._is_json, self._note = options, label, is_json, note
        self._plan: Plan | None = None
        self._spreading: tuple[SeriesLayout, Plan] | None = None
        self._waiting: Table | None = None
        self._clock = BatchTimes(None)
        self._held: dict[str, Any] = {}
        self._start: datetime | None = None
        self._n_rows = 0

    def add(self, table: Table | None) -> Iterator[LiveRows]:
        """The rows that `table` completes; with None, at the end, all that are left."""
        ended = table is None
        if self._plan and table and not self._is_json and set(self._plan.types) - set(table.frame.columns):
            self._plan = self._spreading = self._waiting = None  # A new file has other columns.
        if self._plan is None:
            table, self._waiting = _joined(self._waiting, table), None
            if table is None or not self._settle(table, ended):
                self._waiting = table
                return
        plan = self._plan
        assert plan is not None
        table = table and self._timed(plan, table)
        if self._spreading and (table := _joined(self._waiting, table)):
            table, plan = self._spread(table, self._spreading[0], ended), self._spreading[1]
        if table and table.frame.height:
            assert table.source_rows is not None
            time = table.time if table.time is not None and len(table.time) else None
            yield LiveRows(plan.values(table, plan.names), time, table.source_rows, self._label)

    def _settle(self, head: Table, ended: bool) -> bool:
        if head.frame.height < HEAD_ROWS and not ended:
            return False
        patient, options = self._is_json, self._options
        channels = resolve_names(options.channels, head.frame.columns, strict=False)
        try:
            plan, head = plan_of(typed(head, options, channels), options, whole=False)
            patient |= bool(plan.series or plan.refusal)
            if plan.series:
                layout = SeriesLayout.of(head, plan.series, plan.clock_columns)
                self._spreading = layout, with_channels(plan, layout.spread(head))
            elif plan.refusal:
                raise RegimesError(plan.refusal)
        except RegimesError as error:
            if ended or not patient or head.frame.height >= _LONGEST_WAIT:
                raise
            self._note(f"{str(error).partition('. ')[0]}. Waiting for up to {_LONGEST_WAIT:,} rows.")
            return False
        for remark in plan.spec.notes if plan.spec else ():
            self._note(remark)
        self._plan, self._clock = plan, BatchTimes(plan.spec)
        return True

    def _timed(self, plan: Plan, table: Table) -> Table:
        columns = plan.columns_for(list(plan.types) if plan.series else plan.names)
        frame = table.frame
        if lacking := [name for name in columns if name not in frame.columns]:
            frame = frame.with_columns(pl.lit(None, plan.types[name]).alias(name) for name in lacking)
        if self._is_json:  # Each record has its own types.
            frame = frame.cast({name: pl.String for name in columns if plan.types[name] == pl.String})
        table = plan.typed(replace(table, frame=frame), columns)
        if plan.stated_start is None:
            return replace(table, time=self._clock.times(table.frame))
        if table.start not in (None, self._start):
            self._start, self._n_rows = table.start, 0
        first, self._n_rows = self._n_rows, self._n_rows + frame.height
        ticks = np.arange(first, self._n_rows) * 1e6 / (plan.options.rate or plan.stated_rate or 1)
        origin = start_time(self._start or plan.stated_start, plan.options.timezone).to_physical()[0]
        return replace(table, time=plan.times(origin + ticks.round().astype(np.int64)))

    def _spread(self, table: Table, layout: SeriesLayout, ended: bool) -> Table | None:
        assert table.time is not None
        latest = int(np.flatnonzero(table.time != table.time[-1]).max(initial=-1)) + 1
        complete = ended or table.frame.height - latest >= len(layout.labels)
        stop = table.frame.height if complete else latest
        self._waiting = None if complete else table.take(slice(stop, None))
        wide = layout.spread(table.take(slice(stop)), self._held) if stop else None
        if wide and layout.held:
            self._held = wide.frame.row(-1, named=True)
        return wide


def _joined(first: Table | None, second: Table | None) -> Table | None:
    if first is None or second is None:
        return first or second
    assert first.source_rows is not None
    assert second.source_rows is not None
    time = (
        None
        if first.time is None or second.time is None
        else pl.concat([first.time, second.time.cast(first.time.dtype)])
    )
    frame = pl.concat([first.frame, second.frame], how="diagonal_relaxed")
    return replace(first, frame=frame, source_rows=np.append(first.source_rows, second.source_rows), time=time)
