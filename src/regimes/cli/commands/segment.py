"""`regimes segment`."""

from pathlib import Path
from typing import Any, Literal

from regimes.cli.folder import writing
from regimes.cli.output import print_json, print_lines
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import given, with_settings
from regimes.cli.terminal import working
from regimes.settings.methods import SEGMENT


@with_settings(SEGMENT)
def segment(
    file: File,
    /,
    *,
    method: Literal["auto", "scan"] | None = None,
    out: Path | None = None,
    json: bool = False,
    reading: ReadingOptions = ReadingOptions(),
    **options: Any,
) -> None:
    """Find the boundaries in a recording.

    Parameters
    ----------
    file
        The recording; - for standard input.
    method
        auto needs no settings, and is the default unless an option of the scan is given.
    out
        Folder for segments.csv and scores.csv.
    json
        Print one JSON document in place of the list.
    """
    from regimes.models.segmenter import Segmenter
    from regimes.presentation.document import finding_document
    from regimes.presentation.exports import segment_tables, write_each
    from regimes.presentation.summary import counted, span_lines

    scans = any(value is not None and name not in SEGMENT["auto"] for name, value in options.items())
    method = method or ("scan" if scans else "auto")
    model = Segmenter(method, **given(SEGMENT, method, options))
    with working():
        model.fit(recordings := reading.recordings(file))
    segments = model.segments_
    if out is not None:
        with writing(out, [file]) as folder:
            write_each(segment_tables(model.finding_), folder)
    if json:
        print_json({key: value for key, value in finding_document(model.finding_).items() if key != "regimes"})
    else:
        boundaries = counted(len(segments) - len(recordings), "boundary", "boundaries")
        count = f"{boundaries}, {counted(len(segments), 'segment')}."
        print_lines([count, *span_lines(segments, len(segments))])
