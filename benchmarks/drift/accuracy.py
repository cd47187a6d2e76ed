"""How often `DriftModel` finds the number of sources, and how near its weights and bands come to the truth."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.drift.cases import GRID, Case, matched, rhythms, rmse
from benchmarks.drift.peers import peer_errors
from benchmarks.timing import show
from regimes import DriftModel
from regimes.simulate import Composite, composite_example


class Run(NamedTuple):
    right: bool
    error: float
    covered: float
    reach: float
    """Half the mean width of the bands."""


def scored(truth: Composite, method: str = "auto") -> Run:
    """Where the count comes out wrong, the weights are scored on a second fit that is told it, as the peers are."""
    count = truth.weights.shape[1]
    model = DriftModel(method=method).fit(truth.values)
    right = model.n_sources_ == count
    if not right:
        model = DriftModel(count, method=method).fit(truth.values)
    weights = model.drift_.weights
    rows = np.arange(len(truth.values)) if method == "auto" else weights.rows
    estimate, theta = weights.at(rows), truth.weights[rows]
    order = matched(estimate, theta)
    low, high = (end[:, order] for end in weights.bands_at(rows))
    covered = float(np.mean((low <= theta) & (theta <= high)))
    return Run(right, rmse(estimate[:, order], theta), covered, float(np.mean(high - low) / 2))


def paper(seeds: range) -> None:
    print(f"\nThe paper's simulation, {len(seeds)} runs")
    theta = composite_example().weights
    show("the sampling floor at K = 50", np.sqrt(np.mean(theta * (1 - theta)) / 50))
    for method in ("uofc", "annealing", "auto"):
        right, error, covered, _ = np.mean([scored(composite_example(seed=seed), method) for seed in seeds], axis=0)
        show(f"{method}: share of runs with N = 3", right, at_least=0.95)
        show(f"{method}: RMSE of θ", error, at_most=0.028 if method == "auto" else None)
        show(f"{method}: coverage of the 95% bands", covered)


def grid(seeds_by_size: Mapping[int, range], cache: Path | None) -> None:
    print(f"\n{'case':<44}   rows  runs  right N    RMSE  covered      ±  best peer  ratio")
    rights, coverages, ratios = [], [], []
    for n_rows, seeds in seeds_by_size.items():
        for case in GRID if seeds else ():
            right, error, covered, reach = np.mean([scored(case.simulate(n_rows, seed)) for seed in seeds], axis=0)
            rights.append(right)
            line = f"{case!s:<44}{n_rows:>7}{len(seeds):>6}{right:>9.2f}"
            if case.n_sources > 1:
                coverages.append(covered)
                line += f"{error:>8.4f}{covered:>9.3f}{reach:>7.3f}"
            if case.n_sources > 1 and case.apart <= 2:
                name, best = best_peer(case, n_rows, seeds, cache)
                ratios.append(error / best)
                line += f"{best:>11.4f}{error / best:>7.2f}  {name}"
            print(line, flush=True)
    show("share of runs with the right N, mean over the cases", np.mean(rights), at_least=0.93)
    show("  in the worst case", min(rights), at_least=0.7)
    show("RMSE over the best peer's at 2 sd or less, mean over the cases", np.mean(ratios), at_most=0.5)
    show("  in the worst case", max(ratios), at_most=0.5)
    show("coverage of the 95% bands, mean over the cases", np.mean(coverages), at_least=0.9)
    show("  in the worst case", min(coverages), at_least=0.9)


def by_rhythm(seeds: range) -> None:
    print(f"\nSources that differ only in rhythm, 50,000 rows, {len(seeds)} runs")
    for periods in ((20,), (8, 30), (5, 14, 50)):
        right, error, covered, _ = np.mean([scored(rhythms(periods, 50_000, seed)) for seed in seeds], axis=0)
        print(f"periods {periods!s:<14} right N {right:.2f}, RMSE {error:.4f}, covered {covered:.3f}", flush=True)


def best_peer(case: Case, n_rows: int, seeds: range, cache: Path | None) -> tuple[str, float]:
    """The peer with the least mean RMSE, and that mean."""
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    keys = {seed: f"{case}/{n_rows}/{seed}" for seed in seeds}
    known |= {key: peer_errors(case.simulate(n_rows, seed)) for seed, key in keys.items() if key not in known}
    if cache:
        cache.write_text(json.dumps(known))
    runs = [known[key] for key in keys.values()]
    return min(((name, float(np.mean([run[name] for run in runs]))) for name in runs[0]), key=lambda pair: pair[1])
