"""`regimes watch`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from regimes.cli.commands.apply import for_model
from regimes.cli.output import print_json
from regimes.cli.reading import File, Reading
from regimes.cli.terminal import note, noting_compilation
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.live.monitor import Monitor
    from regimes.results.events import Event


def watch(
    model: Path,
    file: File = "-",
    /,
    *,
    follow: Annotated[bool, Parameter(negative="--no-follow")] = True,
    reading: Reading = Reading(),
) -> None:
    """Follow a growing file or standard input with a saved model, and print one JSON event a line.

    Parameters
    ----------
    model
        The model.regimes that --out wrote.
    file
        Delimited text or JSON lines, read from its start; - for standard input.
    follow
        At the end of the file, wait for more, until Ctrl-C.
    """
    from regimes.models.loading import load
    from regimes.presentation.summary import counted
    from regimes.recording import Recording
    from regimes.recording.formats.detection import name_of
    from regimes.recording.live.following import arriving
    from regimes.recording.live.rows import live_rows
    from regimes.recording.options import Options

    if reading.sheet or reading.variable or reading.last_line:
        raise RegimesError("watch follows lines of text, which have no sheets, variables or last line.")
    if reading.stream is not None or reading.scheduler:
        raise RegimesError("watch reads each line here as it comes. Drop --stream and --scheduler.")
    if reading.prepare:
        raise RegimesError("watch takes each row as it comes. Drop --prepare.")
    fitted = load(model)
    monitor = fitted.monitor()
    options = Options(**for_model(reading, fitted).options)
    monitor.check_rate(options.rate)
    name = name_of(file)
    pace = f"Events come at most {counted(monitor.delay, 'row')} late." if monitor.delay else "Alarms come at once."
    note(f"Watching {name}. {pace}")
    monitors: dict[str | None, Monitor] = {}
    try:
        with noting_compilation():
            for rows in live_rows(arriving(file, follow), options, lambda message: note(f"{name}: {message}")):
                if rows.run not in monitors:
                    monitors[rows.run] = fitted.monitor() if monitors else monitor
                named = Recording(rows.values, monitor.channels)
                _print(monitors[rows.run].update(named, time=rows.time, source_rows=rows.source_rows), rows.run)
    except RegimesError as error:
        _flush(monitors)
        raise RegimesError(f"{name}: {error}") from error
    _flush(monitors)


def _flush(monitors: "dict[str | None, Monitor]") -> None:
    for run, monitor in monitors.items():
        _print(monitor.flush(), run)


def _print(events: "Sequence[Event]", run: str | None) -> None:
    from regimes.presentation.document import event_document

    for event in events:
        print_json(event_document(event) | ({} if run is None else {"recording": run}))
    sys.stdout.flush()
