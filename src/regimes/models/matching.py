"""Whether new data can be read as the data that a model was fitted on."""

from typing import Any

import numpy as np

from regimes.recording import Recording, as_recordings, is_several
from regimes.recording.fillers import with_fillers
from regimes.results.compatibility import check_array
from regimes.results.outline import Outline


def matched(X: Any, fitted: Outline, estimator: str) -> list[Recording]:
    """`X` as recordings with the fitted channels, found by name, in the fitted order, and without their fillers."""
    for part in X if is_several(X) else [X]:
        if isinstance(part, np.ndarray) and part.ndim in (1, 2) and not part.dtype.names:
            check_array(part.shape, fitted, estimator)
        elif isinstance(part, list | tuple) and part:
            check_array((len(part), *np.shape(part[0])), fitted, estimator)
    recordings = [with_fillers(recording, fitted.fillers) for recording in as_recordings(X, fitted.channels)]
    for recording in recordings:
        recording.notes += tuple(
            f"{channel} is in {unit}, and the model was fitted on {fitted.units[channel]}."
            for channel in fitted.channels
            if (unit := recording.units.get(channel)) and fitted.units.get(channel, unit) != unit
        )
    return recordings
