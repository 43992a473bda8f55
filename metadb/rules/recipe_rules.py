"""Bagged trees that predict each recipe's gain on a dataset, and its range from families left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize
lazy from sklearn.ensemble import ExtraTreesRegressor

from ipt_engine.models.catalogue import MODELS
from ipt_engine.numerics.arrays import Floats
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.rules.cases import family_folds
from metadb.rules.recipes import PORTFOLIO
from metadb.rules.trees import Trees
from metadb.store.records import METRICS, Experience, Learned, Run

_TREES, _LEAVES, _MIN_LEAF = 60, 32, 3
_ROWS = DATASET_FEATURES.index("rows (log10)")
_ERROR = DATASET_FEATURES.index("linear model's error rate")
_BEST_ERROR = DATASET_FEATURES.index("best model's error rate")
_RECALL = DATASET_FEATURES.index("minority recall that a linear model lacks")


@dataclass(frozen=True, eq=False)
class RecipeCases:
    """A row for each studied table: its meta-features, each recipe's gain, and its dataset family."""

    features: Floats
    gains: Floats
    families: NDArray[Any]


def _recipe_gains(run: Run, metric: str) -> dict[str, float]:
    return {p.name: p.effects[metric].gain for p in run.probes if p.kind == "recipe" and metric in p.effects}


def _gather_cases(experience: Sequence[Experience], model: str, metric: str) -> tuple[list[str], RecipeCases]:
    """Over the recipes that every run measured."""
    runs = [(table, run) for table in experience for run in table.runs if run.model == model]
    found = [(table, gains) for table, run in runs if (gains := _recipe_gains(run, metric))]
    names = [
        each.name for each in PORTFOLIO[model] if found and all(each.name in gains for _, gains in found)
    ]
    return names, RecipeCases(
        np.array([table.features.dataset for table, _ in found]),
        np.array([[gains[name] for name in names] for _, gains in found]),
        np.array([table.family for table, _ in found]),
    )


def _lead(features: Floats, model: str) -> Floats:
    """How far the best landmark is ahead of the one that is like this model."""
    if not (landmark := MODELS[model].family.landmark):
        return np.zeros(len(features))
    return features[:, DATASET_FEATURES.index(f"best model's lead over {landmark}")]


def room(features: Floats, model: str) -> Floats:
    """How large gains can be on each table. The trees predict shares of it, and so can extrapolate."""
    if not MODELS[model].family.landmark:
        return np.asarray(0.03 + 0.1 * features[:, _ERROR])
    return np.asarray(0.04 + _lead(features, model).clip(0))


def fit_trees(features: Floats, gains: Floats, model: str, count: int = _TREES) -> Trees:

    shares = gains / room(features, model)[:, None]
    # A recipe that fails badly is simply bad; by how much must not steer the splits.
    limit = 3 * np.quantile(shares.max(axis=1).clip(0), 0.8) + 1e-3
    forest = ExtraTreesRegressor(
        count, max_leaf_nodes=_LEAVES, min_samples_leaf=_MIN_LEAF, max_features=0.5, random_state=0
    )
    shares = shares.clip(-limit, 2 * limit)
    return Trees.of(forest.fit(features, shares if shares.shape[1] > 1 else shares[:, 0]).estimators_)


def held_out_gains(cases: RecipeCases, model: str) -> Floats:
    """Each table's predicted gains, from trees that saw none of its family."""
    predicted = np.zeros_like(cases.gains)
    for out in family_folds(cases.families):
        trees = fit_trees(cases.features[~out], cases.gains[~out], model, _TREES // 2)
        predicted[out] = trees.predict(cases.features[out]) * room(cases.features[out], model)[:, None]
    return predicted


def _variance_terms(features: Floats, gains: Floats) -> Floats:
    """What makes a real gain differ from the expected one: few rows, a large gain, and a remainder."""
    sampling = (features[:, _ERROR] + 0.02) / 10 ** features[:, _ROWS]
    return np.stack(
        [np.broadcast_to(sampling[:, None], gains.shape), gains**2, np.full(gains.shape, 1e-4)], axis=-1
    )


def _calibration(cases: RecipeCases, predicted: Floats) -> Floats:
    """The weights of the variance terms, then the 10% and 90% points of the errors in those units."""

    top = np.argsort(-predicted, axis=1)[:, :2]
    predicted, real = (np.take_along_axis(each, top, axis=1) for each in (predicted, cases.gains))
    terms, errors = _variance_terms(cases.features, predicted), real - predicted

    def misfit(log_weights: Floats) -> float:
        spread = np.sqrt(terms @ np.exp(log_weights))
        return float(np.mean(np.abs(errors) / spread + np.log(spread)))

    weights = np.exp(minimize(misfit, np.full(3, -1.0), bounds=[(-7, 7)] * 3).x)
    return np.append(weights, np.quantile(errors / np.sqrt(terms @ weights), [0.1, 0.9]))


def learn_recipe_rules(experience: Sequence[Experience], model: str) -> Learned:
    learned: dict[str, NDArray[Any]] = {}
    for metric in METRICS:
        names, cases = _gather_cases(experience, model, metric)
        if names:
            prefix = f"{model}/recipes/{metric}"
            learned |= fit_trees(cases.features, cases.gains, model).stored(prefix)
            learned[f"{prefix}/names"] = np.array(names)
            predicted = held_out_gains(cases, model)
            learned[f"{prefix}/calibration"] = _calibration(cases, predicted)
            helps = cases.gains > 0
            learned[f"{prefix}/calls"] = np.array([helps, (predicted > 0) == helps]).mean(axis=1)
            learned[f"{prefix}/means"] = cases.gains.mean(axis=0)
    return learned


@dataclass(frozen=True, eq=False)
class RecipeRules:
    """`means` are the recipes' average gains over the corpus. `calls` has two rows: the share of tables
    that each recipe helped, and the share on which trees that had not seen the family said so rightly."""

    model: str
    metric: str
    names: list[str]
    trees: Trees
    calibration: Floats
    means: Floats
    calls: Floats

    @classmethod
    def load(cls, learned: Learned, model: str, metric: str) -> RecipeRules:
        prefix = f"{model}/recipes/{metric}"
        names, *rest = (learned[f"{prefix}/{part}"] for part in ("names", "calibration", "means", "calls"))
        return cls(model, metric, names.tolist(), Trees.load(learned, prefix), *rest)

    def gains(self, features: Floats) -> Floats:
        gains = self.trees.predict(features[None])[0] * room(features[None], self.model)
        if self.metric == "neg_log_loss":
            return np.asarray(gains)
        # Nothing can be gained beyond the errors that there are, and a rare class's count in full.
        errors = features[_BEST_ERROR] + _lead(features[None], self.model)[0]
        return np.asarray(np.minimum(gains, errors + (self.metric != "accuracy") * max(features[_RECALL], 0)))

    def attributions(self, features: Floats) -> Floats:
        return np.asarray(self.trees.attributions(features) * room(features[None], self.model))

    def range(self, features: Floats, gain: float) -> tuple[float, float]:
        spread = np.sqrt(_variance_terms(features[None], np.array([[gain]]))[0, 0] @ self.calibration[:3])
        low, high = gain + spread * self.calibration[3:]
        return min(float(low), gain), max(float(high), gain)
