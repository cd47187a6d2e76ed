"""The settings of `DriftModel`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from regimes.settings.declaration import Length, choice, count, length, names, number

MAX_SOURCES = 20
_PAPER = ("uofc", "annealing")


@dataclass(eq=False, repr=False)
class DriftSettings:
    n_sources: int | None = count(
        "Sources", "The number of sources. By default a test decides, and may answer 1: no drift.", high=MAX_SOURCES
    )
    _: KW_ONLY
    method: str = choice(
        "Method",
        "auto needs no settings. uofc and annealing are the algorithm of Policker and Geva with that clusterer.",
        ("auto", *_PAPER),
    )
    features: str = choice(
        "Tell apart by",
        "Whether sources differ in level or in rhythm. With auto the recording decides.",
        ("auto", "level", "rhythm"),
        methods=("auto",),
    )
    max_sources: int = count("Most sources", "The most sources to consider.", 8, high=MAX_SOURCES, advanced=True)
    reference: Length | None = length(
        "Reference",
        "The length of a period of normal behaviour; by default the first 15% of the rows. Those after it are watched.",
    )
    reference_start: Length = length("Reference starts", "How far into the recording that period starts.", 0)
    false_alarm: float = number(
        "False alarms",
        "The chance of any alarm, however long the watch, while the rows go on as in the reference.",
        0.05,
        low=1e-9,
        high=0.5,
        advanced=True,
    )
    given: Sequence[str] | None = names(
        "Conditions",
        "Channels, such as wind or load, that explain the others and raise no alarm themselves.",
        advanced=True,
    )
    min_sources: int = count(
        "Fewest sources",
        "The paper's N_min, the count to start from.",
        2,
        high=MAX_SOURCES,
        advanced=True,
        methods=_PAPER,
    )
    tolerance: float = number(
        "Tolerance",
        "The spread at or below which a ratio of weights counts as constant.",
        0.1,
        high=0.5,
        methods=_PAPER,
    )
    window: Length | None = length(
        "Window", "The paper's K, the window for each estimate; by default 50 rows.", methods=_PAPER
    )
    overlap: float = number(
        "Overlap", "The share of a window that is also in the next.", 0.5, high=0.99, advanced=True, methods=_PAPER
    )
    error_bound: float | None = number(
        "Error bound",
        "The largest variance allowed in a weight, which sets the shortest window.",
        low=1e-12,
        advanced=True,
        methods=_PAPER,
    )
    band_limit: float | None = number(
        "Band limit",
        "The highest frequency in the weights, which sets the longest window: in Hz, or else in cycles a row.",
        low=1e-12,
        advanced=True,
        methods=_PAPER,
    )
