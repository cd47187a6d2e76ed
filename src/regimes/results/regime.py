"""Regimes and their episodes."""

from dataclasses import dataclass
from typing import Any, Self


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


@dataclass(frozen=True)
class Trait:
    """What one channel does in a regime."""

    channel: str
    score: float | None = None
    """How much it marks the regime, on the method's own scale."""
    description: str = ""
    """In plain words and the user's units, without the channel's name: "high, 152 to 171"."""


@dataclass(frozen=True)
class Regime:
    """A set of episodes, and the channels in which they are alike."""

    id: int
    traits: tuple[Trait, ...]
    """One for each defining channel, the most telling first."""
    episodes: tuple[Episode, ...]
    name: str | None = None
    incoherence: float | None = None
    """The bicluster's H, for methods that have one."""

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(trait.channel for trait in self.traits)

    @property
    def title(self) -> str:
        return self.name or f"regime {self.id}"

    @property
    def n_rows(self) -> int:
        return sum(stop - start for start, stop in self.episodes)
