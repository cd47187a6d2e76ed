"""The five estimators.

All take `max_regimes`, how many biclusters to look for, and `random_state`, which Cheng-Church and Bimax have no need
of. With `segments=True`, or any of the scan's `window`, `jump` and `threshold`, they run on segment means.
"""

from collections.abc import Iterable
from typing import Any

from regimes.classical.base import ClassicalModel
from regimes.classical.bimax import bimax
from regimes.classical.block import Block
from regimes.classical.cheng_church import cheng_church
from regimes.classical.layout import zeros_and_ones
from regimes.classical.motifs import quest, xmotifs
from regimes.classical.plaid import plaid
from regimes.classical.states import BINNINGS, MOST_LEVELS, binarise, discretise
from regimes.engine.scaling import SCALINGS
from regimes.recording import Length, Recording
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import check_choice, check_count, check_number

_SCALINGS = ("trimmed", *SCALINGS)


class ChengChurch(ClassicalModel):
    """Blocks that are close to a row effect plus a column effect. No row is in two.

    Parameters
    ----------
    delta
        The largest mean squared residue H, on the scaled values. By default a twentieth of the whole matrix's.
    alpha
        Multiple deletion removes what fits more than this many times worse than H. At least 1.
    scaling
        "trimmed" (min-max that ignores spikes and fillers), "robust" (normal scores), "zscore", "minmax", or "none"
        for a matrix that is all in one unit.
    addition
        After deletion, add the rows and channels that fit as well as the block does.
    as_biclust
        Skip addition for a block that needed single deletion, which gives the blocks of R's biclust.
    """

    method = "cheng-church"
    _cure = "Raise delta."

    def __init__(
        self,
        delta: float | None = None,
        alpha: float = 1.5,
        *,
        scaling: str = "trimmed",
        addition: bool = True,
        as_biclust: bool = False,
        max_regimes: int = 5,
        random_state: Any = 0,
        segments: bool = False,
        window: Length | None = None,
        jump: Length | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(max_regimes, random_state, segments, window, jump, threshold)
        self.delta = delta
        self.alpha = alpha
        self.scaling = scaling
        self.addition = addition
        self.as_biclust = as_biclust

    def _check_settings(self) -> None:
        if self.delta is not None:
            check_number("delta", self.delta)
        check_number("alpha", self.alpha, low=1)
        check_choice("scaling", self.scaling, _SCALINGS)

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[Block]:
        return cheng_church(matrix, self.delta, self.alpha, self.addition, self.as_biclust)


class _MotifModel(ClassicalModel):
    _cure = "Lower levels, sd or alpha, or raise ns and nd."

    def __init__(
        self,
        ns: int = 10,
        nd: int = 10,
        sd: int = 5,
        alpha: float = 0.05,
        *,
        levels: int = 10,
        binning: str = "width",
        max_regimes: int = 5,
        random_state: Any = 0,
        segments: bool = False,
        window: Length | None = None,
        jump: Length | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(max_regimes, random_state, segments, window, jump, threshold)
        self.ns = ns
        self.nd = nd
        self.sd = sd
        self.alpha = alpha
        self.levels = levels
        self.binning = binning

    def _check_settings(self) -> None:
        for setting in ("ns", "nd", "sd", "levels"):
            check_count(setting, getattr(self, setting))
        check_number("levels", self.levels, 2, MOST_LEVELS)
        check_number("alpha", self.alpha, high=1)
        check_choice("binning", self.binning, BINNINGS)


class XMotifs(_MotifModel):
    """Blocks in which each row has one state in all the channels. No row is in two.

    Parameters
    ----------
    ns, nd, sd
        Try `ns` seed channels, each with `nd` sets of `sd` other channels.
    alpha
        The least share of the channels that a block must have.
    levels, binning
        The number of states, and how they are cut: to equal "width" or by "quantile" within each channel, or to
        equal width on a scale that is "shared" by all. A matrix with at most `levels` values is taken as it is.
    """

    method = "xmotifs"

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[Block]:
        states = discretise(matrix, self.levels, self.binning)
        return xmotifs(states, self._rng(), self.ns, self.nd, self.sd, self.alpha)


class Quest(_MotifModel):
    """Blocks in which each channel has one state in all the rows: xMotifs, transposed. No row is in two.

    Parameters
    ----------
    ns, nd, sd
        Try `ns` seed rows, each with `nd` sets of `sd` other rows.
    alpha
        The least share of the rows that a block must have.
    levels, binning
        As in `XMotifs`.
    """

    method = "quest"
    fewest_channels = 1

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[Block]:
        states = discretise(matrix, self.levels, self.binning)
        return quest(states, self._rng(), self.ns, self.nd, self.sd, self.alpha)


class Plaid(ClassicalModel):
    """Layers that each add row and column effects to a background. They may overlap.

    Parameters
    ----------
    release
        Pruning keeps the rows and channels of whose sum of squares the layer explains this share.
    shuffles
        A layer must explain more than the layers found in up to this many shuffles of the residuals.
    back_fits
        Rounds of refitting the background and every layer, after each new layer.
    background
        Effects of "both" rows and channels, or of the "channels" alone, so that a layer can span them all.
    scaling
        As in `ChengChurch`.
    """

    method = "plaid"
    _cure = "Lower release."

    def __init__(
        self,
        release: float = 0.7,
        *,
        shuffles: int = 19,
        back_fits: int = 5,
        background: str = "both",
        scaling: str = "trimmed",
        max_regimes: int = 5,
        random_state: Any = 0,
        segments: bool = False,
        window: Length | None = None,
        jump: Length | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(max_regimes, random_state, segments, window, jump, threshold)
        self.release = release
        self.shuffles = shuffles
        self.back_fits = back_fits
        self.background = background
        self.scaling = scaling

    def _check_settings(self) -> None:
        check_number("release", self.release, high=1)
        check_count("shuffles", self.shuffles, at_least=0)
        check_count("back_fits", self.back_fits, at_least=0)
        check_choice("background", self.background, ("both", "channels"))
        check_choice("scaling", self.scaling, _SCALINGS)

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[Block]:
        return plaid(matrix, self._rng(), self.release, self.shuffles, self.back_fits, self.background == "both")


class Bimax(ClassicalModel):
    """The largest blocks of high values to which no row or channel can be added. They may overlap.

    Parameters
    ----------
    min_rows, min_channels
        The smallest block.
    quantile
        A value is high above this quantile of its channel. A matrix of zeros and ones is taken as it is.
    max_blocks
        How many blocks to enumerate, of which the `max_regimes` with most cells are kept.
    """

    method = "bimax"
    fewest_channels = 1
    _cure = "Lower min_rows, min_channels or quantile."

    def __init__(
        self,
        min_rows: int = 2,
        min_channels: int = 2,
        *,
        quantile: float = 0.5,
        max_blocks: int = 1000,
        max_regimes: int = 5,
        random_state: Any = 0,
        segments: bool = False,
        window: Length | None = None,
        jump: Length | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(max_regimes, random_state, segments, window, jump, threshold)
        self.min_rows = min_rows
        self.min_channels = min_channels
        self.quantile = quantile
        self.max_blocks = max_blocks

    def _check_settings(self) -> None:
        for setting in ("min_rows", "min_channels", "max_blocks"):
            check_count(setting, getattr(self, setting))
        check_number("quantile", self.quantile, high=1)

    def _recordings(self, X: Any) -> list[Recording]:
        # In a matrix of zeros and ones, a constant column of ones belongs to every block.
        return zeros_and_ones(X) or super()._recordings(X)

    def _blocks(self, matrix: Floats, notes: list[str]) -> Iterable[Block]:
        cap = max(self.max_blocks, self.max_regimes)
        found = bimax(binarise(matrix, self.quantile), self.min_rows, self.min_channels, cap, self.max_regimes)
        if not found.complete:
            cure = "max_blocks or min_rows" if found.visited == cap else "min_rows"
            notes.append(f"The search stopped after {found.visited:,} blocks, and may miss larger ones. Raise {cure}.")
        return found.blocks


METHODS: dict[str, type[ClassicalModel]] = {
    model.method: model for model in (ChengChurch, XMotifs, Plaid, Bimax, Quest)
}
