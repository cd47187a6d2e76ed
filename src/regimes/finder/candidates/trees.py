"""One scale's tree of segments, and measures of how real each of its splits is."""

from dataclasses import dataclass

import numpy as np

from regimes.finder.candidates.partition import best_edges, nested_groups, segment_means, without_blurs
from regimes.finder.candidates.time_scales import TimeScale, changes_of
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.kernels import kernel

MOST_GROUPS = 24
SPLIT_MEASURES = (
    # How much of the recording it concerns.
    *("share of the scatter", "share of the time"),
    # How far apart its sides lie, against each kind of variation within them.
    *("over noise", "over spread", "over spread in episodes", "significance", "overlap", "spread of episodes"),
    *("touching", "length", "episodes"),
    # Whether it comes at once, as drift and slow waves do not.
    *("jump", "jump over noise", "fine jump", "fine noise", "fine jump over noise"),
    # In which features it shows.
    *("size", "channels", "steadiness", "share of values", "strongest feature"),
)


@dataclass(frozen=True, eq=False)
class Tree:
    scale: TimeScale
    edges: Ints
    """Of the segments, in points."""
    groups: Ints
    """Cuts × segments: row `k - 1` has `k` groups."""
    splits: Floats
    """For the split that leads from each cut to the next, its `SPLIT_MEASURES`."""
    entropies: Floats
    """How much each split adds to the entropy of the labels."""
    unexplained: Floats
    """For each cut, the logarithm of the scatter that it leaves, over the total and over the noise."""


def tree_of(scale: TimeScale, starts: Ints, of_values: Bools) -> Tree:
    points = scale.points
    total = float((points**2).sum()) + 1e-12
    noise = max(float(np.median((changes_of(points) ** 2).sum(1))) / 2, 1e-4 * total / len(points))
    edges = without_blurs(points, best_edges(points, max(5 * noise, total / max(1000, 2 * len(points)))))
    means, lengths = segment_means(points, edges), np.diff(edges)
    groups = nested_groups(means, lengths, MOST_GROUPS + 1)
    # Splits × (the side that keeps its number, the new one) × segments.
    parents = np.where(groups[1:] == np.arange(1, len(groups))[:, None], groups[:-1], 0).max(1, keepdims=True)
    members = np.stack([groups[1:] == parents, groups[1:] != groups[:-1]], axis=1)
    masses = members @ lengths
    centres = (members * lengths) @ means / masses[:, :, None]
    across = centres[:, 1] - centres[:, 0]
    squares = (across**2).sum(1, keepdims=True) + 1e-12
    gains = squares[:, 0] * masses.prod(1) / masses.sum(1)
    # On each split's own line, its sides lie at 0 and 1.
    lines = (across @ points.T - (across * centres[:, 0]).sum(1, keepdims=True)) / squares
    sides = members[:, 0] + 2 * members[:, 1] - 1
    measures = [
        np.log(gains / total + 1e-5),
        np.log(masses.min(1) / len(points)),
        _along_lines(lines, edges, sides, masses),
        _more_closely(across @ scale.finer.T / squares, min(scale.step, 4), edges, sides),
        _in_features(np.float32(across) @ scale.loadings, scale, starts, of_values),
    ]
    entropies = -(masses * np.log(masses / masses.sum(1, keepdims=True))).sum(1) / len(points)
    left = np.maximum(total - np.cumsum(np.r_[0, gains]), 1e-3 * total)
    unexplained = np.log(np.c_[left / total, left / len(points) / noise])
    return Tree(scale, edges, groups, np.column_stack(measures), entropies, unexplained)


def _in_features(changes: Floats, scale: TimeScale, starts: Ints, of_values: Bools) -> Floats:
    squares = changes**2 + 1e-12
    weighted = squares * scale.weights**2
    shares = weighted / weighted.sum(1, keepdims=True)
    return np.column_stack(
        [
            np.log(np.add.reduceat(squares, starts, axis=1).max(1) + 1e-4),
            np.log(np.minimum(1 / (np.add.reduceat(shares, starts, axis=1) ** 2).sum(1), 12)),
            shares @ np.log(scale.steadiness),
            shares @ of_values,
            0.5 * np.log(np.clip(weighted.max(1), 0.1, 1e4)),
        ]
    )


