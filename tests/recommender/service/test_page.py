"""The page in a real headless Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.recommender.running import SALES
from tests.recommender.service.serving import CSV, LONG, PATIENCE, TOKEN
from tests.recommender.views.samples import HOSTILE, hostile, wide

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("There is no chromium on PATH. Install it to test the page.")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """It must raise no error, break no content policy and load nothing from elsewhere."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda sent: "http://127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []


def choose(page, content, name="table.csv"):
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(page, what):
    with page.expect_download() as download:
        button(page, f"Download {what}").click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_a_dropped_file_through_a_search_to_the_downloads(page, server):
    page.goto(server.url)
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }",
        CSV.decode(),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator("h2")).to_have_text("Suggested preprocessing to predict left")
    rows = page.locator(".panel:visible .row:not(.titles)")
    assert sorted(rows.locator("h4").all_inner_texts()) == ["age", "calls", "income", "noise", "plan"]
    assert rows.locator(".place svg").count() == 5

    page.get_by_label("Task").select_option("regression")
    expect(page.get_by_role("alert")).to_contain_text("'left' holds no numbers")
    expect(page.locator("h2")).to_have_count(0)
    page.get_by_label("Task").select_option("")
    page.get_by_label("Model").select_option("tree")
    expect(page.locator(".facts")).to_contain_text("decision tree")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_label("Seconds to search").fill("1")
    button(page, "Search").click()
    expect(page.locator("#search-status")).to_have_text("The search is done.")
    expect(page.locator("h2")).to_have_text("Best preprocessing found to predict left")
    name, sequence = downloaded(page, "sequence")
    assert (name, json.loads(sequence)["model"]) == ("sequence.json", "tree")
    assert "Best preprocessing found" in downloaded(page, "report")[1]
    button(page, "Copy the code").click()
    expect(button(page, "Copied")).to_be_visible()
    assert downloaded(page, "script") == ("preprocess.py", page.evaluate("navigator.clipboard.readText()"))

    page.reload()
    expect(page.locator("h2")).to_have_text("Best preprocessing found to predict left")


def test_findings_are_shown_and_stacked_steps_come_only_when_asked_for(page, server):
    page.goto(server.url)
    choose(page, (SALES.parent / "customers.csv").read_bytes())
    expect(page.locator(".headline")).to_contain_text("Predicting churned with logistic regression")
    expect(page.locator(".panel:visible .findings")).to_contain_text("6 spellings are read as 3 levels")
    stacked = page.get_by_text("hard to interpret", exact=True)
    expect(stacked).to_have_count(0)
    page.get_by_text("More options").click()
    page.get_by_label("Add stacked steps").check()
    expect(stacked.first).to_be_visible()


def test_a_quantity_in_time_is_offered_only_what_fits(page, server):
    def offered(name):
        return page.locator(f"#{name} option:enabled").all_inner_texts()

    page.goto(server.url)
    choose(page, SALES.read_bytes())
    expect(page.locator(".facts")).to_contain_text("ridge regression")
    assert offered("scoring") == ["R²", "mean squared error", "mean absolute error"]
    assert "logistic regression" not in offered("model")

    page.get_by_text("More options").click()
    page.get_by_label("Rows are in time by").select_option("date")
    page.get_by_label("Metric").select_option("neg_mean_absolute_error")
    expect(page.locator(".facts")).to_contain_text("mean absolute error")
    expect(page.locator(".facts")).to_contain_text("in time by date")

    page.get_by_role("combobox", name="Target").select_option("weather")
    expect(page.locator(".facts")).to_contain_text("3 classes")
    assert offered("scoring") == ["accuracy", "balanced accuracy", "ROC AUC", "log loss"]
    assert "ridge regression" not in offered("model")


def test_by_keyboard_on_a_narrow_screen_with_a_token_and_hostile_names(page, strict, tmp_path):
    def tab_to(selector, key="Tab"):
        for _ in range(20):
            page.keyboard.press(key)
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"The keyboard does not reach {selector}.")

    hostile().to_csv(tmp_path / "table.csv", index=False)
    # Playwright starts to catch file dialogs some time after it is asked to, so it is asked early.
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "table.csv"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(strict.url)
    tab_to("#token")
    page.keyboard.type("mistyped\n")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    page.locator("#token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#file")).to_be_focused()

    choose(page, bytes(200_001))
    expect(page.get_by_role("alert")).to_contain_text("more than 200,000 bytes")
    page.keyboard.press("Space")
    expect(page.locator("h2")).to_contain_text(HOSTILE[1])
    assert sorted(page.locator(".panel:visible h4").all_inner_texts()) == sorted(HOSTILE)
    assert page.locator("#target option").all_text_contents()[:-1] == HOSTILE
    assert fits_the_screen(page)

    tab_to(".choice input")
    page.keyboard.press("ArrowRight")
    assert [panel.is_visible() for panel in page.locator(".panel").all()][:2] == [False, True]
    tab_to("#seconds", "Shift+Tab")
    page.keyboard.type("600\n")
    expect(page.locator("#progress .verdict")).to_contain_text("In the lead")
    expect(page.locator("#progress .course")).to_contain_text("default")
    assert page.locator("#progress .lead").get_attribute("d").startswith("M")
    assert fits_the_screen(page)
    tab_to("#start")
    page.keyboard.press("Enter")
    expect(page.locator("#search-status")).to_have_text("Stopped. This is the best that it found.")
    assert list(json.loads(downloaded(page, "sequence")[1])["schema"]["kinds"]) == HOSTILE
    assert fits_the_screen(page)
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.owned") is None


def test_five_thousand_columns_are_all_on_the_page(page, server):
    frame = wide(5000)
    page.goto(server.url)
    choose(page, frame.to_csv(index=False).encode())
    expect(page.locator(".facts")).to_contain_text("5,000 features")
    names = page.locator(".panel:visible .columns bdi").all_text_contents()
    assert sorted(names) == sorted(frame.columns[:-1])
    assert page.locator(".panel:visible .row:not(.titles)").count() == 40
    assert fits_the_screen(page)


def test_the_chosen_columns_outlast_a_change_in_how_the_file_is_read(page, server):
    page.goto(server.url)
    choose(page, CSV)
    expect(page.locator("h2")).to_contain_text("left")
    page.get_by_text("More options").click()
    page.get_by_role("combobox", name="Target").select_option("plan")
    page.get_by_label("Ignore these").select_option("noise")
    page.get_by_label("Never split").select_option("calls")
    with page.expect_response("**/v1/profiles"):
        page.get_by_label("Dates").select_option("day first")
    expect(page.locator("#answer")).to_have_attribute("aria-busy", "false")
    expect(page.locator("h2")).to_contain_text("plan")
    assert sorted(page.locator(".panel:visible h4").all_inner_texts()) == ["age", "income", "left"]


def test_a_linked_search_is_left_running_and_a_stop_outlasts_an_outage(page, server):
    url = server.search(LONG)
    server.measuring(url)
    link = f"{server.url}#search={url.rpartition('/')[2]}"
    page.goto(link)
    expect(page.get_by_label("Seconds to search")).to_have_value(str(LONG["search_seconds"]))
    choose(page, CSV)
    expect(page.locator("h2")).to_contain_text("Suggested")
    assert server.get(url).json()["status"] == "running"

    page.goto(link)
    expect(page.locator("#search-status")).to_contain_text("Searching")
    page.context.set_offline(True)
    button(page, "Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(page.locator("#search-status")).to_contain_text("Stopped.")
    expect(page.get_by_role("alert")).to_have_count(0)
