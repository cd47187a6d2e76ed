"""One analysis of one recording, and what the user has since done to its result."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from regimes.app.data import Data
from regimes.app.methods import METHODS, Method
from regimes.models.biclusts import given_segmentations
from regimes.presentation.boundary_files import read_boundaries
from regimes.results.drift import Drift
from regimes.results.finding import Finding


@dataclass(frozen=True)
class Cut:
    """A fitted model at one number of regimes."""

    model: Any
    edits: tuple[tuple[str, Any], ...] = ()
    """Each is ("rename", (id, name)) or ("merge", (id, id))."""


@dataclass(eq=False)
class Run:
    """Edits put a changed copy in place of the model, as a figure or a download may still be reading the old one."""

    data: Data
    method: Method
    settings: Mapping[str, Any]
    cuts: dict[int | None, Cut]
    """By where the slider stood, so that names outlast a move there and back. The fit itself is under None."""
    count: int | None = None
    given: Finding | None = field(default=None, repr=False)
    """Boundaries that came from a file or from another run, and so have no model."""
    loaded: bool = False
    """Whether from a file."""

    @classmethod
    def of(cls, data: Data, method: Method, settings: Mapping[str, Any]) -> Self:
        return cls(data, method, settings, {None: Cut(method.make().set_params(**settings).fit(data.recording))})

    @classmethod
    def of_boundaries(cls, data: Data, path: Path) -> Self:
        segmentations = given_segmentations(read_boundaries(path), [data.recording])
        finding = Finding.of("given", (), [data.recording], segmentations)
        return cls(data, METHODS["segment"]["auto"], {}, {None: Cut(None)}, given=finding, loaded=True)

    def spares(self, method: Method, settings: Mapping[str, Any]) -> "Run | None":
        """That run on the same recording, if this one has done its work: the finder also segments."""
        if (self.method, method, self.settings) != (METHODS["find"]["auto"], METHODS["segment"]["auto"], settings):
            return None
        finding = replace(self.cuts[None].model.own_finding_, regimes=())
        return Run(self.data, method, settings, {None: Cut(None)}, given=finding)

    @property
    def cut(self) -> Cut:
        return self.cuts[self.count]

    @property
    def model(self) -> Any:
        return self.cut.model

    @property
    def finding(self) -> Finding:
        return self.given or self.model.finding_

    @property
    def drift(self) -> Drift:
        return self.model.drift_  # type: ignore[no-any-return]

    @property
    def slider(self) -> tuple[int, int] | None:
        """Where the slider stands and where it ends, for a model that can be cut again."""
        fitted = self.cuts[None].model
        if not hasattr(fitted, "recut"):
            return None
        return self.count or len(fitted.own_finding_.regimes), fitted.max_regimes_

    def recut(self, count: int) -> None:
        self.count = self._key_of(count)

    def finding_at(self, count: int) -> Finding:
        """What `recut` would show."""
        return self.cuts[self._key_of(count)].model.finding_  # type: ignore[no-any-return]

    def rename(self, regime: int, name: str) -> None:
        model = copy(self.model)
        model.rename({regime: name or None})
        self.cuts[self.count] = Cut(model, (*self.cut.edits, ("rename", (regime, name or None))))

    def merged(self, first: int, second: int) -> "Run":
        """Another run, so that a step back undoes the merge."""
        cut = Cut(copy(self.model).merge(first, second), (*self.cut.edits, ("merge", (first, second))))
        return replace(self, cuts={**self.cuts, self.count: cut})

    def _key_of(self, count: int) -> int | None:
        """Of the cut at `count`, which is made if it is new."""
        fitted = self.cuts[None].model
        key = None if count == len(fitted.own_finding_.regimes) else count
        if key not in self.cuts:
            self.cuts.setdefault(key, Cut(copy(fitted).recut(count)))
        return key
