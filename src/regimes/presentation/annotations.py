"""Episodes and alarms as annotations, for the tools of EEG and physiology: MNE's own, and EDF+ files."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from regimes.presentation.exports import file_prefixes
from regimes.presentation.text import printable
from regimes.recording.formats.libraries import optional_library
from regimes.recording.options import option
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_FILE_NAMES = {"edf": "annotations.edf", "mne": "regimes-annot.fif"}
_EDF_YEARS = range(1985, 2085)


@dataclass(frozen=True, eq=False)
class ResultAnnotations:
    """Named stretches of one recording, in seconds from its first row."""

    start: datetime | None
    onsets: Floats
    durations: Floats
    names: list[str]

    @classmethod
    def of_episodes(cls, finding: Finding, recording: int = 0) -> Self:
        spans = [regime.episodes.spans_in(recording) for regime in finding.regimes]
        names = [regime.title for regime, (starts, _) in zip(finding.regimes, spans, strict=True) for _ in starts]
        starts, stops = np.hstack([np.empty((2, 0), dtype=np.int64), *spans])
        return cls._of(finding.outlines[recording], starts, stops, names)

    @classmethod
    def of_alarms(cls, drift: Drift) -> Self:
        """Each lasts from when its trouble began until it ended, or else to the end of the recording."""
        spans = [(alarm.began, alarm.ended or drift.outline.n_rows) for alarm in drift.alarms]
        starts, stops = np.array(spans, dtype=np.int64).reshape(-1, 2).T
        return cls._of(drift.outline, starts, stops, [f"alarm: {alarm.title}" for alarm in drift.alarms])

    @classmethod
    def _of(cls, outline: Outline, starts: Ints, stops: Ints, names: Sequence[str]) -> Self:
        if not outline.rate:
            raise RegimesError(
                f"Annotations are times, and {outline.name or 'the recording'} has no clock. Give {option('rate')}."
            )
        order = np.argsort(starts, kind="stable")
        marks = outline.marks["row"].to_numpy(), outline.marks["seconds"].to_numpy()
        onsets, lasts = (np.interp(rows[order], *marks) for rows in (starts, stops - 1))
        first = outline.marks["time"][0]
        # EDF+ parts its texts with control characters, so those are spelled out.
        texts = [printable(names[at]) for at in order]
        durations = lasts + 1 / outline.rate - onsets
        return cls(first if isinstance(first, datetime) else None, onsets.round(9), durations.round(9), texts)

    def to_mne(self) -> Any:
        """Without a date of their own, so that `raw.set_annotations` counts them from the first sample."""
        return optional_library("mne", "Making MNE annotations").Annotations(self.onsets, self.durations, self.names)

    def write(self, path: Path) -> None:
        """As MNE's FIF file if the name ends in .fif, and else as an EDF+ file with no signals."""
        if path.suffix.lower() == ".fif":
            self.to_mne().save(path, overwrite=True, verbose="error")
            return
        import edfio

        annotations = list(map(edfio.EdfAnnotation, self.onsets.tolist(), self.durations.tolist(), self.names))
        start = self.start if self.start and self.start.year in _EDF_YEARS else None
        edf = edfio.Edf(
            [],
            recording=edfio.Recording(startdate=start.date() if start else None),
            starttime=start.time() if start else None,
            annotations=annotations or [edfio.EdfAnnotation(0, None, "")],  # edfio writes no empty file
        )
        path.write_bytes(edf.to_bytes())


def annotations_of(result: Finding | Sequence[Drift], recording: int) -> ResultAnnotations:
    count = len(result.outlines if isinstance(result, Finding) else result)
    if recording not in range(count):
        raise RegimesError(f"recording is a position from 0 to {count - 1}, not {recording!r}.")
    if isinstance(result, Finding):
        return ResultAnnotations.of_episodes(result, recording)
    return ResultAnnotations.of_alarms(result[recording])


def write_annotation_files(result: Finding | Sequence[Drift], form: str, folder: Path) -> None:
    """A file for each recording, in the `form` "edf" or "mne"."""
    outlines = result.outlines if isinstance(result, Finding) else [drift.outline for drift in result]
    for recording, prefix in enumerate(file_prefixes(outlines)):
        annotations_of(result, recording).write(folder / f"{prefix}{_FILE_NAMES[form]}")


def check_target(path: Path) -> None:
    """Refuse a name that says no format, or that is a recording's."""
    if not path.name.lower().endswith((".edf", "annot.fif")):
        raise RegimesError(f"A file of annotations ends in .edf or -annot.fif, and {path.name!r} does not.")
    if path.suffix.lower() == ".edf" and path.is_file():
        with path.open("rb") as file:
            head = file.read(272)
        if head and head[252:].split() != [b"1", b"EDF", b"Annotations"]:
            raise RegimesError(f"{path} holds more than annotations, so it is not replaced. Give another name.")
