"""The forms in which users give labels, and the one function that takes them all."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from regimes.recording.formats.detection import blaming
from regimes.recording.formats.physiology.signals import Annotations
from regimes.recording.labels.from_annotations import spans_of_annotations, spans_of_file
from regimes.recording.labels.from_tables import spans_of_table
from regimes.recording.labels.reading import labels_in_file, labels_in_memory
from regimes.recording.labels.spans import LabelledSpans, as_names
from regimes.recording.recording import Recording
from regimes.runtime.errors import RegimesError

OWN = "annotations"
"""The word for a recording's own annotations."""

_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".edf", ".bdf", ".fif", ".vmrk", ".atr", ".json", ".parquet")


def labelled_spans(given: Any, recordings: Sequence[Recording]) -> list[LabelledSpans]:
    """Turn what a user gives as labels into named spans of rows.

    Parameters
    ----------
    given : str, path, table, mne.Annotations or sequence
        The name of a column; "annotations" for the recordings' own; the path of an EDF+, MNE, BrainVision or WFDB
        annotation file; a table, or its path, with a start, a stop and a name in each row; or a label for each row.
        After annotations, a colon and patterns choose some by name: "annotations:Sleep stage*".
    recordings : sequence of Recording
        With several, a table says in its column `recording` which one each row is about.

    Returns
    -------
    list of LabelledSpans
        One for each recording. At least one of them has a span.

    Examples
    --------
    >>> recording = Recording(np.arange(100.0), rate=10)
    >>> (spans,) = labelled_spans({"onset": [2.0], "duration": [1.5], "name": ["walk"]}, [recording])
    >>> spans.starts.tolist(), spans.stops.tolist(), spans.names
    ([20], [35], ('walk',))
    """
    source, patterns = _parted(given) if isinstance(given, str | os.PathLike) else (given, [])
    if isinstance(source, Path):
        with blaming(source.name):
            found = _placed(labels_in_file(source), recordings, patterns)
    elif isinstance(source, str):
        found = []
        some_annotated = source == OWN and any(each.annotations is not None for each in recordings)
        for recording in recordings:
            if some_annotated and recording.annotations is None:
                found.append(LabelledSpans(np.empty(0, np.int64), np.empty(0, np.int64), (), recording.n_rows))
                continue
            with blaming(recording.name if len(recordings) > 1 else ""):
                found.append(_of_recording(source, recording, patterns))
    else:
        found = _placed(labels_in_memory(source), recordings, patterns)
    if not any(map(len, found)):
        raise RegimesError("No row has a label: all are -1, missing or left out.")
    return found


def column_named(given: str) -> str | None:
    """The column that `given` names, which is read with `exclude=` and `as_text=`. None for annotations or a file."""
    source, _ = _parted(given)
    return None if isinstance(source, Path) or source == OWN else source


def without_labels(recording: Recording, given: str) -> Recording:
    """The recording without the column that `given` names among its channels, where it would give the answer away."""
    name, _ = _parted(given)
    if name not in recording.channels or len(recording.channels) == 1:
        return recording
    return recording.select([channel for channel in recording.channels if channel != name])


def _parted(given: str | os.PathLike[str]) -> tuple[Path | str, list[str]]:
    """A file, or a word; and the patterns after its colon."""
    text = os.fspath(given)
    for cut in (len(text), *(colon.start() for colon in re.finditer(":", text))):
        source, patterns = text[:cut], [each.strip() for each in text[cut + 1 :].split(",") if each.strip()]
        if os.path.isfile(os.path.expanduser(source)):  # noqa: PTH111, PTH113
            return Path(source).expanduser(), patterns
        if source == OWN:
            return source, patterns
    is_path = isinstance(given, os.PathLike) or text.lower().endswith(_FILE_SUFFIXES)
    return Path(text) if is_path else " ".join(text.split()), []


def _of_recording(name: str, recording: Recording, patterns: list[str]) -> LabelledSpans:
    if name != OWN or (recording.annotations is None and name in (*recording.channels, *recording.other_types)):
        return _of_cells(recording.column(name), recording)
    if recording.annotations is None:
        raise RegimesError("The recording has no annotations. Name a column, or a file of labels.")
    return spans_of_annotations(recording.annotations, recording, patterns)


def _of_cells(cells: pl.Series, recording: Recording) -> LabelledSpans:
    """From a label for each row."""
    if len(cells) != recording.n_rows:
        raise RegimesError(f"There are {len(cells):,} labels for {recording.n_rows:,} rows. Give one a row.")
    starts = np.flatnonzero(cells.ne_missing(cells.shift()).to_numpy() | (np.arange(len(cells)) == 0))
    names = as_names(cells.gather(starts)).replace(list(recording.fillers), None)
    if 2 * (count := names.drop_nulls().n_unique()) > recording.n_rows:
        counts = f"{count:,} different values in {recording.n_rows:,} rows"
        raise RegimesError(f"{cells.name or 'y'!r} has {counts}, so it holds no labels. Give a column of classes.")
    return LabelledSpans.of(starts, np.append(starts[1:], len(cells)), names, recording.n_rows)


def _placed(
    labels: Annotations | pl.DataFrame | pl.Series, recordings: Sequence[Recording], patterns: list[str]
) -> list[LabelledSpans]:
    if isinstance(labels, pl.DataFrame):
        if patterns:
            raise RegimesError("Names after a colon choose among annotations, and this is a table.")
        return [spans_of_table(part, each) for part, each in zip(_shares(labels, recordings), recordings, strict=True)]
    if len(recordings) > 1:
        raise RegimesError("These labels are of one recording. For several, give a table with a column 'recording'.")
    if isinstance(labels, pl.Series):
        return [_of_cells(labels, recordings[0])]
    return [spans_of_file(labels, recordings[0], patterns)]


def _shares(table: pl.DataFrame, recordings: Sequence[Recording]) -> list[pl.DataFrame]:
    """Each recording's rows of the table. It is named as episodes.csv does, by its file, or by its position."""
    if "recording" not in table.columns:
        if len(recordings) > 1:
            raise RegimesError("With several recordings, the table needs a column 'recording' that names their files.")
        return [table]
    cells, names = table["recording"].fill_null("").str.strip_prefix("'"), [each.name for each in recordings]
    spellings = {str(at): at for at in range(len(names))}
    spellings |= {f"{name or 'recording'} {at}": at for at, name in enumerate(names)}
    for spell in (lambda name: name.partition(".")[0], str):
        spellings |= {
            spell(name): at for at, name in enumerate(names) if name and [*map(spell, names)].count(spell(name)) == 1
        }
    owners = np.array([spellings.get(cell, spellings.get(Path(cell).name, -1)) for cell in cells])
    if (owners < 0).any() and (len(recordings) > 1 or (owners < 0).all()):
        line, cell = table["line"][int(np.argmin(owners))], cells[int(np.argmin(owners))]
        raise RegimesError(f"Line {line} is about the recording {cell!r}, which is not among those given.")
    return [table.filter(owners == at) for at in range(len(recordings))]
