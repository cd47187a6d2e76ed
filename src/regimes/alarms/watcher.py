"""The life of alarms: rows in, alarms raised and ended out, from the past alone and in constant memory."""

from dataclasses import replace

import numpy as np

from regimes.alarms import charts
from regimes.alarms.attribution import gaining_source, source_weights
from regimes.alarms.baseline import Baseline, next_epoch
from regimes.alarms.charts import ChartRules, ChartState
from regimes.alarms.diagnosis import diagnose, mean_departures, trouble_length
from regimes.alarms.pieces import Calendar, piece_rows, pieces
from regimes.alarms.signs import DURATIONS, UNBOUNDED, Sign, SignReader
from regimes.alarms.symptoms import Symptoms
from regimes.drift.composite import CompositeSource
from regimes.engine.rows import Rows
from regimes.engine.source import Span
from regimes.results.drift import Alarm
from regimes.runtime.arrays import Bools, Floats

REACH = charts.COARSE_BLOCKS * charts.BLOCK_ROWS
"""How many rows back an alarm can place the start or the end of a trouble."""
_FAR_WORSE = 4.0
"""While an alarm settles, only a trouble this many times as strong rings."""
_LONGEST_SETTLING = 2048
_QUICK_SPANS = 4
_SPANS_BACK = 16
_IMPLIED = (Sign.SCORE_SIZE, Sign.SCORE_STEP, Sign.SCORE_LONG_STEP, Sign.OFF_RELATION, Sign.STAYED_FOR)
"""Signs that any trouble in their channel moves, and so tell of no second one."""


