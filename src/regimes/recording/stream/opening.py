"""Pieces as a recording: plan from a few, survey them all, and put them in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from regimes.engine.source import joined_extremes
from regimes.recording.annotations import joined_annotations
from regimes.recording.columns import screening
from regimes.recording.columns.assemble import empty_row_notes
from regimes.recording.columns.table import NoRowsError, Table
from regimes.recording.formats.detection import blaming
from regimes.recording.options import Options
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import Cluster, client_for, partitions_of
from regimes.recording.stream.cutting import cut, parts_in
from regimes.recording.stream.pieces import Piece
from regimes.recording.stream.plan import Plan, date_order_of, glimpse, plan_of, thin_glimpse
from regimes.recording.stream.runners import Runner, Threads
from regimes.recording.stream.scratch import Scratch, Shelf
from regimes.recording.stream.sections import Decoder, Member
from regimes.recording.stream.streamed import Stream, StreamedSource
from regimes.recording.stream.survey import Survey, survey
from regimes.recording.stream.timeline import Ordering
from regimes.recording.text.parse_issues import Flaws
from regimes.recording.time.clock import filled_note
from regimes.recording.time.stamps import AmbiguousDatesError
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked

_GLIMPSES = 4
_MOST_NOTES = 12


def stream_path(path: Path, options: Options, name: str, scheduler: Any, scratch: Scratch) -> Recording:
    """A file or a folder of parts."""
    runner = Threads() if scheduler is None else Cluster(client_for(scheduler))
    path = path.expanduser().absolute()
    files, notes = parts_in(path) if path.is_dir() else ([path], [])
    titles = [str(file.relative_to(path)) if file != path else "" for file in files]
    cuts = runner.map(
        partial(_cut, options, scratch if scheduler is None else None), list(zip(titles, files, strict=True))
    )
    members: list[Member] = []
    for title, pieces in zip(titles, tracked("Opening", cuts, len(files)), strict=True):
        start = len(members)
        members += [Member(piece, start + at, title, at == 0, at == len(pieces) - 1) for at, piece in enumerate(pieces)]
    return _streamed(members, options, runner, scratch, name, notes)


def stream_dask(data: Any, options: Options, scheduler: Any = None) -> Recording:
    """A Dask array or data frame."""
    parts = partitions_of(data)
    members = [Member(part, at, "", at == 0, at == len(parts) - 1) for at, part in enumerate(parts)]
    return _streamed(members, options, Cluster(client_for(scheduler)), Scratch(), "", [])


def _streamed(
    members: list[Member], options: Options, runner: Runner, scratch: Scratch, name: str, notes: list[str]
) -> Recording:
    plan = _plan(members, options, runner)
    decoder = Decoder(plan, Shelf.shared() if isinstance(runner, Threads) else None)
    look = partial(survey, decoder, -(-screening.FILLER_ROWS // len(members)))
    surveys = list(tracked("Reading", runner.map(look, members), len(members)))
    notes = [*notes, *_notes(members, surveys, len(plan.types)), *plan.notes]
    first_line = None if members[0].title else surveys[0].first_line
    bases = np.cumsum([0, *(found.flaws.n_rows for found in surveys)]).tolist()
    placed = zip(members, surveys, bases, strict=False)
    members = [replace(member, n_rows=found.n_rows, base=base) for member, found, base in placed if found.n_rows]
    surveys = [found for found in surveys if found.n_rows]
    if not members:
        raise RegimesError("There are no rows of data.")

    sections, timeline = [[member] for member in members], None
    if plan.spec is None:
        spanned = members[-1].base + surveys[-1].source_span[1] - members[0].base - surveys[0].source_span[0]
        notes += empty_row_notes(spanned - sum(member.n_rows for member in members))
    else:
        ordering = Ordering(decoder, runner, members, [found.timing for found in surveys if found.timing])
        timeline, sections = ordering.settle(), ordering.sections
        untimed = sum(found.untimed for found in surveys)
        notes += [*([filled_note(untimed)] if untimed else []), *timeline.notes]

    extremes = joined_extremes([found.extremes for found in surveys if found.extremes is not None])
    reasons = plan.reasons | ({} if options.channels else _screened(plan, surveys, extremes))
    channels = [name for name in plan.names if name not in reasons]
    whole = (
        member.index for member, found in zip(members, surveys, strict=True) if found.source_span == (0, found.n_rows)
    )
    known = dict(zip(plan.names, extremes.T, strict=True))
    stream = Stream(decoder, runner, sections, timeline, frozenset(whole), known, scratch)
    source = StreamedSource(stream, channels)
    sample = np.concatenate([found.sample for found in surveys if found.sample is not None])
    notes += screening.filler_notes(sample[:, [name not in reasons for name in plan.names]], channels)
    recording = Recording(
        source,
        channels,
        rate=plan.rate or (timeline.rate if timeline else None),
        gaps=timeline.gaps if timeline else (),
        units=plan.units,
        first_line=first_line,
        fillers=options.na_values,
        set_aside={name: reasons[name] for name in plan.types if name in reasons and name not in plan.clock_columns},
        notes=notes,
        name=name,
        annotations=joined_annotations(found.annotations for found in surveys),
    )
    recording.extras = stream
    recording.other_types = {name: dtype for name, dtype in plan.types.items() if name in reasons}
    return recording


def _cut(options: Options, scratch: Scratch | None, file: tuple[str, Path]) -> list[Piece]:
    with blaming(file[0]):
        return cut(options, scratch, file[1])


def _glimpse(look: Callable[[Options, Piece], Table], options: Options, member: Member) -> Table:
    with blaming(member.title):
        return look(options, member.piece)


def _plan(members: list[Member], options: Options, runner: Runner) -> Plan:
    def decided(decide: Callable[..., Any], look: Callable[[Options, Piece], Table], seen: list[Member]) -> Any:
        titles = [member.title for member in seen]
        return runner.combine(partial(decide, options, titles), partial(_glimpse, look, options), seen)

    few = [members[at] for at in np.unique(np.linspace(0, len(members) - 1, _GLIMPSES).round().astype(int))]
    try:
        plan: Plan = decided(plan_of, glimpse, few)
    except AmbiguousDatesError:
        options = replace(options, date_order=decided(date_order_of, thin_glimpse, members))
        plan = decided(plan_of, glimpse, few)
    except NoRowsError:
        heights = runner.map(partial(_height, options), members)
        if not (filled := [member for member, height in zip(members, heights, strict=True) if height]):
            raise
        plan = _plan(filled, options, runner)
    return plan


def _height(options: Options, member: Member) -> int:
    return _glimpse(glimpse, options, member).frame.height


def _notes(members: Sequence[Member], surveys: Sequence[Survey], width: int) -> list[str]:
    """What the pieces noted, each once, and the flaws of each file."""
    notes = list(dict.fromkeys(note for found in surveys for note in found.notes))
    for title, pairs in groupby(zip(members, surveys, strict=True), key=lambda pair: pair[0].title):
        own = [found for _, found in pairs]
        with blaming(title):
            flaws = sum((found.flaws for found in own), Flaws()).notes(own[0].first_line or 1, width)
        notes += [f"{title}: {note}" if title else note for note in flaws]
    more = len(notes) - _MOST_NOTES
    return notes if more < 2 else [*notes[:_MOST_NOTES], f"There are {more:,} more notes like these."]


def _screened(plan: Plan, surveys: Sequence[Survey], extremes: Floats) -> dict[str, str]:
    """The columns that carry no signal in the whole, from those that carry none in each piece."""
    reasons = {}
    # A few rows cannot show that a column counts.
    enough = min(screening.FEWEST_COUNTED + 1, max(found.n_rows for found in surveys))
    telling = [found for found in surveys if found.n_rows >= enough]
    for name, (low, high, _) in zip(plan.names, extremes.T.tolist(), strict=True):
        if not low < high:
            reasons[name] = screening.CONSTANT if low == high else screening.EMPTY
        elif not plan.all_signals and all(name in (found.verdicts or {}) for found in telling):
            counting, still = (
                sum(found.n_rows for found in telling if (found.verdicts or {})[name] == verdict)
                for verdict in (screening.COUNTER, screening.CONSTANT)
            )
            if counting > 9 * still or screening.is_named_counter(name):
                reasons[name] = screening.COUNTER
    return reasons
