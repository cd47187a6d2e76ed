"""`regimes watch`."""

import json
import os
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from regimes.cli.commands.apply import for_model
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.terminal import note, noting_compilation
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.live.monitor import Monitor
    from regimes.live.state_file import StateFile
    from regimes.recording.live.following import Mark
    from regimes.results.events import Event


def watch(
    model: Path,
    file: File = "-",
    /,
    *,
    follow: Annotated[bool, Parameter(negative="--no-follow")] = True,
    state: Path | None = None,
    quiet_after: str | None = None,
    reading: ReadingOptions = ReadingOptions(),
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
    state
        A file in which to keep the place, so that the next run goes on with no event lost or repeated.
    quiet_after
        Report the source as quiet when no row has come for this long, such as 2min. Default: 10 sampling periods.
    """
    from regimes.live.bookmark import Bookmark, feed
    from regimes.live.silence import SilenceTimer
    from regimes.live.state_file import StateFile
    from regimes.models.loading import load
    from regimes.presentation.summary import counted
    from regimes.recording.formats.detection import name_of
    from regimes.recording.lengths import seconds_in
    from regimes.recording.live.following import arriving
    from regimes.recording.live.rows import live_rows
    from regimes.recording.options import Options

    _refuse_options(reading, state)
    patience = None if quiet_after is None else seconds_in(quiet_after, "--quiet-after")
    fitted = load(model)
    monitor = fitted.monitor()
    options = Options(**for_model(reading, fitted).options)
    monitor.check_rate(options.rate)
    kept = StateFile(state) if state else None
    digest = sha256(model.expanduser().read_bytes()).hexdigest()
    bookmark = Bookmark(kept, digest, fitted.monitor, monitor.rate) if kept else None
    name = name_of(file)
    pace = f"Events come at most {counted(monitor.delay, 'row')} late." if monitor.delay else "Alarms come at once."
    note(f"Watching {name}. {pace}")
    pieces = _whole_lines(arriving(file, follow)) if bookmark else arriving(file, follow)
    monitors: dict[str | None, Monitor] = {}
    timer = SilenceTimer(patience, monitor.rate, bookmark.monitor.n_rows if bookmark else 0, _print)
    with _output_errors():
        try:
            with noting_compilation(), timer:
                for rows in live_rows(pieces, options, lambda message: note(f"{name}: {message}")):
                    timer.rows_came()
                    if not bookmark and rows.run not in monitors:
                        monitors[rows.run] = fitted.monitor() if monitors else monitor
                    for event in bookmark.events(rows) if bookmark else feed(monitors[rows.run], rows):
                        _print(event, rows.run, kept)
                    timer.waiting_after((bookmark.monitor if bookmark else monitors[rows.run]).n_rows)
        except RegimesError as error:
            _flush(monitors)
            raise RegimesError(f"{name}: {error}") from error
        # With a state file the last rows stay unsettled, as the next run may bring those that follow them.
        if bookmark:
            bookmark.save()
        _flush(monitors)


def _refuse_options(reading: ReadingOptions, state: Path | None) -> None:
    if reading.sheet or reading.variable or reading.last_line:
        raise RegimesError("watch follows lines of text, which have no sheets, variables or last line.")
    if reading.stream is not None or reading.scheduler:
        raise RegimesError("watch reads each line here as it comes. Drop --stream and --scheduler.")
    if reading.prepare:
        raise RegimesError("watch takes each row as it comes. Drop --prepare.")
    if reading.by and state:
        raise RegimesError("A state file keeps the place in one recording. Drop --by or --state.")


@contextmanager
def _output_errors() -> Iterator[None]:
    """A failure to write an event, as on a full disk, becomes one line. A reader that has gone is no failure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Point the output at nothing, or Python complains again on exit.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise RegimesError(f"The watch cannot go on: {error.strerror or error}.") from error


def _whole_lines(pieces: "Iterable[bytes | Mark]") -> "Iterator[bytes | Mark]":
    """Hold back a last line that has no end, as the next run may find it longer."""
    from regimes.recording.text.dialect import MAX_LINE

    rest = b""
    for piece in pieces:
        if isinstance(piece, bytes):
            rest += piece
            cut = len(rest) if len(rest) > MAX_LINE else max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1
            yield rest[:cut]
            rest = rest[cut:]
        else:
            yield from (rest, piece)
            rest = b""


def _flush(monitors: "dict[str | None, Monitor]") -> None:
    for run, monitor in monitors.items():
        for event in monitor.flush():
            _print(event, run)


def _print(event: "Event", run: str | None = None, kept: "StateFile | None" = None) -> None:
    from regimes.presentation.document import event_document

    line = json.dumps(event_document(event) | ({} if run is None else {"recording": run}), allow_nan=False) + "\n"
    if kept and os.name == "posix":
        # An event is counted just before it is written, so the write must not have to wait for its reader.
        with suppress(OSError, ValueError):
            select.select([], [sys.stdout], [])
    with kept.giving() if kept else nullcontext():
        sys.stdout.write(line)
        sys.stdout.flush()
