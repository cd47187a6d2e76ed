"""Recipes: plain values that say which files to read, how to prepare them, and how to analyse them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from regimes.steps import Step

KINDS = ("segment", "find", "drift")
_ABOUT_ROWS = ("boundaries",)


@dataclass(frozen=True)
class InputFile:
    """A file that the command named, or an upload. Without a path it is the demo."""

    path: Path | None = None
    argument: str = "regimes-demo/demo.csv"
    """How a command names it."""


@dataclass(frozen=True)
class DataRecipe:
    """Files, the options of `regimes.read` for all of them, and the steps that prepare each."""

    files: tuple[InputFile, ...]
    reading: Mapping[str, Any] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        first = Path(self.files[0].argument).name
        return first if len(self.files) == 1 else f"{first} and {len(self.files) - 1} more"


@dataclass(frozen=True)
class Edit:
    """A call of the model's `rename` or `merge`, with the ids that the regimes had at the time."""

    action: str
    arguments: tuple[Any, ...]


class MarkedRows(NamedTuple):
    """An example: the rows `[start, stop)` of one recording, and the name of their regime."""

    recording: int
    start: int
    stop: int
    name: str


@dataclass(frozen=True)
class Analysis:
    """What one tab does with the data."""

    kind: str
    """The command that does it: one of `KINDS`."""
    method: str = "auto"
    """A key of `METHODS[kind]`."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those that differ from the method's defaults. The slider sets `n_regimes`."""
    saved_model: InputFile | None = None
    """A model to apply, in place of the method."""
    examples: tuple[MarkedRows, ...] = ()
    """In row order, and never overlapping. Only the automatic finder takes them."""
    edits: tuple[Edit, ...] = ()

    @property
    def examples_table(self) -> dict[str, list[Any]]:
        """The examples as columns, as `fit` and `--examples` take them."""
        names = "recording", "start (row)", "stop (row)", "name"
        return dict(zip(names, map(list, zip(*self.examples, strict=True)), strict=True))

    @property
    def gives_boundaries(self) -> bool:
        """Whether this is Segment showing boundaries that were loaded, and so has nothing to fit."""
        return self.kind == "segment" and "boundaries" in self.settings

    def with_settings(self, **settings: Any) -> Self:
        """None gives a setting its default. The edits go, as the regimes will be others."""
        changed = {name: value for name, value in {**self.settings, **settings}.items() if value is not None}
        return replace(self, settings=changed, edits=())

    def with_example(self, new: MarkedRows) -> Self:
        """The new example wins where it overlaps earlier ones. The count of regimes is left to the examples."""
        pieces = [new]
        for old in self.examples:
            ends = old._replace(stop=min(old.stop, new.start)), old._replace(start=max(old.start, new.stop))
            pieces += [each for each in ends if each.start < each.stop] if old.recording == new.recording else [old]
        return replace(self.with_settings(n_regimes=None), examples=tuple(sorted(pieces)))

    def for_other_data(self, same_rows: bool, channels: tuple[str, ...] | None = None) -> Self:
        """What still holds after the data has changed. `channels` are those that are left, if some have gone."""
        own = self.settings.get("per_channel", {})
        kept = {name: own[name] for name in own if channels is None or name in channels}
        analysis = self.with_settings(per_channel=kept or None, **dict.fromkeys(() if same_rows else _ABOUT_ROWS))
        analysis = analysis if same_rows else replace(analysis, examples=())
        # A saved model has the same regimes in any data.
        return replace(analysis, edits=self.edits) if self.saved_model else analysis


@dataclass(frozen=True)
class Recipe:
    """Everything that the page shows. Each tab has an analysis from the start: the automatic one."""

    data: DataRecipe
    analyses: Mapping[str, Analysis] = field(default_factory=lambda: {kind: Analysis(kind) for kind in KINDS})

    def with_analysis(self, analysis: Analysis) -> Self:
        return replace(self, analyses={**self.analyses, analysis.kind: analysis})

    def with_step(self, step: Step) -> Self:
        channels = None if step.keeps_channels else tuple(step.arguments.get("channels", ()))
        return self.with_data(replace(self.data, steps=(*self.data.steps, step)), step.keeps_rows, channels)

    def with_data(self, data: DataRecipe, same_rows: bool = False, channels: tuple[str, ...] | None = None) -> Self:
        """The same methods and settings on other data."""
        if data == self.data:
            return self
        return type(self)(
            data, {kind: each.for_other_data(same_rows, channels) for kind, each in self.analyses.items()}
        )
