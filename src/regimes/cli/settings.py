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
    """Largest incoherence H of a bicluster. Default: 0.01; for cheng-church, a twentieth of the whole matrix's."""
    max_regimes: int | None = None
    """How many biclusters to look for. Default: 5."""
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


@Parameter(name="*", group="Classical methods")
@dataclass(frozen=True, kw_only=True)
class Classical:
    segments: bool | None = None
    """Run on the means of segments, not on rows. --window, --jump and --threshold imply it."""
    random_state: int | None = None
    """Seed. Default: 0."""
    alpha: float | None = None
    """cheng-church: multiple deletion removes what fits this many times worse than H (1.5). xmotifs, quest: least
    share of the channels, or of the rows, in a block (0.05)."""
    as_biclust: bool | None = None
    """cheng-church: no addition after single deletion, which gives the blocks of R's biclust."""
    ns: int | None = None
    """xmotifs, quest: seeds to try. Default: 10."""
    nd: int | None = None
    """xmotifs, quest: sets to try with each seed. Default: 10."""
    sd: int | None = None
    """xmotifs, quest: size of each set. Default: 5."""
    levels: int | None = None
    """xmotifs, quest: number of states. Default: 10."""
    binning: Literal["width", "quantile", "shared"] | None = None
    """xmotifs, quest: states of equal width (the default) or count in each channel, or on one shared scale."""
    release: float | None = None
    """plaid: share of a row's or channel's sum of squares that its layer must explain. Default: 0.7."""
    shuffles: int | None = None
    """plaid: most shuffles in the permutation test. Default: 19."""
    back_fits: int | None = None
    """plaid: rounds of refitting after each layer. Default: 5."""
    background: Literal["both", "channels"] | None = None
    """plaid: background effects of both rows and channels (the default), or of the channels alone."""
    min_rows: int | None = None
    """bimax: fewest rows in a block. Default: 2."""
    min_channels: int | None = None
    """bimax: fewest channels in a block. Default: 2."""
    quantile: float | None = None
    """bimax: a value is high above this quantile of its channel. Default: 0.5."""
    max_blocks: int | None = None
    """bimax: blocks to enumerate, of which the largest are kept. Default: 1000."""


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
