"""Where a finding goes: standard output, and the files of `--out`."""

import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

from regimes.cli.folder import MODEL_FILE, Inputs, writing
from regimes.cli.terminal import note
from regimes.presentation.text import printable
from regimes.runtime.errors import RegimesError, missing_extra

if TYPE_CHECKING:
    from regimes.models.base import RegimeModel
    from regimes.recording import Recording
    from regimes.results.drift import Drift
    from regimes.results.finding import Finding


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    out: Path | None = None
    """Folder for the tables, the report and the model."""
    json: bool = False
    """Print one JSON document in place of the summary."""
    annotations: Literal["edf", "mne"] | None = None
    """Also write the episodes or alarms as annotations: annotations.edf, or regimes-annot.fif for MNE."""

    def __post_init__(self) -> None:
        if self.annotations and self.out is None:
            raise RegimesError("--annotations writes a file. Give its folder with --out.")
        if self.annotations == "mne" and find_spec("mne") is None:
            raise missing_extra("eeg", "--annotations mne")

    def write_annotations(self, result: "Finding | list[Drift]", folder: Path) -> None:
        """A file for each recording, if they are asked for."""
        from regimes.presentation.annotations import write_annotation_files

        if self.annotations:
            write_annotation_files(result, self.annotations, folder)

    def deliver(
        self,
        finding: "Finding",
        recordings: "list[Recording]",
        inputs: Inputs,
        model: "RegimeModel | None" = None,
        left_out: Sequence[str] = (),
    ) -> None:
        """Write all the files or none, then print the result."""
        from regimes.models.base import PredictingModel
        from regimes.presentation.document import finding_document
        from regimes.presentation.summary import summary_lines

        for message in finding.notes:
            note(message)
        if self.out is not None:
            from regimes.presentation.report import finding_report

            with writing(self.out, inputs) as folder:
                self._write_tables(finding, recordings, folder)
                self.write_annotations(finding, folder)
                if isinstance(model, PredictingModel):
                    model.save(folder / MODEL_FILE)
                (folder / "report.html").write_text(
                    finding_report(finding, recordings, command_line(), left_out), "utf-8"
                )
        if self.json:
            print_json(finding_document(finding))
        else:
            print_lines(summary_lines(finding, recordings))

    def _write_tables(self, finding: "Finding", recordings: "list[Recording]", folder: Path) -> None:
        from regimes.presentation.exports import finding_tables, write_each

        write_each(finding_tables(finding, recordings), folder)


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class RegimeOutput(Output):
    labels: bool = False
    """Also write labels.csv, with the regime of each row."""
    bids: bool = False
    """Also write the episodes as BIDS events: events.tsv."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.out is None and (self.labels or self.bids):
            raise RegimesError(f"--{'labels' if self.labels else 'bids'} writes a file. Give its folder with --out.")

    def _write_tables(self, finding: "Finding", recordings: "list[Recording]", folder: Path) -> None:
        from regimes.presentation.exports import write_bids_events, write_labels

        if self.bids:
            write_bids_events(finding, folder)
        if self.labels:
            write_labels(finding, recordings, folder / "labels.csv")
        super()._write_tables(finding, recordings, folder)


def command_line() -> str:
    """This run, as it can be pasted into a shell."""
    return shlex.join(["regimes", *sys.argv[1:]])


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))
