"""Polars' threads do not outlive a fork, so in the child any work that is handed to them waits for ever."""

import os
import re
from contextlib import suppress
from pathlib import Path

from regimes.runtime.errors import RegimesError

_POOL_THREAD = re.compile(r"polars-\d|async-executor")
_pool_runs = _pool_is_lost = False


def check_not_forked() -> None:
    """Refuse to go on in a process that was forked after Polars had started its threads."""
    if _pool_is_lost:
        raise RegimesError(
            "This process was forked after Polars had started its threads, so reading would hang. Start workers with "
            "multiprocessing.get_context('spawn') or 'forkserver', or use threads, which read files side by side too."
        )


def _look_for_pool() -> None:
    global _pool_runs
    for thread in () if _pool_runs else Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # the thread has just ended
            _pool_runs |= bool(_POOL_THREAD.match(thread.read_text()))


def _note_lost_pool() -> None:
    global _pool_is_lost
    _pool_is_lost = _pool_runs


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_pool, after_in_child=_note_lost_pool)
