"""All the figures of one finding, which share what they read from the recordings."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import zip_longest

from regimes.engine.source import Span
from regimes.presentation.figures.finding import channel_map, close_ups, dynamics
from regimes.presentation.figures.finding.calendar import calendar
from regimes.presentation.figures.finding.samples import Samples
from regimes.presentation.figures.finding.timeline import timeline
from regimes.presentation.figures.series.envelope import POINTS, Envelope
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.series.scores import scores
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.style import blank
from regimes.presentation.summary import counted
from regimes.recording import Recording
from regimes.results.finding import Finding
from regimes.results.regime import Regime
from regimes.runtime.errors import check_choice

KINDS = ("timeline", "calendar", "map", "densities", "excerpts", "transitions", "durations", "scores")
MOST_REGIMES = 12


class Gallery:
    """`regimes` are those that the close-up figures show: by default the largest, and never one that does not occur."""

    def __init__(self, finding: Finding, recordings: Sequence[Recording], only: Iterable[int] | None = None) -> None:
        self.finding, self.recordings = finding, recordings
        wanted = None if only is None else set(only)
        self.chosen = [regime for regime in finding.regimes if wanted is None or regime.id in wanted]
        self.regimes = largest([regime for regime in self.chosen if regime.episodes], MOST_REGIMES)

    def draw(self, kind: str, recording: int = 0, span: Span | None = None) -> Spec:
        """One of `KINDS`. `recording` and `span` are for those that have a time axis."""
        check_choice("kind", kind, KINDS)
        match kind:
            case "timeline":
                return self.timeline(recording, span)
            case "calendar":
                return calendar(self.recordings[recording], self.chosen, recording)
            case "map":
                return channel_map.channel_map(self.regimes, self.map_channels, self._samples)
            case "densities":
                return close_ups.densities(self.regimes, self._samples, self.recordings)
            case "excerpts":
                return close_ups.excerpts(self.regimes, self._samples, self.recordings)
            case "transitions":
                return dynamics.transitions(self.finding, self.regimes)
            case "durations":
                return dynamics.durations(self.regimes, self.recordings)
        if not self.finding.segmentations:
            return blank("This method does not segment, so it has no scores.")
        return scores(self.recordings[recording], self.finding.segmentations[recording], span)

    def timeline(
        self, recording: int = 0, span: Span | None = None, channels: Sequence[str] = (), points: int = POINTS
    ) -> Spec:
        envelope = Envelope.of(self.recordings[recording], channels or self.lane_channels(), span, points)
        return timeline(self.recordings[recording], envelope, self.chosen, recording, events=self.finding.events)

    def lane_channels(self, timelines: int = 1) -> list[str]:
        """The channels that there is room for, on a page with this many timelines."""
        return most_telling(self.chosen, self.recordings[0].channels, MOST_LANES // timelines)

    def left_out(self, kind: str) -> str:
        """For a caption: which regimes and channels a close-up figure has no room for."""
        if kind == "calendar":
            return ""
        words = among(len(self.regimes), sum(bool(regime.episodes) for regime in self.chosen), "regime", "largest")
        if kind == "map":
            words += among(len(self.map_channels), len(self.recordings[0].channels), "channel", "most telling")
        return words

    @cached_property
    def map_channels(self) -> list[str]:
        return most_telling(self.regimes, self.recordings[0].channels, channel_map.MOST_CHANNELS, fill=False)

    @cached_property
    def _samples(self) -> Samples:
        known = self.recordings[0].channels
        close_up = [channel for regime in self.regimes for channel in close_ups.close_up_channels(regime, known)]
        return Samples.of(self.recordings, self.regimes, list(dict.fromkeys([*self.map_channels, *close_up])))


def among(shown: int, total: int, noun: str, which: str) -> str:
    return f" Shown: the {shown} {which} of {counted(total, noun)}." if shown < total else ""


def largest(regimes: Sequence[Regime], count: int) -> list[Regime]:
    """Up to `count` of the regimes that hold most rows, in the order of their ids."""
    return sorted(sorted(regimes, key=lambda regime: -regime.n_rows)[:count], key=lambda regime: regime.id)


def most_telling(regimes: Sequence[Regime], channels: Sequence[str], count: int, fill: bool = True) -> list[str]:
    """All the channels if there is room. Else each regime's first, then its second and so on, in the given order.

    With `fill`, channels that define no regime take any room that is left.
    """
    if len(channels) <= count:
        return list(channels)
    ranks = zip_longest(*(regime.traits[:count] for regime in regimes))
    ranked = [trait.channel for traits in ranks for trait in traits if trait]
    chosen = set(list(dict.fromkeys([*ranked, *(channels if fill or not ranked else ())]))[:count])
    return [channel for channel in channels if channel in chosen]
