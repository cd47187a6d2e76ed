"""The workbench in a real browser, as its users go through it."""

import shlex
from urllib.parse import urljoin

import numpy as np
import polars as pl
import pytest
from browsing import IMAGE, SCRIPT, chromium, drag, drawn, open_tab, redrawn, running_workbench, watched_page
from playwright.sync_api import expect

import regimes
from regimes.cli.main import run

CHANNELS = [IMAGE, SCRIPT, "HR"]
LINE = "figure => figure._fullData.findLast(trace => trace.name == 'HR' && trace.mode == 'lines')"
POINTS = f"figure => [...({LINE})(figure).x].map((x, i) => [x, ({LINE})(figure).customdata[i]])"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def home(browser):
    with running_workbench("--upload-limit", 2) as address:
        yield address


@pytest.fixture
def page(browser, home):
    with watched_page(browser, home) as page:
        page.wait_for_selector(".welcome")
        yield page


@pytest.fixture(scope="module")
def ride(tmp_path_factory):
    values = regimes.simulate.planted(3, 3, 12, regime_channels=(3, 3), one_off_share=0, seed=2).recording.values
    path = tmp_path_factory.mktemp("files") / "my ride.csv"
    pl.DataFrame(values.round(3), schema=CHANNELS).write_csv(path)
    return path


def upload(page, path):
    page.set_input_files(".controls [type=file]", path)


