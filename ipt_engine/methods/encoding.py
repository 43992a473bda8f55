"""Encoding: turning categories, dates and text into numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils.validation import validate_data

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.parameters import Choice, Integer
from ipt_engine.methods.registry import Stage, get_method, method
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.numerics.matrices import indicators, without_twin
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import many_values
from ipt_engine.tables.kinds import CATEGORIES

# Rarer levels share one column. The output is sparse, so this bounds the model and not the table.
MAX_LEVELS = 5000


@method(
    "encoding",
    Stage.COLUMN,
    kinds=CATEGORIES,
    applies=many_values,
    scaled=True,
    parameters={"min_rows": Integer(1, 100, 1, log=True)},
)
def one_hot(min_rows: int) -> Estimator:
    """Give each level a 0/1 column, pooling the levels that have too few rows."""
    return OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        min_frequency=min_rows if min_rows > 1 else None,
        max_categories=MAX_LEVELS,
    )


@method("encoding", Stage.COLUMN, kinds=CATEGORIES)
def ordinal() -> Estimator:
    """Number the levels in alphabetical order."""
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1)


class Frequencies(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """The logarithm of how many training rows have each level. Missing counts as a level."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.counts_ = [pd.Series(column).value_counts(dropna=False) for column in np.asarray(X).T]
        return self

    def transform(self, X: Matrix) -> Matrix:
        counts = [
            # An unseen level is as rare as the rarest that could have been seen.
            np.append(counts.to_numpy(), 1)[counts.index.get_indexer(column)]
            for counts, column in zip(self.counts_, np.asarray(X).T, strict=True)
        ]
        return np.log(np.array(counts, dtype=float).T)


@method("encoding", Stage.COLUMN, kinds=CATEGORIES, applies=many_values)
def frequency() -> Estimator:
    """Replace each level by how common it is."""
    return Frequencies()


class LenientFolds:
    """Five shuffled folds, or a fold for each row where there are fewer rows than that."""

    def get_n_splits(self, X: Matrix, y: Any = None, groups: Any = None) -> int:
        return min(5, len(X))

    def split(self, X: Matrix, y: Any = None, groups: Any = None) -> Any:
        from sklearn.model_selection import KFold

        # Stratified folds would refuse a table whose classes are all tiny.
        return KFold(self.get_n_splits(X), shuffle=True, random_state=0).split(X)


@method(
    "encoding",
    Stage.COLUMN,
    kinds=CATEGORIES,
    applies=many_values,
    cross_fitted=True,
    width=lambda parameters, given, classes: classes if classes > 2 else 1,
)
def target(quantity: bool = False, ordered: bool = False, target_step: str = "") -> Estimator:
    """Replace each level by its class shares or its mean target, computed without the row's own fold."""
    options: dict[str, Any] = {
        "smooth": 10.0,
        "cv": LenientFolds(),
        "target_type": "continuous" if quantity else "auto",
    }
    if not (ordered or target_step):
        return TargetEncoder(**options)
    return TargetMeans(
        **options, ordered=ordered, scale=get_method(target_step).build() if target_step else None
    )


class TargetMeans(TargetEncoder):
    """A TargetEncoder for a quantity on another `scale`, or for training rows that come `ordered` in time.

    Such rows are encoded in twenty runs, each from the runs before it alone, as later rows will be.
    """

    def __init__(
        self,
        smooth: float = 10.0,
        cv: Any = 5,
        target_type: str = "auto",
        ordered: bool = False,
        scale: Estimator = None,
    ) -> None:
        super().__init__(smooth=smooth, cv=cv, target_type=target_type)
        self.ordered = ordered
        self.scale = scale

    def fit(self, X: Matrix, y: Any) -> Self:
        super().fit(X, self._scaled(y))
        return self

    def fit_transform(self, X: Matrix, y: Any) -> Matrix:
        if not self.ordered:
            return super().fit_transform(X, self._scaled(y))
        self.fit(X, y)
        Y = self._scaled(y)[:, None] if self.target_type == "continuous" else without_twin(indicators(y))
        encoded, width = np.empty((len(Y), X.shape[1], Y.shape[1])), Y.shape[1]
        for place, column in enumerate(np.asarray(X).T):
            codes, levels = pd.factorize(column, use_na_sentinel=False)
            sums, counts = (
                np.tile(self.smooth * Y.mean(axis=0), (len(levels), 1)),
                np.full(len(levels), self.smooth),
            )
            for rows in np.array_split(np.arange(len(Y)), 20):
                encoded[rows, place] = sums[codes[rows]] / counts[codes[rows], None]
                np.add.at(sums, codes[rows], Y[rows])
                np.add.at(counts, codes[rows], 1)
        return encoded.reshape(len(Y), X.shape[1] * width)

    def _scaled(self, y: Any) -> Any:
        y = np.asarray(y)
        return y if self.scale is None else np.ravel(clone(self.scale).fit_transform(y[:, None]))


