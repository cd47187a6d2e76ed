"""The symptoms that keep alarms standing. An alarm ends when the last of its own has gone back to normal."""

import numpy as np

from regimes.alarms.baseline import Baseline
from regimes.alarms.charts import ALARM, CALM_SINCE, EVIDENCE, N_COLUMNS, NEEDED, ON_TOP, PEAK, SIDE, SIGN, SPAN
from regimes.alarms.signs import DURATIONS, Sign
from regimes.runtime.arrays import Bools, Floats

_CALM_ROWS, _MOST_CALM_ROWS = 64.0, 2048.0
"""A symptom is over after about so many normal rows, or after its span if that is longer."""
_FLAPPING, _FORGIVING = 3.0, 16.0
"""Each alarm multiplies the normal rows needed in its channel by the first. One is taken off every so many rows."""
_JUDGING_SPAN = 2
"""The position of the shortest span by which a symptom is judged."""
_SIZED = (Sign.LEVEL, Sign.OFF_CYCLE, Sign.OFF_RELATION, Sign.STEP)


class Symptoms:
    """A row of `table` for each sign that is out, with the columns that `charts` names."""

    def __init__(self, baseline: Baseline) -> None:
        self._signs, self._limits = baseline.signs, baseline.limits
        self.table: Floats = np.zeros((0, N_COLUMNS))
        self.patience = np.zeros((3, len(baseline.channels) + 1))
        """For each channel and the joint signs: the normal rows needed, when that was set, and the last end."""

    def restore(self, table: Floats, alarms: set[int]) -> None:
        """Take on the table of another watcher, whose standing alarms are `alarms`."""
        bounds = {SIGN: len(self._signs), SIDE: 2, SPAN: len(self._limits.spans)}
        if table.ndim != 2 or table.shape[1] != N_COLUMNS or set(table[:, ALARM].tolist()) != alarms:
            raise ValueError("the symptoms are those of other alarms")
        if not all(((table[:, column] >= 0) & (table[:, column] < bound)).all() for column, bound in bounds.items()):
            raise ValueError("a symptom is of no chart")
        self.table = np.array(table, dtype=np.float64, order="C")

    def open(self, now: int, chart: tuple[int, int, int], size: float, before: float, limits: Floats) -> None:
        """The first symptom of the alarm that rings after `now` rows: `chart`'s sign went from `before` to `size`."""
        side, _, sign = chart
        owner = self._signs.owners[sign]
        needed, since, _ = self.patience[:, owner]
        self.patience[:2, owner] = (
            np.clip(_FLAPPING * (needed - (now - since) / _FORGIVING), _CALM_ROWS, _MOST_CALM_ROWS),
            now,
        )
        # On top of a standing trouble, it is over when the sign is back there.
        floor = max(before, 0) if self._is_out(sign, side) and size > before else 0.0
        self._add(now, now, chart, max(size - floor, 0.5 * limits[chart]), floor, limits)

    def join(self, alarm: int, now: int, chart: tuple[int, int, int], departures: Floats, limits: Floats) -> None:
        """Count `chart`'s sign among the symptoms of `alarm`, unless it is a symptom already."""
        side, span, sign = chart
        if not self._is_out(sign, side):
            # A gross trouble takes the long averages out too, but the short ones show soonest when it is over.
            shorter = np.flatnonzero(departures[side, :span, sign] > limits[side, :span, sign])
            span = int(shorter[0]) if len(shorter) else span
            self._add(alarm, now, (side, span, sign), departures[side, span, sign], 0.0, limits)

    def any_over(self) -> bool:
        return bool((self.table[:, EVIDENCE] > self.table[:, NEEDED]).any())

    def close(self) -> list[tuple[int, int | None, float]]:
        """Drop the symptoms that are over. For each: its alarm, that one's end if it was the last, and its peak."""
        table, closed = self.table, []
        for row in np.flatnonzero(table[:, EVIDENCE] > table[:, NEEDED]):
            alarm, end = table[row, [ALARM, CALM_SINCE]]
            self.patience[2, self._signs.owners[int(table[row, SIGN])]] = end
            peak = self.peak(int(alarm))
            table[row, ALARM] = -1
            closed.append((int(alarm), None if (table[:, ALARM] == alarm).any() else int(end), peak))
        self._set(table[table[:, ALARM] >= 0])
        return closed

    def peak(self, alarm: int) -> float:
        """The greatest size that the symptoms of `alarm` have reached, in standard deviations of single rows."""
        own = self.table[self.table[:, ALARM] == alarm]
        signs = own[:, SIGN].astype(np.int64)
        sizes = own[:, PEAK] / self._limits.spreads[0, signs] * np.isin(self._signs.kinds[signs], _SIZED)
        return float(sizes.max(initial=0))

    def channels(self) -> Bools:
        """For each channel, whether it has a symptom; then whether there is any."""
        out = np.zeros(self.patience.shape[1], dtype=bool)
        out[self._signs.owners[self.table[:, SIGN].astype(np.int64)]] = True
        out[-1] = len(self.table) > 0
        return out

    def last_end(self, channel: int) -> int:
        return int(self.patience[2, channel])

    def _is_out(self, sign: int, side: int) -> bool:
        return bool(((self.table[:, SIGN] == sign) & (self.table[:, SIDE] == side)).any())

    def _add(
        self, alarm: int, now: int, chart: tuple[int, int, int], size: float, floor: float, limits: Floats
    ) -> None:
        side, span, sign = chart
        if self._signs.kinds[sign] not in DURATIONS:
            span = min(max(span, _JUDGING_SPAN), len(self._limits.spans) - 1)
        # A trouble is first seen when it looks large by chance, so the line between it and normal lies low.
        calm = (size if floor else min(size, limits[side, span, sign])) / 3
        reach = max(6 * self._limits.spreads[0, sign], 4 * calm)
        needed = max(_CALM_ROWS, self._limits.spans[span], self.patience[0, self._signs.owners[sign]])
        if cycle := self._signs.kinds[sign] == Sign.OFF_CYCLE and self._signs.cycles[self._signs.owners[sign]]:
            # A plant that stands still looks normal all night.
            needed = max(needed, min(cycle.rows, _MOST_CALM_ROWS / 4))
        # A broken relation swings either way.
        two_sided = self._signs.kinds[sign] == Sign.OFF_RELATION
        self._set(
            np.vstack([self.table, [alarm, sign, side, span, floor, calm, reach, needed, 0, now, 0, 0, two_sided]])
        )

    def _set(self, table: Floats) -> None:
        """Only a channel's latest alarm is credited with the peaks there."""
        owners = self._signs.owners[table[:, SIGN].astype(np.int64)]
        latest = np.zeros(self.patience.shape[1])
        np.maximum.at(latest, owners, table[:, ALARM])
        table[:, ON_TOP] = table[:, ALARM] == latest[owners]
        self.table = table
