"""Fit the judge that chooses among the finder's candidates: `python -m benchmarks.finder.judge DATA CACHE`.

It writes src/regimes/finder/judge.json, and into CACHE the judges that never saw a collection or half of its series,
which benchmarks/finder/accuracy.py scores. Delete CACHE after any change to the features, the levels or the measures.
"""

import argparse
import json
import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from benchmarks.finder.corpus import RARE_KINDS, Array, Labels, recut, simulated
from benchmarks.finder.data import BEST_PEER_AND_GOAL, labelled
from benchmarks.timing import equal_threads
from regimes import Recording
from regimes.finder import choice
from regimes.finder.candidates.survey import survey_of
from regimes.finder.choice import Candidates, Judge
from regimes.finder.features.blocks import block_length, blocks_of
from regimes.finder.features.calibration import encoder_for, sample_of

SIMULATED = "simulated"
REAL_SHARE = 0.3
"""Of the training weight. More fits the collections at hand better, and a collection that was left out worse."""
HIDDEN, NETWORKS = 32, 4
STEPS, BATCH, RATE, DECAY = 8000, 48, 0.01, 1e-3
NEAR_BEST = 0.025
"""A candidate whose ARI is this far below the best counts as 1/e as right."""


@dataclass(frozen=True)
class Lesson:
    source: str
    kind: str
    series: int
    """Its place in its collection, or its seed."""
    candidates: Candidates
    aris: Array
    """Of a single regime, and then of each candidate."""


def lesson(source: str, kind: str, series: int, values: Array, labels: Labels, block: int | None = None) -> Lesson:
    recordings = [Recording(values)]
    encoder = encoder_for(sample_of(recordings))
    blocks = blocks_of(recordings, encoder, block or block_length(len(values), encoder))
    survey = survey_of(blocks, encoder, 1)
    truth = np.add.reduceat(np.eye(labels.max() + 2)[labels, :-1], blocks.starts)[survey.kept]
    in_segments = [np.add.reduceat(truth, tree.edges[:-1] * tree.level.step) for tree in survey.trees]
    tables = [truth.sum(0, keepdims=True)] + [
        np.eye(count)[survey.trees[tree].groups[count - 1]].T @ in_segments[tree]
        for tree, count in zip(survey.candidates.trees, survey.candidates.counts, strict=True)
    ]
    return Lesson(source, kind, series, survey.candidates, np.array([_ari(table) for table in tables]))


def _ari(table: Array) -> float:
    both, rows, columns, every = (
        (each * (each - 1)).sum() for each in (table, table.sum(1), table.sum(0), table.sum())
    )
    expected = rows * columns / every
    room = (rows + columns) / 2 - expected
    return (both - expected) / room if room > 1e-6 * every else 1.0


def real_lessons(data: Path) -> list[Lesson]:
    """Each series, and cuts of it, so that no collection teaches its usual number of regimes."""
    rng, everything, lessons = np.random.default_rng(0), list(labelled(data)), []
    for collection in BEST_PEER_AND_GOAL:
        own = [series for series in everything if series.collection == collection]
        lessons += [lesson(collection, "whole", series.place, series.values, series.labels) for series in own]
        for turn in range(max(40, 4 * len(own))):
            values, labels = recut(rng, *own[turn % len(own)][-2:])
            if np.sort(np.bincount(labels[labels >= 0]))[:-1].sum() > 0.1 * len(labels):
                lessons.append(lesson(collection, "cut", turn % len(own), values, labels))
    return lessons


def simulated_lessons(seeds: range) -> list[Lesson]:
    return [lesson(SIMULATED, kind, seed, *rest) for seed in seeds for kind, *rest in [simulated(seed)]]


