"""What a channel does under one label, against the other labels, in plain words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import isnan, log

import numpy as np

from regimes.describe.bands import eeg_bands, eeg_channels
from regimes.describe.quantities import digits_apart, frequency_span, hertz, number, rhythm_words, value_span
from regimes.describe.summaries import HIGH, LOW, MEDIAN, ChannelSummaries, known_mean
from regimes.runtime.arrays import Bools, Floats

COUPLED = 0.2
"""The least correlation, or change of it, that is worth a word."""

_LEVEL, _SPREAD, _MEMORY = 0.45, log(1.7), 0.3
"""The differences that earn a plain word: in rank (from -1 to 1), in the log of the range, and in correlation."""
_FAINT = 0.3
"""A difference of this share of a plain one earns the word with "rather"."""
_EEG_POWER, _OTHER_POWER = log(1.3), log(3)
_ROUNDING = 1e-13
"""A difference of less than this share of a channel's largest value comes from arithmetic, not from the sensor."""
_WORLDS_APART = 50.0
"""Standard deviations."""


def coupling_words(correlation: float, partner: str) -> str:
    """How a channel goes with another: "moves with speed", "moves against speed" or "independent of speed"."""
    relation = "independent of" if abs(correlation) < COUPLED else "moves with" if correlation > 0 else "moves against"
    return f"{relation} {partner}"


def step_words(step: float, unit: str) -> str:
    """For a total or a price, whose level says nothing: "moves by about 0.4 kWh a row"."""
    return f"moves by about {f'{number(step, 2)} {unit}'.strip()} a row" if step else "stands still"


