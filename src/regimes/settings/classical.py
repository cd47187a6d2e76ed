"""The settings of the five classical biclusterers."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from regimes.settings.biclusts import SCALINGS, jump_setting, max_regimes_setting, threshold_setting, window_setting
from regimes.settings.declaration import Length, choice, count, number, seed, switch

_MOST_LEVELS = 255
"""States are held in a byte."""

_scaling = partial(
    choice,
    "Scaling",
    "How channels are put on one scale. trimmed is min-max that ignores spikes and fillers, robust means normal "
    "scores, and none suits a matrix that is all in one unit.",
    ("trimmed", *SCALINGS),
    advanced=True,
)


@dataclass(eq=False, repr=False, kw_only=True)
class ClassicalSettings:
    max_regimes: int = max_regimes_setting()
    random_state: Any = seed("The seed of the random search. Cheng-Church and Bimax have no need of one.")
    segments: bool = switch(
        "On segments", "Run on the means of segments, not on rows. Giving window, jump or threshold implies it."
    )
    window: Length | None = window_setting(advanced=True)
    jump: Length | None = jump_setting(advanced=True)
    threshold: float | None = threshold_setting(advanced=True)


@dataclass(eq=False, repr=False)
class ChengChurchSettings(ClassicalSettings):
    delta: float | None = number(
        "Delta",
        "The largest mean squared residue H, on the scaled values; by default a twentieth of the whole matrix's.",
    )
    alpha: float = number(
        "Alpha", "Multiple deletion removes what fits more than this many times worse than H.", 1.5, low=1
    )
    _: KW_ONLY
    scaling: str = _scaling()
    addition: bool = switch(
        "Addition", "After deletion, add the rows and channels that fit as well as the block does.", True, advanced=True
    )
    as_biclust: bool = switch(
        "As R's biclust",
        "Skip addition for a block that needed single deletion, which gives the blocks of R's biclust.",
        advanced=True,
    )


@dataclass(eq=False, repr=False)
class MotifSettings(ClassicalSettings):
    ns: int = count("Seeds (ns)", "How many seeds to try: channels in xMotifs, and rows in Quest.", 10, advanced=True)
    nd: int = count(
        "Sets a seed (nd)", "How many sets of other channels, or rows, to try with each seed.", 10, advanced=True
    )
    sd: int = count("Set size (sd)", "The size of each of those sets.", 5, advanced=True)
    alpha: float = number(
        "Alpha",
        "The least share that a block must have of the channels in xMotifs, and of the rows in Quest.",
        0.05,
        high=1,
    )
    _: KW_ONLY
    levels: int = count(
        "Levels",
        "The number of states. A matrix with at most this many values is taken as it is.",
        10,
        low=2,
        high=_MOST_LEVELS,
    )
    binning: str = choice(
        "Binning",
        "Cut each channel into states of equal width or by quantile, or all channels on one shared scale.",
        ("width", "quantile", "shared"),
        advanced=True,
    )


@dataclass(eq=False, repr=False)
class PlaidSettings(ClassicalSettings):
    release: float = number(
        "Release",
        "Pruning keeps the rows and channels of whose sum of squares the layer explains this share.",
        0.7,
        high=1,
    )
    _: KW_ONLY
    shuffles: int = count(
        "Shuffles",
        "A layer must explain more than the layers found in up to this many shuffles of the residuals.",
        19,
        low=0,
        advanced=True,
    )
    back_fits: int = count(
        "Back-fits",
        "Rounds of refitting the background and every layer, after each new layer.",
        5,
        low=0,
        advanced=True,
    )
    background: str = choice(
        "Background",
        "Effects of both rows and channels, or of the channels alone, so that a layer can span them all.",
        ("both", "channels"),
        advanced=True,
    )
    scaling: str = _scaling()


@dataclass(eq=False, repr=False)
class BimaxSettings(ClassicalSettings):
    min_rows: int = count("Fewest rows", "The fewest rows in a block.", 2)
    min_channels: int = count("Fewest channels", "The fewest channels in a block.", 2)
    _: KW_ONLY
    quantile: float = number(
        "Quantile",
        "A value is high above this quantile of its channel. A matrix of zeros and ones is taken as it is.",
        0.5,
        high=1,
    )
    max_blocks: int = count(
        "Most blocks", "How many blocks to enumerate, of which those with the most cells are kept.", 1000, advanced=True
    )
