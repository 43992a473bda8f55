"""Findings and readable steps, from the command line."""

import re
import textwrap

import numpy as np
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


def test_the_readmes_first_command_fits_one_screen_and_shows_what_the_readme_says():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    file, *options = re.search(r"scripts/run suggest (.*?) *#", readme)[1].split()
    printed = succeed("suggest", ROOT / file, *options).stdout
    assert sum(len(textwrap.wrap(line, 100)) or 1 for line in printed.splitlines()) <= 24
    shown = re.search(r"```text\n(.*?)```", readme, re.S)[1]
    # The last digit of a gain may differ between machines.
    assert re.sub(r"[\d.]+", "0", shown).split() == re.sub(r"[\d.]+", "0", printed).split()
    kinds = {each["kind"] for each in document("suggest", ROOT / file, *options)["findings"]}
    assert {"sentinel", "curve", "informative-gaps", "skew", "cleaning"} <= kinds


def test_the_readmes_pipeline_is_the_one_in_the_exported_script(tmp_path):
    succeed("suggest", ROOT / "examples" / "loans.csv", "--script", tmp_path / "pipeline.py")
    shown = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)[1]
    assert shown.startswith("def build_pipeline")
    assert f"\n\n{shown}\n\n" in (tmp_path / "pipeline.py").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", ["linear", "knn"])
def test_the_worths_of_a_suggestions_parts_add_up_to_its_skill(model):
    best, *_, default = document("suggest", ROOT / "examples" / "loans.csv", "--model", model)["suggestions"]
    steps = [*best["global_steps"], *(step for group in best["groups"] for step in group["steps"])]
    parts = {step["worth"]["part"]: step["worth"]["share"] for step in steps}
    assert sum(parts.values()) == pytest.approx(best["expected_skill"], rel=0.002)
    assert min(parts.values()) > 0
    # A model of distances has its multipliers weighed in one trial, so they get no figures of their own.
    assert (len(parts) < len(steps)) == (model == "knn")
    low, high = best["skill_range"]
    assert low < best["expected_skill"] < high
    assert default["skill_range"] == [0, 0]


def test_a_code_for_unknown_is_the_reason_for_its_own_step_and_not_for_the_next():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 800)
    table = pd.DataFrame({"x": np.where(random.random(800) < 0.1, -999, x), "y": (x - 5) ** 2})
    (group,) = document("suggest", "-", input=table.to_csv(index=False))["suggestions"][0]["groups"]
    reasons = {step["method"]: step["reason"] for step in group["steps"]}
    assert "are −999" in reasons["sentinel"]
    assert reasons["splines"].startswith("Its effect bends")
