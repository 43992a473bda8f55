import numpy as np
import pytest

from ipt_engine.tables import make_table
from tests.ipt_engine.shops import sales

X, PRICE = sales(3000)
PRICE = (PRICE * 1000).round(2)
ROWS = np.arange(len(X))
COPIES = {
    "scaled": PRICE * 0.9137,
    "shifted": PRICE * 1.8 + 32,
    "rounded": (PRICE * 0.9137).round(),
    "in thousands": (PRICE / 1000).round(),
    "single precision": (PRICE * 0.9137).astype("float32"),
    "with gaps": np.where(ROWS % 3, PRICE * 0.9137, np.nan),
    "mostly gaps": np.where(ROWS % 5, np.nan, PRICE * 0.9137),
    "negated": -PRICE,
    "all three": np.where(ROWS % 3, (-PRICE / 7).round(-1), np.nan),
    "logarithm": np.log10(PRICE).round(3),
    "written": [f"${each * 1.1:,.0f}" for each in PRICE],
}


@pytest.mark.parametrize("copy", COPIES)
def test_the_target_in_other_units_is_left_out(copy):
    table = make_table(X.assign(copy=COPIES[copy]), PRICE)
    assert list(table.schema.kinds) == list(X)
    assert "just the target recoded: 'copy'" in table.notices[0]


def test_the_column_that_the_target_was_rounded_from_is_left_out():
    assert "exact" not in make_table(X.assign(exact=PRICE), PRICE.round(-3)).schema.kinds


def test_a_close_estimate_is_kept_and_only_a_near_perfect_one_is_named():
    noise = np.random.default_rng(1).normal(size=len(X))
    table = make_table(X.assign(close=PRICE * np.exp(0.2 * noise), exact=PRICE * np.exp(0.01 * noise)), PRICE)
    assert {"close", "exact"} <= table.schema.kinds.keys()
    assert ["almost perfectly on its own: 'exact'." in notice for notice in table.notices] == [True]
