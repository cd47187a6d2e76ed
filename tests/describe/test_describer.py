import numpy as np
import pytest
from scipy import signal

from regimes import Recording, RegimeFinder
from regimes.describe import ChannelSummaries, Describer, coupling_words, summarise_runs, summarise_sample
from regimes.describe.bands import bands_for, eeg_channels
from regimes.describe.measuring import measure_power
from regimes.describe.picking import excerpts_among
from regimes.describe.quantities import digits_apart, number, rhythm_words
from regimes.describe.summaries import HIGH, LOW, MEDIAN


def runs_of(labels):
    starts = np.flatnonzero(np.diff(labels, prepend=-2))
    return 0 * starts, starts, np.append(starts[1:], len(labels)), labels[starts]


def words_of(recording, labels):
    describer = Describer(
        summarise_runs([recording], *runs_of(labels)), recording.channels, recording.units, recording.rate
    )
    return [[describer.words(k, c) for c in range(len(recording.channels))] for k in range(labels.max() + 1)]


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


@pytest.mark.parametrize("stay", [1, 7, 5000])
def test_percentiles_match_those_of_all_the_rows(stay):
    labels = np.repeat(np.random.default_rng(1).integers(-1, 3, 200_000 // stay), stay)
    values = noise(len(labels), 2) * [1, 3] + 10 * labels[:, None]
    values[::5, 1] = np.nan
    summaries = summarise_runs([Recording(values)], *runs_of(labels))
    for label in range(3):
        exact = np.nanpercentile(values[labels == label], [10, 50, 90], axis=0).T
        np.testing.assert_allclose(
            (summaries.quantiles[label][:, [LOW, MEDIAN, HIGH]] - exact) / [[1], [3]], 0, atol=0.2
        )
        assert summaries.rows[label] == (labels == label).sum()
    assert np.isnan(summaries.memories).all() == (stay < 16)


def test_runs_may_overlap_come_in_any_order_and_lie_in_several_recordings():
    recordings = [Recording(np.full(100, value)) for value in (1.0, 2.0, 3.0)]
    owners, starts, stops, labels = np.array([[2, 0, 100, 0], [0, 10, 90, 1], [0, 0, 50, 3]]).T
    summaries = summarise_runs(recordings, owners, starts, stops, labels)
    np.testing.assert_array_equal(summaries.quantiles[:, 0, MEDIAN], [3, 1, np.nan, 1])
    assert Describer(summaries, ["x"], {}, None).words(2, 0) == "missing"


@pytest.mark.parametrize("seed", range(20))
def test_excerpts_lie_inside_runs_and_are_bounded(seed):
    rng = np.random.default_rng(seed)
    edges = np.cumsum(rng.integers(1, 3000, 2 * rng.integers(1, 30)))
    starts, stops = edges[::2], edges[1::2]
    excerpts = excerpts_among(starts, stops, 500, 8)
    assert 1 <= len(excerpts) <= 8
    assert (excerpts[1:, 0] >= excerpts[:-1, 1]).all()
    for start, stop in excerpts:
        assert 16 <= stop - start <= 500
        assert ((starts <= start) & (stop <= stops)).any()


def test_merged_summaries_match_those_of_the_merged_labels():
    labels = np.repeat([0, 1, 2, 3], [3000, 1000, 2000, 500])
    recording = Recording(noise(len(labels)) * (1 + labels) + labels, rate=128)
    targets = np.array([0, 0, 1, -1])
    merged = summarise_runs([recording], *runs_of(labels)).merged(targets)
    direct = summarise_runs([recording], *runs_of(targets[labels]))
    np.testing.assert_array_equal(merged.rows, [4000, 2000])
    np.testing.assert_allclose(merged.quantiles[:, :, LOW : HIGH + 1], direct.quantiles[:, :, LOW : HIGH + 1], atol=0.3)
    np.testing.assert_allclose(merged.powers, direct.powers, rtol=0.15)


def test_twenty_stored_quantiles_give_the_same_words():
    stored = np.quantile(noise(10_000), (np.arange(20) + 0.5) / 20) + np.array([0, 100])[:, None, None]
    summaries = ChannelSummaries.without_bands(np.ones(2), stored, np.array([[np.nan], [25]]), np.zeros((2, 1)))
    describer = Describer(summaries, ["HR"], {"HR": "bpm"}, 50)
    assert (
        describer.words(1, 0, coupling_words(-0.8, "BR"))
        == "high, rhythmic, 2.0 Hz, moves against BR, 98.9 to 101.2 bpm"
    )


def test_each_kind_of_difference_has_its_word():
    labels, rows = np.repeat([0, 1], 4000), np.arange(8000)
    smooth = signal.lfilter([0.436], [1, -0.9], noise(8000))
    values = noise(8000, 5)
    values[4000:] = np.c_[values[:, 0] + 5, 4 * values[:, 1], np.sin(rows / 4), smooth, 0 * rows + 7][4000:]
    first, second = words_of(Recording(values), labels)
    assert [each.rsplit(", ", 1)[0] for each in first] == ["low", "steady", "not rhythmic", "rough", "low, variable"]
    expected = ["high", "variable", "rhythmic, period 25.1 rows", "smooth", "high, constant"]
    assert [each.rsplit(", ", 1)[0] for each in second] == expected


@pytest.mark.parametrize("rate", [100, 256, 1000])
def test_eeg_is_described_by_its_bands(rate):
    labels = np.repeat([0, 1, 0, 1], 30 * rate)
    background = signal.lfilter([1], [1, -0.9], noise(len(labels), 2), axis=0)
    frequencies, density = signal.welch(background[:, 0], rate, nperseg=2 * rate)
    alpha = density[(frequencies >= 8) & (frequencies < 13)].sum() / 2
    background[:, 0] += labels * np.sqrt(2 * 9 * alpha) * np.sin(2 * np.pi * 10.2 * np.arange(len(labels)) / rate)
    (eyes_open, _), (eyes_closed, _) = words_of(Recording(background, ["O1", "Fz"], rate=rate), labels)
    assert eyes_closed.startswith("10.2 Hz, alpha ×")
    assert eyes_open.startswith("alpha ÷")
    assert float(eyes_closed.split("×")[1]) == pytest.approx(10, rel=0.25)
    assert "alpha" not in words_of(Recording(background, ["acc_x", "acc_y"], rate=rate), labels)[1][0]


def test_eeg_is_told_by_names_and_units():
    assert eeg_channels(["O1..", "T7", "EEG Fpz-Cz", "F3-M2", "ECG"], {}) == [True] * 4 + [False]
    assert eeg_channels(["T1", "P2", "F1", "ch1"], {"ch1": "uV"}) == [False] * 3 + [True]


@pytest.mark.parametrize("rate", [None, 1 / 60, 50, 160, 20_000])
def test_band_power_matches_welchs_method(rate):
    values = signal.lfilter([1], [1, -0.7], noise(100_000))
    bands, span = bands_for(rate), np.array([[0], [0], [len(values)]])
    powers = measure_power([Recording(values, rate=rate)], [tuple(span)], bands)[0][0, 0]
    frequencies, density = signal.welch(values, rate or 1, nperseg=8192)
    exact = [density[(frequencies >= low) & (frequencies < high)].sum() * frequencies[1] for _, low, high in bands]
    np.testing.assert_allclose(powers, exact, rtol=0.05)


def test_a_weighted_sample_is_summarised_as_its_parts_are():
    values, weights = noise(6000, 1) + np.repeat([0, 9], 3000)[:, None], np.repeat(np.eye(2), 3000, axis=1)
    summaries, _ = summarise_sample(values, weights, np.diff(values, axis=0, prepend=0))
    exact = np.percentile(values.reshape(2, -1), [10, 50, 90], axis=1).T
    np.testing.assert_allclose(summaries.quantiles[:, 0, [LOW, MEDIAN, HIGH]], exact, atol=0.01)
    np.testing.assert_allclose(summaries.memories, 0, atol=0.15)


def test_rounding_noise_is_no_variation():
    labels = np.repeat([0, 1], 500)
    assert words_of(Recording(noise(1000) * np.where(labels, 30, 4e-14)), labels)[0] == ["constant, 0"]
    assert words_of(Recording(50 + 4e-14 * noise(1000) * labels), labels) == [["constant, 50"]] * 2


def test_numbers_have_the_digits_that_tell_them_apart():
    values = [1.01325, 1.01337, 2.0]
    assert [number(value, digits_apart(values)) for value in values] == ["1.0132", "1.0134", "2"]
    assert number(101325.2) == "101,325"
    assert [rhythm_words(25, rate) for rate in (255, 10, 1 / 3456)] == ["10.2 Hz", "period 2.5 s", "period 24 h"]


def test_rounding_noise_defines_no_regime():
    labels, values = np.repeat([0, 1, 0, 1], 600), noise(2400, 4)
    values[:, :2] += 6 * labels[:, None]
    values[:, 2:] = [0, 50] + 4e-14 * values[:, 2:] * (1 + 5 * labels[:, None])
    assert {channel for regime in RegimeFinder().fit(values).regimes_ for channel in regime.channels} == {"x0", "x1"}
    assert RegimeFinder().fit(1e-14 * values[:, :2]).regimes_[0].channels
