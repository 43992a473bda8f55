"""Steps composed from the evidence, on synthetic tables whose faults are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import GammaRegressor, Lasso, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.diagnosis import diagnose, findings
from ipt_engine.pipeline.derived import Derived
from ipt_engine.problems import planted_table
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence

TASKS = ("classification", "regression")


def diagnosed(X, y, model="linear", scoring=None, late=False, **options):
    question = pose(X, y, model, scoring, readable=True, **options)
    return diagnose(question, question.scoring.nearest(question.task), lambda: late)


def steps(diagnosis):
    return {(column, step.method) for each in diagnosis.prescriptions[:1] for column, step in each.sequence}


def kinds(found, column):
    return {each.kind for each in found if column in each.columns}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ("skew", ("income", "log")),
        ("sentinel", ("years", "sentinel")),
        ("spike", ("balance", "spike_flag")),
        ("informative-gaps", ("assets", "missing_indicator")),
        ("curve", ("age", "splines")),
        ("codes", ("district", "codes")),
        ("ratio", ("debt ÷ earnings", "ratio")),
    ],
)
def test_a_fault_is_named_and_cured_and_sound_columns_are_left_alone(fault, cure, task):
    planted = planted_table([fault], task, "strong", rows=3000)
    diagnosis = diagnosed(planted.X, planted.y, task=task)
    ((kind, columns),) = planted.expected
    assert kind in kinds(diagnosis.findings, columns[0])
    assert cure in steps(diagnosis)
    assert not {column for column, _ in steps(diagnosis)} & set(planted.sound)


def test_the_steps_reach_the_true_formula_and_the_promise_holds_on_unseen_rows():
    planted = planted_table(["sentinel", "skew", "informative-gaps", "codes"], "regression", rows=12_000)
    X, y = planted.X, planted.y
    best = diagnosed(X[:4000], y[:4000]).prescriptions[0]

    def error(pipeline, X):
        return np.mean((pipeline.fit(X[:4000], y[:4000]).predict(X[4000:]) - y[4000:]) ** 2)

    default, ours = (
        error(each.to_pipeline("linear"), X) for each in (Sequence(best.sequence.schema), best.sequence)
    )
    ideal = error(Sequence(pose(planted.ideal, y).table.schema).to_pipeline("linear"), planted.ideal)
    assert default - ours > 0.9 * (default - ideal)
    assert best.skill == pytest.approx(1 - ours / default, abs=0.08)
    assert best.likely[0] < (default - ours) / y[4000:].var() < best.likely[1]


@pytest.mark.parametrize("model", ["linear", "boosting", "knn", "tree"])
@pytest.mark.parametrize("task", TASKS)
def test_a_shuffled_target_gets_no_step(task, model):
    planted = planted_table(["skew", "codes", "many-levels", "ratio", "ordered-words"], task, rows=1500)
    y = np.random.default_rng(0).permutation(planted.y)
    assert diagnosed(planted.X, y, model, task=task).prescriptions == ()


def test_twin_columns_are_cured_only_once():
    planted = planted_table(["curve"], "regression", "strong", rows=2000)
    found = steps(diagnosed(planted.X.assign(months=planted.X["age"] * 12), planted.y))
    assert len({column for column, _ in found} & {"age", "months"}) == 1


def test_boosting_gets_a_difference_that_its_splits_cannot_make_and_no_curve():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(0, 100, (2000, 3)), columns=["paid", "owed", "age"])
    y = (X["paid"] > X["owed"]) * 10 + np.sin(X["age"] / 10) + random.normal(0, 0.5, 2000)
    methods = {method for _, method in steps(diagnosed(X, y, "boosting"))}
    assert methods & {"difference", "ratio"}
    assert "splines" not in methods


def test_neighbours_are_freed_of_noise():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1500, 12))).add_prefix("x")
    y = X["x0"] + X["x1"] + random.normal(0, 0.3, 1500)
    sequence = diagnosed(X, y, "knn").prescriptions[0].sequence
    factors = {column: dict(step.parameters).get("factor", 0) for column, step in sequence}
    assert min(factors.pop("x0"), factors.pop("x1")) >= 5 * max([1, *factors.values()])


def test_a_few_extreme_rows_do_not_decide():
    planted = planted_table([], "regression", rows=2000)
    y = planted.y.copy()
    y[planted.X["height"].nlargest(2).index] += 5000
    assert not {column for column, _ in steps(diagnosed(planted.X, y))} & set(planted.sound)


def test_a_label_of_groups_is_no_evidence_when_groups_are_kept_together():
    random = np.random.default_rng(0)
    shop = np.arange(2000) // 20
    X = pd.DataFrame({"floor area": random.integers(50, 5000, 100)[shop], "price": random.normal(size=2000)})
    y = random.normal(size=100)[shop] + X["price"] + random.normal(0, 0.3, 2000)
    assert any(column == "floor area" for column, _ in steps(diagnosed(X, y)))
    assert steps(diagnosed(X, y, groups=shop)) == set()


def test_an_identifier_gets_no_curve_and_no_arithmetic():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop_id": random.integers(1, 60, 2000), "price": random.uniform(1, 9, 2000)})
    y = X["shop_id"] / X["price"] + np.sin(X["shop_id"] / 9) + random.normal(0, 0.3, 2000)
    best = diagnosed(X, y).prescriptions[0].sequence
    assert {step.method for step in best.steps("shop_id")} <= {"codes", "add_codes", "weight"}
    assert not best.derived


def test_classes_are_evened_only_for_a_metric_that_needs_it_and_the_answer_says_the_price():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 3))).add_prefix("x")
    y = X["x0"] + random.normal(0, 1.2, 2000) > 2.2
    assert steps(diagnosed(X, y, scoring="accuracy")) == set()
    best = diagnosed(X, y, scoring="f1").prescriptions[0]
    assert any(step.declaration.changes_rows for _, step in best.sequence)
    assert best.skill < 0 < best.gain
    assert "shifts the probabilities" in best.reasons[-1].text


def test_pins_and_exclusions_hold():
    planted = planted_table(["sentinel", "curve"], "regression", "strong", rows=1500)
    found = steps(diagnosed(planted.X, planted.y, pin={"years": []}, exclude=["splines"]))
    assert not any(column == "years" or method == "splines" for column, method in found)


def test_a_faint_effect_that_a_longer_table_shows_is_not_called_uninformative():
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.normal(size=(20_000, 12))).add_prefix("x")
    y = X["x0"] + 0.05 * X[["x1", "x2", "x3", "x4", "x5", "x6"]].sum(axis=1) + random.normal(size=20_000)
    named = {each.columns[0] for each in findings(pose(X, y)) if each.kind == "uninformative"}
    assert len(named) >= 3
    assert named <= set(X.columns[7:])


def test_past_the_deadline_nothing_is_tried_for_trees_but_the_findings_stand():
    planted = planted_table(["sentinel", "ratio"], "regression", "strong", rows=1000)
    diagnosis = diagnosed(planted.X, planted.y, "boosting", late=True)
    assert diagnosis.prescriptions == ()
    assert "sentinel" in kinds(diagnosis.findings, "years")


def prices(rows=3000):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    X["area"] = random.lognormal(4, 0.5, rows)
    return X, np.exp(8 + 0.4 * X.a + 0.3 * X.b + 0.8 * np.log(X.area) + random.normal(0, 0.25, rows))


@pytest.mark.parametrize(
    "model",
    [
        Lasso(),
        make_pipeline(StandardScaler(), Lasso()),
        GridSearchCV(Lasso(), {"alpha": [1, 100]}),
        SVR(kernel="linear", C=1e4, epsilon=1000),
    ],
)
def test_a_model_with_settings_in_the_targets_units_does_not_lose_by_another_scale(model):
    X, y = prices()
    best = diagnosed(X[:600], y[:600], model).prescriptions[0].sequence
    default, ours = (
        each.to_pipeline(model).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for each in (Sequence(best.schema), best)
    )
    assert ours > default - 0.02


@pytest.mark.parametrize(
    "model",
    [
        PoissonRegressor(max_iter=300),
        GridSearchCV(PoissonRegressor(max_iter=300), {"alpha": [0.1, 1]}),
        make_pipeline(StandardScaler(), GammaRegressor(alpha=0.01)),
        TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
    ],
)
def test_a_model_that_multiplies_by_itself_gets_the_logarithm_of_a_factor_and_no_products(model):
    assert steps(diagnosed(*prices(1000), model)) == {("area", "log")}


def test_a_target_that_the_users_model_refuses_still_gets_its_findings():
    X, y = prices(600)
    assert "skew" in kinds(diagnosed(X, y - y.median(), PoissonRegressor()).findings, "area")


def test_neighbours_are_not_asked_to_learn_from_the_few_rows_outside_a_huge_group():
    X, y = prices(600)
    groups = np.r_[np.zeros(596), 1, 2, 3, 4]
    assert "skew" in kinds(diagnosed(X, y, "knn", groups=groups).findings, "area")


def test_a_target_that_is_constant_in_the_past_or_too_large_to_square_calls_for_nothing():
    X, y = prices(300)
    late = np.r_[np.zeros(298), 1.5, 2.5]
    assert not diagnosed(X.assign(day=range(300)), late, "knn", order_by="day").prescriptions
    assert not diagnosed(X, y * 1e200, "svm").prescriptions


def test_a_pinned_product_is_not_added_again_under_another_name():
    X, _ = prices(600)
    pinned = Derived.of("product", "b", "a")
    best = diagnosed(X, X.a * X.b + 9 * np.log(X.area) + X.c, pin={pinned: []}).prescriptions[0]
    assert best.sequence.derived == (pinned,)


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error"])
def test_one_wild_row_does_not_promise_more_than_the_whole_variance(scoring):
    X, y = prices(300)
    X.loc[0, "area"], y = 1e6, np.log(y)
    best = diagnosed(X, y, scoring=scoring).prescriptions[0]
    assert 0 < best.gain <= best.likely[1] <= (1.001 if scoring == "r2" else y.var())


def towns_and_jobs(seed, rows=2000):
    random = np.random.default_rng(seed)
    sizes = np.arange(1, 101) ** -1.3
    town, job = random.choice(100, rows, p=sizes / sizes.sum()), random.choice(3, rows, p=[0.9, 0.07, 0.03])
    X = pd.DataFrame({"town": [f"c{each}" for each in town], "job": np.array(list("abc"))[job]})
    X["language"], X["x"] = random.choice(list("defg"), rows), random.normal(size=rows)
    return X, random.normal(size=100)[town] + job / 2 + X.x + random.normal(size=rows)


def test_large_errors_in_rare_combinations_are_no_interaction():
    X, y = towns_and_jobs(0)
    alone = X.groupby(["town", "job"]).x.transform("size") == 1
    y += alone * np.random.default_rng(1).normal(0, 6, len(y))
    assert "interaction" not in kinds(diagnosed(X, y).findings, "town")


def test_a_step_that_gains_next_to_nothing_leaves_the_default_first():
    assert not diagnosed(*towns_and_jobs(3)).prescriptions


def test_boosting_is_named_only_where_no_step_can_match_it():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(size=(2500, 4))).add_prefix("x")
    noise = random.normal(0, 0.1, 2500)
    (notice,) = diagnosed(X, (X > 0.4).all(axis=1) + noise).notices
    assert notice.startswith("Gradient boosting would do better")
    assert diagnosed(X, X.sum(axis=1) + noise).notices == ()


@pytest.mark.parametrize("seed", range(4))
def test_copies_of_noise_are_no_signal(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(300, 9))).add_prefix("x").iloc[np.arange(1500) % 300]
    assert diagnosed(rows.iloc[:, 1:], rows["x0"]).prescriptions == ()


def test_a_judge_that_believes_every_claim_still_gets_sequences_that_run():
    class Credulous(Judge):
        def worth(self, claim):
            return 1.0

    for seed in range(12):
        random = np.random.default_rng(seed)
        codes = random.integers(40, size=600)
        X = pd.DataFrame({"code": codes, "x": random.normal(size=600)})
        y = X["x"] + 0.3 * random.normal(size=40)[codes] + random.normal(size=600)
        for each in diagnose(pose(X, y, "ridge", readable=True), "r2", judge=Credulous()).prescriptions:
            assert each.sequence.to_pipeline("ridge").fit(X, y).score(X, y) > 0.3
