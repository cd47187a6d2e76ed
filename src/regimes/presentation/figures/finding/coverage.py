"""Which regimes cover which part of a span, in a bounded number of pieces however many episodes there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.engine.source import Span
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints

_MOST_EPISODES = 1000
_BINS = 250
_MOST_LAYERS = 6


@dataclass(frozen=True, eq=False)
class Stays:
    """One regime's episodes in one recording."""

    regime: Regime
    starts: Ints
    stops: Ints
    confidences: Floats

    @classmethod
    def of(cls, regime: Regime, recording: int, span: Span | None = None) -> Self:
        """With `span`, only the episodes that reach into it."""
        episodes = regime.episodes
        own = episodes.recordings == recording
        if span is not None:
            own &= (episodes.stops > span.start) & (episodes.starts < span.stop)
        return cls(regime, episodes.starts[own], episodes.stops[own], episodes.confidences[own])

    def rows_before(self, edges: Ints) -> Ints:
        """How many of the regime's rows come before each edge."""
        begun = np.searchsorted(self.starts, edges)
        totals, stops = np.append(0, np.cumsum(self.stops - self.starts)), np.append(0, self.stops)
        return np.asarray(totals[begun] - np.maximum(stops[begun] - edges, 0))


@dataclass(frozen=True, eq=False)
class Coverage:
    stays: list[Stays]
    """Of the regimes that occur in the span."""
    edges: Ints
    shares: Floats
    """Regimes × pieces: the part of each piece's rows that lie in the regime."""
    exact: bool
    """Whether pieces end where episodes do. Otherwise they are even bins."""
    layers: Ints
    """The ribbon's line for each regime. Regimes that overlap get different lines while there are enough."""

    @classmethod
    def of(cls, regimes: Sequence[Regime], recording: int, span: Span, gaps: Ints) -> Self:
        stays = [own for regime in regimes if len((own := Stays.of(regime, recording, span)).starts)]
        exact = sum(len(own.starts) for own in stays) <= _MOST_EPISODES
        cuts = [rows for own in stays for rows in (own.starts, own.stops)] if exact else [np.linspace(*span, _BINS)]
        edges = np.unique(np.clip(np.concatenate([span, gaps, *cuts]), *span).astype(np.int64))
        rows = np.array([np.diff(own.rows_before(edges)) for own in stays]).reshape(len(stays), len(edges) - 1)
        return cls(stays, edges, rows / np.diff(edges), exact, _layers(rows, np.diff(edges)))

    @property
    def n_layers(self) -> int:
        return int(self.layers.max(initial=0)) + 1


def _layers(rows: Ints, lengths: Ints) -> Ints:
    room = np.tile(lengths, (_MOST_LAYERS, 1))
    layers = np.zeros(len(rows), dtype=np.int64)
    for position, own in enumerate(rows):
        fits = (room[:-1] >= own).all(axis=1)
        layers[position] = fits.argmax() if fits.any() else _MOST_LAYERS - 1
        room[layers[position]] -= own
    return layers
