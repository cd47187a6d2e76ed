"""Regimes and their episodes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np

from regimes.runtime.arrays import Bools, Floats, Ints


class Episode(tuple[int, int]):
    """One unbroken stay in a regime: the rows `[start, stop)` of one recording. Unpacks as `start, stop`."""

    recording: int
    """The position of its recording among those given."""
    confidence: float | None
    """From 0 to 1, where the method gives one."""

    def __new__(cls, start: int, stop: int, recording: int = 0, confidence: float | None = None) -> Self:
        episode = super().__new__(cls, (int(start), int(stop)))
        episode.recording, episode.confidence = int(recording), confidence
        return episode

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    @property
    def start(self) -> int:
        return self[0]

    @property
    def stop(self) -> int:
        return self[1]


@dataclass(frozen=True, eq=False, repr=False)
class Episodes(Sequence[Episode]):
    """A sequence of episodes, held as arrays, since a method that takes rows one by one can find a million."""

    starts: Ints
    stops: Ints
    recordings: Ints
    confidences: Floats
    """NaN where the method gives none."""

    @classmethod
    def of(cls, episodes: Iterable[Episode]) -> "Episodes":
        if isinstance(episodes, Episodes):
            return episodes
        listed = list(episodes)
        spans = np.array([(*episode, episode.recording) for episode in listed], dtype=np.int64).reshape(-1, 3)
        confidences = np.array([episode.confidence for episode in listed], dtype=np.float64)
        return cls(spans[:, 0], spans[:, 1], spans[:, 2], confidences)

    def spans_in(self, recording: int) -> tuple[Ints, Ints]:
        """The starts and stops of those in one recording."""
        own = self.recordings == recording
        return self.starts[own], self.stops[own]

    def flags(self, recording: int, stop: int, start: int = 0) -> Bools:
        """Whether each of a recording's rows `[start, stop)` is in one of these episodes, which do not overlap."""
        edges = np.sort(np.concatenate([[start, stop], *self.spans_in(recording)]).clip(start, stop), kind="stable")
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> "Episodes": ...
    def __getitem__(self, index: int | slice) -> "Episode | Episodes":
        if isinstance(index, slice):
            return Episodes(self.starts[index], self.stops[index], self.recordings[index], self.confidences[index])
        return _episode(*(column[index].item() for column in self._columns))

    def __iter__(self) -> Iterator[Episode]:
        return map(_episode, *(column.tolist() for column in self._columns))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        """Episodes × (start, stop)."""
        return np.asarray(np.column_stack([self.starts, self.stops]), dtype=dtype)

    def __eq__(self, other: object) -> bool:
        """Equal to any sequence of the same `(start, stop)` pairs."""
        if isinstance(other, Episodes):
            return np.array_equal(self, other)
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self)) if len(self) <= 50 else f"{repr(tuple(self[:10]))[:-1]}, … {len(self):,} in all)"

    @property
    def _columns(self) -> tuple[Ints, Ints, Ints, Floats]:
        return self.starts, self.stops, self.recordings, self.confidences


def _episode(start: int, stop: int, recording: int, confidence: float) -> Episode:
    return Episode(start, stop, recording, None if math.isnan(confidence) else confidence)


@dataclass(frozen=True)
class Trait:
    """What one channel does in a regime."""

    channel: str
    score: float | None = None
    """How much it marks the regime, on the method's own scale."""
    description: str = ""
    """In plain words and the user's units, without the channel's name: "high, 152 to 171"."""


@dataclass(frozen=True, init=False)
class Regime:
    """A set of episodes, and the channels in which they are alike.

    Attributes
    ----------
    id : int
        The label of its rows. Regimes are numbered from 0 by first appearance.

    Examples
    --------
    >>> regime = Regime(0, (Trait("HR", description="high, 152 to 171"),), [Episode(0, 90), Episode(450, 720)])
    >>> regime.channels, regime.n_rows
    (('HR',), 360)
    """

    id: int
    traits: tuple[Trait, ...]
    """One for each defining channel, the most telling first."""
    episodes: Episodes
    """A sequence of `Episode`s, each of which unpacks as `start, stop`."""
    name: str | None = None
    """What the user has called it."""
    incoherence: float | None = None
    """The bicluster's H, for methods that have one."""

    def __init__(
        self,
        id: int,
        traits: tuple[Trait, ...],
        episodes: Iterable[Episode],
        name: str | None = None,
        incoherence: float | None = None,
    ) -> None:
        vars(self).update(id=id, traits=traits, episodes=Episodes.of(episodes), name=name, incoherence=incoherence)

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the defining channels, the most telling first."""
        return tuple(trait.channel for trait in self.traits)

    @property
    def title(self) -> str:
        """The name, or else "regime" and the id."""
        return self.name or f"regime {self.id}"

    @property
    def n_rows(self) -> int:
        """The rows in all the episodes together."""
        return int((self.episodes.stops - self.episodes.starts).sum())
