"""What `DriftModel` finds in one recording: sources, their weights θ(t), and alarms."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from regimes.results.outline import Outline
from regimes.runtime.arrays import Floats, Ints

_CLEAR_LEAD = 0.1


@dataclass(frozen=True, eq=False)
class Weights:
    """θ(t) at a bounded number of rows. Between them it is linear, and beyond them constant."""

    rows: Ints
    values: Floats
    """One row for each of `rows`, one column for each source."""
    errors: Floats
    """Standard errors, shaped like `values`."""

    def at(self, rows: Ints) -> Floats:
        return self._interpolated(self.values, rows)

    def bands_at(self, rows: Ints, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of pointwise confidence bands."""
        centre = self.at(rows)
        reach = NormalDist().inv_cdf((1 + level) / 2) * self._interpolated(self.errors, rows)
        return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)

    def _interpolated(self, table: Floats, rows: Ints) -> Floats:
        result = np.empty((len(rows), table.shape[1]))
        for source, column in enumerate(table.T):
            result[:, source] = np.interp(rows, self.rows, column)
        return result


@dataclass(frozen=True, eq=False)
class Source:
    """One component of the composite source. The arrays hold a value for each channel, in the user's units."""

    id: int
    description: str
    """In plain words: the channels that set it apart."""
    low: Floats
    """The 10th percentile."""
    median: Floats
    high: Floats
    """The 90th percentile."""
    step: Floats
    """The typical size of the change from one row to the next; NaN unless the sources were told by rhythm."""
    name: str | None = None
    """Where the source is a model's regime, that regime's title."""

    @property
    def title(self) -> str:
        return self.name or f"source {self.id}"


@dataclass(frozen=True)
class Alarm:
    """One trouble: the recording has left its normal behaviour in a new way, or much further than before.

    Attributes
    ----------
    began : int
        The likeliest first row of the trouble, as judged at `certain`.
    certain : int
        The row at which the alarm was raised. No later row had a part in raising it.
    source : int or None
        The source that gained most, or None where no source accounts for the change.
    new : bool
        Whether the change is toward something that the reference period did not hold.
    channel : str
        The channel with the largest share of the change.
    ended : int or None
        The first row at which the trouble was over; None if it still stands at the last row.
    severity : float or None
        The size of the trouble from `began` to `certain`, in standard deviations of normal behaviour. None only in
        alarms that a model file of format 1 holds.
    kind : str
        What the channel does, in plain words that follow its name, such as "too high" or "stuck".
    channels : tuple of (str, float)
        The channels that changed, each with its share of the change, largest first.
    peak : float or None
        The greatest size that the trouble reached before it ended, in the units of `severity`.

    Examples
    --------
    >>> alarm = Alarm(500, 512, None, True, "flow", 640, 3.2, "too low", (("flow", 0.8), ("speed", 0.2)))
    >>> alarm.title
    'flow too low'
    """

    began: int
    certain: int
    source: int | None
    new: bool
    channel: str
    ended: int | None = None
    severity: float | None = None
    kind: str = "changed"
    channels: tuple[tuple[str, float], ...] = ()
    peak: float | None = None

    @property
    def title(self) -> str:
        return f"{self.channel} {self.kind}"


class SourceChange(NamedTuple):
    """From `row` on, another source has the greatest weight."""

    row: int
    before: int
    after: int


@dataclass(frozen=True, eq=False)
class Trial:
    """One step of the paper's search: eq. 6 with some number of clusters, and the stopping rule's verdict."""

    weights: Weights
    spreads: Floats
    """Clusters × clusters: the standard deviation over time of θᵢ / (θᵢ + θⱼ). The diagonal is NaN."""
    stopped: bool

    @property
    def n_sources(self) -> int:
        return len(self.spreads)


@dataclass(frozen=True, eq=False)
class Drift:
    """Every table, figure and export of a drift analysis is made from this."""

    method: str
    """As `--method` spells it."""
    features: str
    """What tells the sources apart: "level" or "rhythm"."""
    outline: Outline
    """Its marks cover `weights.rows`, the reference's ends and the alarms' rows."""
    sources: tuple[Source, ...]
    """Numbered by when their weight lies, earliest first. Empty when the paper's search fails."""
    weights: Weights
    reference: tuple[int, int] | None = None
    """The rows of the reference period, if it lies in this recording."""
    alarms: tuple[Alarm, ...] = ()
    watched: bool = False
    """Whether there was a reference to raise alarms against."""
    trials: tuple[Trial, ...] = ()
    """From the paper's methods."""
    notes: tuple[str, ...] = ()

    @property
    def shares(self) -> Floats:
        """Each source's mean weight."""
        rows = np.linspace(0, self.outline.n_rows - 1, 8 * len(self.weights.rows)).astype(np.int64)
        return np.asarray(self.weights.at(rows).mean(0))

    @property
    def changes(self) -> tuple[SourceChange, ...]:
        """Where the lead passes from one source to another. A lead counts once it has become clear."""
        rows, values = self.weights.rows, self.weights.values
        if values.shape[1] < 2:
            return ()
        changes, leader, held = [], int(values[0].argmax()), 0
        for knot, weights in enumerate(values):
            if weights.max() == weights[leader]:
                held = knot
            elif weights.max() > weights[leader] + _CLEAR_LEAD:
                changes.append(SourceChange(int(rows[held + 1]), leader, int(weights.argmax())))
                leader, held = changes[-1].after, knot
        return tuple(changes)


def ratio_spreads(weights: Floats) -> Floats:
    """For each pair of columns, the standard deviation of θᵢ / (θᵢ + θⱼ) over the rows, weighted by θᵢ + θⱼ."""
    spreads = np.full((weights.shape[1],) * 2, np.nan)
    for i, j in zip(*np.triu_indices(weights.shape[1], 1), strict=True):
        both = weights[:, i] + weights[:, j] + 1e-12
        departures = weights[:, i] / both - weights[:, i].sum() / both.sum()
        spreads[i, j] = spreads[j, i] = np.sqrt(np.average(departures**2, weights=both))
    return spreads
