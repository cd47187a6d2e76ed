"""What the classical estimators share: the way from recordings to a matrix, and scikit-learn's bicluster interface."""

from abc import abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np

from regimes.biclusterers.block import MatrixBlock
from regimes.biclusterers.in_time import as_regimes
from regimes.biclusterers.matrix import Matrix
from regimes.models.base import RegimeModel
from regimes.models.classical.columns import InputColumns
from regimes.models.input_tables import input_rows, parts_of
from regimes.models.segmenter import Segmenter
from regimes.recording import Recording, as_recordings
from regimes.results.finding import Finding
from regimes.results.regime import Regime
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked
from regimes.settings.classical import ClassicalSettings


class ClassicalModel(ClassicalSettings, RegimeModel):
    """A biclusterer of rows, or of segment means. Subclasses supply `_blocks`."""

    method: ClassVar[str]
    fewest_channels: ClassVar[int] = 2
    _cure: ClassVar[str]
    """What to try when nothing is found."""

    @abstractmethod
    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        """The method's blocks, best first. It may add to `notes`."""

    def _recordings(self, X: Any) -> list[Recording]:
        return as_recordings(X)

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the biclusters of a matrix, a recording, or a list of recordings that share them."""
        self._check_settings()
        recordings = self._recordings(X)
        self._keep(self._find(recordings))
        self._input = input_rows(X, recordings)
        self._columns = [InputColumns.of(*pair) for pair in zip(parts_of(X), recordings, strict=True)]
        return self

    def _find(self, recordings: list[Recording]) -> Finding:
        if len(recordings[0].channels) < self.fewest_channels:
            raise RegimesError(f"{self.method} compares channels, and only one varies. Choose another method.")
        scaling = getattr(self, "scaling", "none")
        scan = {name: value for name in ("window", "jump", "threshold") if (value := getattr(self, name)) is not None}
        segmentations = []
        if self.segments or scan:
            segmentations = [cut.reduced() for cut in Segmenter("scan", **scan).fit(recordings).finding_.segmentations]
            matrix = Matrix.of_segments(recordings, scaling, segmentations)
        else:
            matrix = Matrix.of_rows(recordings, scaling)
        notes: list[str] = []
        search = islice(self._blocks(matrix.values, notes), self.max_regimes)
        blocks = list(tracked("Biclustering", search, self.max_regimes))
        if not blocks:
            notes.append(f"{self.method} found no bicluster. {self._cure}")
        regimes = as_regimes(blocks, recordings, matrix.edges)
        return Finding.of(self.method, regimes, recordings, segmentations, notes)

    def _rng(self) -> np.random.Generator:
        try:
            return np.random.default_rng(self.random_state)
        except (TypeError, ValueError) as error:
            raise RegimesError(f"random_state must be a whole number from 0, not {self.random_state!r}.") from error

    @property
    def rows_(self) -> Bools:
        """Regimes × the rows of `X`, as given. After a fit on a list, the rows of one part follow the other's."""
        flags = [np.concatenate(self._rows_of(regime)) for regime in self.regimes_]
        n_rows = sum(self._input.n_given(each.n_rows, at) for at, each in enumerate(self._fitted.outlines))
        return np.array(flags, dtype=bool).reshape(-1, n_rows)

    @property
    def columns_(self) -> Bools:
        """Regimes × the columns of `X`, as given: those that were set aside are False."""
        flags = [np.isin(self._columns[0].names, regime.channels) for regime in self.regimes_]
        return np.array(flags, dtype=bool).reshape(-1, len(self._columns[0].names))

    @property
    def biclusters_(self) -> tuple[Bools, Bools]:
        """`rows_` and `columns_`, as scikit-learn's `consensus_score` takes them."""
        return self.rows_, self.columns_

    def get_indices(self, i: int) -> tuple[Ints, Ints]:
        """The positions of regime `i`'s rows and columns in `X`."""
        return np.flatnonzero(np.concatenate(self._rows_of(self.regimes_[i]))), np.flatnonzero(self.columns_[i])

    def get_shape(self, i: int) -> tuple[int, int]:
        """How many rows and columns regime `i` has."""
        rows, columns = self.get_indices(i)
        return len(rows), len(columns)

    def get_submatrix(self, i: int, data: Any) -> np.ndarray[Any, Any]:
        """The cells of regime `i` in `data`, which has the shape of what was fitted."""
        regime = self.regimes_[i]
        channels = [name for name in self._columns[0].names if name in regime.channels]
        parts = zip(self._columns, parts_of(data), self._rows_of(regime), strict=True)
        return np.concatenate([columns.cells(part, rows, channels) for columns, part, rows in parts])

    def _rows_of(self, regime: Regime) -> list[Bools]:
        outlines = enumerate(self._fitted.outlines)
        return [self._input.to_input(regime.episodes.flags(at, each.n_rows), at) for at, each in outlines]
