"""Live rows, cut into the same blocks as a pass over the whole recording would make."""

import numpy as np

from regimes.engine.passes import Chunk
from regimes.runtime.arrays import Floats, Ints


class BlockBuffer:
    """Holds arriving rows until they fill blocks of `block` rows, and hands those out as an encoder takes them.

    Each lot comes with the `history` rows before it and the `ahead` rows after it. How the rows are cut into calls
    changes neither the blocks nor what lies around them.
    """

    _held: Floats
    _gaps: Ints
    _first_row: int
    _n_history: int

    def __init__(self, block: int, history: int = 0, ahead: int = 0) -> None:
        self._block, self._history, self._ahead = block, history, ahead
        self._restart()

    def push(self, values: Floats, *, after_gap: bool = False) -> tuple[Floats, Chunk] | None:
        """Take rows × channels. Returns the blocks that are now whole, if there are any, to be used at once."""
        if after_gap:
            self._gaps = np.union1d(self._gaps, [len(self._held)])
        self._held = np.concatenate([self._held, values]) if len(self._held) else values
        blocks = self._take(np.arange(self._n_history, len(self._held) - self._ahead + 1, self._block))
        self._held = self._held.copy()  # the caller may reuse its array
        return blocks

    def flush(self) -> tuple[Floats, Chunk] | None:
        """The blocks that are left, of which the last may be short. Later rows count from 0 again."""
        blocks = self._take(np.append(np.arange(self._n_history, len(self._held), self._block), len(self._held)))
        self._restart()
        return blocks

    def _restart(self) -> None:
        self._held = np.empty((0, 0))
        self._gaps = np.empty(0, dtype=np.int64)
        self._first_row = self._n_history = 0

    def _take(self, edges: Ints) -> tuple[Floats, Chunk] | None:
        if len(edges) < 2:
            return None
        stop, gaps = int(edges[-1]), self._gaps
        blocks = self._held[: stop + self._ahead], Chunk(self._first_row, edges, gaps[gaps < stop + self._ahead])
        dropped = max(stop - self._history, 0)
        self._held, self._gaps = self._held[dropped:], gaps[gaps > dropped] - dropped
        self._first_row, self._n_history = self._first_row + dropped, stop - dropped
        return blocks
