"""Pieces: consecutive rows of a file that can be read on their own, by any process that sees the file."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from regimes.recording.columns.table import NoRowsError, Table
from regimes.recording.formats.columnar import ColumnarFile
from regimes.recording.formats.detection import naming_damage, opened, read_table
from regimes.recording.formats.frames import as_table, table_of_array
from regimes.recording.formats.partitions import with_keys
from regimes.recording.formats.physiology.edf import read_edf
from regimes.recording.formats.physiology.framed import read_frames
from regimes.recording.options import Options
from regimes.recording.text.delimited import read_lines
from regimes.recording.text.dialect import TextLayout

PIECE_VALUES = 1 << 22
"""About this many values make a piece."""

COLUMNAR = ("Parquet", "Arrow")


class Piece(ABC):
    @abstractmethod
    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        """Its rows, with at least these columns."""


class WholeFile(Piece):
    """A small file of any format."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        try:
            with opened(self.path) as file:
                return read_table(file, options)
        except NoRowsError:  # as when a logger has just begun a new file
            return Table(pl.DataFrame())


class HeldPiece(Piece):
    """A table that has been read already. A loaded file is a stream of this one piece."""

    def __init__(self, table: Table) -> None:
        self.held = table

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        return self.held


class Partition(Piece):
    """A table or array in memory, such as one partition of a Dask collection."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        if not len(self.data):
            return Table(pl.DataFrame())
        table = as_table(self.data)
        return table or table_of_array(self.data)


class ColumnarPiece(Piece):
    """Rows of a Parquet or Arrow file."""

    def __init__(self, file: ColumnarFile, start: int, stop: int) -> None:
        self.file, self.start, self.stop = file, start, stop

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        with naming_damage(self.file.kind):
            return self.file.table(self.start, self.stop, set(columns or ()))


class TextPiece(Piece):
    """Whole lines of delimited text, between two bytes."""

    def __init__(self, path: Path, layout: TextLayout, start: int, stop: int) -> None:
        self.path, self.layout, self.start, self.stop = path, layout, start, stop

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        layout = replace(self.layout, offset=0) if self.start else self.layout
        with naming_damage("text"):
            lines = _bytes_of(self.path, self.start, self.stop)
            return read_lines(io.BytesIO(lines), layout, options, len(lines) or None)


class EdfPiece(Piece):
    """Data records of an EDF or BDF file."""

    def __init__(
        self, path: Path, header_bytes: int, record_bytes: int, start: int, stop: int, notes: Sequence[str]
    ) -> None:
        self.path, self.header_bytes, self.record_bytes = path, header_bytes, record_bytes
        self.start, self.stop, self.notes = start, stop, tuple(notes)

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        # A small file of its own. The first record stays in it, as all times count from that.
        first = max(self.start, 1)
        ends = (self.header_bytes + record * self.record_bytes for record in (first, self.stop))
        count = 1 + self.stop - first
        with naming_damage("EDF"):
            head = _bytes_of(self.path, 0, self.header_bytes + self.record_bytes)
            data = b"".join([head[:236], f"{count:<8}".encode(), head[244:], _bytes_of(self.path, *ends)])
            table = read_edf(io.BytesIO(data), options, skipped=first - 1)
        frame = table.frame[table.frame.height // count :] if self.start else table.frame
        return replace(table, frame=frame, notes=(*self.notes, *table.notes))


class FramesPiece(Piece):
    """Frames of a BrainVision, EEGLAB, FIF or WFDB recording."""

    def __init__(self, path: Path, kind: str, start: int, stop: int) -> None:
        self.path, self.kind, self.start, self.stop = path, kind, start, stop

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        with naming_damage(self.kind):
            return read_frames(self.path, self.kind, options, self.start, self.stop)


class KeyedPiece(Piece):
    """A piece of a file in a partitioned folder, with the columns that only its path holds."""

    def __init__(self, piece: Piece, keys: Mapping[str, str]) -> None:
        self.piece, self.keys = piece, keys

    def table(self, options: Options, columns: Sequence[str] | None = None) -> Table:
        return with_keys(self.piece.table(options, columns), self.keys)


def _bytes_of(path: Path, start: int, stop: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(stop - start)
