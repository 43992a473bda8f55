"""Encoding: turning categories, dates and text into numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from ipt_engine.methods.curves import Curve, Curves
from ipt_engine.methods.parameters import Integer
from ipt_engine.methods.registry import Stage, also_beside, method
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import many_values, may_be_levels
from ipt_engine.tables.kinds import CATEGORIES

# Rarer levels share one column. The output is sparse, so this bounds the model and not the table.
MAX_LEVELS = 5000


@method(
    "encoding",
    Stage.COLUMN,
    kinds=CATEGORIES,
    applies=many_values,
    scaled=True,
    parameters={"min_rows": Integer(1, 100, 1, log=True)},
)
def one_hot(min_rows: int) -> Estimator:
    """Give each level a 0/1 column, pooling the levels that have too few rows."""
    return OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        min_frequency=min_rows if min_rows > 1 else None,
        max_categories=MAX_LEVELS,
    )


@method("encoding", Stage.COLUMN, kinds=CATEGORIES)
def ordinal() -> Estimator:
    """Number the levels in alphabetical order."""
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1)


def log_counts(x: Any) -> Curve:  # A gap is a level, and an unseen level counts as one row.
    counts = pd.Series(x).value_counts(dropna=False)
    return lambda x: np.log(counts.reindex(x, fill_value=1).to_numpy())


@method("encoding", Stage.COLUMN, kinds=CATEGORIES, applies=many_values)
def frequency() -> Estimator:
    """Replace each level by how common it is."""
    return Curves(log_counts)


@method("encoding", Stage.COLUMN, kinds=CATEGORIES | {Kind.TEXT}, applies=lambda facts: False, scaled=True)
def native_categories() -> Estimator:
    """Pass the levels to a booster as categories. It is that family's default."""
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)


def code_name(column: str, code: float | str) -> str:
    return f"{column} = {code if isinstance(code, str) else repr(float(code)).removesuffix('.0')}"


@method(
    "encoding",
    Stage.COLUMN,
    kinds=frozenset({Kind.NUMERIC}),
    applies=may_be_levels,
    scaled=True,
    monotone=True,
    shown=lambda: one_hot.build(1),
)
def codes() -> Estimator:
    """Take whole numbers for the codes of categories, with a 0/1 column for each."""
    return OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_LEVELS, feature_name_combiner=code_name
    )


also_beside(codes, frozenset({Kind.NUMERIC}), "Keep the number, and add a 0/1 column for each of its values.")
also_beside(
    frequency,
    CATEGORIES | {Kind.NUMERIC, Kind.TEXT},
    "Add how common each level or code is.",
    applies=may_be_levels,
)
