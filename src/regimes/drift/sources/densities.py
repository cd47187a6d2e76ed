"""Fitted sources: each a small Gaussian mixture over the features."""

from dataclasses import dataclass, replace

import numpy as np

from regimes.drift.mixtures.gaussians import Expectation, Gaussians, Points, exponentiate
from regimes.drift.mixtures.mixture import Mixture
from regimes.runtime.arrays import Floats, Ints

# Beside the sources stands a faint, flat background. It takes the rows that no source explains, such as spikes.
_LOG_BACKGROUND_SHARE = np.log(1e-3)
_LOG_BACKGROUND_WIDTH = np.log(24.0)


@dataclass(frozen=True, eq=False)
class Sources:
    gaussians: Gaussians
    owners: Ints
    """The source of each component, rising."""
    shares: Floats
    """Each component's share of its source."""
    shared_shape: bool = False
    """Whether all have one shape, and differ only in place."""

    @classmethod
    def single(cls, gaussians: Gaussians) -> "Sources":
        """A source for each Gaussian."""
        return cls(gaussians, np.arange(len(gaussians)), np.ones(len(gaussians)))

    @classmethod
    def of(cls, mixtures: list[Mixture]) -> "Sources":
        parts = [mixture.gaussians for mixture in mixtures]
        return cls(
            Gaussians(np.concatenate([p.means for p in parts]), np.concatenate([p.covariances for p in parts])),
            np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            np.concatenate([mixture.shares for mixture in mixtures]),
        )

    def __len__(self) -> int:
        return int(self.owners[-1]) + 1

    def mixture(self, source: int) -> Mixture:
        return Mixture(self.shares[self.owners == source], self.gaussians.take(self.owners == source))

    def reordered(self, order: Ints) -> "Sources":
        return replace(Sources.of([self.mixture(source) for source in order]), shared_shape=self.shared_shape)

    @property
    def centres(self) -> Floats:
        """Sources × features."""
        return np.asarray((self.ownership * self.shares) @ self.gaussians.means)

    @property
    def ownership(self) -> Floats:
        """Sources × components: 1 where the component is the source's."""
        return np.equal.outer(np.arange(len(self)), self.owners).astype(np.float32)

    @property
    def n_parameters(self) -> int:
        width = int(self.gaussians.means.shape[1])
        if self.shared_shape:
            return len(self.owners) // len(self) * parameters_per_component(width) - 1 + (len(self) - 1) * width
        return len(self.owners) * parameters_per_component(width) - len(self)

    def likelihoods(self, points: Points) -> tuple[Floats, Floats]:
        """Sources × rows, and the background's, each row on a scale of its own."""
        densities = Expectation(self.gaussians, points).log_densities
        _, background = against_background(densities, points)
        return (self.ownership * self.shares.astype(np.float32)) @ densities, background


def against_background(logs: Floats, points: Points) -> tuple[Floats, Floats]:
    """Replace log densities with densities over each row's largest. Returns its log, and the background's density."""
    background = (_LOG_BACKGROUND_SHARE - _LOG_BACKGROUND_WIDTH * points.n_observed).astype(np.float32)
    tops = exponentiate(logs, background)
    return tops, np.exp(np.maximum(background - tops, -40))


def parameters_per_component(width: int) -> int:
    return 1 + width + width * (width + 1) // 2
