"""Each source with the channels that set it apart."""

import numpy as np

from regimes.describe import Describer, summarise_sample
from regimes.describe.summaries import HIGH, LOW, MEDIAN
from regimes.drift.features.sample import RowSample
from regimes.results.drift import Source
from regimes.runtime.arrays import Floats

_MOST_CHANNELS = 3


def describe(sample: RowSample, memberships: Floats, *, rhythm: bool) -> tuple[Source, ...]:
    """`memberships` is sources × the sample's rows."""
    sample = sample.as_given()
    recording = sample.recordings[0]
    summaries, steps = summarise_sample(sample.values, memberships, sample.steps() if rhythm else None)
    describer = Describer(summaries, recording.channels, recording.units, recording.rate)
    sources = []
    for id, quantiles in enumerate(summaries.quantiles):
        strengths = describer.distinctness(id)
        ranked = np.argsort(-strengths, kind="stable")[:_MOST_CHANNELS]
        telling = ranked[strengths[ranked] >= 0.3 * strengths.max()].tolist()
        words = "; ".join(f"{recording.channels[channel]} {describer.words(id, channel)}" for channel in telling)
        sources.append(Source(id, words, quantiles[:, LOW], quantiles[:, MEDIAN], quantiles[:, HIGH], steps[id]))
    return tuple(sources)
