"""Regimes say what is normal, and events what the regimes should not learn from."""

from collections.abc import Sequence

import numpy as np

from regimes.engine.passes import map_runs
from regimes.engine.rows import Rows
from regimes.finder.events.detection import AbnormalRuns
from regimes.finder.events.limits import EventLimits
from regimes.finder.features.blocks import Blocks
from regimes.finder.features.calibration import Excerpts, unbroken_runs
from regimes.finder.states.estimation import interior
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Ints

_SIZEABLE = 0.05
"""The share of the rows from which a regime that comes only once counts as normal."""
_ENOUGH_ROWS, _PIECES, _PIECE_ROWS = 256, 4, 128


def limits_of(
    recordings: Sequence[Rows], sample: Excerpts, blocks: Blocks, labels: Ints, named: int = 0
) -> EventLimits:
    """`labels` has one for each kept block. A regime that the sample has hardly met gets excerpts of its own.

    The user has `named` so many of the first regimes, which are normal however rare.
    """
    owners = labels[run_edges(labels)[:-1]]
    normal = (np.bincount(owners + 1) > 1) | (np.bincount(labels + 1) >= _SIZEABLE * len(labels))
    normal[1 : 1 + named] = True
    labels = np.append(interior(np.where(normal[labels + 1], labels, -1), int(blocks.length > 1)), -1)
    parts, rows, edges = [sample.values], [sample.rows], sample.edges
    met = np.bincount(labels[blocks.holding(sample.rows)] + 1, minlength=len(normal))[1:]
    for label in np.flatnonzero((met < _ENOUGH_ROWS) & normal[1:] & (len(sample.rows) < blocks.offsets[-1])):
        own = blocks.starts[labels[:-1] == label]
        for start in np.unique(own[np.arange(_PIECES) * len(own) // _PIECES]):
            index = int(np.searchsorted(blocks.offsets, start, side="right")) - 1
            span = np.minimum([start, start + _PIECE_ROWS], blocks.offsets[index + 1])
            parts += next(map_runs(recordings[index], [span - blocks.offsets[index]], unbroken_runs, 0, "Sampling"))
            rows.append(np.arange(*span))
    edges = np.r_[edges, edges[-1] + np.cumsum([len(part) for part in parts[1:]], dtype=np.int64)]
    return EventLimits.of(np.concatenate(parts), edges[:-1], labels[blocks.holding(np.concatenate(rows))])


def without_events(blocks: Blocks, labels: Ints, abnormal: Sequence[AbnormalRuns], blur: int) -> Ints:
    """`labels`, with -1 within `blur` rows of an event, and numbered anew. A regime that is mostly event is dropped."""
    marks = np.zeros(len(labels) + 1, dtype=np.int64)
    for runs, offset in zip(abnormal, blocks.offsets, strict=False):
        runs = runs.take(~runs.missing)
        np.add.at(
            marks, np.maximum(np.searchsorted(blocks.starts, offset + runs.starts - blur, side="right") - 1, 0), 1
        )
        np.add.at(marks, np.searchsorted(blocks.starts, offset + runs.stops + blur), -1)
    clean = np.where(np.cumsum(marks)[:-1] > 0, -1, labels)
    if 2 * np.count_nonzero(clean >= 0) < np.count_nonzero(labels >= 0):
        return labels
    kept = 4 * np.bincount(clean + 1, minlength=labels.max() + 2)[1:] > np.bincount(labels + 1)[1:]
    return np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[clean]
