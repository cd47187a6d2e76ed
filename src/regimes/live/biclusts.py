"""What a fitted BiclusTS needs beyond labelling whole recordings: a live tracker, and its regimes' shares."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regimes.biclusts.biclustering.coherence import Described
from regimes.biclusts.biclustering.descriptions import describe
from regimes.biclusts.biclustering.matching import Matcher
from regimes.biclusts.biclustering.segments import Prototype, Segments
from regimes.biclusts.segmentation.live_scan import LiveScan
from regimes.biclusts.segmentation.scanner import Scanner
from regimes.density.summaries import Summaries, Summariser, ValueEncoder
from regimes.engine.sampling import spread_rows, take_rows
from regimes.live.tracking import SegmentTracker, Tracker
from regimes.recording import Recording
from regimes.results.finding import Finding
from regimes.results.segmentation import Segmentation
from regimes.runtime.arrays import Floats, Ints
from regimes.runtime.errors import RegimesError

_LONGEST_WAIT = 16
"""In windows."""
_WEIGHED_VALUES = 1 << 21
_LEAST_DENSITY = 0.005
"""As a share of the recording's highest: below it the estimates are ripple."""
_STRANGE = -3.0
_ROUNDS = 20


def classified(
    scanner: Scanner, known: Sequence[Prototype], description: str, overlap: bool, recordings: Sequence[Recording]
) -> tuple[Segments, dict[int, Ints], list[Segmentation]]:
    """The segments of new recordings, and which of them each regime takes."""
    summarisers = [Summariser(recording, scanner.encoder) for recording in recordings]
    _, segmentations = scanner.segment(summarisers)
    segments = Segments.of(summarisers, segmentations, description, scanner.encoder.scaling)
    if any(prototype.union.shape[1] != segments.described.vectors.shape[2] for prototype in known):
        raise RegimesError(f"The model was not fitted with description={description!r}. Fit it again.")
    matcher, described = Matcher(known, overlap, len(scanner.channels)), segments.described
    return segments, matcher.members(described.vectors, described.weights, segments.out_of_range), segmentations


def tracker(scanner: Scanner, known: Sequence[Prototype], description: str, overlap: bool, fitted: Finding) -> Tracker:
    """It waits about as long as the fitted segments lasted, since a part of one is too noisy for a regime's radius."""

    matcher = Matcher(known, overlap, len(scanner.channels))

    def label(scan: LiveScan, values: Floats, first: int, unsettled: int) -> tuple[Ints, Ints]:
        segments = scan(values, first)
        settled = int(segments.edges.searchsorted(unsettled, side="right")) - 1
        segments = Summaries(segments.edges[settled:], segments.totals[settled:])
        if description == "distribution":
            described = Described(segments.means, segments.counts)
        else:
            start = int(segments.edges[0])
            rows = Recording(values[start - first :])
            described = describe(description, rows, scanner.encoder.scaling, segments.edges - start)
        out_of_range = np.asarray(segments.out_of_range.any(1))
        return segments.edges, matcher.labels(described.vectors, described.weights, out_of_range)

    windows = {channel.windows for channel in scanner.channels}
    longest = max(each.length for each in windows)
    margin = max(each.length + each.shift + 2 * each.jump for each in windows) + scanner.minimum
    pairs = zip(fitted.segmentations, fitted.outlines, strict=True)
    lengths = np.concatenate([np.diff(np.r_[0, cut.boundaries, outline.n_rows]) for cut, outline in pairs])
    wait = margin + min(int(np.quantile(lengths, 0.9)), _LONGEST_WAIT * longest)
    grid = max(each.jump for each in windows)
    return SegmentTracker(
        lambda: partial(label, LiveScan(scanner)), grid=grid, step=wait // 2, margin=margin, wait=wait
    )


def mixtures(
    encoder: ValueEncoder, known: Sequence[Prototype], background: Floats, recording: Recording, edges: Ints
) -> Floats:
    """Each block's likeliest shares of the regimes, by EM on rows spread over it; NaN if most of those fit none."""
    count = max(_WEIGHED_VALUES // len(encoder.bases), 8 * len(edges))
    rows = np.union1d(spread_rows(recording.n_rows, count), edges[:-1])
    logs = _log_likelihoods(encoder, known, background, take_rows(recording, rows))
    likelihoods, firsts = np.nan_to_num(np.exp(logs - logs.max(1, keepdims=True))), np.searchsorted(rows, edges)
    fitting = np.diff(np.append(0, likelihoods.any(1).cumsum())[firsts])
    shares = np.where(2 * fitting >= np.diff(firsts), 1.0, np.nan)[:, None] * np.ones(len(known))
    for _ in range(_ROUNDS):
        memberships = likelihoods * np.repeat(shares, np.diff(firsts), axis=0)
        shares = np.add.reduceat(memberships / (memberships.sum(1, keepdims=True) + 1e-300), firsts[:-1])
    return np.asarray(shares / shares.sum(1, keepdims=True))


def _log_likelihoods(encoder: ValueEncoder, known: Sequence[Prototype], background: Floats, rows: Floats) -> Floats:
    """How much likelier each regime makes each of `rows` than the fitted rows as a whole do.

    φ(x) · mean φ is the least-squares estimate of a density at x. Channels count as independent, and those outside
    a regime as no evidence.
    """
    scaled = encoder.scaling.apply(rows)
    logs = np.zeros((len(rows), len(known)))
    seen = np.zeros(len(rows), dtype=bool)
    for prototype in known:
        for channel, union in zip(prototype.channels, prototype.union, strict=True):
            basis = encoder.bases[channel]
            own, overall = np.array([union, background[channel]])[:, : len(basis.table)] @ basis.table
            least = max(_LEAST_DENSITY * overall.max(), 1e-12)
            ratios = np.log(np.maximum(own, least) / np.maximum(overall, least))
            grid = basis.low + basis.step * np.arange(len(ratios))
            ratios[[0, -1]] = 2 * _STRANGE
            logs[:, prototype.regime] += np.nan_to_num(np.interp(scaled[channel], grid, ratios))
            seen |= ~np.isnan(scaled[channel])
    logs[~seen | (logs.max(1) < _STRANGE)] = np.nan
    return logs
