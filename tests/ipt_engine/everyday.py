"""A table with a column for each readable method, and a sequence that puts each method where it belongs."""

from functools import cache

import numpy as np
import pandas as pd

from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, make_table
from tests.ipt_engine.awkward import WORDS

STEPS = {
    "sentinel": "years",
    "spike_flag": "balance",
    "signed_log": "profit",
    "monotone_bins": "profit",
    "codes": "zip",
    "add_codes": "zip",
    "add_frequency": "zip",
    "add_target": "zip",
    "one_hot": "job",
    "weight_of_evidence": "job",
    "add_text_ngrams": "job",
    "add_text_components": "job",
    "text_ngrams": "remark",
    "text_components": "remark",
    "text_length": "remark",
    "tags": "extras",
    "ordered_words": "grade",
    "number_in_text": "size",
    "time_of_day": "slot",
}
DERIVED = {
    **dict.fromkeys(("sum", "difference", "product", "ratio", "rank_product"), ("profit", "balance")),
    **dict.fromkeys(("rotation", "places"), ("north", "east")),
    "days_between": ("closed", "opened"),
    "pair": ("grade", "slot"),
    "against_group": ("profit", "grade"),
}


@cache
def accounts(rows=240):
    random = np.random.default_rng(0)

    def phrases(count, between):
        return [between.join(random.choice(WORDS, count, replace=False)) for _ in range(rows)]

    opened = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D")
    X = pd.DataFrame(
        {
            "years": np.where(random.random(rows) < 0.1, -999, random.integers(40, size=rows)),
            "balance": np.where(random.random(rows) < 0.4, 0, random.gamma(4, 50, rows)).round(2),
            "profit": random.standard_t(3, rows).round(3),
            "zip": random.choice([10115, 20095, 50667, 80331, 99084], rows),
            "job": phrases(2, " "),
            "remark": phrases(6, " "),
            "extras": phrases(2, ", "),
            "grade": random.choice(["low", "medium", "high"], rows),
            "size": [f"flat of {count} rooms" for count in random.integers(1, 8, rows)],
            "slot": random.choice(["00:30", "06:00", "12:00", "14:30", "18:00", "23:30"], rows),
            "north": random.uniform(48, 54, rows).round(3),
            "east": random.uniform(6, 15, rows).round(3),
            "opened": opened,
            "closed": opened + pd.to_timedelta(random.integers(300, size=rows), "D"),
        }
    )
    return X.mask(random.random(X.shape) < 0.03), X["profit"].to_numpy() + random.normal(size=rows) * 2


@cache
def question_for(model, task):
    X, amount = accounts()
    y = amount if task == "regression" else amount > 0
    kinds = {"remark": "text", "job": "categorical", "extras": "categorical", "size": "categorical"}
    return pose(make_table(X, y, ReadOptions(kinds=kinds)), model=model, task=task), y


def with_methods(schema, names):
    sequence = Sequence(schema)
    for name in names:
        if name in DERIVED:
            sequence = sequence.with_derived(Derived.of(name, *DERIVED[name]))
        else:
            sequence = sequence.with_steps({STEPS[name]: [*sequence.steps(STEPS[name]), Step.of(name)]})
    return sequence
