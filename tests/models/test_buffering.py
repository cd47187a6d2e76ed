"""Live rows reach an encoder as a pass over the whole recording would bring them."""

import numpy as np
import pytest

from regimes import Recording
from regimes.engine.buffering import BlockBuffer
from regimes.engine.passes import map_chunks


def surroundings(history, ahead):
    """An encoder that gives, for each block, all that it may look at: its place, its rows and the gaps among them."""

    def encode(values, chunk):
        spans = [(max(a - history, 0), b + ahead) for a, b in zip(chunk.edges, chunk.edges[1:], strict=False)]
        gaps = [[chunk.start + gap for gap in chunk.gaps if a < gap < b] for a, b in spans]
        return [(chunk.start + a, values[a:b].tolist(), own) for (a, b), own in zip(spans, gaps, strict=True)]

    return encode


@pytest.mark.parametrize(("block", "history", "ahead"), [(1, 0, 0), (7, 0, 0), (7, 20, 0), (5, 3, 11), (300, 2, 2)])
def test_blocks_are_those_of_a_pass_however_the_rows_are_cut(block, history, ahead):
    rng = np.random.default_rng(0)
    values, cuts = rng.normal(size=(200, 2)), np.unique(rng.integers(1, 200, 40))
    recording, encode = Recording(values, gaps=cuts[::6]), surroundings(history, ahead)
    edges = np.append(np.arange(0, 200, block), 200)
    expected = [each for lot in map_chunks(recording, edges, encode, history, ahead=ahead) for each in lot]
    buffer, live = BlockBuffer(block, history, ahead), []
    for start, part in zip([0, *cuts], np.split(values.copy(), cuts), strict=True):
        if blocks := buffer.push(part, after_gap=start in recording.gaps):
            live += encode(*blocks)
        part[:] = np.nan
    if blocks := buffer.flush():
        live += encode(*blocks)
    assert live == expected
