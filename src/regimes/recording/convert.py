"""Whatever users pass as `X`, as recordings."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from regimes.engine.source import joined_extremes
from regimes.recording.columns import screening
from regimes.recording.formats.frames import as_table
from regimes.recording.options import Options
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import is_dask
from regimes.recording.stream.opening import load_table, stream_dask
from regimes.results.compatibility import RATE_TOLERANCE
from regimes.runtime.errors import RegimesError
from regimes.runtime.forks import check_not_forked


def is_several(data: Any) -> bool:
    """Whether `data` is a list of recordings, rather than one."""
    return (
        isinstance(data, list | tuple)
        and len(data) > 0
        and not (isinstance(data[0], list | tuple) or np.isscalar(data[0]) or data[0] is None)
    )


def as_recording(data: Any, channels: Sequence[str] | None = None) -> Recording:
    """One recording. With `channels`, exactly those, by name, even where one is constant."""
    recording = _convert(data, channels)
    return require_channels(recording) if channels is None else recording.select(channels)


def as_recordings(data: Any, channels: Sequence[str] | None = None) -> list[Recording]:
    """One recording or several, all with the same channels in the same order.

    A channel is kept if every recording has the column, and it varies across them as a whole.
    """
    parts = data if is_several(data) else [data]
    if channels is not None or len(parts) == 1:
        return [as_recording(part, channels) for part in parts]
    recordings = [_convert(part) for part in parts]
    _check_rates(recordings, _titles(recordings))
    if all(isinstance(part, np.ndarray) and not part.dtype.names for part in parts):
        widths = [len(recording.selectable) for recording in recordings]
        for title, width in zip(_titles(recordings), widths, strict=True):
            if width != widths[0]:
                raise RegimesError(f"{_titles(recordings)[0]} has {widths[0]} column(s), but {title} has {width}.")
    return with_shared_channels(recordings)


def with_shared_channels(recordings: list[Recording]) -> list[Recording]:
    """The recordings, each with the columns that all of them have and that vary across them as a whole."""
    titles, shared, lacking = _titles(recordings), [], {}
    available = [set(recording.selectable) for recording in recordings]
    for name in dict.fromkeys(name for recording in recordings for name in recording.selectable):
        each = zip(titles, available, recordings, strict=True)
        if without := [title for title, own, recording in each if name not in own and not recording.can_select(name)]:
            lacking[name] = f"missing from {screening.listed(without)}"
        elif _varies(name, recordings):
            shared.append(name)
    if not shared:
        reasons = lacking or recordings[0].set_aside
        causes = screening.listed([f"{name!r} is {why}" for name, why in reasons.items()], most=4)
        raise RegimesError(f"The recordings share no channel that varies{': ' if causes else ''}{causes}.")
    unit_notes = tuple(
        f"{name} is in different units: {', '.join(sorted(units))}."
        for name in shared
        if len(units := {recording.units[name] for recording in recordings if name in recording.units}) > 1
    )
    selected = [recording.select(shared) for recording in recordings]
    for recording in selected:
        recording.set_aside = {**lacking, **recording.set_aside}
        recording.notes += unit_notes
    return selected


def require_channels(recording: Recording) -> Recording:
    if not recording.channels:
        reasons = screening.listed([f"{name[:40]!r} is {why}" for name, why in recording.set_aside.items()])
        few = "There is only 1 sample (row). " if recording.n_rows == 1 else ""
        raise RegimesError(f"{few}No column holds numbers that vary: {reasons or 'there is only a clock'}.")
    return recording


def _titles(recordings: list[Recording]) -> list[str]:
    return [recording.name or f"recording {index}" for index, recording in enumerate(recordings)]


def _convert(data: Any, channels: Sequence[str] | None = None) -> Recording:
    if isinstance(data, Recording):
        return data
    if isinstance(data, str | os.PathLike):
        raise RegimesError(f"X is a recording, a table or an array. Open a file first: regimes.read({str(data)!r}).")
    if is_dask(data):  # As in memory, an array has no clock.
        return stream_dask(data, Options(time=["none"] if hasattr(data, "rechunk") else ()))[0]
    if not isinstance(data, np.ndarray | list | tuple):
        check_not_forked()
    if (table := as_table(data)) is not None:
        # A wanted channel is no clock, however it happens to run.
        present = set(table.frame.columns)
        return load_table(table, Options(channels=channels if channels and present.issuperset(channels) else ()))[0]
    whole = Recording(data)
    reasons = screening.screen(whole.values, whole.channels) if channels is None else {}
    if not reasons:
        return whole
    kept = [position for position, name in enumerate(whole.channels) if name not in reasons]
    return Recording(
        whole.source.select(kept),
        [whole.channels[position] for position in kept],
        set_aside=reasons,
        notes=whole.notes,
        other_columns={name: whole.column(name) for name in reasons},
    )


def _varies(name: str, recordings: list[Recording]) -> bool:
    aside = [recording for recording in recordings if name in recording.other_types]
    reasons = {recording.set_aside.get(name) for recording in aside}
    if not reasons <= {screening.CONSTANT, screening.EMPTY, screening.COUNTER}:
        return False
    if using := [recording for recording in recordings if name in recording.channels]:
        # A few rows cannot show that a column counts.
        return screening.COUNTER not in reasons or any(len(each) > screening.FEWEST_COUNTED for each in using)
    if screening.COUNTER in reasons:
        return False
    low, high, _ = joined_extremes([recording.extras.extremes([name]) for recording in recordings])
    return bool(low[0] < high[0])


def _check_rates(recordings: list[Recording], titles: list[str]) -> None:
    rates = sorted(
        (recording.rate, title) for recording, title in zip(recordings, titles, strict=True) if recording.rate
    )
    if rates and rates[-1][0] > (1 + RATE_TOLERANCE) * rates[0][0]:
        (slow, slow_title), (fast, fast_title) = rates[0], rates[-1]
        raise RegimesError(
            f"{slow_title} has {slow:.4g} rows a second and {fast_title} has {fast:.4g}. "
            "Recordings in one fit need the same rate: resample one, or fit them apart."
        )
