"""The bounded sample on which sources are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regimes.drift.features.feature_map import has_rhythm, sample_rhythm
from regimes.drift.features.scale import Scale
from regimes.engine.rows import Rows
from regimes.engine.sampling import sample_rows, spread_rows, take_rows
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

MIN_ROWS = 50
_MAX_ROWS = 1 << 16
_MAX_VALUES = 1 << 22
_STAY = 40


@dataclass(frozen=True, eq=False)
class RowSample:
    """Rows spread over the recordings, one recording after another, less those that hold nothing."""

    recordings: Sequence[Rows]
    rows: Sequence[Ints]
    values: Floats
    scale: Scale
    originals: Sequence[Rows] = ()
    """The user's own values, where `recordings` hold what conditions leave of them."""

    @classmethod
    def of(cls, recordings: Sequence[Rows], originals: Sequence[Rows] = ()) -> Self:
        count = int(np.clip(_MAX_VALUES // len(recordings[0].channels), 4096, _MAX_ROWS))
        rows, parts = [], []
        for recording, picks in zip(recordings, sample_rows(recordings, count), strict=True):
            values = take_rows(recording, picks)
            held = ~np.isnan(values).all(1)
            rows.append(picks[held])
            parts.append(values[held])
        values = np.concatenate(parts, dtype=np.float64)
        if len(values) < MIN_ROWS:
            raise RegimesError(f"Drift needs at least {MIN_ROWS} rows with values, and there are {len(values)}.")
        return cls(recordings, rows, values, Scale.of(values[spread_rows(len(values), 8192)]), originals)

    def as_given(self) -> Self:
        """The same rows with the user's own values, in which sources are described."""
        if not self.originals:
            return self
        values = np.concatenate(list(map(take_rows, self.originals, self.rows)), dtype=np.float64)
        return replace(self, recordings=self.originals, values=values, originals=())

    def levels(self) -> Floats:
        """Channels × rows."""
        return self.scale.apply(self.values)

    def has_memory(self) -> bool:
        """Whether rows depend on earlier ones: on those just before them, or by staying alike for long runs."""
        levels = np.clip(np.nan_to_num(self.levels()), -6, 6)
        runs = levels[:, : len(self.values) // _STAY * _STAY].reshape(len(levels), -1, _STAY)
        stays = runs.mean(2).var(1) > runs.var(2).mean(1)
        return bool(stays.any()) or any(has_rhythm(each, self.scale) for each in self.recordings)

    def rhythms(self, later: int = 0) -> Floats:
        """Views × rows, at the sampled rows or so many rows after each."""
        pairs = zip(self.recordings, self.rows, strict=True)
        return np.hstack(
            [sample_rhythm(each, self.scale, np.minimum(rows + later, each.n_rows - 1)) for each, rows in pairs]
        )

    def steps(self) -> Floats:
        """Each row less the one before it, in the user's units."""
        pairs = zip(self.recordings, self.rows, strict=True)
        return self.values - np.vstack([take_rows(recording, np.maximum(rows - 1, 0)) for recording, rows in pairs])