class Watcher:
    """Follows rows against a baseline. The alarms are the same however the rows are cut into calls."""

    def __init__(self, baseline: Baseline, composite: CompositeSource | None = None, start: int = 0) -> None:
        """`start` is the number of the first row that will be given. `composite` names the alarms' sources."""
        self._baseline, self._composite, self.start = baseline, composite, start
        self._reader = SignReader(baseline.signs)
        self._means = baseline.means.astype(np.float32)
        self._lasting = np.isin(baseline.signs.kinds, DURATIONS)
        self._joint = baseline.signs.kinds < 0
        self._state = ChartState.at_rest(baseline)
        self._symptoms = Symptoms(baseline)
        self._history = composite.features.history if composite else 0
        self._latest_values = np.full((charts.FINE_ROWS + self._history, len(baseline.channels)), np.nan)
        self.n_rows = 0
        self.standing: dict[int, Alarm] = {}
        """The alarms that have not ended, by the count of rows at which each rang."""
        self._last_ring = np.array([-_LONGEST_SETTLING, charts.SETTLING, 1.0])
        """When the last alarm rang, for how many rows it settles, and its strength."""
        self._rules, self._rules_until = self._current_rules(), next_epoch(0)

    def update(self, rows: Floats, *, after_gap: bool = False, stamps: Floats | None = None) -> list[Alarm]:
        """Take rows × channels, in the baseline's order and NaN where missing, and their dates in seconds if known.

        Returns each alarm that they raise, and each that they end, in that order of time. Only the latter has `ended`.
        """
        if after_gap:
            self._reader.forget()
        changes, length = [], piece_rows(len(self._baseline.channels))
        for first in range(0, len(rows), length):
            values = rows[first : first + length]
            if np.isinf(values).any():
                values = np.where(np.isinf(values), np.nan, values)
            changes += self._take(values, None if stamps is None else stamps[first : first + length])
        return changes

    def scan(self, recording: Rows, calendar: Calendar = None) -> list[Alarm]:
        """The alarms of a whole recording from row `start` on, as `update` would raise and end them."""
        selected, span = recording.select(self._baseline.channels), Span(self.start, recording.n_rows)
        alarms = {}
        for piece in pieces(selected, span, calendar, "Watching for trouble") if span.stop > span.start else ():
            for alarm in self.update(piece.values, after_gap=piece.after_gap, stamps=piece.stamps):
                alarms[alarm.certain] = alarm
        for key, alarm in self.standing.items():
            alarms[alarm.certain] = self._with_peak(alarm, self._symptoms.peak(key))
        return list(alarms.values())

    def arrays(self) -> dict[str, np.ndarray]:
        """With `n_rows` and `standing`, all that the watcher remembers. `resume` takes them back."""
        reader = self._reader
        return self._state._asdict() | {
            "memory": reader.memory,
            "latest_cycles": reader.cycles.latest,
            "alignments": reader.cycles.alignments,
            "latest_values": self._latest_values,
            "last_ring": self._last_ring,
            "patience": self._symptoms.patience,
            "symptoms": self._symptoms.table,
        }

    def resume(self, n_rows: int, standing: dict[int, Alarm], arrays: dict[str, np.ndarray]) -> None:
        """Go on where another watcher of the same baseline stopped. Raises `ValueError` if the parts do not fit."""
        self._symptoms.restore(arrays["symptoms"], set(standing))
        for name, own in self.arrays().items():
            if arrays[name].shape != own.shape:
                raise ValueError(f"{name} has another shape")
            own[...] = arrays[name]
        self.n_rows, self.standing = n_rows, dict(standing)
        self._rules, self._rules_until = self._current_rules(), next_epoch(max(n_rows - 1, 0))

    def _take(self, values: Floats, stamps: Floats | None) -> list[Alarm]:
        departures = self._reader.read(values, self.n_rows, stamps)
        departures -= self._means
        changes, done, kept = [], 0, len(self._latest_values)
        while done < len(values):
            if self.n_rows == self._rules_until:
                self._rules, self._rules_until = self._current_rules(), next_epoch(self.n_rows)
                np.maximum(self._state.bars, self._rules.limits, out=self._state.bars)
            ahead = departures[done : done + self._rules_until - self.n_rows]
            taken = charts.advance(ahead, self.n_rows, self._rules, self._state, self._symptoms.table)
            fresh = min(taken, kept)
            done, self.n_rows = done + taken, self.n_rows + taken
            self._latest_values[np.arange(self.n_rows - fresh, self.n_rows) % kept] = values[done - fresh : done]
            changes += self._raised() + self._ended()
        return changes

    def _current_rules(self) -> ChartRules:
        signs, limits = self._baseline.signs, self._baseline.limits
        noisy = np.isin(signs.kinds, (Sign.SCORE, Sign.LEVEL, Sign.OFF_CYCLE, Sign.OFF_RELATION))
        return ChartRules(
            limits.rates,
            charts.intervals_of(limits.spans),
            signs.owners,
            limits.after(self.n_rows),
            np.array(limits.creep, dtype=np.float64, order="C"),
            np.array(limits.by_records, order="C"),
            np.array(limits.margins, dtype=np.float64),
            np.where(noisy, Sign.STEP * signs.n_channels + signs.owners, -1),
            self._means,
        )

    def _raised(self) -> list[Alarm]:
        """Deal with the charts that the latest row took across their bars: a new alarm, or more of a standing one."""
        state, signs = self._state, self._baseline.signs
        departures = np.array([state.averages, -state.averages])
        crossed = departures > state.bars
        if not crossed.any():
            return []
        strengths = departures / self._rules.limits
        raised = []
        if (chart := self._new_trouble(crossed, strengths)) is not None:
            raised.append(self._ring(*chart, strengths))
        # The joint signs follow whatever any channel does, so they keep only their own alarm standing.
        for side, span, sign in zip(*np.nonzero(crossed & ~self._joint), strict=True):
            if not state.standing[signs.owners[sign]]:
                state.standing[signs.owners[sign]], state.rang[signs.owners[sign]] = True, self.n_rows
            self._symptoms.join(max(self.standing), self.n_rows, (side, span, sign), departures, self._rules.limits)
        charts.absorb(state, self._rules, crossed, departures)
        return raised

    def _new_trouble(self, crossed: Bools, strengths: Floats) -> tuple[int, int, int] | None:
        """The side, span and sign of the strongest crossing that no standing alarm accounts for."""
        state, signs, spans = self._state, self._baseline.signs, self._baseline.limits.spans[:, None]
        rang, settling, strength = self._last_ring
        far_worse = (
            crossed & (strengths > _FAR_WORSE * strength) & (spans <= _QUICK_SPANS) & ~self._lasting & ~self._joint
        )
        if self.standing:
            standing = state.standing[signs.owners]
            # A long average goes on rising for some spans after a step.
            rising = charts.SETTLING + 2 * self._rules.intervals[:, None] * (spans > _QUICK_SPANS)
            implied = (self.n_rows - state.rang[signs.owners] < rising) | np.isin(signs.kinds, _IMPLIED)
            crossed = crossed & ~(standing & implied) & ~self._joint & (self.n_rows - rang >= settling)
        candidates = np.flatnonzero(crossed | far_worse)
        for index in candidates[np.argsort(-strengths.flat[candidates], kind="stable")]:
            side, span, sign = map(int, np.unravel_index(index, crossed.shape))
            elsewhere = self._lasting[sign] or not state.standing[signs.owners[sign]]
            if self.standing and elsewhere and not far_worse.flat[index]:
                began = self.n_rows - trouble_length(self._baseline, state, self.n_rows, sign, side, REACH)
                if began < rang + charts.SETTLING:
                    continue
            return side, span, sign
        return None

    def _ring(self, side: int, span: int, sign: int, strengths: Floats) -> Alarm:
        baseline, state, now = self._baseline, self._state, self.n_rows
        rang, settling, _ = self._last_ring
        owner = baseline.signs.owners[sign]
        within = now - max(int(state.rang[owner]), self._symptoms.last_end(owner))
        # What crept in long before is not what took this chart across its bar.
        within = min(within, _SPANS_BACK * (2 + int(baseline.limits.spans[span])))
        length = min(trouble_length(baseline, state, now, sign, side, within), REACH)
        since, before = mean_departures(baseline, state, now, length, now - max(int(rang), 0))
        kind, severity, shares = diagnose(baseline, since, before, length)
        named = tuple((baseline.channels[channel], share) for channel, share in shares)
        source, new = gaining_source(baseline, self._latest_weights(length))
        end = self.start + now
        alarm = Alarm(end - length, end - 1, source, new, named[0][0], None, severity, kind, named, severity)
        # A trouble that spreads from channel to channel rings ever more seldom.
        spreading = state.standing[:-1].sum() > 1 and now - rang < 4 * settling
        quick = strengths[:, baseline.limits.spans <= _QUICK_SPANS][..., np.isin(baseline.signs.kinds, UNBOUNDED)]
        self._last_ring[:] = (
            now,
            min(4 * settling, _LONGEST_SETTLING) if spreading else charts.SETTLING,
            max(quick.max(), 1),
        )
        direction = 1 - 2 * side
        self._symptoms.open(
            now, (side, span, sign), direction * since[sign], direction * before[sign], self._rules.limits
        )
        state.standing[[owner, -1]], state.rang[[owner, -1]] = True, now
        self.standing[now] = alarm
        return alarm

    def _latest_weights(self, length: int) -> Floats:
        rows = np.arange(self.n_rows - min(length, charts.FINE_ROWS) - self._history, self.n_rows)
        return source_weights(self._composite, self._latest_values[rows % len(self._latest_values)], self._history)

    def _ended(self) -> list[Alarm]:
        if not self._symptoms.any_over():
            return []
        ended = []
        for key, calm_since, peak in self._symptoms.close():
            self.standing[key] = self._with_peak(self.standing[key], peak)
            if calm_since is not None:
                ended.append(replace(self.standing.pop(key), ended=self.start + max(calm_since, self.n_rows - REACH)))
        recovered = self._state.standing & ~self._symptoms.channels()
        self._state.standing[recovered] = False
        charts.recover(self._state, self._rules, recovered[self._baseline.signs.owners])
        return ended

    @staticmethod
    def _with_peak(alarm: Alarm, peak: float) -> Alarm:
        return replace(alarm, peak=max(alarm.peak or 0.0, float(f"{peak:.3g}")))
