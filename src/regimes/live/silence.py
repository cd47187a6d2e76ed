"""Noticing by the wall clock that rows have stopped coming."""

import threading
import time
from collections.abc import Callable
from typing import Self

from regimes.results.events import Event, SourceQuiet, SourceResumed

_LEAST_SECONDS, _PERIODS = 5.0, 10
_WITHOUT_RATE = 60.0
_LONGEST_BATCH = 300.0
"""Seconds. After a wait of up to this long, the source is taken to write in batches that far apart."""


class SilenceTimer:
    """Gives an event once no row has come for a while, from a thread of its own, and another when rows come again."""

    def __init__(self, seconds: float | None, rate: float | None, n_rows: int, give: Callable[[Event], None]) -> None:
        """By default it waits for ten sampling periods, and learns the pace of a source that writes in batches."""
        self._learns, self._give, self._n_rows = seconds is None, give, n_rows
        self._seconds = seconds or (max(_PERIODS / rate, _LEAST_SECONDS) if rate else _WITHOUT_RATE)
        self._changed = threading.Condition()
        self._since: float | None = time.monotonic()
        self._is_quiet = self._is_closed = False
        self._thread = threading.Thread(target=self._wait, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def rows_came(self) -> None:
        """Stop the clock, as the time spent on rows is no silence."""
        with self._changed:
            waited, was_quiet = time.monotonic() - (self._since or 0), self._is_quiet
            self._since, self._is_quiet = None, False
        if was_quiet:
            self._give(SourceResumed(row=self._n_rows, seconds=round(waited, 1)))
            if self._learns and (waited <= _LONGEST_BATCH or self._seconds == _WITHOUT_RATE):
                self._seconds = 2 * waited

    def waiting_after(self, n_rows: int) -> None:
        with self._changed:
            self._since, self._n_rows = time.monotonic(), n_rows
            self._changed.notify()

    def _wait(self) -> None:
        with self._changed:
            while not self._is_closed:
                if self._since is None or self._is_quiet:
                    self._changed.wait()
                elif (left := self._since + self._seconds - time.monotonic()) > 0:
                    self._changed.wait(min(left, 3600))
                else:
                    self._is_quiet = True
                    try:
                        self._give(SourceQuiet(row=self._n_rows, seconds=round(self._seconds, 1)))
                    except OSError:
                        return  # the next event meets the same failure, where it can be reported
