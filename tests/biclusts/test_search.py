from functools import partial
from itertools import combinations, islice

import biclusts_twin as twin
import numpy as np
import pytest

from regimes.biclusts.biclustering.coherence import Described
from regimes.biclusts.biclustering.deletion import deletions
from regimes.biclusts.biclustering.pairs import closest_pair
from regimes.biclusts.biclustering.search import biclusters

DELTA = 0.05


def summaries(seed, n_segments=24, n_channels=5, missing=0.0):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(0, 0.5, size=(n_segments, n_channels, 3))
    for kind in range(3):
        cells = np.ix_(np.arange(kind, n_segments, 4), rng.choice(n_channels, 3, replace=False))
        vectors[cells] = rng.normal(0, 0.5, size=(3, 3)) + 0.2 * vectors[cells]
    weights = rng.integers(20, 200, size=(n_segments, n_channels)) * (rng.random((n_segments, n_channels)) >= missing)
    return vectors, weights.astype(float)


@pytest.mark.parametrize("seed", range(6))
def test_algorithm_2_deletes_the_same_in_the_same_order(seed):
    vectors, weights = summaries(seed)
    steps = deletions(Described(vectors, weights), np.arange(24), np.arange(5), DELTA, multiple=False)
    assert [(s.tolist(), c.tolist()) for s, c in steps] == twin.deletion_steps(vectors, weights, range(24), DELTA)


@pytest.mark.parametrize("seed", range(6))
def test_algorithm_3_matches_its_twin(seed):
    vectors, weights = summaries(seed)
    found = biclusters(Described(vectors, weights), np.arange(24), DELTA, addition=False, multiple=False, overlap=False)
    expected = twin.biclusters(vectors, weights, DELTA, 3)
    assert [(b.segments.tolist(), b.channels.tolist()) for b in islice(found, 3)] == expected


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize(("seed", "n_segments", "missing"), [(0, 24, 0), (1, 24, 0.2), (2, 40, 0.1), (3, 160, 0)])
def test_each_bicluster_is_coherent_and_maximal(seed, n_segments, missing, overlap):
    vectors, weights = summaries(seed, n_segments, missing=missing)
    free = set(range(n_segments))
    search = biclusters(
        Described(vectors, weights), np.arange(n_segments), DELTA, addition=True, multiple=True, overlap=overlap
    )
    found = list(islice(search, 3))
    assert found
    for bicluster in found:
        segments, channels = bicluster.segments.tolist(), bicluster.channels.tolist()
        assert len(segments) > 1
        assert set(segments) <= free
        assert bicluster.incoherence == pytest.approx(twin.incoherence(vectors, weights, segments, channels))
        assert bicluster.incoherence <= DELTA
        for other in free - set(segments):
            if weights[other, channels].any():
                assert twin.incoherence(vectors, weights, [*segments, other], channels) > DELTA
        for other in set(range(5)) - set(channels):
            if np.count_nonzero(weights[segments, other]) > 1:
                assert twin.incoherence(vectors, weights, segments, [*channels, other]) > DELTA
        free -= set() if overlap else set(segments)


def test_multiple_deletion_mostly_reaches_the_same_bicluster_in_few_steps():
    same = 0
    for seed in range(10):
        described = Described(*summaries(seed, n_segments=1200))
        single, multiple = (list(deletions(described, np.arange(1200), np.arange(5), DELTA, m)) for m in (False, True))
        assert len(multiple) < len(single) / 10
        (segments, channels), (expected, expected_channels) = multiple[-1], single[-1]
        alike = len(np.intersect1d(segments, expected)) > 0.95 * len(segments) > 0.7 * len(expected)
        same += alike and channels.tolist() == expected_channels.tolist()
    assert same >= 4


def test_the_search_ends_when_delta_is_zero():
    described = Described(*summaries(5, missing=0.3))
    assert list(biclusters(described, np.arange(24), 0.0, addition=True, multiple=True, overlap=True)) == []


@pytest.mark.parametrize("seed", range(4))
def test_the_closest_pair_is_the_best_of_all_pairs(seed):
    vectors, weights = summaries(seed, missing=0.2)

    def slack(pair):
        seen = np.flatnonzero(weights[list(pair)].all(0))
        room = {channel: DELTA - twin.incoherence(vectors, weights, list(pair), [channel]) for channel in seen}
        return {channel: value for channel, value in room.items() if value >= 0}

    best = max(combinations(range(24), 2), key=lambda pair: sum(slack(pair).values()))
    pair, channels = closest_pair(Described(vectors, weights), np.arange(24), DELTA)
    assert (tuple(pair), channels.tolist()) == (best, list(slack(best)))


def test_a_second_try_finds_the_bicluster_that_deletion_runs_past():
    # Segments 0 and 1 agree in channel 0 alone, far from the rest, so deletion takes them first.
    vectors = np.array([[9, 9], [9, -9], [0, 0], [1, 1], [2, 2.0]])[..., None]
    search = partial(biclusters, Described(vectors, np.ones((5, 2))), np.arange(5), DELTA, multiple=True, overlap=False)
    assert list(search(addition=False)) == []
    assert [(b.segments.tolist(), b.channels.tolist()) for b in search(addition=True)] == [([0, 1], [0])]
