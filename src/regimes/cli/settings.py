"""The options that are estimators' parameters. Each is None unless given, so the estimator's default holds."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from regimes.runtime.errors import RegimesError


@Parameter(name="*", group="Scan (BiclusTS)")
@dataclass(frozen=True, kw_only=True)
class Scan:
    window: str | None = None
    """Length of the two windows that are compared: rows, or a duration such as 2s. Default: about √rows."""
    jump: str | None = None
    """Step between pairs of windows. Default: a third of the window."""
    threshold: float | None = None
    """Height from 0 to 1 that a peak needs to be a boundary. Default: 0.75."""
    scan: Literal["abutting", "paper"] | None = None
    """Windows that abut (the default), or lie one jump apart as in the paper."""
    combine: Literal["union", "average"] | None = None
    """The union of each channel's boundaries (the default), or those of the average score."""
    scaling: Literal["robust", "zscore", "minmax", "none"] | None = None
    """How channels are put on one scale."""
    calibration: Literal["fixed", "paper"] | None = None
    """Sigma and ridge fixed on the scaled values (the default), or by the paper's cross-validation."""
    sigma: float | None = None
    """Kernel width on the scaled values."""
    ridge: float | None = None
    """Regularisation of the density difference."""
    per_channel: list[str] | None = None
    """One channel's own setting, as in HR:window=120. May be repeated."""


@Parameter(name="*", group="Biclustering")
@dataclass(frozen=True, kw_only=True)
class Biclustering:
    delta: float | None = None
    """Largest incoherence H of a bicluster. Default for BiclusTS: 0.01."""
    max_regimes: int | None = None
    """How many biclusters to look for."""
    boundaries: Path | None = None
    """Your own boundaries: the segments.csv of `regimes segment`, or one row number a line."""
    description: Literal["distribution", "mean", "spectrum", "arma", "polynomial"] | None = None
    """What is compared between segments. Default: distribution."""
    addition: Annotated[bool | None, Parameter(negative="--no-addition")] = None
    """Make each bicluster maximal after deletion. On by default."""
    multiple_deletion: Annotated[bool | None, Parameter(negative="--no-multiple-deletion")] = None
    """Delete in batches above 100 segments or channels. On by default."""
    overlap: bool | None = None
    """Let a segment belong to several biclusters."""


def given(method: str, accepted: Collection[str], *groups: Any, **loose: Any) -> dict[str, Any]:
    """The options that the user gave, as parameters. One that the method would ignore is refused."""
    settings = {name: value for group in groups for name, value in asdict(group).items()} | loose
    settings = {name: value for name, value in settings.items() if value is not None}
    for name in settings.keys() - accepted:
        option = "--" + name.replace("_", "-")
        raise RegimesError(f"{option} does not apply to --method {method}. Drop it, or choose a method that has it.")
    if "per_channel" in settings:
        settings["per_channel"] = _per_channel(settings["per_channel"])
    if "boundaries" in settings:
        from regimes.presentation.boundary_files import read_boundaries

        settings["boundaries"] = read_boundaries(settings["boundaries"])
    return settings


def _per_channel(entries: list[str]) -> dict[str, dict[str, Any]]:
    overrides: dict[str, dict[str, Any]] = {}
    for entry in entries:
        try:
            channel, assignment = entry.rsplit(":", 1)
            setting, value = assignment.split("=")
            overrides.setdefault(channel, {})[setting] = value if setting in ("window", "jump") else float(value)
        except ValueError:
            raise RegimesError(f"Cannot read --per-channel {entry!r}. Write it as in HR:window=120.") from None
    return overrides
