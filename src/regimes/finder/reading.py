"""A reading: one state model, the runs that it gives the fitted recordings, and its merges into fewer regimes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regimes.describe import ChannelSummaries, summarise_runs
from regimes.engine.rows import Rows, side_by_side
from regimes.finder.candidates.partition import nested_groups
from regimes.finder.events.detection import AbnormalRuns
from regimes.finder.features.blocks import Blocks
from regimes.finder.states.labelling import labelled
from regimes.finder.states.model import StateModel
from regimes.finder.states.runs import Runs
from regimes.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Reading:
    model: StateModel
    runs: Runs
    """Labelled by state."""
    summaries: ChannelSummaries
    merges: Ints
    """Row `k - 1` gives each state's regime, of `k`."""
    trust: float
    """How far the reading can be expected to agree with the truth, from 0 to 1."""

    def __len__(self) -> int:
        return len(self.merges)

    def targets(self, count: int) -> Ints:
        """Each state's regime when there are `count`, numbered by first appearance."""
        groups, labels = self.merges[count - 1], self.runs.labels
        order = np.argsort(np.unique(groups[labels[labels >= 0]], return_index=True)[1])
        return np.asarray(np.argsort(order)[groups])


def reading_of(
    recordings: Sequence[Rows],
    model: StateModel,
    blocks: Blocks,
    shortest: int,
    abnormal: Sequence[AbnormalRuns],
    trust: float,
) -> Reading | None:
    """Label the recordings, dropping the states that get no episode. None if all are dropped."""
    while True:
        runs = all_labelled(recordings, model, shortest, abnormal, blocks)
        used = np.unique(runs.labels[runs.labels >= 0])
        if len(used) in (0, len(model.states)):
            break
        model = model.take(used)
    if not len(used):
        return None
    reach = max(1024, 32 * model.encoder.history)
    summaries = summarise_runs(recordings, runs.recordings, runs.starts, runs.stops, runs.labels, len(used), reach)
    return Reading(model, runs, summaries, nested_groups(model.places, model.states.points, len(used)), trust)


def all_labelled(
    recordings: Sequence[Rows],
    model: StateModel,
    shortest: int,
    abnormal: Sequence[AbnormalRuns],
    blocks: Blocks | None = None,
) -> Runs:
    """The runs of all the recordings. `blocks`, if they are all of the model's, spare the pass."""
    means = blocks.by_recording() if blocks is not None and blocks.whole else [None] * len(recordings)

    def runs_of(index: int) -> Runs:
        runs = labelled(recordings[index], model, shortest, abnormal[index], means[index])[0]
        return replace(runs, recordings=runs.recordings + index)

    remote = max(recording.source.remote_threads for recording in recordings)
    return Runs.chained(side_by_side(runs_of, range(len(recordings)), remote))
