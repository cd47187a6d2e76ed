"""What the figures draw, against slow and obvious twins."""

from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from regimes import Recording
from regimes.engine.source import Span
from regimes.presentation.figures.finding.close_ups import density
from regimes.presentation.figures.finding.coverage import Coverage
from regimes.presentation.figures.finding.dynamics import transition_counts
from regimes.presentation.figures.finding.samples import Samples
from regimes.presentation.figures.series import envelope as envelopes
from regimes.presentation.figures.series import scatter as scatters
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.lanes import scale_of
from regimes.presentation.figures.series.scatter import Box, points_in
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.results.finding import Finding
from regimes.results.regime import Episode, Regime, Trait


def regimes_of(labels, channels=("x0",)):
    edges = np.r_[0, np.flatnonzero(np.diff(labels)) + 1, len(labels)]
    traits = tuple(map(Trait, channels))
    return [
        Regime(id, traits, [Episode(start, stop) for start, stop in pairwise(edges) if labels[start] == id])
        for id in range(labels.max() + 1)
    ]


def random_labels(seed, n_runs):
    rng = np.random.default_rng(seed)
    return np.repeat(np.r_[0, 1, 2, rng.integers(-1, 3, n_runs)], rng.integers(1, 30, n_runs + 3))


@pytest.mark.parametrize("chunk", [50, 1 << 18])
@pytest.mark.parametrize("span", [Span(0, 20_011), Span(777, 9_000)])
def test_each_bin_keeps_its_lowest_and_highest(span, chunk, monkeypatch):
    monkeypatch.setattr(envelopes, "CHUNK_VALUES", chunk)
    rng = np.random.default_rng(0)
    values = rng.standard_t(2, (20_011, 3))
    values[rng.random(values.shape) < 0.1] = np.nan
    drawn = Envelope.of(Recording(values), ["x2", "x0"], span, points=400)
    edges = [*drawn.x[::2].astype(int), span.stop]
    assert (edges[0], len(edges)) == (span.start, 101)
    for line, column in zip(drawn.values, (2, 0), strict=True):
        twin = [(np.nanmin(values[a:b, column]), np.nanmax(values[a:b, column])) for a, b in pairwise(edges)]
        np.testing.assert_array_equal(np.sort(line.reshape(-1, 2)), twin)


def test_a_short_span_is_drawn_row_for_row_and_breaks_at_a_gap():
    values = np.random.default_rng(1).standard_normal(100_000)
    drawn = Envelope.of(Recording(values, gaps=[5_010]), ["x0"], Span(5_000, 5_020))
    np.testing.assert_array_equal(drawn.values[0], np.insert(values[5_000:5_020], 10, np.nan))


def test_a_filler_is_left_off_the_scale_and_a_far_regime_is_not():
    rng = np.random.default_rng(2)
    usual = rng.standard_normal(2_000)
    assert scale_of(np.r_[usual, [65535.0] * 200]) == (usual.min(), usual.max())
    assert scale_of(np.r_[usual, 500 + rng.standard_normal(200)])[1] > 500


@pytest.mark.parametrize("n_runs", [40, 4_000])
def test_coverage_is_each_regimes_share_of_each_piece(n_runs):
    labels = random_labels(3, n_runs)
    coverage = Coverage.of(regimes_of(labels), 0, Span(7, len(labels) - 5), np.array([50]))
    assert coverage.exact == (n_runs == 40)
    assert coverage.n_layers == 1
    twin = [[np.mean(labels[a:b] == own.regime.id) for a, b in pairwise(coverage.edges)] for own in coverage.stays]
    np.testing.assert_allclose(coverage.shares, twin)


def test_regimes_that_overlap_get_their_own_lines_of_the_ribbon():
    regimes = [Regime(id, (), [Episode(*span)]) for id, span in enumerate([(0, 60), (40, 80), (80, 100)])]
    assert Coverage.of(regimes, 0, Span(0, 100), np.array([], int)).layers.tolist() == [0, 1, 0]


def test_transitions_count_successive_episodes_but_not_across_a_gap():
    labels = random_labels(4, 200)
    regimes = regimes_of(labels)
    starts = sorted((episode.start, regime.id) for regime in regimes for episode in regime.episodes)
    gap = starts[20][0]
    twin = np.zeros((3, 3), int)
    for (_, first), (start, then) in pairwise(starts):
        twin[first, then] += start != gap
    finding = Finding.of("auto", regimes, [Recording(labels * 1.0, gaps=[gap])])
    np.testing.assert_array_equal(transition_counts(finding, regimes), twin)
    np.testing.assert_array_equal(transition_counts(finding, regimes[1:]), twin[1:, 1:])


def test_samples_and_excerpts_come_from_their_own_regime():
    labels = random_labels(5, 900)
    samples = Samples.of([Recording(labels * 1.0)], regimes_of(labels), ["x0"])
    for id in range(3):
        assert set(samples.of_channel("x0", id)) == set(samples.excerpts[id].values[:, 0]) == {id}
    assert np.mean(samples.of_channel("x0") == 1) == pytest.approx(np.mean(labels == 1), abs=0.03)


def test_density_is_near_the_true_one():
    estimate = density(np.sort(np.random.default_rng(6).standard_normal(20_000)), -4, 4) / 8
    middles = -4 + (np.arange(len(estimate)) + 0.5) * 8 / len(estimate)
    np.testing.assert_allclose(estimate, np.exp(-(middles**2) / 2) / np.sqrt(2 * np.pi), atol=0.02)


@pytest.mark.parametrize("clock", ["dates", "seconds", "none"])
def test_a_zoom_gives_back_the_rows_that_it_shows(clock):
    seconds = np.arange(1_000) / 4 + 600 * (np.arange(1_000) >= 500) + 7
    dates = [datetime(2024, 3, 1) + timedelta(seconds=each) for each in seconds]
    time = TimeAxis(Recording(seconds, time={"dates": dates, "seconds": seconds, "none": None}[clock]))
    for row in range(1, 690, 13):
        assert time.rows_between(str(time.place(row)), str(time.place(row + 300))) == (row - 1, row + 301)
    assert time.rows_between(time.place(999), time.place(999)) == (998, 1_000)


def test_scatter_keeps_a_lone_point_whatever_the_chunks_and_all_points_once_zoomed(monkeypatch):
    values = np.random.default_rng(7).standard_normal((60_000, 2))
    values[41_234], values[5] = (9, -9), np.nan
    recording, everything = Recording(values), Box(-10, 10, -10, 10)
    points, count = points_in(recording, everything)
    assert count == 59_999
    assert scatters.SAMPLED <= len(points) < 2 * scatters.SAMPLED
    assert [41_234, 9, -9] in points.tolist()
    monkeypatch.setattr(scatters, "CHUNK_VALUES", 9_000)
    monkeypatch.setattr("regimes.engine.passes.CHUNK_VALUES", 9_000)
    np.testing.assert_array_equal(points_in(recording, everything)[0], points)
    inside = np.flatnonzero(((values >= 1) & (values <= 2)).all(axis=1))
    np.testing.assert_array_equal(points_in(recording, Box(1, 2, 1, 2))[0], np.c_[inside, values[inside]])
