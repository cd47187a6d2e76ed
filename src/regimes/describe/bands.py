"""Power in bands of frequency: the usual bands of EEG where the rate suits them, and else bands of two octaves."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from regimes.describe.quantities import frequency_span
from regimes.describe.rhythm import centred
from regimes.describe.summaries import known_mean
from regimes.runtime.arrays import Floats

_EEG_NAMES, _EEG_EDGES = ("delta", "theta", "alpha", "beta", "gamma"), (0.5, 4.0, 8.0, 13.0, 30.0, 45.0)
_EEG_RATES = 60, 5000
_ELECTRODE = r"(fp|af|fc|ft|cp|tp|po|[fctpo])(z|\d\d?)"
_EEG_CHANNEL = re.compile(rf"(?<![a-z])i?eeg|^{_ELECTRODE}-[a-z]", re.IGNORECASE)
_PROMINENT = 2.0
"""A peak is this many times as high as the spectrum at both edges of its band."""


class Band(NamedTuple):
    """The frequencies `[low, high)`, in Hz, or in cycles a row for a recording without a rate."""

    name: str
    low: float
    high: float


def eeg_bands(rate: float | None) -> list[Band]:
    """The EEG bands that lie below half the rate, then the rest of the spectrum; none where the rate is unsuited."""
    if rate is None or not _EEG_RATES[0] <= rate <= _EEG_RATES[1]:
        return []
    edges = [*(edge for edge in _EEG_EDGES if edge < rate / 2 - 1), rate / 2]
    names = [*_EEG_NAMES, f"above {_EEG_EDGES[-1]:g} Hz"]
    return [Band(name, *ends) for name, ends in zip(names, pairwise(edges), strict=False)]


def bands_for(rate: float | None) -> list[Band]:
    """The EEG bands if the rate suits them, and else four bands of two octaves that end at half the rate."""
    edges = ((rate or 1) / 2 / 4.0 ** np.arange(4, -1, -1)).tolist()
    return eeg_bands(rate) or [Band(frequency_span(*ends, rate), *ends) for ends in pairwise(edges)]


def eeg_channels(channels: Sequence[str], units: dict[str, str]) -> list[bool]:
    """Which channels are EEG, by a unit of microvolts or by their names."""
    electrodes = [re.fullmatch(rf"{_ELECTRODE}\.*", name, re.IGNORECASE) for name in channels]
    # T1 and P2 are also a plant's sensors, so a bare name counts only beside one that no plant uses.
    montage = any(each and (len(each[1]) == 2 or each[1] in "Oo" or each[2] in "Zz") for each in electrodes)
    return [
        units.get(name, "").lower() in ("uv", "µv", "μv") or bool(_EEG_CHANNEL.search(name) or (montage and electrode))
        for name, electrode in zip(channels, electrodes, strict=True)
    ]


def periodogram(series: Floats, size: int) -> Floats:
    """Channels × frequencies `k / size` cycles a row, for up to `size` values. A channel's sum is its variance."""
    places = (np.arange(series.shape[1]) + 0.5) / series.shape[1]
    taper = np.sin(np.pi * np.minimum(2 * np.minimum(places, 1 - places), 0.5)) ** 2
    energy = (series == series) @ taper**2
    spectrum = fft.rfft(centred(series) * taper, size)
    with np.errstate(over="ignore"):
        powers = spectrum.real**2 + spectrum.imag**2
    powers[:, 1 : (size + 1) // 2] *= 2
    return np.asarray(powers / (size * np.where(energy > 0, energy, np.nan))[:, None])


def band_powers(
    periodograms: Sequence[Floats], lengths: Floats, bands: Sequence[Band], rate: float | None
) -> tuple[Floats, Floats]:
    """Channels × bands, twice: the mean power of the excerpts, and the frequency of a clear peak or NaN.

    `lengths` holds each excerpt's rows. A band is NaN if the excerpts are too short to hold a cycle of its middle.
    """
    spectrum = known_mean(np.array(periodograms), lengths)
    step = (rate or 1) / (2 * spectrum.shape[1] - 2)
    resolution = (rate or 1) / np.average(lengths, weights=lengths)
    frequencies = np.arange(spectrum.shape[1]) * step
    smooth = ndimage.gaussian_filter1d(spectrum, max(resolution, 0.25) / step if eeg_bands(rate) else 1, axis=1)
    powers, peaks = np.full((2, len(spectrum), len(bands)), np.nan)
    for index, (_, low, high) in enumerate(bands):
        if resolution > (low + high) / 2:
            continue
        # A frequency on an edge is shared between the two bands.
        top = np.inf if index == len(bands) - 1 else high
        inside = np.clip((top - frequencies) / step + 0.5, 0, 1) - np.clip((low - frequencies) / step + 0.5, 0, 1)
        own = np.flatnonzero(inside)
        powers[:, index] = spectrum[:, own] @ inside[own]
        heights = smooth[:, own]
        clear = heights.max(1) > _PROMINENT * heights[:, [0, -1]].max(1)
        summit = np.maximum(heights[clear] / heights[clear].max(1, keepdims=True) - 0.5, 0)
        peaks[clear, index] = summit @ frequencies[own] / summit.sum(1)
    return powers, peaks