class Describer:
    """Words the summaries of channels. A range runs from the 10th to the 90th percentile.

    Each label is set against all the others. Where labels overlap, or leave most rows out, summarise the whole
    recording under one more label and give that as `whole`: each is then set against the rest of the whole.
    """

    def __init__(
        self,
        summaries: ChannelSummaries,
        channels: Sequence[str],
        units: dict[str, str],
        rate: float | None,
        whole: int | None = None,
    ) -> None:
        self._summaries = replace(summaries, quantiles=_without_rounding_noise(summaries.quantiles))
        self._channels, self._units, self._rate, self._whole = channels, units, rate, whole
        self._contrasts: dict[int, _Contrast] = {}

    def words(self, label: int, channel: int, coupling: str | None = None) -> str:
        """The description, without the channel's name: "high, 152 to 171 bpm", or "10.2 Hz, alpha ×15".

        `coupling` is a phrase from `coupling_words` to include.
        """
        contrast = self._contrast(label)
        low, high = self._summaries.quantiles[label, channel, [LOW, HIGH]].tolist()
        if isnan(low):
            return "missing"
        level = float(contrast.level[channel])
        words = [("low", "high")[level > 0]] if abs(level) > _LEVEL else []
        coupled = [coupling] if coupling else []
        if self._units.get(self._channels[channel]) == "share":  # 1 where a status has one of its values, else 0
            share = float(self._summaries.quantiles[label, channel].mean())
            amount = "under 2" if share == 0 else "over 98" if share == 1 else f"about {5 * round(20 * share)}"
            return ", ".join([*words, f"{amount}% of the time"])
        power = self._power(label, channel) if low < high else None
        if power and self._is_eeg[channel]:
            return ", ".join([*words, power, *coupled])
        period = float(self._summaries.periods[label, channel])
        if low == high:
            words.append("constant")
        elif not isnan(period):
            words.append(f"rhythmic, {rhythm_words(period, self._rate)}")
        elif manner := power or contrast.manner(channel):
            words.append(manner)
        words += coupled
        if not words and len(contrast.others):
            words.append(contrast.faint_difference(channel))
        unit = self._units.get(self._channels[channel], "")
        if low == high:
            values = number(low, digits_apart(self._summaries.quantiles[:, channel, MEDIAN].tolist(), 6))
        else:
            values = value_span(low, high)
        return ", ".join([*words, f"{values}{'' if unit in ('', '°', '%') else ' '}{unit}"])

    @cached_property
    def mere_rounding(self) -> Bools:
        """For each channel, whether it seems to hold only the errors of arithmetic, and so should define nothing.

        Such a channel stays one value to 13 digits, or has no unit and stays under 1e-12 while most others do not.
        """
        quantiles = self._summaries.quantiles
        low, high = (reduce(quantiles, axis=(0, 2), initial=np.nan) for reduce in (np.fmin.reduce, np.fmax.reduce))
        size, no_unit = np.fmax(-low, high), np.array([not self._units.get(name) for name in self._channels])
        return np.asarray((high - low < _ROUNDING * size) | (no_unit & (size < 1e-12) & ((size > 1e-6).mean() >= 0.5)))

    def levels(self, label: int) -> Floats:
        """For each channel, the chance that a value under `label` exceeds one from the rest, less the reverse."""
        return self._contrast(label).level

    def distinctness(self, label: int) -> Floats:
        """For each channel, from 0 to 4, how far its level, range or smoothness sets `label` apart from the others."""
        return self._contrast(label).distinctness() * ~self.mere_rounding

    def _contrast(self, label: int) -> "_Contrast":
        if label not in self._contrasts:
            self._contrasts[label] = _Contrast(self._summaries, label, self._whole)
        return self._contrasts[label]

    @cached_property
    def _is_eeg(self) -> list[bool]:
        return eeg_channels(self._channels, self._units)

    def _power(self, label: int, channel: int) -> str | None:
        """The band whose power differs most from the rest's. Other than in EEG, it must stand out among the bands."""
        bands = eeg_bands(self._rate)
        if not bands or len(bands) != self._summaries.powers.shape[2]:
            return None
        changes, eeg = self._contrast(label).power[channel], self._is_eeg[channel]
        # Above gamma lie the mains and the muscles.
        sizes = np.abs(changes[:5]) if eeg else np.minimum(np.abs(changes), np.abs(changes - np.median(changes)))
        index = int(sizes.argmax())
        if sizes[index] < (_EEG_POWER if eeg else _OTHER_POWER):
            return None
        band, change, peak = bands[index], changes[index], float(self._summaries.peaks[label, channel, index])
        name = band.name if eeg else f"power at {frequency_span(band.low, band.high, self._rate)}"
        words = f"{name} {'×' if change > 0 else '÷'}{number(float(np.exp(abs(change))), 2)}"
        return words if change < 0 or isnan(peak) else f"{hertz(peak)}, {words}"


