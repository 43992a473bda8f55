"""Retake docs/page.png. It needs the `test` extra and Chromium on PATH.

.venv/bin/python -m scripts.screenshot
"""

import shutil

from playwright.sync_api import sync_playwright

from scripts.benchmarks.service import ROOT, service

TABLE = ROOT / "examples" / "customers.csv"


def main() -> None:
    with service() as (_, port), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1080}, device_scale_factor=1.5)
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#file").set_input_files(TABLE)
        page.locator(".headline").wait_for()
        page.screenshot(path=ROOT / "docs" / "page.png")


if __name__ == "__main__":
    main()
