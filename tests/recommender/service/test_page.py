"""The page in real headless browsers, always behind a proxy that serves it under a path prefix."""

import json
import re
import shutil
from datetime import datetime

import pytest
from selenium.webdriver import ActionChains, Keys

from scripts.browsers import BROWSERS, NotInstalled, launch, set_viewport
from tests.promises.release import STORED, unpacked
from tests.recommender.running import SALES
from tests.recommender.service.proxy import PREFIX, proxying
from tests.recommender.service.serving import CSV, LONG, PATIENCE, SHORT, TOKEN, serving
from tests.recommender.service.tab import Tab
from tests.recommender.views.samples import HOSTILE, customers, hostile, wide

ALERT, STATUS, CHANGES = "[role=alert]", "#search-status", "#changes li > span"
OTHER = customers(150)[["calls", "noise", "income"]].add_prefix("other_").to_csv(index=False).encode()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, downloads):
    try:
        launched = launch(request.param, downloads)
    except NotInstalled as reason:
        pytest.skip(str(reason))
    with launched:
        yield launched


@pytest.fixture
def tab(browser, server, tmp_path, downloads):
    """A new tab. It must raise no error, break no content policy and ask for nothing outside the prefix."""
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    set_viewport(browser, 1200, 900)
    with proxying(server) as proxy:
        yield Tab(browser, proxy, tmp_path, downloads)
        for handle in set(browser.window_handles) - {first}:
            browser.switch_to.window(handle)
            browser.close()
        browser.switch_to.window(first)
    for path in reversed(proxy.searches):
        server.request("DELETE", path)
    assert proxy.faults == []


@pytest.fixture
def answered(tab):
    tab.open()
    tab.choose()
    return tab


@pytest.fixture(scope="module")
def ended(server):
    """The link of a search that came from elsewhere."""
    return f"#search={server.ended(server.search(SHORT, name='theirs.csv', target='plan'))['id']}"


def status(server, path):
    return server.get(path).json()["status"]


def stop(tab):
    tab.sees("In the lead", "#progress")
    tab.click("Stop")
    tab.sees("Stopped on request", STATUS)


def sequence(tab):
    return json.loads(tab.downloaded("Download sequence", "sequence.json"))


def clipboard(tab):
    area = tab.run("return document.body.appendChild(document.createElement('textarea'))")
    area.send_keys(Keys.CONTROL, "v")
    return tab.until(lambda: area.get_property("value"))


def test_behind_a_path_prefix_from_dropped_files_through_a_search_to_the_downloads(tab, server):
    tab.open()
    tab.drop(("a.csv", CSV.decode()), ("b.csv", OTHER.decode()))
    tab.sees("Only the first of the 2 files is used, a.csv.")
    assert "logistic regression" in tab.answered()
    assert ("age", "splines") in tab.steps()
    tab.pick("Model", "tree")
    assert "decision tree" in tab.answered()

    tab.proxy.evaluations = 3
    path = tab.search()
    tab.sees("The search is done.", STATUS)
    assert tab.browser.current_url.endswith(f"{PREFIX}/#search={path[-32:]}")
    expires = datetime.fromisoformat(server.get(path).json()["expires_at"]).astimezone()
    assert f"{expires:%Y, %H:%M}" in tab.text("#expiry")
    assert sequence(tab)["model"] == "tree"
    assert tab.downloaded("Download report", "report.html") == server.get(f"{path}/report").text
    tab.click("Copy the code")
    tab.button("Copied")
    assert (
        tab.downloaded("Download script", "preprocess.py")
        == clipboard(tab)
        == server.get(f"{path}/script").text
    )

    report = tab.answered()
    tab.browser.refresh()
    assert tab.until(lambda: tab.visible("#answer.steerable") and tab.answered()) == report
    assert tab.value("Model") == "tree"
    tab.click("Show the suggestions")
    assert tab.until(lambda: tab.visible("[data-suggestion]"))


