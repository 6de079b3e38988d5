"""Remake the manual's pictures from the built-in sample: python docs/screenshots.py"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests import serving

IMAGES = Path(__file__).parent / "images"


def press(page: Page, name: str) -> None:
    """Click a button, and wait for the job that it starts."""
    page.get_by_role("button", name=name).first.click()
    page.get_by_role("button", name="Stop").first.wait_for()
    serving.idle(page)


def snap(page: Page, name: str) -> None:
    serving.settle(page)
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving.Server(Path(folder, "home")) as server,
        sync_playwright() as playwright,
    ):
        page = serving.visit(serving.launch(playwright), server.url, viewport={"width": 1360, "height": 880})
        press(page, "Train on the sample")
        snap(page, "train")
        for name in ("Data", "Recommend", "Inspect"):
            serving.go(page, name)
            snap(page, name.lower())
        for name, button in (("Compare", "Train these"), ("Search", "Compare indexes")):
            serving.go(page, name)
            serving.idle(page)
            press(page, button)
            snap(page, name.lower())


if __name__ == "__main__":
    main()
