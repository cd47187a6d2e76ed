"""Recordings with a known truth, for examples, tests and benchmarks."""

from regimes.simulate.planted_regimes import Planted as Planted
from regimes.simulate.planted_regimes import planted as planted
