"""Retake docs/page.png. It needs the `test` extra, and Chromium and chromedriver on PATH.

.venv/bin/python -m scripts.screenshot
"""

from selenium.webdriver.common.by import By

from scripts.benchmarks.service import ROOT, service
from scripts.browsers import launch, set_viewport

TABLE = ROOT / "examples" / "loans.csv"


def main() -> None:
    with service() as (_, port), launch("chromium", ROOT) as browser:
        set_viewport(browser, 1200, 1120)
        browser.implicitly_wait(60)
        browser.get(f"http://127.0.0.1:{port}/")
        browser.find_element(By.ID, "file").send_keys(str(TABLE))
        browser.find_element(By.CSS_SELECTOR, "[aria-busy=false] .report")
        browser.save_screenshot(ROOT / "docs" / "page.png")


if __name__ == "__main__":
    main()
