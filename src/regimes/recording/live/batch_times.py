"""The times of rows that arrive in batches."""

import polars as pl

from regimes.recording.time.time_spec import TimeSpec, read_time

_ANCHOR_ROWS = 20


class BatchTimes:
    """Reads the times of one batch of rows after another as it would those of all."""

    def __init__(self, spec: TimeSpec | None) -> None:
        self.spec = spec
        self._anchor: tuple[pl.DataFrame, pl.Series] | None = None

    def times(self, frame: pl.DataFrame) -> pl.Series | None:
        """A row without a readable time gets that of the row before it."""
        if self.spec is None:
            return None
        cells = frame[list(self.spec.columns)]
        if (
            cells.width == 1
            and cells.dtypes[0] == pl.Datetime
            and not (self.spec.timezone or cells.null_count().item())
        ):
            self._anchor = cells.tail(1), cells.to_series().tail(1)
            return cells.to_series()
        earlier = None
        if self._anchor is not None:
            # The last good rows lead the batch: they show the stamps' form, and carry a time of day past midnight.
            cells, earlier = pl.concat([self._anchor[0], cells], how="vertical_relaxed"), self._anchor[1]
        times = read_time(cells, self.spec)
        if earlier is not None and times.dtype.is_float() != earlier.dtype.is_float():
            return earlier.new_from_index(len(earlier) - 1, len(frame))
        if not times.count():
            return None
        if earlier is not None and times.dtype.is_float() and times[0] is not None:
            times += earlier[0] - times[0]
        good = times.is_not_null().arg_true().tail(_ANCHOR_ROWS)
        self._anchor = cells[good], times.gather(good)
        return times.fill_null(strategy="forward").fill_null(strategy="backward").tail(len(frame))
