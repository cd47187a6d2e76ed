"""The tests' browser, for the benchmarks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from browsing import chromium, drag, drawn, open_tab, redrawn, running_workbench, watched_page

__all__ = ["chromium", "drag", "drawn", "open_tab", "redrawn", "visit", "watched_page"]


@contextmanager
def visit(*arguments: object) -> Iterator[Page]:
    """A laptop's page on a workbench of its own."""
    with chromium() as browser, running_workbench(*arguments) as home, watched_page(browser, home) as page:
        page.set_default_timeout(900_000)
        yield page
