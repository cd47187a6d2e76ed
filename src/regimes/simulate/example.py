"""A lifelike recording to try things on: an outing with a wearable."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regimes.recording import Recording
from regimes.runtime.arrays import Floats, Ints

_RATE = 25
_START = np.datetime64("2025-05-17T09:30:00", "us")
_UNITS = {
    "acc_vertical": "g",
    "acc_forward": "g",
    "gyro_thigh": "°/s",
    "heart_rate": "bpm",
    "speed": "km/h",
    "skin_temp": "°C",
}


class _Activity(NamedTuple):
    cadence: float
    """Cycles a second."""
    bounce: float
    sway: float
    swing: float
    lean: float
    pulse: float
    speed: float


_ACTIVITIES = {
    "resting": _Activity(0.25, 0.0, 0.0, 0.0, 0.0, 68, 0.0),
    "walking": _Activity(0.9, 0.28, 0.16, 70, 0.05, 102, 5.0),
    "running": _Activity(1.4, 0.95, 0.42, 190, 0.12, 158, 11.5),
    "cycling": _Activity(1.2, 0.05, 0.04, 115, 0.45, 131, 23.0),
}
_PLAN = (0, 1, 2, 1, 0, 3, 1, 2, 0, 3, 2, 1, 0)


@dataclass(frozen=True, eq=False)
class Example:
    """A simulated recording and its truth."""

    recording: Recording
    labels: Ints
    """The activity of each row, numbered by first appearance."""
    names: tuple[str, ...]


def example(seed: int = 0) -> Example:
    """About half an hour of resting, walking, running and cycling, at 25 Hz.

    Motion changes at once and the heart follows. Skin temperature wanders on its own, and so defines no activity.
    """
    rng = np.random.default_rng(seed)
    labels = np.repeat(_PLAN, rng.integers(90 * _RATE, 190 * _RATE, len(_PLAN)))
    n_rows = len(labels)

    def noise(size: float | Floats, seconds: float = 0.0) -> Floats:
        smooth = _lagging(rng.standard_normal(n_rows), seconds) if seconds else rng.standard_normal(n_rows)
        return np.asarray(size * smooth / smooth.std())

    cadence, bounce, sway, swing, lean, pulse, speed = np.array(list(_ACTIVITIES.values()))[labels].T
    phase = 2 * np.pi * np.cumsum(cadence * (1 + noise(0.03, 3))) / _RATE
    vigour = 1 + noise(0.06, 2)
    channels = [
        1 + vigour * bounce * (np.sin(2 * phase) + 0.3 * np.sin(4 * phase + 1)) + noise(0.012 + 0.12 * bounce),
        lean + vigour * sway * np.cos(2 * phase + 0.6) + noise(0.012 + 0.2 * sway),
        vigour * swing * (np.sin(phase) + 0.25 * np.sin(2 * phase)) + noise(1.5 + 0.05 * swing),
        pulse[0] + _lagging(pulse - pulse[0], 3) + noise(1.8, 1.5),
        np.abs(_lagging(speed, 0.8) * (1 + noise(0.04, 2)) + noise(0.08)),
        33.1 + noise(0.12, 2) + noise(0.02),
    ]
    time = _START + np.arange(n_rows) * np.timedelta64(1_000_000 // _RATE, "us")
    recording = Recording(np.column_stack(channels).round(3), list(_UNITS), time=time, units=_UNITS, name="demo.csv")
    return Example(recording, labels, tuple(_ACTIVITIES))


def _lagging(target: Floats, seconds: float) -> Floats:
    """What follows `target` from zero, with this time constant."""
    response = np.exp(-np.arange(int(8 * seconds * _RATE)) / (seconds * _RATE))
    return np.convolve(target, response / response.sum())[: len(target)]
