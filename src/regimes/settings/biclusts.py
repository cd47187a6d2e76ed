"""The settings of `BiclusTS`, and of the scan that it shares with `Segmenter`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from regimes.settings.declaration import Length, choice, count, length, number, special, switch

SCALINGS = ("robust", "zscore", "minmax", "none")
DESCRIPTIONS = ("distribution", "mean", "spectrum", "arma", "polynomial")
PER_CHANNEL = ("window", "jump", "threshold", "sigma", "ridge")
"""The settings of which a channel may have its own."""

_SCAN = ("scan",)

window_setting = partial(length, "Window", "The length of the two windows that are compared; by default about √rows.")
jump_setting = partial(length, "Jump", "The step between pairs of windows; by default a third of the window.")
threshold_setting = partial(
    number,
    "Threshold",
    "The height that a peak needs to be a boundary, on a channel's scores rescaled to run from 0 to 1. "
    "By default it is set from each channel's own noise.",
    high=1,
)
max_regimes_setting = partial(count, "Most regimes", "How many biclusters to look for.", 5)


@dataclass(eq=False, repr=False, kw_only=True)
class ScanSettings:
    window: Length | None = window_setting(methods=_SCAN)
    jump: Length | None = jump_setting(methods=_SCAN)
    threshold: float | None = threshold_setting(methods=_SCAN)
    min_duration: Length | None = length(
        "Shortest stay",
        "The shortest segment. In a scan it is by default the window, or the jump with the paper's scan.",
    )
    scan: str = choice(
        "Scan",
        "Windows that abut, or lie one jump apart as in the paper.",
        ("abutting", "paper"),
        advanced=True,
        methods=_SCAN,
    )
    combine: str = choice(
        "Combine",
        "The union of each channel's boundaries, or those of the average score.",
        ("union", "average"),
        advanced=True,
        methods=_SCAN,
    )
    scaling: str = choice(
        "Scaling",
        "How channels are put on one scale; robust means normal scores.",
        SCALINGS,
        advanced=True,
        methods=_SCAN,
    )
    calibration: str = choice(
        "Calibration",
        "Whether sigma and ridge, unless given, are fixed on the scaled values or cross-validated as in the paper.",
        ("fixed", "paper"),
        advanced=True,
        methods=_SCAN,
    )
    sigma: float | None = number(
        "Sigma", "The kernel's width on the scaled values.", low=1e-12, advanced=True, methods=_SCAN
    )
    ridge: float | None = number(
        "Ridge", "The regularisation of the density difference.", low=1e-12, advanced=True, methods=_SCAN
    )
    per_channel: Mapping[str, Mapping[str, Any]] | None = special(
        "Per channel",
        "A channel's own window, jump, threshold, sigma or ridge. In Python it is a dict such as "
        "{'HR': {'window': 120}}, and in the command HR:window=120, which may be repeated.",
        methods=_SCAN,
    )


@dataclass(eq=False, repr=False)
class SegmenterSettings(ScanSettings):
    method: str = choice(
        "Method", "auto gives RegimeFinder's boundaries, and scan is Algorithm 1 of BiclusTS.", ("auto", "scan")
    )


@dataclass(eq=False, repr=False)
class BiclusTSSettings(ScanSettings):
    window: Length | None = window_setting()
    jump: Length | None = jump_setting()
    _: KW_ONLY
    delta: float = number(
        "Delta", "The largest H, the mean divergence of a bicluster's segments from their union.", 0.01
    )
    max_regimes: int = max_regimes_setting()
    boundaries: Sequence[int] | Sequence[Sequence[int]] | None = special(
        "Boundaries",
        "Your own boundaries in place of the scan. In Python they are rows, or a list of rows for each recording. "
        "The command takes a segments.csv, or a file with one row number a line.",
    )
    description: str = choice("Description", "What is compared between segments.", DESCRIPTIONS, advanced=True)
    addition: bool = switch(
        "Addition", "Add segments and channels after deletion, until the bicluster is maximal.", True, advanced=True
    )
    multiple_deletion: bool = switch(
        "Batch deletion", "Delete in batches while more than 100 segments or channels are left.", True, advanced=True
    )
    overlap: bool = switch("Overlap", "Let a segment belong to several biclusters.", advanced=True)
