"""Findings and readable steps, from the command line."""

import pandas as pd
import pytest

from recommender import Sequence, Step, read_table
from tests.recommender.running import ROOT, WINE, document, succeed

CUSTOMERS = ROOT / "examples" / "customers.csv"


@pytest.mark.parametrize(
    "command", ["suggest", "profile", "search --evaluations 2", "search --evaluations 2 --cold"]
)
def test_every_answer_has_the_findings(command):
    found = document(*command.split(), CUSTOMERS)["findings"]
    kinds = [(each["columns"], each["kind"]) for each in found]
    assert (["age"], "curve") in kinds
    assert (["plan"], "cleaning") in kinds
    printed = succeed(*command.split(), CUSTOMERS).stdout
    assert [printed.count(words) for words in ("Its effect bends", "6 spellings")] == [1, 1]


def test_a_searchs_step_keeps_the_finding_that_called_for_it():
    groups = document("search", CUSTOMERS, "--evaluations", 4)["groups"]
    steps = [step for group in groups if group["columns"] == ["age"] for step in group["steps"]]
    assert any(step["reason"].startswith("Its effect bends") for step in steps)


def test_a_target_that_cannot_be_predicted_gets_a_profile_without_findings():
    table = pd.read_csv(WINE).assign(cultivar="one").to_csv(index=False)
    profile = document("profile", "-", input=table)
    assert (len(profile["columns"]), profile["findings"]) == (14, [])


def test_a_table_that_cannot_be_split_still_gets_a_profile():
    table = pd.read_csv(WINE).assign(vat=1).to_csv(index=False)
    profile = document("profile", "-", "--target", "cultivar", "--group", "vat", input=table)
    assert profile["meta_features"]
    assert "There are no findings. All rows are in one group" in profile["notices"][-1]


def test_suggestions_are_readable_unless_asked_and_say_their_skill():
    usual, stacked = (
        document("suggest", CUSTOMERS, *more)["suggestions"] for more in ((), ["--no-readable"])
    )
    assert all(each["readable"] for each in usual)
    assert 0.2 < usual[0]["expected_skill"] < 1
    assert {each["expected_skill"] for each in stacked if not each["readable"]} == {None}


@pytest.mark.parametrize("options", [{}, {"readable": True}], ids=["unsaid", "once counted as readable"])
def test_a_resumed_search_keeps_stacked_steps_unless_told_not_to(options, tmp_path):
    saved = Sequence(read_table(WINE).schema).with_steps({None: [Step.of("discriminants")]})
    saved.save(tmp_path / "s.json", "knn", options)

    def tried(*more):
        result = document("search", WINE, "--resume", tmp_path / "s.json", "--evaluations", 2, *more)
        return [each["outline"] for each in result["history"]]

    assert "discriminants" in tried()
    assert "discriminants" not in tried("--readable")
