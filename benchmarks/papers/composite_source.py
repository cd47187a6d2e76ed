"""Redo Figures 2 to 5 of Policker and Geva's paper on the composite source.

python -m benchmarks.papers.composite_source [DIR]
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from benchmarks.drift.cases import matched, rmse
from benchmarks.timing import show
from regimes import DriftModel
from regimes.results.drift import Trial, Weights
from regimes.runtime.arrays import Floats
from regimes.simulate import composite_example


def main(out: Path | None) -> None:
    """Print the figures' numbers, and write the figures into `out` if it is given."""
    truth = composite_example(seed=1000)
    published, default = DriftModel(method="annealing").fit(truth.values), DriftModel().fit(truth.values)
    trials = {trial.n_sources: trial for trial in published.drift_.trials}
    estimates = {"eq. 6": published.drift_.weights, "default": default.drift_.weights}
    print("\nThe composite source: 5,000 rows, annealing, K = 50, overlap 50%")
    show("sources found (the paper: 3)", published.n_sources_)
    show("estimates of θ (the paper: 200)", len(estimates["eq. 6"].rows))
    for name, weights in estimates.items():
        theta = truth.weights[weights.rows]
        show(f"Figure 3: RMSE of θ, {name}", rmse(weights.values[:, matched(weights.values, theta)], theta))
    for number, count in ((4, 3), (5, 4)):
        show(f"Figure {number}: spread of the steadiest ratio, N = {count}", np.nanmin(trials[count].spreads))
    if out is None:
        return
    figures = {
        2: go.Figure(go.Scatter(y=truth.values[:1000, 0], mode="markers"), {"title": "A sample of the output"}),
        3: _estimates(estimates, truth.weights),
        4: _ratios(trials[3], list(combinations(range(3), 2)), "Relative probability of the three clusters"),
        5: _ratios(trials[4], [_steadiest(trials[4])], "Relative probability of two clusters from one source"),
    }
    out.mkdir(parents=True, exist_ok=True)
    for number, figure in figures.items():
        figure.update_xaxes(title="row").write_html(out / f"composite-figure-{number}.html")


def _estimates(estimates: dict[str, Weights], theta: Floats) -> go.Figure:
    figure = make_subplots(3, 1, shared_xaxes=True, subplot_titles=["θ₁", "θ₂", "θ₃"])
    courses = {"truth": (np.arange(len(theta)), theta)}
    for name, weights in estimates.items():
        courses[name] = weights.rows, weights.values[:, matched(weights.values, theta[weights.rows])]
    for (name, (rows, values)), colour in zip(courses.items(), ("black", "darkorange", "royalblue"), strict=True):
        for source, column in enumerate(values.T):
            line = go.Scatter(x=rows, y=column, name=name, legendgroup=name, showlegend=not source, line_color=colour)
            figure.add_trace(line, source + 1, 1)
    return figure.update_layout(title="The weights and their estimates")


def _ratios(trial: Trial, pairs: list[tuple[int, int]], title: str) -> go.Figure:
    # A window in which a cluster has no row has no place on a logarithmic axis.
    values = np.where(trial.weights.values > 1e-3, trial.weights.values, np.nan)
    lines = [go.Scatter(x=trial.weights.rows, y=values[:, i] / values[:, j], name=f"θ{i} / θ{j}") for i, j in pairs]
    return go.Figure(lines, {"title": title, "showlegend": True, "yaxis": {"type": "log", "range": [-2, 2]}})


def _steadiest(trial: Trial) -> tuple[int, int]:
    return min(combinations(range(trial.n_sources), 2), key=lambda pair: trial.spreads[pair])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