def download(page, title, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=title, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def cards(page):
    return page.locator("#find_cards .card-of")


def test_from_upload_to_download(page, ride, tmp_path, monkeypatch):
    upload(page, ride)
    assert drawn(page, "timeline").locator(".ytick text").all_text_contents() == CHANNELS
    expect(cards(page)).to_have_count(3)

    slider = page.get_by_label("Number of regimes")
    with redrawn(page, "timeline"):
        slider.dispatch_event("pointerdown")
        slider.evaluate("slider => slider.dispatchEvent((slider.value = 2, new Event('input', {bubbles: true})))")
        expect(page.locator("#timeline")).to_have_attribute("data-sketch", "2")
        slider.dispatch_event("pointerup")
    expect(page.locator("#timeline canvas")).to_be_hidden()
    expect(cards(page)).to_have_count(2)
    for id, name in enumerate([IMAGE, SCRIPT]):
        cards(page).nth(id).click()
        page.get_by_placeholder(f"A name for regime {id}").fill(name)
        page.get_by_role("button", name="Name it").click()
        expect(cards(page).nth(id)).to_contain_text(name)
    expect(page.locator("#timeline .legendtext")).to_have_text([IMAGE, SCRIPT])
    opacities = "figure => figure.data.filter(trace => trace.type == 'bar').map(trace => trace.opacity == 1)"
    assert drawn(page, "timeline").evaluate(opacities) == [False, True]
    for count in (3, 2):
        page.get_by_label("Number of regimes").fill(str(count))
        expect(cards(page)).to_have_count(count)
    expect(cards(page).first).to_contain_text(IMAGE)

    views = {"Channels": "map", "Distributions": "densities", "Excerpts": "excerpts", "Transitions": "durations"}
    for title, name in views.items():
        open_tab(page, title)
        expect(drawn(page, name)).to_contain_text(SCRIPT)
    open_tab(page, "Timeline")
    assert page.locator("img").count() == 0

    episodes = pl.read_csv(download(page, "episodes.csv", tmp_path))
    assert episodes["name"].unique(maintain_order=True).to_list() == [IMAGE, SCRIPT]
    model = regimes.load(download(page, "model.regimes", tmp_path))
    assert [regime.name for regime in model.regimes_] == [IMAGE, SCRIPT]
    assert "2 regimes with" in download(page, "report.html", tmp_path).read_text("utf-8")
    assert download(page, "PNG", tmp_path).read_bytes().startswith(b"\x89PNG")

    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for(state="attached")
    monkeypatch.chdir(ride.parent)
    for line in page.evaluate("navigator.clipboard.readText()").splitlines():
        assert run(shlex.split(line)[1:]) == 0
    assert pl.read_csv("out/episodes.csv").equals(episodes)


def test_zooming_brings_back_every_row_and_a_preparation_is_previewed_and_exported(page, ride, tmp_path):
    heart = pl.read_csv(ride)["HR"].to_numpy()
    upload(page, ride)
    drawn(page, "timeline")
    open_tab(page, "Data")
    assert len(drawn(page, "data_plot").evaluate(POINTS)) < len(heart)
    with redrawn(page, "data_plot"):
        drag(page, drawn(page, "data_plot"), (0.4, 0.2), (0.5, 0.2))
    rows, values = np.array(drawn(page, "data_plot").evaluate(POINTS)).T
    assert len(rows) == pytest.approx(len(heart) / 10, rel=0.1)
    np.testing.assert_allclose(values, heart[int(rows[0]) :][: len(rows)], atol=1e-5)
    with redrawn(page, "data_plot"):
        page.get_by_role("button", name="Show all").click()
    assert drawn(page, "data_plot").evaluate(POINTS)[0][0] == 0

    page.select_option("[name=plot]", "overlaid")
    expect(page.locator("#data_plot .legendtext")).to_have_text(CHANNELS)
    page.select_option("[name=plot]", "scatter")
    expect(page.locator("#data_plot")).to_contain_text(f"of {len(heart):,} rows")
    drag(page, drawn(page, "data_plot"), (0.4, 0.2), (0.5, 0.5))
    expect(page.locator("#data_plot .annotation")).to_contain_text("all ")
    open_tab(page, "Summary")
    expect(page.locator("#data_columns td:first-child")).to_have_text(CHANNELS)
    open_tab(page, "First rows")
    expect(page.locator("#data_rows th")).to_have_text(CHANNELS)

    open_tab(page, "Prepare")
    page.select_option("[name=step]", "replace")
    page.select_option("[name=column]", "HR")
    page.fill("[name=value]", "2")
    expect(page.locator("#preview")).to_contain_text(f"changes the {(heart > 2).sum():,} values")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#steps li span")).to_have_text(["Replace by missing where HR > 2"])
    expect(page.locator("#preview")).to_contain_text("Keep 3 channels")  # The form is a new one by now.
    page.select_option("[name=step]", "range")
    expect(page.locator("#preview")).to_contain_text("changes nothing")
    with redrawn(page, "preview"):
        drag(page, drawn(page, "preview"), (0.25, 0.2), (0.75, 0.2))
    page.get_by_role("button", name="Take the zoomed range").click()
    expect(page.locator("#preview")).to_contain_text("This drops")
    start, stop = (int(page.input_value(f"[name={end}]")) for end in ("start", "stop"))
    assert stop - start == pytest.approx(len(heart) / 2, rel=0.05)
    page.locator("#step_draft").evaluate("form => [form.requestSubmit(), setTimeout(() => form.requestSubmit(), 30)]")
    expect(page.locator("#steps li")).to_have_count(2)
    exported = regimes.read(download(page, "The recording as CSV", tmp_path))
    np.testing.assert_array_equal(exported.values[:, 2], np.where(heart > 2, np.nan, heart)[start:stop])
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#steps li")).to_have_count(1)
    expect(page.locator("[name=stop]")).to_have_value(str(stop))
    assert page.locator("img").count() == 0


def test_boundaries_other_methods_errors_and_the_history(page, ride, tmp_path):
    upload(page, ride)
    expect(cards(page)).to_have_count(3)
    open_tab(page, "Segment")
    drawn(page, "boundaries")
    form = page.locator("#segment_form")
    form.get_by_label("Method").select_option("scan")
    form.get_by_text("Per channel").click()
    form.locator("[name=own_channel]").select_option("HR")
    form.locator("[name=own_value]").fill("120")
    form.get_by_role("button", name="Segment").click()
    expect(page.locator("#segment_command")).to_contain_text("--method scan --per-channel HR:window=120")
    saved = download(page, "segments.csv", tmp_path)
    twin = regimes.Segmenter("scan", per_channel={"HR": {"window": 120}}).fit(regimes.read(ride))
    assert pl.read_csv(saved)["start"][1:].to_list() == twin.boundaries_.tolist()
    page.set_input_files("[data-upload=load_boundaries]", saved)
    expect(page.locator("#history :checked")).to_contain_text("3. Segment: load segments.csv")

    open_tab(page, "Regimes")
    form = page.locator("#find_form")
    form.get_by_label("Method").select_option("biclusts")
    delta = form.locator("[name=delta]:visible")
    delta.fill("small")
    form.get_by_role("button", name="Find regimes").click()
    expect(page.get_by_role("alert")).to_contain_text("Delta must be a number")
    expect(cards(page)).to_have_count(3)
    expect(delta).to_have_value("small")
    delta.fill("0.04")
    form.locator("[name=boundaries]:visible").check()
    form.get_by_role("button", name="Find regimes").click()
    expect(page.locator("#find_command")).to_contain_text("--method biclusts --delta 0.04 --boundaries boundaries-")
    expect(page.get_by_role("alert")).to_have_count(0)
    form.get_by_label("Method").select_option("bimax")
    form.get_by_role("button", name="Find regimes").click()
    expect(page.locator("#history :checked")).to_contain_text("5. Regimes: Bimax")

    page.get_by_role("button", name="Back").click()
    expect(delta).to_have_value("0.04")
    page.get_by_label("History").select_option("0")
    expect(form.get_by_label("Method")).to_have_value("auto")
    expect(cards(page)).to_have_count(3)
    cards(page).first.click()
    page.get_by_role("button", name="Merge with it").dblclick()
    expect(cards(page)).to_have_count(2)
    page.get_by_role("button", name="Back").click()
    expect(cards(page)).to_have_count(3)
    cards(page).first.click()
    page.get_by_placeholder("A name for regime 0").fill("rest")
    page.get_by_role("button", name="Name it").click()
    expect(page.locator("#history :checked")).to_have_text("7. Name regime 0 “rest” (from 1)")
    for tab in ("Segment", "Regimes"):
        open_tab(page, tab)
    page.reload()
    expect(cards(page).first).to_contain_text("rest")
    expect(cards(page)).to_have_count(3)
    expect(page.locator("#history option")).to_have_count(7)

    open_tab(page, "Drift")
    drawn(page, "weights")
    assert len(pl.read_csv(download(page, "weights.csv", tmp_path))) == len(pl.read_csv(ride))
    page.locator("#drift_cards .card-of").first.click()
    page.locator("#drift_form [name=n_sources]:visible").fill("2")
    page.get_by_role("button", name="Find drift").click()
    expect(page.locator("#drift_cards [aria-pressed=false]")).to_have_count(2)


def test_teaching_by_dragging_and_by_relabelling_an_episode(page, ride):
    upload(page, ride)
    expect(cards(page)).to_have_count(3)
    found = regimes.RegimeFinder().fit(regimes.read(ride))
    start, stop = np.array(found.regimes_[1].episodes[0]) / len(found.labels_)
    with redrawn(page, "timeline"):
        page.get_by_role("button", name="Teach by example").click()
    expect(page.locator("#teaching")).to_contain_text("Most worth marking")
    drag(page, drawn(page, "timeline"), (0.9 * start + 0.1 * stop, 0.2), (0.1 * start + 0.9 * stop, 0.2))
    page.get_by_label("Its regime").fill(IMAGE)
    page.get_by_role("button", name="Mark and refit").click()
    expect(page.locator("#teaching")).to_contain_text("changed regime")
    expect(cards(page).nth(1)).to_contain_text(IMAGE)
    expect(page.locator("#find_command")).to_contain_text("--examples examples-")

    expect(page.locator("#timeline .legend")).to_contain_text(IMAGE)
    ribbon = drawn(page, "timeline").locator(".nsewdrag[data-subplot='x2y2']")
    ribbon.click(position={"x": 8, "y": 10})
    expect(page.locator("#teaching")).to_contain_text("rows from row 0 is")
    page.get_by_label("Its regime").fill("start")
    page.get_by_role("button", name="Mark and refit").click()
    expect(cards(page).first).to_contain_text("start")
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#find_cards")).not_to_contain_text("start")
    assert page.locator("img").count() == 0


def test_several_files_are_a_study_to_which_a_saved_model_applies(page, ride, tmp_path):
    pl.read_csv(ride).reverse().write_csv(tmp_path / ride.name)
    regimes.RegimeFinder().fit(regimes.read(ride)).rename({1: "climb"}).save(tmp_path / "old.regimes")
    upload(page, [ride, tmp_path / ride.name])
    expect(page.locator("#find_head h2")).to_contain_text("in 2 recordings")
    page.locator("#find_head").get_by_label("Recording").select_option("2/my ride.csv")
    page.locator("[data-upload=apply_model]").first.set_input_files(tmp_path / "old.regimes")
    expect(cards(page).nth(1)).to_contain_text("climb")
    expect(page.locator("#find_command")).to_contain_text("regimes apply old.regimes '1/my ride.csv' '2/my ride.csv'")
    open_tab(page, "Time")
    expect(page.locator("#time_spent")).to_contain_text("2/my ride.csv")


def test_a_file_that_cannot_be_read_loses_nothing_and_can_be_read_again(page, ride, tmp_path):
    upload(page, ride)
    expect(cards(page)).to_have_count(3)
    (tmp_path / "large.csv").write_bytes(b"1\n" * 1_100_000)
    upload(page, tmp_path / "large.csv")
    expect(page.get_by_role("alert")).to_contain_text("over the upload limit of 2 MB")
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "two.npz", left=rng.random((300, 2)), right=rng.random((400, 3)))
    upload(page, tmp_path / "two.npz")
    expect(page.get_by_role("alert")).to_contain_text("two.npz")
    expect(page.locator("#data_head")).to_contain_text("my ride.csv")
    expect(page.locator("#reading_form")).to_contain_text("How to read my ride.csv")
    page.locator("#refused").get_by_label("Variables").fill("right")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#find_head")).to_contain_text("400 rows × 3 channels")

    open_tab(page, "Prepare")
    page.select_option("[name=step]", "range")
    page.fill("[name=stop]", "250")
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.locator("#steps li")).to_have_count(1)
    open_tab(page, "Data")
    expect(page.locator("#data_head")).to_contain_text("250 rows × 3 channels")
    page.locator("#reading_form").get_by_text("How to read two.npz").click()
    page.get_by_label("Variables").fill("left")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator("#data_head")).to_contain_text("250 rows × 2 channels")


