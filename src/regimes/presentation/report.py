"""The report: one HTML file that works offline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from regimes.presentation import pages
from regimes.presentation.drift_summary import alarm_lines, drift_headline
from regimes.presentation.drift_tables import alarms_table, sources_table
from regimes.presentation.figures import drift as drift_figures
from regimes.presentation.figures.gallery import Gallery, among, largest
from regimes.presentation.figures.series.envelope import POINTS
from regimes.presentation.figures.spec import Spec, as_json
from regimes.presentation.pages.content import CAPTIONS, Table, extent, regime_cards, source_cards
from regimes.presentation.recording_files import recordings_of
from regimes.presentation.summary import headline, percent
from regimes.presentation.tables import channels_table, episodes_table, recording_title
from regimes.presentation.text import printable
from regimes.recording import Recording
from regimes.recording.columns.screening import listed
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.files import staged

_MOST_CARDS, _MOST_TIMELINES, _MOST_ROWS, _MOST_REMARKS = 24, 6, 300, 100


@dataclass(frozen=True)
class Section:
    title: str
    figures: Sequence[tuple[str, Spec]] = ()
    """Each with its caption."""
    table: Table | None = None
    beside: bool = False


def write_report(finding: Finding, X: Any, path: str | PathLike[str]) -> None:
    """Write the page for a finding and the data `X` that it is about."""
    page, target = finding_report(finding, recordings_of(finding.outlines, X)), Path(path).expanduser()
    with staged(target.parent) as folder:
        (folder / target.name).write_text(page, "utf-8")


def finding_report(finding: Finding, recordings: Sequence[Recording], command: str = "") -> str:
    """The page for what a method found in `recordings`. `command` repeats the run."""
    first, _, rest = headline(finding).partition(". ")
    lead = [rest, *finding.notes]
    shown = {regime.id for regime in largest(finding.regimes, _MOST_CARDS)}
    if len(shown) < len(finding.regimes):
        lead.append(f"These are the {len(shown)} largest of {len(finding.regimes):,} regimes.")
    return _page(
        finding.outlines,
        method=finding.method,
        headline=first.removesuffix("."),
        lead=filter(None, lead),
        cards=[card for card in regime_cards(finding) if card.id in shown],
        sections=list(_finding_sections(Gallery(finding, recordings))),
        command=command,
    )


def drift_report(drift: Drift, recording: Recording, command: str = "") -> str:
    """The page for a drift analysis of `recording`. `command` repeats the run."""
    shown = drift_figures.left_out(drift)
    sections = [Section("Weights over time", [(CAPTIONS["weights"] + shown, drift_figures.weights(drift, recording))])]
    if drift.sources:
        sections.append(Section("Sources", [(CAPTIONS["sources"] + shown, drift_figures.source_ranges(drift))]))
    if drift.trials or len(drift.sources) > 1:
        sections.append(
            Section("Ratios of the weights", [(CAPTIONS["ratios"], drift_figures.ratios(drift, recording))])
        )
    tables = {"Alarms": alarms_table(drift), "Sources by channel": sources_table(drift)}
    sections += [Section(title, table=Table.of(table, _MOST_ROWS)) for title, table in tables.items() if len(table)]
    return _page(
        (drift.outline,),
        method=drift.method,
        headline=drift_headline(drift).removesuffix("."),
        lead=[*alarm_sentences(drift), *drift.notes],
        cards=source_cards(drift),
        sections=sections,
        command=command,
    )


def alarm_sentences(drift: Drift) -> list[str]:
    if not drift.watched:
        return []
    count, *alarms = alarm_lines(drift)
    return [count, *(f"The first {line.strip()}." for line in alarms[:1])]


def _finding_sections(gallery: Gallery) -> Iterator[Section]:
    finding = gallery.finding

    def captioned(*kinds: str) -> list[tuple[str, Spec]]:
        return [(CAPTIONS[kind] + gallery.left_out(kind), gallery.draw(kind)) for kind in kinds]

    yield Section("Timeline", list(_timelines(gallery)))
    if gallery.regimes:
        yield Section("Which channels define each regime", captioned("map"))
        yield Section("Distributions", captioned("densities"))
        yield Section("Typical excerpts", captioned("excerpts"))
        yield Section("Transitions and durations", captioned("transitions", "durations"), beside=True)
    curves = [
        (_named(finding, index) + CAPTIONS["scores"], gallery.draw("scores", index))
        for index, segmentation in enumerate(finding.segmentations[:_MOST_TIMELINES])
        if segmentation.curves
    ]
    if curves:
        yield Section("Segmentation", curves)
    if len(finding.outlines) > 1 and gallery.regimes:
        yield Section("Time in each regime", table=Table.of(_time_spent(gallery), _MOST_ROWS, own_names=True))
    if gallery.regimes:
        yield Section("Episodes", table=first_episodes(finding, _MOST_ROWS))
    if len(channels_by_rank := channels_table(finding)):
        # Keep each regime's first channels, rather than all those of the first regimes.
        ranks = max(_MOST_ROWS // len(finding.regimes), 1)
        kept = channels_by_rank.sort(pl.col("rank") > ranks, maintain_order=True)
        unused = ["description"] if (kept["description"] == "").all() else []
        yield Section("Defining channels", table=Table.of(kept.drop(unused), _MOST_ROWS))


def first_episodes(finding: Finding, most: int) -> Table:
    """The head of the episodes table, without making all of what may be a million rows."""
    heads = tuple(replace(regime, episodes=regime.episodes[:most]) for regime in finding.regimes)
    episodes = episodes_table(replace(finding, regimes=heads))
    as_in_file = pl.col("first_source_row").eq(pl.col("start")) & pl.col("last_source_row").eq(pl.col("stop") - 1)
    if episodes.select(as_in_file.all()).item():
        episodes = episodes.drop("first_source_row", "last_source_row")
    table = Table.of(episodes, most)
    return replace(table, left_out=sum(len(regime.episodes) for regime in finding.regimes) - len(table.rows))


def _timelines(gallery: Gallery) -> Iterator[tuple[str, Spec]]:
    count = min(len(gallery.recordings), _MOST_TIMELINES)
    channels = gallery.lane_channels(count)
    caption = CAPTIONS["timeline"] + among(
        len(channels), len(gallery.recordings[0].channels), "channel", "most telling"
    )
    caption += among(count, len(gallery.recordings), "recording", "first")
    for index in range(count):
        figure = gallery.timeline(index, channels=channels, points=POINTS // count)
        yield _named(gallery.finding, index) + ("" if index else caption), figure


def _time_spent(gallery: Gallery) -> pl.DataFrame:
    outlines = gallery.finding.outlines
    columns = {"recording": [recording_title(outlines, index) for index in range(len(outlines))]}
    for regime in gallery.regimes:
        spans = [regime.episodes.spans_in(index) for index in range(len(outlines))]
        columns[f"{regime.id}: {regime.name}" if regime.name else regime.title] = [
            percent((stops - starts).sum() / outline.n_rows)
            for (starts, stops), outline in zip(spans, outlines, strict=True)
        ]
    return pl.DataFrame(columns)


def _named(finding: Finding, index: int) -> str:
    return f"{recording_title(finding.outlines, index)}. " if len(finding.outlines) > 1 else ""


def _remarks(outlines: Sequence[Outline]) -> list[str]:
    """The columns that were set aside, by reason, and what the reader assumed."""
    remarks = []
    for index, outline in enumerate(outlines):
        where = f"{recording_title(tuple(outlines), index)}: " if len(outlines) > 1 else ""
        for reason in dict.fromkeys(outline.set_aside.values()):
            columns = [column for column, why in outline.set_aside.items() if why == reason]
            remarks.append(f"{where}{listed(columns, most=40)}: {reason}.")
        remarks += [where + note for note in outline.notes]
    more = len(remarks) - _MOST_REMARKS
    return [*remarks[:_MOST_REMARKS], f"And {more:,} more."] if more > 0 else remarks


def _page(outlines: Sequence[Outline], command: str, **content: Any) -> str:
    scripts = (pages.plotly_script(), pages.FOLDER / "figures.js")
    names = [printable(outline.name) for outline in outlines if outline.name]
    page = pages.render(
        "report.html",
        title=listed(names, most=3) if names else "Recording" if len(outlines) == 1 else "Recordings",
        extent=extent(outlines[0]) if len(outlines) == 1 else "",
        remarks=_remarks(outlines),
        command=command,
        version=version("regimes"),
        style=Markup((pages.FOLDER / "page.css").read_text("utf-8")),
        scripts=[Markup(path.read_text("utf-8")) for path in scripts],
        as_json=lambda figure: Markup(as_json(figure)),
        **content,
    )
    # A file name that is not UTF-8 reaches Python with characters that cannot be written.
    return page.encode(errors="replace").decode()
