"""Measures of how real some states of the levels are. None depends on the channels' units."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.level_views import VIEW_KINDS, LevelView
from regimes.finder.states.estimation import moments_by_label
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Floats, Ints

NEWEST_MEASURES = ("separation", "valley", "gain of the split", "share", "stay", "gain in forecast")
"""Of the split that made the newest state."""
LEVEL_FIT_MEASURES = (
    *VIEW_KINDS,
    *("block", "points", "excerpts", "states", "entropy", "least share", "background"),
    # How far each state lies from its nearest, and how empty the space between them is.
    *("least separation", "mean separation", "most separation", "worst valley", "mean valley"),
    *("channels apart", "strongest channel", "share of the channels", "unequal spreads"),
    # How the states follow one another.
    *("typical stay", "shortest stay", "persistence", "regularity", "episodes", "fewest episodes", "bunching"),
    *("jump", "wider jump", "jump over noise", "significance of the jumps"),
    # What is left within them.
    *("memory", "long memory", "spread of episodes", "slope in episodes", "held", "tails"),
    *("slow levels left", "slow sizes left", "gain in forecast", "total gain in forecast"),
    *(f"newest {measure}" for measure in NEWEST_MEASURES),
)
_PARTS = 24
"""Into which the points are cut, to see what changes slowly."""


@dataclass(frozen=True, eq=False)
class LevelFit:
    view: LevelView
    labels: Ints
    measures: Floats
    """The `LEVEL_FIT_MEASURES`."""
    is_plain: bool
    """Whether the newest state lies well apart, and the states are reached by jumps. If so, more may follow."""


class LevelMeasurer:
    """Measures the fits of one view, in the order in which they grow."""

    def __init__(self, view: LevelView) -> None:
        self._view = view
        self._raw = view.levels + view.background
        self._plain_errors = _forecast_errors(self._raw, view.least_variances)
        self._held = np.mean(view.levels[:, 1:] == view.levels[:, :-1], axis=1)
        self._slow = view.background.var(1)
        self._last_gain = 0.0

    def fit(self, labels: Ints, newest: tuple[int, int], gain: float) -> LevelFit:
        """`newest` are the two states that the last split gave, and `gain` is its log-likelihood."""
        view, levels, n = self._view, self._view.levels, len(labels)
        sizes, means, variances = moments_by_label(levels, labels)
        variances += view.least_variances
        shares, states = sizes / n, np.arange(len(sizes))
        squares = 2 * (means[:, None] - means) ** 2 / (variances[:, None] + variances)
        nearest = (squares.sum(2) + np.diag(np.full(len(sizes), np.inf))).argmin(1)
        ones, others = np.append(states, newest[1]), np.append(nearest, newest[0])
        # On each line, one state lies at 0 and the other at 1.
        lines = _lines(means, variances, ones, others)
        places = lines.astype(np.float32) @ levels - np.float32((lines * means[ones]).sum(1, keepdims=True))
        pairs = np.arange(len(ones))
        spreads = moments_by_label(places, labels)[2] + lines**2 @ view.least_variances / 4
        separations = (spreads[ones, pairs] / 2 + spreads[others, pairs] / 2 + 1e-3) ** -0.5
        middles = moments_by_label((np.abs(places - 0.5) < 0.15).astype(np.float32), labels)[1] * sizes[:, None]
        crossing = middles[ones, pairs] + middles[others, pairs]
        valleys = np.log((crossing + 0.5) / np.minimum(sizes[ones], sizes[others]) + 0.003)
        by_channel = shares @ squares[states, nearest]
        weights = np.minimum(by_channel, 100) / (np.minimum(by_channel, 100).sum() + 1e-12)

        edges = run_edges(labels)
        lengths, owners = np.diff(edges), labels[edges[:-1]]
        episodes = np.bincount(owners)
        stays, logs = sizes / episodes, np.log(lengths)
        regularity = (
            np.std(logs - (np.bincount(owners, logs) / episodes)[owners]) if len(logs) > 2 * len(sizes) else 0.7
        )
        left = places[labels, np.arange(n)]
        variance = float(left @ left) / n + 1e-4
        residuals = levels - means.T.astype(np.float32).take(labels, axis=1)
        switches = len(lengths) - 1
        paid = min(switches * (np.log(n / switches) + 1 + np.log(len(sizes) - 1)), -sizes @ np.log(shares))
        # The background stays in, so that states which only its removal made gain nothing.
        errors = _forecast_errors(residuals + view.background, view.least_variances)
        forecast = np.log(self._plain_errors / errors).sum() / 2 - paid / n
        parts = np.arange(_PARTS + 1) * n // min(_PARTS, n // 4)
        parts = parts[parts <= n]
        in_parts = np.bincount(
            labels * len(parts) + np.repeat(np.arange(len(parts) - 1), np.diff(parts)),
            minlength=len(sizes) * len(parts),
        ).reshape(len(sizes), -1)[:, :-1] / np.diff(parts)
        jump, wider = (_jump(self._raw, means, variances, edges, owners, reach) for reach in (1, 3))
        ramp = (np.arange(n) - np.repeat(edges[:-1] + (lengths - 1) / 2, lengths)) / np.repeat(lengths, lengths)
        lag = max(int(lengths @ lengths / n) // 8, 2)
        measures = [
            *(view.kind == kind for kind in VIEW_KINDS),
            np.log(min(view.blocks.length, 16)),
            np.log(n),
            not view.blocks.whole,
            np.log(len(sizes)),
            np.log(-shares @ np.log(shares)),
            np.log(shares.min()),
            np.log(weights @ (self._slow / (shares @ variances)) + 0.1),
            np.log(separations[:-1].min()),
            shares @ np.log(separations[:-1]),
            np.log(separations[:-1].max()),
            valleys[:-1].max(),
            shares @ valleys[:-1],
            np.log(np.clip((by_channel / (by_channel + 4)).sum(), 0.2, 8)),
            np.log(np.clip(by_channel.max(), 0.1, 1000)),
            np.mean(squares.max((0, 1)) > 4),
            shares @ np.abs(np.log(spreads[ones, pairs] + 1e-4) - np.log(spreads[others, pairs] + 1e-4))[:-1],
            np.log(lengths @ lengths / n * view.blocks.length),
            np.log(stays.min()),
            np.log(np.min(stays * (1 - shares))),
            regularity,
            np.log(np.minimum(shares @ episodes, 200)),
            np.log(min(episodes.min(), 16)),
            (in_parts.var(1).sum() + 1e-9) / (1 - shares @ shares),
            jump,
            wider,
            np.log(max(jump, 0.05) / np.sqrt(np.mean(np.diff(left) ** 2) + 1e-3)),
            np.arcsinh(wider * np.sqrt(switches / (np.mean((left[5:] - left[:-5]) ** 2) + 1e-3))),
            np.log(np.mean(np.diff(left) ** 2) / variance / 2 + 1e-3),
            left[lag:] @ left[:-lag] / n / variance,
            np.log(np.add.reduceat(left, edges[:-1]) ** 2 @ (1 / lengths) / n + 1e-4),
            np.log(12 * np.add.reduceat(left * ramp, edges[:-1]) ** 2 @ (1 / lengths) / n + 1e-4),
            weights @ self._held,
            np.log(variance / (np.mean(np.abs(left)) ** 2 + 1e-4)),
            _slow_share(residuals, parts),
            _slow_share(np.abs(np.diff(residuals, axis=1, prepend=residuals[:, :1])), parts),
            np.arcsinh(10 * forecast),
            np.arcsinh(n * forecast / 10),
            np.log(separations[-1]),
            valleys[-1],
            np.arcsinh(gain / 10),
            np.log(shares[list(newest)].min()),
            np.log(stays[list(newest)].min()),
            np.arcsinh(n * (forecast - self._last_gain) / 10),
        ]
        self._last_gain = forecast
        return LevelFit(
            view,
            labels,
            np.nan_to_num(np.array(measures, dtype=np.float64)),
            bool(separations[-1] > 3.5 and wider > 0.75),
        )


def _lines(means: Floats, variances: Floats, ones: Ints, others: Ints) -> Floats:
    """Pairs × channels: the discriminant of each pair of states, scaled so that they lie 1 apart."""
    across = means[others] - means[ones]
    lines = across / (variances[ones] + variances[others])
    return np.asarray(lines / ((lines * across).sum(1, keepdims=True) + 1e-12))


def _jump(levels: Floats, means: Floats, variances: Floats, edges: Ints, owners: Ints, reach: int) -> float:
    """The share of the way from one state to the next that is covered within `reach` points of a boundary."""
    some = np.arange(1, len(owners), 1 + len(owners) // 128)
    steps = levels[:, np.minimum(edges[some] + reach - 1, levels.shape[1] - 1)]
    steps = steps - levels[:, np.maximum(edges[some] - reach, 0)]
    return float(np.clip((_lines(means, variances, owners[some - 1], owners[some]) * steps.T).sum(1), -1, 2).mean())


def _forecast_errors(levels: Floats, least_variances: Floats) -> Floats:
    """For each channel, the variance that a linear forecast from the last two points leaves."""
    steps = np.diff(levels, axis=1)
    now, last, level = steps[:, 1:], steps[:, :-1], levels[:, 1:-1] - levels.mean(1, keepdims=True)
    nn, nl, nv, ll, lv, vv = (
        np.einsum("ij,ij->i", a, b).astype(np.float64) / now.shape[1]
        for a, b in ((now, now), (now, last), (now, level), (last, last), (last, level), (level, level))
    )
    explained = (nl**2 * vv - 2 * nl * nv * lv + nv**2 * ll) / (1.0001 * ll * vv - lv**2 + 1e-20)
    return np.asarray(np.maximum(nn - explained, 0) + least_variances / 10)


def _slow_share(series: Floats, parts: Ints) -> float:
    """The most that the means of long parts explain of any channel's variance, as a logarithm."""
    means = np.add.reduceat(series, parts[:-1], axis=1) / np.diff(parts)
    return float(np.log((means.var(1) / (series.var(1) + 1e-3)).max() + 1e-3))
