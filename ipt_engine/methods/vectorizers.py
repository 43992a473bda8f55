"""scikit-learn's vectorizers for one column of any length. They are apart because their import is slow."""

from typing import Any, Self

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from ipt_engine.numerics.arrays import Matrix


class Tfidf(TfidfVectorizer):  # It learns from some 20,000 texts, and never from none.
    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        return self.fit([*X[:: 1 + len(X) // 20_000], "empty"]).transform(X)


class TagCounts(CountVectorizer):  # It learns from some 20,000 lists, if any has tags.
    def fit(self, X: Any, y: Any = None) -> Self:
        lists = X[:: 1 + len(X) // 20_000]
        super().fit_transform(lists if any(map(self.analyzer, lists)) else ["anything"])
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        return self.fit(X).transform(X)
