"""A fitted pipeline's `predict`, beside the same steps put together by hand, on one row and on a million."""

import pickle

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler, TargetEncoder

from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.protocol.baseline import one_hot
from scripts.benchmarks.tables import Shape, mixed
from scripts.benchmarks.timing import in_turns


def _default(X):
    """The baseline's columns, without its conversion of dates and booleans, which these tables lack."""
    return one_hot(X)[-1]


def _ranked(X, schema):
    """Ranks, target encoding and principal components: ours, and scikit-learn's own."""
    numbers, levels = list(X.select_dtypes("number")), list(X.select_dtypes(exclude="number"))
    steps = dict.fromkeys(numbers, (Step.of("quantile"),)) | dict.fromkeys(levels, (Step.of("target"),))
    ranks = make_pipeline(
        SimpleImputer(strategy="median"), QuantileTransformer(n_quantiles=256), StandardScaler()
    )
    shares = make_pipeline(TargetEncoder(smooth=10.0), StandardScaler())
    columns = ColumnTransformer([("numbers", ranks, numbers), ("levels", shares, levels)])
    return Sequence(schema).with_steps({**steps, None: [Step.of("pca", components=35)]}), make_pipeline(
        columns, PCA(35)
    )


def _pairs(X, y):
    schema, numbers = make_table(X, y).schema, X.select_dtypes("number")
    only_numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    yield "the default, numbers only", Sequence(make_table(numbers, y).schema), only_numbers, list(numbers)
    yield "the default", Sequence(schema), _default(X), list(X)
    yield "ranks, target encoding, PCA", *_ranked(X, schema), list(X)


def predicting(quick: bool) -> None:
    X, y = mixed(Shape())
    many = mixed(Shape(rows=100_000 if quick else 1_000_000), seed=1)[0]
    rows = []
    for name, sequence, by_hand, columns in _pairs(X, y):
        ours = sequence.to_pipeline("logistic").fit(X[columns], y)
        theirs = make_pipeline(by_hand, resolve_model("logistic").build()).fit(X[columns], y)
        agreement = np.mean(ours.predict(many[columns][:2000]) == theirs.predict(many[columns][:2000]))
        rows.append({"pipeline": name, "same answers": f"{agreement:.0%}"})
        rows[-1]["MB pickled"] = f"{len(pickle.dumps(ours)) / 1e6:.2f}"
        for title, new, turns, unit in (("one row, ms", many[:1], 200, 1000), ("all rows, s", many, 3, 1)):
            mine, hand = in_turns([ours.predict, theirs.predict], new[columns], turns=turns)
            rows[-1][title] = f"{unit * mine:.2f} against {unit * hand:.2f} ({mine / hand:.2f}×)"
    print_table(f"Predicting for one row and for {len(many):,}, against a pipeline written by hand", rows)
