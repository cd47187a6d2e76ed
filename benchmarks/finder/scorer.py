"""Fit the scorer of the finder's candidates on simulations: `python -m benchmarks.finder.scorer CACHE`.

It writes src/regimes/finder/selection/candidate_scorer.json. CACHE keeps the candidates of the simulated recordings;
empty it after any change to the corpus, the features, the candidates or their measures.
"""

import argparse
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.finder.corpus import simulated
from benchmarks.finder.corpus.draws import Array, Labels
from benchmarks.timing import equal_threads
from regimes import Recording
from regimes.finder.candidates.families import level_families, window_families
from regimes.finder.candidates.family import Family
from regimes.finder.candidates.survey import survey_of
from regimes.finder.features.blocks import block_length, blocks_of
from regimes.finder.features.calibration import encoder_for, sample_of
from regimes.finder.selection import scorer
from regimes.finder.selection.pool import ADDED_ENTROPY, FIRST, MEASURES, Pool, pool_of
from regimes.finder.selection.scorer import Scorer, running_sums, split_weights, standardised

LOT = 250
HIDDEN, NETWORKS = (64, 32), 6
STEPS, BATCH, RATE, DECAY = 5500, 48, 0.007, 3e-3
WORTH_OF_ARI = 6
"""Against the cross-entropy, which alone would not care how wrong a wrong choice is."""
NEAR_BEST = 0.025
"""A candidate whose ARI is this far below the best counts as 1/e as right."""
SILENCE = 0.1
"""One regime is a better answer than a candidate whose ARI is below this."""
FINER = 0.95
"""What a real grain that is finer than the coarsest is worth."""


@dataclass(frozen=True)
class Lesson:
    kind: str
    measures: Array
    aris: Array
    """Of a single regime, and then of each candidate."""


def candidates_of(values: Array) -> Pool:
    recordings = [Recording(values)]
    sample = sample_of(recordings)
    encoder = encoder_for(sample)
    survey = survey_of(blocks_of(recordings, encoder, block_length(len(values), encoder)), encoder, 1)
    return pool_of([*window_families(survey, sample), *level_families(recordings, sample, encoder)])


def aris_of(pool: Pool, truth: Labels) -> Array:
    alone = float(truth.max() == 0)
    return np.concatenate([[max(alone, SILENCE)], *((1 - alone) * _family_aris(each, truth) for each in pool.families)])


