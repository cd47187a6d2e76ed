"""The encoder for some recordings, fixed from excerpts spread over them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regimes.engine.passes import Chunk, map_runs
from regimes.engine.rows import Rows, offsets_of
from regimes.engine.sampling import spread_rows
from regimes.engine.scaling import RankScaling
from regimes.finder.features.moments import ViewEncoder, reach_of, slopes_and_bends
from regimes.runtime.arrays import Floats, Ints

SAMPLE_ROWS, _SAMPLE_VALUES = 1 << 15, 1 << 22
PARTNERS = 2
"""The most couplings that a channel brings in, so that their number grows with the channels and not their square."""


def _dilations(n_rows: int) -> Ints:
    """Wider views for longer recordings, which tend to be sampled faster than they move."""
    return np.array(
        [1, *(d for d, least in ((2, 48), (4, 96), (8, 192), (32, 1 << 16), (128, 1 << 19)) if n_rows >= least)]
    )


@dataclass(frozen=True, eq=False)
class Excerpts:
    values: Floats
    """Rows × channels."""
    edges: Ints
    """Of the unbroken runs in it."""
    rows: Ints
    """Where each of its rows lies, counted over all the recordings."""
    dilations: Ints


def sample_of(recordings: Sequence[Rows]) -> Excerpts:
    dilations = _dilations(max(stop - start for recording in recordings for start, stop in recording.stretches))
    return Excerpts(*_excerpts(recordings, dilations), dilations)


def _excerpts(recordings: Sequence[Rows], dilations: Ints) -> tuple[Floats, Ints, Ints]:
    offsets = offsets_of(recordings)
    length = max(128, 3 * reach_of(dilations))
    count = min(max(SAMPLE_ROWS // length, 128), max(_SAMPLE_VALUES // (length * len(recordings[0].channels)), 32))
    parts, rows = [], []
    for recording, offset in zip(recordings, offsets, strict=False):
        slots = recording.n_rows // length
        wanted = -(-count * recording.n_rows // int(offsets[-1]))
        runs = [np.array([slot, slot + 1]) * length for slot in spread_rows(slots, wanted)]
        if wanted >= slots:
            runs = [np.array([0, recording.n_rows])]
        for part in map_runs(recording, runs, unbroken_runs, 0, "Sampling"):
            parts += part
        rows += [np.arange(*run) + offset for run in runs]
    return np.concatenate(parts, dtype=np.float64), np.cumsum([0, *map(len, parts)]), np.concatenate(rows)


def unbroken_runs(values: Floats, chunk: Chunk) -> list[Floats]:
    return np.split(np.array(values), chunk.gaps)


def encoder_for(excerpts: Excerpts) -> ViewEncoder:
    sample, stretches, dilations = excerpts.values, excerpts.edges, excerpts.dilations
    ranks = RankScaling.of(sample[:: 1 + 2 * (len(sample) // (2 * SAMPLE_ROWS))])
    scores = ranks.apply(sample)
    views = np.zeros((len(scores), 3, len(sample)), dtype=np.float32)
    sizes = np.zeros((len(scores), len(dilations), 2))
    dependence = np.zeros((len(scores), len(scores)), dtype=np.float32)
    for index, dilation in enumerate(dilations):
        slopes_and_bends(scores, stretches, dilation, views)
        typical = np.abs(views[:, :2]).sum(2) / np.maximum(views[:, 2:].sum(2), 1)
        sizes[:, index] = np.maximum(1.5 * typical, 1e-3)
        if dilation in (1, 8) and len(scores) > 1:
            dependence = np.maximum(dependence, _dependence(views[:, :, :: 2 * dilation + 1], sizes[:, index, :1]))
    first = _first_alike(scores)
    copies, distinct = np.flatnonzero(first < np.arange(len(first))), np.unique(first)
    pairs = distinct[_pairs(dependence[np.ix_(distinct, distinct)])]
    return ViewEncoder(ranks, _positions(ranks), dilations, sizes, pairs, copies, first[copies])


def _first_alike(scores: Floats) -> Ints:
    """For each channel, the first with the same ranks, or with their reverse."""
    some = np.nan_to_num(scores[:, :: 1 + len(scores[0]) // 2048])
    some /= np.maximum(np.linalg.norm(some, axis=1, keepdims=True), 1e-6)
    first = np.argmax((np.abs(some @ some.T) > 0.9999) | np.eye(len(some), dtype=bool), axis=1)
    return np.asarray(first[first])


def _positions(ranks: RankScaling) -> Floats:
    """Places that keep the proportions of the usual values, and draw in the far ones."""
    positions = np.ones(ranks.knots.shape)
    for knots, scores, places in zip(ranks.knots, ranks.scores, positions, strict=True):
        known = np.isfinite(knots)
        lowest, low, middle, high, highest = np.interp([-2.33, -1.64, 0, 1.64, 2.33], scores[known], knots[known])
        drawn_in = np.arcsinh((np.r_[lowest, highest, knots[known]] - middle) / max((high - low) / 2, 1e-300))
        places[known] = np.clip(2 * (drawn_in[2:] - drawn_in[0]) / max(drawn_in[1] - drawn_in[0], 1e-300) - 1, -1, 1)
    return positions


def _dependence(views: Floats, sizes: Floats) -> Floats:
    """How many standard errors each pair's slopes are from independent, in sign or, if that changes, in size."""
    slopes, known = views[:, 0] / np.sqrt(views[:, 0] ** 2 + np.float32(sizes) ** 2), views[:, 2]
    strongest = np.zeros((len(views), len(views)), dtype=np.float32)
    for moment in (slopes, slopes**2):
        centred = known * (moment - moment.sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1))
        centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
        strongest = np.maximum(strongest, np.abs(centred @ centred.T) * np.float32(np.sqrt(slopes.shape[1])))
    return strongest


def _pairs(dependence: Floats) -> Ints:
    """Each channel with those it depends on most."""
    n_channels = len(dependence)
    np.fill_diagonal(dependence, -1)
    if n_channels <= PARTNERS + 1:
        return np.column_stack(np.triu_indices(n_channels, 1))
    partners = np.argsort(-dependence, axis=1, kind="stable")[:, :PARTNERS]
    pairs = np.column_stack([np.repeat(np.arange(n_channels), PARTNERS), partners.ravel()])
    return np.unique(np.sort(pairs, axis=1), axis=0)
