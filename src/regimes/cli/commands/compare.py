"""`regimes compare`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from regimes.cli.commands.find import Method
from regimes.cli.output import print_json, print_lines
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.settings import with_settings
from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError
from regimes.settings.methods import FIND

if TYPE_CHECKING:
    from regimes.models.base import RegimeModel
    from regimes.recording import Recording


@with_settings(FIND, only=("max_regimes", "segments", "window", "jump", "threshold", "random_state"))
def compare(
    file: File,
    /,
    *,
    method: list[Method] | None = None,
    json: bool = False,
    reading: ReadingOptions = ReadingOptions(),
    **options: Any,
) -> None:
    """Run the methods side by side: their runs, mean run length, channels, coverage and time.

    The classical methods use --window, --jump and --threshold only with --segments. --max-regimes 1 gives the
    BiclusTS paper's measure.

    Parameters
    ----------
    file
        The recording; - for standard input.
    method
        A method to run. May be repeated. Default: all.
    json
        Print one JSON document in place of the table.
    """
    from regimes.methods import estimator
    from regimes.presentation.document import VERSION

    settings = {name: value for name, value in options.items() if value is not None}
    for name, value in settings.items():
        FIND["plaid"][name].check(name, value)
    results = []
    with working():
        recordings = reading.recordings(file)
        for name in dict.fromkeys(method or FIND):
            own = {key: value for key, value in settings.items() if key in FIND[name]}
            if name != "biclusts" and not own.get("segments"):
                # Here the scan's options do not imply --segments, so that rows can stand beside BiclusTS's segments.
                own = {key: value for key, value in own.items() if key not in ("window", "jump", "threshold")}
            model = estimator(name).set_params(**own)
            results.append({"method": name, **_measured(model, recordings, name)})
    if all("refused" in result for result in results):
        raise RegimesError(results[0]["refused"])
    if json:
        n_rows = sum(recording.n_rows for recording in recordings)
        print_json({"version": VERSION, "rows": n_rows, "channels": recordings[0].channels, "methods": results})
    else:
        print_lines(_table(results))


def _measured(model: "RegimeModel", recordings: "list[Recording]", name: Method) -> dict[str, Any]:
    from regimes.methods import estimator
    from regimes.metrics.fragmentation import Fragmentation
    from regimes.simulate import planted

    # A small fit first, so that no method is charged for loading code.
    with suppress(RegimesError):
        estimator(name).fit(planted(4, 2, 6, segment_rows=(40, 50)).recording)
    started = time.perf_counter()
    try:
        finding = model.fit(recordings).finding_
    except RegimesError as error:
        return {"refused": str(error)}
    seconds = time.perf_counter() - started
    for message in finding.notes:
        note(message if message.startswith(name) else f"{name}: {message}")
    return {**asdict(Fragmentation.of(finding)), "seconds": seconds, "notes": finding.notes}


def _table(results: list[dict[str, Any]]) -> Iterator[str]:
    line = "{:<14}{:>7}{:>10}{:>17}{:>10}{:>10}{:>9}".format
    yield line("method", "regimes", "runs", "mean run (rows)", "channels", "coverage", "seconds")
    for result in results:
        if "refused" in result:
            yield f"{result['method']:<14}not run: {result['refused']}"
            continue
        means = ("-" if result[key] is None else f"{result[key]:,.1f}" for key in ("mean_run_rows", "mean_channels"))
        counts = (result["regimes"], f"{result['runs']:,}")
        yield line(result["method"], *counts, *means, f"{result['coverage']:.1%}", f"{result['seconds']:.2f}")
