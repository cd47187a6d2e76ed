"""θ(t) over a model's own regimes: each regime as a source of the composite source."""

from collections.abc import Sequence

import numpy as np

from regimes.drift.describe import describe
from regimes.drift.drawn import Drawn
from regimes.drift.weights import weights_from_likelihoods
from regimes.recording import Recording
from regimes.results.drift import Drift, Source
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_NOTABLE_SHARE = 0.02


def regime_drift(
    finding: Finding, targets: Sequence[int], recording: Recording, edges: Ints, log_likelihoods: Floats
) -> Drift:
    """`log_likelihoods` is items × the method's own regimes, which `targets` maps to those of `finding`."""
    known = np.isfinite(log_likelihoods.max(1))
    if not known.any():
        raise RegimesError(f"Nothing in {recording.name or 'the recording'} fits a regime, so there are no weights.")
    logs = np.full((len(known), len(finding.regimes)), np.nan)
    for regime in finding.regimes:
        parts = log_likelihoods[known][:, np.equal(targets, regime.id)]
        logs[known, regime.id] = np.logaddexp.reduce(parts, axis=1) - np.log(parts.shape[1])
    weights = weights_from_likelihoods(logs, edges, recording.gaps)

    drawn = Drawn.of([recording])
    at_rows = logs[np.searchsorted(edges, drawn.rows[0], side="right") - 1]
    memberships = np.nan_to_num(np.exp(at_rows - at_rows.max(1, keepdims=True))) * weights.at(drawn.rows[0])
    memberships /= np.maximum(memberships.sum(1, keepdims=True), 1e-300)
    sources = tuple(
        Source(each.id, each.description, each.low, each.median, each.high, each.step, regime.title)
        for each, regime in zip(describe(drawn, memberships.T, rhythm=False), finding.regimes, strict=True)
    )
    strange = float(np.diff(edges)[~known].sum() / recording.n_rows)
    note = f"{strange:.0%} of the rows fit no regime. The weights there rest on the rows around them."
    outline = Outline.of(recording, weights.rows)
    return Drift(finding.method, "regime", outline, sources, weights, notes=(note,) * (strange >= _NOTABLE_SHARE))
