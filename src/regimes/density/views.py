"""Views of a channel beyond its value, which see rhythm."""

import numpy as np

from regimes.runtime.arrays import Floats, Ints


def lagged(series: Floats, lag: int, gaps: Ints) -> Floats:
    """`series` (… × rows) as it was `lag` rows earlier; NaN where that lies before the start or beyond a gap."""
    earlier = np.empty_like(series)
    earlier[..., lag:] = series[..., : max(series.shape[-1] - lag, 0)]
    for start in (0, *gaps):
        earlier[..., start : start + lag] = np.nan
    return earlier


def increments(series: Floats, lag: int, gaps: Ints) -> Floats:
    """The change of `series` (… × rows) over `lag` rows. Take it after scaling, so that ties stay ties."""
    return series - lagged(series, lag, gaps)
