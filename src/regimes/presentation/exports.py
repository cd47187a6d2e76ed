"""A result as the files of `--out`: its tables, a label for each row, and BIDS events."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from regimes.presentation.breakdowns.days import days_table, has_days
from regimes.presentation.breakdowns.power import power_table
from regimes.presentation.breakdowns.set_aside import category_columns, set_aside_table
from regimes.presentation.drift_tables import alarms_table, sources_table, weights_table
from regimes.presentation.tables import (
    channels_table,
    episodes_table,
    events_table,
    recording_title,
    scores_table,
    segments_table,
    time_spent_table,
)
from regimes.presentation.text import write_table
from regimes.recording import Recording
from regimes.recording.options import option
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import report

PAGE_ROWS = 1 << 18

Writer: TypeAlias = Callable[[Path], object]


def finding_tables(finding: Finding, recordings: Sequence[Recording]) -> dict[str, Writer]:
    """The names of the files, each with the function that makes its table and writes it."""
    files: dict[str, Writer] = {
        "episodes.csv": lambda path: write_table(episodes_table(finding), path),
        **({"events.csv": lambda path: write_table(events_table(finding), path)} if finding.method == "auto" else {}),
        "channels.csv": lambda path: write_table(channels_table(finding), path),
        "time_spent.csv": lambda path: write_table(time_spent_table(finding), path),
        "power.csv": lambda path: write_table(power_table(finding, recordings), path),
    }
    if any(map(has_days, recordings)):
        files["days.csv"] = lambda path: write_table(days_table(finding, recordings), path)
    if category_columns(recordings):
        files["set_aside.csv"] = lambda path: write_table(set_aside_table(finding, recordings), path)
    return files


def segment_tables(finding: Finding) -> dict[str, Writer]:
    return {
        "segments.csv": lambda path: write_table(segments_table(finding), path),
        "scores.csv": lambda path: write_table(scores_table(finding.segmentations[0]), path),
    }


def drift_tables(drift: Drift, recording: Recording) -> dict[str, Writer]:
    return {
        "weights.csv": lambda path: write_table(weights_table(drift, recording), path),
        "sources.csv": lambda path: write_table(sources_table(drift), path),
        "alarms.csv": lambda path: write_table(alarms_table(drift), path),
    }


def write_each(files: dict[str, Writer], folder: Path, prefix: str = "") -> None:
    for name, write in files.items():
        write(folder / f"{prefix}{name}")


def write_labels(finding: Finding, recordings: Sequence[Recording], path: Path) -> None:
    """A line for each row, a page at a time, so that memory does not grow with the rows."""
    names = pl.Series([None, *(regime.name for regime in finding.regimes)], dtype=pl.String)
    timed = any(recording.time_at(np.array([0])) is not None for recording in recordings)
    with path.open("wb") as file:
        for index, recording in enumerate(recordings):
            for start in range(0, recording.n_rows, PAGE_ROWS):
                report("Writing the labels", start / recording.n_rows)
                rows = np.arange(start, min(start + PAGE_ROWS, recording.n_rows))
                labels = finding.labels(index, start, start + len(rows))
                page = pl.DataFrame({"row": rows, "source_row": recording.source_rows_at(rows)})
                if len(recordings) > 1:
                    page = page.select(pl.lit(recording_title(finding.outlines, index)).alias("recording"), pl.all())
                if timed:
                    page = page.with_columns(time=recording.time_at(rows))
                page = page.with_columns(regime=labels)
                if names.count():
                    page = page.with_columns(name=names.gather(labels + 1))
                write_table(page, file, include_header=not (index or start))


def write_bids_events(finding: Finding, folder: Path) -> None:
    """events.tsv, or one such file for each of several recordings. Onsets are seconds since the first row."""
    titles = {regime.id: regime.title for regime in finding.regimes}
    table = episodes_table(finding)
    for index, (outline, prefix) in enumerate(zip(finding.outlines, file_prefixes(finding.outlines), strict=True)):
        _check_has_clock(outline.name, outline.rate)
        own = table.filter(recording=recording_title(finding.outlines, index)) if "recording" in table else table
        events = own.select(
            onset=outline.marks_at(own["start"].to_numpy())["seconds"].round(9),
            duration="seconds",
            trial_type=pl.col("regime").replace_strict(titles, return_dtype=pl.String) if titles else pl.col("regime"),
        )
        write_table(events, folder / f"{prefix}events.tsv", "\t", float_scientific=False)


def _check_has_clock(name: str, rate: float | None) -> None:
    if not rate:
        raise RegimesError(
            f"BIDS events are in seconds, and {name or 'the recording'} has no clock. Give {option('rate')}."
        )


def file_stem(name: str) -> str:
    """A file's name less its type and compression: "run.v2.csv.gz" gives "run.v2"."""
    return re.sub(r"\.[A-Za-z][A-Za-z0-9]{0,7}(\.(gz|bz2|xz|zst|zip))?$", "", name)


def file_prefixes(outlines: Sequence[Outline | Recording]) -> list[str]:
    """What starts the names of each recording's own files. sub-01_eeg.edf gets sub-01_, as BIDS has it."""
    if len(outlines) == 1:
        return [""]
    stems = [re.sub(r"[^\w-]", "_", file_stem(outline.name))[:60] or "recording" for outline in outlines]
    stems = [re.sub(r"^(sub-.+)_[a-z]+$", r"\1", stem) for stem in stems]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{stem}_{index}" for index, stem in enumerate(stems)]
    return [f"{stem}_" for stem in stems]
