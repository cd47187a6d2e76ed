"""What a saved `RegimeFinder` holds."""

from typing import Any

import numpy as np

from regimes.finder.features.moments import ViewEncoder
from regimes.finder.fitted import Fitted
from regimes.finder.parts import Parts
from regimes.finder.portraits import QUANTILES, Portraits
from regimes.finder.rule import Lens, Profiles, Rule
from regimes.finder.states.runs import Runs
from regimes.persistence.findings import ResultRecord
from regimes.persistence.records import (
    MAX_ROWS,
    ModelKind,
    Record,
    require,
    require_finite,
    require_shapes,
    require_within,
)
from regimes.persistence.snapshot import SHARED, Stored, from_snapshot, snapshot

_WIDEST_VIEW, _LONGEST_STEP = 1 << 12, 1 << 16


def _encoder(encoder: ViewEncoder) -> None:
    n_channels, dilations = len(encoder.ranks.knots), encoder.dilations
    require_shapes(encoder, dilations=(None,), positions=encoder.ranks.knots.shape, pairs=(None, 2))
    require_shapes(encoder, sizes=(n_channels, len(dilations), 2), copies=(None,), originals=encoder.copies.shape)
    require_finite(encoder, "positions", "sizes")
    require_within("the number of views", len(dilations), 1, 16)
    require_within("a dilation", dilations, 1, _WIDEST_VIEW)
    require((np.diff(dilations) > 0).all() and not (dilations & (dilations - 1)).any(), "the dilations do not double")
    require_within("a channel", np.r_[encoder.pairs.ravel(), encoder.copies, encoder.originals], 0, n_channels)
    require_within("the number of pairs", len(encoder.pairs), 0, 4 * n_channels)


def _lens(lens: Lens) -> None:
    layout = lens.encoder.layout
    require_shapes(lens, weights=layout.sums.shape, steadiness=layout.starts.shape, projection=(None, len(layout.sums)))
    require_shapes(lens, changing=lens.steadiness.shape)
    require_finite(lens, "weights", "steadiness", "projection")
    require_within("the block", lens.block, 1, MAX_ROWS // _LONGEST_STEP)
    require_within("the step", lens.step, 1, _LONGEST_STEP)


def _profiles(profiles: Profiles) -> None:
    require_shapes(profiles, rows=(None,), centres=(len(profiles.rows), None), scatter=(len(profiles.rows), None))
    require_shapes(profiles, wander=profiles.scatter.shape, shared=(len(profiles.rows), None))
    require_finite(profiles, "rows", "centres", "scatter", "wander", "shared")
    require(len(profiles.rows) and (profiles.rows > 0).all(), "a regime has no rows")


def _require_seen_through(lens: Lens, profiles: Profiles) -> None:
    require_shapes(profiles, centres=(None, len(lens.weights)), scatter=(None, len(lens.steadiness)))
    require_shapes(profiles, shared=(None, lens.encoder.n_channels))


def _runs(runs: Runs) -> None:
    require_shapes(runs, **dict.fromkeys(vars(runs), (len(runs.starts),)))
    require(len(runs.starts) and runs.fresh[0] and (runs.lengths > 0).all(), "a run is empty")


def _parts(parts: Parts) -> None:
    count = len(parts.profiles.rows)
    require_shapes(parts, cuts=(count, count))
    require(set(parts.runs.labels.tolist()) - {-1} == set(range(count)), "a part has no run")
    require(all(set(cut) == set(range(k)) for k, cut in enumerate(parts.cuts.tolist(), 1)), "a cut skips a regime")


def _fitted(fitted: Fitted) -> None:
    lens, shape = fitted.rule.lens, (len(fitted.parts.cuts), fitted.rule.lens.encoder.n_channels)
    _require_seen_through(lens, fitted.parts.profiles)
    require(len(fitted.rule.profiles.rows) <= shape[0], "there are more regimes than parts")
    require_shapes(fitted.portraits, quantiles=(*shape, QUANTILES), periods=shape, memories=shape)
    require_within("the shortest episode", fitted.shortest, 1, MAX_ROWS)


TYPES = {
    **SHARED,
    "view-encoder": Stored(ViewEncoder, _encoder),
    "lens": Stored(Lens, _lens),
    "profiles": Stored(Profiles, _profiles),
    "rule": Stored(Rule, lambda rule: _require_seen_through(rule.lens, rule.profiles)),
    "runs": Stored(Runs, _runs),
    "parts": Stored(Parts, _parts),
    "portraits": Stored(Portraits),
    "fitted-finder": Stored(Fitted, _fitted),
}


class FinderRecord(Record):
    result: ResultRecord
    fitted: Any

    @classmethod
    def of(cls, result: ResultRecord, fitted: Any) -> "FinderRecord":
        return cls(result, snapshot(fitted, TYPES))

    def restored(self) -> Fitted:
        fitted: Fitted = from_snapshot(self.fitted, TYPES)
        finding = self.result.finding
        require(fitted.rule.lens.encoder.n_channels == len(self.result.channels), "the rule is for other channels")
        require_within("the number of regimes", len(finding.regimes), 1, len(fitted.parts.cuts) + 1)
        runs, lengths = fitted.parts.runs, [each.n_rows for each in finding.recordings]
        require(len(fitted.curves) == len(lengths), "a recording has no curve")
        require_within("a run's recording", runs.recordings, 0, len(lengths))
        require(np.array_equal(np.bincount(runs.recordings, runs.lengths), lengths), "the runs do not cover the rows")
        return fitted


KIND = ModelKind(FinderRecord, lambda state, _: FinderRecord.of(ResultRecord.from_format_1(state), state.fitted_))
