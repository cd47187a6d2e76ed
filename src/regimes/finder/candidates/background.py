"""What a channel does whatever the regime: a trend, a slow cycle or a wander. Arrays are channels × points."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from regimes.runtime.arrays import Floats

_WIDTHS = (2, 3, 5, 8, 13, 21, 34, 55)
_PLAIN_JUMP, _LIKELY_JUMP, _SURE_JUMP = 5.0, 3.0, 14.0
"""In standard errors."""


def smoothed(levels: Floats, width: int) -> Floats:
    """Under a triangular window. The ends are mirrored through their mean, so that a trend runs on."""
    width = max(min(width, levels.shape[1] // 2), 1)
    ends = [
        2 * part[:, : width // 4 + 1].mean(1, keepdims=True) - part[:, width - 1 :: -1]
        for part in (levels, levels[:, ::-1])
    ]
    padded = np.hstack([ends[0], levels, ends[1][:, ::-1]])
    return np.asarray(uniform_filter1d(uniform_filter1d(padded, width), width)[:, width:-width])


def background_beside_jumps(levels: Floats, quanta: Floats) -> Floats | None:
    """The smooth part that is left when the plain jumps are taken out, or None if there is no jump.

    `quanta` are the channels' steps of rounding, which are no jumps.
    """
    levels = np.array([_without_spikes(each) for each in levels])
    sums = np.cumsum(np.pad(levels, ((0, 0), (1, 0))), axis=1, dtype=np.float64)
    jumps, evidence, widths = np.zeros(levels.shape), np.zeros(len(levels)), np.full(len(levels), _WIDTHS[3])
    chosen_errors = np.zeros(len(levels))
    for width in (width for width in _WIDTHS if 12 * width <= levels.shape[1]):
        means = (sums[:, width:] - sums[:, :-width]) / width
        far_before, before, after, far_after = (
            means[:, i * width :][:, : means.shape[1] - 3 * width] for i in range(4)
        )
        # This contrast is blind to a slope and a bend, and gives a jump its full size.
        contrast = 1.5 * (after - before) - 0.5 * (far_after - far_before)
        sizes = np.abs(contrast)
        errors = np.maximum(1.48 * np.median(sizes[:, :: 1 + width // 2], axis=1), 0.3 * quanta + 1e-3)
        scores = sizes * (sizes == maximum_filter1d(sizes, 3 * width + 1)) / errors[:, None]
        found = np.log(np.clip(scores, _PLAIN_JUMP, _SURE_JUMP) / _PLAIN_JUMP).sum(1)
        for channel in np.flatnonzero(found > evidence):
            # One missed jump would shift all that follows, so a likely one counts if it is as large as the plain ones.
            usual = np.median(scores[channel, scores[channel] > _PLAIN_JUMP])
            counted = scores[channel] > np.clip(0.55 * usual, _LIKELY_JUMP, max(_PLAIN_JUMP, 0.2 * usual))
            jumps[channel] = np.pad(contrast[channel] * counted, (2 * width, 2 * width - 1))
            evidence[channel], widths[channel], chosen_errors[channel] = found[channel], width, errors[channel]
    if not evidence.any():
        return None
    rest = levels - np.array([_steps(*each) for each in zip(jumps, chosen_errors, strict=True)])
    for width in np.unique(widths):
        rest[widths == width] = smoothed(rest[widths == width], max(2 * width, 8))
    return np.asarray(rest - rest.mean(1, keepdims=True), dtype=np.float32)


def _without_spikes(series: Floats) -> Floats:
    usual = median_filter(series, 7, mode="nearest")
    errors = np.abs(series - usual)
    return np.where(errors > 5 * errors.mean(), usual, series)


def _steps(jumps: Floats, error: float) -> Floats:
    """The running sum of the jumps. One that lands near an earlier level lands on it, or their errors would add up."""
    places = np.flatnonzero(jumps)
    known, path = [0.0], [0.0]
    for jump in jumps[places].tolist():
        landing = path[-1] + jump
        nearest = known[np.abs(np.subtract(known, landing)).argmin()]
        if abs(nearest - landing) > min(5 * error, 0.45 * abs(jump)):
            known.append(nearest := landing)
        path.append(nearest)
    return np.repeat(path, np.diff(np.r_[0, places, len(jumps)]))
