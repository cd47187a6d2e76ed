"""What the paths of a recording's parts say: their order, and the columns by which Spark or Arrow partitioned it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import unquote

import polars as pl

from regimes.recording.columns.table import Table, distinct_names

PARTITION_KEY = "a partition key"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def natural_order(path: str | PurePath) -> list[str | int]:
    """Part 2 comes before part 10."""
    return [int(text) if at % 2 else text for at, text in enumerate(re.split(r"([0-9]+)", str(path)))]


def partition_keys(paths: Sequence[str]) -> list[dict[str, str]]:
    """For each path, the `key=value` folders on it, of the keys that all the paths have."""
    found = [
        dict(unquote(part).split("=", 1) for part in PurePath(path).parts[:-1] if "=" in part[1:]) for path in paths
    ]
    shared = [key for key in found[0] if all(key in keys for keys in found)]
    return [{name: keys[key] for name, key in zip(distinct_names(shared), shared, strict=True)} for keys in found]


def with_keys(table: Table, keys: Mapping[str, str]) -> Table:
    """The table with a column for each key that its file does not hold itself."""
    absent = {key: None if value == _NO_VALUE else value for key, value in keys.items() if key not in table.frame}
    if table.frame.is_empty() or not absent:
        return table
    frame = table.frame.with_columns(pl.lit(value, pl.String).alias(key) for key, value in absent.items())
    return replace(table, frame=frame, set_aside=table.set_aside | dict.fromkeys(absent, PARTITION_KEY))
