"""The ways in which a recording's levels are looked at: row by row, in blocks, less a background, or as increments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regimes.engine.rows import Rows
from regimes.finder.candidates.background import background_beside_jumps, smoothed
from regimes.finder.features.blocks import Blocks, blocks_of, most_blocks
from regimes.finder.features.calibration import Excerpts
from regimes.finder.features.levels import LevelEncoder
from regimes.finder.features.moments import ViewEncoder
from regimes.runtime.arrays import Bools, Floats

VIEW_KINDS = ("rows", "blocks", "less the slow part", "less the background", "increments")
_SLOW_ROWS = 192
"""Under stays much briefer than this, the background is the mean over so many rows. Longer ones show as jumps."""
_NOTABLE = 0.03
"""The share of a channel's variance from which a background is worth a view without it."""
_SUMMED = 0.03
"""A total or a price has increments whose variance is under this share of its own."""


@dataclass(frozen=True, eq=False)
class LevelView:
    kind: str
    blocks: Blocks
    levels: Floats
    """Channels × kept blocks, without the background."""
    background: Floats
    least_variances: Floats
    """For each channel. A rounded value says no more than its step of rounding allows."""


def level_views(recordings: Sequence[Rows], sample: Excerpts, moments: ViewEncoder) -> Iterator[LevelView]:
    """Each leaves out the channels that `moments` knows for copies."""
    copies = moments.copies, moments.originals
    values = sample.values[:: 1 + (len(sample.values) >> 13)]
    least_steps, totals = _least_steps(sample)
    encoder = LevelEncoder.of(sample.values, least_steps * totals, np.zeros_like(totals), *copies)
    quanta = _quanta(values) / encoder.units * ~totals
    length = -(-sum(recording.n_rows for recording in recordings) // most_blocks(encoder))

    def view(kind: str, encoder: LevelEncoder, length: int, quanta: Floats) -> LevelView:
        blocks = blocks_of(recordings, encoder, length)
        levels = np.ascontiguousarray(np.delete(blocks.filled().T, moments.copies, 0))
        return LevelView(kind, blocks, levels, 0 * levels, (0.25 * np.delete(quanta, moments.copies)) ** 2 + 1e-3)

    def without(view: LevelView, kind: str, background: Floats | None) -> Iterator[LevelView]:
        if background is not None:
            notable = background.var(1) > _NOTABLE * view.levels.var(1)
            if notable.any():
                background = background * notable[:, None]
                yield replace(view, kind=kind, levels=view.levels - background, background=background)

    yield (rows := view("rows", encoder, 1, quanta))
    slow = smoothed(rows.levels, min(rows.levels.shape[1] // 8, _SLOW_ROWS))
    yield from without(rows, "less the slow part", slow - slow.mean(1, keepdims=True))
    everything = rows
    if not rows.blocks.whole or length > 1:
        everything = view("blocks", encoder, length, quanta)
    if not rows.blocks.whole:
        yield everything
    # Two or three values are the positions of a switch, and their steps are no rounding.
    rounding = np.delete(quanta * (quanta < 1.2), moments.copies)
    yield from without(everything, "less the background", background_beside_jumps(everything.levels, rounding))
    if 2 * np.count_nonzero(least_steps) >= len(totals) and least_steps[~totals].any():
        prices = (least_steps > 0) & ~totals & (np.fmin.reduce(sample.values) > 0)
        least_steps[prices] /= np.nanmedian(sample.values[:, prices], axis=0)
        yield view(
            "increments",
            LevelEncoder.of(sample.values, least_steps, prices, *copies),
            length,
            quanta * (least_steps == 0),
        )


def _quanta(values: Floats) -> Floats:
    """The least difference between two values of each channel."""
    steps = np.diff(np.sort(values.T), axis=1)
    rounding = 1e-9 * np.fmax.reduce(np.abs(values.T), axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(np.where(steps > rounding, steps, np.inf).min(1, initial=np.inf), posinf=0))


def _least_steps(sample: Excerpts) -> tuple[Floats, Bools]:
    """For each channel that may be a sum of its increments, a small share of their usual size; otherwise 0.

    Also which of them are totals, whose level says nothing: they hardly ever fall.
    """
    steps = np.diff(sample.values, axis=0)
    steps[sample.edges[1:-1] - 1] = np.nan
    least = np.zeros(steps.shape[1])
    for channel, (own, values) in enumerate(zip(steps.T, sample.values.T, strict=True)):
        moves = np.abs(own[np.abs(own) > 0])
        if 10 * len(moves) > len(own) and np.mean(moves**2) < _SUMMED * np.nanvar(values):
            least[channel] = 0.2 * np.median(moves)
    return least, (least > 0) & (100 * (steps < 0).sum(0) < (steps > 0).sum(0))
