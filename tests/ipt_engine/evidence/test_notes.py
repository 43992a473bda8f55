"""The findings that explain changes."""

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.changes import deriving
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
