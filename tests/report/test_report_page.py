"""The report in a real browser."""

import numpy as np
import polars as pl
import pytest
from browsing import IMAGE, SCRIPT, chromium, drag, watched_page
from playwright.sync_api import expect

import regimes
from regimes.cli.main import run


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_the_demos_report_works_offline(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("regimes.presentation.recording_files._PAGE_VALUES", 60_000)
    arguments = ["demo", "--out", str(tmp_path)]
    monkeypatch.setattr("sys.argv", ["regimes", *arguments])
    assert run(arguments) == 0
    written, made = regimes.read(tmp_path / "demo.csv"), regimes.simulate.example().recording
    assert (written.channels, written.rate) == (made.channels, made.rate)
    np.testing.assert_array_equal(written.values, made.values)

    with watched_page(browser, (tmp_path / "report.html").as_uri()) as page:
        page.wait_for_selector("body[data-ready]")
        n_regimes = pl.read_csv(tmp_path / "episodes.csv")["regime"].n_unique()
        expect(page.locator("h1")).to_contain_text(f"{n_regimes} regimes with")
        headings = page.locator("h2").all_inner_texts()
        assert headings[0] == "Timeline"
        assert headings[-4:] == ["Episodes", "Defining channels", "What was set aside", "To repeat this"]
        expect(page.locator("#command")).to_have_text(f"regimes demo --out {tmp_path}")
        assert page.locator(".figure").count() == page.locator(".figure:has(.trace, .hm)").count() == 7

        timeline = page.locator(".figure").first
        page.locator("[data-regime='1']").click()
        opacities = "figure => figure.data.filter(trace => trace.type == 'bar').map(trace => trace.opacity)"
        assert [opacity == 1 for opacity in timeline.evaluate(opacities)] == [id == 1 for id in range(n_regimes)]

        lit = "figure => [...new Set(figure.data.filter(trace => trace.opacity == 1).map(trace => trace.meta.regime))]"
        assert [figure.evaluate(lit) for figure in page.locator(".figure").all()[:6]] == [[1]] * 6

        whole = timeline.evaluate("figure => figure.layout.xaxis.range")
        drag(page, timeline, (0.3, 0.2), (0.5, 0.2))
        page.wait_for_function(
            "start => document.querySelector('.figure').layout.xaxis.range[0] != start", arg=whole[0]
        )
        lanes, ribbon = timeline.evaluate("figure => [figure._fullLayout.xaxis.range, figure._fullLayout.xaxis2.range]")
        assert lanes == ribbon

        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function("document.querySelector('.figure')._fullLayout.width < 390")
        assert timeline.evaluate("figure => figure._fullLayout.xaxis._length") > 240
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert (
            max(
                page.locator(".main-svg, table").evaluate_all(
                    "parts => parts.map(p => p.getBoundingClientRect().width)"
                )
            )
            <= 700
        )


def test_names_stay_text(browser, tmp_path):
    truth = regimes.simulate.planted(3, 2, 8, regime_channels=(3, 3), one_off_share=0)
    names = [IMAGE, SCRIPT, "<b>%{x}$a$"]
    recording = regimes.Recording(truth.recording.values, names, name=SCRIPT, set_aside={IMAGE * 2: "text"})
    model = regimes.RegimeFinder(n_regimes=2).fit(recording).rename({0: SCRIPT, 1: IMAGE})
    model.write_report(recording, tmp_path / "report.html")
    with watched_page(browser, (tmp_path / "report.html").as_uri()) as page:
        page.wait_for_selector("body[data-ready]")
        timeline = page.locator(".figure").first
        assert timeline.locator(".ytick text").all_text_contents() == names
        assert timeline.locator(".legendtext").all_text_contents() == [SCRIPT, IMAGE]
        expect(page.locator(".card-of .title span:last-child")).to_have_text([SCRIPT, IMAGE])
        expect(page.locator("#set-aside")).to_contain_text(IMAGE * 2)
        timeline.evaluate("figure => Plotly.Fx.hover(figure, [{curveNumber: 3, pointNumber: 9}])")
        expect(timeline.locator(".hovertext")).to_contain_text(names[2])
        assert page.title() == SCRIPT
        assert page.locator("img").count() == 0


def test_the_drift_report_draws_its_figures(browser, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((4_000, 2)) + 5 * (rng.random(4_000) < np.linspace(-1, 1, 4_000))[:, None]
    pl.DataFrame(values, schema=[IMAGE, SCRIPT]).write_csv(tmp_path / "pump.csv")
    assert run(["drift", str(tmp_path / "pump.csv"), "--reference", "1000", "--out", str(tmp_path)]) == 0
    with watched_page(browser, (tmp_path / "report.html").as_uri()) as page:
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("header")).to_contain_text("against the reference")
        expect(page.locator("h1")).to_contain_text("alarm")
        assert page.locator(".figure:has(.trace)").count() == 3
        assert page.locator(".figure").first.locator(".ytick text").all_text_contents() == [IMAGE, SCRIPT]
        assert page.locator("img").count() == 0
