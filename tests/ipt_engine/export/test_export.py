import importlib
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.methods import NUMBERS, Method, Stage, all_methods, register, unregister
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import MODELS
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, make_table
from tests.ipt_engine.shops import assert_tidy, loaded, sales, sequence_for
from tests.recommender.running import ROOT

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
def registered():
    yield lambda build: register(Method("mine", "non-linear", "Mine.", build, Stage.COLUMN, NUMBERS))
    unregister("mine")


def with_method(sequence, method):
    column = next((name for name, kind in sequence.schema.features if kind in method.kinds), None)
    return sequence.with_steps({column: [*sequence.steps(column), Step.of(method.name)]})


def test_all_methods_fit_in_one_script_without_a_clash_of_names(data):
    sequence = data[2]
    for method in all_methods():
        if method.name != "drop" and not method.takes and sequence.schema.task in method.tasks:
            sequence = with_method(sequence, method)
    script = export_script(sequence)
    assert len(loaded(script).build_pipeline()) > 20
    assert_tidy(script)


def test_the_script_predicts_exactly_what_the_pipeline_does(data):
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
    np.testing.assert_allclose(exported.predict_proba(X), expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["pruned-tree", "robustboost"])
def test_our_own_classifiers_are_embedded(data, name):
    X, y, sequence = data
    script = export_script(sequence, name)
    assert f"class {MODELS[name].given.name}(" in script
    expected = sequence.to_pipeline(name).fit(X, y).predict(X)
    np.testing.assert_array_equal(loaded(script).build_pipeline().fit(X, y).predict(X), expected)


def test_a_classifier_keeps_its_settings(data):
    inner = LogisticRegression(C=np.inf, class_weight={"no": 1, "yes": np.float64(2.5)})
    classifier = BaggingClassifier(inner, n_estimators=3)
    built = loaded(export_script(data[2], classifier)).build_pipeline()[-1]
    assert built.n_estimators == 3
    assert built.estimator.get_params() == inner.get_params()


def test_a_users_own_code_is_embedded(data, registered, tmp_path, monkeypatch):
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


def test_a_users_lazy_imports_and_type_aliases_are_embedded(data, registered, tmp_path, monkeypatch):
    (tmp_path / "lazy_shift.py").write_text("SHIFT = 2\n")
    (tmp_path / "lazy_curve.py").write_text(
        "from dataclasses import dataclass\nlazy import numpy as np\nlazy from lazy_shift import SHIFT\n\n"
        "type Power = int\n\n@dataclass\nclass Settings:\n    power: Power = 3\n\n"
        "def curve[T](X: T) -> T:\n    return np.power(X + SHIFT, Settings().power)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registered(lambda: FunctionTransformer(importlib.import_module("lazy_curve").curve))
    script = export_script(data[2].with_steps({"size": [Step.of("mine")]}))
    assert "lazy_shift" not in script
    assert loaded(script).curve(1) == 27


def test_a_method_that_cannot_be_exported_is_refused_by_name(data, registered):
    registered(lambda: FunctionTransformer(lambda X: X))
    with pytest.raises(InputError, match=r"The method mine cannot be exported.*lambda"):
        export_script(data[2].with_steps({"size": [Step.of("mine")]}))


def test_a_classifier_that_cannot_be_exported_is_refused_by_name(data):
    with pytest.raises(InputError, match="The model LogisticRegression cannot be exported"):
        export_script(data[2], LogisticRegression(random_state=np.random.RandomState(0)))


def test_only_what_has_no_stock_form_is_embedded(data):
    default = export_script(Sequence(make_table(data[0].drop(columns="note"), data[1]).schema))
    assert re.findall(r"(?m)^(?:def|class) (\w+)", default) == [
        "read_rows",
        "read",
        "clean",
        "build_pipeline",
    ]
    assert default.startswith("# Needs: pandas scikit-learn\n")
    stacked = export_script(data[2].with_steps({None: [Step.of("tree_leaves"), Step.of("smote")]}))
    assert "class TreeLeaves(" in stacked
    assert stacked.startswith("# Needs: imbalanced-learn numpy pandas scikit-learn scipy\n")


def test_a_users_function_keeps_a_name_that_the_script_would_have_taken(
    data, registered, tmp_path, monkeypatch
):
    (tmp_path / "own_names.py").write_text(
        "def median(X):\n    return X\n\n\ndef clean(X):\n    return median(X) ** 2\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registered(lambda: FunctionTransformer(importlib.import_module("own_names").clean))
    X, y, sequence = data[0], data[1], data[2].with_steps({"size": [Step.of("mine")]})
    expected = sequence.to_pipeline("logistic").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(
        loaded(export_script(sequence)).build_pipeline().fit(X, y).predict_proba(X), expected
    )


def test_libraries_that_a_pth_file_lends_are_imported_and_not_embedded(tmp_path):
    venv.create(tmp_path)
    own = sysconfig.get_path("purelib", vars={"base": tmp_path})
    Path(own, "lent.pth").write_text(f"{Path(sklearn.__file__).parents[1]}\n{ROOT}\n")
    program = (
        "from recommender import Sequence, export_script, read_table;"
        "print(export_script(Sequence(read_table('examples/wine.csv').schema)))"
    )
    python = Path(sysconfig.get_path("scripts", vars={"base": tmp_path}), "python")
    done = subprocess.run([python, "-I", "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert "from sklearn.impute import SimpleImputer" in done.stdout, done.stderr
    assert "class " not in done.stdout


@pytest.mark.filterwarnings("ignore:The provided functions")
@pytest.mark.parametrize(
    ("step", "lowest", "lifted"), [("log", 1, 0), ("log", 0, 1), ("root", 0, 0), ("root", -5, 1)]
)
def test_a_targets_scale_is_a_stock_object_unless_the_target_needs_lifting(step, lowest, lifted):
    X, y = sales()
    y = y - y.min() + lowest
    sequence = sequence_for(X, y, steps=[f"{step}_target"])
    script = export_script(sequence)
    assert ("class FromZero(" in script) == lifted
    model, expected = loaded(script).build_pipeline(), sequence.to_pipeline("ridge").fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y).predict(X), expected, rtol=1e-9)
    if not lifted:
        with np.errstate(all="ignore"), pytest.raises(ValueError, match=r"NaN|infinity"):
            model.fit(X, y - 10)


@pytest.mark.parametrize("name", ["pca", "products", "relevance_weighting", "tree_leaves"])
def test_an_embedded_class_leaves_the_naming_of_features_behind(data, name):
    script = export_script(data[2].with_steps({None: [Step.of(name)]}))
    assert "class MatrixTransformer(" in script
    assert "names" not in re.sub(r'(?s)""".*?"""|#[^\n]*', "", script)
    assert_tidy(script)
