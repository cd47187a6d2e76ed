"""What each part of the finder is worth: `python -m benchmarks.finder.ablation DATA`.

Each row is the mean ARI without one part: over the labelled collections, and over simulated recordings that the scorer
has not seen. Sources of candidates are left out of the choice only, so the scorer is not fitted again.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.finder.corpus import simulated
from benchmarks.finder.corpus.draws import Array, Labels
from benchmarks.finder.data import labelled
from benchmarks.timing import equal_threads
from regimes import RegimeFinder
from regimes.finder import fitting
from regimes.finder.candidates.families import BICLUSTER_MEASURES, TREE_MEASURES
from regimes.finder.candidates.family import Family
from regimes.finder.candidates.level_views import VIEW_KINDS
from regimes.finder.selection.choice import ScoredPool
from regimes.metrics import ari

SOURCES: dict[str, Callable[[Family], bool]] = {
    "trees": lambda family: family.names == TREE_MEASURES,
    "biclusters": lambda family: family.names == BICLUSTER_MEASURES,
    **{f"levels, {kind}": lambda family, kind=kind: getattr(family.origin, "kind", "") == kind for kind in VIEW_KINDS},
}
FIRST_SEED = 1_000_000


def variants(values: Array) -> Iterator[tuple[str, Labels]]:
    pools, make = [], fitting.scored_pool
    with patch.object(fitting, "scored_pool", lambda *given: pools.append(make(*given)) or pools[-1]):
        yield "nothing", RegimeFinder().fit(values).labels_
    (found,), rows = pools, np.arange(len(values))

    def labels(pool: ScoredPool, candidate: int | None, groups: Callable[[int], Labels]) -> Labels:
        if candidate is None:
            return 0 * rows
        # Rows outside the excerpts or in holes have no candidate's label.
        return np.append(groups(candidate), -2)[pool.family(candidate).blocks.holding(rows)]

    yield "the state model", labels(found, found.chosen, found.regimes)
    yield "the state model and the rule on brief groups", labels(found, found.chosen, found.labels)
    likeliest = None if found.chosen is None else int(found.scores.argmax())
    yield "the state model and the pooling of chances", labels(found, likeliest, found.regimes)
    for name, is_source in SOURCES.items():
        dropped = np.array([is_source(family) for family in found.pool.families], dtype=bool)[found.pool.owners]
        rest = replace(found, scores=np.where(dropped, -1e3, found.scores))
        yield f"the state model and {name}", labels(rest, rest.chosen, rest.regimes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recordings", type=int, default=400)
    arguments = parser.parse_args()
    cases = [(series.collection, series.values, series.labels) for series in labelled(arguments.data)]
    made = map(simulated, range(FIRST_SEED, FIRST_SEED + arguments.recordings))
    cases += [("simulated", case.values, case.labels) for case in made]
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for collection, values, truth in cases:
        for name, labels in variants(values):
            scores[name][collection].append(ari(truth[labels > -2], labels[labels > -2]))
    print("| without | labelled collections | simulated |")
    for name, by_collection in scores.items():
        on_simulated = np.mean(by_collection.pop("simulated"))
        print(f"| {name} | {np.mean([np.mean(each) for each in by_collection.values()]):.3f} | {on_simulated:.3f} |")


if __name__ == "__main__":
    with equal_threads(1):
        main()