def test_each_suggestion_offers_its_own_script(answered):
    tab, scripts = answered, set()
    offers = tab.visible("[data-suggestion]")
    for offer in offers:
        offer.click()
        tab.click("The code")
        scripts.add(script := tab.downloaded("Download", "preprocess.py"))
        exec(script, names := {"__name__": "preprocess"})
        assert names["build_pipeline"]().steps
    assert len(scripts) == len(offers) > 1


def test_a_quantity_is_offered_only_what_fits_and_choices_return_with_their_task(tab):
    tab.open()
    assert "ridge regression" in tab.choose(SALES.read_bytes())
    assert tab.offered("Metric") == ["R²", "mean squared error", "mean absolute error"]
    assert "logistic regression" not in tab.offered("Model")
    quantity = tab.value("Target")
    tab.pick("Metric", "neg_mean_absolute_error")
    tab.pick("Target", "weather")
    assert "logistic regression" in tab.answered()
    assert tab.offered("Metric") == ["accuracy", "balanced accuracy", "ROC AUC", "log loss"]
    assert "ridge regression" not in tab.offered("Model")
    tab.pick("Target", quantity)
    assert "mean absolute error" in tab.answered()


def test_the_column_table_steers_the_answer_and_the_search(answered):
    tab = answered
    assert "“Use: feature” under “Columns” restores a column" in tab.answered()
    tab.click("Columns")
    tab.pick("Use of age", "ignore")
    tab.answered()
    assert "age" not in dict(tab.steps())
    tab.click("Undo: age is ignored")
    tab.answered()
    assert ("age" in dict(tab.steps()), tab.value("Use of age")) == (True, "")

    tab.pick("Use of customer_id", "keep")
    assert "restores a column" not in tab.answered()
    tab.pick("Use of customer_id", "")
    tab.pick("Use of income", "order_by")
    tab.sees("income is the time order: models train on earlier rows", CHANGES)
    assert "time" in tab.answered()
    # Rows are split in one way, so a group takes the place of the order.
    tab.pick("Use of age", "group")
    tab.pick("Kind of calls", "categorical")
    tab.pick("Use of noise", "ignore")
    assert tab.value("Use of income") == ""
    tab.sees("rows that share its value are never split", CHANGES)
    tab.search()
    stop(tab)
    schema = sequence(tab)["schema"]
    assert schema["kinds"] == {"income": "numeric", "calls": "categorical", "plan": "categorical"}
    assert schema["group"] == "age"


def test_a_rejected_step_is_shown_kept_from_a_search_and_undone(answered):
    tab, before = answered, answered.steps()
    [reject] = tab.visible("""[data-method=splines][data-columns='["age"]'] button""")
    name = reject.accessible_name
    reject.click()
    tab.answered()
    assert tab.texts(CHANGES) == [name.removeprefix("Reject ").replace(" for age", " is rejected for age.")]
    assert ("age", "splines") in before - tab.steps()
    tab.search()
    stop(tab)
    assert "splines" not in [step["method"] for step in sequence(tab)["local"].get("age", [])]
    tab.click("Undo")
    tab.answered()
    assert (tab.steps(), tab.texts(CHANGES)) == (before, [])


def test_a_step_on_the_target_can_be_rejected_and_findings_are_shown(tab):
    tab.open()
    tab.choose(SALES.read_bytes())
    tab.visible("[data-method=log_target] button")[0].click()
    tab.answered()
    assert (tab.visible("[data-method=log_target]"), len(tab.texts(CHANGES))) == ([], 1)
    assert "6 spellings" in tab.choose((SALES.parent / "customers.csv").read_bytes(), "customers.csv")


def test_an_error_names_a_control_and_brings_it_into_view(tab):
    tab.open()
    tab.give(b"when,y\n" + b"01/02/2024,a\n03/04/2024,b\n05/04/2024,b\n" * 5)
    tab.sees("Say which with “Dates: day first” or “Dates: month first”.", ALERT)
    tab.pick("Dates", "true")
    tab.answered()
    assert tab.text(ALERT) == ""


