"""Long work on a thread, so that the page stays alive, shows its progress and can cancel it."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any

import polars as pl

from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import listening


class CancelledError(BaseException):
    """No `Exception`, so that no handler inside the work takes it for a failure."""


class Job:
    """Starts at once. After `cancel` nobody waits for it, and the work ends when it next reports its progress."""

    def __init__(self, title: str, work: Callable[[], Any]) -> None:
        self.title, self.stage = title, ""
        self.share: float | None = None
        self._outcome: Future[Any] = Future()
        self.outcome = asyncio.wrap_future(self._outcome)
        # A pool's threads would keep the program from ending until their work does.
        Thread(target=self._run, args=(work,), daemon=True).start()

    def cancel(self) -> None:
        self.outcome.cancel()

    def _run(self, work: Callable[[], Any]) -> None:
        if self._outcome.set_running_or_notify_cancel():
            try:
                with listening(self._advance):
                    self._outcome.set_result(work())
            except CancelledError:
                self._outcome.set_result(None)
            except (Exception, pl.exceptions.PanicException) as error:
                self._outcome.set_exception(RegimesError(explained(error)))

    def _advance(self, stage: str, share: float) -> None:
        if self.outcome.cancelled():
            raise CancelledError
        self.stage, self.share = stage, share


def explained(error: BaseException) -> str:
    """An error as the page shows it. One that is our fault also goes to the terminal in full."""
    if isinstance(error, RegimesError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Choose fewer channels or a shorter range."
    traceback.print_exception(error)
    return f"That failed unexpectedly ({type(error).__name__}: {error}). The terminal has the details."
