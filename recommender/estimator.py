"""The recommender as a scikit-learn transformer."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ipt_engine.messages.errors import InputError
from ipt_engine.methods import Stage, all_methods
from ipt_engine.models.boosters import most_levels
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.pipeline.guards import Densify
from ipt_engine.question import pose
from ipt_engine.search.settings import SearchSettings
from ipt_engine.sequences.constraints import Pins
from ipt_engine.tables.typed_columns import as_frame
from recommender.results import SearchResult, Suggestions
from recommender.searching import search_for
from recommender.suggesting import suggest_for


class AutoPreprocessor(TransformerMixin, BaseEstimator):
    """Chooses the preprocessing for `model` when it is fitted, and then applies it.

    With `time_budget=0` it takes the top suggestion. Given seconds, `max_evaluations` or both, it
    searches. A transformer cannot change rows or the target, so no step that does is
    considered. The output is dense unless `sparse_output` allows a mostly empty one to stay sparse; for
    a booster it is a DataFrame with gaps and categories. `groups` names a column, and a value for each row
    goes to `fit`. The other parameters are those of `search`.

    `fit_transform(X, y)` differs from `fit(X, y).transform(X)` where a step is cross-fitted, as in
    scikit-learn's `TargetEncoder`. Use the first for training rows, as a `Pipeline` does.

    Once fitted it has `sequence_`, the fitted `pipeline_`, and `answer_`: the suggestions or the search's
    result, printed as text. It keeps none of the training table.

    >>> from sklearn.datasets import load_wine
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> make_pipeline(AutoPreprocessor(), LogisticRegression()).fit(X, y).predict(X[:1])
    array([0])
    """

    def __init__(
        self,
        model: Estimator | str = "linear",
        time_budget: float | None = 0,
        *,
        max_evaluations: int | None = None,
        scoring: Any = None,
        task: str | None = None,
        groups: str | None = None,
        order_by: str | None = None,
        readable: bool = True,
        db: str | Path | None = None,
        exclude: Collection[str] = (),
        methods: Collection[str] | None = None,
        pin: Pins | None = None,
        cv: Any = None,
        strategy: str = "genetic",
        optimiser: str = "one-change",
        sparse_output: bool = False,
        n_jobs: int | None = 1,
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.time_budget = time_budget
        self.max_evaluations = max_evaluations
        self.scoring = scoring
        self.task = task
        self.groups = groups
        self.order_by = order_by
        self.readable = readable
        self.db = db
        self.exclude = exclude
        self.methods = methods
        self.pin = pin
        self.cv = cv
        self.strategy = strategy
        self.optimiser = optimiser
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        """Rows with no label are left out. A search never splits the rows of one of the `groups`."""
        self.fit_transform(X, y, groups)
        return self

    def fit_transform(self, X: Matrix, y: Any = None, groups: Any = None) -> Matrix:
        if y is None:
            raise InputError("AutoPreprocessor requires y to be passed, but the target y is None.")
        groups = self.groups if groups is None else groups
        started, frame = time.monotonic(), self._checked(X, reset=True)
        excluded = [self.exclude] if isinstance(self.exclude, str) else list(self.exclude)
        excluded += [each.name for each in all_methods() if each.changes_rows or each.stage is Stage.TARGET]
        allowed: dict[str, Any] = {
            "readable": self.readable,
            "methods": self.methods,
            "pin": self.pin,
            "task": self.task,
            "order_by": self.order_by,
        }
        # `set_output` is for our output. The steps inside pass sparse matrices, which no DataFrame holds.
        with config_context(transform_output="default"):
            question = pose(
                frame, y, self.model, self.scoring, exclude=excluded, groups=groups, cv=self.cv, **allowed
            )
            answer: Suggestions | SearchResult
            if self.time_budget == 0 and self.max_evaluations is None:
                answer = suggest_for(question, self.db)
                self.sequence_ = answer[0].sequence
            else:
                budget = self.time_budget or None, self.max_evaluations
                settings = SearchSettings.of(
                    *budget, self.strategy, self.optimiser, self.n_jobs, self.random_state
                )
                answer = search_for(question, settings, db=self.db, started=started)
                self.sequence_ = answer.sequence
            self.answer_, self.pipeline_ = str(answer), self.sequence_.to_pipeline()
            if self.sequence_.plan().native:
                self.pipeline_[-1].most_levels = most_levels(question.model.build())
            elif not self.sparse_output:
                self.pipeline_.steps.append(("dense", Densify()))
            return self.pipeline_.fit_transform(frame, y)

    def transform(self, X: Matrix) -> Matrix:
        """Named columns are found by name, so they may come in any order and among others."""
        check_is_fitted(self, "pipeline_")
        with config_context(transform_output="default"):
            return self.pipeline_.transform(self._checked(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Each name starts with its steps, such as `log__age`. An array's columns are named 0, 1, ..."""
        check_is_fitted(self, "pipeline_")
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.asarray(self.pipeline_.get_feature_names_out(), dtype=object)

    def _checked(self, X: Matrix, reset: bool) -> pd.DataFrame:
        named = hasattr(X, "columns")
        if not named:
            # Only for its refusals: its result would turn a list of mixed rows into text.
            lenient = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
            check_array(X, ensure_min_samples=2 if reset else 1, estimator=self, **lenient)
        if reset or not named:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return as_frame(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        with suppress(InputError):  # A wrong model is refused by `fit`.
            if resolve_model(self.model).native:
                tags.transformer_tags.preserves_dtype = []
        # How far a timed search gets depends on the machine.
        tags.non_deterministic = bool(self.time_budget)
        return tags
