"""How much a result is broken up in time: the measure by which the BiclusTS paper compares methods."""

from dataclasses import dataclass
from typing import Self

from regimes.results.finding import Finding


@dataclass(frozen=True)
class Fragmentation:
    regimes: int
    runs: int
    """Unbroken runs of rows, in all the regimes together."""
    mean_run_rows: float | None
    mean_channels: float | None
    """The channels of a regime, on average."""
    coverage: float
    """The share of the rows that are in any regime."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        regimes = finding.regimes
        runs = sum(len(regime.episodes) for regime in regimes)
        if not runs:
            return cls(len(regimes), 0, None, None, 0.0)
        lengths = [outline.n_rows for outline in finding.outlines]
        covered = sum(int((finding.labels(index) >= 0).sum()) for index in range(len(lengths)))
        return cls(
            len(regimes),
            runs,
            sum(regime.n_rows for regime in regimes) / runs,
            sum(len(regime.channels) for regime in regimes) / len(regimes),
            covered / sum(lengths),
        )