def test_choices_outlast_a_reading_option_and_an_edited_file(answered):
    def choices():
        return [*map(tab.value, ("Target", "Model", "Metric")), *tab.texts(CHANGES)]

    tab = answered
    tab.click("Columns")
    tab.click("More options")
    wanted = {"Model": "tree", "Metric": "balanced_accuracy", "Use of noise": "ignore", "Use of age": "group"}
    for name, value in {"Target": "plan", **wanted}.items():
        tab.pick(name, value)
    report, before = tab.answered(), choices()
    assert before[:4] == ["plan", "tree", "balanced_accuracy", "noise is ignored."]

    tab.pick("Header", "false")
    tab.sees("This table has no “plan”, “noise” and “age”, so what you chose there is set aside.")
    tab.pick("Header", "")
    assert (tab.answered(), choices()) == (report, before)
    tab.fill("Separator", f";{Keys.TAB}")
    tab.sees("fewer than two columns", ALERT)
    tab.fill("Separator", Keys.BACKSPACE + Keys.TAB)
    assert (tab.until(lambda: not tab.text(ALERT) and tab.answered()), choices()) == (report, before)

    assert "300 rows" in tab.choose(customers(300).drop(columns="noise").to_csv(index=False).encode())
    assert choices() == [each for each in before if "noise" not in each]
    tab.sees("This table has no “noise”")


def test_the_chosen_suggestion_stays_or_its_loss_is_said(answered):
    def chosen():
        tab.answered()
        return [
            each.get_attribute("data-suggestion") for each in tab.visible("[data-suggestion]:has(:checked)")
        ]

    tab = answered
    readable = {each.get_attribute("data-suggestion") for each in tab.visible("[data-suggestion]")}
    tab.visible("[data-suggestion]")[-1].click()
    last = chosen()
    tab.pick("Metric", "roc_auc")
    assert chosen() == last

    tab.click("More options")
    tab.control("Add stacked steps").click()
    tab.answered()
    offers = tab.visible("[data-suggestion]")
    [each for each in offers if each.get_attribute("data-suggestion") not in readable][-1].click()
    tab.control("Add stacked steps").click()
    tab.sees("The suggestion that you chose is no longer offered, so the first is shown.")


def test_a_held_arrow_key_sends_few_requests_and_the_last_choice_is_answered(answered):
    tab, proxy = answered, answered.proxy
    proxy.open.clear()
    proxy.requests.clear()
    tab.control("Target").send_keys(Keys.UP)
    tab.until(lambda: "POST /v1/suggestions" in proxy.requests)
    tab.control("Target").send_keys((Keys.UP * 4 + Keys.DOWN * 4) * 8 + Keys.UP * 3)
    assert tab.value("Target") == "income"
    proxy.open.set()
    assert "Predicting income" in tab.answered()
    assert proxy.requests == ["POST /v1/columns", "POST /v1/suggestions"] * 2


def test_an_error_keeps_the_old_answer_and_offers_a_retry(answered):
    tab, report = answered, answered.answered()
    tab.pick("Task", "regression")
    tab.sees("'left' holds no numbers", ALERT)
    assert tab.answered() == report
    tab.sees("This is the earlier answer for table.csv")
    tab.proxy.down = True
    tab.pick("Task", "classification")
    tab.sees("cannot be reached", ALERT)
    tab.proxy.down = False
    tab.click("Retry")
    tab.until(lambda: not tab.text(f"{ALERT}, #caption") and tab.visible("#start[aria-disabled=false]"))


def test_the_answer_and_its_table_outlast_a_reload_and_a_visit_to_the_api(answered):
    tab = answered
    tab.pick("Model", "tree")
    tab.answered()
    tab.visible("[data-suggestion]")[-1].click()
    report = tab.answered()
    tab.browser.refresh()
    assert (tab.answered(), tab.value("Model")) == (report, "tree")
    tab.click("API")
    tab.until(lambda: tab.browser.current_url.endswith(f"{PREFIX}/openapi.json"))
    tab.browser.back()
    assert tab.answered() == report
    tab.pick("Model", "knn")
    assert "neighbours" in tab.answered()


