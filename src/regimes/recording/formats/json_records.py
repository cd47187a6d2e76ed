"""JSON and JSON lines. Records are rows, with nested fields as `outer.inner`; other documents are named arrays."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import NoRowsError, Table, resolve_names
from regimes.recording.formats.series import series_of, table_of
from regimes.recording.formats.variables.choice import table_of_variables
from regimes.recording.formats.variables.details import Details
from regimes.recording.formats.variables.trees import flattened
from regimes.recording.options import MAX_NESTING, Options, check_nesting, check_width, option
from regimes.runtime.errors import RegimesError

_BLOCK_BYTES = 1 << 22
_OPENING = re.compile(r'(?:\[\s*)*(?:\{\s*"[^"\n]*"\s*:|\[\s*(?:"[^"\n]*"|[-\d.eE+]+|null|NaN)\s*[,\]])')
_LONGEST_VECTOR = 64
"""A list in a record, such as [x, y, z], spreads into columns up to this length."""


def json_form(head: bytes) -> str | None:
    """ "JSON" or "JSON lines", if a file starts like one. A line of JSON above a table is only its preamble."""
    text = head.decode(json.detect_encoding(head), "replace").strip()
    if not _OPENING.match(text):
        return None
    try:
        rest = text[json.JSONDecoder().raw_decode(text)[1] :]
    except (ValueError, RecursionError):  # It runs on beyond the head.
        return "JSON"
    return "JSON" if not rest else "JSON lines" if re.match(r"[ \r]*\n\s*[{\[]", rest) else None


def read_json(file: BinaryIO, options: Options) -> Table:
    tables: dict[str, list[Any]] = {}
    rest = dict(flattened(_without_tables(_parsed(file.read()), "", tables, 0)))
    longest = max([*map(len, tables.values()), *(max(array.shape, default=0) for array in rest.values())], default=0)
    chosen = [name for name, records in tables.items() if len(records) > longest / 10]
    if options.variable:
        chosen = resolve_names(
            options.variable, tables, "variable", strict=not any(each.ndim for each in rest.values())
        )
    if not chosen:
        return table_of_variables(rest, options)
    if len(chosen) > 1:
        sizes = listed([f"{name} ({len(tables[name]):,} records)" for name in chosen], most=12)
        raise RegimesError(f"Several lists could be the recording: {sizes}. Choose one with {option('variable')}.")
    records, details = tables[chosen[0]], Details(rest, chosen[0], [name for name in tables if name not in chosen])
    table = table_of_records(records, details)
    beside = [series_of(name, array) for name, array in details.variables.items() if array.shape == (len(records),)]
    beside = [column for column in beside if column.to_list() != table.frame.columns]
    rate = next(iter(details.rates().values()), None)
    table = table_of([*beside, *table.frame], named=table.named, rate=rate, start=details.start())
    return replace(table, index=("index",) if "index" in table.frame.columns else ())


def read_json_lines(file: BinaryIO, _: Options) -> Table:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    if not encoding.startswith("utf-8"):  # as PowerShell writes it
        file = io.BytesIO(file.read().decode(encoding).encode())
    frames, damaged, n_lines = [], [], 0
    while lines := file.readlines(_BLOCK_BYTES):
        lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        records, unread = records_in(lines)
        frames += [table_of_records(records).frame] if records else []
        damaged += [n_lines + position + 1 for position in unread]
        n_lines += len(lines)
        if len(damaged) > max(3, 0.05 * n_lines):
            raise RegimesError(f"Many lines are no JSON records, the first of them line {damaged[0]:,}.")
    if not frames:
        raise NoRowsError("There are no rows of data.")
    notes = (
        [f"{len(damaged):,} line(s) are no JSON records and are left out, first line {damaged[0]:,}."]
        if damaged
        else []
    )
    return Table(pl.concat(frames, how="diagonal_relaxed"), notes=tuple(notes))


def records_in(lines: list[bytes]) -> tuple[list[Any], list[int]]:
    """The record on each line, and the positions of the lines that hold something else, as one cut short does."""
    filled = [line for line in lines if line.strip()]
    values = _value_in(b"[" + b",".join(filled) + b"]")
    if values and len(values) == len(filled) and set(map(type, values)) in ({dict}, {list}):
        return values, []
    values = list(map(_value_in, lines))
    kind = dict if dict in map(type, values) else list
    unread = [
        at
        for at, (line, value) in enumerate(zip(lines, values, strict=True))
        if line.strip() and type(value) is not kind
    ]
    return [value for value in values if type(value) is kind], unread


def table_of_records(records: list[Any], details: Details | None = None) -> Table:
    """Objects, or lists of cells whose names `details` may know."""
    if isinstance(records[0], dict):
        return table_of(list(_spread(records, "", 0)))
    check_width(width := max(map(len, records)))
    names = details and details.names(width)
    cells = ([row[at] if at < len(row) else None for row in records] for at in range(width))
    columns = [each for at, own in enumerate(cells) for each in _spread(own, names[at] if names else f"x{at}", 0)]
    return table_of(columns, named=bool(names))


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        return check_nesting(MAX_NESTING + 1)


def _value_in(text: bytes) -> Any:
    """None if `text` is no JSON."""
    try:
        return _parsed(text)
    except (json.JSONDecodeError, UnicodeDecodeError):
        return None


def _without_tables(value: Any, name: str, tables: dict[str, list[Any]], depth: int) -> Any:
    """`value` with its lists of records moved to `tables`."""
    check_nesting(depth)
    if records := _as_records(value):
        tables[name or "x"] = records
        return None
    if isinstance(value, dict):
        return {
            key: _without_tables(each, f"{name}.{key}".lstrip("."), tables, depth + 1) for key, each in value.items()
        }
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_without_tables(each, f"{name}({at})", tables, depth + 1) for at, each in enumerate(value, 1)]
    return value


def _as_records(value: Any) -> list[Any] | None:
    """A list of rows as it is; or the rows of an object with times or numbers for keys, as pandas writes it."""
    if isinstance(value, list) and set(map(type, value)) in ({dict}, {list}):
        return value if _longest_list(value[0], 0) <= max(len(value), 3) else None
    if _is_indexed(value):
        return [{"index": key, **(each if type(each) is dict else {"value": each})} for key, each in value.items()]
    if isinstance(value, dict) and value and all(map(_is_indexed, value.values())):
        keys = dict.fromkeys(key for column in value.values() for key in column)
        return [{"index": key, **{name: column.get(key) for name, column in value.items()}} for key in keys]
    return None


def _is_indexed(value: Any) -> bool:
    if not isinstance(value, dict) or len(value) < 2 or not all(key[:1].isdigit() for key in value):
        return False
    first = next(iter(value.values()))
    return not isinstance(first, list) and not (_is_indexed(first) and len(first) > len(value))


def _longest_list(value: Any, depth: int) -> int:
    check_nesting(depth)
    if isinstance(value, dict):
        return max((_longest_list(each, depth + 1) for each in value.values()), default=0)
    return max(len(value), _longest_list(value[0], depth + 1)) if isinstance(value, list) and value else 0


def _spread(cells: list[Any], name: str, depth: int) -> Iterator[pl.Series]:
    """The columns of one field."""
    check_nesting(depth)
    types = set(map(type, cells)) - {type(None)}
    if dict in types:
        objects = (
            cells if types == {dict} and None not in cells else [each if type(each) is dict else {} for each in cells]
        )
        check_width(len(keys := dict.fromkeys(key for shape in dict.fromkeys(map(tuple, objects)) for key in shape)))
        for key in keys:
            yield from _spread([each.get(key) for each in objects], f"{name}.{key}" if name else key, depth + 1)
    elif list in types:
        vectors = [each if type(each) is list else () for each in cells]
        if (longest := max(map(len, vectors))) > _LONGEST_VECTOR:
            raise RegimesError(f"{name!r} holds lists of up to {longest:,} values. A record is one row of a recording.")
        for at in range(longest):
            yield from _spread([each[at] if at < len(each) else None for each in vectors], f"{name}.{at}", depth + 1)
    elif str in types:
        texts = cells if len(types) == 1 else [None if each is None else str(each) for each in cells]
        yield pl.Series(name, texts, pl.String)
    else:
        yield pl.Series(name, cells, pl.Int64 if types == {int} else pl.Float64, strict=False)
