"""Blocks of a matrix as regimes: unbroken runs of rows, and what each channel does in them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from regimes.classical.block import Block
from regimes.engine.rows import offsets_of
from regimes.engine.sampling import spread_rows, take_rows
from regimes.recording import Recording
from regimes.results.regime import Episodes, Regime, Trait
from regimes.runtime.arrays import Floats, Ints

_DESCRIBED_ROWS = 256
_PLACES = spread_rows(1 << 20, _DESCRIBED_ROWS) / (1 << 20)


def as_regimes(blocks: Sequence[Block], recordings: Sequence[Recording], edges: Ints | None) -> list[Regime]:
    """A regime for each block of the stacked recordings. With `edges`, a block's rows are the segments between them."""
    blocks = sorted(blocks, key=lambda block: block.rows[0])
    offsets = offsets_of(recordings)
    breaks = np.concatenate([offsets[1:-1], *(offsets[k] + each.gaps for k, each in enumerate(recordings))])
    breaks = breaks if edges is None else np.searchsorted(edges, breaks)
    runs = [_runs(block.rows, breaks) for block in blocks]
    picks = [block.rows[_described(len(block.rows))] for block in blocks]
    if edges is not None:
        runs = [(edges[starts], edges[stops]) for starts, stops in runs]
        picks = [_spread_over(*own) for own in runs]
    whole, *samples = _values_at(recordings, [_described(int(offsets[-1])), *picks])
    everywhere = {column: _ordered(whole[:, column]).tolist() for column in {c for b in blocks for c in b.columns}}
    names = recordings[0].channels
    regimes: list[Regime] = []
    for block, (starts, stops), sample in zip(blocks, runs, samples, strict=True):
        traits = [_trait(names[column], _ordered(sample[:, column]), everywhere[column]) for column in block.columns]
        traits.sort(key=lambda trait: -(trait.score or 0))
        episodes = _episodes(starts, stops, offsets)
        regimes.append(Regime(len(regimes), tuple(traits), episodes, incoherence=block.residue))
    return regimes


def _described(count: int) -> Ints:
    """Which of `count` rows stand for them all."""
    return (_PLACES * count).astype(np.int64) if count > _DESCRIBED_ROWS else np.arange(count)


def _runs(members: Ints, breaks: Ints) -> tuple[Ints, Ints]:
    """The starts and stops of the runs of consecutive members. A member in `breaks` starts a new run."""
    is_edge = np.ones(len(members) + 1, dtype=bool)
    is_edge[1:-1] = members[1:] - members[:-1] > 1
    is_edge[np.searchsorted(members, breaks)] = True
    places = np.flatnonzero(is_edge)
    return members[places[:-1]], members[places[1:] - 1] + 1


def _episodes(starts: Ints, stops: Ints, offsets: Ints) -> Episodes:
    firsts = starts.searchsorted(offsets)
    counts = firsts[1:] - firsts[:-1]
    owners, shifts = np.arange(len(counts)).repeat(counts), offsets[:-1].repeat(counts)
    return Episodes(starts - shifts, stops - shifts, owners, np.full(len(starts), np.nan))


def _spread_over(starts: Ints, stops: Ints) -> Ints:
    passed = np.cumsum(stops - starts)
    picks = _described(int(passed[-1]))
    run = np.searchsorted(passed, picks, side="right")
    return np.asarray(stops[run] - passed[run] + picks)


def _values_at(recordings: Sequence[Recording], picks: Sequence[Ints]) -> list[Floats]:
    """The user's values at each set of stacked rows, from one pass."""
    offsets = offsets_of(recordings)
    rows, places = np.unique(np.concatenate(picks), return_inverse=True)
    shares = zip(recordings, np.split(rows, np.searchsorted(rows, offsets[1:-1])), offsets, strict=False)
    values = np.concatenate([take_rows(recording, own - offset) for recording, own, offset in shares if len(own)])
    return [values[own] for own in np.split(places, np.cumsum([len(own) for own in picks[:-1]], dtype=int))]


def _ordered(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.inf)]


def _trait(channel: str, inside: Floats, everywhere: list[float]) -> Trait:
    """The channel's level and middle 80% in a regime. The score is how far its median ranks from the recording's."""
    if not len(inside) or not everywhere:
        return Trait(channel)
    low, median, high = (float(inside[at]) for at in (len(inside) // 10, len(inside) // 2, -1 - len(inside) // 10))
    lean = (bisect_left(everywhere, median) + bisect_right(everywhere, median)) / len(everywhere) - 1
    level = "high" if lean > 1 / 3 else "low" if lean < -1 / 3 else "middling"
    if low == high:
        return Trait(channel, abs(lean), f"{level}, {low:.7g}")
    digits = 3 + int(math.log10(max(abs(low) / (high - low), abs(high) / (high - low), 1)))
    ends = [f"{float(f'{end:.{digits}g}'):.15g}" for end in (low, high)]
    return Trait(channel, abs(lean), f"{level}, {ends[0]} to {ends[1]}")
