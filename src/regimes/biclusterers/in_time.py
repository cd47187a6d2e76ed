"""Blocks of a matrix as regimes: unbroken runs of rows, and what each channel does in them."""

from collections.abc import Sequence

import numpy as np

from regimes.biclusterers.block import MatrixBlock
from regimes.describe import ChannelSummaries, Describer, summarise_runs
from regimes.engine.rows import Rows, offsets_of
from regimes.results.regime import Episodes, Regime, Trait
from regimes.runtime.arrays import Ints


def as_regimes(blocks: Sequence[MatrixBlock], recordings: Sequence[Rows], edges: Ints | None) -> list[Regime]:
    """A regime for each block of the stacked recordings. With `edges`, a block's rows are the segments between them."""
    if not blocks:
        return []
    blocks = sorted(blocks, key=lambda block: block.rows[0])
    offsets = offsets_of(recordings)
    breaks = np.concatenate([offsets[1:-1], *(offsets[k] + each.gaps for k, each in enumerate(recordings))])
    breaks = breaks if edges is None else np.searchsorted(edges, breaks)
    runs = [_runs(block.rows, breaks) for block in blocks]
    if edges is not None:
        runs = [(edges[starts], edges[stops]) for starts, stops in runs]
    episodes = [_episodes(*own, offsets) for own in runs]
    names = [recordings[0].channels[column] for column in sorted({c for block in blocks for c in block.columns})]
    summaries = _summaries([each.select(names) for each in recordings], episodes)
    describer = Describer(summaries, names, recordings[0].units, recordings[0].rate, whole=len(blocks))
    places = {name: place for place, name in enumerate(names)}
    regimes = []
    for id, block in enumerate(blocks):
        scores = np.abs(describer.levels(id)).tolist()
        own = sorted((places[recordings[0].channels[column]] for column in block.columns), key=lambda c: -scores[c])
        traits = tuple(Trait(names[channel], scores[channel], describer.words(id, channel)) for channel in own)
        regimes.append(Regime(id, traits, episodes[id], incoherence=block.residue))
    return regimes


def _summaries(recordings: Sequence[Rows], episodes: Sequence[Episodes]) -> ChannelSummaries:
    """A label for each regime, and a last one for all the rows."""
    everything = [(index, *span) for index, each in enumerate(recordings) for span in each.stretches]
    runs = [*((each.recordings, each.starts, each.stops) for each in episodes), tuple(np.array(everything).T)]
    owners, starts, stops = map(np.concatenate, zip(*runs, strict=True))
    labels = np.repeat(np.arange(len(runs)), [len(own[0]) for own in runs])
    return summarise_runs(recordings, owners, starts, stops, labels)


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
