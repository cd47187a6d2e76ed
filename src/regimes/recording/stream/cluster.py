"""Dask: its collections as pieces, and its workers as the place where pieces are read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from regimes.engine.source import Result
from regimes.recording.stream.pieces import Partition
from regimes.recording.stream.runners import Batch, Runner, inputs_of
from regimes.recording.stream.sections import StreamSection
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError, missing_extra
from regimes.runtime.threads import thread_count, using_threads

CONNECT_SECONDS = 10
_TASKS_A_THREAD = 16
_clients: dict[str, Any] = {}


def is_dask(data: Any) -> bool:
    return "dask" in sys.modules and hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


def partitions_of(data: Any) -> list[Any]:
    """Tasks that make the pieces of a Dask array or data frame."""
    import dask

    if hasattr(data, "rechunk"):
        if data.ndim not in (1, 2):
            raise RegimesError(f"A recording is rows × channels, not an array of shape {data.shape}.")
        parts = (data.rechunk({1: -1}) if data.ndim == 2 and data.numblocks[1] > 1 else data).to_delayed().ravel()
    else:
        parts = data.to_delayed()
    return [dask.delayed(Partition)(part) for part in parts]


def client_for(scheduler: Any) -> Any:
    """A client of the scheduler at an address; or the given client."""
    if not (scheduler is None or isinstance(scheduler, str) or hasattr(scheduler, "nthreads")):
        raise RegimesError(f"scheduler is an address or a Dask Client, not {type(scheduler).__name__}.")
    return _connected(scheduler) if isinstance(scheduler, str) else scheduler


def _connected(address: str) -> Any:
    """One client for each address, for as long as its scheduler lives."""
    if address not in _clients or _clients[address].status != "running":
        _clients[address] = _connect(address)
    return _clients[address]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("cluster", "A Dask scheduler") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RegimesError(
            f"No Dask scheduler answers at {address}. Give the address that it printed, such as tcp://HOST:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise RegimesError(
            f"The scheduler at {address} has no workers. Start some with: dask worker {address}"
        ) from None
    return client


class Cluster(Runner):
    """Runs on a client's workers; without one, on whatever scheduler Dask is set to use."""

    def __init__(self, client: Any = None) -> None:
        self._client = client
        try:
            workers = (client or sys.modules["distributed"].default_client()).nthreads()
        except (KeyError, ValueError, OSError, RuntimeError):  # no cluster, or one that the first task will find gone
            workers = {}
        self.remote_threads = sum(workers.values())

    def map(self, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        for wave in self._waves(items):
            yield from self._compute([_task(function, item) for item in wave])

    def combine(
        self, function: Callable[[list[Any]], Result], each: Callable[[Any], Any], items: Sequence[Any]
    ) -> Result:
        result: Result = self._compute([_task(function, [_task(each, item) for item in items])])[0]
        return result

    def run(
        self, load: Callable[[StreamSection], Floats], sections: Sequence[StreamSection], batches: Sequence[Batch]
    ) -> Iterator[Any]:
        for wave in self._waves(batches):
            needed = {number for batch in wave for number, _ in batch.cuts}
            loads = {number: _task(load, sections[number]) for number in needed}
            tasks = []
            for batch in wave:
                # Of a job's rows across a seam, only those few move between workers.
                cuts = [_task(partial(_cut, rows, len(batch.cuts) > 1), loads[number]) for number, rows in batch.cuts]
                tasks.append(_task(partial(_run_batch, batch), cuts))
            for results in self._compute(tasks):
                yield from results

    def _waves(self, items: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """Enough at a time to keep the workers busy, and few enough for their results to wait in memory."""
        size = _TASKS_A_THREAD * (self.remote_threads or thread_count())
        return (items[start : start + size] for start in range(0, len(items), size))

    def _compute(self, tasks: list[Any]) -> list[Any]:
        import dask

        try:
            results = dask.compute(*tasks, scheduler=self._client)
        except ModuleNotFoundError as error:
            raise RegimesError(f"A worker lacks {error.name}. Install the same regimes on every worker.") from error
        except Exception as error:
            if message := _cluster_failure(error, self._client):
                raise RegimesError(message) from error
            raise
        return list(results)


def _cluster_failure(error: Exception, client: Any) -> str | None:
    """The message for an error that comes from the cluster itself, and not from a task."""
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    if isinstance(error, distributed.KilledWorker):
        return (
            "Dask workers died again and again on one piece of the recording, most likely for want of memory. "
            "Give each at least 2 GB a thread, and see their logs."
        )
    lost = (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError)
    if isinstance(error, lost) or getattr(client, "status", "running") != "running":
        return "The Dask scheduler stopped or restarted during the run. Once it is back, read the recording again."
    return None


class _Call:
    """A function that Dask does not look into, and that leaves the worker's other threads to other tasks."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function, self.__name__ = function, "regimes"

    def __call__(self, item: Any) -> Any:
        with using_threads(1):
            return self._function(item)


def _task(function: Callable[[Any], Any], item: Any) -> Any:
    import dask

    return dask.delayed(_Call(function))(item)


def _cut(rows: slice, copy: bool, values: Floats) -> Floats:
    return values[rows].copy(order="K") if copy else values[rows]


def _run_batch(batch: Batch, fragments: list[Floats]) -> list[Any]:
    return [job(values) for job, values in inputs_of(batch, fragments)]
