"""A streamed recording's values, times and other columns, fetched from its sections on demand."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from regimes.engine.source import Result, RowSource, Span, joined_extremes
from regimes.recording.extras import Extras, column_extremes
from regimes.recording.stream.runners import Batch, Job, Runner
from regimes.recording.stream.scratch import Scratch
from regimes.recording.stream.sections import SectionDecoder, StreamSection
from regimes.recording.stream.timeline import Timeline
from regimes.recording.time.clock import ticks_a_second
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.progress import tracked


@dataclass(frozen=True, eq=False)
class Stream(Extras):
    decoder: SectionDecoder
    runner: Runner
    sections: Sequence[StreamSection]
    timeline: Timeline | None
    in_place: frozenset[int]
    """The pieces of which no row was left out."""
    known_extremes: dict[str, Floats]
    scratch: Scratch = field(repr=False)
    """Held so that its files last."""

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *(section.n_rows for section in self.sections)])

    @property
    def n_rows(self) -> int:
        return int(self.starts[-1])

    def gather(
        self,
        read: Callable[[StreamSection], Any],
        rows: Ints,
        known: Callable[[int, Ints], np.ndarray | None] = lambda *_: None,
        stage: str | None = None,
    ) -> list[Any]:
        """`read(section)[its rows]` for each section with some of `rows`, which rise; unless that is `known`."""
        rows = np.asarray(rows, dtype=np.int64)
        if len(rows) and not 0 <= rows[0] <= rows[-1] < self.n_rows:
            raise IndexError(f"Rows {rows[0]} to {rows[-1]} do not lie within the recording's {self.n_rows}.")
        ends = np.searchsorted(rows, self.starts)
        numbers = np.flatnonzero(np.diff(ends)).tolist() or [0]
        own = {number: rows[ends[number] : ends[number + 1]] - self.starts[number] for number in numbers}
        found = {number: known(number, own[number]) for number in numbers}
        unknown = [number for number in numbers if found[number] is None]
        picks = self.runner.map(partial(_pick, read), [(self.sections[number], own[number]) for number in unknown])
        found |= zip(unknown, tracked(stage, picks, len(unknown)) if stage else picks, strict=True)
        return list(found.values())

    def time_at(self, rows: Ints | None) -> pl.Series | None:
        if self.timeline is None:
            return None
        return self.decoder.plan.times(self._ticks_at(np.arange(self.n_rows) if rows is None else rows))

    def elapsed_at(self, rows: Ints) -> Floats | None:
        line = self.timeline
        if line is None or not line.stalls:
            return None
        # A row's place among those that share its stamp shows from the rows around it.
        reach = 2 * max(timing.longest_run for timing in line.timings) + 1 if line.repeats else 0
        around = _around(np.unique(rows), reach, self.n_rows)
        seconds = line.elapsed(around, self._ticks_at(around), ticks_a_second(self.decoder.plan.no_times))
        return np.asarray(seconds[np.searchsorted(around, rows)])

    def source_rows_at(self, rows: Ints) -> Ints:
        return self._in_any_order(self.decoder.source_rows, rows, self._plain_source_rows)

    def columns_at(self, names: Sequence[str], rows: Ints | None) -> dict[str, pl.Series]:
        if not names:
            return {}
        wanted, places = (np.arange(self.n_rows), None) if rows is None else np.unique(rows, return_inverse=True)
        frames = self.gather(partial(self.decoder.columns, names=names), wanted, stage="Reading")
        frame: pl.DataFrame = pl.concat(frames, how="vertical_relaxed")
        return (frame if places is None else frame[places]).to_dict()

    def extremes(self, names: Sequence[str]) -> Floats:
        if unknown := [name for name in names if name not in self.known_extremes]:
            parts = self.runner.map(partial(_extremes, self.decoder, unknown), self.sections)
            found = joined_extremes(list(tracked("Reading", parts, len(self.sections))))
            self.known_extremes.update(zip(unknown, found.T, strict=True))
        return np.array([self.known_extremes[name] for name in names]).reshape(-1, 3).T

    def reselect(self, source: RowSource, names: Sequence[str]) -> RowSource | None:
        return StreamedSource(self, names) if isinstance(source, StreamedSource) else None

    def _ticks_at(self, rows: Ints) -> np.ndarray:
        return self._in_any_order(self.decoder.ticks, rows, self._even_ticks)

    def _in_any_order(
        self, read: Callable[[StreamSection], Any], rows: Ints, known: Callable[[int, Ints], Any]
    ) -> np.ndarray:
        rows = np.asarray(rows)
        if (np.diff(rows) >= 0).all():
            return np.concatenate(self.gather(read, rows, known))
        wanted, places = np.unique(rows, return_inverse=True)
        return np.concatenate(self.gather(read, wanted, known))[places]

    def _even_ticks(self, number: int, rows: Ints) -> np.ndarray | None:
        assert self.timeline is not None
        timing, last = self.timeline.timings[number], self.sections[number].n_rows - 1
        if timing.even:
            return np.asarray(timing.first + rows * ((timing.last - timing.first) // max(last, 1)))
        return np.where(rows == 0, timing.first, timing.last) if np.isin(rows, (0, last)).all() else None

    def _plain_source_rows(self, number: int, rows: Ints) -> Ints | None:
        section = self.sections[number]
        placed = section.pieces[0]
        if section.window is not None or placed.index not in self.in_place:
            return None
        return placed.base + (placed.n_rows - 1 - rows if placed.backward else rows)


class StreamedSource(RowSource):
    def __init__(self, stream: Stream, names: Sequence[str]) -> None:
        self._stream, self._names = stream, tuple(names)
        self._load = partial(stream.decoder.values, names=self._names)
        self.n_rows, self.n_channels = stream.n_rows, len(self._names)
        self.remote_threads = stream.runner.remote_threads

    def read(self, start: int, stop: int) -> Floats:
        return self.take(np.arange(*slice(start, stop).indices(self.n_rows)))

    def select(self, columns: Sequence[int]) -> "StreamedSource":
        return StreamedSource(self._stream, [self._names[column] for column in columns])

    def take(self, rows: Ints) -> Floats:
        return np.ascontiguousarray(np.concatenate(self._stream.gather(self._load, rows, stage="Sampling")))

    def extremes(self) -> Floats:
        return self._stream.extremes(self._names)

    def map(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        starts = self._stream.starts
        spans = np.array([span for span, _ in jobs], dtype=np.int64).reshape(-1, 2)
        firsts = np.searchsorted(starts[:-1], spans[:, 0], side="right") - 1
        lasts = np.maximum(np.searchsorted(starts, spans[:, 1]) - 1, firsts)
        homes = zip(firsts.tolist(), lasts.tolist(), strict=True)
        batches = []
        for (first, last), placed in groupby(zip(homes, jobs, strict=True), key=lambda pair: pair[0]):
            own = [job for _, job in placed]
            whole = Span(min(span.start for span, _ in own), max(span.stop for span, _ in own))
            ends = np.clip(whole, starts[first : last + 1, None], starts[first + 1 : last + 2, None])
            cuts = [(number, slice(*ends[number - first] - starts[number])) for number in range(first, last + 1)]
            batches.append(Batch(whole.start, cuts, own))
        return self._stream.runner.run(self._load, self._stream.sections, batches)


def _pick(read: Callable[[StreamSection], Any], item: tuple[StreamSection, Ints]) -> Any:
    return read(item[0])[item[1]]


def _extremes(decoder: SectionDecoder, names: Sequence[str], section: StreamSection) -> Floats:
    return column_extremes(decoder.columns(section, names).get_columns())


def _around(rows: Ints, reach: int, n_rows: int) -> Ints:
    """The rows within `reach` of `rows`, which rise."""
    stops = np.minimum(rows + reach + 1, n_rows)
    starts = np.maximum(rows - reach, np.append(0, stops[:-1]))
    counts = stops - starts
    return np.asarray(np.repeat(stops - np.cumsum(counts), counts) + np.arange(counts.sum()))
