"""The tables and figures of a result, each with its title, for the report and the workbench."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from regimes.describe.bands import eeg_bands
from regimes.describe.quantities import number
from regimes.presentation.breakdowns.days import days_table, has_days
from regimes.presentation.breakdowns.power import power_table
from regimes.presentation.drift_tables import alarms_table, sources_table
from regimes.presentation.figures.gallery import Gallery, among
from regimes.presentation.figures.spec import Spec
from regimes.presentation.pages.captions import CAPTIONS
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.summary import counted, duration, percent
from regimes.presentation.tables import channels_table, episodes_table, events_table, time_spent_table
from regimes.results.drift import Drift
from regimes.results.finding import UNASSIGNED, Finding

MOST_ROWS = 300
_POWER_CHANNELS, _VALUES_EACH = 4, 3


@dataclass(frozen=True)
class PageSection:
    title: str
    figures: Sequence[tuple[str, Spec]] = ()
    """Each with its caption."""
    table: PageTable | None = None
    caption: str = ""
    beside: bool = False


def time_sections(gallery: Gallery) -> Iterator[PageSection]:
    """The time in each regime: in all, or by recording, and by day."""
    finding, spent = gallery.finding, time_spent_table(gallery.finding)
    if len(finding.outlines) > 1:
        shares = _by_regime(spent, ["recording"], spent["share"].map_elements(percent, pl.String), gallery)
        yield PageSection("Share of each recording", table=PageTable.of(shares, MOST_ROWS, own_names=True))
    spent = _titled(spent.filter(pl.col("rows") > 0), finding).drop(["rows"] * ("seconds" in spent.columns))
    yield PageSection(
        "Time in each regime", table=PageTable.of(spent.drop(["recording"] * (len(finding.outlines) == 1)), MOST_ROWS)
    )
    if any(map(has_days, gallery.recordings)):
        days = days_table(finding, gallery.recordings)
        keys = [name for name in ("recording", "day") if name in days.columns]
        hours = _by_regime(days, keys, days["seconds"].map_elements(duration, pl.String), gallery)
        yield PageSection("Time by day", table=PageTable.of(hours, MOST_ROWS, own_names=True), caption=CAPTIONS["days"])


def set_aside_sections(finding: Finding, table: pl.DataFrame) -> Iterator[PageSection]:
    """`table` is the finding's `set_aside_table`."""
    if len(table):
        commonest = _titled(table.filter(pl.int_range(pl.len()).over("regime", "column") < _VALUES_EACH), finding)
        commonest = commonest.rename({"share": "share of the regime", "share_of_value": "share of the value"})
        page_table = PageTable.of(commonest, MOST_ROWS)
        yield PageSection("Against the columns that were set aside", table=page_table, caption=CAPTIONS["set aside"])


def power_sections(gallery: Gallery) -> Iterator[PageSection]:
    """The power of each regime's most telling channels, if the rate suits EEG bands or a channel has a rhythm."""
    traits = [(regime.id, trait) for regime in gallery.regimes for trait in regime.traits[:_POWER_CHANNELS]]
    if not traits or not (
        eeg_bands(gallery.recordings[0].rate) or any("rhythmic," in t.description for _, t in traits)
    ):
        return
    channels = list(dict.fromkeys(trait.channel for _, trait in traits))
    table = power_table(gallery.finding, [recording.select(channels) for recording in gallery.recordings])
    shown = pl.DataFrame([(id, trait.channel) for id, trait in traits], ["regime", "channel"], orient="row")
    table = shown.join(table, ["regime", "channel"], maintain_order="left_right").drop_nulls("power")
    if len(table):
        cells = [_power_words(*each) for each in table["power", "ratio"].rows()]
        table = _titled(table, gallery.finding).with_columns(cell=pl.Series(cells))
        wide = PageTable.of(table.pivot("band", index=["regime", "channel"], values="cell"), MOST_ROWS, own_names=True)
        caption = CAPTIONS["power"] + among(
            len(channels), len(gallery.recordings[0].channels), "channel", "most telling"
        )
        yield PageSection("Power by band", table=wide, caption=caption)


