"""`regimes find`."""

from typing import Literal

from regimes.cli.output import RegimeOutput
from regimes.cli.reading import File, Reading
from regimes.cli.settings import Biclustering, Classical, Scan, given
from regimes.cli.terminal import working

Method = Literal["auto", "biclusts", "cheng-church", "xmotifs", "plaid", "bimax", "quest"]


def find(
    files: list[File],
    /,
    *,
    method: Method = "auto",
    n_regimes: int | None = None,
    min_duration: str | None = None,
    as_published: bool = False,
    output: RegimeOutput = RegimeOutput(),
    reading: Reading = Reading(),
    scan: Scan = Scan(),
    biclustering: Biclustering = Biclustering(),
    classical: Classical = Classical(),
) -> int:
    """Find the regimes in one recording, or in several that share them.

    Parameters
    ----------
    files
        The recordings; - for standard input.
    method
        auto needs no settings.
    n_regimes
        How many regimes to find, if you know.
    min_duration
        The shortest episode: rows, or a duration such as 2s.
    as_published
        With biclusts, make every choice as its paper does.
    """
    from regimes.methods import estimator
    from regimes.recording import as_recordings

    model = estimator(method, as_published)
    options = (scan, biclustering, classical)
    model.set_params(**given(method, model.get_params(), *options, n_regimes=n_regimes, min_duration=min_duration))
    with working():
        readable, left_out = reading.read_all(files)
        recordings = as_recordings(readable)
        model.fit(recordings if len(recordings) > 1 else recordings[0])
    output.deliver(model.finding_, recordings, files, model, left_out)
    return 1 if left_out else 0
