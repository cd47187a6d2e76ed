"""Numbers that mean "missing", taken out of values that were read without knowing that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial

import numpy as np

from regimes.engine.source import Result, RowSource, Span
from regimes.recording.recording import Recording
from regimes.runtime.arrays import Floats, Ints


def filler_numbers(fillers: Sequence[str]) -> list[float]:
    """Those of the `na_values` that are not words."""
    numbers = []
    for text in fillers:
        with suppress(ValueError):
            numbers.append(float(text.replace(",", ".")))
    return numbers


def blanked(values: Floats, numbers: Sequence[float]) -> Floats:
    """With NaN in place of `numbers`. The values themselves are left as they are."""
    if not numbers:
        return values
    with np.errstate(over="ignore"):
        found = np.isin(values, np.array(numbers, dtype=values.dtype))
    return np.where(found, np.nan, values) if found.any() else values


def with_fillers(recording: Recording, fillers: Sequence[str]) -> Recording:
    """As if it had been read with these `na_values` too. A streamed recording stays streamed."""
    further = [text for text in fillers if text not in recording.fillers]
    if not (numbers := filler_numbers(further)):
        return recording
    changed = copy(recording)
    changed.source, changed.fillers = _Blanked(recording.source, numbers), (*recording.fillers, *further)
    return changed


class _Blanked(RowSource):
    def __init__(self, source: RowSource, numbers: Sequence[float]) -> None:
        self._source, self._numbers = source, numbers
        self.n_rows, self.n_channels, self.remote_threads = source.n_rows, source.n_channels, source.remote_threads

    def read(self, start: int, stop: int) -> Floats:
        return blanked(self._source.read(start, stop), self._numbers)

    def select(self, columns: Sequence[int]) -> RowSource:
        return _Blanked(self._source.select(columns), self._numbers)

    def take(self, rows: Ints) -> Floats:
        return blanked(self._source.take(rows), self._numbers)

    def map(self, jobs: Sequence[tuple[Span, Callable[[Floats], Result]]]) -> Iterator[Result]:
        return self._source.map([(span, partial(_on_blanked, job, self._numbers)) for span, job in jobs])


def _on_blanked(job: Callable[[Floats], Result], numbers: Sequence[float], values: Floats) -> Result:
    return job(blanked(values, numbers))
