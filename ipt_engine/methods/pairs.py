"""Construction from pairs of columns: Reis's arithmetic, and products chosen for a linear model."""

from typing import Any

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.nonlinear import Ramps
from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import MAX_CELLS, dense, inverse_root
from ipt_engine.numerics.relevance import most_relevant, relevance, uncorrelated
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.facts import Facts, several_columns
from ipt_engine.tables.target import target_matrix


class PairwiseArithmetic(MatrixTransformer):
    """Sums, differences, products and ratios of two columns, after a correlation filter.

    Up to `candidates` are drawn and ordered by how their ranks differ between the classes. The
    first `features` that do not repeat a column or each other are kept, clipped and standardised.
    """

    def __init__(self, features: int = 30, threshold: float = 0.95, candidates: int = 2000) -> None:
        self.features = features
        self.threshold = threshold
        self.candidates = candidates

    def _learn(self, X: Matrix, y: Any) -> None:
        most = max(min(self.features, MAX_CELLS // len(X)), 1)
        rows = some_rows(len(X), 800)
        X, Y = X[rows], target_matrix(y)[rows]
        columns = most_relevant(X, Y, 100)
        first, second = columns[np.array(np.triu_indices(len(columns), int(len(columns) > 1)))]
        terms = np.array([np.tile(first, 4), np.tile(second, 4), np.repeat(np.arange(4), len(first))])
        terms = terms[:, some_rows(terms.shape[1], self.candidates)]
        values = self.compute(X, terms)
        low, middle, high = np.quantile(values[:: 1 + len(X) // 100], [0.1, 0.5, 0.9], axis=0)
        # Squashing is a cheap stand-in for ranking: a ratio's few huge values must not decide.
        squashed = np.tanh((values - middle) / np.maximum(high - low, 1e-30) * 3)
        order = np.argsort(-relevance(squashed, Y).round(9), kind="stable")[: 5 * most + 100]
        both = np.hstack(
            [X[:, columns], np.clip(values[:, order], *np.quantile(values[:, order], [0.01, 0.99], axis=0))]
        )
        kept = uncorrelated(both, self.threshold, both.shape[1]) - len(columns)
        kept = order[kept[kept >= 0][:most]] if kept.max() >= 0 else order[:1]
        self.terms_ = terms[:, kept]
        self.owners_ = self.terms_[:2].T
        self.low_, self.high_ = np.quantile(values[:, kept], [0.01, 0.99], axis=0)
        clipped = np.clip(values[:, kept], self.low_, self.high_)
        self.mean_, self.spread_ = clipped.mean(axis=0), np.maximum(clipped.std(axis=0), 1e-12)

    @staticmethod
    def compute(X: Floats, terms: Integers) -> Floats:
        values = np.empty((terms.shape[1], len(X)))
        for code, operation in enumerate((np.add, np.subtract, np.multiply, np.divide)):
            first, second = terms[:2, terms[2] == code]
            with np.errstate(all="ignore"):
                values[terms[2] == code] = operation(X.T[first], X.T[second])
        return np.asarray(np.clip(np.nan_to_num(values, copy=False, posinf=0, neginf=0), -1e60, 1e60).T)

    def _apply(self, X: Matrix) -> Matrix:
        return (np.clip(self.compute(X, self.terms_), self.low_, self.high_) - self.mean_) / self.spread_

    def _names(self, names: list[str]) -> list[str]:
        return [f"{names[first]} {'+-*/'[code]} {names[second]}" for first, second, code in self.terms_.T]


def _two_numbers(facts: Facts) -> bool:
    return facts.numbers > 1


@method(
    "construction",
    Stage.BESIDE,
    applies=_two_numbers,
    unscaled=True,
    parameters={
        "features": Integer(1, 300, 30, log=True),
        "threshold": Real(0.7, 0.99, 0.95),
        "weight": Real(0.05, 10, 1, log=True),
    },
    width=lambda parameters, given, classes: min(parameters["features"], 2 * given**2),
)
def pairwise(features: int, threshold: float) -> Estimator:
    """Add sums, differences, products and ratios of numeric columns, less those that repeat another."""
    return PairwiseArithmetic(features, threshold)


class Products(MatrixTransformer):
    """Products of two ramps (see `Ramps`), chosen in rounds for what a linear model still gets wrong."""

    def __init__(self, features: int = 50, pieces: int = 1) -> None:
        self.features = features
        self.pieces = pieces

    def _learn(self, X: Matrix, y: Any) -> None:
        most = max(min(self.features, MAX_CELLS // X.shape[0]), 1)
        rows = some_rows(X.shape[0], max(3000, 8 * most))
        X, Y = X[rows], target_matrix(y)[rows]
        self.columns_ = most_relevant(X, Y, min(150, 300 // self.pieces))
        X = dense(X[:, self.columns_])
        self.low_, self.high_ = np.quantile(X, [0.01, 0.99], axis=0)
        self.high_ = np.where(self.high_ > self.low_, self.high_, X.max(axis=0))
        self.ramps_ = Ramps(self.pieces).fit(np.clip(X, self.low_, self.high_))
        basis = self.ramps_.transform(X)
        self.mean_, self.spread_ = basis.mean(axis=0), np.maximum(basis.std(axis=0), 0.15)
        basis = ((basis - self.mean_) / self.spread_).astype(np.float32)
        self.pairs_ = self._choose(basis, Y, self.ramps_.owners_, most)
        self.owners_ = self.columns_[self.ramps_.owners_[self.pairs_.T]]

    @staticmethod
    def _choose(basis: Floats, Y: Floats, owners: Integers, most: int) -> Integers:
        first, second = np.triu_indices(basis.shape[1])
        sizes = ((basis**2).T @ basis**2)[first, second] + 0.2 * len(basis)
        residuals, added = (Y - Y.mean(axis=0)).astype(np.float32), basis
        free, chosen = np.ones(len(first), dtype=bool), np.empty(0, dtype=int)
        for remaining in range(1 if len(first) <= most else 5, 0, -1):
            added = added - added.mean(axis=0)
            gram = (added.T @ added).astype(float) + 0.02 * len(added) * np.eye(added.shape[1])
            root = inverse_root(gram).astype(np.float32)
            residuals = residuals - added @ (root.T @ (root @ (added.T @ residuals)))
            # The few strongest directions of error stand for all the classes.
            directions = np.linalg.eigh(residuals.T @ residuals)[1][:, -min(max(Y.shape[1] - 1, 1), 4) :]
            fit = sum(((basis * error[:, None]).T @ basis) ** 2 for error in (residuals @ directions).T)
            order = np.argsort(-(np.asarray(fit)[first, second] / sizes), kind="stable")
            order = order[free[order]]
            # Neighbouring ramps say much the same, so each pair of columns first gets one turn.
            turns = np.unique((owners[first] * len(owners) + owners[second])[order], return_index=True)[1]
            order = np.concatenate([order[np.sort(turns)], np.delete(order, turns)])
            picked = order[: -(-(most - len(chosen)) // remaining)]
            if not len(picked):
                break
            free[picked], chosen = False, np.append(chosen, picked)
            added = basis[:, first[picked]] * basis[:, second[picked]]
        return np.array([first[chosen], second[chosen]])

    def _apply(self, X: Matrix) -> Matrix:
        basis = ((self.ramps_.transform(dense(X[:, self.columns_])) - self.mean_) / self.spread_).T
        return (basis[self.pairs_[0]] * basis[self.pairs_[1]]).T

    def _names(self, names: list[str]) -> list[str]:
        factors = [names[column] for column in self.columns_]
        factors = factors if self.pieces == 1 else list(self.ramps_.get_feature_names_out(factors))
        return [f"{factors[first]} * {factors[second]}" for first, second in self.pairs_.T]


@method(
    "construction",
    Stage.BESIDE,
    applies=several_columns,
    parameters={
        "features": Integer(2, 1500, 50, log=True),
        "pieces": Integer(1, 16, 1, log=True),
        "weight": Real(0.02, 5, 0.3, log=True),
    },
    width=lambda parameters, given, classes: min(
        parameters["features"], (given * parameters["pieces"] + 1) ** 2 / 2
    ),
)
def products(features: int, pieces: int) -> Estimator:
    """Add the products of two columns, or of stretches of them, that a linear model misses most."""
    return Products(features, pieces)
