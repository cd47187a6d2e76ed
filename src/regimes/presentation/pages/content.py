"""The parts of a page, as plain values for the templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import polars as pl

from regimes.presentation.figures.style import colour, ink_on
from regimes.presentation.summary import counted, duration, moment, percent
from regimes.presentation.tables import shares
from regimes.recording import Recording
from regimes.recording.prepare import row_range
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline

_TRAITS_ON_A_CARD, _NAMES_ON_A_CARD = 4, 16

CAPTIONS = {
    "timeline": "Each regime is shaded on the channels that define it; a red dot is a value beyond its scale. "
    "Drag to zoom, and double-click to go back.",
    "map": "A mark where a channel defines a regime, larger the more telling it is. "
    "▲ mostly above the channel's usual level, ▼ mostly below, ● neither.",
    "densities": "Each regime's values on its most telling channels, against those of all rows in grey.",
    "excerpts": "The middle of a typical episode, on the scale of the whole recording.",
    "transitions": "How often each regime follows another: darker for a larger share of its row.",
    "durations": "Each dot is an episode; the box holds the middle half.",
    "scores": "How strongly the recording changes at each moment, with the boundaries in red.",
    "weights": "Each source's weight with its 95% band, over the channels. "
    "An alarm is a red line, shaded back to when the drift began.",
    "sources": "Each source's median, and its range from the 10th to the 90th percentile.",
    "ratios": "The ratio θᵢ / (θᵢ + θⱼ) of each pair of weights. Two true sources have a ratio that moves; "
    "a steady ratio means one source cut in two.",
}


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


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    left_out: int

    @classmethod
    def of(cls, table: pl.DataFrame, most: int, own_names: bool = False) -> Self:
        """The first rows as text. Unless the names are the user's own, `start_time` becomes "start time" and so on."""
        head = table.head(most)
        names = table.columns if own_names else [name.replace("_", " ") for name in table.columns]
        cells = [_texts(column, own_names) for column in head]
        if "seconds" in names and not own_names:
            cells[names.index("seconds")] = ["" if each is None else duration(each) for each in head["seconds"]]
            names[names.index("seconds")] = "duration"
        if "share" in names and not own_names:
            cells[names.index("share")] = ["" if each is None else percent(each) for each in head["share"]]
        return cls(
            names,
            [column.dtype.is_numeric() for column in head],
            list(zip(*cells, strict=True)),
            len(table) - len(head),
        )


def first_rows(recording: Recording, most: int = 100, most_channels: int = 200) -> Table:
    head = row_range(recording.select(recording.channels[:most_channels]), 0, most).to_table()
    return replace(Table.of(head, most, own_names=True), left_out=recording.n_rows - len(head))


def columns_table(facts: Mapping[str, Any], most: int = 2000) -> Table:
    """Each column of a recording's `overview`."""
    rows = [
        [
            column["name"],
            column["unit"] or "",
            *("" if column[end] is None else f"{column[end]:.7g}" for end in ("min", "max")),
            percent(column["missing"]) if column["missing"] else "",
            column["fate"],
        ]
        for column in facts["columns"][:most]
    ]
    names = ["column", "unit", "lowest", "highest", "missing", "used as"]
    return Table(names, [False, False, True, True, True, False], rows, len(facts["columns"]) - len(rows))


def regime_cards(finding: Finding) -> list[Card]:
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
        facts = f"{percent(share)} of the time, {counted(len(regime.episodes), 'episode')}"
        title = regime.name or f"Regime {regime.id}"
        cards.append(Card(regime.id, title, facts if regime.episodes else "Does not occur here", lines))
    return cards


def source_cards(drift: Drift) -> list[Card]:
    return [
        Card(
            source.id,
            source.title.capitalize(),
            f"{percent(share)} of the time",
            _clauses(source.description, drift.outline.channels),
        )
        for source, share in zip(drift.sources, drift.shares, strict=False)
    ]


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


def _texts(column: pl.Series, precise: bool) -> list[str]:
    if column.dtype.is_float():
        digits = 12 if column.name.endswith("time") else 7 if precise else 4
        return ["" if value is None else f"{float(f'{value:.{digits}g}'):.12g}" for value in column]
    if column.dtype == pl.Datetime:
        ticks = column.dt.epoch("ms")
        whole = (ticks % 1000).n_unique() == 1 or (not precise and ticks.diff().abs().ge(10_000).all())
        return [moment(value, 10 if whole else 0) if isinstance(value, datetime) else "" for value in column]
    words = {None: "", True: "yes", False: "no"}
    return [words[value] if value is None or isinstance(value, bool) else str(value) for value in column]
