"""Measures of how real some states of the levels are. None depends on the channels' units."""

from dataclasses import dataclass
from typing import Any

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
_PLAIN_SEPARATION, _PLAIN_JUMP = 3.5, 0.75
"""In standard deviations, and as a share of the way between two states."""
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
        view, states = self._view, _FittedLevels(self._view, labels, newest)
        n, shares, stays = len(labels), states.shares, states.sizes / states.episodes
        # The background stays in, so that states which only its removal made gain nothing.
        errors = _forecast_errors(states.residuals + view.background, view.least_variances)
        forecast = np.log(self._plain_errors / errors).sum() / 2 - states.cost_of_labels() / n
        measures: dict[str, Any] = {
            **{kind: view.kind == kind for kind in VIEW_KINDS},
            "block": np.log(min(view.blocks.length, 16)),
            "points": np.log(n),
            "excerpts": not view.blocks.whole,
            "states": np.log(len(shares)),
            "entropy": np.log(-shares @ np.log(shares)),
            "least share": np.log(shares.min()),
            "background": np.log(states.channel_weights @ (self._slow / (shares @ states.variances)) + 0.1),
            "held": states.channel_weights @ self._held,
            **states.separation(),
            **states.succession(view.blocks.length),
            **states.boundaries(self._raw),
            **states.remainder(),
            "gain in forecast": np.arcsinh(10 * forecast),
            "total gain in forecast": np.arcsinh(n * forecast / 10),
            "newest gain of the split": np.arcsinh(gain / 10),
            "newest share": np.log(shares[list(newest)].min()),
            "newest stay": np.log(stays[list(newest)].min()),
            "newest gain in forecast": np.arcsinh(n * (forecast - self._last_gain) / 10),
        }
        self._last_gain = forecast
        is_plain = measures["newest separation"] > np.log(_PLAIN_SEPARATION) and measures["wider jump"] > _PLAIN_JUMP
        ordered = np.array([measures[name] for name in LEVEL_FIT_MEASURES], dtype=np.float64)
        return LevelFit(view, labels, np.nan_to_num(ordered), bool(is_plain))


