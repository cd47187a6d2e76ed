"""A recording with all its channels on one scale: the step of preparation that needs the engine's scalings."""

import re
from copy import copy

import numpy as np

from regimes.engine.rows import SomeRows
from regimes.engine.sampling import sample_values
from regimes.engine.scaling import fit_scaling
from regimes.engine.source import ArraySource
from regimes.runtime.errors import check_choice

_SCALES = {"zscore": "z-score", "minmax": "0 to 1", "robust": "normal score"}
RESCALINGS = tuple(_SCALES)


def rescale(recording: SomeRows, scaling: str = "zscore") -> SomeRows:
    """Put every channel on one scale.

    Parameters
    ----------
    recording : Recording
    scaling : {"zscore", "minmax", "robust"}
        z-scores, values from 0 to 1, or the normal scores of the ranks, which spikes cannot flatten.

    Returns
    -------
    Recording
        A copy in memory, whose channels have no units. A name such as "hr (bpm)" becomes "hr (z-score)".

    Examples
    --------
    >>> import regimes
    >>> rescale(regimes.Recording([10.0, 20.0, 30.0]), "minmax").values.ravel().tolist()
    [0.0, 0.5, 1.0]
    """
    check_choice("scaling", scaling, RESCALINGS)
    scale = fit_scaling(scaling, [recording], sample_values([recording]))
    scaled = copy(recording)
    scaled.source = ArraySource(scale.apply(recording.source.read(0, recording.n_rows)).T.astype(np.float64))
    scaled.units = {name: unit for name, unit in recording.units.items() if name not in recording.channels}
    names = tuple(_renamed(name, recording.units.get(name), _SCALES[scaling]) for name in recording.channels)
    scaled.channels = (
        names if len(set(names)) == len(names) else tuple(f"{name} ({_SCALES[scaling]})" for name in recording.channels)
    )
    return scaled


def _renamed(name: str, unit: str | None, scale: str) -> str:
    units = "|".join(map(re.escape, filter(None, [unit, *_SCALES.values()])))
    return re.sub(rf"\s*[(\[]\s*(?:{units})\s*[)\]]", f" ({scale})", name)
