"""Pieces as recordings: plan, survey, regroup if need be, and put in order. A loaded table is a single piece."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from regimes.engine.source import ArraySource, RowSource
from regimes.recording.annotations import joined_annotations
from regimes.recording.columns import screening, statuses
from regimes.recording.columns.table import Table, resolve_names
from regimes.recording.extras import Extras, HeldExtras
from regimes.recording.formats.detection import blaming
from regimes.recording.formats.partitions import partition_keys
from regimes.recording.options import Options
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import Cluster, client_for, partitions_of
from regimes.recording.stream.cutting import cut, parts_in
from regimes.recording.stream.pieces import HeldPiece, KeyedPiece, Piece
from regimes.recording.stream.plan import Plan, plan_of, with_channels
from regimes.recording.stream.previews import plan_from_previews
from regimes.recording.stream.regrouping import Regrouping
from regimes.recording.stream.runners import Runner, Threads
from regimes.recording.stream.scratch import InMemory, Scratch, ScratchFile
from regimes.recording.stream.seams import on_one_clock
from regimes.recording.stream.sections import PlacedPiece, SectionDecoder, StreamSection
from regimes.recording.stream.streamed import Stream, StreamedSource
from regimes.recording.stream.survey import Surveyed, survey
from regimes.recording.stream.timeline import Ordering, Timeline
from regimes.recording.time.clock import ticks_a_second
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked


def load_table(table: Table, options: Options, name: str = "") -> list[Recording]:
    """The recording in `table`, in memory; or with `by`, one for each run. A recording may have no channel."""
    plan, table = plan_of(table, options)
    return _Opener(Threads(), Scratch(), loaded=True).recordings(_placed([HeldPiece(table)]), plan, name, [])


def stream_path(path: Path, options: Options, name: str, scheduler: Any, scratch: Scratch) -> list[Recording]:
    """As `load_table`, for a file or a folder of parts that stays on disk."""
    runner = Threads() if scheduler is None else Cluster(client_for(scheduler))
    path = path.expanduser().absolute()
    files, notes = parts_in(path) if path.is_dir() else ([path], [])
    titles = [str(file.relative_to(path)) if file != path else "" for file in files]
    cuts = runner.map(
        partial(_cut, options, scratch if scheduler is None else None), list(zip(titles, files, strict=True))
    )
    pieces: list[PlacedPiece] = []
    for title, keys, own in zip(titles, partition_keys(titles), tracked("Opening", cuts, len(files)), strict=True):
        pieces += _placed([KeyedPiece(piece, keys) for piece in own] if keys else own, title, len(pieces))
    return _Opener(runner, scratch).recordings(pieces, plan_from_previews(pieces, options, runner, None), name, notes)


def stream_dask(data: Any, options: Options, scheduler: Any = None) -> list[Recording]:
    """As `load_table`, for a Dask array or data frame."""
    pieces, runner = _placed(partitions_of(data)), Cluster(client_for(scheduler))
    return _Opener(runner, Scratch()).recordings(pieces, plan_from_previews(pieces, options, runner, None), "", [])


def _cut(options: Options, scratch: Scratch | None, file: tuple[str, Path]) -> list[Piece]:
    with blaming(file[0]):
        return cut(options, scratch, file[1])


def _placed(pieces: Sequence[Any], title: str = "", first: int = 0) -> list[PlacedPiece]:
    return [PlacedPiece(piece, first + at, title, at == 0, at == len(pieces) - 1) for at, piece in enumerate(pieces)]


@dataclass(frozen=True)
class _Opener:
    runner: Runner
    scratch: Scratch
    loaded: bool = False

    def recordings(self, pieces: list[PlacedPiece], plan: Plan, name: str, notes: list[str]) -> list[Recording]:
        if not plan.options.by:
            return [self._recording(self._survey(pieces, plan, notes), name)]
        whole = self._survey(pieces, replace(plan, spec=None, names=()), notes)
        runs, by = self._regrouping(whole).runs(whole.pieces), " ".join(resolve_names(plan.options.by, plan.types))
        if unnamed := runs.pop("", None):
            count = sum(placed.n_rows for placed in self._survey(_placed(unnamed), whole.decoder.plan, []).pieces)
            whole.notes.append(f"{count:,} row(s) have no {by}, and are left out.")
        if not runs:
            raise RegimesError(f"{by} is empty, so it names no recordings.")
        recordings = []
        for label, own in tracked("Reading", runs.items(), len(runs)):
            with blaming(f"{by} {label}"):
                surveyed = self._survey(_placed(own), plan, whole.notes)._replace(first_line=whole.first_line)
                recordings.append(self._recording(surveyed, f"{by} {label}" + f" of {name}" * bool(name)))
        return recordings

    def _survey(self, pieces: list[PlacedPiece], plan: Plan, notes: list[str]) -> Surveyed:
        store = InMemory() if self.loaded else ScratchFile.shared() if isinstance(self.runner, Threads) else None
        surveyed = survey(pieces, plan, self.runner, store)
        return surveyed._replace(notes=[*notes, *surveyed.notes])

    def _regrouping(self, surveyed: Surveyed) -> Regrouping:
        return Regrouping(surveyed.decoder, self.runner, self.scratch if isinstance(self.runner, Threads) else None)

    def _recording(self, surveyed: Surveyed, name: str) -> Recording:
        decoder, plan, timeline = surveyed.decoder, surveyed.decoder.plan, None
        if plan.spec or plan.stated_start:
            pieces, timings = on_one_clock(surveyed, self.runner)
            ordering = Ordering(decoder, self.runner, pieces, timings)
            if untimed := sum(found.untimed for found in surveyed.summaries):
                surveyed.notes.append(f"{untimed:,} row(s) have no readable time, and get one from their neighbours.")
            long = plan.series or (plan.may_be_long and ordering.census().n_back)
            if long and (wide := self._regrouping(surveyed).spread(pieces, timings)):
                return self._recording(self._survey_spread(_placed(wide), surveyed), name)
            if plan.refusal:
                raise RegimesError(plan.refusal)
            timeline = ordering.settle()
        reasons = plan.reasons | surveyed.screened()
        channels = [name for name in plan.names if name not in reasons]
        others = [name for name in plan.types if name in reasons or name in plan.clock_columns]
        others = [name for name in others if name not in channels]
        sample = np.concatenate([found.sample for found in surveyed.summaries if found.sample is not None])
        notes = [*surveyed.notes, *plan.notes, *(timeline.notes if timeline else ())]
        notes += screening.filler_notes(sample.T[[name not in reasons for name in plan.names]].T, channels)
        sections = timeline.sections if timeline else [StreamSection.of(placed) for placed in surveyed.pieces]
        in_place = (
            each.index for each, found in zip(surveyed.pieces, surveyed.summaries, strict=True) if found.in_place
        )
        stream = Stream(
            decoder, self.runner, sections, timeline, frozenset(in_place), surveyed.extremes(), self.scratch
        )
        if len(channels) > 10 * stream.n_rows:
            notes.append("There are far more columns than rows. Time must run down the rows, and channels across.")
        source, extras = _held(stream, channels, others) if self.loaded else (StreamedSource(stream, channels), stream)
        recording = Recording(
            source,
            channels,
            rate=_rate_of(plan, timeline),
            gaps=timeline.gaps if timeline else (),
            units=plan.units | {name: statuses.SHARE for name in channels if name not in plan.types},
            first_line=surveyed.first_line,
            fillers=plan.options.na_values,
            set_aside={name: reasons[name] for name in others if name not in plan.clock_columns},
            notes=notes,
            name=name,
            annotations=joined_annotations(found.annotations for found in surveyed.summaries),
        )
        recording.extras, recording.other_types = extras, {name: plan.types[name] for name in others}
        return recording

    def _survey_spread(self, wide: list[PlacedPiece], long: Surveyed) -> Surveyed:
        plan = replace(long.decoder.plan, notes=long.decoder.plan.spec.notes if long.decoder.plan.spec else ())
        if self.loaded:
            plan = with_channels(plan, wide[0].piece.table(plan.options))
        else:
            plan = plan_from_previews(wide, plan.options, self.runner, plan)
        return self._survey(wide, plan, long.notes)._replace(first_line=long.first_line)


def _rate_of(plan: Plan, timeline: Timeline | None) -> float | None:
    """A rate that the file states is exact where its clock agrees, and is about something else where not."""
    stated, measured = plan.stated_rate, timeline.rate if timeline else None
    return plan.options.rate or (stated if stated and abs((measured or stated) / stated - 1) < 0.01 else measured)


def _held(stream: Stream, channels: list[str], others: list[str]) -> tuple[RowSource, Extras]:
    """The values and the extras of a stream of one section, in memory."""
    decoder: SectionDecoder = stream.decoder
    (section,), line, plan = stream.sections, stream.timeline, decoder.plan
    time = elapsed = None
    if line:
        time = plan.times(ticks := decoder.ticks(section))
        elapsed = line.elapsed(np.arange(len(ticks)), ticks, ticks_a_second(time)) if line.stalls else None
    as_in_file = stream.in_place and section.window is None and not section.pieces[0].backward
    source_rows = None if as_in_file else np.ascontiguousarray(decoder.source_rows(section))
    columns = decoder.columns(section, others).to_dict() if others else {}
    values, positions = decoder.values(section, plan.names), {name: at for at, name in enumerate(plan.names)}
    for column in values.T if values.strides[0] < 0 else ():  # A reversed view would be slow to read.
        column[::-1] = column.copy()
    values = values[::-1] if values.strides[0] < 0 else values
    for target, name in enumerate(channels):  # in place, which spares a copy of them all
        if target != positions[name]:
            values[:, target] = values[:, positions[name]]
    return ArraySource(values[:, : len(channels)]), HeldExtras(time, elapsed, source_rows, columns)
