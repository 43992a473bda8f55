"""The last step before a booster: a DataFrame with gaps and pandas categories."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import validate_data

from ipt_engine.numerics.arrays import Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.guards import plain_names
from ipt_engine.tables.typed_columns import TableTransformer


class NativeColumns(TableTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The first `categories` columns hold the numbers of levels, and become pandas categories.

    Beyond `most_levels`, the rarest share one. With 0 they stay numbers, for a model that takes no others.
    With `gaps_as_level`, gaps and unseen levels are one more category.
    """

    def __init__(
        self, categories: int = 0, most_levels: int | None = None, gaps_as_level: bool = False
    ) -> None:
        self.categories = categories
        self.most_levels = most_levels
        self.gaps_as_level = gaps_as_level

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        # Histogram boosting fails on a column that is all gaps.
        self.empty_, self.codes_ = np.isnan(dense(X)).all(axis=0), []
        for levels in dense(X)[:, : self.categories].T if self.most_levels != 0 else ():
            counts = np.bincount(levels[levels >= 0].astype(int), minlength=1)
            ranks = np.argsort(np.argsort(-counts, kind="stable"))
            pooled = self.most_levels and len(counts) > self.most_levels
            self.codes_.append(
                np.minimum(ranks, (self.most_levels or 0) - 1) if pooled else np.arange(len(counts))
            )
        return self

    def transform(self, X: Matrix) -> pd.DataFrame:
        values = np.where(self.empty_, 0.0, dense(X))
        columns: dict[str, Any] = dict(zip(self.get_feature_names_out(), values.T, strict=True))
        for (name, levels), codes in zip(list(columns.items()), self.codes_, strict=False):
            count = codes.max() + 1 + self.gaps_as_level
            gap = count - 1 if self.gaps_as_level else -1
            known = np.append(codes, gap)[np.nan_to_num(levels, nan=-1).astype(int)]
            columns[name] = pd.Categorical.from_codes(known, range(count), validate=False)
        return pd.DataFrame(columns, index=getattr(X, "index", None))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.asarray(plain_names(list(names)), dtype=object)