def episodes_section(finding: Finding) -> PageSection:
    """The head of the episodes table, without making all of what may be a million rows."""
    heads = tuple(replace(regime, episodes=regime.episodes[:MOST_ROWS]) for regime in finding.regimes)
    episodes = episodes_table(replace(finding, regimes=heads))
    as_in_file = pl.col("first_source_row").eq(pl.col("start")) & pl.col("last_source_row").eq(pl.col("stop") - 1)
    if episodes.select(as_in_file.all()).item():
        episodes = episodes.drop("first_source_row", "last_source_row")
    table = PageTable.of(episodes, MOST_ROWS)
    table = replace(table, left_out=sum(len(regime.episodes) for regime in finding.regimes) - len(table.rows))
    return PageSection("Episodes", table=table, caption=CAPTIONS["confidence"] * ("confidence" in episodes.columns))


def event_sections(finding: Finding) -> Iterator[PageSection]:
    if finding.events:
        table = events_table(finding)
        when = ["start_time", "seconds"] if "seconds" in table.columns else ["start", "rows"]
        table = table.select(
            *["recording"] * ("recording" in table.columns), "kind", "channels", *when, "size", "value"
        )
        yield PageSection("Events", table=PageTable.of(table, MOST_ROWS), caption=CAPTIONS["events"])


def alternative_sections(finding: Finding) -> Iterator[PageSection]:
    rate = finding.outlines[0].rate
    rows = [
        {
            "regimes": each.n_regimes,
            "episodes": each.n_episodes,
            "typical episode": duration(each.typical_rows / rate) if rate else counted(each.typical_rows, "row"),
            "confidence": round(each.confidence, 2),
            "setting": " ".join(f"--{name.replace('_', '-')} {value}" for name, value in each.setting.items()),
        }
        for each in finding.alternatives
    ]
    if rows:
        yield PageSection(
            "Other readings", table=PageTable.of(pl.DataFrame(rows), MOST_ROWS), caption=CAPTIONS["alternatives"]
        )


def channels_section(finding: Finding, regime: int | None = None) -> PageSection:
    table = channels_table(finding) if regime is None else channels_table(finding).filter(regime=regime)
    # Keep each regime's first channels, rather than all those of the first regimes.
    table = table.sort(pl.col("rank") > max(MOST_ROWS // max(table["regime"].n_unique(), 1), 1), maintain_order=True)
    table = table.drop(["description"] * (table["description"] == "").all())
    caption = CAPTIONS["biclusts score" if finding.method == "biclusts" else "score"]
    return PageSection("Defining channels", table=PageTable.of(table, MOST_ROWS), caption=caption)


def alarm_sections(drift: Drift) -> Iterator[PageSection]:
    if drift.alarms:
        table = alarms_table(drift)
        times = [f"{each}_time" if f"{each}_time" in table.columns else each for each in ("began", "certain", "ended")]
        table = table.select("channel", "kind", *times, "severity", "channels").rename(
            {times[1]: "raised_time" if times[1].endswith("time") else "raised"}
        )
        yield PageSection("All alarms", table=PageTable.of(table, MOST_ROWS), caption=CAPTIONS["alarms"])


def source_sections(drift: Drift) -> Iterator[PageSection]:
    if drift.sources:
        yield PageSection("Sources by channel", table=PageTable.of(sources_table(drift), MOST_ROWS))


def _titles(finding: Finding) -> dict[int, str]:
    titles = {each.id: f"{each.id}: {each.name}" if each.name else each.title for each in finding.regimes}
    return titles | {UNASSIGNED: "unassigned"}


def _titled(table: pl.DataFrame, finding: Finding) -> pl.DataFrame:
    """The table with one column for a regime's id and name."""
    titles = pl.col("regime").replace_strict(_titles(finding), return_dtype=pl.String)
    return table.with_columns(titles).drop("name", strict=False)


def _by_regime(table: pl.DataFrame, keys: Sequence[str], cells: pl.Series, gallery: Gallery) -> pl.DataFrame:
    """A column of `cells` for each regime that the gallery shows, and for the unassigned rows."""
    titles, ids = _titles(gallery.finding), [*(regime.id for regime in gallery.regimes), UNASSIGNED]
    columns = (pl.col("cell").filter(regime=id).first().alias(titles[id]) for id in ids)
    return table.with_columns(cell=cells).group_by(keys, maintain_order=True).agg(*columns)


def _power_words(power: float, ratio: float | None) -> str:
    if not ratio:
        return number(power, 3)
    return f"{number(power, 3)} ({'×' if ratio >= 1 else '÷'}{number(max(ratio, 1 / ratio), 2)})"
