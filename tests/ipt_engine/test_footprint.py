import pytest

from ipt_engine.footprint import output_width
from tests.ipt_engine.awkward import everywhere, table_named


@pytest.mark.parametrize(
    "methods", ["", "splines", "target", "drop", "best_k", "discriminants", "missing_indicator leaf_shares"]
)
def test_the_estimated_width_is_the_real_one(methods):
    table = table_named("one_row_class")
    sequence = everywhere(table.schema, *methods.split())
    real = sequence.to_pipeline().fit_transform(table.raw, table.y).shape[1]
    assert output_width(sequence, table.typed().nunique(dropna=False).to_dict(), len(table.classes)) == real
