"""The report: one HTML file that works offline."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from regimes.presentation import pages
from regimes.presentation.breakdowns.days import has_days
from regimes.presentation.breakdowns.set_aside import set_aside_table, telling_values
from regimes.presentation.drift_summary import drift_headline
from regimes.presentation.figures import drift as drift_figures
from regimes.presentation.figures.gallery import Gallery, among, largest
from regimes.presentation.figures.series.envelope import POINTS
from regimes.presentation.figures.spec import Spec, as_json
from regimes.presentation.pages import sections
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.content import (
    alarm_count,
    alarm_notices,
    events_sentence,
    extent,
    regime_cards,
    source_cards,
)
from regimes.presentation.pages.sections import PageSection
from regimes.presentation.recording_files import recordings_of
from regimes.presentation.summary import headline
from regimes.presentation.tables import recording_title
from regimes.presentation.text import printable
from regimes.recording import Recording
from regimes.recording.columns.screening import listed
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.results.outline import Outline
from regimes.runtime.files import staged

CALENDAR_DAYS = 2
"""A recording that lasts longer gets a calendar."""
_MOST_CARDS, _MOST_TIMELINES, _MOST_REMARKS = 24, 6, 100


def write_report(finding: Finding, X: Any, path: str | PathLike[str]) -> None:
    """Write the page for a finding and the data `X` that it is about."""
    page, target = finding_report(finding, recordings_of(finding.outlines, X)), Path(path).expanduser()
    with staged(target.parent) as folder:
        (folder / target.name).write_text(page, "utf-8")


def finding_report(
    finding: Finding, recordings: Sequence[Recording], command: str = "", left_out: Sequence[str] = ()
) -> str:
    """The page for what a method found in `recordings`.

    `command` repeats the run, and `left_out` says, for each file that could not be used, why.
    """
    first, _, rest = headline(finding).partition(". ")
    lead = [rest, events_sentence(finding), *finding.notes]
    shown = {regime.id for regime in largest(finding.regimes, _MOST_CARDS)}
    if len(shown) < len(finding.regimes):
        lead.append(f"These are the {len(shown)} largest of {len(finding.regimes):,} regimes.")
    crossed = set_aside_table(finding, recordings)
    return _page(
        finding.outlines,
        method=finding.method,
        headline=first.removesuffix("."),
        alarms=(),
        lead=filter(None, lead),
        cards=[card for card in regime_cards(finding, telling_values(crossed)) if card.id in shown],
        sections=list(_finding_sections(Gallery(finding, recordings), crossed)),
        command=command,
        left_out=left_out,
    )


def drift_report(drift: Drift, recording: Recording, command: str = "", left_out: Sequence[str] = ()) -> str:
    """The page for a drift analysis of `recording`. The other arguments are those of `finding_report`."""
    shown = drift_figures.left_out(drift)
    parts = [PageSection("Weights over time", [(CAPTIONS["weights"] + shown, drift_figures.weights(drift, recording))])]
    parts += sections.alarm_sections(drift)
    if drift.sources:
        parts.append(PageSection("Sources", [(CAPTIONS["sources"] + shown, drift_figures.source_ranges(drift))]))
    if drift.trials or len(drift.sources) > 1:
        parts.append(
            PageSection("Ratios of the weights", [(CAPTIONS["ratios"], drift_figures.ratios(drift, recording))])
        )
    first, *lead = drift_lead(drift)
    return _page(
        (drift.outline,),
        method=drift.method,
        headline=first,
        alarms=alarm_notices(drift),
        lead=lead,
        cards=source_cards(drift),
        sections=[*parts, *sections.source_sections(drift)],
        command=command,
        left_out=left_out,
    )


def drift_lead(drift: Drift) -> list[str]:
    """A heading, which gives the alarms if any were looked for, and then what else a reader should know first."""
    if not drift.watched:
        return [drift_headline(drift).removesuffix("."), *drift.notes]
    rows = ", rows {:,} to {:,}".format(*drift.reference) if drift.reference else ""
    shown = among(len(alarm_notices(drift)), len(drift.alarms), "alarm", "gravest")
    return [alarm_count(drift), f"Judged against the reference{rows}.{shown} {drift_headline(drift)}", *drift.notes]


def _finding_sections(gallery: Gallery, crossed: pl.DataFrame) -> Iterator[PageSection]:
    finding = gallery.finding

    def captioned(*kinds: str) -> list[tuple[str, Spec]]:
        return [(CAPTIONS[kind] + gallery.left_out(kind), gallery.draw(kind)) for kind in kinds]

    def for_each(kind: str, wanted: list[bool]) -> list[tuple[str, Spec]]:
        indices = [index for index, own in enumerate(wanted) if own]
        return [(_named(finding, index) + CAPTIONS[kind], gallery.draw(kind, index)) for index in indices]

    yield PageSection("Timeline", list(_timelines(gallery)))
    yield from sections.event_sections(finding)
    yield from sections.alternative_sections(finding)
    if gallery.regimes:
        if days := for_each(
            "calendar", [has_days(each, CALENDAR_DAYS) for each in gallery.recordings[:_MOST_TIMELINES]]
        ):
            yield PageSection("Calendar", days)
        yield from sections.set_aside_sections(finding, crossed)
        yield PageSection("Which channels define each regime", captioned("map"))
        yield PageSection("Distributions", captioned("densities"))
        yield PageSection("Typical excerpts", captioned("excerpts"))
        yield from sections.power_sections(gallery)
        yield PageSection("Transitions and durations", captioned("transitions", "durations"), beside=True)
    if curves := for_each("scores", [bool(each.curves) for each in finding.segmentations[:_MOST_TIMELINES]]):
        yield PageSection("Segmentation", curves)
    if gallery.regimes:
        yield from sections.time_sections(gallery)
        yield sections.episodes_section(finding)
    if any(regime.traits for regime in finding.regimes):
        yield sections.channels_section(finding)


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


def _page(outlines: Sequence[Outline], command: str, left_out: Sequence[str], **content: Any) -> str:
    scripts = (pages.plotly_script(), pages.FOLDER / "figures.js")
    names = [printable(outline.name) for outline in outlines if outline.name]
    page = pages.render(
        "report.html",
        title=listed(names, most=3) if names else "Recording" if len(outlines) == 1 else "Recordings",
        extent=extent(outlines[0]) if len(outlines) == 1 else "",
        remarks=_remarks(outlines),
        command=command,
        left_out=[*map(printable, left_out)],
        version=version("regimes"),
        style=Markup((pages.FOLDER / "page.css").read_text("utf-8")),
        scripts=[Markup(path.read_text("utf-8")) for path in scripts],
        as_json=lambda figure: Markup(as_json(figure)),
        **content,
    )
    # A file name that is not UTF-8 reaches Python with characters that cannot be written.
    return page.encode(errors="replace").decode()