class _FittedLevels:
    """Labelled levels, seen along the line from each state to its nearest, and last along that of the newest split.

    The small constants keep each measure finite where states are brief or have no noise.
    """

    def __init__(self, view: LevelView, labels: Ints, newest: tuple[int, int]) -> None:
        self._view, self._labels = view, labels
        self.sizes, self._means, variances = moments_by_label(view.levels, labels)
        self.variances, self.shares = variances + view.least_variances, self.sizes / len(labels)
        means, states = self._means, np.arange(len(self.sizes))
        self._squares = 2 * (means[:, None] - means) ** 2 / (self.variances[:, None] + self.variances)
        nearest = (self._squares.sum(2) + np.diag(np.full(len(states), np.inf))).argmin(1)
        self._by_channel = self.shares @ self._squares[states, nearest]
        self.channel_weights = np.minimum(self._by_channel, 100) / (np.minimum(self._by_channel, 100).sum() + 1e-12)
        self._ones, self._others = np.append(states, newest[1]), np.append(nearest, newest[0])
        # On each line, one state lies at 0 and the other at 1.
        self._lines = _lines(means, self.variances, self._ones, self._others)
        origins = (self._lines * means[self._ones]).sum(1, keepdims=True)
        self._places = self._lines.astype(np.float32) @ view.levels - origins.astype(np.float32)
        self._left = self._places[labels, np.arange(len(labels))]
        self.residuals = view.levels - means.T.astype(np.float32).take(labels, axis=1)
        self._edges = run_edges(labels)
        self._lengths, self._owners = np.diff(self._edges), labels[self._edges[:-1]]
        self.episodes = np.bincount(self._owners)
        n_parts = min(_PARTS, len(labels) // 4)
        self._parts = np.arange(n_parts + 1) * len(labels) // n_parts

    def cost_of_labels(self) -> float:
        """In log-likelihood: of naming the switches, or each point's state if that is cheaper."""
        switches = len(self._lengths) - 1
        by_switch = switches * (np.log(len(self._labels) / switches) + 1 + np.log(len(self.sizes) - 1))
        return float(min(by_switch, -self.sizes @ np.log(self.shares)))

    def separation(self) -> dict[str, Any]:
        ones, others, pairs, sizes = self._ones, self._others, np.arange(len(self._ones)), self.sizes
        spreads = moments_by_label(self._places, self._labels)[2] + self._lines**2 @ self._view.least_variances / 4
        own, theirs = spreads[ones, pairs], spreads[others, pairs]
        separations = -0.5 * np.log(own / 2 + theirs / 2 + 1e-3)
        between = (np.abs(self._places - 0.5) < 0.15).astype(np.float32)
        middles = moments_by_label(between, self._labels)[1] * sizes[:, None]
        crossing = middles[ones, pairs] + middles[others, pairs]
        valleys = np.log((crossing + 0.5) / np.minimum(sizes[ones], sizes[others]) + 0.003)
        return {
            "least separation": separations[:-1].min(),
            "mean separation": self.shares @ separations[:-1],
            "most separation": separations[:-1].max(),
            "newest separation": separations[-1],
            "worst valley": valleys[:-1].max(),
            "mean valley": self.shares @ valleys[:-1],
            "newest valley": valleys[-1],
            "channels apart": np.log(np.clip((self._by_channel / (self._by_channel + 4)).sum(), 0.2, 8)),
            "strongest channel": np.log(np.clip(self._by_channel.max(), 0.1, 1000)),
            "share of the channels": np.mean(self._squares.max((0, 1)) > 4),
            "unequal spreads": self.shares @ np.abs(np.log(own + 1e-4) - np.log(theirs + 1e-4))[:-1],
        }

    def succession(self, block: int) -> dict[str, Any]:
        lengths, episodes, shares, parts = self._lengths, self.episodes, self.shares, np.diff(self._parts)
        stays, logs = self.sizes / episodes, np.log(lengths)
        deviations = logs - (np.bincount(self._owners, logs) / episodes)[self._owners]
        cells = self._labels * len(parts) + np.repeat(np.arange(len(parts)), parts)
        in_parts = np.bincount(cells, minlength=len(shares) * len(parts)).reshape(len(shares), -1) / parts
        return {
            "typical stay": np.log(lengths @ lengths / len(self._labels) * block),
            "shortest stay": np.log(stays.min()),
            "persistence": np.log(np.min(stays * (1 - shares))),
            "regularity": deviations.std() if len(logs) > 2 * len(shares) else 0.7,
            "episodes": np.log(np.minimum(shares @ episodes, 200)),
            "fewest episodes": np.log(min(episodes.min(), 16)),
            "bunching": (in_parts.var(1).sum() + 1e-9) / (1 - shares @ shares),
        }

    def boundaries(self, raw: Floats) -> dict[str, Any]:
        left, switches = self._left, len(self._lengths) - 1
        jump, wider = (_jump(raw, self._means, self.variances, self._edges, self._owners, reach) for reach in (1, 3))
        return {
            "jump": jump,
            "wider jump": wider,
            "jump over noise": np.log(max(jump, 0.05) / np.sqrt(np.mean(np.diff(left) ** 2) + 1e-3)),
            "significance of the jumps": np.arcsinh(
                wider * np.sqrt(switches / (np.mean((left[5:] - left[:-5]) ** 2) + 1e-3))
            ),
        }

    def remainder(self) -> dict[str, Any]:
        left, starts, lengths, n = self._left, self._edges[:-1], self._lengths, len(self._left)
        variance, lag = float(left @ left) / n + 1e-4, max(int(lengths @ lengths / n) // 8, 2)
        ramp = (np.arange(n) - np.repeat(starts + (lengths - 1) / 2, lengths)) / np.repeat(lengths, lengths)
        steps = np.abs(np.diff(self.residuals, axis=1, prepend=self.residuals[:, :1]))
        return {
            "memory": np.log(np.mean(np.diff(left) ** 2) / variance / 2 + 1e-3),
            "long memory": left[lag:] @ left[:-lag] / n / variance,
            "spread of episodes": np.log(np.add.reduceat(left, starts) ** 2 @ (1 / lengths) / n + 1e-4),
            "slope in episodes": np.log(12 * np.add.reduceat(left * ramp, starts) ** 2 @ (1 / lengths) / n + 1e-4),
            "tails": np.log(variance / (np.mean(np.abs(left)) ** 2 + 1e-4)),
            "slow levels left": _slow_share(self.residuals, self._parts),
            "slow sizes left": _slow_share(steps, self._parts),
        }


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
