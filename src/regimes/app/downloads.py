"""The files that a run offers, each with the function that writes it."""

from regimes.app import recipe
from regimes.app.runs import Run
from regimes.models.base import PredictingModel
from regimes.presentation.exports import Writer, drift_tables, finding_tables, segment_tables, write_labels
from regimes.presentation.report import drift_report, finding_report


def files_of(run: Run) -> dict[str, Writer]:
    """Later edits of the run do not reach these."""
    recording, model = run.data.recording, run.model
    if run.method.kind == "segment":
        files = segment_tables(run.finding)
        return {"segments.csv": files["segments.csv"]} if run.loaded else files
    exact = recipe.only_channels_chosen(run.data) and "boundaries" not in run.settings
    repeat = recipe.command(run) if exact else recipe.python(run)
    if run.method.kind == "drift":
        drift = run.drift
        files = {
            "report.html": lambda path: path.write_text(drift_report(drift, recording, repeat), "utf-8"),
            **drift_tables(drift, recording),
            "model.regimes": model.save,
        }
        return files if drift.sources else {"report.html": files["report.html"]}
    finding = run.finding
    files = {
        "report.html": lambda path: path.write_text(finding_report(finding, [recording], repeat), "utf-8"),
        **finding_tables(finding, [recording]),
        "labels.csv": lambda path: write_labels(finding, [recording], path),
    }
    return files | ({"model.regimes": model.save} if isinstance(model, PredictingModel) else {})
