"""The blocks of features that a distance is summed over, and a first guess at what each should weigh."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ipt_engine.evidence.changes import Change
from ipt_engine.evidence.neighbourhoods import WIDEST
from ipt_engine.evidence.sample import Sample
from ipt_engine.fitness.blocks import Block, join
from ipt_engine.fitness.folds import Split
from ipt_engine.methods.step import Steps
from ipt_engine.numerics.arrays import Floats, Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.plan import Branch, Plan

# A column, the steps that it goes through, and the derived columns that it needs.
_Chain = tuple[str, Steps, tuple[Derived, ...]]

# Chosen on the training tables: the ridge's penalty for each row, the share of the noise that even a useless
# block is credited with, and the power that tempers the guess.
_PENALTY, _FLOOR, _TEMPER = 0.03, 0.005, 0.8


def blocks_of(sample: Sample, forms: Sequence[Change], splits: Sequence[Split]) -> list[list[Block]]:
    """For each split, the features of each form, and last those of all the other columns.

    A form without steps is a column as the default has it.
    """
    usual, wanted = _chains(sample.start.plan()), []
    for form in forms:
        if form.methods:
            its = _chains(form.applied(sample.start).plan())[str(form.column)]
            wanted.append([chain for chain in its if form.slot[1] in ("", chain[1][0].method)])
        else:
            wanted.append(usual.pop(str(form.column), []))
    wanted.append([chain for its in usual.values() for chain in its])
    return [_made(sample, split, wanted) for split in splits]


def _chains(plan: Plan) -> dict[str, list[_Chain]]:
    chains, derived = defaultdict(list), {each.name for each in plan.derived}
    for branch in plan.branches:
        for name in branch.columns:
            chains[name].append((name, branch.steps, plan.derived if name in derived else ()))
    return chains


def _made(sample: Sample, split: Split, wanted: list[list[_Chain]]) -> list[Block]:
    sharing = defaultdict(list)
    made: dict[_Chain, Block] = {}
    for name, steps, derived in dict.fromkeys(chain for its in wanted for chain in its):
        sharing[steps, derived].append(name)
    for (steps, derived), names in sharing.items():
        blocks = sample.features.each_column(split, Branch(tuple(names), steps), derived)
        made |= {(name, steps, derived): block for name, block in zip(names, blocks, strict=True)}
    train, test = (np.zeros((len(rows), 1)) for rows in sample.folds.rows(split))
    joined = (join([made[chain] for chain in its] or [Block(train, test)]) for its in wanted)
    return [Block(bounded(each.train), bounded(each.test)) for each in joined]


def variance(features: Matrix) -> float:
    """Summed over the features: half the mean squared distance between two rows."""
    means = np.ravel(features.mean(axis=0))
    return max(float(row_norms(features, squared=True).mean() - means @ means), 0.0)


def first_guess(blocks: Sequence[Block], variances: Floats, Y: Floats) -> Floats:
    """Weights under which a block moves distances about as it moves an additive model's predictions."""
    Y = Y - Y.mean(axis=0)
    parts = [_basis(block.train, Y) for block in blocks]
    X = np.hstack([part - part.mean(axis=0) for part in parts], dtype=np.float32)
    gram = (X.T @ X).astype(float)
    inverse = np.linalg.inv(gram + (_PENALTY * len(X) + 10) * np.eye(len(gram)))
    coefficients = inverse @ (X.T @ Y)
    noise = np.sum((Y - X @ coefficients.astype(np.float32)) ** 2) / len(X)
    # What a block would seem to explain by chance is taken off.
    explained = gram * (coefficients @ coefficients.T - noise * inverse @ gram @ inverse) / len(X)
    ends = np.cumsum([0, *(part.shape[1] for part in parts)])
    told = np.array([explained[a:b, a:b].sum() for a, b in pairwise(ends)])
    slopes = told.clip(0) / (variances + 0.05)
    return np.asarray((slopes + _FLOOR * (noise + 0.3 * slopes.max()) + 1e-9) ** _TEMPER)


def _basis(features: Matrix, Y: Floats) -> Floats:
    """A number with bends at its quartiles. Many levels or words as their mean target in the other rows."""
    if features.shape[1] > WIDEST:
        features, Y = sparse.csr_matrix(features), Y[:, :6]
        squares = features.multiply(features)
        shares = 1 / (np.ravel(squares.sum(axis=0)) + 2)
        means = features @ (shares[:, None] * (features.T @ Y)) - (squares @ shares)[:, None] * Y
        return np.asarray(means / (means.std(axis=0) + 1e-9))
    values = dense(features).clip(-6, 6)
    if values.shape[1] > 1:
        return np.asarray(values)
    quartiles = np.sort(values[:, 0])[np.arange(1, 4) * len(values) // 4]
    return np.hstack([values, np.abs(values - quartiles) / 2])
