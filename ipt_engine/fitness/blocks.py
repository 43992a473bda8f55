"""Blocks of features for the training and test rows of one split, and running a step on them."""

from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import numpy as np
from scipy import sparse

from ipt_engine.fitness.shortcuts import one_hot, standardised
from ipt_engine.methods.owners import owners
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW

# Joining is quicker with dense blocks, so a sparse one stays sparse only if it is wider than this.
_DENSE_WIDTH = 32
# A column's name, the method that added features beside it if one did, and the number of features.
Part = tuple[str, str, int]


@dataclass(frozen=True, eq=False)
class Block:
    """Some columns of the training and the test rows, and the seconds that they took to make.

    `parts` says, from left to right, what its columns were made from and how many each source gave.
    """

    train: Matrix
    test: Matrix
    seconds: float = 0.0
    parts: tuple[Part, ...] = ()

    @cached_property
    def tame(self) -> tuple[Matrix, Matrix]:
        """The training and the test rows, within the pipeline's bounds."""
        return bounded(self.train), bounded(self.test)

    @property
    def size(self) -> int:
        """Roughly its bytes."""
        return 500 + int(self.train.size + self.test.size) * (12 if sparse.issparse(self.train) else 8)


def join(blocks: list[Block]) -> Block:
    """Blocks side by side, sparse by the same rule as in the pipeline."""
    seconds = sum(block.seconds for block in blocks)
    trains, tests = [block.train for block in blocks], [block.test for block in blocks]
    filled, cells = sum(part.size for part in trains), sum(part.shape[0] * part.shape[1] for part in trains)
    if filled < SPARSE_BELOW * cells:
        return Block(sparse.hstack(trains, format="csr"), sparse.hstack(tests, format="csr"), seconds)
    if len(blocks) == 1:
        return Block(dense(trains[0]), dense(tests[0]), seconds)
    # Column-major, so that a column's statistics do not depend on which columns stand beside it.
    train, test = (np.concatenate([dense(part).T for part in parts]).T for parts in (trains, tests))
    return Block(train, test, seconds)


def run_estimator(estimator: Estimator, block: Block, y: Integers) -> tuple[Block, Integers]:
    start = perf_counter()
    if hasattr(estimator, "fit_resample"):
        (train, y), test = estimator.fit_resample(block.train, y), block.test
    elif scaled := standardised(estimator, block.train, block.test):
        train, test = scaled
    else:
        train, test = estimator.fit_transform(block.train, y), estimator.transform(block.test)
    return Block(train, test, block.seconds + perf_counter() - start), y


def run_on_each(step: Step, inputs: list[Block], y: Integers) -> list[Block]:
    """One call for many columns, and its output cut up again by the column that it came from."""
    estimator, start = step.build(), perf_counter()
    encoded = [one_hot(estimator, block.train, block.test, _DENSE_WIDTH) for block in inputs]
    if all(encoded):
        seconds = (perf_counter() - start + sum(block.seconds for block in inputs)) / len(inputs)
        return [Block(train, test, seconds) for train, test in filter(None, encoded)]
    whole = run_estimator(estimator, join(inputs), y)[0]
    widths = [block.train.shape[1] for block in inputs]
    if len(inputs) == 1:
        widths = [whole.train.shape[1]]
    elif whole.train.shape[1] != sum(widths):
        if (places := owners(estimator)) is None or (np.diff(places) < 0).any():
            return [run_on_each(step, [block], y)[0] for block in inputs]
        outputs = np.bincount(places, minlength=sum(widths))
        widths = np.add.reduceat(outputs, np.cumsum([0, *widths[:-1]])).tolist()
    train, test = whole.train, whole.test
    if sparse.issparse(train):
        narrow = max(widths) <= _DENSE_WIDTH
        train, test = (dense(train), dense(test)) if narrow else (train.tocsc(), test.tocsc())

    def part(matrix: Matrix, end: int, width: int) -> Matrix:
        piece = matrix[:, end - width : end]
        stays_sparse = sparse.issparse(piece) and width > _DENSE_WIDTH
        return piece if stays_sparse else np.array(dense(piece), float, order="F")

    return [
        Block(part(train, end, width), part(test, end, width), whole.seconds / len(inputs))
        for end, width in zip(np.cumsum(widths), widths, strict=True)
    ]
