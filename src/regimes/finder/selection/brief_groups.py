"""Which groups of a candidate are too brief to be regimes."""

import numpy as np

from regimes.finder.candidates.family import Family
from regimes.finder.candidates.level_states import MOST_STATES
from regimes.finder.candidates.time_scales import TimeScale
from regimes.finder.states.runs import run_edges
from regimes.runtime.arrays import Ints

_BRIEF = 0.2
"""Of a typical episode."""


def without_brief_groups(labels: Ints, family: Family) -> Ints:
    """A group is unassigned if it is a brief event, or if its episodes are blurred passages between two regimes."""
    edges = run_edges(labels)
    lengths, owners = np.diff(edges), labels[edges[:-1]]
    ordered = np.sort(lengths)
    # The episode that holds the row a quarter of the way up from the shortest: brief ones cannot drag it down.
    brief = _BRIEF * ordered[np.searchsorted(np.cumsum(ordered), len(labels) / 4)]
    step = family.origin.step if isinstance(family.origin, TimeScale) else 0
    passages = np.r_[False, owners[:-2] != owners[2:], False][: len(owners)]
    # Single rows are not blurred, and a block of levels only by the boundary that falls in it.
    blurred = brief if step else min(brief, 2 * (family.blocks.length > 1))
    kept = []
    for group in range(labels.max() + 1):
        own = owners == group
        event = own.sum() <= 1 + bool(step) and lengths[own].max() < brief
        if not (event or (passages[own].mean() > 0.6 and np.median(lengths[own]) < blurred)):
            kept.append(group)
    if len(kept) == 1:
        # With no other episodes to measure it by, an event is a regime if it is more than the blur of a spike.
        blur = max(8 * max(step, 1), 4 * family.blocks.encoder.history / family.blocks.length)
        kept = np.union1d(kept, owners[(lengths >= blur) & (owners >= 0)]).tolist()
    kept = sorted(sorted(kept, key=lambda group: -lengths[owners == group].sum())[:MOST_STATES]) or [0]
    numbers = np.full(labels.max() + 2, -1)
    numbers[kept] = np.arange(len(kept))
    return numbers[labels]
