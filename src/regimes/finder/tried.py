"""The rule for new recordings, which holds a regime that has always come back the same to being so again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regimes.finder.fitted import Fitted
from regimes.finder.rule import Rule
from regimes.runtime.arrays import Floats

_FEWEST_EPISODES = 3
_WANDER_REACH = 8.0
_OWN_CHANNELS = 0.7
_PRIOR_POINTS = 20.0
"""A regime of this many points is allowed the whole recording's scatter besides its own; one of more, less."""


@dataclass(frozen=True, eq=False)
class TriedRule(Rule):
    """`Rule` allows for how episodes might differ. After a few of them, it is known how they do."""

    limits: Floats
    """Regimes × channels and pairs: the radii that the fitted episodes needed; infinite where those were too few."""

    @classmethod
    def of(cls, fitted: Fitted, n_regimes: int) -> Self:
        rule, targets = fitted.cut(n_regimes)
        lens, own, parts = rule.lens, rule.profiles, fitted.parts.profiles
        whole = own.merged(np.zeros(n_regimes, dtype=np.int64), lens).scatter
        doubt = _PRIOR_POINTS * lens.block * lens.step / own.rows[:, None]
        # The farthest of many channels lies farther out than that of few.
        limits = (1 + np.log(whole.size) / 5) * own.scatter + _WANDER_REACH * own.wander + doubt * whole + 1e-3
        # A bicluster has only its own channels to know a stranger by, so the noise of the others is not allowed for.
        limits[:, : lens.encoder.n_channels][own.shared > 0] *= _OWN_CHANNELS
        # An odd episode hardly shows in the averages, but it is a part of its own, and must stay inside.
        np.maximum.at(limits, targets, parts.scatter + lens.distances(parts.centres - own.centres[targets]))
        labels = fitted.parts.runs.relabelled(targets).labels
        limits[np.bincount(labels[labels >= 0]) < _FEWEST_EPISODES] = np.inf
        return cls(lens, own, limits / lens.steadiness**2)

    @cached_property
    def radii(self) -> Floats:
        return np.asarray(np.minimum(self.limits, Rule(self.lens, self.profiles).radii), dtype=np.float32)
