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
from regimes.recording.several import names_with_folders, read_each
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
        files: Sequence[InputFile]
        if len(recipe.files) > 1:
            outcomes = read_each([str(file.path) for file in recipe.files], lambda recording: None, **recipe.reading)
            found = [each if isinstance(each, RegimesError) else each[0] for each in outcomes]
            # With `by` a file gives many recordings, each of whose names ends with the file's.
            names = _names_of(recipe.files)
            longest_first = sorted(recipe.files, key=lambda file: -len(names[file]))
            endings = (each.name if isinstance(each, Recording) else "" for each in found)
            files = [max(longest_first, key=lambda file: name.endswith(names[file])) for name in endings]
        else:
            path = recipe.files[0].path
            whole: Recording | list[Recording] = example().recording if path is None else read(path, **recipe.reading)
            found = [*whole] if isinstance(whole, list) else [whole]
            files = recipe.files * len(found)
        return cls._of(replace(recipe, steps=()), files, found, ())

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
        name = _names_of(self.recipe.files)[self.files[index]]
        recording.name = recording.name.replace(name, Path(name).name)
        return recording

    def in_same_file(self, index: int) -> list[int]:
        """The parts that come from this part's file: several, if it was read with `by`."""
        return [other for other, file in enumerate(self.files) if file == self.files[index]]

    def part(self, index: int) -> Shown:
        return self.parts[min(index, len(self.parts) - 1)]


@lru_cache(maxsize=4)
def _names_of(files: tuple[InputFile, ...]) -> dict[InputFile, str]:
    """The name that each file has among these."""
    folders = names_with_folders([str(file.path) for file in files])
    return {file: folders.get(str(file.path), Path(file.argument).name) for file in files}
