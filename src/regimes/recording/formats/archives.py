"""Zip archives of tables. As in a workbook, one table is read; parts whose names differ by a number are one table."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import numpy as np
import polars as pl

from regimes.recording.annotations import joined_annotations
from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table
from regimes.recording.formats.companions import HEADER_SUFFIXES
from regimes.recording.formats.excel import is_rival
from regimes.recording.formats.partitions import natural_order, partition_keys, with_keys
from regimes.recording.options import Options, option
from regimes.runtime.errors import RegimesError, did_you_mean
from regimes.runtime.scratch_folders import ScratchFolder

MAX_MEMBERS = 10_000
MAX_UNPACKED = 1 << 30
"""The bytes of an archive of tables, which is read whole."""
MAX_EXPANSION = 200
"""No zip file, be it a workbook or arrays, may unpack to more than this many times its size…"""
ALWAYS_UNPACKED = 1 << 27
"""…unless it stays below this many bytes."""


def member_names(file: BinaryIO) -> list[str]:
    """The files in any kind of zip archive, once its sizes are found to be within the limits."""
    members = zipfile.ZipFile(file).infolist()
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(ALWAYS_UNPACKED, MAX_EXPANSION * file.seek(0, 2)):
        raise RegimesError(
            f"It would unpack to {unpacked / 1e6:,.0f} MB, and the limit is {MAX_EXPANSION} times an archive's size."
        )
    return [member.filename for member in members]


def read_archive(file: BinaryIO, options: Options, read_member: Callable[[Path, Options], Table]) -> Table:
    archive = zipfile.ZipFile(file)
    members = {member.filename: member for member in archive.infolist() if _holds_data(member)}
    _check(list(members.values()))
    headers = [name for name in members if PurePosixPath(name).suffix in HEADER_SUFFIXES.values()]
    groups = _named(list(members), options.sheet) if options.sheet else _grouped(headers or list(members))
    groups.sort(key=lambda group: -sum(members[name].file_size for name in group))
    # With one file in the archive, a sheet that names no member is that workbook's.
    inner = (
        options if len(members) == 1 and options.sheet not in _spellings(groups[0][0]) else replace(options, sheet=None)
    )
    tables: dict[str, Table] = {}
    failures: dict[str, RegimesError] = {}
    with ScratchFolder() as folder:
        unpacked = {name: Path(archive.extract(name, folder)) for name in members if headers}
        for group in groups:
            parts = {}
            try:
                for name in group:
                    parts[name] = read_member(unpacked.get(name) or Path(archive.extract(name, folder)), inner)
                tables[name if len(group) == 1 else f"{group[0]} to {name}"] = _joined(parts)
            except RegimesError as error:
                failures[name] = error
            heights = sorted(table.frame.height for table in tables.values())
            if len(heights) > 1 and is_rival(heights[-2], heights[-1]):
                choices = listed([group[0] for group in groups if group[-1] not in failures], most=12)
                raise RegimesError(f"The archive holds several tables: {choices}. Choose one with {option('sheet')}.")
    # A small table must not stand in for a larger one that could not be read.
    unread = [name for name in failures if name in groups[0] and not name.lower().endswith((".pdf", ".png", ".jpg"))]
    for name in unread or ([] if tables else failures):
        others = f" Or choose another file with {option('sheet')}: {listed(list(tables))}." if tables else ""
        raise RegimesError(f"{name}: {failures[name]}{others}")
    title, table = max(tables.items(), key=lambda pair: pair[1].frame.height)
    return replace(table, notes=(f"From the archive, {title} is read.", *table.notes)) if len(members) > 1 else table


def _holds_data(member: zipfile.ZipInfo) -> bool:
    hidden = any(re.match(r"\.\w|__MACOSX", part) for part in PurePosixPath(member.filename).parts)
    return member.file_size > 0 and not member.is_dir() and not hidden


def _check(members: list[zipfile.ZipInfo]) -> None:
    unpacked = sum(member.file_size for member in members)
    if not members:
        raise RegimesError("The archive holds no files with data.")
    if len(members) > MAX_MEMBERS or unpacked > MAX_UNPACKED:
        raise RegimesError(
            f"The archive holds {len(members):,} file(s) and {unpacked / 1e6:,.0f} MB, and the limits are "
            f"{MAX_MEMBERS:,} and {MAX_UNPACKED / 1e6:,.0f} MB. Unpack it: a large file or a folder is streamed."
        )
    if any(member.flag_bits & 1 for member in members):
        raise RegimesError("The archive needs a password. Unpack it, and give the file or the folder.")


def _spellings(name: str) -> tuple[str, ...]:
    return name, PurePosixPath(name).name, PurePosixPath(name).stem


def _named(names: list[str], wanted: str) -> list[list[str]]:
    found = [name for name in names if str(wanted) in _spellings(name) or len(names) == 1]
    if not found:
        raise RegimesError(f"The archive holds no file {wanted!r}. {did_you_mean(str(wanted), names)}")
    return [[name] for name in found]


def _grouped(names: list[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(names, key=natural_order):
        groups[re.sub("=.*/.*|[0-9]+", "0", name)].append(name)
    return list(groups.values())


def _joined(parts: dict[str, Table]) -> Table:
    """The parts one after another, as those of a folder."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    parts = dict(zip(parts, map(with_keys, parts.values(), partition_keys(list(parts))), strict=True))
    (first_name, first), *others = parts.items()
    for name, part in others:
        if set(part.frame.columns) != set(first.frame.columns) or part.rate != first.rate:
            raise RegimesError(f"{first_name} and {name} differ in columns or rate. Choose one with {option('sheet')}.")
    frames = [part.frame[first.frame.columns] for part in parts.values()]
    notes = [*dict.fromkeys(note for part in parts.values() for note in part.notes)]
    rows, base = [], 0
    for name, part in parts.items():
        issues = part.issues.notes(part.first_line or 1, part.frame.width) if part.issues else []
        notes += [f"{name}: {note}" for note in issues]
        rows.append(base + (np.arange(part.frame.height) if part.source_rows is None else part.source_rows))
        base = int(rows[-1].max(initial=base - 1)) + 1
    return replace(
        first,
        frame=pl.concat(frames, how="vertical_relaxed"),
        notes=tuple(notes),
        source_rows=np.concatenate(rows),
        first_line=None,
        issues=None,
        annotations=joined_annotations(part.annotations for part in parts.values()),
    )
