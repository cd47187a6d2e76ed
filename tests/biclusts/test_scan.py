from functools import partial

import biclusts_twin as twin
import numpy as np
import pytest

import regimes
from regimes.biclusts.segmentation import scan
from regimes.recording import Recording

Scan = partial(regimes.Segmenter, "scan")


def steps(*levels, rows=300, seed=0):
    return np.repeat(levels, rows, axis=0) + np.random.default_rng(seed).normal(size=np.repeat(levels, rows, 0).shape)


@pytest.mark.parametrize(("kind", "window", "jump"), [("paper", 60, 20), ("abutting", 60, 20), ("abutting", 50, 35)])
@pytest.mark.parametrize("combine", ["union", "average"])
def test_algorithm_1_matches_its_twin(kind, window, jump, combine):
    values = steps([0, 0], [3, 0], [3, 4], [0, 0], rows=170)
    values[::11, 0] = np.nan
    model = Scan(window=window, jump=jump, scan=kind, combine=combine, threshold=0.5, min_duration=1).fit(values)
    distance = partial(twin.lsdd, centres=np.linspace(-3.5, 3.5, 29), sigma=0.5, ridge=0.1 / 25)
    scaled = model.scanner_.encoder.scaling.apply(values).astype(float)
    curves = [twin.scan(series, window, jump, jump if kind == "paper" else window, distance) for series in scaled]
    curves = curves if combine == "union" else [np.mean(curves, axis=0)]
    for curve, expected in zip(model.scores_, curves, strict=True):
        np.testing.assert_allclose(curve.scores, expected, rtol=0.01)
    peaks = [twin.peaks(curve, window, jump, 0.5, first=2 if kind == "paper" else 1) for curve in curves]
    assert model.boundaries_.tolist() == sorted(set.union(*peaks))


@pytest.mark.parametrize("scaling", ["robust", "zscore", "minmax", "none"])
def test_a_change_of_spread_or_shape_alone_is_seen(scaling):
    rng = np.random.default_rng(1)
    spread = np.r_[rng.normal(size=3000), rng.normal(0, 3, size=3000)]
    shape = np.r_[rng.normal(size=1500), rng.choice([-0.95, 0.95], 4500) + rng.normal(0, 0.31, 4500)]
    model = Scan(window=500, jump=100, scaling=scaling).fit(np.c_[spread * 1e4, shape + 1e9])
    assert model.boundaries_.tolist() == [1500, 3000]


def test_spikes_fillers_and_holes_leave_the_boundary():
    values = steps(0, 2, rows=1500)
    values[::13], values[400], values[2200:2500] = 65535, -1e12, np.nan
    assert Scan(window=200, jump=50).fit(values).boundaries_.tolist() == [1500]


def test_a_flat_curve_has_no_peaks():
    assert Scan(window=40, jump=20, threshold=0).fit(np.tile([0.0, 1, 5, 2], 500)).boundaries_.size == 0


def test_no_window_reaches_across_a_gap():
    model = Scan(window=60, jump=20, threshold=0.75).fit(Recording(steps([0], [9], [12], rows=310), gaps=[310]))
    (curve,) = model.scores_
    assert not np.any((curve.rows > 250) & (curve.rows < 370))
    assert model.boundaries_[0] == 310
    assert np.isnan(model.strengths_[0])
    assert abs(model.boundaries_[1] - 620) <= 10


def test_each_channel_can_have_its_own_settings():
    own = {"x1": {"window": 100, "jump": 25, "sigma": 1.0}}
    values = steps([0, 0], [4, 0], [4, 4])
    model = Scan(window=60, jump=20, per_channel=own).fit(values)
    alone = Scan(**own["x1"]).fit(values[:, 1])
    np.testing.assert_allclose(model.scores_[1].scores, alone.scores_[0].scores, rtol=1e-4)
    assert model.boundaries_.tolist() == [300, 600]


@pytest.mark.parametrize("minimum", [7, 45, 400])
def test_the_minimum_length_always_holds(minimum):
    noise = np.random.default_rng(minimum).normal(size=(2000, 5))
    boundaries = Scan(window=20, jump=3, threshold=0.1, min_duration=minimum).fit(noise).boundaries_
    assert len(boundaries) > 0
    assert np.diff([0, *boundaries, 2000]).min() >= minimum


@pytest.mark.parametrize(("middle", "boundary"), [(6, 340), (14, 300)])
def test_a_short_segment_joins_its_nearer_neighbour(middle, boundary):
    values = np.repeat([0.0, middle, 20], [300, 40, 300]) + np.random.default_rng(0).normal(0, 3, size=640)
    settings = {"window": 40, "jump": 20, "threshold": 0.25, "scaling": "zscore"}
    assert {300, 340} <= set(Scan(**settings, min_duration=1).fit(values).boundaries_)
    assert Scan(**settings, min_duration=200).fit(values).boundaries_.tolist() == [boundary]


def test_pages_change_nothing(monkeypatch):
    recording = Recording(steps([0, 1], [3, 1], [0, 4], [2, 2], rows=700), gaps=[1000])
    whole = Scan(window=50, jump=15, threshold=0.3).fit(recording)
    monkeypatch.setattr(scan, "PAGE_SUMMARIES", 10)
    paged = Scan(window=50, jump=15, threshold=0.3).fit(recording)
    np.testing.assert_allclose(paged.scores_[1].scores, whole.scores_[1].scores, rtol=1e-3)
    np.testing.assert_array_equal(paged.boundaries_, whole.boundaries_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 500}, "Choose a shorter window"),
        ({"window": 20, "jump": 30}, "Lower jump"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"scaling": "robuts"}, "Did you mean 'robust'"),
        ({"per_channel": {"X0": {}}}, "Did you mean 'x0'"),
        ({"per_channel": {"x0": {"windo": 3}}}, "Did you mean 'window'"),
        ({"per_channel": {"x0": {"window": 30}}, "combine": "average"}, "one window"),
        ({"min_duration": 601}, "Lower it"),
        ({"sigma": 1e-4}, "too narrow"),
    ],
)
def test_bad_settings_name_the_cure(settings, message):
    with pytest.raises(regimes.RegimesError, match=message):
        Scan(**settings).fit(steps([0, 0], [1, 1]))


@pytest.mark.parametrize(("jump", "missing"), [(40, 0), (41, 0), (43, 0), (40, 0.3)])
def test_the_papers_rule_does_not_hang_on_how_shared_rows_meet_the_folds(jump, missing):
    values = np.array(regimes.simulate.planted(3, seed=3).recording.values[:, 0])
    values[np.random.default_rng(3).random(len(values)) < missing] = np.nan
    model = regimes.Segmenter("scan", window=200, jump=jump, scan="paper", scaling="minmax", calibration="paper")
    assert model.fit(values).scanner_.channels[0].sigma == 0.25


def test_a_channels_own_bad_setting_names_the_channel():
    model = regimes.Segmenter("scan", window=90, jump=30, per_channel={"x1": {"window": 20}})
    with pytest.raises(regimes.RegimesError, match="For channel 'x1', jump"):
        model.fit(np.random.default_rng(0).normal(size=(1000, 2)))
