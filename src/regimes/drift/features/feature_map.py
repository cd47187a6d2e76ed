"""What the sources are told apart by: the rows' levels, or the rhythm of the rows just before each."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from regimes.density.views import increments, lagged
from regimes.drift.features.rank_test import drifting_features
from regimes.drift.features.scale import Scale
from regimes.drift.mixtures.gaussians import Points
from regimes.engine.passes import Chunk, grid_edges, map_chunks, map_runs
from regimes.engine.rows import Rows
from regimes.engine.sampling import spread_rows
from regimes.engine.source import Span
from regimes.runtime.arrays import Bools, Floats, Ints

LAGS = (1, 4, 16)
RHYTHM_WINDOW = 32
RHYTHM_HISTORY = RHYTHM_WINDOW + max(LAGS)
MAX_LEVEL_FEATURES = 10
MAX_RHYTHM_FEATURES = 5


@dataclass(frozen=True, eq=False)
class FeatureProjection:
    """A few orthonormal combinations of many features."""

    centre: Floats
    unit: Floats
    axes: Floats
    """Combinations × features."""

    @classmethod
    def of(cls, sample: Floats, width: int, drifting: Bools) -> Self:
        """Keep the features that drift, or their principal components, and fill up with those of the others."""
        observed = ~np.isnan(sample)
        counts = np.maximum(observed.sum(1), 1)
        centre = np.nansum(sample, 1, dtype=np.float64) / counts
        offsets = np.where(observed, sample - centre[:, None].astype(np.float32), 0)
        unit = np.sqrt((offsets**2).sum(1, dtype=np.float64) / counts) + 1e-6
        offsets /= unit[:, None]
        axes = np.zeros((0, len(sample)))
        for group in (drifting, ~drifting):
            count = min(width - len(axes), int(group.sum()))
            part = np.zeros((count, len(sample)))
            part[:, group] = np.eye(count) if count == group.sum() else _principal_axes(offsets[group], count)
            axes = np.vstack([axes, part])
        return cls(centre, unit, axes)

    def apply(self, features: Floats) -> Floats:
        """Features × rows in; rows × combinations out. A row with holes is fitted to the features that it has."""
        offsets = (features.T - self.centre) / self.unit
        missing = np.isnan(offsets)
        offsets[missing] = 0
        projected: Floats = offsets @ self.axes.T
        if (rows := np.flatnonzero(missing.any(1))).size:
            width = len(self.axes)
            products = (self.axes[:, None] * self.axes).reshape(width * width, -1)
            seen = (~missing[rows] @ products.T).reshape(-1, width, width)
            fitted = np.linalg.solve(seen + 0.01 * (np.eye(width) - seen), projected[rows, :, None])[:, :, 0]
            projected[rows] = np.where(np.diagonal(seen, axis1=1, axis2=2) > 0.25, fitted, np.nan)
        return projected


@dataclass(frozen=True, eq=False)
class Features:
    """The map from a recording's rows to the points that the sources explain."""

    scale: Scale
    rhythm: bool = False
    projection: FeatureProjection | None = None
    rescale: Scale | None = None

    @classmethod
    def of(cls, scale: Scale, sample: Floats, *, rhythm: bool, width: int | None) -> tuple[Self, Points]:
        """The features, at most `width` of them, and the points of `sample`, which holds views × rows."""
        if not rhythm and (width is None or len(sample) <= width):
            return cls(scale), Points(sample)
        projection = None
        if width is not None and len(sample) > width:
            projection = FeatureProjection.of(sample, width, drifting_features(sample))
        reduced = sample.T if projection is None else projection.apply(sample)
        rescale = Scale.of(reduced)
        return cls(scale, rhythm, projection, rescale), Points(rescale.apply(reduced))

    @property
    def history(self) -> int:
        return RHYTHM_HISTORY if self.rhythm else 0

    @property
    def floor(self) -> Floats:
        return (self.rescale or self.scale).floor

    def points(self, values: Floats, chunk: Chunk) -> Points:
        """The points of a chunk's rows, without its history."""
        views = self.scale.apply(values)
        return self.from_views((rhythm_views(views, chunk.gaps) if self.rhythm else views)[:, chunk.edges[0] :])

    def from_views(self, views: Floats) -> Points:
        if self.rescale is None:
            return Points(views)
        return Points(self.rescale.apply(views.T if self.projection is None else self.projection.apply(views)))


def rhythm_views(scores: Floats, gaps: Ints) -> Floats:
    """Over the window that ends at each row: each channel's mean, then the log of its mean step at each lag."""
    steps = [np.log(_window_means(np.abs(increments(scores, lag, gaps)), gaps) + 1e-3) for lag in LAGS]
    return np.concatenate([_window_means(scores, gaps), *steps])


def sample_rhythm(recording: Rows, scale: Scale, rows: Ints) -> Floats:
    """The rhythm views at `rows`, views × rows."""
    edges = grid_edges([Span(0, recording.n_rows)], 1024)
    picks = map_chunks(recording, edges, partial(_pick_rhythm, scale, rows), RHYTHM_HISTORY, "Sampling rhythms")
    return np.concatenate(list(picks), axis=1)


def has_rhythm(recording: Rows, scale: Scale) -> bool:
    """Whether rows depend on those just before them. Independent rows have steps of one size at every lag."""
    length = min(recording.n_rows, 256)
    starts = spread_rows(recording.n_rows // length, 32) * length
    runs = [np.array([start, start + length]) for start in starts]
    sums, counts = np.sum(list(map_runs(recording, runs, partial(_step_sums, scale), 0, "Sampling rhythms")), axis=0)
    sizes = sums / np.maximum(counts, 1)
    return bool((np.ptp(sizes, axis=0) > (0.05 + 5 / np.sqrt(counts.min(0) + 1)) * sizes.max(0)).any())


def _step_sums(scale: Scale, values: Floats, chunk: Chunk) -> Floats:
    scores = np.clip(scale.apply(values), -4, 4)
    steps = np.abs([scores - lagged(scores, lag, chunk.gaps) for lag in (1, 2, 3, 4, 7, 16)])
    return np.array([np.nansum(steps, 2), (~np.isnan(steps)).sum(2)])


def _pick_rhythm(scale: Scale, rows: Ints, values: Floats, chunk: Chunk) -> Floats:
    inside = rows[slice(*np.searchsorted(rows, chunk.start + chunk.edges[[0, -1]]))]
    return rhythm_views(scale.apply(values), chunk.gaps)[:, inside - chunk.start]


def _window_means(series: Floats, gaps: Ints) -> Floats:
    """NaN where less than a quarter of the window is there. No window reaches across a gap."""
    observed = ~np.isnan(series)
    totals = np.stack([np.where(observed, series, 0), observed], dtype=np.float32)
    span = 1
    while span < RHYTHM_WINDOW:  # doubling adds the same terms in the same order wherever a chunk starts
        earlier = lagged(totals, span, gaps)
        earlier[np.isnan(earlier)] = 0
        totals += earlier
        span *= 2
    return np.asarray(totals[0] / np.where(totals[1] >= RHYTHM_WINDOW / 4, totals[1], np.nan))


def _principal_axes(offsets: Floats, count: int) -> Floats:
    if not count:
        return np.zeros((0, len(offsets)))
    from sklearn.utils.extmath import randomized_svd

    found = randomized_svd(offsets.T, count, random_state=0)[2]
    return np.pad(found, ((0, count - len(found)), (0, 0)))
