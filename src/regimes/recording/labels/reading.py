"""Labels as they come in a file or in memory: annotations, a table of text, or a label for each row."""

import csv
import io
import re
import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from regimes.recording.columns.table import distinct_names
from regimes.recording.formats.detection import naming_damage, opened, read_table
from regimes.recording.formats.frames import as_table
from regimes.recording.formats.physiology.edf import read_edf_annotations
from regimes.recording.formats.physiology.mne_raw import annotations_of_mne, read_mne_annotations
from regimes.recording.formats.physiology.signals import Annotations
from regimes.recording.formats.physiology.wfdb_records import read_wfdb_annotations
from regimes.recording.formats.series import series_of
from regimes.recording.formats.signatures import format_of
from regimes.recording.labels.from_tables import NAME_COLUMNS
from regimes.recording.options import Options
from regimes.recording.text.dialect import encoding_of
from regimes.recording.text.numbers import is_number
from regimes.runtime.errors import RegimesError

MAX_TABLE_BYTES = 1 << 26


def labels_in_file(path: Path) -> Annotations | pl.DataFrame:
    with opened(path) as file, naming_damage("labels"):
        head = file.read(256)
        file.seek(0)
        kind = format_of(file)
        if kind == "EDF":
            return read_edf_annotations(file)
        if kind in ("FIF", "BrainVision", "EEGLAB") or head.startswith(b"# MNE-Annotations"):
            return read_mne_annotations(path)
        if kind == "text" and b"\0" in head and path.with_suffix(".hea").is_file():
            return read_wfdb_annotations(path)
        if kind == "text":
            return _text_table(file)
        spellings = [spell(name) for name in NAME_COLUMNS for spell in (str.lower, str.capitalize, str.upper)]
        table = read_table(file, Options(as_text=spellings))
        rows = np.arange(table.frame.height) if table.source_rows is None else table.source_rows
        # A workbook's numbers are all floats, in which 100 must not look like seconds.
        frame = table.frame.with_columns(pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0"))
        return _as_text(frame, rows + (table.first_line or 1))


def labels_in_memory(given: Any) -> Annotations | pl.DataFrame | pl.Series:
    mne = sys.modules.get("mne.annotations")
    if mne and isinstance(given, mne.Annotations):
        return annotations_of_mne(given)
    table = None if getattr(given, "ndim", 2) == 1 or isinstance(given, pl.Series) else as_table(given)
    if table is not None:
        return _as_text(table.frame.drop(table.index), np.arange(table.frame.height) + 1)
    return given if isinstance(given, pl.Series) else series_of("", np.array(given, dtype=object))


def _text_table(file: BinaryIO) -> pl.DataFrame:
    """Every line counts, however few there are and whatever their cells hold, unlike a recording's."""
    data = file.read(MAX_TABLE_BYTES + 1)
    if len(data) > MAX_TABLE_BYTES:
        raise RegimesError(f"A table of labels has at most {MAX_TABLE_BYTES >> 20} MiB. Give a row for each span.")
    text = data.decode(encoding_of(data[: 1 << 16]), "replace").removeprefix("\ufeff")
    first = next((line for line in text.splitlines() if line.strip() and line[0] != "#"), "")
    separator = max(
        " \t;,|", key=lambda mark: (mark != " " and mark in first, mark in "\t;" and mark in first, first.count(mark))
    )
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    numbered = ((reader.line_num, row) for row in reader)
    rows = {line: row for line, row in numbered if any(map(str.strip, row)) and not row[0].startswith("#")}
    if not rows:
        raise RegimesError("The file is empty.")
    top = next(iter(rows))
    # Without a header it is start, stop and name, as Audacity writes them.
    names = (
        ["start", "stop", "name"] if is_number(rows[top][0].strip()) or rows[top][0][:1].isdigit() else rows.pop(top)
    )
    for line, row in rows.items():
        if any(map(str.strip, row[len(names) :])):
            raise RegimesError(f"Line {line} has {len(row)} fields, for the {len(names)} columns {', '.join(names)}.")
    cells = [(row + [""] * len(names))[: len(names)] for row in rows.values()]
    frame = pl.DataFrame(cells, schema=dict.fromkeys(distinct_names(names), pl.String), orient="row")
    return _as_text(frame, np.array(list(rows), dtype=np.int64))


def _as_text(frame: pl.DataFrame, lines: Any) -> pl.DataFrame:
    """The `line` of each row, and its cells as trimmed text under names in lower case."""
    names = distinct_names(["line", *(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower() for name in frame.columns)])
    columns = [pl.Series(lines)]
    for column in frame:
        if isinstance(column.dtype, pl.Duration):
            column = column.dt.total_seconds(fractional=True).cast(pl.String) + "s"
        columns.append(column.cast(pl.String).str.strip_chars().replace("", None))
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
