"""What the alarm knows of a reference period: some signs of change, and how much each wandered there."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimes.density.views import increments
from regimes.drift.composite import CompositeSource
from regimes.drift.features.feature_map import MAX_LEVEL_FEATURES, Features
from regimes.drift.features.scale import Scale
from regimes.drift.mixtures.mixture import Mixture, from_k_means
from regimes.drift.sources.shapes import grown
from regimes.engine.passes import Chunk, map_chunks
from regimes.engine.rows import Rows
from regimes.engine.sampling import spread_rows, take_rows
from regimes.engine.scaling import RankScaling
from regimes.engine.source import Span
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

MIN_REFERENCE = 100
SPANS = (8, 32, 128)
"""The lengths of the exponential averages, in blocks."""
_LAGS = (1, 4)
VIEWS = 2 + len(_LAGS)
_MAX_CELLS = 6
_NOVEL_SHARE = 0.02
_LEAST_ROOM = 1e-3
_CLUMPED = 1.5
_RUN_BLOCKS, _MAX_RUNS = 512, 16


@dataclass(frozen=True, eq=False)
class Signs:
    """Bounded features of a row, learnt from the reference alone, whose means move when the distribution does.

    For each channel its normal score, that score's size, and the sizes of its steps; then the memberships in the
    reference's clusters; then whether the row is less likely than nearly all of the reference.
    """

    scaling: RankScaling
    features: Features
    cells: Mixture
    novel_below: float

    @classmethod
    def of(cls, sample: Floats) -> Self:
        scale = Scale.of(sample)
        features, points = Features.of(scale, scale.apply(sample), rhythm=False, width=MAX_LEVEL_FEATURES)
        cells, ones = from_k_means(points, 1, features.floor, seed=0), np.ones(points.n_rows, dtype=np.float32)
        while len(cells) < _MAX_CELLS and (larger := grown(cells, points, features.floor, ones)):
            cells = larger
        logs = cells.explain(points)[1][points.n_observed == points.width]
        # Rows that were fitted look likelier than new ones, which matters unless they far outnumber the parameters.
        enough = len(logs) >= 10 * len(cells) * points.width**2 and len(logs) >= MIN_REFERENCE
        return cls(RankScaling.of(sample), features, cells, float(np.quantile(logs, _NOVEL_SHARE)) if enough else -1e30)

    def at(self, values: Floats, chunk: Chunk) -> Floats:
        """Signs × rows, without the chunk's history; NaN where they cannot be told."""
        scores = self.scaling.apply(values)
        views = np.vstack([scores, np.abs(scores), *(np.abs(increments(scores, lag, chunk.gaps)) for lag in _LAGS)])
        points = self.features.points(values, chunk)
        memberships, logs = self.cells.explain(points)
        joint = np.vstack([memberships, logs < self.novel_below])
        joint[:-1, points.n_observed == 0] = np.nan
        joint[-1, points.n_observed < points.width] = np.nan
        return np.vstack([views[:, chunk.edges[0] :], joint])


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns rows into what the alarm takes in. The sources only name a drift, and have no part in raising it."""

    signs: Signs
    scheme: CompositeSource | None

    @property
    def history(self) -> int:
        return max(*_LAGS, self.scheme.features.history if self.scheme else 0)

    def __call__(self, values: Floats, chunk: Chunk) -> tuple[Floats, Floats, Floats]:
        """For each block: the signs' sums, their counts, and the sources' weights followed by the unexplained share."""
        starts = chunk.edges[:-1] - chunk.edges[0]
        signs = self.signs.at(values, chunk)
        observed = ~np.isnan(signs)
        signs[~observed] = 0
        sums, counts = (np.add.reduceat(part, starts, axis=1, dtype=np.float64).T for part in (signs, observed))
        if self.scheme is None:
            return sums, counts, np.zeros((len(starts), 1))
        points = self.scheme.features.points(values, chunk)
        likelihoods, background = self.scheme.sources.likelihoods(points)
        shares = np.vstack([likelihoods, background]) * (points.n_observed > 0) / (likelihoods.sum(0) + background)
        met = np.add.reduceat(shares, starts, axis=1, dtype=np.float64).T
        probes = self.scheme.probes / self.scheme.probes.shape[1]
        met[:, :-1] = met[:, :-1] @ np.linalg.pinv(probes.T @ probes * probes.shape[1] / len(probes))
        return sums, counts, met


@dataclass(frozen=True, eq=False)
class Baseline:
    channels: tuple[str, ...]
    reader: Reader
    block: int
    """Rows in a block. The alarm decides at the end of each."""
    means: Floats
    counts: Floats
    """Each sign's mean number of values in a block."""
    spreads: Floats
    """Spans × signs: how far each exponential average strays from the mean. Infinite where it is not watched."""
    rooms: Floats
    """How far each sign's mean lies above its least value, and below its greatest."""
    power: float
    """See `unskewed`."""
    freedom: float
    """The degrees of freedom of the spreads."""
    weights: Floats
    """The sources' weights in the reference, then the unexplained share."""
    weight_errors: Floats
    false_alarm: float

    @classmethod
    def of(
        cls, recording: Rows, reference: Span, scheme: CompositeSource | None = None, false_alarm: float = 0.05
    ) -> Self:
        """Learn from the rows of `reference`. `false_alarm` is the chance of any alarm while nothing changes."""
        n_rows = reference.stop - reference.start
        sample = take_rows(recording, reference.start + spread_rows(n_rows, 8192))
        sample = sample[~np.isnan(sample).all(1)]
        if len(sample) < MIN_REFERENCE:
            raise RegimesError(
                f"The reference needs at least {MIN_REFERENCE} rows with values, and has {len(sample)}. Lengthen it."
            )
        reader, block = Reader(Signs.of(sample), scheme), int(np.clip(n_rows // 640, 1, 32))
        parts = [
            part
            for edges in _runs(reference, block)
            for part in map_chunks(recording, edges, reader, reader.history, "Learning the reference")
        ]
        sums, counts, met = (np.concatenate(column) for column in zip(*parts, strict=True))
        means, typical = sums.sum(0) / np.maximum(counts.sum(0), 1), np.maximum(counts.mean(0), 1e-9)
        seen = reader.signs.at(sample, Chunk(0, np.array([0, len(sample)]), np.zeros(0, dtype=np.int64)))
        rooms = np.fmax([means - np.fmin.reduce(seen, 1), np.fmax.reduce(seen, 1) - means], _LEAST_ROOM)
        series = departures(sums, counts, means, typical)
        power = _power(series[:, : len(recording.channels)], block)
        spreads = _spreads(series, counts.sum(0), rooms, power)
        batches = np.array([batch.sum(0) for batch in np.array_split(met, 16)]) * 16 / max(met.sum(), 1)
        return cls(
            recording.channels,
            reader,
            block,
            means,
            typical,
            spreads,
            rooms,
            power,
            len(sums) / SPANS[0],
            batches.mean(0),
            batches.std(0) / 4,
            false_alarm,
        )


def departures(sums: Floats, counts: Floats, means: Floats, typical: Floats) -> Floats:
    """How far each block's signs lie from their means, scaled so that no number of values makes that noisier."""
    return np.asarray((sums - counts * means) / np.sqrt(np.maximum(counts, typical) * typical))


def averaged(series: Floats, span: int, last: Floats) -> Floats:
    """The exponential average of `series` (blocks × signs) that goes on from `last`, as noisy as a mean of `span`."""
    from scipy.signal import lfilter  # slow to import, and needed only with a reference

    rate = 2 / (span + 1)
    return np.asarray(lfilter([rate], [1, rate - 1], series, axis=0, zi=(1 - rate) * last[None])[0])


def unskewed(averages: Floats, rooms: Floats, power: float) -> Floats:
    """The sizes of departures, on a scale where they are nearly Gaussian.

    A sign that lies near one end of its range, such as a rare flag, strays far toward the other. A power of its
    distance from the end that it leaves allows for that.
    """
    room = np.where(averages > 0, rooms[0], rooms[1])
    return np.asarray(room / power * ((1 + np.abs(averages) / room) ** power - 1))


def _power(scores: Floats, block: int) -> float:
    """2/3 takes the skew out of a count of independent rows, and 1/4 out of a sum of clumps, which is like a gamma."""
    rows_worth_one = SPANS[0] * block * (averaged(scores, SPANS[0], np.zeros(scores.shape[1])) ** 2).mean(0).max()
    return 1 / 4 + (2 / 3 - 1 / 4) * _CLUMPED / max(float(rows_worth_one), _CLUMPED)


def _runs(reference: Span, block: int) -> list[Ints]:
    """The block edges of the whole reference or, where it is very long, of runs spread over it."""
    n_blocks = (reference.stop - reference.start) // block
    if n_blocks <= _RUN_BLOCKS * _MAX_RUNS:
        return [reference.start + block * np.arange(n_blocks + 1)]
    firsts = np.linspace(0, n_blocks - _RUN_BLOCKS, _MAX_RUNS).astype(np.int64)
    return [reference.start + block * (first + np.arange(_RUN_BLOCKS + 1)) for first in firsts]


def _spreads(series: Floats, n_values: Floats, rooms: Floats, power: float) -> Floats:
    n_blocks = len(series)
    long_run = np.zeros(series.shape[1])
    spreads = np.full((len(SPANS), series.shape[1]), np.inf)
    for index, span in enumerate(SPANS):
        if 3 * span > n_blocks:
            break
        # The average starts at rest, and about a mean taken from the same blocks: both hide some of its variance.
        averages = averaged(series, span, np.zeros(series.shape[1]))
        seen = (averages**2).mean(0) / (1 - 1.25 * span / n_blocks)
        long_run = np.maximum(long_run, span * seen)
        # A sign that never moved may yet move once in as many values.
        spreads[index] = np.sqrt(np.maximum(long_run, n_blocks / (n_values + 1) ** 2) * (1 / span + 1 / n_blocks))
        if index == 0:
            # Rare clumps make a tail that the variance does not show, so the farthest stray must look ordinary too.
            farthest = unskewed(averages, rooms, power).max(0)
            spreads[0] = np.maximum(spreads[0], farthest / np.sqrt(2 * np.log(n_blocks / span)))
    return np.where(n_values >= MIN_REFERENCE / 4, spreads, np.inf)