def _family_aris(family: Family, truth: Labels) -> Array:
    """On the rows that it covers, less the share of the regimes that it has not met."""
    rows = np.flatnonzero(truth >= 0)
    segments = family.segments_at(rows)
    segments, labels, k = segments[segments >= 0], truth[rows[segments >= 0]], truth.max() + 1
    cells, counts = np.unique(segments * k + labels, return_counts=True)
    aris = []
    for groups in family.groups.astype(int) + 1:
        table = np.bincount(groups[cells // k] * k + cells % k, counts, (groups.max() + 1) * k).reshape(-1, k)
        both, ours, theirs, every = (
            (each * (each - 1)).sum() for each in (table, table.sum(1), table.sum(0), table.sum())
        )
        expected = ours * theirs / (every + 1e-9)
        aris.append((both - expected) / ((ours + theirs) / 2 - expected + 1e-9))
    return np.array(aris) * len(np.unique(labels)) / len(np.unique(truth[rows]))


def lesson(seed: int) -> Lesson:
    case = simulated(seed)
    pool = candidates_of(case.values)
    aris = aris_of(pool, case.labels)
    if case.finer is not None:
        aris = np.maximum(aris, FINER * aris[1:].max() * aris_of(pool, case.finer))
    return Lesson(case.kind, pool.measures.astype(np.float16), aris)


def lot(cache: Path, first: int) -> list[dict]:
    if not (path := cache / f"lessons {first}.pickle").exists():
        with equal_threads(1):
            path.write_bytes(pickle.dumps([vars(lesson(seed)) for seed in range(first, first + LOT)]))
    return pickle.loads(path.read_bytes())


def fit_scorer(lessons: list[Lesson]) -> Scorer:
    lessons = [each for each in lessons if len(each.aris) > 1]
    pooled = np.concatenate([each.measures for each in lessons[::3]], dtype=np.float32)
    varies = np.nanstd(pooled, axis=0) > 1e-3
    centres, units = np.nanmean(pooled, axis=0) * varies, np.where(varies, np.nanstd(pooled, axis=0), 1)
    tables = []
    for each in lessons:
        # The first row stands for a single regime.
        targets, measures = np.exp((each.aris - each.aris.max()) / NEAR_BEST), np.r_[[centres], each.measures]
        measures[0, [FIRST, ADDED_ENTROPY]] = 1, 0
        facts = np.float32([each.aris, targets / targets.sum(), measures[:, FIRST], split_weights(measures)])
        tables.append((standardised(measures, centres, units), facts))
    networks = [_descend(tables, seed) for seed in range(NETWORKS)]
    return Scorer(centres, units, *map(np.array, zip(*networks, strict=True)))


def _descend(tables: list[tuple[Array, Array]], seed: int) -> list[Array]:
    """Adam on the cross-entropy of the softmax of each lesson's scores, less the ARI that it would get on average."""
    rng, width, (wide, narrow) = np.random.default_rng(seed), len(MEASURES), HIDDEN
    starting = (
        *(rng.normal(0, 0.5 / np.sqrt(width), (width, wide)), np.zeros((1, wide))),
        *(rng.normal(0, 1 / np.sqrt(wide), (wide, narrow)), np.zeros((1, narrow))),
        *(rng.normal(0, 0.2, (narrow, 2)), np.zeros((width, 2)), np.zeros((1, 2))),
    )
    weights = [np.float32(each) for each in starting]
    first, first_bias, second, second_bias, output, linear, output_bias = weights
    pace, scale = [0 * each for each in weights], [0 * each for each in weights]
    for step, batch in enumerate(rng.choice(len(tables), (STEPS, BATCH)), 1):
        inputs, sizes = np.concatenate([tables[i][0] for i in batch]), np.array([len(tables[i][0]) for i in batch])
        aris, targets, firsts, split_sizes = np.concatenate([tables[i][1] for i in batch], axis=1)
        singles, firsts = np.cumsum(sizes) - sizes, firsts > 0
        lower = np.maximum(inputs @ first + first_bias, 0)
        upper = np.maximum(lower @ second + second_bias, 0)
        merits, splits = (upper @ output + inputs @ linear + output_bias).T
        scores = merits + running_sums(splits * split_sizes, firsts)
        scores[singles] = 0
        odds = np.exp(np.maximum(scores - np.repeat(np.maximum.reduceat(scores, singles), sizes), -30))
        chances = odds / np.repeat(np.add.reduceat(odds, singles), sizes)
        gains = aris - np.repeat(np.add.reduceat(chances * aris, singles), sizes)
        errors = (chances - targets - WORTH_OF_ARI * chances * gains) / BATCH
        errors[singles] = 0
        errors = np.c_[errors, running_sums(errors[::-1], np.roll(firsts, -1)[::-1])[::-1] * split_sizes]
        # Most candidates are plainly wrong and known to be, and teach nothing.
        telling = np.abs(errors).sum(1) > 3e-6
        inputs, lower, upper, errors = inputs[telling], lower[telling], upper[telling], errors[telling]
        at_upper = errors @ output.T * (upper > 0)
        at_lower = at_upper @ second.T * (lower > 0)
        gradients = (
            *(inputs.T @ at_lower + DECAY * first, at_lower.sum(0)),
            *(lower.T @ at_upper + DECAY * second, at_upper.sum(0)),
            *(upper.T @ errors + DECAY / 10 * output, inputs.T @ errors + DECAY * linear, errors.sum(0)),
        )
        for weight, mean, square, gradient in zip(weights, pace, scale, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= RATE * (1 - step / STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            # The weights of a unit that has died would shrink into the subnormal range, where arithmetic is slow.
            weight[np.abs(weight) < 1e-6] = 0
            mean[np.abs(mean) < 1e-12] = 0
    return weights


def write_scorer(fitted: Scorer) -> None:
    rounded = {name: np.round(np.float64(weights), 3).tolist() for name, weights in asdict(fitted).items()}
    text = json.dumps({"inputs": MEASURES, **rounded}, separators=(",", ":"))
    Path(scorer.__file__).with_name("candidate_scorer.json").write_text(text + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--recordings", type=int, default=15_000)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        lots = list(workers.map(partial(lot, arguments.cache), range(0, arguments.recordings, LOT)))
    with equal_threads(1):
        write_scorer(fit_scorer([Lesson(**fields) for each in lots for fields in each]))


if __name__ == "__main__":
    main()
