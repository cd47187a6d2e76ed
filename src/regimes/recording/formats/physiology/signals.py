"""Signals that are sampled in frames, each at a rate of its own, as a table on the time axis of the fastest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import polars as pl

from regimes.recording.annotations import annotation_table
from regimes.recording.columns.screening import listed
from regimes.recording.columns.table import Table, distinct_names, resolve_names
from regimes.recording.formats.sampled import times_after
from regimes.recording.formats.series import table_of
from regimes.recording.options import Options, check_width
from regimes.runtime.arrays import Floats
from regimes.runtime.errors import RegimesError

TRIGGER = "a trigger channel"
_TRIGGER_NAME = re.compile(r"(status|trig(gers?)?|trg|stim?|(event[ _]?)?markers?|events?)[ _]?\d*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Signal:
    name: str
    values: Floats
    unit: str = ""
    samples_a_frame: int = 1
    set_aside: str | None = None
    """Why it is no measurement."""


@dataclass(frozen=True, eq=False)
class Annotations:
    """A file's annotations, in seconds from its start."""

    start: datetime | None = None
    onsets: Sequence[float] = field(default_factory=list)
    durations: Sequence[float] = field(default_factory=list)
    names: Sequence[str] = field(default_factory=list)

    def table(self, timezone: str | None) -> pl.DataFrame:
        """In stamps; or in seconds, if the file has no date."""
        onsets = np.asarray(self.onsets, dtype=np.float64)
        starts, stops = (
            pl.Series(seconds) if self.start is None else times_after(self.start, seconds, timezone)
            for seconds in (onsets, onsets + np.asarray(self.durations, dtype=np.float64))
        )
        return annotation_table(starts, stops, self.names)


def is_trigger(name: str) -> bool:
    return bool(_TRIGGER_NAME.fullmatch(name.strip()))


def named_distinctly(signals: Sequence[Signal]) -> list[Signal]:
    check_width(len(signals))
    names = distinct_names(signal.name for signal in signals)
    return [replace(signal, name=name) for signal, name in zip(signals, names, strict=True)]


def wanted_signals(signals: Sequence[Signal], options: Options) -> list[Signal]:
    """Those that will be channels, of signals with distinct names."""
    names = [signal.name for signal in signals]
    chosen, excluded = (set(resolve_names(given, names, strict=False)) for given in (options.channels, options.exclude))
    kept = [signal for signal in signals if signal.name not in excluded]
    return [signal for signal in kept if (signal.name in chosen if chosen else not signal.set_aside)]


def signal_table(
    signals: Sequence[Signal],
    frame_onsets: Floats,
    frames_a_second: float,
    annotations: Annotations,
    options: Options,
    notes: Sequence[str] = (),
) -> Table:
    """The signals side by side. `frame_onsets` are seconds from the start that `annotations` gives."""
    if not signals or not len(frame_onsets):
        raise RegimesError("The file holds no signals, only a header or annotations. Those serve as --truth.")
    signals = named_distinctly(signals)
    wanted = wanted_signals(signals, options) or signals
    a_frame = max(signal.samples_a_frame for signal in wanted)
    rate = a_frame * frames_a_second
    if not 0 < rate < np.inf:
        raise RegimesError(f"The header states a rate of {rate:g} Hz, so the file is damaged.")
    if slower := [signal.name for signal in wanted if signal.samples_a_frame < a_frame]:
        notes = [*notes, f"{listed(slower)}: slower than {rate:g} Hz, so each value is held until the next."]
    seconds = (frame_onsets[:, None] + np.arange(a_frame) / rate).ravel()
    time_name = distinct_names([*(signal.name for signal in signals), "time"])[-1]
    return table_of(
        [
            times_after(annotations.start, seconds, options.timezone).alias(time_name),
            *(pl.Series(signal.name, _held(signal, a_frame)) for signal in signals),
        ],
        index=(time_name,),
        all_signals=True,
        units={signal.name: signal.unit for signal in signals if signal.unit},
        set_aside={signal.name: signal.set_aside for signal in signals if signal.set_aside},
        notes=tuple(notes),
        rate=rate,
        annotations=annotations.table(options.timezone),
    )


def _held(signal: Signal, a_frame: int) -> Floats:
    """The signal with `a_frame` samples in each frame: at each time, its latest value."""
    own = signal.samples_a_frame
    if own == a_frame:
        return signal.values
    return signal.values.reshape(-1, own)[:, np.arange(a_frame) * own // a_frame].ravel()
