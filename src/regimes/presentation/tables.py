"""A finding as Polars tables."""

import numpy as np
import polars as pl

from regimes.results.finding import UNASSIGNED, Finding
from regimes.results.outline import Outline
from regimes.results.regime import Regime
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Ints


def episodes_table(finding: Finding) -> pl.DataFrame:
    """A row for each episode, in time order, with times and durations where the recordings have them."""
    parts = [_episodes_of(regime) for regime in finding.regimes or [Regime(0, (), ())]]
    episodes = pl.concat(parts).sort("recording", "start", "regime")
    unused = [column for column in ("name", "confidence") if episodes[column].is_null().all()]
    return spans_table(episodes.drop(unused), finding.outlines)


def _episodes_of(regime: Regime) -> pl.DataFrame:
    episodes = regime.episodes
    spans = {"recording": episodes.recordings, "start": episodes.starts, "stop": episodes.stops}
    table = pl.DataFrame({**spans, "confidence": episodes.confidences}, nan_to_null=True)
    table = table.with_columns(regime=pl.lit(regime.id, pl.Int64), name=pl.lit(regime.name, pl.String))
    return table.select("recording", "regime", "name", "start", "stop", "confidence")


def events_table(finding: Finding) -> pl.DataFrame:
    """A row for each spike, outage, frozen channel or value out of range, in time order."""
    schema = {"recording": pl.Int64, "kind": pl.String, "start": pl.Int64, "stop": pl.Int64}
    schema |= {"channels": pl.String, "size": pl.Float64, "value": pl.Float64}
    rows = [(e.recording, e.kind, e.start, e.stop, ", ".join(e.channels), e.size, e.value) for e in finding.events]
    return spans_table(pl.DataFrame(rows, schema, orient="row"), finding.outlines)


def segments_table(finding: Finding) -> pl.DataFrame:
    """A row for each segment, with the strength of the boundary that starts it."""
    segments = [
        pl.DataFrame(
            {
                "recording": index,
                "start": np.r_[0, segmentation.boundaries],
                "stop": np.r_[segmentation.boundaries, outline.n_rows],
                "strength": pl.Series(np.r_[np.nan, segmentation.strengths], nan_to_null=True),
            }
        )
        for index, (outline, segmentation) in enumerate(zip(finding.outlines, finding.segmentations, strict=True))
    ]
    return spans_table(pl.concat(segments), finding.outlines)


def scores_table(segmentation: Segmentation) -> pl.DataFrame:
    """The score curves, one after another."""
    schema = {"curve": pl.String, "row": pl.Int64, "score": pl.Float32}
    curves = [
        pl.DataFrame({"curve": [curve.name] * len(curve.rows), "row": curve.rows, "score": curve.scores}, schema)
        for curve in segmentation.curves
    ]
    return pl.concat([pl.DataFrame(schema=schema), *curves]).fill_nan(None)


def spans_table(spans: pl.DataFrame, outlines: tuple[Outline, ...]) -> pl.DataFrame:
    """`spans` (recording, start, stop) with their lengths, times and rows in the user's files."""
    tables = [
        _located(spans.filter(recording=index), outline).with_columns(
            recording=pl.lit(recording_title(outlines, index))
        )
        for index, outline in enumerate(outlines)
    ]
    table = stacked_tables(tables)
    return table if len(outlines) > 1 else table.drop("recording")


