"""Debian's Chromium under Playwright, and a workbench for it to visit."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180_000
"""Milliseconds. A first run compiles its kernels, perhaps on a busy machine."""
IMAGE, SCRIPT = "<img src=x onerror=alert(1)>", "</script>"

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    """A laptop's browser. Its tabs share a cache, which spares each most of its loading."""
    if not (path := shutil.which("chromium")):
        pytest.skip("There is no chromium on the PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        permissions = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(viewport={"width": 1366, "height": 768}, permissions=permissions)
        context.set_default_timeout(PATIENCE)
        yield context


@contextmanager
def watched_page(browser, home):
    """A new tab. It fails on a console error, an alert, or a request to anywhere but `home`."""
    troubles = []

    def answer(dialog):
        if dialog.type != "beforeunload":
            troubles.append(f"dialog {dialog.message}")
        dialog.accept()

    with browser.new_page() as page:
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("dialog", answer)
        page.on("request", lambda sent: sent.url.startswith((home, "blob:", "data:")) or troubles.append(sent.url))
        page.goto(home)
        yield page
    assert not troubles, troubles


@contextmanager
def running_workbench(*arguments, program=("-m", "regimes")):
    """The address of `regimes app`, which ends with the block."""
    command = [sys.executable, *program, "app", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def drawn(page, name):
    """A workbench figure, once it shows what was last asked of it."""
    page.wait_for_selector(f"#{name}:not(.loading):not(.empty) .figure[data-drawn]")
    return page.locator(f"#{name} .figure")


@contextmanager
def redrawn(page, name):
    """Wait, after the block, until the figure has been drawn again."""
    count = drawn(page, name).get_attribute("data-drawn")
    yield
    expect(page.locator(f"#{name} .figure")).not_to_have_attribute("data-drawn", count)
    drawn(page, name)


def open_tab(page, title):
    page.get_by_role("tab", name=title, exact=True).click()


def drag(page, figure, start, stop):
    """Across a figure's main plot, between two (x, y) shares of its size."""
    area = figure.locator(".nsewdrag[data-subplot='xy']")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, stop))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=3)
    page.mouse.up()
