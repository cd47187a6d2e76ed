"""Side-by-side timing, shared by the benchmarks."""

import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

import regimes


def processor_clock() -> float:
    """The processor time of this process and its finished children. For work on one thread, on a busy machine."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_seconds(
    job: Callable[[], object], repeats: int = 3, warm_up: bool = True, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of several runs, which is the one that the machine's noise touched least."""
    if warm_up:
        job()
    times = []
    for _ in range(repeats):
        started = clock()
        job()
        times.append(clock() - started)
    return min(times)


@contextmanager
def equal_threads(count: int) -> Iterator[None]:
    """Hold our code and the peers' BLAS and OpenMP to the same number of threads."""
    with regimes.using_threads(count), threadpool_limits(count):
        yield


def show(what: str, measured: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    """Print a figure beside its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"target ≥ {at_least:g}: {'met' if measured >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"target ≤ {at_most:g}: {'met' if measured <= at_most else 'MISSED'}"
    print(f"{what:<72}{measured:>10.4g}  {verdict}", flush=True)
