"""The report and the workbench's slider against the fit, and the report's size.

python -m benchmarks.interfaces.report        (the browser's part needs Playwright and chromium)
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from regimes.app.data import Data, Source
from regimes.app.runs import Run

import regimes
from benchmarks.interfaces.browser import drawn, visit
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show
from regimes.app import recipe
from regimes.app.methods import METHODS
from regimes.presentation import pages
from regimes.presentation.figures.finding.timeline import sketch, timeline
from regimes.presentation.figures.spec import as_json
from regimes.presentation.pages.content import regime_cards
from regimes.presentation.summary import headline

# Seconds from an action in the page to the first frame after the timeline is sketched, and after it is drawn in full.
_TIMED = """async (action) => {
  const started = performance.now();
  const until = async (attribute) => {
    const watched = { attributeFilter: [attribute], subtree: true };
    await new Promise((changed) => new MutationObserver(changed).observe(document.querySelector("#timeline"), watched));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - started) / 1000;
  };
  if (action === "fit") {
    document.querySelector("#find_form form").requestSubmit();
    return until("data-drawn");
  }
  const slider = document.querySelector("#slider input");
  slider.value = action;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  return Promise.all([until("data-sketch"), until("data-drawn")]);
}"""


def simulated(n_rows: int, n_channels: int) -> regimes.Recording:
    """Six regimes in up to 200 episodes, with date-time stamps at 100 Hz."""
    count = int(np.clip(n_rows // 400, 8, 200))
    lengths = (2 * n_rows // (3 * count), 4 * n_rows // (3 * count))
    truth = regimes.simulate.planted(
        n_channels, 6, count + count // 7 + 3, segment_rows=lengths, others_change=False, one_off_share=0.05
    )
    stamps = np.datetime64("2025-01-01", "us") + np.arange(n_rows) * np.timedelta64(10, "ms")
    return regimes.Recording(truth.recording.values[:n_rows], time=stamps)


def report_size(n_rows: int, n_channels: int, folder: Path) -> None:
    recording = simulated(n_rows, n_channels)
    regimes.RegimeFinder().fit(recording).write_report(recording, folder / "report.html")
    show(f"report of {n_rows:,} × {n_channels}, MB", (folder / "report.html").stat().st_size / 1e6, at_most=10)


def in_python(recording: regimes.Recording, folder: Path) -> float:
    """The processor seconds of a fit on one thread, after showing the report's and the slider's against them."""
    data = Data(Source(), recording, {})
    fit = _seconds(lambda: regimes.RegimeFinder().fit(recording))
    run = Run.of(data, METHODS["find"]["auto"], {})
    report = _seconds(lambda: run.model.write_report(recording, folder / "report.html"))

    def move(count: int) -> None:
        """What the server does for one move to a count that it has not seen."""
        run.cuts = {None: run.cuts[None]}
        sketch(recording, recording.channels, run.finding_at(count).regimes)
        run.recut(count)
        as_json(timeline(recording, data.envelope(recording.channels), run.finding.regimes))
        pages.render("cards.html", cards=regime_cards(run.finding))
        headline(run.finding), recipe.command(run), recipe.python(run)

    slider = median(_seconds(lambda count=count: move(count)) for count in _other_counts(*run.slider))
    show("fit, s", fit)
    show("report, s", report)
    show("report / fit", report / fit, at_most=1)
    show("slider on the server, s", slider)
    show("slider on the server / fit", slider / fit, at_most=0.1)
    return fit


def in_browser(recording: regimes.Recording, folder: Path, fit: float) -> None:
    recording.to_table().write_parquet(folder / "recording.parquet")
    with visit(folder / "recording.parquet") as page:
        drawn(page, "timeline")

        def seconds(action: str | int) -> Any:
            time.sleep(1)  # Let the last action's work end.
            return page.evaluate(_TIMED, action)

        fit_to_paint = min(seconds("fit") for _ in range(3))
        counts = _other_counts(*page.eval_on_selector("#slider input", "input => [+input.value, +input.max]"))
        sketched, settled = np.median([seconds(count) for count in counts], axis=0)
    show("in the browser, from the button to the painted result, s", fit_to_paint)
    show("in the browser, from the slider to its regimes on the timeline, s", sketched)
    show("in the browser, from the slider to the whole page (0.2 s is a wait), s", settled)
    show("slider to timeline / button to result", sketched / fit_to_paint, at_most=0.1)
    show("slider to timeline / fit alone", sketched / fit, at_most=0.1)
    show("slider to the whole page / fit alone", settled / fit, at_most=0.1)


def _seconds(job: Callable[[], object]) -> float:
    with equal_threads(1):
        return best_seconds(job, clock=processor_clock)


def _other_counts(count: int, most: int) -> list[int]:
    return [other for other in range(2, min(most, 10) + 1) if other != count]


def main() -> None:
    with TemporaryDirectory() as name:
        recording, folder = simulated(1_000_000, 6), Path(name)
        print("1,000,000 rows × 6 channels")
        in_browser(recording, folder, in_python(recording, folder))
        report_size(10_000_000, 6, folder)
        report_size(200_000, 119, folder)


if __name__ == "__main__":
    main()
