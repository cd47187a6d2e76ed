"""A small network that turns a candidate's measures into its log-odds against a single regime.

It has learnt from simulated recordings alone. `python -m benchmarks.finder.scorer` fits it again.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from regimes.finder.selection.pool import ADDED_ENTROPY, FIRST, MEASURES
from regimes.runtime.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """A few networks of two hidden layers, whose answers are averaged. Each array but the first two has one of each.

    A network gives two numbers. One is the candidate's own merit. The other judges the split that made it, and counts
    for every finer candidate of the family too, by how much the split says.
    """

    centres: Floats
    units: Floats
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    output: Floats
    linear: Floats
    output_bias: Floats

    def scores(self, measures: Floats) -> Floats:
        inputs = standardised(measures, self.centres, self.units)
        hidden = np.maximum(np.maximum(inputs @ self.first + self.first_bias, 0) @ self.second + self.second_bias, 0)
        merits, splits = (hidden @ self.output + inputs @ self.linear + self.output_bias).mean(0).T
        return np.asarray(merits + running_sums(splits * split_weights(measures), measures[:, FIRST] > 0))


def split_weights(measures: Floats) -> Floats:
    return np.asarray(2.5 * np.float32(measures[:, ADDED_ENTROPY]) ** 0.75)


def running_sums(values: Floats, firsts: Bools) -> Floats:
    """Cumulative sums that start afresh at each of `firsts`."""
    sums = np.cumsum(values, dtype=np.float64)
    return np.asarray(sums - (sums - values)[firsts][np.cumsum(firsts) - 1], dtype=np.float32)


def standardised(measures: Floats, centres: Floats, units: Floats) -> Floats:
    """Absent measures become 0. Extreme ones are drawn in, as the simulations say nothing of what lies beyond."""
    return np.asarray(np.clip(np.nan_to_num((measures - centres) / units), -5, 5), dtype=np.float32)


@cache
def shipped_scorer() -> Scorer:
    weights = json.loads(files(__package__).joinpath("candidate_scorer.json").read_text("utf-8"))
    if tuple(weights.pop("inputs")) != MEASURES:
        raise AssertionError("The scorer was fitted on other measures. Fit it again.")
    return Scorer(**{name: np.array(each, dtype=np.float32) for name, each in weights.items()})
