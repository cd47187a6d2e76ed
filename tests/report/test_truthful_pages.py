"""Pages and figures say what the data and the user said: times, digits, names and what was left out."""

import json
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import regimes
from regimes.cli.main import run
from regimes.presentation.figures import drift as drift_figures
from regimes.presentation.figures.gallery import KINDS, Gallery
from regimes.presentation.figures.series.channels import overlaid_channels, stacked_channels
from regimes.presentation.figures.series.envelope import Envelope
from regimes.presentation.figures.series.scatter import scatter
from regimes.presentation.figures.spec import as_figure, as_json
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.presentation.report import drift_report, finding_report
from regimes.results.drift import Alarm
from regimes.results.finding import Alternative, BriefEvent, Finding
from regimes.results.regime import Episode, Regime, Trait

LINK = "<a href=x>%{y}$"


def stamps(first, last, zone=None, every="10m"):
    return pl.datetime_range(datetime(*first), datetime(*last), every, time_zone=zone, eager=True).alias("time")


def halves(recording, name=None):
    half, traits = recording.n_rows // 2, tuple(Trait(channel, 1, name or "") for channel in recording.channels)
    spans = [Episode(0, half)], [Episode(half, recording.n_rows)]
    return Finding.of("auto", [Regime(id, traits, spans[id], name and f"{name}{id}") for id in (0, 1)], [recording])


def cells_of(page):
    return re.findall(r"<td[^>]*>([^<]*)</td>", page)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("zoned", [False, True])
def test_the_axis_agrees_with_the_file_after_each_change_of_the_clock(zoned, stream, tmp_path):
    time = stamps((2024, 3, 1), (2024, 11, 20), "Europe/Berlin")
    wall = time.dt.replace_time_zone(None)
    pl.DataFrame([wall]).with_columns(x=np.sin(np.arange(len(time)))).write_csv(tmp_path / "year.csv")
    recording = regimes.read(tmp_path / "year.csv", stream=stream, timezone="Europe/Berlin" if zoned else None)
    axis, rows = TimeAxis(recording), np.arange(recording.n_rows)
    wrong = np.abs(axis.at(rows) - recording.time_at(rows).dt.replace_time_zone(None).to_numpy())
    assert np.count_nonzero(wrong) <= 13  # the hour that came twice
    assert wrong.max() <= np.timedelta64(35, "m")
    assert (np.diff(axis.at(rows)) >= np.timedelta64(0)).all()
    for row in (100, 20_000, 37_000):
        assert axis.rows_within(axis.place(row), axis.place(row + 50)) == (row, row + 50)


def test_seconds_of_the_day_are_drawn_as_a_time_of_day():
    axis = TimeAxis(regimes.Recording(np.arange(600.0), time=50400 + np.arange(600.0)))
    assert axis.place(90).endswith("T14:01:30.000000")
    assert axis.rows_within(axis.place(90), axis.place(100)) == (90, 100)


def test_no_figure_lets_users_text_through():
    time = stamps((2024, 1, 1), (2024, 1, 5))
    values = np.random.default_rng(0).standard_normal((len(time), 2)) + 9 * (np.arange(len(time)) > 288)[:, None]
    recording = regimes.Recording(values, [LINK, LINK + "2"], time=time, units={LINK: LINK}, name=LINK)
    gallery, envelope = Gallery(halves(recording, LINK), [recording]), Envelope.of(recording, recording.channels)
    drift = regimes.DriftModel(2, reference=100).fit(recording).drift_
    drift = replace(drift, sources=tuple(replace(source, name=LINK) for source in drift.sources))
    specs = [gallery.draw(kind) for kind in KINDS if kind != "scores"]
    specs += [drift_figures.draw(kind, drift, recording) for kind in ("weights", "sources")]
    specs += [stacked_channels(recording, envelope), overlaid_channels(recording, envelope)]
    specs += [
        scatter(recording, *recording.channels, gallery.regimes),
        {"data": [{"text": np.array([LINK])}], "layout": {}},
    ]
    for spec in specs:
        for text in (as_json(spec), as_figure(spec).to_json()):
            text = str(json.loads(text))
            assert "&lt;a href=x&gt;&#37;{y}&#36;" in text
            assert "<a " not in text
            assert not re.search("&amp;|&lt;/?(b|span|extra)", text), "escaped twice, or our own markup escaped"


