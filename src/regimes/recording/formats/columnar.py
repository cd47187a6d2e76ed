"""Parquet and Arrow files, through Polars, with the index and the zones that pandas noted in them."""

import base64
import io
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

import polars as pl

from regimes.recording.columns.table import Table, distinct_names
from regimes.recording.formats.companions import path_of
from regimes.recording.formats.zones import ODD_OFFSET, in_named_zone, offsets_allowed, zone_named
from regimes.recording.options import Options, check_width
from regimes.recording.time.clock import ticks_a_second

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_PANDAS_NOTES = re.compile(rb'\{"(?:index_columns|column_indexes)"')
_POSSIBLE_SECONDS = (-62_135_000_000, 253_402_000_000)  # from 1970: the years 1 to 9999
_SCHEMA_BYTES = 1 << 23


@dataclass(frozen=True, eq=False)
class ColumnarFile:
    """A Parquet or Arrow file whose schema has been read, and of which any rows and columns can be."""

    source: Path | bytes
    kind: str
    stored_names: list[str]
    pandas_notes: dict[str, Any]
    has_odd_offset: bool

    @classmethod
    def of(cls, source: Path | bytes, kind: str) -> Self:
        if kind == "Parquet":
            stated = pl.read_parquet_metadata(source)
            schema = stated.get("pandas", "").encode() + base64.b64decode(stated.get("ARROW:schema", ""))
        else:
            schema = _arrow_schema(source)
        has_odd_offset = bool(re.search(ODD_OFFSET.encode(), schema))
        with offsets_allowed(has_odd_offset):
            names = _scan(source, kind).collect_schema().names()
        check_width(len(names))
        return cls(source, kind, names, _pandas_notes(schema), has_odd_offset)

    def count_rows(self) -> int:
        with offsets_allowed(self.has_odd_offset):
            return int(_scan(self.source, self.kind).select(pl.len()).collect().item())

    def table(self, start: int = 0, stop: int | None = None, wanted: Collection[str] = ()) -> Table:
        """The rows `[start, stop)`, with at least the `wanted` columns; by default, all."""
        chosen = [at for at, name in enumerate(_our_names(self.stored_names)) if name in wanted]
        scan = _scan(self.source, self.kind).slice(start, None if stop is None else stop - start)
        with offsets_allowed(self.has_odd_offset):
            columns = (scan.select(pl.nth(chosen)) if chosen else scan).collect().get_columns()
            return stored_table(columns, self.pandas_notes, self.stored_names, start)


def read_parquet(file: BinaryIO, _: Options) -> Table:
    return ColumnarFile.of(path_of(file) or file.read(), "Parquet").table()


def read_arrow(file: BinaryIO, _: Options) -> Table:
    return ColumnarFile.of(path_of(file) or file.read(), "Arrow").table()


def read_arrow_stream(file: BinaryIO, _: Options) -> Table:
    return ColumnarFile.of(file.read(), "Arrow stream").table()


def table_of_arrow(data: Any) -> Table:
    """An Arrow table or batch in memory, which may repeat a name."""
    check_width(len(names := data.column_names))
    with offsets_allowed(bool(re.search(ODD_OFFSET, str(data.schema.types if hasattr(data.schema, "types") else "")))):
        columns = [pl.Series(name, column) for name, column in zip(names, data.columns, strict=True)]
        return stored_table(columns, getattr(data.schema, "pandas_metadata", None) or {}, names)


def stored_table(columns: list[pl.Series], pandas_notes: dict[str, Any], all_names: list[str], start: int = 0) -> Table:
    """Some or all of the columns with `all_names`, from row `start` on, as pandas would restore them."""
    zones = {
        each.get("field_name", each.get("name")): zone
        for each in pandas_notes.get("columns", ())
        if (zone := (each.get("metadata") or {}).get("timezone"))
    }
    ours = _our_names(all_names)
    if len(columns) < len(ours):
        ours = [ours[all_names.index(column.name)] for column in columns]
    levels = pandas_notes.get("index_columns", ())
    index = [name for name, each in zip(ours, columns, strict=True) if _is_index(each.name, levels)]
    restored = [_in_zone(each, zones.get(each.name)).alias(name) for name, each in zip(ours, columns, strict=True)]
    for level in levels:  # An even run of integers is not stored, only described.
        if isinstance(level, dict) and level.get("name") is not None and columns:
            index.append(distinct_names([*_our_names(all_names), str(level["name"])])[-1])
            rows = pl.int_range(start, start + len(columns[0]), eager=True)
            restored.append((level["start"] + level["step"] * rows).alias(index[-1]))
    # As in memory, the index comes first, and so is the first choice for the clock.
    return Table(pl.DataFrame(sorted(restored, key=lambda column: column.name not in index)), index=tuple(index))


def _is_index(name: str, levels: Collection[Any]) -> bool:
    return name in levels or bool(_UNNAMED_INDEX.fullmatch(name))


def _our_names(stored: list[str]) -> list[str]:
    return distinct_names("index" if _UNNAMED_INDEX.fullmatch(name) else name for name in stored)


def _in_zone(column: pl.Series, noted: str | None) -> pl.Series:
    """Older writers store the stamps in UTC, and their zone only in pandas' notes."""
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_unit != "ns" and column.count():
        # Only damage, or a filler, lies beyond the years that Python can show.
        low, high = (seconds * int(ticks_a_second(column)) for seconds in _POSSIBLE_SECONDS)
        if not (possible := column.to_physical().is_between(low, high)).all():
            column = column.set(~possible.fill_null(True), None)
    if noted and isinstance(column.dtype, pl.Datetime) and not column.dtype.time_zone:
        return column.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_named(noted))
    return in_named_zone(column)


def _scan(source: Path | bytes, kind: str) -> pl.LazyFrame:
    if kind == "Arrow stream":
        return pl.read_ipc_stream(source).lazy()
    scan = pl.scan_parquet if kind == "Parquet" else pl.scan_ipc
    return scan(source, glob=False, hive_partitioning=False) if isinstance(source, Path) else scan(io.BytesIO(source))


def _arrow_schema(source: Path | bytes) -> bytes:
    """The first message of an Arrow file or stream, whose notes Polars does not hand on."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        head = file.read(128)
        size = head.partition(b"\xff" * 4)[2][:4]
        return head + file.read(min(int.from_bytes(size, "little"), _SCHEMA_BYTES))


def _pandas_notes(schema: bytes) -> dict[str, Any]:
    found = _PANDAS_NOTES.search(schema)
    return json.JSONDecoder().raw_decode(schema[found.start() :].decode(errors="replace"))[0] if found else {}
