"""Why most of a new recording fits no regime: the channels whose values are unlike those that were fitted."""

import numpy as np

from regimes.describe.quantities import value_span
from regimes.engine.rows import Rows
from regimes.engine.sampling import sample_values
from regimes.results.finding import Finding
from regimes.runtime.arrays import Floats

_SAMPLE_ROWS = 2048
_MOST_NAMED = 4
_FAR_NARROWER = 100
"""A channel in a larger unit, such as volts for microvolts, lies inside the fitted range but fills little of it."""


def unassigned_share(finding: Finding, index: int) -> float:
    """The share of one recording's rows that are in no regime; an underestimate where regimes overlap."""
    spans = (regime.episodes.spans_in(index) for regime in finding.regimes)
    return 1 - sum(int((stops - starts).sum()) for starts, stops in spans) / finding.outlines[index].n_rows


def unfamiliar_channels(recording: Rows, fitted_ranges: Floats) -> str:
    """A sentence on the channels that lie outside `fitted_ranges`, which is (lows, highs). Empty if none does."""
    clauses = []
    sample = sample_values([recording], _SAMPLE_ROWS)
    for channel, column, low, high in zip(recording.channels, sample.T, *fitted_ranges, strict=True):
        if not len(values := column[np.isfinite(column)]):
            clauses.append(f"{channel} has no values")
            continue
        first, last = np.quantile(values, [0.001, 0.999])
        if np.mean((values < low) | (values > high)) > 0.25 or _FAR_NARROWER * (last - first) < high - low:
            clauses.append(f"{channel} runs from {value_span(first, last)}, and was fitted on {value_span(low, high)}")
    if len(clauses) > _MOST_NAMED:
        clauses[_MOST_NAMED:] = [f"{len(clauses) - _MOST_NAMED:,} more channel(s) differ too"]
    return f"{'; '.join(clauses)}. Check the units and the sensors." if clauses else ""
