"""Annotations as labels: a recording's own, or those of a file such as a hypnogram."""

from dataclasses import replace
from datetime import date, datetime
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from regimes.recording.columns.screening import listed
from regimes.recording.formats.physiology.signals import Annotations
from regimes.recording.labels.placing import Ruler
from regimes.recording.labels.spans import LabelledSpans, as_names
from regimes.recording.recording import Recording
from regimes.runtime.errors import RegimesError

_ANONYMOUS_DAY = date(1985, 1, 1)  # EDF's earliest date, which stands for none
_NO_LABELS = r"(?i)^(bad|edge)([ _]|$)|^boundary$|^new segment"  # MNE's marks for artefacts and joins


def spans_of_file(annotations: Annotations, recording: Recording, patterns: list[str]) -> LabelledSpans:
    """If the file and the recording both have a date, the dates line them up. Otherwise they start together."""
    ruler = Ruler.of(recording)
    starts = (annotations.start, ruler.first[0])
    dated = all(isinstance(start, datetime) and start.date() != _ANONYMOUS_DAY for start in starts)
    table = (annotations if dated else replace(annotations, start=None)).table(ruler.zone)
    return spans_of_annotations(table, recording, patterns, own_clock=dated)


def spans_of_annotations(
    table: pl.DataFrame, recording: Recording, patterns: list[str], own_clock: bool = True
) -> LabelledSpans:
    """Those whose names match one of `patterns`; by default, all that are no marks for artefacts or joins."""
    ruler, names, notes = Ruler.of(recording), table["name"].unique(maintain_order=True), []
    if patterns:
        chosen = [name for name in names if any(fnmatchcase(name.lower(), each.lower()) for each in patterns)]
    else:
        chosen = names.filter(~names.str.contains(_NO_LABELS)).to_list()
    if not chosen:
        there = f" They are named {_listed(names)}." if len(names) else ""
        raise RegimesError(f"There is no annotation {' or '.join(map(repr, patterns)) or 'that is a label'}.{there}")
    table = table.filter(pl.col("name").is_in(chosen))
    starts, stops = (
        ruler.seconds_to(table[side]) if own_clock else table[side].to_numpy() for side in ("start_time", "stop_time")
    )
    length = ruler.length(own_clock)
    # A marker has no length, or that of one sample.
    lasting = (stops - starts > 1.01 * ruler.step) | ((stops > starts) & (stops - starts >= 1))
    if not lasting.any():
        later = np.append(starts, max(length, starts[-1]))
        stops, lasting = later[np.searchsorted(starts, starts, side="right")], ~lasting
        notes.append("The annotations have no durations, so each is taken to last until the next.")
    elif not lasting.all():
        notes.append(f"Annotations without a duration are left out: {_listed(table['name'].filter(~lasting))}.")
    inside = (stops > 0) & (starts < length - ruler.step / 2)
    if not (lasting & inside).any():
        raise RegimesError(
            f"The annotations run from {ruler.spelled(starts.min(), stops.max(), own_clock)}, "
            f"outside the recording's {ruler.spelled(0, length, own_clock)}."
        )
    if outside := as_names(table["name"].filter(lasting & ~inside)).count():
        notes.append(f"{outside:,} annotation(s) lie outside the recording, and are left out.")
    first, stop = np.split(ruler.rows_at(np.append(starts[lasting], stops[lasting]), own_clock), 2)
    names = table["name"].filter(lasting)

    def cure(earlier: int, _: int) -> str:
        return f". Choose the annotations after a colon, as in 'annotations:{names[earlier][:5]}*'"

    return LabelledSpans.of(first, stop, names, recording.n_rows, notes, cure)


def _listed(names: pl.Series) -> str:
    return listed([repr(name[:40]) for name in names.unique(maintain_order=True)])
