"""From recordings and examples to a fitted finder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regimes.describe import summarise_runs
from regimes.engine.rows import Rows, map_recordings, offsets_of
from regimes.finder.candidates.level_views import LevelView
from regimes.finder.candidates.partition import nested_groups
from regimes.finder.candidates.survey import ScaleSurvey
from regimes.finder.events.detection import AbnormalRuns, abnormal_runs
from regimes.finder.events.normal_rows import limits_of
from regimes.finder.examples.doubts import doubtful_stretches
from regimes.finder.examples.final_model import TaughtModel, final_model
from regimes.finder.examples.kept import Lesson, NamedExamples
from regimes.finder.examples.marks import Marks
from regimes.finder.examples.named_candidates import named_candidates
from regimes.finder.examples.new_regimes import with_new_regimes
from regimes.finder.examples.proposal import Proposal
from regimes.finder.examples.self_training import self_trained
from regimes.finder.examples.views import levels_for, point_views, survey_for
from regimes.finder.examples.voting import Vote, vote_of
from regimes.finder.features.calibration import sample_of
from regimes.finder.fitting import FittedFinder, change_curves
from regimes.finder.reading import Reading, all_labelled
from regimes.finder.selection.choice import ScoredPool, scored_pool
from regimes.finder.selection.scorer import Scorer
from regimes.finder.states.runs import Runs
from regimes.runtime.arrays import Ints
from regimes.runtime.blas import serial_blas
from regimes.runtime.errors import RegimesError
from regimes.runtime.progress import tracked
from regimes.runtime.threads import thread_map


@serial_blas()
def teach(
    recordings: Sequence[Rows], examples: NamedExamples, shortest: int, wanted: int | None, scorer: Scorer
) -> tuple[FittedFinder, Lesson, list[AbnormalRuns]]:
    """`shortest` is the least rows in an episode; `wanted`, the number of regimes, named and new, if it is given."""
    offsets, n_names = offsets_of(recordings), len(examples.names)
    given, sample = examples.marks(offsets), sample_of(recordings)
    found = scored_pool(recordings, sample, shortest, scorer)
    survey = survey_for(recordings, found.survey, given, shortest)
    levels = levels_for(recordings, sample, survey, given)
    rows = np.union1d(survey.blocks.middles, levels.blocks.middles)
    marks = with_new_regimes(found, given, rows, wanted and wanted - n_names)

    vote = Vote(marks, rows, (np.maximum(marks.at(rows), 0) == np.arange(marks.n_labels)[:, None]).astype(np.float64))
    if marks.n_labels > 1 and marks.at(rows).min() < 0:
        vote = vote_of(proposals_of(found, survey, levels, marks, rows), marks, rows, levels)
    taught = final_model(survey, levels, vote, shortest)
    for missing in np.setdiff1d(range(n_names), taught.owners):
        raise RegimesError(f"The rows marked {examples.names[missing]!r} have too few values to learn from. Mark more.")

    limits = limits_of(recordings, sample, taught.blocks, vote.labels(taught.blocks), n_names)
    abnormal = map_recordings(lambda recording: abnormal_runs(recording, limits), recordings)
    reading, owners = _reading_of(recordings, taught, given, shortest, abnormal)
    scale = min((tree.scale for tree in survey.trees), key=lambda each: abs(each.step - reading.model.step))
    curves = change_curves(scale, survey.blocks, len(recordings))
    fitted = FittedFinder((reading,), 0, limits, survey.encoder.ranks.ranges, curves, shortest, ())
    lesson = Lesson(examples, np.where(owners < n_names, owners, -1), *doubtful_stretches(vote, offsets))
    return fitted, lesson, abnormal


def proposals_of(found: ScoredPool, survey: ScaleSurvey, levels: LevelView, marks: Marks, rows: Ints) -> list[Proposal]:
    """Every way of labelling `rows`: learned from the marks in each view, or found without them and then named."""
    views = list(point_views(survey, levels, marks))
    learned = thread_map(lambda view: list(self_trained(view, marks, rows)), views)
    proposals = [each for own in tracked("Learning from the examples", learned, len(views)) for each in own]
    return [*proposals, *named_candidates(found, marks, rows)]


def _reading_of(
    recordings: Sequence[Rows], taught: TaughtModel, marks: Marks, shortest: int, abnormal: Sequence[AbnormalRuns]
) -> tuple[Reading, Ints]:
    """The reading without the states that get no episode, and the label of each state that is left."""
    model, owners, offsets = taught.model, taught.owners, offsets_of(recordings)
    while True:
        runs = all_labelled(recordings, model, shortest, abnormal, taught.blocks)
        runs = _obeying(runs, marks, offsets, owners, shortest)
        used = np.unique(runs.labels[runs.labels >= 0])
        if len(used) == len(owners):
            break
        model, owners = model.take(used), owners[used]
    reach = max(1024, 32 * model.encoder.history)
    summaries = summarise_runs(recordings, runs.recordings, runs.starts, runs.stops, runs.labels, len(used), reach)
    regimes = np.unique(owners, return_inverse=True)[1]
    weights = (regimes == np.arange(regimes.max() + 1)[:, None]) * model.states.points
    merges = nested_groups(weights @ model.places / weights.sum(1, keepdims=True), weights.sum(1), len(weights))
    return Reading(model, runs, summaries, merges[:, regimes], float(np.clip(taught.agreement, 0, 1))), owners


def _obeying(runs: Runs, marks: Marks, offsets: Ints, owners: Ints, shortest: int) -> Runs:
    """`runs`, in which each marked row is in a state of its label. `owners` gives the label of each state."""
    shifts = offsets[runs.recordings]
    whole = replace(runs, starts=runs.starts + shifts, stops=runs.stops + shifts)
    pieces = whole.divided(np.append(marks.starts, marks.stops))[0]
    marked, regimes = marks.at(pieces.starts), np.append(owners, -1)[pieces.labels]
    wrong = (marked >= 0) & (regimes != marked)
    labels, regimes = np.where(wrong, np.searchsorted(owners, marked), pieces.labels), np.where(wrong, marked, regimes)
    # A mark may leave a sliver of the episode that it overrules.
    episodes = np.cumsum(pieces.fresh | (regimes != np.roll(regimes, 1))) - 1
    labels[(np.bincount(episodes, pieces.lengths) < shortest)[episodes] & (marked < 0)] = -1
    shifts = offsets[pieces.recordings]
    pieces = replace(pieces, starts=pieces.starts - shifts, stops=pieces.stops - shifts, labels=labels)
    pieces = replace(pieces, confidences=np.where(marked >= 0, 1.0, pieces.confidences))
    return pieces.joined(pieces.fresh | (labels != np.roll(labels, 1)))
