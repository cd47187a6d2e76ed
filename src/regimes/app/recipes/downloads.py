"""The files that a result offers: those that its command writes, and those that it reads."""

from functools import partial
from pathlib import Path

from regimes.app.recipes import scripts
from regimes.app.recipes.results import AnalysisResult
from regimes.models.base import PredictingModel
from regimes.presentation.exports import (
    Writer,
    drift_tables,
    file_prefixes,
    finding_tables,
    segment_tables,
    write_labels,
)
from regimes.presentation.report import drift_report, finding_report


def files_of(result: AnalysisResult) -> dict[str, Writer]:
    """Each file's name, with the function that writes it."""
    if result.analysis.gives_boundaries:
        return {"segments.csv": segment_tables(result.finding)["segments.csv"]}
    inputs = {name: partial(_write_text, text) for name, text in scripts.input_files(result).values()}
    return {**_outputs(result), **inputs}


def _outputs(result: AnalysisResult) -> dict[str, Writer]:
    if result.analysis.kind == "segment":
        return segment_tables(result.finding)
    recordings, command = result.recordings, scripts.command(result).rpartition("\n")[2]
    model: dict[str, Writer] = {}
    if not result.analysis.saved_model and (result.index is not None or isinstance(result.model, PredictingModel)):
        model["model.regimes"] = result.model.save
    if result.analysis.kind == "drift":
        drift, (recording,) = result.drift, recordings
        files: dict[str, Writer] = {
            "report.html": lambda path: _write_text(drift_report(drift, recording, command), path)
        }
        if not drift.sources:
            return files
        together = result.data.in_same_file(index := result.index or 0)
        prefix = file_prefixes([result.data.alone(each) for each in together])[together.index(index)]
        return {prefix + name: write for name, write in (files | drift_tables(drift, recording)).items()} | model
    finding, left_out = result.finding, result.data.left_out
    return {
        "report.html": lambda path: _write_text(finding_report(finding, recordings, command, left_out), path),
        **finding_tables(finding, recordings),
        "labels.csv": lambda path: write_labels(finding, recordings, path),
        **model,
    }


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, "utf-8")