@method("encoding", Stage.COLUMN, kinds=CATEGORIES | {Kind.TEXT}, applies=lambda facts: False, scaled=True)
def native_categories() -> Estimator:
    """Pass the levels to a booster as categories. It is that family's default."""
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)


class DateParts(MatrixTransformer):
    """The time of year, of week and of day, each as a point on a circle, from days since 1970."""

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.repeat(np.arange(X.shape[1]), 6)

    def _apply(self, X: Matrix) -> Matrix:
        angles = 2 * np.pi * X[:, :, None] / np.array([365.2425, 7, 1])
        circles = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        return np.nan_to_num(circles.reshape(len(X), -1).round(9))

    def _names(self, names: list[str]) -> list[str]:
        cycles = [f"{cycle} {part}" for cycle in ("year", "week", "day") for part in ("sin", "cos")]
        return [f"{name} {cycle}" for name in names for cycle in cycles]


@method(
    "encoding",
    Stage.BESIDE,
    kinds=frozenset({Kind.DATE}),
    applies=lambda facts: not facts.is_clock,
    scaled=True,
    width=lambda parameters, given, classes: 6,
)
def date_parts() -> Estimator:
    """Add the time of year, of week and of day."""
    return DateParts()


class Ngrams(TransformerMixin, BaseEstimator):
    """TF-IDF weights of each text column's commonest words or runs of characters."""

    def __init__(self, unit: str = "words", terms: int = 500) -> None:
        self.unit = unit
        self.terms = terms

    def fit(self, X: Matrix, y: Any = None) -> Self:
        from sklearn.feature_extraction.text import TfidfVectorizer

        validate_data(self, X, skip_check_array=True)
        analyzer, lengths = ("word", (1, 2)) if self.unit == "words" else ("char_wb", (3, 4))
        self.vectorizers_ = [
            # The extra text keeps the vocabulary from being empty.
            TfidfVectorizer(
                analyzer=analyzer, ngram_range=lengths, max_features=self.terms, sublinear_tf=True
            ).fit([*column[:: 1 + len(column) // 20_000], "empty"])
            for column in np.asarray(X).T
        ]
        widths = [len(vectorizer.vocabulary_) for vectorizer in self.vectorizers_]
        self.owners_ = np.repeat(np.arange(len(widths)), widths)
        return self

    def transform(self, X: Matrix) -> Matrix:
        from scipy import sparse

        pairs = zip(self.vectorizers_, np.asarray(X).T, strict=True)
        return sparse.hstack([vectorizer.transform(column) for vectorizer, column in pairs], format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        pairs = zip(
            OneToOneFeatureMixin.get_feature_names_out(self, input_features), self.vectorizers_, strict=True
        )
        names = [f"{name} has {term!r}" for name, terms in pairs for term in terms.get_feature_names_out()]
        return np.asarray(names, dtype=object)


@method(
    "encoding",
    Stage.COLUMN,
    kinds=frozenset({Kind.TEXT}),
    scaled=True,
    parameters={"unit": Choice(("words", "characters")), "terms": Integer(30, 5000, 500, log=True)},
    width=lambda parameters, given, classes: parameters["terms"],
)
def text_ngrams(unit: str, terms: int) -> Estimator:
    """Weigh the commonest words or runs of characters by TF-IDF."""
    return Ngrams(unit, terms)
