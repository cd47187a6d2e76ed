"""Recordings with a known truth, for examples, tests and benchmarks."""

from regimes.simulate.composite import Composite as Composite
from regimes.simulate.composite import GaussianSource as GaussianSource
from regimes.simulate.composite import composite_example as composite_example
from regimes.simulate.composite import composite_source as composite_source
from regimes.simulate.example import Example as Example
from regimes.simulate.example import example as example
from regimes.simulate.planted_regimes import Planted as Planted
from regimes.simulate.planted_regimes import planted as planted
