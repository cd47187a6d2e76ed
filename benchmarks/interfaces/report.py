"""The report and the workbench's slider against the fit, and the report's size.

python -m benchmarks.interfaces.report        (the browser's part needs Playwright and chromium)
"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import regimes
from benchmarks.interfaces.browser import drawn, visit
from benchmarks.timing import best_seconds, equal_threads, processor_clock, show

# Seconds from letting go of the slider to the first frame in which the timeline is drawn again, cards and all.
_TIMED = """async (count) => {
  const started = performance.now();
  const slider = document.querySelector("#slider input");
  slider.value = count;
  for (const event of ["input", "change"]) slider.dispatchEvent(new Event(event, { bubbles: true }));
  const watched = { attributeFilter: ["data-drawn"], subtree: true };
  await new Promise((changed) => new MutationObserver(changed).observe(document.querySelector("#timeline"), watched));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return (performance.now() - started) / 1000;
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
    """The processor seconds of a fit on one thread, after showing the report's against them."""
    model = regimes.RegimeFinder()
    fit = _seconds(lambda: model.fit(recording))
    report = _seconds(lambda: model.write_report(recording, folder / "report.html"))
    show("fit, s", fit)
    show("report, s", report)
    show("report / fit", report / fit, at_most=1)
    return fit


def in_browser(recording: regimes.Recording, folder: Path, fit: float) -> None:
    recording.to_table().write_parquet(folder / "recording.parquet")
    with visit(folder / "recording.parquet") as page:
        drawn(page, "timeline")
        seconds = []
        for count in _other_counts(*page.eval_on_selector("#slider input", "input => [+input.value, +input.max]")):
            time.sleep(1)  # Let the last move's work end.
            seconds.append(page.evaluate(_TIMED, count))
    show("from the slider to the whole page, s", float(np.median(seconds)))
    show("slider to the whole page / fit", float(np.median(seconds)) / fit, at_most=1 / 3)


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
