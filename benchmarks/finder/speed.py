"""RegimeFinder's time and memory: `python -m benchmarks.finder.speed`. It needs hmmlearn."""

import logging
import tracemalloc

import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.finder.corpus.draws import Array
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show
from regimes import RegimeFinder


def recording(rows: int, channels: int, episodes: int) -> Array:
    rng = np.random.default_rng(0)
    order = np.cumsum(rng.integers(1, 5, episodes)) % 5
    return rng.standard_normal((rows, channels)) + rng.normal(0, 1.5, (5, channels))[order].repeat(rows // episodes, 0)


def seconds(values: Array) -> float:
    return best_seconds(lambda: RegimeFinder().fit(values), repeats=2, warm_up=False, clock=processor_clock)


def main() -> None:
    logging.disable()
    values = recording(1_000_000, 6, 50)
    RegimeFinder().fit(values)
    peer = GaussianHMM(5, "diag", n_iter=10, tol=-np.inf, random_state=0)
    theirs = best_seconds(lambda: peer.fit(values), repeats=1, warm_up=False, clock=processor_clock)
    show("hmmlearn, ten iterations at 1,000,000 x 6: seconds", theirs)
    for name, episodes in (("50 episodes", 50), ("no change", 1), ("2,000 episodes", 2000)):
        values = recording(1_000_000, 6, episodes)
        show(f"{name}: seconds", own := seconds(values))
        show(f"{name}: times faster than hmmlearn", theirs / own, at_least=10)
        tracemalloc.start()
        RegimeFinder().fit(values)
        show(f"{name}: peak memory over the input's", tracemalloc.get_traced_memory()[1] / values.nbytes, at_most=3)
        tracemalloc.stop()
        show(f"{name}: cost of 10 times the rows", seconds(recording(10_000_000, 6, episodes)) / own, at_most=12)
        show(f"{name}: cost of 10 times the channels", seconds(recording(1_000_000, 60, episodes)) / own, at_most=12)


if __name__ == "__main__":
    with equal_threads(1):
        main()
