"""A finding in plain words."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest

import polars as pl

from regimes.presentation.breakdowns.set_aside import set_aside_table, telling_values
from regimes.presentation.tables import episodes_table, events_table, shares, time_spent_table
from regimes.recording import Recording
from regimes.results.finding import UNASSIGNED, Alternative, Finding
from regimes.results.regime import Regime

_LISTED = 6


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def headline(finding: Finding) -> str:
    """One or two sentences: how many regimes and episodes, in what, and how much is left over."""
    rows = sum(outline.n_rows for outline in finding.outlines)
    extent = f"{counted(rows, 'row')} × {counted(len(finding.outlines[0].channels), 'channel')}"
    if len(finding.outlines) > 1:
        extent += f" of {len(finding.outlines)} recordings"
    present = [regime for regime in finding.regimes if regime.episodes]
    if not present:
        return f"No regime in {extent}."
    episodes = episodes_table(finding)
    unassigned = 1 - _covered_rows(episodes) / rows
    if len(finding.regimes) == 1 and not unassigned:
        return f"One regime throughout {extent}."
    sentence = f"{counted(len(present), 'regime')} with {counted(len(episodes), 'episode')} in {extent}."
    return f"{sentence} {percent(unassigned)} of the rows are unassigned." if unassigned else sentence


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def definition(regime: Regime, most: int | None = None) -> str:
    """The channels that define a regime and how: "HR high, 152 to 171; acc_z rhythmic, 1.8 Hz"."""
    described = any(trait.description for trait in regime.traits)
    shown = regime.traits[:most] if described else regime.traits[: most and 5 * most]
    words = [f"{trait.channel} {trait.description}".strip() for trait in shown]
    if len(shown) < len(regime.traits):
        words.append(f"and {len(regime.traits) - len(shown)} more")
    return ("; " if described else ", ").join(words) or "none sets it apart"


def summary_lines(finding: Finding, recordings: Sequence[Recording] = ()) -> Iterator[str]:
    """The headline, then each regime with its share of the time, channels and first episodes."""
    yield headline(finding)
    episodes, telling = episodes_table(finding), telling_values(set_aside_table(finding, recordings))
    for regime, share in zip(finding.regimes, shares(finding), strict=True):
        yield ""
        yield from _introduced(regime, share)
        for column, words in telling.get(regime.id, [])[:3]:
            yield f"  {regime.title} is {words}, by the column {column}"
        yield from (f"  {line}" for line in span_lines(episodes.filter(regime=regime.id), _LISTED))
    if finding.events:
        yield ""
        yield from event_lines(finding)
    if finding.alternatives:
        yield ""
        yield f"Other readings: {'; '.join(map(alternative_words, finding.alternatives))}."
    if len(finding.outlines) > 1 and finding.regimes:
        yield ""
        yield from time_spent_lines(finding)


def event_lines(finding: Finding) -> Iterator[str]:
    """How many events there are, and the first few."""
    yield f"{counted(len(finding.events), 'event')}:"
    events = events_table(finding)
    for line, event in zip_longest(span_lines(events, _LISTED), events.head(_LISTED).iter_rows(named=True)):
        size = f", {event['size']:,.0f} sd" if event and (event["size"] or 0) >= 3 else ""
        yield f"  {line}  {event['kind']} in {event['channels']}{size}" if event else f"  {line}"


def alternative_words(alternative: Alternative) -> str:
    """Such as "5 regimes in 40 episodes (--n-regimes 5)"."""
    regimes, episodes = counted(alternative.n_regimes, "regime"), counted(alternative.n_episodes, "episode")
    return f"{regimes} in {episodes} (--n-regimes {alternative.n_regimes})"


def regime_lines(finding: Finding) -> Iterator[str]:
    """Each regime with its share of the time and its channels."""
    if not finding.regimes:
        yield "No regime."
    for regime, share in zip(finding.regimes, shares(finding), strict=True):
        yield from _introduced(regime, share)


def _introduced(regime: Regime, share: float) -> Iterator[str]:
    title = f"Regime {regime.id}" + (f" ({regime.name})" if regime.name else "")
    incoherence = "" if regime.incoherence is None else f", H = {regime.incoherence:.3g}"
    yield f"{title}: {percent(share)} of the time, {counted(len(regime.episodes), 'episode')}{incoherence}"
    yield f"  channels: {definition(regime, _LISTED)}"


def time_spent_lines(finding: Finding) -> Iterator[str]:
    """A line for each recording, with the share of its time in each regime that it has."""
    yield "Time in each regime:"
    titles = {UNASSIGNED: "unassigned"} | {regime.id: regime.title for regime in finding.regimes}
    table = time_spent_table(finding).filter(pl.col("rows") > 0)
    width = max(map(len, table["recording"]))
    for (recording,), own in table.group_by("recording", maintain_order=True):
        parts = (f"{titles[id]} {percent(share)}" for id, share in own.select("regime", "share").iter_rows())
        yield f"  {recording:<{width}}  {', '.join(parts)}"


def span_lines(spans: pl.DataFrame, most: int) -> Iterator[str]:
    """A line for each of the first rows of an episodes or segments table."""
    width = len(str(spans.head(most)["stop"].to_numpy().max(initial=0)))
    for span in spans.head(most).iter_rows(named=True):
        parts = [span["recording"]] if "recording" in span else []
        parts.append(f"rows {span['start']:>{width}} to {span['stop']:>{width}}")
        if span.get("seconds") is not None:
            parts.append(f"from {moment(span['start_time'], span['seconds'])} for {duration(span['seconds'])}")
        parts += [f"{name} {span[name]:.2f}" for name in ("confidence", "strength") if span.get(name) is not None]
        yield "  ".join(parts)
    if len(spans) > most:
        yield f"and {len(spans) - most:,} more"


def moment(time: object, scale: float) -> str:
    """A time stamp or a count of seconds, as precise as suits a span of `scale` seconds.

    Seconds read as a clock does from one hour on, which also suits a time of day: "14:00:00", "3 d 16:40:00".
    """
    if isinstance(time, datetime):
        return time.isoformat(" ", "seconds" if scale >= 10 else "milliseconds")
    if not isinstance(time, float):
        return str(time)
    if not 3600 <= time < 1e8:
        return f"{round(time, 3):.12g} s"
    days, rest = divmod(round(time, 0 if scale >= 10 else 3), 86400)
    clock = (datetime.min + timedelta(seconds=rest)).time().isoformat("seconds" if scale >= 10 else "milliseconds")
    return f"{days:.0f} d {clock}" if days else clock


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 0.05)):
        if seconds >= 2 * size:
            return f"{seconds / max(size, 1):.3g} {unit}"
    return f"{seconds * 1000:.3g} ms"


def _covered_rows(episodes: pl.DataFrame) -> int:
    """Rows in any episode, each counted once though episodes may overlap."""
    reached = pl.col("stop").cum_max().shift(fill_value=0)
    if "recording" in episodes.columns:
        reached = reached.over("recording")
    return int(episodes.select((pl.col("stop") - pl.max_horizontal("start", reached)).clip(0).sum()).item())
