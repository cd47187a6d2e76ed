"""The entry point: the list of commands, and errors as one line."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from regimes.cli.slips import refuse_slips
from regimes.cli.terminal import complain
from regimes.runtime.errors import RegimesError

# Each is a function in the module of the same name in `commands`.
COMMANDS = (
    "demo",
    "find",
    "inspect",
    "segment",
    "drift",
    "apply",
    "watch",
    "edit",
    "accept",
    "score",
    "compare",
    "app",
)


def application() -> App:
    """The parser, with every command."""
    app = App(
        name="regimes",
        help="Find the recurring regimes in a multichannel recording, and the drift between them.",
        default_parameter=Parameter(negative=()),
        config=refuse_slips,
        result_action="return_value",
    )
    for position, name in enumerate(COMMANDS):
        app.command(getattr(import_module(f"regimes.cli.commands.{name}"), name), sort_key=position)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        status = int(application()(arguments, exit_on_error=False, print_error=False) or 0)
        sys.stdout.flush()
        return status
    except UnusedCliTokensError as error:
        extra = " ".join(error.unused_tokens or ())
        complain(f"{extra} is one argument too many. Write a list as A,B; only find and apply take several files.")
        return 2
    except (RegimesError, CycloptsError) as error:
        complain(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        # The reader has gone, or the disk is full. Point the output at nothing, or Python complains again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
        with suppress(OSError):
            complain(f"Cannot write the output: {error.strerror}. Make room, or send it to another disk.")
        return 2


def main() -> None:
    # The libraries bring many lasting objects, which Python would search for cycles as they load and again on exit.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, a stream has a code page, which lacks most characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _end_tidily_on_signals()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _end_tidily_on_signals() -> None:
    """Let `kill`, or a terminal that closes, unwind the program as Ctrl-C does, so that no scratch file stays."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Under nohup a hang-up is ignored. Otherwise it counts as SIGTERM, which the workbench's server also heeds.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
