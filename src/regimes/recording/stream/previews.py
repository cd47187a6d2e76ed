"""The plan for a streamed recording, from the first and last rows of a few of its pieces."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.columns.numeric import typed
from regimes.recording.columns.table import NoRowsError, Table, check_columns
from regimes.recording.formats.detection import blaming
from regimes.recording.options import Options
from regimes.recording.stream.plan import Plan, plan_of, with_channels
from regimes.recording.stream.runners import Runner
from regimes.recording.stream.sections import PlacedPiece
from regimes.recording.time.stamps import AmbiguousDatesError
from regimes.recording.time.time_columns import find_time
from regimes.runtime.errors import RegimesError

PREVIEWED_PIECES = 4
PREVIEW_VALUES = 1 << 18


def plan_from_previews(pieces: Sequence[PlacedPiece], options: Options, runner: Runner, long: Plan | None) -> Plan:
    """With the plan of a `long` table, the pieces are that table spread out, and only the channels are planned."""

    def decided(decide: Callable[[Table], Any], thin: bool, seen: Sequence[PlacedPiece]) -> Any:
        titles = [placed.title for placed in seen]
        return runner.combine(partial(_on_joined, decide, titles), partial(_preview, options, thin), seen)

    few = [pieces[at] for at in np.unique(np.linspace(0, len(pieces) - 1, PREVIEWED_PIECES).round().astype(int))]
    try:
        plan: Plan = decided(partial(with_channels, long) if long else partial(_plan, options), False, few)
    except AmbiguousDatesError:
        options = replace(options, date_order=decided(partial(_date_order, options), True, pieces))
        plan = decided(partial(_plan, options), False, few)
    except NoRowsError:
        heights = runner.map(partial(_height, options), pieces)
        if not (filled := [placed for placed, height in zip(pieces, heights, strict=True) if height]):
            raise
        plan = plan_from_previews(filled, options, runner, long)
    return plan


def _preview(options: Options, thin: bool, placed: PlacedPiece) -> Table:
    """A piece's first and last rows; or `thin` rows all along it, enough with the others' to see each midnight pass."""
    with blaming(placed.title):
        table: Table = placed.piece.table(options)
    height, half = table.frame.height, max(PREVIEW_VALUES // max(table.frame.width, 1), 200) // 2
    if thin or height > 2 * half:
        table = table.take(np.arange(0, height, max(height // 32, 1)) if thin else np.r_[:half, height - half : height])
    return replace(table, source_rows=None, issues=None, time=None)


def _height(options: Options, placed: PlacedPiece) -> int:
    return _preview(options, True, placed).frame.height


def _plan(options: Options, table: Table) -> Plan:
    return plan_of(table, options, whole=False)[0]


def _date_order(options: Options, table: Table) -> str | None:
    spec = find_time(typed(table, options), options)
    return spec.date_order if spec else None


def _on_joined(decide: Callable[[Table], Any], titles: Sequence[str], previews: Sequence[Table]) -> Any:
    filled = [(title, table) for title, table in zip(titles, previews, strict=True) if not table.frame.is_empty()]
    if not filled:
        raise NoRowsError("There are no rows of data.")
    first = filled[0][1]
    for title, table in filled:
        with blaming(title):
            check_columns(table.frame.columns, first.frame.columns)
    try:
        frame = pl.concat([table.frame[first.frame.columns] for _, table in filled], how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise RegimesError(f"The parts hold different types in one column: {str(error).splitlines()[0]}") from error
    return decide(replace(first, frame=frame.rechunk()))
