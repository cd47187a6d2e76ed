"""`regimes find`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from regimes.cli.corrections import Corrections
from regimes.cli.output import RegimeOutput
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import given, with_settings
from regimes.cli.terminal import working
from regimes.runtime.errors import RegimesError
from regimes.settings.methods import FIND

if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[tuple(FIND)]


@with_settings(FIND)
def find(
    files: list[File],
    /,
    *,
    examples: str | None = None,
    method: Method = "auto",
    as_published: bool = False,
    corrections: Corrections = Corrections(),
    output: RegimeOutput = RegimeOutput(),
    reading: ReadingOptions = ReadingOptions(),
    **options: Any,
) -> int:
    """Find the regimes in one recording, or in several that share them.

    Parameters
    ----------
    files
        The recordings; - for standard input.
    examples
        Rows that you have named, to learn from: a column, which is then no channel; a file of start, stop and name,
        such as an edited episodes.csv or a BIDS events file; or "annotations" for the recording's own.
    method
        auto needs no settings.
    as_published
        With biclusts, make every choice as its paper does.
    """
    from regimes.methods import estimator
    from regimes.recording import as_recordings
    from regimes.recording.labels import column_named

    model = estimator(method, as_published).set_params(**given(FIND, method, options))
    if examples is not None:
        if method != "auto":
            raise RegimesError(f"The method {method} cannot learn from examples. Drop --method, or --examples.")
        reading = _apart_from(column_named(examples), reading)
    with working():
        readable, left_out = reading.read_all(files)
        recordings = as_recordings(readable)
        model.fit(recordings if len(recordings) > 1 else recordings[0], examples)
    corrections.make(model)
    output.deliver(model.finding_, recordings, files, model, left_out)
    return 1 if left_out else 0


@dataclass(frozen=True, kw_only=True)
class _ReadingWithLabels(ReadingOptions):
    as_text: str


def _apart_from(column: str | None, reading: ReadingOptions) -> ReadingOptions:
    """`reading`, with a column of labels kept as text and out of the channels."""
    if column is None:
        return reading
    if any(column in (entry, *map(str.strip, entry.split(","))) for entry in reading.channels or ()):
        raise RegimesError(f"{column!r} holds the examples, so it cannot be a channel too. Drop it from --channels.")
    return _ReadingWithLabels(**{**vars(reading), "exclude": [*(reading.exclude or ()), column]}, as_text=column)
