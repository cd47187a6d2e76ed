"""The recordings as points, at each time scale that the marks can speak for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regimes.engine.rows import Rows, offsets_of
from regimes.finder.candidates.level_views import LevelView, level_views
from regimes.finder.candidates.survey import ScaleSurvey, survey_of
from regimes.finder.candidates.time_scales import changes_of, noise_weights
from regimes.finder.examples.marks import Marks
from regimes.finder.features.blocks import BlockGrid, Blocks, FeatureEncoder, block_means, most_blocks
from regimes.finder.features.calibration import Excerpts
from regimes.finder.features.smoothing import POINTS_A_SAMPLE
from regimes.runtime.arrays import Bools, Floats, Ints

_MOST_LEVELS, _MOST_LEVEL_VALUES = 1 << 14, 1 << 21
_EXCERPTS, _MOST_VISITED = 8, 48
_FINE_BLOCK = 16
"""Marks that are too brief for blocks of so many rows are left to the levels."""
_LEAST_TEMPER = 0.25
_MOST_POINTS_A_MARK, _FEW_POINTS = 8, 4096


@dataclass(frozen=True, eq=False)
class PointView:
    kind: str
    """One of "directions", the main ones of a time scale; "features", all of them; "motion", those that
    a change of level or posture leaves alone; or "levels"."""
    blocks: Blocks
    step: int
    """Blocks from one point to the next."""
    points: Floats
    """Points × coordinates."""
    temper: float
    """The fraction of an independent sample that a point counts for."""

    @property
    def point_rows(self) -> int:
        return self.step * self.blocks.length

    @cached_property
    def fresh(self) -> Bools:
        return np.logical_or.reduceat(self.blocks.fresh, np.arange(0, len(self.blocks.kept), self.step))

    def holding(self, rows: Ints) -> Ints:
        """The point of each row, or -1."""
        return self.blocks.holding(rows) // self.step

    def marked(self, marks: Marks) -> Ints:
        """The label of each point, or -1."""
        starts, stops = self.blocks.starts[:: self.step], self.blocks.all_stops[self.blocks.kept]
        return marks.over(
            starts,
            np.minimum(
                np.append(stops[self.step - 1 :: self.step], stops[-1])[: len(starts)], starts + self.point_rows
            ),
        )


def survey_for(recordings: Sequence[Rows], survey: ScaleSurvey, marks: Marks, shortest: int) -> ScaleSurvey:
    """`survey`, or a closer one around the marks if its blocks miss or blur them."""
    length = min(survey.blocks.length, max(_briefest(marks) // 2, _FINE_BLOCK))
    if survey.blocks.whole and survey.blocks.length < 2 * length:
        return survey
    encoder = survey.encoder.narrowed(max(length, 8))
    return survey_of(_blocks_near(recordings, encoder, length, marks, 2 * most_blocks(encoder)), encoder, shortest)


def levels_for(recordings: Sequence[Rows], sample: Excerpts, survey: ScaleSurvey, marks: Marks) -> LevelView:
    """The levels of single rows, or of blocks that are short beside the marks."""
    rows = next(level_views(recordings, sample, survey.encoder))
    if rows.blocks.whole:
        return rows
    most = min(_MOST_LEVELS, _MOST_LEVEL_VALUES // survey.encoder.n_channels)
    length = min(-(-int(rows.blocks.offsets[-1]) // most), max(_briefest(marks) // 4, 1))
    blocks = _blocks_near(recordings, rows.blocks.encoder, length, marks, most + len(recordings))
    levels = np.ascontiguousarray(np.delete(blocks.filled().T, survey.encoder.copies, 0))
    return replace(rows, blocks=blocks, levels=levels, background=0 * levels)


def point_views(survey: ScaleSurvey, levels: LevelView, marks: Marks) -> Iterator[PointView]:
    """Points much longer than the marks would blur them with their surroundings, and much shorter ones add nothing."""
    typical, finest = marks.lengths.mean(), _briefest(marks) / _MOST_POINTS_A_MARK
    blocks, moving, temper = survey.blocks, survey.encoder.layout.views[survey.live] >= 0, 1 / POINTS_A_SAMPLE
    for tree in survey.trees:
        step = tree.scale.step
        if step == 1 or step * blocks.length <= 1.5 * typical:
            features = survey.points[step].take(survey.live, axis=1)
            features *= noise_weights(np.abs(changes_of(features)).mean(0) ** 2)
            yield PointView("directions", blocks, step, tree.scale.points.astype(np.float32), temper)
            yield PointView("features", blocks, step, features, temper)
            yield PointView("motion", blocks, step, features[:, moving], temper)
    standard, step = levels.levels.T - levels.levels.mean(1), 1
    standard /= np.sqrt(standard.var(0) + levels.least_variances)
    while step * levels.blocks.length < finest and len(standard) // step > _FEW_POINTS:
        step *= 4
    while step == 1 or step * levels.blocks.length <= typical / 2:
        firsts = np.arange(0, len(standard), step)
        points = (np.add.reduceat(standard, firsts) / np.diff(firsts, append=len(standard))[:, None]).astype(np.float32)
        memory = np.clip(np.median((points[1:] * points[:-1]).sum(0) / ((points**2).sum(0) + 1e-9)), 0, 1)
        yield PointView("levels", levels.blocks, step, points, max((1 - memory) / (1 + memory), _LEAST_TEMPER))
        step *= 4


def _briefest(marks: Marks) -> int:
    """The typical length of the marks of the label that has the briefest."""
    return int(min(np.median(marks.lengths[marks.labels == label]) for label in range(marks.n_labels)))


def _blocks_near(recordings: Sequence[Rows], encoder: FeatureEncoder, length: int, marks: Marks, most: int) -> Blocks:
    """All the blocks; or, if they are over `most`, excerpts: half around marks of each label, half evenly spread."""
    grids, offsets = [BlockGrid(recording, length) for recording in recordings], offsets_of(recordings)
    whole = sum(map(len, grids)) <= most
    wanted = np.array([[0, offsets[-1]]])
    if not whole:
        judged = marks.take(marks.judged)
        visited = judged.middles[np.argsort(judged.ranks, kind="stable")[: max(_MOST_VISITED, marks.n_labels)]]
        spread = (2 * np.arange(_EXCERPTS) + 1) * offsets[-1] // (2 * _EXCERPTS)
        wanted = np.concatenate(
            [
                each[:, None] + np.multiply([-1, 1], max(most // (4 * len(each)), 2) * length)
                for each in (visited, spread)
            ]
        )
    parts = []
    for recording, grid, offset in zip(recordings, grids, offsets, strict=False):
        for low, high in _united(_blocks_at(grid, np.clip(wanted - offset, 0, recording.n_rows), length)):
            edges, fresh = grid.rows(np.arange(low, high + 1)), grid.fresh(low, high)
            fresh[0] = True
            parts.append((edges[:-1] + offset, edges[1:] + offset, fresh, block_means(recording, encoder, edges)))
    starts, stops, fresh, means = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Blocks(encoder, length, offsets, starts, stops, fresh, means, whole)


def _blocks_at(grid: BlockGrid, rows: Ints, length: int) -> Ints:
    """The first block that starts at or after each row."""
    stretches = grid.rows(grid.firsts)
    stretch = np.searchsorted(stretches, rows, side="right") - 1
    return np.asarray(grid.firsts[stretch] - (stretches[stretch] - rows) // length)


def _united(ranges: Ints) -> list[list[int]]:
    """In order, without the empty ones, and with those that touch made one."""
    united: list[list[int]] = []
    for low, high in sorted(ranges[ranges[:, 0] < ranges[:, 1]].tolist()):
        if united and low <= united[-1][1]:
            united[-1][1] = max(united[-1][1], high)
        else:
            united.append([low, high])
    return united
