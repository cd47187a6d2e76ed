"""Cards, alarms and headings, as plain values for the templates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regimes.describe.quantities import number
from regimes.presentation.figures.style import colour, ink_on
from regimes.presentation.summary import counted, duration, moment, percent
from regimes.presentation.tables import shares
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline

_TRAITS_ON_A_CARD, _NAMES_ON_A_CARD = 4, 16


@dataclass(frozen=True)
class Card:
    """A regime or a source in a few lines."""

    id: int
    title: str
    facts: str
    lines: Sequence[tuple[str, str]]
    """A channel in bold, then plain words."""

    @property
    def words(self) -> str:
        """All of it, for where a page cuts it short."""
        return "\n".join([f"{self.title}: {self.facts}", *(" ".join(filter(None, line)) for line in self.lines)])

    @property
    def colours(self) -> str:
        return f"--colour: {colour(self.id)}; --ink: {ink_on(colour(self.id))}"


def regime_cards(finding: Finding, set_aside: Mapping[int, list[tuple[str, str]]] | None = None) -> list[Card]:
    """`set_aside` holds what each regime mostly is in the columns that were set aside."""
    cards = []
    for regime, share in zip(finding.regimes, shares(finding), strict=True):
        described = any(trait.description for trait in regime.traits[:1])
        most = _TRAITS_ON_A_CARD if described else _NAMES_ON_A_CARD
        shown = regime.traits if len(regime.traits) == most + 1 else regime.traits[:most]  # "and 1 more" saves no line
        lines = [(trait.channel, trait.description) for trait in shown]
        if not described:
            lines = [("", ", ".join(trait.channel for trait in shown) or "No channel sets it apart.")]
        if len(shown) < len(regime.traits):
            lines.append(("", f"and {counted(len(regime.traits) - len(shown), 'more channel')}"))
        lines += (set_aside or {}).get(regime.id, [])[:2]
        facts = f"{percent(share)} of the time, {counted(len(regime.episodes), 'episode')}"
        title = regime.name or f"Regime {regime.id}"
        cards.append(Card(regime.id, title, facts if regime.episodes else "Does not occur here", lines))
    return cards


def source_cards(drift: Drift) -> list[Card]:
    return [
        Card(
            source.id,
            source.name or f"Source {source.id}",
            f"{percent(share)} of the time",
            _clauses(source.description, drift.outline.channels),
        )
        for source, share in zip(drift.sources, drift.shares, strict=False)
    ]


@dataclass(frozen=True)
class AlarmNotice:
    """An alarm in two lines."""

    title: str
    size: str
    when: str
    standing: bool


def alarm_notices(drift: Drift, most: int = 5) -> list[AlarmNotice]:
    """In time order, those that matter most: the alarms that still stand, and then the most severe."""
    outline = drift.outline
    timed = "time" in outline.marks.columns

    def mark(row: int, column: str) -> Any:
        return outline.marks_at(np.array([row]))[column][0]

    def place(row: int) -> str:
        return moment(mark(row, "time"), 10 / (outline.rate or 1)) if timed else f"row {row:,}"

    notices = []
    chosen = sorted(drift.alarms, key=lambda alarm: (alarm.ended is not None, -(alarm.severity or 0)))[:most]
    for alarm in sorted(chosen, key=lambda alarm: alarm.began):
        last = outline.n_rows - 1 if alarm.ended is None else alarm.ended
        length = counted(last - alarm.began, "row")
        if timed:
            length = duration(mark(last, "seconds") - mark(alarm.began, "seconds"))
        end = f"has lasted {length}" if alarm.ended is None else f"ended at {place(last)}, after {length}"
        when = f"Began at {place(alarm.began)}, was raised at {place(alarm.certain)}, and {end}."
        size = f", severity {number(alarm.severity, 2)}" if alarm.severity else ""
        notices.append(AlarmNotice(alarm.title, size, when, alarm.ended is None))
    return notices


def events_sentence(finding: Finding) -> str:
    """Such as: 4 events: 3 spikes, 1 outage. Empty if there are none."""
    nouns = {"frozen": "frozen channel", "out of range": "excursion"}
    kinds = Counter(nouns.get(event.kind, event.kind) for event in finding.events).most_common()
    listed = ", ".join(counted(count, noun) for noun, count in kinds)
    return f"{counted(len(finding.events), 'event')}: {listed}." if kinds else ""


def alarm_count(drift: Drift) -> str:
    """Such as: 3 alarms, 1 still standing."""
    if not drift.alarms:
        return "No alarm"
    standing = sum(alarm.ended is None for alarm in drift.alarms)
    if len(drift.alarms) == 1:
        return f"1 alarm, {'still standing' if standing else 'now over'}"
    return f"{len(drift.alarms):,} alarms, {f'{standing:,} still standing' if standing else 'all over'}"


def extent(outline: Outline) -> str:
    """When and how a recording was taken: "from 2024-05-04 09:30:00 for 40 min, 25 rows a second, 1 gap"."""
    parts = []
    if "time" in outline.marks.columns:
        seconds = float(outline.marks["seconds"][-1]) + (1 / outline.rate if outline.rate else 0)
        parts.append(f"from {moment(outline.marks['time'][0], seconds)} for {duration(seconds)}")
    if outline.rate:
        parts.append(f"at {outline.rate:.6g} Hz" if outline.rate >= 1 else f"a row every {duration(1 / outline.rate)}")
    if len(outline.gaps):
        parts.append(counted(len(outline.gaps), "gap"))
    return ", ".join(parts)


def _clauses(description: str, channels: Sequence[str]) -> list[tuple[str, str]]:
    """Each clause of a description, parted into the channel that it starts with and the rest."""
    clauses = description.split("; ")
    names = [max((name for name in channels if each.startswith(f"{name} ")), key=len, default="") for each in clauses]
    return [(name, clause.removeprefix(name)) for name, clause in zip(names, clauses, strict=True)]
