"""Progress of long work, for whoever listens: the command's bar, or the workbench."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Listener: TypeAlias = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(stage, share done)` as work in the block advances. To cancel, it raises."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, share: float) -> None:
    if listener := _listener.get():
        listener(stage, share)


def tracked(stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield `items`, reporting each as a step of `stage`."""
    for done, item in enumerate(items, 1):
        report(stage, done / max(total, done))
        yield item
