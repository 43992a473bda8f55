"""The findings that explain changes."""

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.changes import deriving, on
from ipt_engine.evidence.diagnosis import findings
from ipt_engine.evidence.notes import FindingNotes
from ipt_engine.question import pose


def question(rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 2, (rows, 3)), columns=["a", "b", "noise"])
    return pose(X, X.a + X.b + random.normal(0, 0.1, rows))


def test_each_column_derived_from_one_pair_has_its_own_finding():
    notes = FindingNotes(question(300).table)
    for method in ("rank_product", "ratio", "product"):
        change = deriving("interaction", method, ("a", "b"))
        (reason,) = notes.reasons(change)
        assert reason.text.startswith(f"{change.column} tells more")


@pytest.mark.parametrize(("rows", "opening"), [(1000, "Adds"), (9000, "In a sample of 4,000 rows it adds")])
def test_a_column_is_called_uninformative_only_for_the_rows_that_were_weighed(rows, opening):
    (idle,) = (each for each in findings(question(rows)) if each.kind == "uninformative")
    assert idle.columns == ("noise",)
    assert idle.text.startswith(f"{opening} nothing measurable")


def test_a_flag_that_a_precedent_led_to_is_explained_by_the_gaps():
    X = pd.DataFrame({"a": np.tile([1.0, 2.0, 3.0, np.nan], 50)})
    notes = FindingNotes(pose(X, np.tile([0.5, 1.5, 2.5, 1.5], 50)).table)
    (reason,) = notes.reasons(on("precedent", "a", "missing_indicator"))
    assert reason.finding.startswith("Missing in 25% of the rows.")
    assert "linear" not in reason.finding


def test_a_recurring_text_is_explained_by_the_rows_that_share_it():
    titles = [f"the song of the year {number}" for number in (*range(60), *range(20))]
    table = pose(pd.DataFrame({"title": titles}), np.arange(80) / 7).table
    (reason,) = FindingNotes(table).reasons(on("recurring-text", "title", "add_target"))
    assert reason.finding.startswith("In 50% of the rows the same text is found in another row too.")