def test_a_search_goes_on_and_stays_reachable_when_the_question_changes(answered, server):
    tab, path = answered, answered.search()
    tab.pick("Model", "tree")
    assert "decision tree" in tab.answered()
    tab.choose(OTHER, "other.csv")
    tab.sees("running", "#searches")

    tab.browser.back()
    tab.browser.back()
    tab.sees("Searching table.csv", STATUS)
    assert (tab.text("#file-name"), tab.value("Target"), tab.value("Model")) == (
        "table.csv",
        "left",
        "linear",
    )
    assert status(server, path) == "running"
    stop(tab)

    tab.choose(OTHER, "other.csv")
    tab.click("table.csv: left · linear model · accuracy")
    assert sequence(tab)["schema"]["target"] == tab.value("Target") == "left"
    assert tab.text("#file-name") == "table.csv"


def test_a_double_click_starts_one_search_and_the_earlier_result_stays(answered, server):
    tab, first = answered, answered.search()
    stop(tab)
    ActionChains(tab.browser).double_click(tab.button("Search again")).perform()
    tab.sees("Searching", STATUS)
    # The second click may also come after the search has started.
    tab.click("Search")
    tab.sees("In the lead", "#progress")
    assert [status(server, path) for path in tab.proxy.searches] == ["cancelled", "running"]

    tab.visible("#searches a")[1].click()
    assert tab.downloaded("Download script", "preprocess.py") == server.get(f"{first}/script").text
    tab.click("Stop")
    assert server.ended(tab.proxy.searches[1])["status"] == "cancelled"


def test_a_duplicate_of_the_tab_leaves_its_search_running(answered, server):
    tab, path = answered, answered.search()
    before = set(tab.browser.window_handles)
    # Like a duplicate, this starts with a copy of the tab's storage.
    tab.run("open(location.href)")
    tab.browser.switch_to.window(tab.until(lambda: set(tab.browser.window_handles) - before).pop())
    tab.sees("table.csv", "#file-name")
    tab.choose(OTHER, "other.csv")
    assert status(server, path) == "running"
    assert f"DELETE {path}" not in tab.proxy.requests


def test_a_link_and_the_form_agree_and_a_bad_link_is_explained(answered, ended):
    tab = answered
    tab.open(ended)
    tab.sees("This search of theirs.csv came by a link.")
    assert "Predicting plan" in tab.answered()
    assert "table.csv" not in tab.text("main")
    assert tab.visible("#target, .reject") == []
    tab.browser.back()
    tab.sees("Predicting left", ".report")

    tab.open(ended[:-5])
    tab.sees("may have been cut short", ALERT)
    assert "Predicting left" in tab.answered()
    tab.open(f"#search={'0' * 32}")
    tab.sees("There is no such search. It may have expired.", STATUS)
    assert tab.visible(".report") == []

    tab.browser.switch_to.new_window("tab")
    tab.open(ended[:-5])
    tab.sees("may have been cut short", ALERT)


def test_a_stop_outlasts_an_outage(tab, server):
    path = server.search(LONG)
    tab.proxy.searches.append(path)
    tab.open(f"#search={path[-32:]}")
    tab.sees("In the lead", "#progress")
    tab.proxy.down = True
    tab.click("Stop")
    tab.until(lambda: f"DELETE {path}" in tab.proxy.requests)
    tab.sees("cannot be reached", STATUS)
    tab.proxy.down = False
    tab.sees("Stopped on request", STATUS)


