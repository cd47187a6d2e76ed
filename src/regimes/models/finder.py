"""`RegimeFinder`: the default method."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from regimes.finder.choice import fitted_judge
from regimes.finder.fitted import Fitted, all_labelled, episodes_of, fit, segmentations_of
from regimes.finder.rule import Rule
from regimes.finder.states.decoding import LiveLabeller
from regimes.finder.states.labelling import labelled
from regimes.finder.states.weights import mixtures
from regimes.finder.traits import traits_of
from regimes.finder.tried import TriedRule
from regimes.live.tracking import BlockTracker, LastingTracker, Tracker
from regimes.models.base import PredictingModel
from regimes.models.estimator import check_is_fitted
from regimes.models.input_tables import input_rows
from regimes.models.scan_settings import minimum_rows
from regimes.persistence.finder import FinderRecord
from regimes.persistence.findings import ResultRecord
from regimes.recording import Recording
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.results.regime import Regime
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError, check_count
from regimes.settings.finder import FinderSettings

_FEWEST_ROWS = 20
_BLOCKS_TO_SEE = 5
"""An episode of fewer points than this does not pay for its boundaries."""


class RegimeFinder(FinderSettings, PredictingModel):
    """Find the regimes of a recording, their episodes and their channels, with no settings."""

    fitted_: Fitted

    @property
    def max_regimes_(self) -> int:
        """The most regimes that `recut` can give."""
        check_is_fitted(self, "finding_")
        return len(self.fitted_.parts.cuts)

    def recut(self, n_regimes: int | None) -> Self:
        """Cut the fitted model into another number of regimes, without the data. None gives the finder's own choice.

        Names and merges are dropped, since the regimes are others.
        """
        check_is_fitted(self, "finding_")
        finding = _finding(self.fitted_, self.own_finding_.outlines, n_regimes)
        self.n_regimes = n_regimes
        return self._keep(finding)

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """Rows × (regimes, then unassigned), so that label -1 is the last column. An episode's rows share theirs."""
        each, recordings = [], self._matched(X)
        for recording in recordings:
            rule, targets = self._rule
            runs, probabilities = labelled(recording, rule, self.fitted_.shortest)
            probabilities = _summed(probabilities, np.append(targets, targets.max() + 1))
            each.append(np.repeat(self.naming_.summed(probabilities), runs.lengths, axis=0))
        return input_rows(X, recordings).per_row(each)

    def _find(self, recordings: list[Recording]) -> Finding:
        if (n_rows := sum(recording.n_rows for recording in recordings)) < _FEWEST_ROWS:
            raise RegimesError(f"Finding regimes needs at least {_FEWEST_ROWS} rows, and there are {n_rows}.")
        shortest = 1 if self.min_duration is None else minimum_rows(self.min_duration, recordings)
        fitted = fit(recordings, shortest, self.n_regimes or 1, fitted_judge())
        runs = fitted.parts.runs
        outlines = tuple(
            Outline.of(each, runs.starts[runs.recordings == index]) for index, each in enumerate(recordings)
        )
        finding = _finding(fitted, outlines, self.n_regimes)
        self.fitted_ = fitted
        return finding

    def _label(self, recordings: list[Recording]) -> Finding:
        (rule, targets), shortest = self._rule, self.fitted_.shortest
        runs = all_labelled(recordings, rule, shortest).relabelled(targets)
        episodes = {regime.id: episodes_of(runs, regime.id) for regime in self.finding_.regimes}
        segmentations = segmentations_of(runs, self.fitted_.cut(len(episodes))[0], shortest)
        return self.finding_.for_new(recordings, episodes, segmentations)

    def _tracker(self) -> Tracker:
        (rule, targets), shortest = self._rule, self.fitted_.shortest
        tracker = BlockTracker(rule.lens.encoder, rule.lens.block, LiveLabeller(rule, targets))
        return LastingTracker(tracker, rule.lens.block, shortest) if shortest > 1 else tracker

    def _mixtures(self, recording: Recording, edges: Ints) -> Floats:
        rule, targets = self._rule
        return _summed(mixtures(recording, rule, edges), targets)

    @property
    def _fitted_ranges(self) -> Floats:
        return self.fitted_.rule.lens.encoder.ranks.ranges

    def _record(self) -> FinderRecord:
        return FinderRecord.of(ResultRecord.of(self.own_finding_, self.naming_), self.fitted_)

    def _restore(self, record: FinderRecord) -> None:
        self.fitted_ = record.restored()
        self._keep(*record.result.restored())

    @property
    def _finest_block(self) -> int:
        return self.fitted_.rule.lens.block * self.fitted_.rule.lens.step

    @property
    def _rule(self) -> tuple[Rule, Ints]:
        """And the regime of each of its own. Fewer than the finder chose keep all its centres, as their fit did."""
        fitted, count = self.fitted_, len(self.own_finding_.regimes)
        finer = max(count, len(fitted.rule.profiles.rows))
        examples = np.unique(fitted.cut(finer)[1], return_index=True)[1]
        return TriedRule.of(fitted, finer), fitted.cut(count)[1][examples]


def _summed(shares: Floats, targets: Ints) -> Floats:
    """Column `i` is added to column `targets[i]`."""
    return np.asarray(shares @ np.equal.outer(targets, range(targets.max() + 1)))


def _finding(fitted: Fitted, outlines: tuple[Outline, ...], asked: int | None) -> Finding:
    chosen, most = len(fitted.rule.profiles.rows), len(fitted.parts.cuts)
    if asked is not None:
        check_count("n_regimes", asked)
        if asked > most:
            raise RegimesError(
                f"n_regimes is {asked}, but the finder sees {chosen} and can cut them into at most {most}."
            )
    rule, targets = fitted.cut(asked or chosen)
    runs = fitted.parts.runs.relabelled(targets)
    if asked is not None and asked > chosen:
        runs = replace(runs, confidences=runs.confidences * np.append(rule.distinctness(), 1)[runs.labels])
    portraits = fitted.portraits.merged(targets, fitted.parts.profiles.rows)
    traits = traits_of(rule.lens, rule.profiles, portraits, outlines[0])
    regimes = tuple(Regime(id, own, episodes_of(runs, id)) for id, own in enumerate(traits))
    segmentations = zip(segmentations_of(runs, rule, fitted.shortest), fitted.curves, strict=True)
    notes = []
    if asked not in (None, chosen):
        notes.append(f"{asked} regimes were asked for. Left to itself, the finder sees {chosen}.")
    if (seen := _BLOCKS_TO_SEE * rule.lens.block * rule.lens.step) > max(
        fitted.shortest, 1000
    ) and rule.lens.block > 64:
        notes.append(
            f"Episodes of under about {seen:,} rows are not looked for. To see shorter ones, give min_duration."
        )
    return Finding(
        "auto", regimes, outlines, tuple(replace(each, curves=(curve,)) for each, curve in segmentations), tuple(notes)
    )
