"""The five classical estimators."""

from collections.abc import Iterable
from typing import Any

from regimes.biclusterers.bimax import bimax
from regimes.biclusterers.block import MatrixBlock
from regimes.biclusterers.cheng_church import cheng_church
from regimes.biclusterers.motifs import quest, xmotifs
from regimes.biclusterers.plaid import plaid
from regimes.biclusterers.states import binarise, discretise
from regimes.models.classical.base import ClassicalModel
from regimes.models.classical.columns import zeros_and_ones
from regimes.recording import Recording
from regimes.runtime.arrays import Floats
from regimes.settings.classical import BimaxSettings, ChengChurchSettings, MotifSettings, PlaidSettings


class ChengChurch(ChengChurchSettings, ClassicalModel):
    """Blocks that are close to a row effect plus a column effect. No row is in two.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The blocks, each with its `channels` and its runs of rows as `episodes`.
    rows_, columns_ : ndarray of bool
        Which rows and columns of `X` each regime has.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> matrix = np.random.default_rng(0).uniform(size=(200, 20))
    >>> matrix[50:100, :14] = 0.5
    >>> model = regimes.classical.ChengChurch(delta=1e-4, max_regimes=1).fit(matrix)
    >>> model.get_shape(0)
    (50, 14)
    """

    method = "cheng-church"
    _cure = "Raise delta."

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        return cheng_church(matrix, self.delta, self.alpha, self.addition, self.as_biclust)


class _MotifModel(MotifSettings, ClassicalModel):
    _cure = "Lower levels, sd or alpha, or raise ns and nd."


class XMotifs(_MotifModel):
    """Blocks in which each row has one state in all the channels. No row is in two.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The blocks, each with its `channels` and its runs of rows as `episodes`.
    rows_, columns_ : ndarray of bool
        Which rows and columns of `X` each regime has.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> matrix = np.random.default_rng(0).uniform(size=(200, 20))
    >>> matrix[50:100, :14] = 3
    >>> model = regimes.classical.XMotifs(alpha=0.5, max_regimes=1).fit(matrix)
    >>> model.get_shape(0)
    (50, 14)
    """

    method = "xmotifs"

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        states = discretise(matrix, self.levels, self.binning)
        return xmotifs(states, self._rng(), self.ns, self.nd, self.sd, self.alpha)


class Quest(_MotifModel):
    """Blocks in which each channel has one state in all the rows: xMotifs, transposed. No row is in two.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The blocks, each with its `channels` and its runs of rows as `episodes`.
    rows_, columns_ : ndarray of bool
        Which rows and columns of `X` each regime has.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> matrix = np.random.default_rng(0).uniform(size=(200, 20))
    >>> matrix[50:100, :8] = 3
    >>> model = regimes.classical.Quest(nd=100, sd=3, max_regimes=1).fit(matrix)
    >>> model.get_shape(0)
    (50, 8)
    """

    method = "quest"
    fewest_channels = 1

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        states = discretise(matrix, self.levels, self.binning)
        return quest(states, self._rng(), self.ns, self.nd, self.sd, self.alpha)


class Plaid(PlaidSettings, ClassicalModel):
    """Layers that each add row and column effects to a background. They may overlap.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The blocks, each with its `channels` and its runs of rows as `episodes`.
    rows_, columns_ : ndarray of bool
        Which rows and columns of `X` each regime has.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> matrix = np.random.default_rng(0).uniform(size=(200, 20))
    >>> matrix[50:100, :8] = 3
    >>> model = regimes.classical.Plaid(max_regimes=1).fit(matrix)
    >>> model.get_shape(0)
    (50, 8)
    """

    method = "plaid"
    _cure = "Lower release."

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        return plaid(matrix, self._rng(), self.release, self.shuffles, self.back_fits, self.background == "both")


class Bimax(BimaxSettings, ClassicalModel):
    """The largest blocks of high values to which no row or channel can be added. They may overlap.

    Attributes
    ----------
    regimes_ : tuple of Regime
        The blocks, each with its `channels` and its runs of rows as `episodes`.
    rows_, columns_ : ndarray of bool
        Which rows and columns of `X` each regime has.

    Examples
    --------
    >>> import numpy as np, regimes
    >>> matrix = np.random.default_rng(0).uniform(size=(200, 20))
    >>> matrix[50:100, :8] = 3
    >>> model = regimes.classical.Bimax(quantile=0.7, max_regimes=1).fit(matrix)
    >>> model.get_shape(0)
    (50, 8)
    """

    method = "bimax"
    fewest_channels = 1
    _cure = "Lower min_rows, min_channels or quantile."

    def _recordings(self, X: Any) -> list[Recording]:
        # In a matrix of zeros and ones, a constant column of ones belongs to every block.
        return zeros_and_ones(X) or super()._recordings(X)

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[MatrixBlock]:
        cap = max(self.max_blocks, self.max_regimes)
        found = bimax(binarise(matrix, self.quantile), self.min_rows, self.min_channels, cap, self.max_regimes)
        if not found.complete:
            cure = "max_blocks or min_rows" if found.visited == cap else "min_rows"
            notes.append(f"The search stopped after {found.visited:,} blocks, and may miss larger ones. Raise {cure}.")
        return found.blocks


METHODS: dict[str, type[ClassicalModel]] = {
    model.method: model for model in (ChengChurch, XMotifs, Plaid, Bimax, Quest)
}
