"""What a user passes as `y`, as the examples that the finder learns from."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from regimes.finder.examples.kept import NamedExamples, Stretches
from regimes.recording import Recording
from regimes.recording.labels import LabelledSpans, labelled_spans
from regimes.recording.labels.reading import labels_in_memory
from regimes.recording.labels.spans import as_names
from regimes.results.input_rows import InputRows
from regimes.results.naming import Naming
from regimes.runtime.errors import RegimesError

MOST_NAMES = 64


def examples_of(y: Any, recordings: Sequence[Recording], given: InputRows) -> tuple[NamedExamples | None, list[str]]:
    """The examples, or None if `y` marks no row; and what the user should know of how it was read."""
    if isinstance(y, str | PathLike):
        spans: Sequence[LabelledSpans | None] = labelled_spans(y, recordings)
    elif given.several and isinstance(y, list | tuple) and any(not np.isscalar(each) for each in y[: len(recordings)]):
        if len(y) != len(recordings):
            raise RegimesError(f"y has {len(y):,} entries for {len(recordings):,} recordings. Give one for each.")
        spans = [_spans_of(own, recordings[at], given, at) for at, own in enumerate(y)]
    else:
        spans = labelled_spans(y, recordings) if len(recordings) > 1 else [_spans_of(y, recordings[0], given, 0)]
    marked = {at: each for at, each in enumerate(spans) if each}
    if not marked:
        return None, ["y names no classes of rows, so the regimes were found without examples."]
    texts = pl.Series([name for each in marked.values() for name in each.names])
    spellings = {text: _as_name(text) for text in texts.unique(maintain_order=True).head(MOST_NAMES + 1)}
    names = tuple(dict.fromkeys(spellings.values()))
    if len(spellings) > MOST_NAMES:
        raise RegimesError(f"The examples have {texts.n_unique():,} names, and at most {MOST_NAMES} can be learned.")
    stretches = Stretches(
        np.repeat(list(marked), [len(each) for each in marked.values()]),
        np.concatenate([each.starts for each in marked.values()]),
        np.concatenate([each.stops for each in marked.values()]),
    )
    labels = texts.replace_strict({text: names.index(name) for text, name in spellings.items()}).to_numpy()
    notes = dict.fromkeys(note for each in marked.values() for note in each.notes)
    return NamedExamples(stretches, labels.astype(np.int64), names), list(notes)


def _spans_of(y: Any, recording: Recording, given: InputRows, index: int) -> LabelledSpans | None:
    """One recording's examples. A label for each row is in the order of the table that was given.

    A pipeline hands every step its target, so a measurement, or several numbers a row, count as no examples.
    """
    if y is None:
        return None
    if not isinstance(y, str | PathLike):
        if np.isscalar(y):
            raise RegimesError(f"y is {y!r}. Give a label for each row, or a table of start, stop and name.")
        y = np.ravel(y) if getattr(y, "shape", ())[1:] == (1,) else y
        if isinstance(y, np.ndarray) and y.ndim > 1 and len(y) == given.n_given(recording.n_rows, index):
            return None
        if isinstance(cells := labels_in_memory(y), pl.Series):
            if len(cells) != (n_given := given.n_given(recording.n_rows, index)):
                raise RegimesError(f"y has {len(cells):,} labels for {n_given:,} rows. Give one a row.")
            distinct = as_names(cells.unique()).drop_nulls()
            if distinct.is_empty() or (2 * len(distinct) > len(cells) and _are_numbers(distinct)):
                return None
            y = cells
            if index in given.tables:
                places = np.where(as_names(cells).is_null().to_numpy(), -1, np.arange(len(cells)))
                y = cells.gather(pl.Series(given.to_recording(places, index, -1)).replace(-1, None))
        elif isinstance(cells, pl.DataFrame) and cells.is_empty():
            return None
    return labelled_spans(y, [recording])[0]


def _are_numbers(texts: pl.Series) -> bool:
    return not texts.cast(pl.Float64, strict=False).has_nulls()


def _as_name(text: str) -> str:
    """A bare number would be taken for a regime's id."""
    name = f"label {text}" if text.removeprefix("-").isdecimal() else text
    return str(Naming((0,), (None,)).renamed({0: name}).names[0])
