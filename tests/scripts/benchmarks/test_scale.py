import pytest

from ipt_engine.tables import Kind, make_table
from scripts.benchmarks.scale import USUAL, shapes
from scripts.benchmarks.tables import mixed


def test_only_classification_grows_its_classes():
    classes, quantity = (shapes(usual) for usual in USUAL)
    assert classes.keys() - quantity.keys() == {"10× classes"}
    assert classes["10× classes"] == USUAL[0]._replace(classes=40)


@pytest.mark.parametrize(("usual", "task"), list(zip(USUAL, ["classification", "regression"], strict=True)))
def test_the_product_reads_the_task_and_the_text_that_a_shape_names(usual, task):
    X, y = mixed(shapes(usual._replace(rows=300))["text of 200 words"])
    table = make_table(X, y)
    assert (table.target.task, table.schema.kinds["text"]) == (task, Kind.TEXT)
    assert set(X.text.str.split().str.len()) == {200}
