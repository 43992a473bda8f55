"""Quantities, boosting and tables in time over HTTP."""

import re

import pandas as pd
import pytest

from tests.recommender.running import SALES
from tests.recommender.service.serving import LONG, SHORT, detail

CONTENT = SALES.read_bytes()


def test_a_search_for_a_quantity_in_time(server):
    url = server.search(SHORT, CONTENT, order_by="date")
    job = server.ended(url)
    result, schema = job["result"], server.get(f"{url}/sequence").json()["schema"]
    assert (job["scoring"], result["task"], result["model"]) == ("r2", "regression", "ridge")
    assert (schema["task"], schema["order_by"], schema["clocks"]) == ("regression", "date", ["date"])
    assert "Ridge()" in server.get(f"{url}/script").text


def test_the_progress_gives_r_squared_as_a_plain_number(server):
    url = server.search(LONG, CONTENT)
    server.measuring(url)
    job = server.request("DELETE", url).json()
    best, default, *_ = re.findall(r"<dd[^>]*>(.*?)</dd>", server.get(f"{url}/progress").text)
    scores = [job["progress"]["score"], job["progress"]["baseline_score"]]
    assert [float(each.replace("−", "-")) for each in (best, default)] == pytest.approx(scores, abs=0.005)


def test_the_task_is_settled_before_the_table_is_read(server):
    numbered = pd.read_csv(SALES).assign(revenue=lambda frame: frame.index % 40).to_csv(index=False).encode()
    guessed = server.upload(numbered).json()
    assert guessed["task"] == "regression"
    assert any("`task=classification`" in notice for notice in guessed["notices"])
    for fields in ({"model": "logistic"}, {"scoring": "accuracy"}, {"task": "classification"}):
        assert server.upload(numbered, **fields).json()["classes"] == 40
    profile = server.upload(numbered, path="/v1/profiles", task="classification").json()
    assert profile["task"] == "classification"


def test_fields_that_disagree_are_refused(server):
    assert "`order_by` and `group`" in detail(server.upload(CONTENT, order_by="date", group="weather"), 422)
    assert "accuracy is a metric for" in detail(
        server.upload(CONTENT, model="ridge", scoring="accuracy"), 422
    )
