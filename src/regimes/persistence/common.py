"""The stored types that several kinds of model share: results, scalings and bases."""

from typing import Any

import numpy as np
import polars as pl

from regimes.density.basis import Basis
from regimes.engine.scaling import LinearScaling, RankScaling, Scaling
from regimes.persistence.schema import MAX_ROWS, Stored, require, require_finite, require_shapes, require_within
from regimes.results.finding import Finding
from regimes.results.naming import Naming
from regimes.results.outline import Outline
from regimes.results.regime import Episodes, Regime, Trait
from regimes.results.segmentation import ScoreCurve, Segmentation

_KNOTS = 64


def scaled_width(scaling: Scaling) -> int:
    """How many columns a scaling takes."""
    return len(scaling.knots if isinstance(scaling, RankScaling) else scaling.offset)


def check_regimes(model: Any) -> None:
    """The part of any `PredictingModel` that its base class holds."""
    require(len(model.naming_.targets) == len(model.own_finding_.regimes), "the names are for other regimes")


def _outline(outline: Outline) -> None:
    require(0 < len(outline.channels) == len(set(outline.channels)), "the channels are not distinct")
    require_within("the row count", outline.n_rows, 1, MAX_ROWS)
    require_within("the rate", 1 if outline.rate is None else outline.rate, 1e-16, 1e16)
    require_shapes(outline, gaps=(None,))
    require_within("a gap", outline.gaps, 1, outline.n_rows)
    marks = outline.marks
    require(
        marks.columns in (["row", "source_row"], ["row", "source_row", "time", "seconds"]), "marks has other columns"
    )
    require(marks["row"].dtype == pl.Int64 and marks["row"].last() == outline.n_rows - 1, "marks ends too soon")


def _episodes(episodes: Episodes) -> None:
    require_shapes(episodes, **dict.fromkeys(("starts", "stops", "recordings", "confidences"), (len(episodes),)))
    require((episodes.starts >= 0).all() and (episodes.starts < episodes.stops).all(), "an episode is empty")


def _finding(finding: Finding) -> None:
    require(finding.outlines and len(finding.segmentations) in (0, len(finding.outlines)), "a recording is missing")
    require([regime.id for regime in finding.regimes] == list(range(len(finding.regimes))), "the ids do not count up")
    lengths = np.array([outline.n_rows for outline in finding.outlines])
    for regime in finding.regimes:
        require_within("an episode's recording", regime.episodes.recordings, 0, len(lengths))
        require((regime.episodes.stops <= lengths[regime.episodes.recordings]).all(), "an episode is out of range")
        require(set(regime.channels) <= set(finding.outlines[0].channels), "a regime has an unknown channel")
    for segmentation, length in zip(finding.segmentations, lengths, strict=False):
        require((np.diff(np.r_[0, segmentation.boundaries, length]) > 0).all(), "a boundary is out of place")


def _segmentation(segmentation: Segmentation) -> None:
    require_shapes(segmentation, boundaries=(None,), strengths=(len(segmentation.boundaries),))


def _naming(naming: Naming) -> None:
    require(set(naming.targets) == set(range(len(naming.names))), "the names are for other regimes")


def _rank_scaling(scaling: RankScaling) -> None:
    require_shapes(scaling, knots=(None, _KNOTS), scores=(len(scaling.knots), _KNOTS))
    require_finite(scaling, "scores")


def _linear_scaling(scaling: LinearScaling) -> None:
    require_shapes(scaling, offset=(None,), unit=(len(scaling.offset),))
    require((scaling.unit > 0).all(), "a unit is not positive")


def _basis(basis: Basis) -> None:
    require_shapes(basis, table=(None, None))
    require_finite(basis, "table", "low")
    # The kernel finds its bin in float32, which must tell the last place from the one before it.
    require_within("the size of a basis", [len(basis.table) + 1, basis.table.shape[1]], 2, 1 << 22)
    require_within("the step of a basis", basis.step, 1e-30, 1e30)


TYPES = {
    "outline": Stored(Outline, _outline),
    "episodes": Stored(Episodes, _episodes),
    "trait": Stored(Trait),
    "regime": Stored(Regime),
    "score-curve": Stored(ScoreCurve, lambda curve: require_shapes(curve, rows=(None,), scores=(len(curve.rows),))),
    "segmentation": Stored(Segmentation, _segmentation),
    "finding": Stored(Finding, _finding),
    "naming": Stored(Naming, _naming),
    "rank-scaling": Stored(RankScaling, _rank_scaling),
    "linear-scaling": Stored(LinearScaling, _linear_scaling),
    "basis": Stored(Basis, _basis),
}
