"""`DriftModel` with its defaults."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter

import regimes
from regimes import DriftModel, Recording, RegimesError
from regimes.engine.source import ArraySource, RowSource
from regimes.simulate import GaussianSource, composite_example, composite_source

TIME = np.linspace(0, 1, 5000)
THREE = np.column_stack([(1 - TIME) ** 2, 2 * TIME * (1 - TIME), TIME**2])
CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 0.87]])


def three_sources(apart=4.0, weights=THREE, seed=0):
    return composite_source([GaussianSource(corner * apart) for corner in CORNERS], weights, seed=seed)


def error(model, theta):
    estimate = model.weights_at()
    assert estimate.shape == theta.shape
    squares = ((theta[:, :, None] - estimate[:, None]) ** 2).mean(0)
    return np.sqrt(squares[linear_sum_assignment(squares)].mean())


def test_the_papers_example():
    truth = composite_example(seed=3)
    model = DriftModel().fit(truth.values)
    assert error(model, truth.weights) < 0.028
    np.testing.assert_allclose(model.weights_at().sum(1), 1)
    np.testing.assert_array_equal(model.weights_at([7, 4000]), model.weights_at()[[7, 4000]])
    ranges = sorted((source.low[0], source.median[0], source.high[0]) for source in model.sources_)
    np.testing.assert_allclose(ranges, np.add.outer([10, 40, 60], [-2.56, 0, 2.56]), atol=0.3)


@pytest.mark.parametrize("kind", ["gaussian", "skewed", "heavy-tailed", "autocorrelated", "a steady mixture"])
def test_no_drift_is_one_source(kind):
    generator = np.random.default_rng(0)
    noise = generator.normal(size=(4000, 2))
    X = {
        "gaussian": noise,
        "skewed": np.exp(noise),
        "heavy-tailed": generator.standard_t(2, noise.shape),
        "autocorrelated": lfilter([1], [1, -0.9], noise, axis=0),
        "a steady mixture": noise + 8 * (generator.random((4000, 1)) < 0.4),
    }[kind]
    model = DriftModel().fit(X)
    assert model.n_sources_ == 1
    assert (model.weights_at() == 1).all()


def test_overlapping_sources_are_weighed_without_bias_and_within_their_bands():
    covered = []
    for seed in range(3):
        model = DriftModel(3).fit(three_sources(2.0, seed=seed).values)
        low, high = model.bands_at()
        assert error(model, THREE) < 0.045  # mean memberships are 0.1 off
        assert (high - low).mean() < 0.2
        covered.append(np.mean((low <= THREE) & (high >= THREE)))
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("shape", ["normal", "uniform"])
def test_a_source_of_steady_weight_is_found(shape):
    theta = np.column_stack([0.7 * TIME, 0.7 * (1 - TIME), 0.3 + 0 * TIME])
    sources = [lambda generator, n, at=at: 7 * at + getattr(generator, shape)(-2, 1.2, (n, 2)) for at in CORNERS]
    assert error(DriftModel().fit(composite_source(sources, theta).values), theta) < 0.03


def test_steps_stay_sharp_and_absent_sources_have_narrow_bands():
    theta = np.eye(3)[np.repeat([0, 1, 0, 2], 1250)]
    model = DriftModel().fit(three_sources(8.0, theta).values)
    np.testing.assert_allclose(model.weights_at([1200, 1300, 2450, 2550]), np.eye(3)[[0, 1, 1, 0]], atol=0.06)
    low, high = model.bands_at([600, 1900, 3100])
    assert (high - low).max() < 0.1


def test_many_short_stays_are_not_taken_for_wandering_noise():
    states = np.eye(3)[np.repeat(np.random.default_rng(0).integers(3, size=40), 300)]
    assert error(DriftModel().fit(three_sources(6.0, states).values), states) < 0.1


def test_one_source_comes_with_a_note_where_the_rows_say_little():
    X = composite_source([GaussianSource(0, memory=0.97)], np.ones((3000, 1))).values
    assert "a drift could be missed" in DriftModel().fit(X).drift_.notes[0]


def test_a_filler_does_not_define_every_source():
    X = three_sources(6.0).values
    X[4500:, 1] = 65535
    descriptions = [source.description for source in DriftModel(4).fit(X).sources_]
    assert descriptions[0].startswith("x0 low")
    assert any(description.startswith("x1 high, constant, 65,535") for description in descriptions)


def test_a_channel_that_differs_only_by_its_filler_describes_no_other_source():
    X = np.column_stack([three_sources(6.0).values, np.random.default_rng(0).normal(size=len(TIME))])
    X[4500:, 2] = 65535
    assert sum("x2" in source.description for source in DriftModel(4).fit(X).sources_) == 1


def test_weights_may_jump_at_a_gap():
    theta = np.repeat([[0.8, 0.2], [0.2, 0.8]], 2000, axis=0)
    values = composite_source([GaussianSource(0), GaussianSource(5)], theta).values
    model = DriftModel().fit(Recording(values, gaps=[2000]))
    np.testing.assert_allclose(model.weights_at([1999, 2000]), theta[[1999, 2000]], atol=0.05)


@pytest.mark.parametrize("trouble", ["holes", "a channel away", "fillers", "rounding", "idle channels", "an offset"])
def test_messy_values_give_the_same_weights(trouble):
    X, generator = three_sources(5.0).values, np.random.default_rng(1)
    X = {
        "holes": np.where(generator.random(X.shape) < 0.2, np.nan, X),
        "a channel away": np.where(np.outer(np.abs(TIME - 0.4) < 0.05, [True, False]), np.nan, X),
        "fillers": np.where(generator.random(X.shape) < 0.01, 65535, X),
        "rounding": X.round(),
        "idle channels": np.hstack([X, generator.normal(size=(len(X), 30))]),
        "an offset": 1e9 + X / 1000,
    }[trouble]
    assert error(DriftModel().fit(X), THREE) < 0.03


def test_sources_that_differ_only_in_rhythm():
    rows, ramp = np.arange(20_000), np.linspace(0, 1, 20_000)
    theta = np.column_stack([1 - ramp, ramp])
    X = composite_source([np.sin(rows), np.sin(rows / 5)], theta, dwell=80, noise=0.1).values
    X[np.random.default_rng(0).random(len(X)) < 0.05] = np.nan
    model = DriftModel().fit(X)
    assert model.drift_.features == "rhythm"
    assert error(model, theta) < 0.08
    assert ["rough" in source.description for source in model.sources_] == [True, False]
    assert DriftModel(features="level").fit(X).n_sources_ == 1


def test_a_rhythm_of_steady_weight_is_a_source_and_the_switches_between_rhythms_are_not():
    rows, ramp, generator = np.arange(30_000), np.linspace(0, 0.7, 30_000), np.random.default_rng(0)
    waves = [np.sin(2 * np.pi * rows / period) + 0.1 * generator.normal(size=len(rows)) for period in (5, 14, 50)]
    truth = composite_source(waves, np.column_stack([0.7 - ramp, np.full(len(rows), 0.3), ramp]), dwell=100)
    model = DriftModel().fit(truth.values)
    assert model.n_sources_ == 3
    assert error(model, truth.weights) < 0.1


def test_several_recordings_share_their_sources():
    first, second = three_sources(seed=1).values, three_sources(weights=THREE[::-1], seed=2).values
    model = DriftModel().fit([first, second])
    rising, falling = model.weights_at()
    assert np.abs(rising - falling[::-1]).mean() < 0.03
    np.testing.assert_allclose(model.transform(second), falling)


class Remote(ArraySource):
    """Rows that only pickled jobs can reach, as on a cluster."""

    longest = 0
    take = RowSource.take

    def read(self, start, stop):
        raise AssertionError("the rows were read outside a job")

    def select(self, columns):
        return self

    def map(self, jobs):
        for span, job in jobs:
            self.longest = max(self.longest, span.stop - span.start)
            yield pickle.loads(pickle.dumps(job))(self._values[span.start : span.stop])


@pytest.mark.parametrize("settings", [{"reference": 1000}, {"features": "rhythm"}, {"method": "uofc"}], ids=str)
def test_results_do_not_depend_on_chunks_threads_or_where_the_rows_are(settings, monkeypatch):
    X = three_sources().values
    with regimes.using_threads(2):
        expected = DriftModel(2, **settings).fit(X)
    monkeypatch.setattr("regimes.engine.passes.CHUNK_VALUES", 512)
    monkeypatch.setattr("regimes.engine.source._STEP_VALUES", 512)
    recording = Recording(X)
    recording.source = Remote(X)
    model = DriftModel(2, **settings).fit(recording)
    np.testing.assert_allclose(model.weights_at(), expected.weights_at(), atol=1e-4)
    assert model.alarms_ == expected.alarms_
    assert 0 < recording.source.longest < 1200


def test_neither_memory_nor_the_model_grows_with_the_rows():
    peaks, sizes = [], []
    for n_rows in (600_000, 2_400_000):
        generator = np.random.default_rng(0)
        recording = Recording(generator.normal(size=n_rows) + 9 * (generator.random(n_rows).cumsum() % 1 < 0.3))
        tracemalloc.start()
        with regimes.using_threads(1):
            model = DriftModel(2, features="level").fit(recording)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        sizes.append(len(pickle.dumps(model)))
    assert peaks[1] < 1.2 * peaks[0]
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "anealing"}, "Did you mean 'annealing'"),
        ({"n_sources": 0}, "n_sources must be a whole number"),
        ({"n_sources": 20}, "too few for 20 sources"),
        ({"window": 20}, "belongs to the paper's methods"),
        ({"reference": 500}, "there are 80 rows"),
        ({"reference": 60}, "at least 100 rows"),
        ({"method": "uofc", "features": "rhythm"}, "by level only"),
        ({"method": "uofc", "min_sources": 5, "max_sources": 3}, "above max_sources"),
        ({"method": "uofc", "window": 70}, "Fewer than two windows"),
    ],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(RegimesError, match=message):
        DriftModel(**settings).fit(three_sources().values[:80])


def test_bad_rows_are_refused():
    with pytest.raises(RegimesError, match="at least 50 rows"):
        DriftModel().fit(three_sources().values[:30])
    with pytest.raises(RegimesError, match="from 0 to 99"):
        DriftModel().fit(three_sources().values[:100]).weights_at([100])


@pytest.mark.parametrize(("apart", "pointed"), [(4.0, True), (0.0, False)])
def test_states_that_take_turns_are_pointed_to_the_finder(apart, pointed):
    turns = np.tile([0.0, apart], 125).repeat(200)
    drift = DriftModel().fit(turns + np.random.default_rng(3).normal(size=50_000)).drift_
    assert len(drift.sources) == 1
    assert any("regimes find" in note for note in drift.notes) == pointed