@kernel
def _along_lines(lines: Floats, edges: Ints, all_sides: Ints, masses: Ints) -> Floats:
    """The measures from "over noise" to "jump over noise". The small constants keep each finite for brief episodes."""
    measures = np.zeros((len(lines), 11))
    for split in range(len(lines)):
        line, sides, mass = lines[split], all_sides[split], masses[split]
        noise = spread = inner = slow = wrong = jumps = between = 0.0
        n_noise = n_inside = n_slow = touching = segment = 0
        episodes, lengths = np.zeros(2), np.zeros(2)
        while segment < len(sides):
            side, start = sides[segment], edges[segment]
            while segment < len(sides) and sides[segment] == side:
                segment += 1
            stop = edges[segment]
            if side < 0:
                continue
            episodes[side] += 1
            lengths[side] += (stop - start) * np.log(stop - start) / mass[side]
            if segment < len(sides) and sides[segment] >= 0:
                jumps += (line[min(stop + 1, len(line) - 1)] - line[max(stop - 2, 0)]) * (1 - 2 * side)
                touching += 1
            trim = int(stop - start >= 4)
            start, stop, mean = start + trim, stop - trim, 0.0
            for point in range(start, stop):
                mean += line[point] / (stop - start)
            between += (stop - start) * (mean - side) ** 2
            running, quarter = 0.0, max((stop - start) // 4, 1)
            for point in range(start, stop):
                spread, inner = spread + (line[point] - side) ** 2, inner + (line[point] - mean) ** 2
                wrong, n_inside = wrong + (abs(line[point] - side) > 0.5), n_inside + 1
                if point + 2 < stop:
                    noise, n_noise = noise + (line[point + 2] - line[point]) ** 2 / 2, n_noise + 1
                running += line[point] - side
                if (point - start + 1) % quarter == 0:
                    slow, n_slow, running = slow + running**2, n_slow + quarter, 0.0
        noise = (noise + 0.02) / (n_noise + 0.5) + 1e-3
        jump = (jumps + 0.1) / (touching + 0.1)
        found = (
            -0.5 * np.log(noise),
            -0.5 * np.log((spread + 0.02) / (n_inside + 0.5) + 1e-3),
            -0.5 * np.log((inner + 0.02) / (n_inside + 0.5) + 1e-3),
            0.5 * np.log(min(mass[0] * mass[1] / (mass[0] + mass[1]) / ((slow + 0.02) / n_slow), 1e4)),
            np.log(wrong / n_inside + 0.01),
            np.log(between / n_inside + 1e-3),
            touching / max(episodes[0] + episodes[1] - 1, 1.0),
            min(lengths[0], lengths[1]),
            np.log(min(episodes[int(mass[1] < mass[0])], 16.0)),
            min(max(jump, 0.0), 1.5),
            np.log(max(jump, 0.05) / np.sqrt(noise)),
        )
        for place, measure in enumerate(found):
            measures[split, place] = measure
    return measures


@kernel
def _more_closely(lines: Floats, ratio: int, edges: Ints, all_sides: Ints) -> Floats:
    """The jump and the noise on lines that have `ratio` points for each of the scale's."""
    measures = np.zeros((len(lines), 3))
    for split in range(len(lines)):
        line, sides = lines[split], all_sides[split]
        jumps = noise = 0.0
        touching = n_noise = 0
        for segment in range(len(sides)):
            if sides[segment] < 0:
                continue
            start, stop = edges[segment] * ratio, min(edges[segment + 1] * ratio, len(line))
            for point in range(start + ratio, stop - ratio - 3):
                noise, n_noise = noise + abs(line[point + 3] - line[point]), n_noise + 1
            if segment + 1 < len(sides) and sides[segment + 1] == 1 - sides[segment]:
                jump = 0.0
                for point in range(max(stop - ratio // 2 - 2, 0), min(stop + ratio // 2 - 1, len(line) - 3)):
                    jump = max(jump, (line[point + 3] - line[point]) * (1 - 2 * sides[segment]))
                jumps, touching = jumps + jump, touching + 1
        jump, noise = (jumps + 0.1) / (touching + 0.1) + 0.02, (noise + 0.2) / (n_noise + 0.5) + 0.02
        measures[split, 0], measures[split, 1], measures[split, 2] = np.log(jump), np.log(noise), min(jump / noise, 8.0)
    return measures
