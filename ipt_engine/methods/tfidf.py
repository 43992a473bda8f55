"""The short form of `text_ngrams`. It is apart because scikit-learn's text module is slow to import."""

from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from ipt_engine.numerics.arrays import Matrix


class Tfidf(TfidfVectorizer):  # It takes gaps, and learns from some 20,000 texts.
    def fit_transform(self, texts: pd.Series, y: Any = None) -> Matrix:
        self.fit([*texts.fillna("").iloc[:: 1 + len(texts) // 20_000], "empty"])
        return self.transform(texts)

    def transform(self, texts: pd.Series) -> Matrix:
        return super().transform(texts.fillna(""))
