"""Each regime's power, by channel and band of frequency."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from regimes.describe.bands import bands_for
from regimes.describe.measuring import measure_power
from regimes.describe.summaries import known_mean
from regimes.recording import Recording
from regimes.results.finding import Finding


def power_table(finding: Finding, recordings: Sequence[Recording]) -> pl.DataFrame:
    """A row for each regime, channel and band.

    `power` is the variance in the band, in the channel's unit squared, and `share` its part of all the bands'.
    `ratio` is to the power in the other regimes, and `peak` is the frequency of a clear peak within the band.
    Frequencies are in Hz, or without a rate in cycles a row. Cells are null where the episodes are too brief.
    """
    regimes, channels = [regime for regime in finding.regimes if regime.episodes], recordings[0].channels
    bands = bands_for(recordings[0].rate)
    runs = [(regime.episodes.recordings, regime.episodes.starts, regime.episodes.stops) for regime in regimes]
    powers, peaks = measure_power(recordings, runs, bands)
    rows = np.array([regime.n_rows for regime in regimes], dtype=np.float64)
    others = np.array([known_mean(powers, rows * (np.arange(len(rows)) != own)) for own in range(len(rows))])
    with np.errstate(divide="ignore", invalid="ignore"):
        numbers = {"power": powers, "share": powers / np.nansum(powers, axis=2, keepdims=True)}
        numbers |= {"ratio": powers / others.reshape(powers.shape), "peak": peaks}
    names = {"regime": [regime.id for regime in regimes], "name": [regime.name for regime in regimes]}
    table = (
        pl.DataFrame(names, {"regime": pl.Int64, "name": pl.String})
        .join(pl.DataFrame({"channel": channels}), how="cross", maintain_order="left_right")
        .join(pl.DataFrame(bands, ["band", "low", "high"], orient="row"), how="cross", maintain_order="left_right")
        .with_columns(
            pl.Series(name, np.where(np.isfinite(values), values, np.nan).ravel(), nan_to_null=True).round_sig_figs(6)
            for name, values in numbers.items()
        )
    )
    return table.drop("name") if table["name"].is_null().all() else table
