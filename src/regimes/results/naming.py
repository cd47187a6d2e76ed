"""The user's names and merges: a map from a method's own regimes to those that every output shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Self, TypeAlias

import numpy as np

from regimes.results.finding import UNASSIGNED, Finding, joined
from regimes.results.regime import Regime, Trait
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, did_you_mean

RegimeKey: TypeAlias = int | str
"""A regime's id, or its name."""

MAX_NAME = 200


@dataclass(frozen=True)
class Naming:
    targets: tuple[int, ...]
    """The user's id for each of the method's own regimes."""
    names: tuple[str | None, ...]
    """For each of the user's ids."""

    @classmethod
    def unchanged(cls, finding: Finding) -> Self:
        return cls(tuple(range(len(finding.regimes))), tuple(regime.name for regime in finding.regimes))

    def id_of(self, key: RegimeKey) -> int:
        if isinstance(key, str) and key.strip() in self.names:
            return self.names.index(key.strip())
        number = int(key) if isinstance(key, str) and key.strip().isdecimal() and len(key) < 19 else key
        if isinstance(number, Integral) and not isinstance(number, bool) and 0 <= int(number) < len(self.names):
            return int(number)
        known = [name or str(id) for id, name in enumerate(self.names)]
        cure = did_you_mean(str(key), known) if known else "The model has none."
        raise RegimesError(f"There is no regime {key!r}. {cure}")

    def renamed(self, names: Mapping[RegimeKey, str | None]) -> Self:
        """None, or an empty name, takes a name away."""
        if not isinstance(names, Mapping):
            raise RegimesError("Give the names by regime, as in {0: 'walking'}.")
        new = list(self.names)
        for key, name in names.items():
            new[self.id_of(key)] = _checked(name)
        for name in filter(None, new):
            if new.count(name) > 1:
                raise RegimesError(f"Two regimes would be named {name!r}. If they are one, merge them.")
        return replace(self, names=tuple(new))

    def merged(self, keys: Sequence[RegimeKey]) -> Self:
        """The union takes the lowest of the ids and the first of the names. Later ids close up."""
        ids = list(dict.fromkeys(map(self.id_of, keys)))
        if len(ids) < 2:
            raise RegimesError("Merging needs two different regimes.")
        union, name = min(ids), next(filter(None, (self.names[id] for id in ids)), None)
        kept = [id for id in range(len(self.names)) if id == union or id not in ids]
        targets = tuple(kept.index(union if target in ids else target) for target in self.targets)
        return type(self)(targets, tuple(name if id == union else self.names[id] for id in kept))

    def applied(self, own: Finding) -> Finding:
        """A finding in the method's own regimes, as the user has them."""
        if self == self.unchanged(own):
            return own
        regimes = []
        for id, name in enumerate(self.names):
            parts = [regime for regime in own.regimes if self.targets[regime.id] == id]
            if len(parts) == 1:
                regimes.append(replace(parts[0], id=id, name=name))
            else:
                episodes = joined(chain(*(part.episodes for part in parts)), [each.gaps for each in own.outlines])
                regimes.append(Regime(id, _shared_traits(parts), episodes, name))
        return replace(own, regimes=tuple(regimes))

    def labels(self, own: Ints) -> Ints:
        return np.array([*self.targets, UNASSIGNED], dtype=np.int32)[own]

    def summed(self, own: Floats) -> Floats:
        """Probabilities, rows × own regimes, as rows × the user's. Any further columns follow unchanged."""
        if len(self.names) == len(self.targets):
            return own
        further = range(len(self.names), len(self.names) + own.shape[1] - len(self.targets))
        return summed_by_target(own, [*self.targets, *further])


def summed_by_target(columns: Floats, targets: Sequence[int] | Ints) -> Floats:
    """A column for each target from 0 to the highest, which is the sum of the `columns` that have that target."""
    return np.asarray(columns @ np.equal.outer(targets, range(max(targets) + 1)).astype(columns.dtype))


def _checked(name: object) -> str | None:
    if name is None:
        return None
    if not isinstance(name, str) or len(name) > MAX_NAME or not " ".join(name.split()).isprintable():
        raise RegimesError(f"A regime's name is up to {MAX_NAME} printable characters, not {repr(name)[:60]}.")
    if name.strip().removeprefix("-").isdecimal():
        raise RegimesError(f"The name {name!r} would be taken for a regime's id. Add a word, as in 'load {name}'.")
    return " ".join(name.split()) or None


def _shared_traits(parts: Sequence[Regime]) -> tuple[Trait, ...]:
    """Every part's channels, those that define all of them first, each with what it does in any part."""
    by_channel: dict[str, list[Trait]] = {}
    for _, trait in sorted(chain(*(enumerate(part.traits) for part in parts)), key=lambda ranked: ranked[0]):
        by_channel.setdefault(trait.channel, []).append(trait)
    traits = []
    for channel, own in sorted(by_channel.items(), key=lambda item: -len(item[1])):
        scores = [trait.score for trait in own if trait.score is not None]
        words = " or ".join(dict.fromkeys(trait.description for trait in own if trait.description))
        partly = " (in part)" if words and len(own) < len(parts) else ""
        traits.append(Trait(channel, float(np.mean(scores)) if scores else None, words + partly))
    return tuple(traits)