class _Contrast:
    """How one label differs from the rest. The arrays hold a value for each channel, and 0 where nothing is known."""

    def __init__(self, summaries: ChannelSummaries, label: int, whole: int | None) -> None:
        self._summaries, self._label = summaries, label
        rows, quantiles = summaries.rows, summaries.quantiles
        if whole is None:
            others, rest = np.flatnonzero((np.arange(len(rows)) != label) & (rows > 0)), 1.0
        else:
            others, rest = np.array([whole] * bool(rows[label] < rows[whole]), int), 1 - rows[label] / rows[whole]
        self.others = others
        self._ranges = quantiles[:, :, HIGH] - quantiles[:, :, LOW]
        if not len(others):
            nothing: Floats = np.zeros(quantiles.shape[1])
            self.level = self.spread = self.memory = self._others_rhythmic = nothing
            self.power: Floats = np.zeros(summaries.powers.shape[1:])
            return
        own, theirs = quantiles[label][None, :, :, None], quantiles[others][:, :, None]
        ranks = ((own > theirs).sum((2, 3)) - (own < theirs).sum((2, 3))) / quantiles.shape[2] ** 2
        ranks[np.isnan(theirs[:, :, 0, 0])] = np.nan
        # The label ranks evenly against its own part of the whole, so its rank against the rest is larger by this.
        self.level = np.clip(_known(known_mean(ranks, rows[others])) / max(rest, 0.2), -1, 1)
        usual_range = np.sort(self._ranges[others], axis=0)[(len(others) - 1) // 2]
        self.spread = _known(np.log(self._ranges[label] + 1e-300) - np.log(usual_range + 1e-300))
        self.memory = _known(summaries.memories[label] - known_mean(summaries.memories[others], rows[others]))
        rhythmic = rows[others] @ np.isfinite(summaries.periods[others]) > rows[others].sum() / 2
        self._others_rhythmic = rhythmic & np.isfinite(summaries.memories[label])
        with np.errstate(divide="ignore", invalid="ignore"):
            power = known_mean(summaries.powers[others], rows[others])
            self.power = _known(np.log(summaries.powers[label] / power))

    def manner(self, channel: int) -> str | None:
        """A word for how a channel without a rhythm varies, if that differs plainly."""
        if abs(self.spread[channel]) > _SPREAD:
            return "variable" if self.spread[channel] > 0 else "steady"
        if self._others_rhythmic[channel]:
            return "not rhythmic"
        if abs(self.memory[channel]) > _MEMORY:
            return "smooth" if self.memory[channel] > 0 else "rough"
        return None

    def faint_difference(self, channel: int) -> str:
        """The largest of the differences that are too small for a plain word."""
        quantiles = self._summaries.quantiles[:, channel]
        medians = quantiles[self.others, MEDIAN]
        if (medians < quantiles[self._label, LOW]).any() and (medians > quantiles[self._label, HIGH]).any():
            return "mid-range"
        sizes = self.level[channel] / _LEVEL, self.spread[channel] / _SPREAD, self.memory[channel] / _MEMORY
        size, words = max(
            zip(sizes, (("low", "high"), ("steady", "variable"), ("rough", "smooth")), strict=True),
            key=lambda each: abs(each[0]),
        )
        return f"rather {words[int(size > 0)]}" if abs(size) > _FAINT else "usual level"

    def distinctness(self) -> Floats:
        label, others, summaries = self._label, self.others, self._summaries
        medians, each = summaries.quantiles[:, :, MEDIAN], np.ones(len(others))
        extent = np.fmax.reduce(summaries.quantiles[:, :, HIGH]) - np.fmin.reduce(summaries.quantiles[:, :, LOW])
        widths = self._ranges + 1e-3 * extent + 1e-300
        shifts = np.abs(2.56 * (medians[label] - medians[others]) / ((widths[label] + widths[others]) / 2))
        # Beside the odd label that holds a filler all the others are low, which says nothing about any of them.
        plausible = shifts < _WORLDS_APART
        shifts[~plausible & (plausible.sum(0) > 0.6 * len(others))] = np.nan
        # A flag that is constant under one label would else be endlessly steady there.
        spreads = np.log(widths + known_mean(widths, np.ones(len(widths))) / 2)
        steps = np.log(np.maximum(1 - summaries.memories, 1e-4)) / 2
        ratios = (np.abs(2 * known_mean(size[label] - size[others], each)) for size in (spreads, steps))
        return np.asarray(np.max(_known(np.array([known_mean(_capped(shifts), each), *map(_capped, ratios)])), axis=0))


def _capped(sizes: Floats) -> Floats:
    """Each counts for at most 4, so that no single label far from the rest defines them all."""
    return sizes / (1 + sizes / 4)


def _known(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def _without_rounding_noise(quantiles: Floats) -> Floats:
    """The quantiles, made one value where they differ only by the errors of arithmetic."""
    size = np.fmax.reduce(np.abs(quantiles[:, :, LOW : HIGH + 1]), axis=(0, 2), initial=0)
    steps = 10 ** np.floor(np.log10(np.where(size > 1e-280, size, 1e-280) * _ROUNDING))[:, None]
    noise = (quantiles[:, :, HIGH] - quantiles[:, :, LOW])[:, :, None] < steps
    with np.errstate(over="ignore"):
        return np.where(noise, np.round(quantiles / steps) * steps, quantiles)