def rare_lessons(kind: str) -> list[Lesson]:
    lessons, (count, stream, make) = [], RARE_KINDS[kind]
    for seed in range(count):
        rng = np.random.default_rng([seed, stream])
        values, labels = make(rng, int(rng.choice([1, 1, 2, 3, 6])))
        # Many episodes in short blocks are what a closer look at a long recording shows.
        block = -(-len(values) // int(rng.choice([1280, 4096]))) if kind == "busy" else None
        lessons.append(lesson(SIMULATED, kind, seed, values, labels, block))
    return lessons


def fit_judge(lessons: list[Lesson]) -> Judge:
    """The mean of a few networks, which is one wider network, with the standardisation folded in."""
    lessons = [each for each in lessons if len(each.aris) > 1]
    sizes = Counter((each.source, each.kind == "cut") for each in lessons)
    shares = {key: 1 - REAL_SHARE if key[0] == SIMULATED else REAL_SHARE / (len(sizes) - 1) for key in sizes}
    chances = np.array([shares[key] / sizes[key] for each in lessons for key in [(each.source, each.kind == "cut")]])
    pooled = np.concatenate([each.candidates.measures for each in lessons[::5]])
    centre, unit = pooled.mean(0), pooled.std(0) + 1e-6
    inputs = [np.float32(np.r_[[0 * centre], (each.candidates.measures - centre) / unit]) for each in lessons]
    targets = [np.exp((each.aris - each.aris.max()) / NEAR_BEST) for each in lessons]
    targets = [np.float32(target / target.sum()) for target in targets]
    networks = [_descend(inputs, targets, chances / chances.sum(), seed) for seed in range(NETWORKS)]
    hidden, hidden_bias, output, linear, bias = zip(*networks, strict=True)
    hidden, linear = np.hstack(hidden) / unit[:, None], np.mean(linear, axis=0) / unit
    hidden_bias, bias = np.concatenate(hidden_bias) - centre @ hidden, np.mean(bias, axis=0) - centre @ linear
    return Judge(hidden, hidden_bias, np.concatenate(output) / NETWORKS, linear, bias)


def _descend(inputs: list[Array], targets: list[Array], chances: Array, seed: int) -> list[Array]:
    """Adam on the cross-entropy between each lesson's targets and the softmax of its candidates' scores."""
    rng, width = np.random.default_rng(seed), inputs[0].shape[1]
    starting = rng.normal(0, 0.5 / np.sqrt(width), (width, HIDDEN)), np.zeros(HIDDEN), rng.normal(0, 0.3, HIDDEN)
    weights = [np.float32(each) for each in (*starting, np.zeros(width), np.zeros(1))]
    hidden, hidden_bias, output, linear, bias = weights
    pace, scale = [0 * each for each in weights], [0 * each for each in weights]
    for step, batch in enumerate(rng.choice(len(inputs), (STEPS, BATCH), p=chances), 1):
        measures, sizes = np.concatenate([inputs[i] for i in batch]), np.array([len(inputs[i]) for i in batch])
        singles = np.cumsum(sizes) - sizes
        units = np.tanh(measures @ hidden + hidden_bias)
        scores = units @ output + measures @ linear + bias
        scores[singles] = 0
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, singles), sizes))
        errors = (
            odds / np.repeat(np.add.reduceat(odds, singles), sizes) - np.concatenate([targets[i] for i in batch])
        ) / BATCH
        errors[singles] = 0
        back = errors[:, None] * output * (1 - units**2)
        gradients = (
            measures.T @ back + DECAY * hidden,
            back.sum(0),
            errors @ units + DECAY / 10 * output,
            errors @ measures + DECAY * linear,
            errors.sum(keepdims=True),
        )
        for weight, mean, square, gradient in zip(weights, pace, scale, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= RATE * (1 - step / STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return weights


def midway(first: Judge, second: Judge) -> Judge:
    """The mean of their scores. Real series teach their collections' habits, which a judge without them tempers."""
    return Judge(
        np.hstack([first.hidden, second.hidden]),
        np.r_[first.hidden_bias, second.hidden_bias],
        np.r_[first.output, second.output] / 2,
        (first.linear + second.linear) / 2,
        (first.bias + second.bias) / 2,
    )


def write_judge(judge: Judge, path: Path) -> None:
    rounded = {name: np.round(np.float64(weights), 5).tolist() for name, weights in asdict(judge).items()}
    path.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


def kin_of(collection: str) -> str:
    """Collections that share recordings are left out together."""
    return collection.removesuffix("_full")


def cached(path: Path, make: Callable[[], list[Lesson]]) -> list[Lesson]:
    if not path.exists():
        path.write_bytes(pickle.dumps([{**vars(each)} for each in make()]))
    return [Lesson(**fields) for fields in pickle.loads(path.read_bytes())]


def all_lessons(data: Path, cache: Path, thousands: int) -> list[Lesson]:
    cache.mkdir(parents=True, exist_ok=True)
    lessons = cached(cache / "real.pickle", lambda: real_lessons(data))
    for kind in RARE_KINDS:
        lessons += cached(cache / f"{kind}.pickle", lambda kind=kind: rare_lessons(kind))
    for first in range(0, 1000 * thousands, 1000):
        lessons += cached(cache / f"{first}.pickle", lambda first=first: simulated_lessons(range(first, first + 1000)))
    return lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--thousands", type=int, default=12, help="of simulated recordings")
    arguments = parser.parse_args()
    lessons = all_lessons(arguments.data, arguments.cache, arguments.thousands)
    from_simulations = fit_judge([each for each in lessons if each.source == SIMULATED])
    write_judge(from_simulations, arguments.cache / f"{SIMULATED}.json")
    seen: dict[Path, Callable[[Lesson], bool]] = {Path(choice.__file__).with_name("judge.json"): lambda each: True}
    for half in (0, 1):
        seen[arguments.cache / f"without half {half}.json"] = lambda each, half=half: each.series % 2 != half
    for kin in map(kin_of, BEST_PEER_AND_GOAL):
        seen[arguments.cache / f"without {kin}.json"] = lambda each, kin=kin: kin_of(each.source) != kin
    for path, is_seen in seen.items():
        from_both = fit_judge([each for each in lessons if each.source == SIMULATED or is_seen(each)])
        write_judge(midway(from_simulations, from_both), path)


if __name__ == "__main__":
    with equal_threads(1):
        main()
