import pytest

from ipt_engine.models.families import FOREST, KNN, LINEAR
from ipt_engine.sequences.footprint import output_width, relative_cost
from tests.ipt_engine.awkward import everywhere, table_named


@pytest.mark.parametrize(
    "methods", ["", "splines", "target", "drop", "best_k", "discriminants", "missing_indicator leaf_shares"]
)
def test_the_estimated_width_is_the_real_one(methods):
    table = table_named("one_row_class")
    sequence = everywhere(table.schema, *methods.split())
    real = sequence.to_pipeline().fit_transform(table.raw, table.y).shape[1]
    assert output_width(sequence, table.typed().nunique(dropna=False).to_dict(), len(table.classes)) == real


def test_trees_weigh_more_beside_a_quick_classifier_and_on_a_long_table():
    schema = table_named("mixed").schema
    assert relative_cost(everywhere(schema), 20, 20, 5000, LINEAR) == 1
    trees = everywhere(schema, "leaf_shares")
    costs = [relative_cost(trees, 20, 20, *case) for case in ((500, FOREST), (500, KNN), (50_000, KNN))]
    assert 1 < costs[0] < costs[1] < costs[2]
