"""Each step of a visit to the workbench, on a small, a long and a wide recording.

python -m benchmarks.interfaces.workbench [ROWSxCHANNELS ...]        (needs Playwright, chromium and psutil)
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import Page

from benchmarks.interfaces.browser import drag, drawn, open_tab, redrawn, visit
from benchmarks.interfaces.report import simulated

_VIEWS = {"Channels": "map", "Distributions": "densities", "Excerpts": "excerpts", "Transitions": "durations"}


def _clocks() -> np.ndarray:
    """The wall clock, and the processor time of the server and of the browser."""
    spent = np.array([time.perf_counter(), 0, 0])
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds = sum(process.cpu_times()[:2])
            spent[1:] += seconds * ("regimes" in process.cmdline()), seconds * ("chrom" in process.name())
    return spent


@contextmanager
def _step(title: str) -> Iterator[None]:
    before = _clocks()
    yield
    print(f"  {title:<34}" + "".join(f"{seconds:>9.2f}" for seconds in _clocks() - before), flush=True)


def tour(page: Page, file: Path) -> None:
    with _step("upload, read, fit and draw"), redrawn(page, "timeline"):
        page.set_input_files(".controls [type=file]", file)
        page.wait_for_selector(f"#find_head:has-text('{file.name}') h2", state="attached")
    slider = page.get_by_label("Number of regimes")
    if slider.count():
        with _step("slider, to the whole page"), redrawn(page, "timeline"):
            slider.fill("3" if slider.input_value() == "2" else "2")
    with _step("isolate a regime"):
        page.locator("#find_cards .card-of").first.click()
        page.wait_for_selector(".naming")
    page.locator("#find_cards .card-of").first.click()
    with _step("zoom to half"), redrawn(page, "timeline"):
        drag(page, drawn(page, "timeline"), (0.25, 0.02), (0.75, 0.02))
    for title, name in _VIEWS.items():
        with _step(title):
            open_tab(page, title)
            drawn(page, name)
    with _step("download the report"), page.expect_download():
        page.get_by_role("button", name="report.html").click()
    with _step("Data"):
        open_tab(page, "Data")
        page.wait_for_selector(f"#data_head:has-text('{file.name}')")  # Until then, the demo's plot may be there.
        drawn(page, "data_plot")
    with _step("scatter"), redrawn(page, "data_plot"):
        page.select_option("[name=plot]", "scatter")
    with _step("Prepare"):
        open_tab(page, "Prepare")
        drawn(page, "preview")
    with _step("preview of dropping outliers"), redrawn(page, "preview"):
        page.select_option("[name=step]", "outliers")
    with _step("Segment"):
        open_tab(page, "Segment")
        drawn(page, "boundaries")
    with _step("Drift"):
        open_tab(page, "Drift")
        drawn(page, "weights")


def main(*sizes: str) -> None:
    with TemporaryDirectory() as folder:
        for size in sizes or ("1000x6", "10000000x6", "20000x1000"):
            n_rows, n_channels = map(int, size.split("x"))
            simulated(n_rows, n_channels).to_table().write_parquet(file := Path(folder, "recording.parquet"))
            print(f"{f'{n_rows:,} × {n_channels:,}, seconds':<36}{'wall':>9}{'server':>9}{'browser':>9}")
            with visit() as page:
                page.get_by_role("button", name="Take the demo").click()  # It loads the compiled kernels.
                drawn(page, "timeline")
                tour(page, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
