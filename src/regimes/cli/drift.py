"""`regimes drift`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

from regimes.cli.folder import MODEL_FILE, Inputs, writing
from regimes.cli.output import Output, command_line, print_json, print_lines
from regimes.cli.reading import File, Reading
from regimes.cli.settings import given
from regimes.cli.terminal import note, working

if TYPE_CHECKING:
    from regimes.models.drift import DriftModel
    from regimes.recording import Recording
    from regimes.results.drift import Drift


@Parameter(name="*", group="Early warning")
@dataclass(frozen=True, kw_only=True)
class Warn:
    reference: str | None = None
    """Length of a period of normal behaviour: rows, or a duration such as 10min. What follows is watched."""
    reference_start: str | None = None
    """How far into the recording that period starts. Default: 0."""
    false_alarm: float | None = None
    """Chance of any alarm while nothing changes. Default: 0.05."""


@Parameter(name="*", group="The paper's methods (uofc, annealing)")
@dataclass(frozen=True, kw_only=True)
class Paper:
    min_sources: int | None = None
    """The count to start from. Default: 2."""
    tolerance: float | None = None
    """Spread at or below which a ratio of weights counts as constant. Default: 0.1."""
    window: str | None = None
    """Length of the window for each estimate: rows, or a duration. Default: 50."""
    overlap: float | None = None
    """Share of a window that is also in the next. Default: 0.5."""
    error_bound: float | None = None
    """Largest variance allowed in a weight, which sets the shortest window."""
    band_limit: float | None = None
    """Highest frequency in the weights, in Hz or else cycles a row, which sets the longest window."""


def drift(
    file: File,
    /,
    *,
    n_sources: int | None = None,
    max_sources: int | None = None,
    method: Literal["auto", "uofc", "annealing"] = "auto",
    features: Literal["auto", "level", "rhythm"] | None = None,
    warn: Warn = Warn(),
    output: Output = Output(),
    reading: Reading = Reading(),
    paper: Paper = Paper(),
) -> int:
    """Find the sources behind a recording, how their weights drift, and when a drift began.

    Parameters
    ----------
    file
        The recording; - for standard input.
    n_sources
        The number of sources. By default a test decides.
    max_sources
        The most sources to consider. Default: 8.
    method
        auto needs no settings. uofc and annealing are the paper's algorithm with that clusterer.
    features
        What tells the sources apart. By default the recording decides.
    """
    from regimes.models.drift import DriftModel

    model = DriftModel(method=method)
    loose = {"n_sources": n_sources, "max_sources": max_sources, "features": features}
    model.set_params(**given(method, model.get_params(), warn, paper, **loose))
    with working():
        recording = reading.read(file)
        model.fit(recording)
    deliver_drifts([model.drift_], [recording], [file], output, model)
    return 0 if model.n_sources_ else 1


def deliver_drifts(
    results: "list[Drift]",
    recordings: "list[Recording]",
    inputs: Inputs,
    output: Output,
    model: "DriftModel | None" = None,
    left_out: Sequence[str] = (),
) -> None:
    """Write all the files or none, then print the results."""
    from regimes.presentation.document import VERSION
    from regimes.presentation.drift_summary import drift_document, drift_lines
    from regimes.presentation.exports import drift_tables, file_prefixes, write_each

    titles = [f"{result.outline.name}: " if len(results) > 1 else "" for result in results]
    for title, result in zip(titles, results, strict=True):
        for message in result.notes:
            note(title + message)
    if output.out is not None and results[0].sources:
        from regimes.presentation.report import drift_report

        prefixes = file_prefixes([result.outline for result in results])
        with writing(output.out, inputs) as folder:
            for result, recording, prefix in zip(results, recordings, prefixes, strict=True):
                write_each(drift_tables(result, recording), folder, prefix)
                (folder / f"{prefix}report.html").write_text(
                    drift_report(result, recording, command_line(), left_out), "utf-8"
                )
            if model is not None:
                model.save(folder / MODEL_FILE)
    if output.json:
        documents = [drift_document(result) for result in results]
        print_json({"version": VERSION, "recordings": documents} if len(documents) > 1 else documents[0])
    else:
        for title, result in zip(titles, results, strict=True):
            headline, *lines = drift_lines(result)
            print_lines([title + headline, *lines, *([""] if title else [])])
