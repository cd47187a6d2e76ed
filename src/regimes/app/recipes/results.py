"""Running recipes. Everything that the page shows or offers comes from here, and is kept for a while."""

import secrets
from collections import OrderedDict
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import Any

import polars as pl

from regimes.app.methods import METHODS
from regimes.app.recipes.data import Data
from regimes.app.recipes.recipe import Analysis, DataRecipe, Edit
from regimes.models.biclusts import given_segmentations
from regimes.models.loading import load
from regimes.presentation.breakdowns.set_aside import set_aside_table
from regimes.recording import Recording
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.segmentation import Segmentation

_DATA_KEPT = 6


@dataclass(frozen=True, eq=False)
class AnalysisResult:
    """An analysis of the data: of all its files under Regimes, and of one under Segment and Drift."""

    data: Data
    analysis: Analysis
    index: int | None
    """Which recording, if it is about one."""
    model: Any
    """None where nothing was fitted or loaded."""
    outcome: Finding | Drift
    unedited: "AnalysisResult | None" = None
    """The result before any names and merges, if there are some."""

    @cached_property
    def token(self) -> str:
        """Tells it from all others, so that a form that is about another can be ignored."""
        return secrets.token_hex(6)

    @property
    def finding(self) -> Finding:
        assert isinstance(self.outcome, Finding)
        return self.outcome

    @property
    def drift(self) -> Drift:
        assert isinstance(self.outcome, Drift)
        return self.outcome

    @property
    def segmentation(self) -> Segmentation:
        """Under Segment, that of the recording which the result is about."""
        assert self.index is not None
        return self.finding.segmentations[self.data.in_same_file(self.index).index(self.index)]

    @property
    def recordings(self) -> list[Recording]:
        if self.index is not None:
            return [self.data.alone(self.index)]
        if self.analysis.saved_model:
            return [each.select(self.finding.outlines[0].channels) for each in self.data.recordings]
        return self.data.study

    @cached_property
    def against_set_aside(self) -> pl.DataFrame:
        return set_aside_table(self.finding, self.recordings)

    @property
    def most_regimes(self) -> int:
        """Where the slider ends; 0 if there is none, as with examples, which settle the regimes themselves."""
        return 0 if self.analysis.saved_model or self.analysis.examples else getattr(self.model, "max_regimes_", 0)


@dataclass
class _Kept:
    data: Data
    results: dict[str, AnalysisResult] = field(default_factory=dict)


class Results:
    """Runs recipes, on any thread, reusing what earlier ones made. A model is copied before it is changed."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, _Kept] = OrderedDict()
        self._lock = Lock()

    def known_data(self, recipe: DataRecipe) -> Data | None:
        with self._lock:
            if (key := repr(recipe)) not in self._kept:
                return None
            self._kept.move_to_end(key)
            return self._kept[key].data

    def known(self, recipe: DataRecipe, analysis: Analysis, index: int) -> AnalysisResult | None:
        kept = self._kept.get(repr(recipe))
        return kept.results.get(_key(analysis, kept.data.part(index).index)) if kept else None

    def data(self, recipe: DataRecipe) -> Data:
        if data := self.known_data(recipe):
            return data
        data = (
            self.data(replace(recipe, steps=recipe.steps[:-1])).after_step(recipe)
            if recipe.steps
            else Data.read(recipe)
        )
        with self._lock:
            data = self._kept.setdefault(repr(recipe), _Kept(data)).data
            if len(self._kept) > _DATA_KEPT:
                self._kept.popitem(last=False)
        return data

    def run(self, recipe: DataRecipe, analysis: Analysis, index: int = 0) -> AnalysisResult:
        """`index` is the recording on view."""
        if result := self.known(recipe, analysis, index):
            return result
        data = self.data(recipe)
        index = data.part(index).index
        unedited = self.run(recipe, replace(analysis, edits=())) if analysis.edits else None
        about = None if analysis.kind == "find" else index
        result = AnalysisResult(data, analysis, about, *self._made(data, analysis, index), unedited)
        return self._kept.get(repr(recipe), _Kept(data)).results.setdefault(_key(analysis, index), result)

    def _made(self, data: Data, analysis: Analysis, index: int) -> tuple[Any, Finding | Drift]:
        """The model and what it found."""
        recording, together = data.alone(index), data.in_same_file(index)
        if analysis.edits:
            before = self.run(data.recipe, replace(analysis, edits=analysis.edits[:-1]), index)
            model = _edited(copy(before.model), analysis.edits[-1])
            return model, model.apply(data.recordings) if analysis.saved_model else model.finding_
        if analysis.saved_model:
            assert analysis.saved_model.path is not None
            model = load(analysis.saved_model.path)
            return model, model.apply(data.recordings if analysis.kind == "find" else recording)
        if analysis.gives_boundaries:
            segmentations = given_segmentations(analysis.settings["boundaries"], [recording])
            return None, Finding.of("given", (), [recording], segmentations)
        if analysis.method == "auto" and (shortcut := self._without_a_fit(data, analysis)):
            return shortcut
        model = METHODS[analysis.kind][analysis.method].make().set_params(**analysis.settings)
        if analysis.kind == "find":
            examples = analysis.examples_table if analysis.examples else None
            model.fit(data.study if len(data.parts) > 1 else data.study[0], examples)
        elif index == together[0]:
            model.fit([data.alone(each) for each in together] if "by" in data.recipe.reading else recording)
        else:
            model = self.run(data.recipe, analysis, together[0]).model
        return model, model.drifts_[together.index(index)] if analysis.kind == "drift" else model.finding_

    def _without_a_fit(self, data: Data, analysis: Analysis) -> tuple[Any, Finding] | None:
        """What a fit of the finder has already settled: its other counts of regimes, and its boundaries."""
        if analysis.kind == "segment" and len(data.parts) == 1:
            found = self.known(data.recipe, replace(analysis, kind="find"), 0)
            return (None, replace(found.finding, regimes=())) if found else None
        if analysis.kind == "find" and not analysis.examples and (count := analysis.settings.get("n_regimes")):
            own_choice = analysis.with_settings(n_regimes=None)
            earlier = list(self._kept.get(repr(data.recipe), _Kept(data)).results.values())
            # A second count is likely to be followed by more, so it pays for the fit that gives them all.
            if not any(each.analysis.with_settings(n_regimes=None) == own_choice for each in earlier):
                return None
            if count <= (fitted := self.run(data.recipe, own_choice)).most_regimes:
                model = copy(fitted.model).recut(count)
                return model, model.finding_
        return None


def _key(analysis: Analysis, index: int) -> str:
    return repr(
        (replace(analysis, settings=dict(sorted(analysis.settings.items()))), analysis.kind != "find" and index)
    )


def _edited(model: Any, edit: Edit) -> Any:
    return model.merge(*edit.arguments) if edit.action == "merge" else model.rename(*edit.arguments)
