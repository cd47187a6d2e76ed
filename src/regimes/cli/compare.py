"""`regimes compare`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from regimes.cli.find import Method
from regimes.cli.output import print_json, print_lines
from regimes.cli.reading import File, Reading
from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError, check_count

if TYPE_CHECKING:
    from regimes.models.base import RegimeModel
    from regimes.recording import Recording


def compare(
    file: File,
    /,
    *,
    method: list[Method] | None = None,
    max_regimes: int | None = None,
    segments: bool = False,
    window: str | None = None,
    jump: str | None = None,
    threshold: float | None = None,
    random_state: int | None = None,
    json: bool = False,
    reading: Reading = Reading(),
) -> None:
    """Run the methods side by side: their runs, mean run length, channels, coverage and time.

    Parameters
    ----------
    file
        The recording; - for standard input.
    method
        A method to run. May be repeated. Default: all.
    max_regimes
        How many biclusters each method but auto looks for. 1 gives the BiclusTS paper's measure. Default: 5.
    segments
        Run the classical methods on the means of segments, not on rows.
    window
        Window of the scan, for BiclusTS and --segments: rows, or a duration such as 2s.
    jump
        Step of that scan.
    threshold
        Height from 0 to 1 that a peak of that scan needs.
    random_state
        Seed of the classical methods. Default: 0.
    json
        Print one JSON document in place of the table.
    """
    from regimes.methods import estimator
    from regimes.presentation.document import VERSION

    if max_regimes is not None:
        check_count("max_regimes", max_regimes)
    results = []
    with working():
        recording = reading.read(file)
        for name in dict.fromkeys(method or get_args(Method)):
            settings: dict[str, Any] = {"max_regimes": max_regimes, "segments": segments, "random_state": random_state}
            if segments or name == "biclusts":
                settings |= {"window": window, "jump": jump, "threshold": threshold}
            model = estimator(name)
            accepted = {} if name == "auto" else model.get_params()
            model.set_params(**{key: value for key, value in settings.items() if value is not None and key in accepted})
            results.append({"method": name, **_measured(model, recording, name)})
    if all("refused" in result for result in results):
        raise RegimesError(results[0]["refused"])
    if json:
        print_json({"version": VERSION, "rows": recording.n_rows, "channels": recording.channels, "methods": results})
    else:
        print_lines(_table(results))


def _measured(model: "RegimeModel", recording: "Recording", name: Method) -> dict[str, Any]:
    from regimes.classical.fragmentation import Fragmentation
    from regimes.methods import estimator
    from regimes.simulate import planted

    # A small fit first, so that no method is charged for loading code.
    with suppress(RegimesError):
        estimator(name).fit(planted(4, 2, 6, segment_rows=(40, 50)).recording)
    started = time.perf_counter()
    try:
        finding = model.fit(recording).finding_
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