def test_sessions_are_apart_and_a_page_names_no_path(page, browser, home, ride):
    expect(page.locator(".welcome")).to_contain_text("up to 2 MB")
    upload(page, ride)
    expect(cards(page)).to_have_count(3)
    key = page.evaluate("Shiny.shinyapp.$inputValues.upload")
    with watched_page(browser, home) as other:
        other.wait_for_selector(".welcome")
        for named in (key, str(ride), [{"name": ride.name, "datapath": str(ride)}]):
            other.evaluate("value => send('upload', value)", named)
            expect(other.get_by_role("alert")).to_contain_text("not uploaded")
            other.get_by_role("button", name="Dismiss").click()
            expect(other.get_by_role("alert")).to_have_count(0)
        expect(other.locator("#history option")).to_have_count(0)
    session = page.evaluate("sessionStorage.workspace")
    assert page.request.post(urljoin(home, f"upload/{session}?name=a.csv"), data=b"1" * 2_000_001).status == 413
    assert page.request.post(urljoin(home, "upload/none?name=a.csv"), data=b"1").status == 404


ENDLESS_DRIFT = """
import time
from regimes import DriftModel
from regimes.cli.main import main
from regimes.runtime.progress import report

def fit(self, X):
    while True:
        report("Going round", 0.25)
        time.sleep(0.01)

DriftModel.fit = fit
main()
"""
# On a slow machine, a file is read before the page has said that it left the Drift tab.
WITHHOLD_THE_TAB = """() => {
  const send = Shiny.shinyapp.sendInput.bind(Shiny.shinyapp);
  Shiny.shinyapp.sendInput = ({ tab, ...others }) => send(others);
}"""


def test_long_work_shows_its_progress_and_can_be_cancelled(browser, ride):
    with (
        running_workbench(ride, "--exclude", "HR", program=("-c", ENDLESS_DRIFT)) as home,
        watched_page(browser, home) as page,
    ):
        expect(page.locator("#find_command")).to_contain_text("ride.csv' --exclude HR")
        open_tab(page, "Drift")
        expect(page.locator("#progress")).to_contain_text("Finding drift: going round")
        expect(page.locator("progress")).to_have_attribute("value", "0.25")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#drift_head")).to_contain_text("Nothing yet")
        expect(page.locator("#progress")).to_be_hidden()
        page.evaluate(WITHHOLD_THE_TAB)
        page.get_by_role("button", name="Demo", exact=True).click()
        expect(page.locator("#history option")).to_have_count(2)
        expect(page.locator("#find_head h2")).to_be_visible()
        expect(page.locator("#find_head")).to_contain_text("demo.csv")
