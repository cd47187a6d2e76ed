"""All that is needed to weigh a recording against fitted sources, and the passes that do it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regimes.drift.features.feature_map import Features
from regimes.drift.sources.densities import Sources
from regimes.drift.weights.scoring import fit_weights, score_sums, weight_grid
from regimes.engine.passes import Chunk, block_sums
from regimes.engine.rows import Rows
from regimes.results.drift import Weights
from regimes.runtime.arrays import Floats, Ints

_FEW_PASSES_FROM = 1 << 22


@dataclass(frozen=True, eq=False)
class CompositeSource:
    features: Features
    sources: Sources
    shares: Floats
    """The sources' mean weights where they were fitted."""
    probes: Floats
    """See `probe_likelihoods`."""
    coverage: float
    """The share of the features that the probes' rows had."""
    mixing: Floats
    """See `mixing_covariances`."""

    def weigh(self, recording: Rows) -> tuple[Weights, float]:
        """θ(t), and the share of the rows that no source explains."""
        edges, breaks = weight_grid(recording.n_rows, recording.gaps)
        unexplained = 0.0

        def scorer(pilot: Floats) -> Floats:
            nonlocal unexplained
            sums = block_sums(recording, edges, partial(self._score, edges, pilot), self.features.history)
            unexplained = float(sums[:, 0].sum() / recording.n_rows)
            return sums[:, 1:]

        if len(self.sources) == 1:
            scorer(np.ones((len(edges) - 1, 1)))
        weights = fit_weights(scorer, self.probes, edges, breaks, 3 if recording.n_rows < _FEW_PASSES_FROM else 2)
        doubt = np.einsum("ri,kij,rj->rk", weights.values, self.mixing, weights.values)
        return Weights(weights.rows, weights.values, np.sqrt(np.minimum(weights.errors**2 + doubt, 0.25))), unexplained

    def _score(self, edges: Ints, pilot: Floats, values: Floats, chunk: Chunk) -> Floats:
        points = self.features.points(values, chunk)
        likelihoods, background = self.sources.likelihoods(points)
        strange = background / (likelihoods.max(0) + background)
        blocks = np.searchsorted(edges, chunk.start + chunk.edges[:-1], side="right") - 1
        by_row = np.repeat(pilot[blocks].T.astype(np.float32), np.diff(chunk.edges), axis=1)
        worth = (1 - strange) * points.n_observed / (points.width * self.coverage)
        local = chunk.edges - chunk.edges[0]
        sums = score_sums(likelihoods + background, by_row, worth, local)
        return np.column_stack([np.add.reduceat(strange > 0.5, local[:-1], dtype=np.float64), sums])