def test_a_search_outlasts_a_restart_with_a_token_which_also_opens_the_first_versions_store(tab, tmp_path):
    shutil.copytree(STORED / "state" / "uploads", tmp_path / "state" / "uploads")
    (tmp_path / "state" / "jobs.sqlite").write_bytes(unpacked("state/jobs.sqlite"))
    stored = json.loads((STORED / "jobs.json").read_text(encoding="utf-8"))
    with serving(tmp_path, "--workers", 1) as tab.proxy.service:
        tab.proxy.service.request("DELETE", stored["queued"]["url"])
        tab.open()
        tab.choose()
        tab.search()
        link = tab.browser.current_url
        tab.sees("In the lead", "#progress")
        tab.proxy.service.process.terminate()
        tab.sees("cannot be reached", STATUS)
        assert tab.proxy.service.process.wait(PATIENCE) == 0

    with serving(tmp_path, "--workers", 1, token=TOKEN) as tab.proxy.service:
        tab.fill("This service needs its token", f"  {TOKEN} {Keys.ENTER}")
        said = tab.sees("The service was shut down during this search", STATUS)
        assert ("Search again" in said, tab.browser.current_url) == (True, link)
        assert sequence(tab)["schema"]["target"] == "left"

        tab.run("sessionStorage.token = 'the-token-before-this-one'")
        tab.browser.refresh()
        tab.control("This service needs its token")
        assert tab.text(ALERT) == ""
        tab.fill("This service needs its token", TOKEN + Keys.ENTER)
        assert (tab.sees("shut down", STATUS), tab.browser.current_url) == (said, link)

        then = stored["done"]["reply"]
        tab.open(f"#search={then['id']}")
        tab.sees("The search is done.", STATUS)
        assert then["result"]["target"] in tab.answered()
        assert sequence(tab)["schema"] == then["result"]["sequence"]["schema"]


def test_by_keyboard_on_a_narrow_screen_with_a_token_and_hostile_names(tab, strict):
    def tab_to(selector):
        for _ in range(60):
            tab.press(Keys.TAB)
            if tab.focus_is_on(selector):
                return
        pytest.fail(f"The keyboard does not reach {selector}.")

    tab.proxy.service = strict
    set_viewport(tab.browser, 360, 700)
    tab.open()
    tab.until(lambda: tab.focus_is_on("#token"))
    tab.press("mistyped", Keys.ENTER)
    tab.sees("That token was refused.", ALERT)
    tab.fill("This service needs its token", TOKEN + Keys.ENTER)
    tab.until(lambda: tab.focus_is_on("#file"))

    tab.give(bytes(200_001))
    tab.sees("more than 200,000 bytes", ALERT)
    tab.give(wide(60).to_csv(index=False).encode())
    assert "--" not in tab.sees("more than 50 columns", ALERT)
    assert HOSTILE[1] in tab.choose(hostile().to_csv(index=False).encode(), "<img src=x>.csv")
    assert tab.offered("Target")[:-1] == HOSTILE
    tab_to("#columns summary")
    tab.press(Keys.ENTER)
    assert tab.texts("#columns th bdi")[:-1] == HOSTILE
    tab.pick(f"Kind of {HOSTILE[2]}", "categorical")
    tab.answered()
    tab_to(".reject")
    tab.press(Keys.ENTER)
    assert tab.focus_is_on("#changes button")
    assert HOSTILE[0] in tab.text(CHANGES)
    tab.answered()
    assert tab.fits_the_screen()

    tab_to("#seconds")
    tab.press("600", Keys.ENTER)
    tab.sees("In the lead", "#progress")
    assert tab.fits_the_screen()
    tab_to("#stop")
    tab.press(Keys.ENTER)
    tab.sees("Stopped on request", STATUS)
    assert list(sequence(tab)["schema"]["kinds"]) == HOSTILE
    tab.click("Show the suggestions")
    tab.sees("<img src=x>.csv", "#searches")
    assert tab.fits_the_screen()
    assert tab.run("return [window.owned, document.querySelector('main img, main script')]") == [None, None]


def test_five_thousand_columns_are_all_on_the_page_and_any_can_be_steered(tab):
    frame = wide(5000)
    tab.open()
    assert "5,000" in tab.choose(frame.to_csv(index=False).encode())
    assert set(
        re.findall(r"gene_\d+", tab.run("return document.querySelector('.panel').textContent"))
    ) == set(frame.columns[:-1])
    tab.click("Columns")
    assert len(tab.visible("#column-rows tr")) == 50
    tab.sees("4,951 more columns")
    tab.fill("Find a column", "gene_4999")
    # A second answer would take long and show nothing new.
    tab.proxy.down = True
    tab.pick("Use of gene_4999", "ignore")
    assert tab.texts(CHANGES) == ["gene_4999 is ignored."]
    assert tab.fits_the_screen()
