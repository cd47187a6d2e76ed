"""The scan's settings as users give them, checked and turned into rows."""

from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any

from regimes.biclusts.segmentation.scan import Windows
from regimes.biclusts.segmentation.scanner import ChannelScan, Scanner
from regimes.recording import Recording, rows_in
from regimes.runtime.errors import RegimesError, check_choice, did_you_mean
from regimes.settings.biclusts import PER_CHANNEL, ScanSettings
from regimes.settings.declaration import settings_of


def calibrated_scanner(settings: Mapping[str, Any], recordings: Sequence[Recording], scans: bool = True) -> Scanner:
    """The scanner for an estimator's parameters. Without `scans`, its windows need not fit the recordings."""
    names, rate = recordings[0].channels, recordings[0].rate
    overrides = _checked_overrides(settings["per_channel"] or {}, names)
    longest = max(stop - start for recording in recordings for start, stop in recording.stretches)
    channels = [_own_scan(name, settings, overrides.get(name, {}), rate, longest) for name in names]
    average = settings["combine"] == "average"
    if average and len({(channel.windows, channel.threshold) for channel in channels}) > 1:
        raise RegimesError("Averaged scores need one window, jump and threshold for all channels. Use combine='union'.")
    if scans:
        for windows in dict.fromkeys(channel.windows for channel in channels):
            _check_fit(windows, longest)
    if settings["min_duration"] is None:
        paper_scan = settings["scan"] == "paper"
        minimum = min(channel.windows.jump if paper_scan else channel.windows.length for channel in channels)
    else:
        minimum = minimum_rows(settings["min_duration"], recordings)
    return Scanner.calibrated(
        recordings,
        channels,
        scaling=settings["scaling"],
        paper_rule=settings["calibration"] == "paper",
        average=average,
        minimum=minimum,
    )


def minimum_rows(min_duration: Any, recordings: Sequence[Recording]) -> int:
    minimum = rows_in(min_duration, recordings[0].rate, "min_duration")
    longest = max(stop - start for recording in recordings for start, stop in recording.stretches)
    if minimum > longest:
        raise RegimesError(f"min_duration is {minimum:,} rows, but the longest unbroken run has {longest:,}. Lower it.")
    return minimum


def _checked_overrides(overrides: Any, channels: Sequence[str]) -> Mapping[str, Mapping[str, Any]]:
    if not isinstance(overrides, Mapping) or not all(isinstance(own, Mapping) for own in overrides.values()):
        raise RegimesError("per_channel maps channels to their settings, as in {'HR': {'window': 120}}.")
    for channel, own in overrides.items():
        if channel not in channels:
            raise RegimesError(
                f"per_channel names {channel!r}, which is no channel. {did_you_mean(str(channel), channels)}"
            )
        for setting in own:
            check_choice("A per-channel setting", setting, PER_CHANNEL)
    return overrides


def _own_scan(
    channel: str, shared: Mapping[str, Any], own: Mapping[str, Any], rate: float | None, longest: int
) -> ChannelScan:
    try:
        for name, value in own.items():
            settings_of(ScanSettings)[name].check(name, value)
        return _channel_scan({**shared, **own}, rate, longest)
    except RegimesError as error:
        if not own:
            raise
        raise RegimesError(f"For channel {channel!r}, {error}") from None


def _channel_scan(settings: Mapping[str, Any], rate: float | None, longest: int) -> ChannelScan:
    jump = None if settings["jump"] is None else rows_in(settings["jump"], rate, "jump")
    if settings["window"] is None:
        window = 3 * (jump or max(isqrt(longest) // 3, 1))
    else:
        window = rows_in(settings["window"], rate, "window")
    jump = jump or max(window // 3, 1)
    if jump > window:
        raise RegimesError(f"jump ({jump:,} rows) is above window ({window:,}). Lower jump, or raise window.")
    shift = jump if settings["scan"] == "paper" else window
    return ChannelScan(
        Windows(window, jump, shift),
        settings["threshold"],
        settings["sigma"],
        settings["ridge"],
    )


def _check_fit(windows: Windows, longest: int) -> None:
    needed = windows.length + windows.shift + 2 * windows.jump
    if needed > longest:
        cure = "Choose a shorter window or jump." if windows.length > 3 else "Give a longer recording."
        raise RegimesError(
            f"A window of {windows.length:,} rows with a jump of {windows.jump:,} needs {needed:,} unbroken rows, "
            f"and the recording has {longest:,}. {cure}"
        )
