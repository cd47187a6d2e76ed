"""What a monitor reports. Rows count from 0 at the first that it was given."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, TypeAlias

Time: TypeAlias = datetime | float


@dataclass(frozen=True, kw_only=True)
class Event:
    kind: ClassVar[str]
    row: int
    """The first row of what the event is about. It holds until the next event's."""
    time: Time | None = None
    """That row's time, if the rows came with times."""
    source_row: int | None = None
    """Where that row stands in a followed file, from 0 at the first row of data."""


@dataclass(frozen=True, kw_only=True)
class RegimeEntered(Event):
    kind: ClassVar[str] = "regime"
    regime: int
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class UnknownBehaviour(Event):
    """The rows resemble no regime."""

    kind: ClassVar[str] = "unknown"
    regime: int = -1
    name: None = None


@dataclass(frozen=True, kw_only=True)
class AbnormalRows(Event):
    """A brief event has begun in a channel. `regime` and `name` are those that stand when it is reported."""

    kind: ClassVar[str] = "event"
    what: str
    """One of "spike", "out of range", "frozen" and "outage"."""
    channels: tuple[str, ...]
    size: float | None
    """How far its first row lies from the channel's usual level, in standard deviations."""
    value: float | None
    regime: int = -1
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class DriftAlarm(Event):
    """An alarm has been raised. The fields are `Alarm`'s, with `row` for `began` and `trouble` for `kind`."""

    kind: ClassVar[str] = "drift"
    certain: int
    source: int | None
    new: bool
    channel: str
    trouble: str = "changed"
    severity: float | None = None
    channels: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, kw_only=True)
class AlarmEnded(Event):
    """The trouble of the alarm that was raised at `certain` is over from `row` on."""

    kind: ClassVar[str] = "ended"
    began: int
    certain: int
    channel: str
    trouble: str
    peak: float | None


@dataclass(frozen=True, kw_only=True)
class SourceQuiet(Event):
    """No row has come for `seconds`. `row` is the one that is awaited."""

    kind: ClassVar[str] = "quiet"
    seconds: float


@dataclass(frozen=True, kw_only=True)
class SourceResumed(Event):
    """After a silence of `seconds`, rows have come again."""

    kind: ClassVar[str] = "resumed"
    seconds: float
