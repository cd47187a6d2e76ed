"""The recordings that a `DataRecipe` gives."""

import secrets
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from regimes.app.recipes.recipe import DataRecipe, InputFile
from regimes.engine.source import Span
from regimes.presentation.exports import file_stem
from regimes.presentation.figures.series.envelope import Envelope
from regimes.recording import Recording, as_recordings, read
from regimes.recording.overview import overview
from regimes.recording.several import read_each
from regimes.runtime.errors import RegimesError
from regimes.simulate import example
from regimes.steps import prepared

_POINTS, _POINTS_A_LINE = 60_000, 1800
"""Few, as a zoom brings more, and the browser draws them all again at each change."""


@dataclass(frozen=True, eq=False)
class Shown:
    """One of the recordings, as a tab shows it."""

    recording: Recording
    index: int
    token: str = field(default_factory=lambda: secrets.token_hex(6))
    """Tells it from all others, so that a form or a zoom that is about another can be ignored."""

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The recording's `overview`."""
        return overview(self.recording)

    @property
    def export_name(self) -> str:
        return f"{file_stem(self.recording.name).replace('/', '-') or 'recording'}-prepared.csv"

    @cached_property
    def envelope(self) -> Callable[[tuple[str, ...], Span | None], Envelope]:
        """The last few are kept, so that other regimes are drawn over them without a pass over the rows."""
        recording = self.recording
        return lru_cache(maxsize=4)(
            lambda channels, span: Envelope.of(recording, channels, span, min(_POINTS_A_LINE * len(channels), _POINTS))
        )


@dataclass(frozen=True, eq=False)
class Data:
    recipe: DataRecipe
    parts: tuple[Shown, ...]
    files: tuple[InputFile, ...]
    """The file behind each part."""
    left_out: tuple[str, ...] = ()
    """Why any of several files could not be used."""

    @classmethod
    def read(cls, recipe: DataRecipe) -> Self:
        """The recipe's files before any step. As in the command, a bad file among several costs only itself."""
        paths = [file.path for file in recipe.files]
        if len(paths) > 1:
            outcomes = read_each(list(map(str, paths)), lambda recording: None, **recipe.reading)
            found = [each if isinstance(each, RegimesError) else each[0] for each in outcomes]
        else:
            found = [example().recording if paths[0] is None else read(paths[0], **recipe.reading)]
        return cls._of(replace(recipe, steps=()), recipe.files, found, ())

    def after_step(self, recipe: DataRecipe) -> Self:
        """The data of `recipe`, which has one more step than this one's."""
        found: list[Recording | RegimesError] = []
        for part in self.parts:
            try:
                found.append(prepared(part.recording, recipe.steps[-1:], recipe.reading))
            except RegimesError as error:
                found.append(RegimesError(f"{part.recording.name}: {error}") if len(recipe.files) > 1 else error)
        return self._of(recipe, self.files, found, self.left_out)

    @classmethod
    def _of(
        cls,
        recipe: DataRecipe,
        files: Sequence[InputFile],
        found: Sequence[Recording | RegimesError],
        left_out: tuple[str, ...],
    ) -> Self:
        errors = [each for each in found if isinstance(each, RegimesError)]
        if len(errors) == len(found):
            raise errors[0]
        kept = [(file, each) for file, each in zip(files, found, strict=True) if isinstance(each, Recording)]
        parts = tuple(Shown(recording, index) for index, (_, recording) in enumerate(kept))
        return cls(recipe, parts, tuple(file for file, _ in kept), (*left_out, *map(str, errors)))

    @property
    def recordings(self) -> list[Recording]:
        return [part.recording for part in self.parts]

    @cached_property
    def study(self) -> list[Recording]:
        """The recordings on the channels that they share, for one fit of them all."""
        return as_recordings(self.recordings)

    def alone(self, index: int) -> Recording:
        """One recording as a command on its file alone would name it, without the folder that tells it from others."""
        recording = copy(self.recordings[index])
        recording.name = Path(recording.name).name
        return recording

    def part(self, index: int) -> Shown:
        return self.parts[min(index, len(self.parts) - 1)]
