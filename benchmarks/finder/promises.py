"""RegimeFinder on simulated data with a known answer: `python -m benchmarks.finder.promises [--runs 40]`."""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

import regimes
from benchmarks.finder.corpus import simulated
from benchmarks.finder.corpus.draws import Array, wander
from benchmarks.timing import show
from regimes.metrics import ari
from regimes.simulate import Planted, planted


def tones(rng: Generator, n: int, channels: int, count: int) -> Array:
    periods, phases = rng.uniform(8, 120, (count, channels)), rng.random((count, channels))
    waves = sum(np.sin(2 * np.pi * (np.arange(n)[:, None] / p + q)) for p, q in zip(periods, phases, strict=True))
    return waves + rng.choice([0, 0.1, 0.3]) * rng.standard_normal((n, channels))


UNCHANGING: dict[str, Callable[[Generator, int, int], Array]] = {
    "white noise": lambda rng, n, channels: rng.standard_normal((n, channels)),
    "Student t noise": lambda rng, n, channels: rng.standard_t(3, (n, channels)),
    "AR(1) at 0.95": lambda rng, n, channels: wander(rng, n, -1 / np.log(0.95), channels),
    "a sine": lambda rng, n, channels: tones(rng, n, channels, 1),
    "a mix of sines": lambda rng, n, channels: tones(rng, n, channels, 3),
}


def planted_scores(truth: Planted) -> tuple[float, float, float]:
    """ARI on the planted rows, channel F1, and the share of one-off rows inside a planted regime."""
    model = regimes.RegimeFinder().fit(truth.recording)
    labels = model.labels_
    matches = [np.bincount(labels[truth.labels == regime] + 1).argmax() - 1 for regime in range(len(truth.channels))]
    named = [set(model.regimes_[match].channels if match >= 0 else ()) for match in matches]
    f1 = [2 * len(own & set(true)) / (len(own) + len(true)) for own, true in zip(named, truth.channels, strict=True)]
    forced = np.isin(labels[truth.labels < 0], [match for match in matches if match >= 0]).mean()
    return ari(truth.labels, labels), float(np.mean(f1)), float(forced)


def sure_rows(seed: int) -> tuple[int, int]:
    """Of a simulated recording's rows with a confidence of 0.9 or more: how many are right, and how many there are.

    Regimes are matched to the true ones one to one, so a true regime that was split or merged counts against it.
    """
    case = simulated(seed)
    model = regimes.RegimeFinder().fit(case.values)
    episodes, labels, sure = model.episodes_, model.labels_, np.zeros(len(case.labels), dtype=bool)
    for start, stop in episodes.filter(episodes["confidence"] >= 0.9).select("start", "stop").iter_rows():
        sure[start:stop] = True
    known, table = (case.labels >= 0) & (labels >= 0), np.zeros((labels.max() + 1, case.labels.max() + 1))
    np.add.at(table, (labels[known], case.labels[known]), 1)
    matches = np.full(len(table), -2)
    ours, theirs = linear_sum_assignment(-table)
    matches[ours] = theirs
    return np.count_nonzero(sure & known & (matches[labels] == case.labels)), np.count_nonzero(sure & known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=900_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)

    scores = np.mean([planted_scores(planted(seed=seed)) for seed in seeds], axis=0)
    show("Planted: ARI", scores[0], at_least=0.9)
    show("Planted: channel F1", scores[1], at_least=0.9)
    show("Planted: one-off rows inside a planted regime", scores[2], at_most=0.1)
    wide = [planted_scores(planted(100, noise_channels=90, seed=seed))[0] for seed in seeds[::4]]
    show("Planted, 90 of 100 channels noise: ARI", np.mean(wide), at_least=0.85)

    right, sure = np.sum([sure_rows(seed) for seed in range(seeds[0], seeds[0] + 8 * len(seeds))], axis=0)
    show("Rows with a confidence of 0.9 or more that are right", right / sure, at_least=0.9)

    for name, make in UNCHANGING.items():
        for n in arguments.rows:
            recordings = (make(np.random.default_rng(seed), n, (1, 3, 6)[seed % 3]) for seed in seeds)
            single = [not regimes.RegimeFinder().fit(values).labels_.any() for values in recordings]
            show(f"One regime and no boundary: {name}, {n:,} rows", np.mean(single), at_least=0.95)

    for n, row in ((152, 76), (400, 203), (2000, 203), (20_000, 203)):
        steps = (np.random.default_rng(seed).standard_normal(n) + 5 * (np.arange(n) >= row) for seed in seeds)
        found = [regimes.Segmenter().fit(values).boundaries_ for values in steps]
        hits = [len(rows) == 1 and abs(rows[0] - row) <= 1 for rows in found]
        show(f"A 5 sigma step at row {row} of {n:,}, alone and within a row", np.mean(hits), at_least=0.95)


if __name__ == "__main__":
    main()
