"""One contract for every registered method, alone and in random sequences."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ipt_engine.methods import all_methods
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.target import Task
from tests.ipt_engine.awkward import TABLES, derivations, everywhere, places, table_named
from tests.ipt_engine.contract import (
    assert_fit_for_production,
    assert_gives_frames,
    assert_script_predicts_the_same,
    assert_search_sees_the_same,
    assert_survives_json,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
every_method = pytest.mark.parametrize("method", all_methods(), ids=lambda method: method.name)
SETTINGS = {
    "classes": {"task": Task.CLASSIFICATION},
    "quantity": {"task": Task.REGRESSION},
    "native quantity in time": {"task": Task.REGRESSION, "native": True, "in_time": True},
    "native classes in time": {"task": Task.CLASSIFICATION, "native": True, "in_time": True},
}


def for_each(briefly=False):
    """Each method in each setting that it serves, or `briefly` in the first and those that it is told of."""
    cases = []
    for method in all_methods():
        served = [name for name, setting in SETTINGS.items() if setting["task"] in method.tasks]
        if not method.circumstances:
            served = served[: 1 if briefly else len(method.tasks) + 1]
        cases += [pytest.param(method, SETTINGS[name], id=f"{method.name}, {name}") for name in served]
    return pytest.mark.parametrize(("method", "setting"), cases)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def cases(draw):
    """An awkward table, and up to five steps with any parameters in any places."""
    setting = draw(st.sampled_from(Task)), draw(st.booleans()), draw(st.booleans())
    table = table_named(draw(st.sampled_from(tuple(TABLES))), draw(st.integers(0, 3)), *setting)
    methods = [method for method in all_methods() if table.schema.task in method.tasks]
    sequence = Sequence(table.schema)
    derived = [each for m in methods if m.takes for each in derivations(Step.of(m.name), table.schema)]
    if derived:
        sequence = sequence.with_derived(*draw(st.lists(st.sampled_from(derived), max_size=2)))
    allowed = {method.name: places(method, sequence)[method.name == "drop" :] for method in methods}
    names = st.sampled_from([name for name, columns in allowed.items() if columns])
    for name in draw(st.lists(names, min_size=2, max_size=5)):
        spaces = Step.of(name).declaration.parameters
        step = Step.of(name, **{key: space.at(draw(st.floats(0, 1))) for key, space in spaces.items()})
        columns = draw(st.lists(st.sampled_from(allowed[name]), min_size=1, max_size=3, unique=True))
        sequence = sequence.with_steps({column: [*sequence.steps(column), step] for column in columns})
    return sequence, table


@for_each()
def test_a_method_keeps_the_contract(method, setting):
    table = table_named("mixed", **setting)
    sequence = everywhere(table.schema, method.name)
    assert not sequence.is_default
    assert_survives_json(sequence)
    assert_fit_for_production(sequence, table)
    assert_search_sees_the_same(sequence, table)


@for_each(briefly=True)
def test_a_method_is_exported_exactly(method, setting):
    table = table_named("mixed", **setting)
    assert_script_predicts_the_same(everywhere(table.schema, method.name), table)


@for_each(briefly=True)
def test_a_method_gives_a_dataframe_when_asked(method, setting):
    table = table_named("mixed", **setting)
    assert_gives_frames(everywhere(table.schema, method.name), table)


@for_each(briefly=True)
@pytest.mark.parametrize("name", ["extremes", "hollow"])
def test_a_method_copes_with_extreme_and_empty_columns(method, setting, name):
    table = table_named(name, **setting)
    assert_fit_for_production(everywhere(table.schema, method.name), table)


@every_method
def test_a_declaration_matches_what_it_builds(method):
    assert method.summary.endswith(".")
    built = Step.of(method.name).split_weight()[0].build()
    assert hasattr(built, "fit_resample") == method.changes_rows
    for space in method.parameters.values():
        assert space.at(space.position(space.default)) == space.default


@seeded(30)
@given(cases())
def test_a_random_sequence_keeps_the_contract(case):
    assert_survives_json(case[0])
    assert_fit_for_production(*case)
    assert_search_sees_the_same(*case)


@seeded(30)
@given(cases())
def test_a_random_sequence_is_exported_exactly(case):
    assert_script_predicts_the_same(*case, classifier="tree")


@pytest.mark.parametrize(
    ("name", "setting", "methods"),
    [
        *(("extremes", setting, ["places", "product"]) for setting in SETTINGS),
        ("extremes", "classes", ["ratio", "robust", "pca"]),
        ("extremes", "quantity", ["log", "splines", "products"]),
        ("mixed", "classes", ["power", "product", "row_normalisation"]),
        ("hollow", "native quantity in time", ["log_target"]),
        ("hollow", "native quantity in time", ["yeo_johnson_target", "target"]),
        ("hollow", "native classes in time", ["smote_categorical", "target"]),
    ],
    ids=str,
)
def test_steps_that_get_in_each_others_way_are_exported_exactly(name, setting, methods):
    table = table_named(name, **SETTINGS[setting])
    assert_script_predicts_the_same(everywhere(table.schema, *methods), table, classifier="tree")
