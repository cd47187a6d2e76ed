"""A whole recording under a rule: its runs, placed to the row, and how sure each is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regimes.engine.passes import grid_edges
from regimes.engine.rows import Rows
from regimes.finder.features.blocks import streamed_means
from regimes.finder.features.holes import long_hole
from regimes.finder.features.smoothing import Smoother
from regimes.finder.rule import Lens, Rule, chances
from regimes.finder.states.boundaries import placed
from regimes.finder.states.decoding import cheapest_path
from regimes.finder.states.runs import Runs, run_edges
from regimes.runtime.arrays import Bools, Floats, Ints
from regimes.runtime.blas import serial_blas


@serial_blas()
def labelled(recording: Rows, rule: Rule, shortest: int, means: Floats | None = None) -> tuple[Runs, Floats]:
    """The runs, and runs × (regimes, unassigned) of probabilities. `means` spares the pass over the blocks."""
    lens = rule.lens
    edges, firsts = _grid(recording, lens)
    costs, absent = _point_costs(
        [means] if means is not None else streamed_means(recording, lens.encoder, edges), firsts, rule
    )
    points, point_firsts = point_blocks(firsts, lens.step)
    labels = np.concatenate([cheapest_path(costs[start:stop]) for start, stop in pairwise(point_firsts)])
    labels = np.repeat(labels, np.diff(points))
    holes = run_edges(absent)
    labels[absent & np.repeat(np.diff(holes) > long_hole(lens.block), np.diff(holes))] = -1
    cuts = np.union1d(run_edges(labels), firsts)
    count = len(cuts) - 1
    runs = Runs(
        np.zeros(count, dtype=np.int64), edges[cuts[:-1]], edges[cuts[1:]], labels[cuts[:-1]],
        np.isin(cuts[:-1], firsts), np.zeros(count), np.full(count, np.nan),
    )  # fmt: skip
    runs = placed(recording, rule, runs, 2 * lens.step * lens.block + lens.encoder.history, 1, ~runs.fresh)
    short = runs.lengths < shortest
    runs = replace(runs, labels=np.where(short, -1, runs.labels))
    runs = runs.relabelled(np.arange(len(rule.profiles.rows)))
    probabilities = _probabilities(costs, edges[points], runs)
    return replace(runs, confidences=probabilities[np.arange(len(probabilities)), runs.labels]), probabilities


def _grid(recording: Rows, lens: Lens) -> tuple[Ints, Ints]:
    """The edges of the blocks, in rows, and of the stretches, in blocks."""
    edges = grid_edges(recording.stretches, lens.block)
    return edges, np.searchsorted(edges, [0, *recording.gaps, recording.n_rows])


def point_blocks(firsts: Ints, step: int) -> tuple[Ints, Ints]:
    """The edges of the points, in blocks, and of the stretches, in points. Points start afresh in each stretch."""
    points = np.concatenate([*(np.arange(start, stop, step) for start, stop in pairwise(firsts)), firsts[-1:]])
    return points, np.searchsorted(points, firsts)


def streamed_points(parts: Iterable[Floats], firsts: Ints, lens: Lens) -> Iterator[tuple[Floats, Floats]]:
    """For each part of the block means, that part and the points that it completes."""
    smoother, done = Smoother(lens.step), 0
    for means in parts:
        ends = firsts[(firsts > done) & (firsts <= done + len(means))] - done
        *ended, rest = np.split(means, ends)
        points = []
        for stretch in ended:
            points += [smoother.push(stretch), smoother.flush()]
            smoother = Smoother(lens.step)
        done += len(means)
        yield means, np.concatenate([*points, smoother.push(rest)])


def _point_costs(parts: Iterable[Floats], firsts: Ints, rule: Rule) -> tuple[Floats, Bools]:
    """And whether each block is without any value."""
    values = rule.lens.encoder.layout.starts[: rule.lens.encoder.n_channels]
    costs, absent = [], []
    for means, points in streamed_points(parts, firsts, rule.lens):
        costs.append(rule.costs(points))
        absent.append(np.isnan(means[:, values]).all(1))
    return np.concatenate(costs), np.concatenate(absent)


def _probabilities(costs: Floats, point_rows: Ints, runs: Runs) -> Floats:
    """The mean over each run's points. A run that is unassigned for being a hole or too short is surely so."""
    odds = chances(costs)
    firsts = np.minimum(np.searchsorted((point_rows[:-1] + point_rows[1:]) // 2, runs.starts), len(odds) - 1)
    means = np.add.reduceat(odds, firsts, dtype=np.float64)
    means /= means.sum(1, keepdims=True)
    means[(runs.labels < 0) & (means.argmax(1) < means.shape[1] - 1)] = np.arange(means.shape[1]) == means.shape[1] - 1
    return np.asarray(means)
