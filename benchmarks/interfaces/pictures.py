"""Redraw the pictures in docs/images from the demo.

python -m benchmarks.interfaces.pictures        (needs Playwright, chromium and Pillow)
"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.interfaces.browser import chromium, drawn, visit, watched_page
from regimes.cli.commands.demo import demo

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def report() -> None:
    """From the top of the page to the foot of the timeline."""
    with TemporaryDirectory() as folder, chromium() as browser:
        demo(out=Path(folder))
        with watched_page(browser, Path(folder, "report.html").as_uri()) as page:
            page.wait_for_selector("body[data-ready]")
            body, timeline = (page.locator(part).first.bounding_box() for part in ("body", ".figure"))
            top = body | {"height": timeline["y"] + timeline["height"]}
            _save(page.screenshot(clip=top, full_page=True), "report.png")


def workbench() -> None:
    with visit() as page:
        page.get_by_role("button", name="Take the demo").click()
        drawn(page, "timeline")
        page.wait_for_selector("#progress", state="hidden")
        page.mouse.move(0, 0)
        _save(page.screenshot(animations="disabled"), "workbench.png")


def _save(png: bytes, name: str) -> None:
    """In 256 colours, which takes a third of the bytes."""
    picture = Image.open(BytesIO(png)).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    picture.save(IMAGES / name, optimize=True)
    print(f"{name}: {(IMAGES / name).stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    report()
    workbench()
