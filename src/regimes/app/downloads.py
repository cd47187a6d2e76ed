"""The files that a run offers, each with the function that writes it."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from regimes.app import recipe
from regimes.app.runs import Run
from regimes.models.base import PredictingModel
from regimes.presentation.drift_tables import alarms_table, sources_table, weights_table
from regimes.presentation.exports import write_labels
from regimes.presentation.report import drift_report, finding_report
from regimes.presentation.tables import channels_table, episodes_table, scores_table, segments_table, time_spent_table
from regimes.presentation.text import write_table

Writer = Callable[[Path], object]


def files_of(run: Run) -> dict[str, Writer]:
    """Later edits of the run do not reach these."""
    recording, model = run.data.recording, run.model
    if run.method.kind == "segment":
        finding = run.finding
        files = {"segments.csv": _table(lambda: segments_table(finding))}
        return files | ({} if run.loaded else {"scores.csv": _table(lambda: scores_table(finding.segmentations[0]))})
    exact = recipe.only_channels_chosen(run.data) and "boundaries" not in run.settings
    repeat = recipe.command(run) if exact else recipe.python(run)
    if run.method.kind == "drift":
        drift = run.drift
        files = {
            "report.html": lambda path: path.write_text(drift_report(drift, recording, repeat), "utf-8"),
            "weights.csv": _table(lambda: weights_table(drift, recording)),
            "sources.csv": _table(lambda: sources_table(drift)),
            "alarms.csv": _table(lambda: alarms_table(drift)),
            "model.regimes": model.save,
        }
        return files if drift.sources else {"report.html": files["report.html"]}
    finding = run.finding
    files = {
        "report.html": lambda path: path.write_text(finding_report(finding, [recording], repeat), "utf-8"),
        "episodes.csv": _table(lambda: episodes_table(finding)),
        "channels.csv": _table(lambda: channels_table(finding)),
        "time_spent.csv": _table(lambda: time_spent_table(finding)),
        "labels.csv": lambda path: write_labels(finding, [recording], path),
    }
    return files | ({"model.regimes": model.save} if isinstance(model, PredictingModel) else {})


def _table(make: Callable[[], pl.DataFrame]) -> Writer:
    return lambda path: write_table(make(), path)
