"""Enrichment: more training rows for the smaller classes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import CLASSES, Stage, method
from ipt_engine.methods.rows import sampler
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.numerics.matrices import MAX_CELLS, small_batches
from ipt_engine.tables.facts import Facts, imbalanced

_BALANCE = Real(0.1, 1, 1)
_SMOTE = {"balance": _BALANCE, "neighbours": Integer(1, 15, 5, log=True)}
# With many rare classes, full balance would multiply the table by their number.
MAX_GROWTH = 4


def wanted_counts(y: Any, balance: float, at_least: int) -> dict[Any, int]:
    """The new size of each class that has `at_least` rows and is under `balance` times the largest."""
    labels, counts = np.unique(y, return_counts=True)
    size = int(min(balance * counts.max(), MAX_GROWTH * len(y) / len(labels)))
    return {label: size for label, count in zip(labels, counts, strict=True) if at_least <= count < size}


def smote_options(y: Any, balance: float, neighbours: int) -> dict[str, Any] | None:
    wanted = wanted_counts(y, balance, at_least=2)
    if not wanted:
        return None
    smallest = min(int(np.sum(y == label)) for label in wanted)
    return {"sampling_strategy": wanted, "k_neighbors": min(neighbours, smallest - 1), "random_state": 0}


def interpolate_rows(X: Matrix, y: Any, balance: float, neighbours: int) -> tuple[Matrix, Any]:
    from imblearn.over_sampling import SMOTE

    # SMOTE cannot rebuild a polars frame, which `set_output` may have made.
    X, y = X.to_pandas() if hasattr(X, "to_pandas") else X, np.asarray(y)
    options = smote_options(y, balance, neighbours)
    with small_batches():
        return (X, y) if options is None else SMOTE(**options).fit_resample(X, y)


@method("enrichment", Stage.GLOBAL, applies=imbalanced, changes_rows=True, tasks=CLASSES, parameters=_SMOTE)
def smote(balance: float, neighbours: int) -> Estimator:
    """Add rows between neighbouring rows of the smaller classes."""
    return sampler(interpolate_rows, balance=balance, neighbours=neighbours)


def common_levels(column: pd.Series, most: int) -> Integers:
    """A number for each row's level, or -1 if that is not among the `most` commonest."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.asarray(np.where(ranks[codes] < most, codes, -1))


def donor_rows(codes: Integers, y: Any, real: int, random: Any) -> Integers:
    """For each row after the first `real`, a real one with its level. Rare levels come from its own class."""
    known, first = np.unique(codes[:real], return_index=True)
    donors = first[known.searchsorted(codes[real:])]
    rare = codes < 0
    for label in np.intersect1d(y[:real][rare[:real]], y[real:][rare[real:]]):
        alike = rare & (y == label)
        donors[alike[real:]] = random.choice(np.flatnonzero(alike[:real]), alike[real:].sum())
    return donors


def interpolate_table(X: Matrix, y: Any, balance: float, neighbours: int) -> tuple[Matrix, Any]:
    """SMOTE on a typed table. The original rows keep their gaps, for the steps that follow."""
    from imblearn.over_sampling import SMOTE, SMOTENC

    y = np.asarray(y)
    options = smote_options(y, balance, neighbours)
    if options is None:
        return X, y
    numbers = X.select_dtypes("float")
    centre, spread = numbers.median().fillna(0), numbers.std().replace(0, 1).fillna(1)
    names = X.columns.difference(numbers.columns)
    # SMOTENC holds every level of every neighbour of every new row at once, in several copies.
    most = MAX_CELLS // (4 * neighbours * max(options["sampling_strategy"].values()) * max(len(names), 1))
    levels = [common_levels(X[name], max(most, 2)) for name in names]
    # SMOTENC insists on a numeric column, so there is always one: a faint jitter that breaks ties.
    random = np.random.default_rng(0)
    jitter = random.normal(scale=1e-3, size=len(y))
    cells = np.column_stack([*levels, ((numbers - centre) / spread).fillna(0), jitter])
    method = SMOTENC(list(range(len(levels))), **options) if levels else SMOTE(**options)
    with small_batches(), config_context(transform_output="default"):
        cells, y = method.fit_resample(cells, y)
    added = pd.DataFrame(cells[len(X) :, len(levels) : -1], columns=numbers.columns) * spread + centre
    for name, codes in zip(names, cells.T.astype(int), strict=False):
        added[name] = X[name].iloc[donor_rows(codes, y, len(X), random)].set_axis(added.index)
    return pd.concat([X, added[X.columns]], ignore_index=True), y


def _imbalanced_categories(facts: Facts) -> bool:
    return imbalanced(facts) and facts.categories > 0


@method(
    "enrichment",
    Stage.RAW,
    applies=_imbalanced_categories,
    changes_rows=True,
    tasks=CLASSES,
    parameters=_SMOTE,
)
def smote_categorical(balance: float, neighbours: int) -> Estimator:
    """Add rows between neighbours of the smaller classes before encoding, so that categories stay whole."""
    return sampler(interpolate_table, balance=balance, neighbours=neighbours)


def repeat_rows(X: Matrix, y: Any, balance: float) -> tuple[Matrix, Any]:
    from imblearn.over_sampling import RandomOverSampler

    y = np.asarray(y)
    wanted = wanted_counts(y, balance, at_least=1)
    if not wanted:
        return X, y
    X, y = RandomOverSampler(sampling_strategy=wanted, random_state=0).fit_resample(X, y)
    return X, y


@method(
    "enrichment",
    Stage.GLOBAL,
    applies=imbalanced,
    changes_rows=True,
    tasks=CLASSES,
    parameters={"balance": _BALANCE},
)
def oversample(balance: float) -> Estimator:
    """Repeat random rows of the smaller classes."""
    return sampler(repeat_rows, balance=balance)
