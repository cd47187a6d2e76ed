"""A finding as the JSON document of `--json`."""

import math
from dataclasses import asdict
from datetime import datetime
from typing import Any

import polars as pl

from regimes.presentation.tables import shares, time_spent_table
from regimes.results.events import Event
from regimes.results.finding import Finding
from regimes.results.regime import Regime

VERSION = 1


def finding_document(finding: Finding) -> dict[str, Any]:
    """With several recordings, `recordings` lists them, and each regime says in which its episodes lie."""
    recordings = [_recording(finding, index) for index in range(len(finding.outlines))]
    several = len(recordings) > 1
    return {
        "version": VERSION,
        "method": finding.method,
        "rows": sum(outline.n_rows for outline in finding.outlines),
        "channels": finding.outlines[0].channels,
        **({"recordings": recordings, "time_spent": _records(time_spent_table(finding))} if several else recordings[0]),
        "regimes": [_regime(*pair, several) for pair in zip(finding.regimes, shares(finding), strict=True)],
        "events": [asdict(event) for event in finding.events],
        "alternatives": [asdict(each) for each in finding.alternatives],
        "notes": [*(note for outline in finding.outlines for note in outline.notes), *finding.notes],
    }


def event_document(event: Event) -> dict[str, Any]:
    """One line of `regimes watch`. A time is ISO 8601 text, or seconds."""
    entry = {"event": event.kind, **vars(event)}
    if isinstance(event.time, datetime):
        entry["time"] = event.time.isoformat()
    return entry


def _records(table: pl.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, with times as ISO 8601 text."""
    return table.with_columns(pl.selectors.temporal().dt.to_string("iso:strict")).to_dicts()


def _recording(finding: Finding, index: int) -> dict[str, Any]:
    outline = finding.outlines[index]
    entry = {
        "name": outline.name,
        "rows": outline.n_rows,
        "rate": outline.rate,
        "gaps": outline.gaps.tolist(),
        "set_aside": outline.set_aside,
    }
    if finding.segmentations:
        segmentation = finding.segmentations[index]
        entry["boundaries"] = segmentation.boundaries.tolist()
        entry["strengths"] = [value if math.isfinite(value) else None for value in segmentation.strengths.tolist()]
    return entry


def _regime(regime: Regime, share: float, several: bool) -> dict[str, Any]:
    episodes = regime.episodes
    entry: dict[str, Any] = {
        "id": regime.id,
        "name": regime.name,
        "share": share,
        "channels": regime.channels,
        "traits": [asdict(trait) for trait in regime.traits],
        "episodes": list(zip(episodes.starts.tolist(), episodes.stops.tolist(), strict=True)),
    }
    if several:
        entry["recordings"] = episodes.recordings.tolist()
    if episodes and episodes[0].confidence is not None:
        entry["confidences"] = [episode.confidence for episode in episodes]
    if regime.incoherence is not None:
        entry["H"] = regime.incoherence
    return entry
