"""Following each channel's background through the states, from past rows alone."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.states.likelihood import States
from regimes.runtime.arrays import Floats
from regimes.runtime.kernels import kernel

_MOST_ERROR = 3.0
"""In standard deviations. A larger error counts as this, so that a spike moves little."""


@dataclass(frozen=True, eq=False)
class Background:
    """A level under each coordinate that follows the points slowly, whatever the state. Arrays are flat."""

    gains: Floats
    """The share of each point's error by which the level moves. With 0 there is no background."""
    slope_gains: Floats
    """And the share by which its slope changes, which lets it follow a cycle without lag (Holt's method)."""
    first: Floats
    last: Floats
    """The level at the start and at the end of the fitted rows."""


class BackgroundFollower:
    """Takes the background out of points as they come.

    A background that had followed a wrong state would confirm it. So the likeliest path into each state has one of its
    own, and that of the best path is the one taken out.
    """

    def __init__(self, background: Background, states: States, start: Floats) -> None:
        self._gains = np.array([background.gains, background.slope_gains], dtype=np.float64)
        self._means, self._noise = states.means.reshape(len(states), -1), states.noise.ravel()
        self._switches = -states.transitions[0, :-1] / states.temper
        self._courses = np.tile([start, 0 * start], (len(states), 1, 1)).astype(np.float64)
        self._costs = np.zeros(len(states))

    @property
    def cost(self) -> float:
        """The negative log-likelihood of the best path so far."""
        return float(self._costs.min())

    def remove(self, coordinates: Floats) -> None:
        series = coordinates.reshape(len(self._noise), -1)
        _follow(series, self._means, self._noise, self._switches, self._gains, _MOST_ERROR, self._courses, self._costs)


@kernel
def _follow(
    series: Floats,
    means: Floats,
    noise: Floats,
    switches: Floats,
    gains: Floats,
    most: float,
    courses: Floats,
    costs: Floats,
) -> None:
    """`courses` is states × (level, slope) × series, and is carried on with `costs`. `series` is changed in place."""
    leader = np.zeros(courses.shape[1:])
    for point in range(series.shape[1]):
        best = 0
        for state in range(len(means)):
            best = state if costs[state] < costs[best] else best
        least = costs[best]
        for axis in range(len(noise)):
            leader[0, axis], leader[1, axis] = courses[best, 0, axis], courses[best, 1, axis]
        for state in range(len(means)):
            own, staying, entering = courses[state], costs[state], least + switches[state]
            for axis in range(len(noise)):
                rest = series[axis, point] - means[state, axis]
                if rest == rest:
                    staying += min((rest - own[0, axis]) ** 2 / noise[axis], 4 * most**2) / 2
                    entering += min((rest - leader[0, axis]) ** 2 / noise[axis], 4 * most**2) / 2
            costs[state], source = min(staying, entering), own if staying <= entering else leader
            for axis in range(len(noise)):
                error, bound = series[axis, point] - means[state, axis] - source[0, axis], most * np.sqrt(noise[axis])
                known = error == error
                error = min(max(error, -bound), bound) if known else 0.0
                # A slope fades in a hole.
                own[1, axis] = source[1, axis] + gains[1, axis] * error if known else 0.9 * source[1, axis]
                own[0, axis] = source[0, axis] + gains[0, axis] * error + own[1, axis]
        for axis in range(len(noise)):
            series[axis, point] -= leader[0, axis]
