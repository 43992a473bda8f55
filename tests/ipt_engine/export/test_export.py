import ast
import importlib
import subprocess
import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.methods import NUMBERS, Method, Stage, all_methods, register, unregister
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import MODELS
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, make_table, read_table

ODD_NAME = 'a "b" \'c\' """ \\ č'


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.lognormal(size=90).round(3),
            ODD_NAME: random.normal(size=90).round(3),
            "colour": random.choice(["red", "green", "blue"], 90),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 40, 90), "D"),
            "note": random.choice(["quite good", "very bad", "not bad at all"], 90),
        }
    )
    y = np.where(X["size"] + X[ODD_NAME] > 2, "yes", "no")
    X.loc[::9, "size"] = np.nan
    return X, y, Sequence(make_table(X, y, ReadOptions(kinds={"note": "text"})).schema)


@pytest.fixture
def loaded(monkeypatch):
    def load(script):
        imported = [
            name
            for node in ast.walk(ast.parse(script))
            if isinstance(node, ast.Import | ast.ImportFrom)
            for name in [getattr(node, "module", None) or node.names[0].name]
        ]
        assert not [name for name in imported if name.startswith(("ipt_engine", "metadb", "recommender"))]
        module = ModuleType("exported")
        monkeypatch.setitem(sys.modules, "exported", module)
        exec(script, vars(module))
        return module

    return load


@pytest.fixture
def registered():
    yield lambda build: register(Method("mine", "non-linear", "Mine.", build, Stage.COLUMN, NUMBERS))
    unregister("mine")


def with_method(sequence, method):
    column = next((name for name, kind in sequence.schema.features if kind in method.kinds), None)
    return sequence.with_steps({column: [*sequence.steps(column), Step.of(method.name)]})


def test_all_methods_fit_in_one_script_without_a_clash_of_names(data, loaded):
    sequence = data[2]
    for method in all_methods():
        if method.name != "drop" and not method.takes and sequence.schema.task in method.tasks:
            sequence = with_method(sequence, method)
    built = loaded(export_script(sequence)).build_pipeline()
    assert [name for name, _ in built.steps] == [name for name, _ in sequence.to_pipeline("logistic").steps]


def test_the_script_predicts_exactly_what_the_pipeline_does(data, loaded):
    X, y, default = data
    sequence = default.with_steps(
        {
            "size": [Step.of("log"), Step.of("splines", pieces=3), Step.of("missing_indicator")],
            "colour": [Step.of("target")],
            "day": [Step.of("date_parts")],
            None: [Step.of(name) for name in ("iterative", "products", "tree_leaves", "smote", "pca")],
        }
    )
    exported = loaded(export_script(sequence)).build_pipeline().fit(X, y)
    expected = sequence.to_pipeline("logistic").fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(exported.predict_proba(X), expected)


@pytest.mark.parametrize("name", ["pruned-tree", "robustboost"])
def test_our_own_classifiers_are_embedded(data, loaded, name):
    X, y, sequence = data
    script = export_script(sequence, name)
    assert f"class {MODELS[name].given.name}(" in script
    expected = sequence.to_pipeline(name).fit(X, y).predict(X)
    np.testing.assert_array_equal(loaded(script).build_pipeline().fit(X, y).predict(X), expected)


def test_a_classifier_keeps_its_settings(data, loaded):
    inner = LogisticRegression(C=np.inf, class_weight={"no": 1, "yes": np.float64(2.5)})
    classifier = BaggingClassifier(inner, n_estimators=3)
    built = loaded(export_script(data[2], classifier)).build_pipeline()[-1]
    assert built.n_estimators == 3
    assert built.estimator.get_params() == inner.get_params()


def test_only_what_is_needed_is_embedded(data):
    script = export_script(data[2].with_steps({"size": [Step.of("log")]}), None)
    assert "class Logarithm(" in script
    assert script.count("def clean_names(") == 1
    for unneeded in ("class Ramps", "def ridge", "imblearn", ": Matrix", "LogisticRegression"):
        assert unneeded not in script


def test_the_script_reads_the_original_file_and_runs_alone(data, tmp_path):
    X, y, _ = data
    path = tmp_path / "table.csv"
    text = X[["size", "colour"]].assign(label=y).to_csv(sep=";", decimal=",", index=False)
    path.write_text(f"Měření\n\n{text}", encoding="utf-16")
    sequence = Sequence(read_table(path).schema).with_steps({"size": [Step.of("log")]})
    (tmp_path / "script.py").write_text(export_script(sequence, "tree"), encoding="utf-8")
    command = [sys.executable, "-I", "script.py", "table.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("Accuracy over 5 folds of 90 rows: 0."), done.stderr


@pytest.mark.parametrize("titles", ["", "Export\n\n", "Export\nby size and town\n\n\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_script_reads_new_rows_that_have_no_target_and_other_titles(loaded, tmp_path, titles, encoding):
    rows = [f"{n:05};{n % 7},5;{['Köln', 'Jena'][n % 2]}" for n in range(40)]
    lines = ["Export", "", "customer_id;size;town;label", *(f"{row};{n % 3}" for n, row in enumerate(rows))]
    schema = read_table("\n".join(lines).encode("cp1252"), options=ReadOptions(encoding="cp1252")).schema
    script, path = loaded(export_script(Sequence(schema))), tmp_path / "new.csv"
    path.write_text(f"{titles}customer_id;size;town\n{rows[2]}\n", encoding=encoding)
    assert script.read_rows(path).to_numpy().tolist() == [["00002", 2.5, "Köln"]]
    with pytest.raises(ValueError, match="lacks the target column 'label'"):
        script.read(path)


def test_the_script_names_new_rows_of_a_file_with_no_header(loaded, tmp_path):
    schema = read_table(b"a,1.5,7\nb,2.5,9\na,4,8\nb,3,3\n", "0").schema
    (tmp_path / "new.csv").write_text("0.5,6\n")
    rows = loaded(export_script(Sequence(schema))).read_rows(tmp_path / "new.csv")
    assert rows.to_dict("records") == [{"1": 0.5, "2": 6}]


def test_the_script_lists_the_packages_that_it_needs(data):
    assert "Needs: numpy pandas scikit-learn scipy\n" in export_script(data[2])
    assert "Needs: imbalanced-learn numpy" in export_script(data[2].with_steps({None: [Step.of("smote")]}))


def test_a_users_own_code_is_embedded(data, loaded, registered, tmp_path, monkeypatch):
    (tmp_path / "own_shift.py").write_text("SHIFT = 2\n")
    (tmp_path / "own_curve.py").write_text(
        "import numpy as np\n\ndef curve(X: np.ndarray, power: int = 3) -> np.ndarray:\n"
        "    from own_shift import SHIFT\n    return (X + SHIFT) ** power\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registered(lambda: FunctionTransformer(importlib.import_module("own_curve").curve))
    script = export_script(data[2].with_steps({"size": [Step.of("mine")]}))
    assert "own_shift" not in script
    assert loaded(script).curve(1) == 27


def test_a_method_that_cannot_be_exported_is_refused_by_name(data, registered):
    registered(lambda: FunctionTransformer(lambda X: X))
    with pytest.raises(InputError, match=r"The method mine cannot be exported.*lambda"):
        export_script(data[2].with_steps({"size": [Step.of("mine")]}))


def test_a_classifier_that_cannot_be_exported_is_refused_by_name(data):
    with pytest.raises(InputError, match="The model LogisticRegression cannot be exported"):
        export_script(data[2], LogisticRegression(random_state=np.random.RandomState(0)))
