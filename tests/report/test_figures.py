import json

import numpy as np
import pytest

import regimes
from regimes import Recording, RegimesError
from regimes.engine.source import RowSource, Span
from regimes.presentation.figures.finding.timeline import sketch
from regimes.presentation.figures.gallery import KINDS, Gallery
from regimes.presentation.figures.series.channels import marked_channels, overlaid_channels, stacked_channels
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.scatter import scatter
from regimes.presentation.figures.spec import as_figure, as_json
from regimes.presentation.figures.style import colour
from regimes.presentation.report import finding_report
from regimes.results.finding import Finding
from regimes.results.regime import Episode, Episodes, Regime, Trait


@pytest.fixture(scope="module")
def fitted():
    truth = regimes.simulate.planted(4, 3, 15, regime_channels=(4, 4), one_off_share=0, seed=2)
    return truth.recording, regimes.BiclusTS(boundaries=truth.boundaries, delta=0.03).fit(truth.recording)


def two_regimes(recording):
    half = recording.n_rows // 2
    first = Regime(0, (Trait(recording.channels[0]),), [Episode(0, half)])
    second = Regime(1, tuple(map(Trait, recording.channels[1:])), [Episode(half, recording.n_rows)])
    return Finding.of("auto", [first, second], [recording])


class Waves(RowSource):
    """Rows that are made when they are read, in small ranges only."""

    def __init__(self, n_rows, n_channels):
        self.n_rows, self.n_channels = n_rows, n_channels
        self._block = np.random.default_rng(0).standard_normal((2_000_000 // n_channels, n_channels))

    def read(self, start, stop):
        assert stop - start <= len(self._block), "too many rows at once"
        return self._block[: stop - start]

    def select(self, columns):
        return self if len(columns) == self.n_channels else Waves(self.n_rows, len(columns))


@pytest.mark.parametrize("kind", KINDS)
def test_plotly_accepts_each_kind(fitted, kind):
    recording, model = fitted
    figure = model.plot(recording, kind)
    lacking = {"scores": "no scores", "calendar": "needs dates"}
    assert figure.data or lacking[kind] in figure.layout.annotations[0].text


def test_a_regime_has_one_colour_everywhere(fitted):
    recording, model = fitted
    assert len(model.regimes_) == 3
    for kind in ("timeline", "map", "densities", "excerpts", "durations"):
        text = model.plot(recording, kind, regimes=1).to_json()
        assert [colour(id) in text for id in range(3)] == [False, True, False], kind
    assert len({colour(id) for id in range(60)}) == 60


def test_a_regime_is_shaded_only_on_its_channels():
    recording = Recording(np.random.default_rng(0).random((400, 3)))
    spec = Gallery(two_regimes(recording), [recording]).draw("timeline")
    (image,) = [trace for trace in spec["data"] if trace["type"] == "heatmap"]
    assert image["x"].tolist() == [0, 200, 400]
    assert np.array(image["meta"]["shades"])[image["z"]].tolist() == [[0, None], [None, 1], [None, 1]]
    sketched = sketch(recording, recording.channels, two_regimes(recording).regimes, Span(150, 350))["regimes"]
    assert [(each["spans"], each["lanes"]) for each in sketched] == [([[0, 0.25]], [0]), ([[0.25, 1]], [1, 2])]


def test_the_axis_shows_the_users_own_stamps():
    recording = regimes.simulate.example().recording
    spec = Gallery(two_regimes(recording), [recording]).draw("timeline")
    assert spec["layout"]["xaxis"]["range"][0].startswith("2025-05-17T09:30:00")


def test_a_spike_of_one_row_is_drawn():
    values = np.random.default_rng(0).standard_normal((300_000, 2))
    values[123_457, 1] = 1e4
    recording = Recording(values)
    traces = Gallery(two_regimes(recording), [recording]).draw("timeline")["data"]
    (spike,) = [trace for trace in traces if trace.get("mode") == "markers"]
    assert (spike["name"], spike["customdata"].tolist()) == ("x1", [1e4])
    assert abs(spike["x"][0] - 123_457) < 200


def test_each_of_119_channels_has_a_lane_high_enough_for_its_name():
    recording = Recording(np.random.default_rng(0).random((500, 119)))
    layout = Gallery(two_regimes(recording), [recording]).draw("timeline")["layout"]
    assert layout["yaxis"]["ticktext"] == list(recording.channels)
    assert layout["height"] / 119 > 2 * layout["yaxis"]["tickfont"]["size"]


@pytest.mark.parametrize(
    "values",
    [
        np.full((50, 2), np.nan),
        np.ones((50, 2)),
        np.array([[1.0, 2], [3, 4]]),
        1e300 * np.random.default_rng(0).random((50, 2)),
        1e12 + np.random.default_rng(0).random((50, 2)),
        np.where(np.arange(100).reshape(50, 2) % 3, np.nan, 1e-300),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_values_give_figures_that_a_page_can_read(values):
    recording = Recording(values, rate=10)
    gallery, envelope = Gallery(two_regimes(recording), [recording]), Envelope.of(recording, recording.channels)
    specs = [gallery.draw(kind) for kind in KINDS]
    specs += [stacked_channels(recording, envelope), overlaid_channels(recording, envelope)]
    specs += [marked_channels(recording, envelope, envelope), scatter(recording, "x0", "x1", gallery.regimes)]
    for spec in specs:
        assert json.loads(as_json(spec))["figure"]["layout"]["height"] == as_figure(spec).layout.height


def test_the_report_on_ten_million_rows_is_small_and_never_holds_them_all():
    recording = Recording(Waves(10_000_000, 2), rate=100)
    starts = np.arange(0, recording.n_rows, 100)
    found = [
        Regime(id, (Trait("x0"), Trait("x1")), Episodes(own, own + 100, 0 * own, np.full(len(own), np.nan)))
        for id, own in enumerate(starts.reshape(-1, 4).T)
    ]
    page = finding_report(Finding.of("auto", found, [recording]), [recording])
    assert "4 regimes with 100,000 episodes" in page
    assert len(page.encode()) < 10e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "timelines"}, "Did you mean 'timeline'"),
        ({"regimes": 9}, "no regime 9"),
        ({"channels": ["x9"]}, "no channel 'x9'"),
        ({"rows": (5, 5)}, "at least 6"),
        ({"rows": (10**7, 10**8)}, "earlier start"),
        ({"recording": 1}, "no recording 1"),
    ],
)
def test_bad_arguments_are_named(fitted, arguments, message):
    recording, model = fitted
    with pytest.raises(RegimesError, match=message):
        model.plot(recording, **arguments)


