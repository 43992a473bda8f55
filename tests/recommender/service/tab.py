"""A browser's tab on the page, used as a person would: by labels, buttons' names and visible text."""

import time

from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
)
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.recommender.service.serving import CSV, PATIENCE

# The page was redrawn between finding an element and using it.
_MOVED = (StaleElementReferenceException, ElementNotInteractableException, ElementClickInterceptedException)
_VISIBLE = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
_NAMED = f"""
const nameOf = (each) => each.ariaLabel ?? (each.labels?.[0] ?? each).innerText;
const named = (test) => {_VISIBLE}.find((each) => !each.disabled && test(nameOf(each).trim()));
return named((name) => name === arguments[1]) ?? named((name) => name.startsWith(arguments[1]));
"""


class Tab:
    def __init__(self, browser, proxy, folder, downloads):
        self.browser, self.proxy, self._folder, self._downloads = browser, proxy, folder, downloads

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def until(self, condition):
        """Its first true value. A failure shows what the page said instead."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and not self.proxy.faults:
            try:
                if value := condition():
                    return value
            except _MOVED:
                pass
            time.sleep(0.05)
        said = self.text("[role=alert], [role=status], .report")
        raise AssertionError(f"It never happened. {self.proxy.faults}\n{said[:1000]}")

    def open(self, link=""):
        self.browser.get(self.proxy.url + link)

    def visible(self, selector):
        return self.run(f"return {_VISIBLE}", selector)

    def texts(self, selector):
        return self.run(f"return {_VISIBLE}.map((each) => each.innerText)", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def sees(self, words, selector="main"):
        return self.until(lambda: words in (text := self.text(selector)) and text)

    def answered(self):
        """The report, once it is for the latest question."""
        return self.until(lambda: self.text("#answer[aria-busy=false] .report"))

    def control(self, name, selector="select, input"):
        return self.until(lambda: self.run(_NAMED, selector, name))

    def button(self, name):
        return self.control(name, "button, summary, a")

    def click(self, name):
        self.until(lambda: self.button(name).click() or True)

    def pick(self, name, value):
        Select(self.control(name)).select_by_value(value)

    def value(self, name):
        return self.control(name).get_property("value")

    def offered(self, name):
        return self.run(
            "return [...arguments[0].options].map((each) => each.textContent)", self.control(name)
        )

    def fill(self, name, text):
        """Type over what is there."""
        field = self.control(name)
        self.run("arguments[0].select()", field)
        field.send_keys(text)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def focus_is_on(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def give(self, content=CSV, name="table.csv"):
        (self._folder / name).write_bytes(content)
        self.browser.find_element(By.ID, "file").send_keys(str(self._folder / name))

    def choose(self, content=CSV, name="table.csv"):
        """Give a file, and wait for its answer."""
        entry = self.run("return history.state")
        self.give(content, name)
        self.until(lambda: self.run("return history.state") != entry)
        return self.answered()

    def drop(self, *files):
        """`files` are pairs of a name and a text."""
        self.run(
            """const dataTransfer = new DataTransfer();
            for (const [name, text] of arguments[0]) dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));""",
            files,
        )

    def search(self):
        """Start one, and return its path on the service."""
        self.answered()
        started = len(self.proxy.searches)
        self.fill("Seconds to search", "600")
        self.until(lambda: self.visible("#start[aria-disabled=false]"))[0].click()
        path = self.until(lambda: self.proxy.searches[started:])[0]
        self.until(lambda: self.browser.current_url.endswith(path[-32:]))
        assert self.proxy.service.get(path).json()["seconds"] == 600
        return path

    def steps(self):
        """Those of the suggestion or result on show, as pairs of a column and a method."""
        read = "JSON.parse(each.dataset.columns).map((column) => [column, each.dataset.method])"
        return {
            tuple(each) for each in self.run(f"return {_VISIBLE}.flatMap((each) => {read})", "[data-method]")
        }

    def downloaded(self, button, name):
        file = self._downloads / name
        file.unlink(missing_ok=True)
        self.click(button)
        self.until(lambda: file.exists() and file.stat().st_size and not any(self._downloads.glob("*.part")))
        return file.read_text(encoding="utf-8")

    def fits_the_screen(self):
        return self.run("return document.documentElement.scrollWidth <= innerWidth")
