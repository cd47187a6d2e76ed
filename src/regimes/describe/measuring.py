"""From labelled rows to `ChannelSummaries`, in time and memory that do not grow with the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regimes.describe.bands import Band, band_powers, eeg_bands, periodogram
from regimes.describe.picking import excerpts_among, measure_excerpts, rows_among, values_at
from regimes.describe.rhythm import periods_and_memories
from regimes.describe.summaries import HIGH, LOW, MEDIAN, ChannelSummaries, known_mean, quantiles_of, weighted_quantiles
from regimes.engine.passes import Chunk
from regimes.engine.rows import Rows, offsets_of
from regimes.runtime.arrays import Floats, Ints

_MOST_VALUES = 1 << 20
_EXCERPTS, _EEG_EXCERPTS = 5, 16
_EEG_SECONDS = 4
_MOST_VALUES_FOR_POWER = 1 << 22


def summarise_runs(
    recordings: Sequence[Rows],
    owners: Ints,
    starts: Ints,
    stops: Ints,
    labels: Ints,
    n_labels: int | None = None,
    excerpt_rows: int = 1024,
) -> ChannelSummaries:
    """Summarise every channel under each label, from a bounded sample of its rows and a few excerpts of its runs.

    Run `i` is the rows `[starts[i], stops[i])` of `recordings[owners[i]]`, and has the label `labels[i]`. Runs may come
    in any order and may overlap, and those labelled -1 are passed over. A period is found if it is under two fifths of
    an excerpt, so give a larger `excerpt_rows` to see slower rhythms. A label with only brief runs has no rhythm.
    """
    runs = _runs_by_label(recordings, owners, starts, stops, labels, n_labels)
    n_channels, rate = len(recordings[0].channels), recordings[0].rate
    if not runs:
        nothing = np.empty((0, n_channels))
        return ChannelSummaries.without_bands(np.empty(0), nothing[:, :, None], nothing, nothing)
    room = _MOST_VALUES // (len(runs) * n_channels)
    samples = values_at(recordings, [rows_among(*own, int(np.clip(room // 4, 250, 1000))) for own in runs])

    bands, length, count = eeg_bands(rate), max(min(room // _EXCERPTS, excerpt_rows), 256), _EXCERPTS
    if bands and rate:
        length = max(length, round(_EEG_SECONDS * rate))
        count = int(np.clip(2 * room // length, _EXCERPTS, _EEG_EXCERPTS))
    excerpts = [excerpts_among(*own, length, count) for own in runs]
    measures = measure_excerpts(recordings, excerpts, partial(_measured, _even(length) if bands else 0))

    periods, memories = np.full((2, len(runs), n_channels), np.nan)
    powers, peaks = np.full((2, len(runs), n_channels, len(bands)), np.nan)
    for label, (spans, own) in enumerate(zip(excerpts, measures, strict=True)):
        if own:
            own_periods, own_memories, periodograms = zip(*own, strict=True)
            lengths = np.diff(spans)[:, 0]
            # NaN sorts last, so at least half of the excerpts must have a rhythm.
            periods[label] = np.sort(own_periods, axis=0)[(len(own) - 1) // 2]
            memories[label] = known_mean(np.array(own_memories), lengths)
            if bands:
                powers[label], peaks[label] = band_powers(periodograms, lengths, bands, rate)
    rows = np.array([(own_stops - own_starts).sum() for own_starts, own_stops in runs], dtype=np.float64)
    return ChannelSummaries(rows, np.array([quantiles_of(each) for each in samples]), periods, memories, powers, peaks)


def summarise_sample(values: Floats, weights: Floats, steps: Floats | None = None) -> tuple[ChannelSummaries, Floats]:
    """Summarise rows that belong to each label in part, as the rows of a mixture do.

    `values` is rows × channels, `weights` is labels × rows, and `steps` is each row less the row before it. Returns
    the summaries and, as labels × channels, the median size of a step, which is NaN without `steps`.
    """
    quantiles = weighted_quantiles(values.T, weights)
    unknown = np.full(quantiles.shape[:2], np.nan)
    step = unknown if steps is None else weighted_quantiles(np.abs(steps).T, weights)[:, :, MEDIAN]
    # In a Gaussian series the middle 80% span 2.563 σ, and the median step is 0.954 σ √(1 − correlation).
    sigma = (quantiles[:, :, HIGH] - quantiles[:, :, LOW]) / 2.563
    memories = np.maximum(1 - (step / np.where(sigma > 0, 0.954 * sigma, np.nan)) ** 2, -1)
    return ChannelSummaries.without_bands(weights.sum(1), quantiles, unknown, memories), step


def measure_power(
    recordings: Sequence[Rows], runs: Sequence[tuple[Ints, Ints, Ints]], bands: Sequence[Band]
) -> tuple[Floats, Floats]:
    """Sets × channels × bands, twice: the power, and the frequency of a clear peak or NaN.

    Each set of runs is (owners, starts, stops). Every row counts, until the sets hold 4 million values in all; past
    that, excerpts spread evenly over each set do.
    """
    n_channels, rate, offsets = len(recordings[0].channels), recordings[0].rate, offsets_of(recordings)
    length = _even(round(_EEG_SECONDS * rate) if rate and eeg_bands(rate) else 2048)
    powers, peaks = np.full((2, len(runs), n_channels, len(bands)), np.nan)
    count = max(_MOST_VALUES_FOR_POWER // (max(len(runs), 1) * n_channels * length), _EXCERPTS)
    excerpts = [
        excerpts_among(starts + offsets[own], stops + offsets[own], length, count) for own, starts, stops in runs
    ]
    measures = measure_excerpts(recordings, excerpts, partial(_periodogram, length)) if runs else []
    for index, (spans, periodograms) in enumerate(zip(excerpts, measures, strict=True)):
        if periodograms:
            powers[index], peaks[index] = band_powers(periodograms, np.diff(spans)[:, 0], bands, rate)
    return powers, peaks


def _runs_by_label(
    recordings: Sequence[Rows], owners: Ints, starts: Ints, stops: Ints, labels: Ints, n_labels: int | None
) -> list[tuple[Ints, Ints]]:
    """The starts and stops of each label's runs, as rows numbered through all the recordings."""
    n_labels = int(labels.max(initial=-1)) + 1 if n_labels is None else n_labels
    # NumPy sorts 16-bit numbers by their digits, in linear time.
    order = np.argsort(labels.astype(np.int16) if n_labels < 1 << 15 else labels, kind="stable")
    cuts = labels[order].searchsorted(np.arange(n_labels + 1))
    shifts = offsets_of(recordings)[owners]
    by_label = (np.split((ends + shifts)[order], cuts)[1:-1] for ends in (starts, stops))
    return list(zip(*by_label, strict=True))


def _measured(size: int, values: Floats, chunk: Chunk) -> tuple[Floats, Floats, Floats]:
    series = np.array(values.T, dtype=np.float64, order="C")
    return *periods_and_memories(series), periodogram(series, size) if size else np.empty(0)


def _periodogram(size: int, values: Floats, chunk: Chunk) -> Floats:
    return periodogram(np.array(values.T, dtype=np.float64, order="C"), size)


def _even(length: int) -> int:
    return length + length % 2
