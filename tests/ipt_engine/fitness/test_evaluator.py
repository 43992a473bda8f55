import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from ipt_engine.fitness.evaluator import Evaluator, Trial
from ipt_engine.fitness.folds import make_folds
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence
from tests.ipt_engine.awkward import everywhere, table_named
from tests.ipt_engine.contract import labels

TABLE = table_named("mixed")
FOLDS = make_folds(pose(TABLE, cv=3))
SPLITS = FOLDS.for_search(0, len(TABLE))


def evaluator(model="logistic", scoring="accuracy"):
    return Evaluator(pose(TABLE, None, model, scoring), FOLDS)


@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        ("logistic", "neg_log_loss"),
        ("logistic", "f1_macro"),
        ("tree", "balanced_accuracy"),
        ("knn", "roc_auc_ovr"),
        ("svm", "accuracy"),
        (GaussianNB(), "accuracy"),
        (RidgeClassifier(), "accuracy"),
        (LogisticRegression(class_weight={"yes": 9}), "accuracy"),
        (KNeighborsClassifier(4), "accuracy"),
    ],
    ids=str,
)
def test_the_score_is_that_of_cross_validating_the_pipeline(model, scoring):
    sequence = everywhere(TABLE.schema, "quantile", "target", "oversample")
    measured = evaluator(model, scoring).measure(Trial(sequence, SPLITS, stand_in=False))
    cv = [FOLDS.rows(split) for split in SPLITS]
    expected = cross_val_score(sequence.to_pipeline(model), TABLE.raw, labels(TABLE), cv=cv, scoring=scoring)
    assert [terms.mean() for terms in measured.scores] == pytest.approx(expected, abs=0.01)


def test_what_is_cached_does_not_change_a_score():
    used = evaluator(scoring="neg_log_loss")
    for steps in (
        ["log"],
        ["drop_rows", "log", "products"],
        ["log", "splines", "scale"],
        ["products", "drop"],
        ["log", "oversample", "pca"],
        ["log", "oversample", "scale"],
        ["splines", "oversample", "scale"],
    ):
        trial = Trial(everywhere(TABLE.schema, *steps), SPLITS)
        assert used.measure(trial).score == evaluator(scoring="neg_log_loss").measure(trial).score


def test_a_classifier_with_a_generator_of_its_own_scores_the_same_each_time():
    judge = evaluator(DecisionTreeClassifier(max_features=1, random_state=np.random.RandomState(0)))
    assert len({judge.measure(Trial(Sequence(TABLE.schema), SPLITS)).score for _ in range(4)}) == 1


def test_a_clear_loser_is_dropped_after_one_split_and_a_winner_is_not():
    racing, trial = evaluator(), Trial(Sequence(TABLE.schema), SPLITS)
    terms = racing.measure(trial).steering
    for lead, finished in ((0.2, 1), (-0.2, 3)):
        leader = tuple(each + lead for each in terms)
        assert len(racing.measure(Trial(trial.sequence, SPLITS, leader)).scores) == finished


def test_a_score_that_is_not_a_number_is_a_failure():
    measured = evaluator(scoring=lambda model, X, y: np.nan).measure(Trial(Sequence(TABLE.schema), SPLITS))
    assert "not a finite number" in measured.failure


@pytest.mark.parametrize("steps", [["splines"], ["target", "missing_indicator"], ["products"], ["pca"]])
def test_starting_from_another_candidates_solution_gives_the_same_score(steps):
    judge, sequence = evaluator(scoring="neg_log_loss"), everywhere(TABLE.schema, *steps)
    near = judge.measure(Trial(everywhere(TABLE.schema, "quantile"), SPLITS)).solutions
    assert all(near)
    warm, cold = (judge.measure(Trial(sequence, SPLITS, near=each)).score for each in (near, ()))
    assert warm == pytest.approx(cold, abs=1e-3)
