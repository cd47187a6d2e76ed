"""`regimes drift`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from regimes.cli.folder import MODEL_FILE, Inputs, writing
from regimes.cli.output import Output, command_line, print_json, print_lines
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import given, with_settings
from regimes.cli.terminal import note, working
from regimes.settings.methods import DRIFT

if TYPE_CHECKING:
    from regimes.models.drift import DriftModel
    from regimes.recording import Recording
    from regimes.results.drift import Drift


@with_settings(DRIFT)
def drift(
    file: File,
    /,
    *,
    method: Literal["auto", "uofc", "annealing"] = "auto",
    output: Output = Output(),
    reading: ReadingOptions = ReadingOptions(),
    **options: Any,
) -> int:
    """Find the sources behind a recording, how their weights drift, and when a drift began.

    Parameters
    ----------
    file
        The recording; - for standard input.
    method
        auto needs no settings. uofc and annealing are the paper's algorithm with that clusterer.
    """
    from regimes.models.drift import DriftModel

    model = DriftModel(method=method, **given(DRIFT, method, options))
    with working():
        recordings = reading.recordings(file)
        model.fit(recordings if reading.by else recordings[0])
    deliver_drifts(list(model.drifts_), recordings, [file], output, model)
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
            output.write_annotations(results, folder)
            if model is not None:
                model.save(folder / MODEL_FILE)
    if output.json:
        documents = [drift_document(result) for result in results]
        print_json({"version": VERSION, "recordings": documents} if len(documents) > 1 else documents[0])
    else:
        for title, result in zip(titles, results, strict=True):
            headline, *lines = drift_lines(result)
            print_lines([title + headline, *lines, *([""] if title else [])])
