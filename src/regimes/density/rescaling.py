"""A recording with all its channels on one scale: the step of preparation that needs the engine's scalings."""

from copy import copy

import numpy as np

from regimes.engine.rows import SomeRows
from regimes.engine.sampling import sample_values
from regimes.engine.scaling import fit_scaling
from regimes.engine.source import ArraySource
from regimes.runtime.errors import check_choice

RESCALINGS = ("zscore", "minmax", "robust")


def rescale(recording: SomeRows, scaling: str = "zscore") -> SomeRows:
    """Each channel as "zscore"s, from 0 to 1 ("minmax"), or as normal scores of its ranks ("robust"). Units go."""
    check_choice("scaling", scaling, RESCALINGS)
    scale = fit_scaling(scaling, [recording], sample_values([recording]))
    scaled = copy(recording)
    scaled.source = ArraySource(scale.apply(recording.source.read(0, recording.n_rows)).T.astype(np.float64))
    scaled.units = {name: unit for name, unit in recording.units.items() if name not in recording.channels}
    return scaled
