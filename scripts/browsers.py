"""Headless browsers from PATH, for the page's tests and its screenshot. Nothing is downloaded."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver

# The names under which each browser and its driver may be installed.
BROWSERS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), "chromedriver"),
    "firefox": (("firefox", "firefox-esr"), "geckodriver"),
}


class NotInstalled(Exception):
    pass


def launch(name: str, downloads: Path) -> WebDriver:
    names, driver_name = BROWSERS[name]
    program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver_name)
    if not (program and driver):
        raise NotInstalled(f"This needs {name} and {driver_name} on PATH.")
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        start, service = webdriver.Firefox, webdriver.FirefoxService(driver)
    else:
        options = webdriver.ChromeOptions()
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            # Its sandbox refuses to run as root, as it does in a container.
            options.add_argument("--no-sandbox")
        # Nothing but the page under test is contacted.
        options.add_argument("--disable-background-networking")
        options.add_argument("--disable-component-update")
        options.add_argument("--disable-dev-shm-usage")
        options.add_argument("--hide-scrollbars")
        start, service = webdriver.Chrome, webdriver.ChromeService(driver)
    options.add_argument("--headless")
    options.binary_location, options.enable_bidi = program, True
    browser = start(options=options, service=service)
    if name == "chromium":
        # Given only as a preference, the folder would get no Python script until someone confirmed it.
        browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
        )
    return browser


def set_viewport(browser: WebDriver, width: int, height: int) -> None:
    """A window cannot be made as narrow as a phone, but its viewport can."""
    browser.browsing_context.set_viewport(
        context=browser.current_window_handle,
        viewport={"width": width, "height": height},
    )
