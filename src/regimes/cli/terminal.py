"""Standard error: notes, errors and progress."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from regimes.presentation.text import printable
from regimes.runtime.progress import listening


def note(message: str) -> None:
    print(f"note: {printable(message)}", file=sys.stderr)


def complain(message: str) -> None:
    print(f"regimes: {printable(' '.join(message.splitlines()))}", file=sys.stderr)


@contextmanager
def working() -> Iterator[None]:
    with noting_compilation(), showing_progress():
        yield


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a progress bar on a terminal while the block runs."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=1.0)
        with listening(lambda stage, share: bar.update(task, description=stage, completed=share)):
            yield


@contextmanager
def noting_compilation() -> Iterator[None]:
    """Say so if the block has to compile."""
    from numba.core import event

    from regimes.runtime.kernels import is_cached

    class CompileNotice(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, started: event.Event) -> None:
            if self.told:
                return
            self.told = True
            if is_cached(started.data["dispatcher"]):
                note("Compiling for this machine. This happens once, and takes up to a minute.")
            else:
                note("Compiling, which takes up to a minute. To do so only once, set NUMBA_CACHE_DIR to a folder.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", CompileNotice()):
        yield
