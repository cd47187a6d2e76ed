"""θ(t) over a model's own regimes: each regime as a source of the composite source."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimes.drift.features.sample import RowSample
from regimes.drift.sources.descriptions import describe
from regimes.drift.weights.scoring import weight_grid
from regimes.drift.weights.smoothing import Observations, contrasts, smooth
from regimes.engine.passes import grid_edges
from regimes.engine.source import Span
from regimes.recording import Recording
from regimes.results.drift import Drift, Source, Weights
from regimes.results.finding import Finding
from regimes.results.naming import summed_by_target
from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_NOTABLE_SHARE = 0.02
_BLOCKS_AN_EPISODE, _FEWEST_BLOCKS, _MOST_BLOCKS = 12, 64, 1 << 14
_LEAST_VARIANCE = 1e-4


def regime_drift(
    finding: Finding, targets: Sequence[int], recording: Recording, finest: int, mixtures: Callable[[Ints], Floats]
) -> Drift:
    """`mixtures(edges)` is blocks × the method's own regimes, which `targets` maps to those of `finding`.

    Blocks have at least `finest` rows, and are a fraction of the fitted episodes: a stay as long as those shows as a
    step, and much faster switching as a mixture.
    """
    usual = np.median(np.concatenate([regime.episodes.stops - regime.episodes.starts for regime in finding.regimes]))
    n_rows, breaks = recording.n_rows, weight_grid(recording.n_rows, recording.gaps)[1]
    block = max(min(int(usual) // _BLOCKS_AN_EPISODE, n_rows // _FEWEST_BLOCKS), -(-n_rows // _MOST_BLOCKS), finest)
    edges = grid_edges([Span(*span) for span in pairwise([0, *breaks.tolist(), n_rows])], block)
    shares = summed_by_target(mixtures(edges), targets)
    known = ~np.isnan(shares[:, 0])
    if not known.any():
        raise RegimesError(f"Nothing in {recording.name or 'the recording'} fits a regime, so there are no weights.")
    weights = _smoothed(shares, edges, breaks)

    sampled = RowSample.of([recording])
    # A regime is described where it is purest.
    memberships = np.nan_to_num(shares)[np.searchsorted(edges, sampled.rows[0], side="right") - 1] ** 4
    sources = tuple(
        Source(each.id, each.description, each.low, each.median, each.high, each.step, regime.title)
        for each, regime in zip(describe(sampled, memberships.T, rhythm=False), finding.regimes, strict=True)
    )
    strange = float(np.diff(edges)[~known].sum() / n_rows)
    note = f"{strange:.0%} of the rows fit no regime. The weights there rest on the rows around them."
    outline = Outline.of(recording, weights.rows)
    return Drift(finding.method, "regime", outline, sources, weights, notes=(note,) * (strange >= _NOTABLE_SHARE))


def _smoothed(shares: Floats, edges: Ints, breaks: Ints) -> Weights:
    """`shares` is blocks × regimes, NaN where unknown. θ may jump at `breaks`."""
    known, count = ~np.isnan(shares[:, 0]), shares.shape[1]
    rows = np.unique(np.concatenate([(edges[:-1] + edges[1:] - 1) // 2, breaks - 1, breaks]))
    blocks = np.searchsorted(edges, rows, side="right") - 1
    if count == 1 or known.sum() < 4:
        values = np.column_stack([np.interp(blocks, np.flatnonzero(known), each) for each in shares[known].T])
        return Weights(rows, values, np.full(values.shape, 0.5 * (count > 1)))
    # Steps are the few large changes from block to block, and the rest is noise.
    changes = (np.diff(shares[known], axis=0) ** 2).sum(1) / 2
    precisions = np.zeros(len(shares))
    # Not SciPy's percentile_filter, which in 1.15 overruns its memory on a series shorter than half the window.
    around = sliding_window_view(np.pad(np.append(changes, changes[-1]), 18, "symmetric"), 37)
    precisions[known] = 1 / (np.quantile(around, 0.65, axis=1, method="higher") + _LEAST_VARIANCE)
    pulls = precisions[:, None] * (np.nan_to_num(shares) @ contrasts(count))
    broken = np.isin(edges[1:-1], breaks)
    found = smooth(Observations(precisions[:, None, None] * np.eye(count - 1), pulls), ~(broken[:-1] | broken[1:]))
    values = np.clip(found.values, 0, 1)
    values /= values.sum(1, keepdims=True)
    return Weights(rows, values[blocks], np.sqrt(np.clip(found.variances, 0, 0.25))[blocks])
