"""Whatever users pass as `X`, as recordings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regimes.recording.recording import Recording
from regimes.runtime.errors import RegimesError


def is_several(data: Any) -> bool:
    """Whether `data` is a list of recordings, rather than one."""
    return (
        isinstance(data, list | tuple)
        and len(data) > 0
        and not (isinstance(data[0], list | tuple) or np.isscalar(data[0]))
    )


def as_recording(data: Any, channels: Sequence[str] | None = None) -> Recording:
    """One recording. With `channels`, exactly those, by name, even where one is constant."""
    if isinstance(data, Recording):
        return data if channels is None else data.select(channels)
    values = np.asarray(data, dtype=np.float64)
    whole = Recording(np.where(np.isinf(values), np.nan, values).reshape(len(values), -1))
    if channels is not None:
        return whole.select(channels)
    varies = np.fmax.reduce(whole.values) > np.fmin.reduce(whole.values)
    if not varies.any():
        raise RegimesError("No column varies. Give a recording with at least one numeric channel.")
    recording = whole.select([name for name, kept in zip(whole.channels, varies, strict=True) if kept])
    recording.set_aside = {name: "constant" for name in whole.channels if name not in recording.channels}
    return recording


def as_recordings(data: Any, channels: Sequence[str] | None = None) -> list[Recording]:
    """One recording or several, all with the same channels in the same order."""
    first, *others = data if is_several(data) else [data]
    leader = as_recording(first, channels)
    return [leader, *(as_recording(other, leader.channels) for other in others)]
