"""The evidence's second look, for a search."""

import numpy as np
import pandas as pd

from ipt_engine.evidence.changes import composed
from ipt_engine.evidence.diagnosis import diagnose
from ipt_engine.evidence.second_opinion import DEEPEST, second_opinion
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence


def faintly_bent(rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 12))).add_prefix("x")
    return X, X.sum(axis=1) + 0.045 * (X**2).sum(axis=1) + random.normal(size=rows)


def changed(sequence):
    return {name for name, _ in sequence}


def test_more_rows_show_what_is_too_faint_for_a_suggestion():
    question = pose(*faintly_bent(16_000), "ridge", readable=True)
    first = {name for each in diagnose(question, "r2").prescriptions for name in changed(each.sequence)}
    (second,), _ = second_opinion(question, DEEPEST)
    assert len(changed(second)) >= len(first) + 4


def test_leads_keep_to_the_users_constraints_and_offer_a_tree_fewer_columns():
    question = pose(*faintly_bent(300), "tree", readable=True, pin={"x3": []}, exclude=["supervised_bins"])
    _, leads = second_opinion(question, DEEPEST)
    made = [composed(Sequence(question.table.schema), move) for move in leads]
    assert all(question.constraints.impose(each) == each for each in made)
    assert max(sum(step.method == "drop" for _, step in each) for each in made) >= 10
