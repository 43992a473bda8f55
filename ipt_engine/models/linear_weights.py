"""What the solvers of linear models share: blocks of columns in, weights out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ipt_engine.numerics.arrays import Floats, Matrix
from ipt_engine.numerics.matrices import dense

# From blocks of training columns, their target and perhaps a guess at the weights, to the weights. These
# have a column for each output, and a row for the intercept, each dense column and then each sparse one.
type Solver = Callable[[list[Matrix], Any, Floats | None], Floats]


def parted(blocks: list[Matrix], dense_up_to: int = 0) -> tuple[Floats, Matrix]:
    """The dense blocks side by side, and the sparse ones, which follow the others if all are that narrow."""
    nothing = np.empty((blocks[0].shape[0], 0))
    solid = [block for block in blocks if not sparse.issparse(block)] or [nothing]
    thin = [block for block in blocks if sparse.issparse(block)]
    if sum(block.shape[1] for block in blocks) <= dense_up_to:
        solid, thin = [*solid, *map(dense, thin)], []
    return (
        solid[0] if len(solid) == 1 else np.concatenate([block.T for block in solid]).T,
        sparse.hstack(thin, format="csr") if len(thin) > 1 else thin[0].tocsr() if thin else nothing,
    )


def weighted_sums(blocks: list[Matrix], weights: Floats) -> Floats:
    sums, start = weights[0], 1
    for block in sorted(blocks, key=sparse.issparse):
        sums = sums + block @ weights[start : start + block.shape[1]]
        start += block.shape[1]
    return np.asarray(sums)
