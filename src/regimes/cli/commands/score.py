"""`regimes score`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from regimes.cli.commands.find import Method
from regimes.cli.output import print_json, print_lines
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import given, with_settings
from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError
from regimes.settings.methods import FIND


@with_settings(FIND)
def score(
    file: File,
    /,
    *,
    truth: str,
    model: Path | None = None,
    method: Method | None = None,
    as_published: bool = False,
    tolerance: str | None = None,
    json: bool = False,
    reading: ReadingOptions = ReadingOptions(),
    **options: Any,
) -> None:
    """Compare the regimes that are found with your own labels.

    Parameters
    ----------
    file
        The recording; - for standard input.
    truth
        Your labels: a column, which is then no channel; "annotations" for the file's own; or a file of annotations,
        or of start, stop and name. Rows with -1 or no label are left out.
    model
        Score this saved model's labels, in place of a new fit.
    method
        As for find. Default: auto.
    as_published
        As for find.
    tolerance
        How far a boundary may be off: rows, or a duration such as 2s. Default: 1% of the scored rows.
    json
        Print one JSON document in place of the table.
    """
    import numpy as np
    import polars as pl

    from regimes import metrics
    from regimes.methods import estimator
    from regimes.models.base import PredictingModel
    from regimes.models.loading import load
    from regimes.presentation.document import VERSION
    from regimes.presentation.summary import headline
    from regimes.recording import rows_in
    from regimes.recording.labels import column_named, labelled_spans, without_labels

    column = column_named(truth)
    truth = column or truth
    if any(column in (entry, *map(str.strip, entry.split(","))) for entry in reading.channels or ()):
        raise RegimesError(f"{truth!r} is the truth, so it cannot be a channel too. Drop it from --channels.")
    reading = replace(reading, exclude=[*(reading.exclude or ()), column]) if column else reading
    chosen: Any
    if model is None:
        chosen = estimator(method or "auto", as_published)
        chosen.set_params(**given(FIND, method or "auto", options))
    else:
        if method or as_published or any(value is not None for value in options.values()):
            raise RegimesError("A saved model has its own settings. Drop the method's options, or drop --model.")
        chosen = load(model)
        if not isinstance(chosen, PredictingModel):
            raise RegimesError(f"{model} is a drift model, which gives weights and no labels to score.")
        if truth in chosen.feature_names_in_:
            raise RegimesError(f"The model was fitted on {truth!r}, the truth. Fit it again with --exclude.")
    with working():
        recordings = reading.recordings(file, as_text=column)
        spans = labelled_spans(truth, recordings)
        recordings, rate = [without_labels(recording, truth) for recording in recordings], recordings[0].rate
        rows = None if tolerance is None else 0 if tolerance == "0" else rows_in(tolerance, rate, "tolerance")
        finding = chosen.apply(recordings) if model is not None else chosen.fit(recordings).finding_
        true = pl.concat([each.per_row().cast(pl.Categorical) for each in spans])
        scores = metrics.score(true, np.concatenate([finding.labels(at) for at in range(len(spans))]), rows)
    for message in dict.fromkeys((*(remark for each in spans for remark in each.notes), *finding.notes)):
        note(message)
    if json:
        extent = {"rows": sum(map(len, recordings)), "channels": finding.outlines[0].channels}
        print_json({"version": VERSION, "method": finding.method, "truth": truth, **extent, **asdict(scores)})
    else:
        print_lines(
            [
                headline(finding),
                f"Against {truth!r}, on the {scores.n_scored:,} rows that have a label:",
                f"  ARI          {scores.ari:6.3f}",
                f"  AMI          {scores.ami:6.3f}",
                f"  covering     {scores.covering:6.3f}",
                f"  boundary F1  {scores.boundary_f1:6.3f}  within {scores.tolerance:,} rows",
            ]
        )