def stacked_tables(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """The tables of several recordings as one. Times become text where the recordings' clocks differ in kind."""
    times = pl.selectors.ends_with("_time")
    kinds = {(name, dtype) for table in tables for name, dtype in table.select(times).schema.items()}
    if len(kinds) > len(dict(kinds)):
        tables = [table.with_columns(times.cast(pl.String)) for table in tables]
    return pl.concat(tables, how="diagonal_relaxed")


def recording_title(outlines: tuple[Outline, ...], index: int) -> str:
    """A recording's name, made distinct where it is empty or shared."""
    name = outlines[index].name
    if name and sum(outline.name == name for outline in outlines) == 1:
        return name
    return f"{name or 'recording'} {index}"


def _located(spans: pl.DataFrame, outline: Outline) -> pl.DataFrame:
    first = outline.marks_at(spans["start"].to_numpy())
    last = outline.marks_at(spans["stop"].to_numpy() - 1)
    spans = spans.with_columns(rows=pl.col("stop") - pl.col("start"))
    if "time" in outline.marks.columns:
        # A span ends one period after its last row: the next row may lie beyond a gap.
        period = 1 / outline.rate if outline.rate else 0.0
        step = pl.duration(microseconds=round(period * 1e6)) if last["time"].dtype.is_temporal() else period
        spans = spans.with_columns(
            start_time=first["time"],
            stop_time=pl.lit(last["time"]) + step,
            seconds=(last["seconds"] - first["seconds"] + period).round(9),
        )
    return spans.with_columns(first_source_row=first["source_row"], last_source_row=last["source_row"])


def channels_table(finding: Finding) -> pl.DataFrame:
    """A row for each regime and defining channel, the most telling first."""
    table = pl.DataFrame(
        [
            (regime.id, regime.name, rank, trait.channel, trait.score, trait.description)
            for regime in finding.regimes
            for rank, trait in enumerate(regime.traits, 1)
        ],
        schema={
            "regime": pl.Int64,
            "name": pl.String,
            "rank": pl.Int64,
            "channel": pl.String,
            "score": pl.Float64,
            "description": pl.String,
        },
        orient="row",
    )
    return table.drop("name") if table["name"].is_null().all() else table


def time_spent_table(finding: Finding) -> pl.DataFrame:
    """A row for each recording and regime, and for its unassigned rows as regime -1. Overlaps count in each regime."""
    every = pl.DataFrame({"regime": [*(regime.id for regime in finding.regimes), UNASSIGNED]})
    tables = []
    for index, outline in enumerate(finding.outlines):
        stays = pl.DataFrame(dict(zip(("regime", "start", "stop"), stays_of(finding, index), strict=True)))
        present = stay_statistics(stays, ["regime"], pl.lit(outline.n_rows), finding, outline)
        table = every.join(present, "regime", "left", maintain_order="left").with_columns(
            pl.selectors.by_name("episodes", "rows", "seconds", "share", require_all=False).fill_null(0),
            name=_names(finding),
        )
        tables.append(table.select(pl.lit(recording_title(finding.outlines, index)).alias("recording"), pl.all()))
    table = stacked_tables(tables)
    return table.drop("name") if table["name"].is_null().all() else table


def stays_of(finding: Finding, recording: int) -> tuple[Ints, Ints, Ints]:
    """The regimes, starts and stops of one recording's episodes, and of its unassigned stretches as regime -1."""
    spans = [regime.episodes.spans_in(recording) for regime in finding.regimes]
    spans.append(_between(spans, finding.outlines[recording].n_rows))
    ids = np.repeat([*(regime.id for regime in finding.regimes), UNASSIGNED], [len(starts) for starts, _ in spans])
    starts, stops = map(np.concatenate, zip(*spans, strict=True))
    return ids, starts, stops


def stay_statistics(
    stays: pl.DataFrame, by: list[str], all_rows: pl.Expr, finding: Finding, outline: Outline
) -> pl.DataFrame:
    """For each group of `stays` (regime, start, stop): how many, how long, and their first and last time.

    A share is of `all_rows`. Without a clock, lengths and places are in rows.
    """
    length = pl.col("stop") - pl.col("start")
    groups = stays.group_by(by).agg(
        episodes=pl.len().cast(pl.Int64),
        rows=length.sum(),
        median=length.median(),
        longest=length.max(),
        first=pl.col("start").min(),
        last=pl.col("stop").max() - 1,
    )
    groups = groups.sort(*by[:-1], pl.col("regime") == UNASSIGNED, "regime")
    columns = {"share": pl.col("rows") / all_rows}
    if outline.rate:
        columns = {"seconds": (pl.col("rows") / outline.rate).round(9), **columns}
        columns |= {f"{name}_seconds": (pl.col(name) / outline.rate).round(9) for name in ("median", "longest")}
    else:
        columns |= {f"{name}_rows": pl.col(name) for name in ("median", "longest")}
    for end in ("first", "last"):
        if "time" in outline.marks.columns:
            columns[f"{end}_time"] = pl.lit(outline.marks_at(groups[end].to_numpy())["time"])
        else:
            columns[f"{end}_row"] = pl.col(end)
    return groups.select(*by, _names(finding).alias("name"), "episodes", "rows", **columns)


def _names(finding: Finding) -> pl.Expr:
    names = {regime.id: regime.name for regime in finding.regimes} | {UNASSIGNED: None}
    return pl.col("regime").replace_strict(names, return_dtype=pl.String)


def _between(spans: list[tuple[Ints, Ints]], n_rows: int) -> tuple[Ints, Ints]:
    """The starts and stops of the runs of rows that lie in none of the spans."""
    stops = np.sort(np.concatenate([*(starts for starts, _ in spans), [n_rows]]))
    starts = np.sort(np.concatenate([[0], *(ends for _, ends in spans)]))
    return starts[starts < stops], stops[starts < stops]


def shares(finding: Finding) -> list[float]:
    """Each regime's share of all the rows."""
    total = np.sum([outline.n_rows for outline in finding.outlines])
    return [float(regime.n_rows / total) for regime in finding.regimes]