def test_other_data_is_refused(fitted):
    recording, model = fitted
    with pytest.raises(RegimesError, match="Give the data that was fitted"):
        model.plot(recording.values[:100])


def test_a_notebook_shows_the_finding_once_there_is_one():
    values = regimes.simulate.planted(2, 2, 8, regime_channels=(2, 2), one_off_share=0).recording.values
    model = regimes.RegimeFinder()
    assert "% of the time" not in model._repr_html_()
    page = model.fit(Recording(values, ["<b>a", "<b>b"]))._repr_mimebundle_()["text/html"]
    assert "% of the time" in page
    assert "&lt;b&gt;" in page
    assert "<b><b>" not in page


def test_drift_figures_show_weights_bands_and_alarms():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((4_000, 2)) + 5 * (rng.random(4_000) < np.linspace(-1, 1, 4_000))[:, None]
    model = regimes.DriftModel(2, reference=1_000).fit(values)
    traces = model.plot(values).data
    line, band = (next(t for t in traces if t.name == "source 1" and t.fill == fill) for fill in (None, "toself"))
    np.testing.assert_allclose(line.y[:-1], model.weights_at(line.x[:-1].astype(int))[:, 1], atol=1e-6)
    assert np.nanmax(band.y) >= np.nanmax(line.y)
    assert list(next(t for t in traces if t.name == "alarm").x) == [alarm.certain for alarm in model.alarms_]
    assert len(model.plot(kind="sources").data) == 2
    assert "steadiest ratio" in model.plot(kind="ratios").layout.annotations[0].text
    assert "alarm" in model._repr_html_()
