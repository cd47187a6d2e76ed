"""`model.plot`: its arguments checked, and its figure as a Plotly object."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from regimes.engine.source import Span
from regimes.presentation.figures import drift as drift_figures
from regimes.presentation.figures.gallery import Gallery
from regimes.presentation.figures.series.lanes import MOST_LANES
from regimes.presentation.figures.spec import as_figure
from regimes.presentation.recording_files import recordings_of
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.runtime.errors import RegimesError, check_choice, check_count

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def plot_finding(
    finding: Finding,
    X: Any,
    kind: str = "timeline",
    *,
    regimes: int | Sequence[int] | None = None,
    channels: Sequence[str] = (),
    rows: tuple[int, int] | None = None,
    recording: int = 0,
) -> "Figure":
    """A figure of `finding`, which is about the data `X`. `RegimeModel.plot` describes the arguments."""
    recordings = recordings_of(finding.outlines, X)
    _check_position(recording, len(recordings))
    gallery = Gallery(finding, recordings, _checked_ids(regimes, finding))
    span = None if rows is None else _checked_span(rows, recordings[recording].n_rows)
    if kind != "timeline" or not len(channels):
        return as_figure(gallery.draw(kind, recording, span))
    chosen = recordings[recording].select(channels).channels
    if len(chosen) > MOST_LANES:
        raise RegimesError(f"A timeline has room for {MOST_LANES} channels, not {len(chosen):,}. Choose fewer.")
    return as_figure(gallery.timeline(recording, span, chosen))


def plot_drift(drifts: Sequence[Drift], X: Any = None, kind: str = "weights", recording: int = 0) -> "Figure":
    """A figure of one of the `drifts`, which are about the data `X`."""
    check_choice("kind", kind, drift_figures.KINDS)
    _check_position(recording, len(drifts))
    data = None if X is None else recordings_of([drift.outline for drift in drifts], X)[recording]
    return as_figure(drift_figures.draw(kind, drifts[recording], data))


def _check_position(recording: int, count: int) -> None:
    check_count("recording", recording, at_least=0)
    if recording >= count:
        raise RegimesError(f"There is no recording {recording}. Choose from 0 to {count - 1}.")


def _checked_ids(given: int | Sequence[int] | None, finding: Finding) -> list[int] | None:
    if given is None:
        return None
    ids, known = (
        [int(given)] if isinstance(given, Integral | int) else list(given),
        [each.id for each in finding.regimes],
    )
    for unknown in set(ids).difference(known):
        raise RegimesError(f"There is no regime {unknown!r}. The ids are {known}.")
    return ids


def _checked_span(rows: tuple[int, int], n_rows: int) -> Span:
    start, stop = rows
    check_count("The start of rows", start, at_least=0)
    check_count("The stop of rows", stop, at_least=start + 1)
    if start >= n_rows:
        raise RegimesError(f"rows starts at {start:,}, and the recording has {n_rows:,}. Choose an earlier start.")
    return Span(int(start), min(int(stop), n_rows))
