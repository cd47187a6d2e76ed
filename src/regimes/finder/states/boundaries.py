"""Boundaries to the row, from a second look at the rows around each."""

from dataclasses import dataclass, replace

import numpy as np

from regimes.engine.passes import CHUNK_VALUES, Chunk, map_runs
from regimes.engine.rows import Rows
from regimes.finder.features.moments import FeatureLayout
from regimes.finder.states.model import StateModel
from regimes.finder.states.runs import Runs
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

_PARTS = 32
"""Into which a window is cut. The best cut gives the next, narrower window."""
_PLAIN_STEP = 2.0
"""A squared change of the value features at which two distributions hardly overlap."""
_IDLE = np.float32(0.02)
"""The weight of a channel that never changed: its noise must not move a boundary, though its failure may."""
_MOST_VALUES = 1 << 22


def placed(recording: Rows, model: StateModel, runs: Runs) -> Runs:
    """Move each run's start to the row, within what the model's points could blur."""
    inner = np.flatnonzero(~runs.fresh)
    if not len(inner) or not (model.smooths or model.block > 1):
        return runs
    reach = min(2 * model.point_rows + model.encoder.history, _MOST_VALUES // len(recording.channels))
    room = np.minimum((runs.lengths - 1) // 2, reach)
    # A window includes the last row that stays before the boundary, and the first that stays after it.
    lows, highs = runs.starts[inner] - room[inner - 1] - 1, runs.starts[inner] + room[inner] + 1
    sides = np.column_stack([runs.labels[inner - 1], runs.labels[inner]])
    span = max(CHUNK_VALUES // len(recording.channels), 1)
    most = max(_MOST_VALUES // (4 * _PARTS * model.centres.shape[1]), 1)
    firsts = np.flatnonzero(np.diff(lows // span, prepend=-1) | (np.arange(len(lows)) % most == 0))
    batches = [
        np.array([lows[first], highs[stop - 1]]) for first, stop in zip(firsts, [*firsts[1:], len(lows)], strict=True)
    ]
    encoder, job = model.encoder, _Placing(model, lows, highs, sides)
    found = np.concatenate(
        list(map_runs(recording, batches, job, encoder.history, "Placing boundaries", encoder.ahead))
    )
    starts, strengths = runs.starts.copy(), runs.strengths.copy()
    starts[inner], strengths[inner] = found.T
    return replace(runs.started_at(starts), strengths=strengths)


def strengths_of(changes: Floats, layout: FeatureLayout) -> Floats:
    """From 0 to 1, for changes × features. Low moments count most, so that it rises with the size of a step."""
    of_values = np.where((layout.moments >= 1) & (layout.moments <= 8), 1 / np.maximum(layout.moments, 1) ** 2, 0)
    weights = np.where(layout.views < 0, of_values, 0.25 / max(1 + layout.views.max(), 1))
    size = np.sqrt(np.nan_to_num(changes) ** 2 @ weights)
    return np.asarray(size / (size + 1))


@dataclass(frozen=True, eq=False)
class _Placing:
    model: StateModel
    lows: Ints
    highs: Ints
    sides: Ints

    def __call__(self, values: Floats, chunk: Chunk) -> Floats:
        """The row and the strength of each boundary whose window lies in the chunk."""
        first, last = chunk.edges + chunk.start
        own = slice(np.searchsorted(self.lows, first), np.searchsorted(self.highs, last, side="right"))
        lows, highs = self.lows[own] - chunk.start, self.highs[own] - chunk.start
        rows, changes = self._cut(values, chunk, lows, highs, self.sides[own])
        while (parts := -(-(highs - lows) // _PARTS)).max() > 1:
            lows, highs = np.maximum(lows, rows - 2 * parts), np.minimum(highs, rows + 2 * parts)
            rows = self._cut(values, chunk, lows, highs, self.sides[own])[0]
        return np.column_stack([rows + chunk.start, strengths_of(changes, self.model.encoder.layout)])

    def _cut(self, values: Floats, chunk: Chunk, lows: Ints, highs: Ints, sides: Ints) -> tuple[Ints, Floats]:
        """All windows are encoded in one call, laid end to end with gaps between them."""
        model, encoder = self.model, self.model.encoder
        stretches = np.r_[0, chunk.gaps, len(values)]
        stretch = np.searchsorted(stretches, lows, side="right")
        begins = np.maximum(lows - encoder.history, stretches[stretch - 1])
        lengths = np.minimum(highs + encoder.ahead, stretches[stretch]) - begins
        offsets = np.cumsum(lengths) - lengths
        gathered = values[np.arange(lengths.sum()) + np.repeat(begins - offsets, lengths)]
        parts = -(-(highs - lows) // _PARTS)
        edges = np.minimum(lows[:, None] + parts[:, None] * np.arange(_PARTS + 1), highs[:, None])
        totals = encoder(gathered, Chunk(0, np.append(edges + (offsets - begins)[:, None], len(gathered)), offsets[1:]))
        means = encoder.layout.means(totals).reshape(len(lows), _PARTS + 1, -1)[:, :_PARTS]
        sizes = np.diff(edges).astype(np.float32)
        absent = np.isnan(means[:, :, encoder.layout.starts[: encoder.n_channels]]).all(2)
        centres = model.centres[sides].astype(np.float32)
        lines = np.ascontiguousarray(model.discriminants(*sides.T), np.float32)
        known = (sides.min(1) >= 0) & (model.background is None)
        matters = np.isin(encoder.layout.groups, model.projection.groups)
        # Views blur a boundary over their width, so where the values alone tell the sides apart, they decide.
        steps = (centres[:, 0] - centres[:, 1]) * ((encoder.layout.views < 0) & matters & model.smooths)
        plain = (steps**2).sum(1, keepdims=True) > _PLAIN_STEP
        lines = np.where(plain & (parts[:, None] <= 2), steps, lines)
        hole = np.asarray(absent & (sides.min(1, keepdims=True) < 0))
        weights = np.where(matters, np.float32(1), _IDLE)
        cuts, changes = _best_cuts(np.ascontiguousarray(means), sizes, hole, known, lines, centres.mean(1), weights)
        return edges[np.arange(len(lows)), cuts], changes


@kernel
def _best_cuts(
    means: Floats, sizes: Floats, hole: Bools, known: Bools, lines: Floats, middles: Floats, weights: Floats
) -> tuple[Ints, Floats]:
    """Between `known` regimes, cut where the parts before lean most to the first; else where the sides differ most."""
    n_windows, n_parts, width = means.shape
    cuts, changes = np.ones(n_windows, dtype=np.int64), np.zeros((n_windows, width), dtype=np.float32)
    middle, seen, running, spread = np.zeros((4, width), dtype=np.float32)
    zero = np.float32(0)
    for window in range(n_windows):
        middle[:], seen[:], running[:], spread[:] = zero, zero, zero, zero
        total = absent = before = absent_before = lean = 0.0
        for part in range(n_parts):
            row, size = means[window, part], sizes[window, part]
            total, absent = total + size, absent + size * hole[window, part]
            for feature in range(width):
                middle[feature] += size * row[feature] if row[feature] == row[feature] else zero
                spread[feature] += size * row[feature] ** 2 if row[feature] == row[feature] else zero
                seen[feature] += size if row[feature] == row[feature] else zero
        # Against its variance in the window, a feature that steps outweighs one that swings with a rhythm.
        usual = zero
        for feature in range(width):
            middle[feature] /= seen[feature]
            spread[feature] = spread[feature] / seen[feature] - middle[feature] ** 2 if seen[feature] else zero
            usual += abs(spread[feature]) / width
        for feature in range(width):
            spread[feature] = weights[feature] / (abs(spread[feature]) + 0.1 * usual + 1e-6)
        best, line, between = -np.inf, lines[window], middles[window]
        for part in range(n_parts - 1):
            row, size, along, apart = means[window, part], sizes[window, part], zero, zero
            before, absent_before = before + size, absent_before + size * hole[window, part]
            if before >= total:
                break
            for feature in range(width):
                present = row[feature] == row[feature]
                along += line[feature] * (row[feature] - between[feature]) if present else zero
                running[feature] += size * (row[feature] - middle[feature]) if present else zero
                apart += spread[feature] * running[feature] * running[feature]
            lean += size * along
            scale = total / (before * (total - before))
            score = lean if known[window] else scale * (apart + 1e9 * (absent_before - absent * before / total) ** 2)
            if score > best:
                best, cuts[window] = score, part + 1
                for feature in range(width):
                    changes[window, feature] = running[feature] * scale
    return cuts, changes