def test_each_regime_can_be_isolated_in_every_figure_of_regimes():
    recording = regimes.Recording(np.random.default_rng(0).random((577, 2)), time=stamps((2024, 1, 1), (2024, 1, 5)))
    for kind in set(KINDS) - {"scores"}:
        traces = Gallery(halves(recording), [recording]).draw(kind)["data"]
        assert {0, 1} <= {trace.get("meta", {}).get("regime") for trace in traces}, kind


def test_the_calendar_shows_each_hour_of_each_day():
    time = stamps((2024, 3, 28, 6), (2024, 4, 3), "Europe/Lisbon", "1h")
    at_work = np.flatnonzero(time.dt.hour().is_between(9, 16) & (time.dt.weekday() < 6)).reshape(-1, 8)
    recording = regimes.Recording(np.arange(len(time)), time=time)
    finding = Finding.of("auto", [Regime(0, (), [Episode(day[0], day[-1] + 1) for day in at_work])], [recording])
    image = Gallery(finding, [recording]).draw("calendar")["data"][0]
    hours, days = np.nonzero(np.array(image["meta"]["shades"])[image["z"]] == 0)
    assert (set(hours), set(days), image["z"].shape) == (set(range(9, 17)), {0, 1, 4, 5}, (24, 7))


def test_sources_keep_their_digits_and_alarms_lead():
    values = np.repeat([101_325.0, 101_337.0], 1500) + 0.1 * np.random.default_rng(0).standard_normal(3000)
    recording = regimes.Recording(values, ["p"], rate=1 / 200)
    drift = regimes.DriftModel(2, reference=500).fit(recording).drift_
    knots = drift.weights.rows[[3, 5, 9]].tolist()
    alarm = Alarm(*knots[:2], None, True, "p", knots[2], 3.21, "too high")
    sources = tuple(replace(source, name="REM Sleep") for source in drift.sources)
    page = drift_report(replace(drift, alarms=(alarm,), sources=sources), recording)
    assert {"101,325", "101,337"} <= set(cells_of(page))
    assert "<h1>1 alarm, now over</h1>" in page
    assert re.search(r"<b>p too high</b>, severity 3.2.*ended at [\dd ]*\d\d:\d\d:\d\d, after", page)
    assert "<span>REM Sleep</span>" in page


def test_the_report_of_apply_accounts_for_every_file_and_row(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = regimes.simulate.planted(3, 2, 8, regime_channels=(3, 3), one_off_share=0).recording.values
    regimes.RegimeFinder(n_regimes=2).fit(values).save("m.regimes")
    strange = np.vstack([values, 1000 + 50 * values[:1000]])
    for day, own in {"monday": values, "tuesday": strange, "friday": values[:, :1]}.items():
        (tmp_path / day).mkdir()
        pl.DataFrame(own, [f"x{k}" for k in range(own.shape[1])], orient="row").write_csv(f"{day}/data.csv")
    assert run(["apply", "m.regimes", "monday/data.csv", "tuesday/data.csv", "friday/data.csv", "--out", "out"]) == 1
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert re.search(r'id="left-out"><li>[^<]*friday/data.csv', page)
    assert "<th>unassigned</th>" in page
    cells = cells_of(page.partition("Share of each recording")[2])
    assert float(cells[cells.index("tuesday/data.csv") + 3].rstrip("%")) == pytest.approx(1e5 / len(strange), abs=2)


def test_events_and_other_readings_are_shown():
    recording = regimes.Recording(np.random.default_rng(0).random((600, 2)), ["a", LINK], rate=10)
    found, event = halves(recording), BriefEvent("frozen", 100, 150, 0, (LINK,), None, 0.5)
    finding = Finding.of("auto", found.regimes, [recording], events=[event])
    finding = replace(finding, alternatives=(Alternative(5, 40, 15, 0.8),))
    line, flag = (
        trace for trace in Gallery(finding, [recording]).draw("timeline")["data"] if trace.get("name") == "events"
    )
    assert (line["x"][:2].tolist(), int(flag["y"][0])) == ([10, 15], 1)
    page = finding_report(finding, [recording])
    assert "1 event: 1 frozen channel." in page
    assert {"frozen", "10 s", "5 s", "1.5 s", "--n-regimes 5"} <= set(cells_of(page))
