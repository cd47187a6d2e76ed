"""`regimes find`."""

from typing import TYPE_CHECKING, Any, Literal

from regimes.cli.corrections import Corrections
from regimes.cli.output import RegimeOutput
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import given, with_settings
from regimes.cli.terminal import working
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
    method
        auto needs no settings.
    as_published
        With biclusts, make every choice as its paper does.
    """
    from regimes.methods import estimator
    from regimes.recording import as_recordings

    model = estimator(method, as_published).set_params(**given(FIND, method, options))
    with working():
        readable, left_out = reading.read_all(files)
        recordings = as_recordings(readable)
        model.fit(recordings if len(recordings) > 1 else recordings[0])
    corrections.make(model)
    output.deliver(model.finding_, recordings, files, model, left_out)
    return 1 if left_out else 0
