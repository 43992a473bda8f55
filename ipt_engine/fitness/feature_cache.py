"""Running a plan on one split, with every fitted column and construction computed only once."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
import pandas as pd
from cachetools import LRUCache
from scipy import sparse

from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.methods import CATEGORIES, Stage
from ipt_engine.methods.step import Step, Steps
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW
from ipt_engine.pipeline.plan import Branch, Construction, Plan
from ipt_engine.tables import Kind, Schema

CACHE_BYTES = 160_000_000
# Joining is quicker with dense blocks, so a sparse one stays sparse only if it is wider than this.
_DENSE_WIDTH = 32


@dataclass(frozen=True, eq=False)
class Block:
    """Some columns of the training and the test rows, and the seconds that they took to make."""

    train: Matrix
    test: Matrix
    seconds: float = 0.0

    @property
    def size(self) -> int:
        """Roughly its bytes."""
        return 500 + int(self.train.size + self.test.size) * (12 if sparse.issparse(self.train) else 8)


@dataclass(frozen=True, eq=False)
class _Source:
    """The columns of one split after the steps that work on the typed table."""

    key: Hashable
    columns: dict[str, Block]
    y: Integers
    seconds: float

    @property
    def size(self) -> int:
        return sum(block.size for block in self.columns.values())


@dataclass(frozen=True, eq=False)
class _Whole:
    """The joined columns after some global steps, which may have changed the training rows."""

    block: Block
    y: Integers

    @property
    def size(self) -> int:
        return self.block.size


class Features:
    """The same steps as the pipeline runs, except that categories arrive as numbers in their sorted order."""

    def __init__(self, folds: Folds, schema: Schema) -> None:
        self._folds = folds
        self._kinds = schema.kinds
        self._cells = self._as_arrays(folds.frame)
        self._labels: dict[Hashable, int] = {}
        # A large sample needs room for its working copies, and the cache yields it.
        room = CACHE_BYTES - min(12 * folds.frame.size, CACHE_BYTES // 2)
        self._cache: LRUCache[Hashable, Block | _Source | _Whole] = LRUCache(room, lambda entry: entry.size)

    def prepare(self, plan: Plan, split: Split) -> tuple[list[Block], Integers]:
        """The blocks that side by side make the classifier's input, and its training labels."""
        source = self._source(split, plan.table)
        if not plan.matrix and not plan.table:
            return self._blocks(source, plan), source.y
        whole = self._whole(source, plan)
        return [whole.block], whole.y

    def _blocks(self, source: _Source, plan: Plan) -> list[Block]:
        constructed = [self._construction(source, each) for each in plan.constructions]
        return self._branches(source, plan.branches) + constructed

    def _whole(self, source: _Source, plan: Plan) -> _Whole:
        if not plan.matrix:
            block = join(self._blocks(source, plan))
            block = Block(bounded(block.train), bounded(block.test), block.seconds + source.seconds)
            return _Whole(block, source.y)
        if not isinstance(whole := self._cache.get((source.key, plan)), _Whole):
            before = self._whole(source, replace(plan, matrix=plan.matrix[:-1]))
            whole = _Whole(*_run(plan.matrix[-1].build(), before.block, before.y))
            # Most are never asked for again, so a large one must not push the columns out.
            if whole.size < CACHE_BYTES // 400:
                self._keep((source.key, plan), whole)
        return whole

    def _as_arrays(self, frame: pd.DataFrame) -> dict[str, Matrix]:
        arrays = {}
        for name, column in frame.items():
            if self._kinds[name] in CATEGORIES:
                codes = pd.factorize(column, sort=True)[0]
                arrays[name] = np.where(codes < 0, np.nan, codes)
            else:
                arrays[name] = column.to_numpy(dtype=object if self._kinds[name] is Kind.TEXT else float)
        return arrays

    def _keep(self, key: Hashable, entry: Block | _Source | _Whole) -> None:
        if entry.size < CACHE_BYTES // 4:
            self._cache[key] = entry

    def _source(self, split: Split, steps: Steps) -> _Source:
        key = (split, steps)
        if isinstance(source := self._cache.get(key), _Source):
            return source
        train, test = self._folds.rows(split)
        cells, y, seconds = self._cells, self._folds.target.y[train], 0.0
        if steps:
            block = Block(self._folds.frame.iloc[train], self._folds.frame.iloc[test])
            for step in steps:
                block, y = _run(step.build(), block, y)
            cells, seconds = self._as_arrays(pd.concat([block.train, block.test])), block.seconds
            train, test = np.arange(len(y)), len(y) + np.arange(len(test))
        columns = {name: Block(values[train, None], values[test, None]) for name, values in cells.items()}
        self._keep(key, source := _Source(key, columns, y, seconds))
        return source

    def _branches(self, source: _Source, branches: tuple[Branch, ...]) -> list[Block]:
        blocks = []
        for branch in branches:
            # The whole branch is kept too: most candidates share all but one of their parent's.
            if not isinstance(block := self._cache.get((source.key, branch)), Block):
                block = join(self._columns(source, branch.columns, branch.steps))
                self._keep((source.key, branch), block)
            blocks.append(block)
        return blocks

    def _columns(self, source: _Source, names: tuple[str, ...], steps: Steps) -> list[Block]:
        if not steps:
            return [source.columns[name] for name in names]
        if steps[-1].declaration.stage is Stage.IMPUTATION and len(steps) == 1:
            gaps = tuple(name for name in names if _has_gaps(source.columns[name]))
            if gaps != names:
                filled = dict(zip(gaps, self._columns(source, gaps, steps), strict=True))
                return [filled.get(name, source.columns[name]) for name in names]
        # One lookup for all the columns, because hashing the steps costs more than most lookups.
        label = self._labels.setdefault((source.key, steps), len(self._labels))
        found = {name: block for name in names if isinstance(block := self._cache.get((label, name)), Block)}
        if lacking := tuple(name for name in names if name not in found):
            inputs = self._columns(source, lacking, steps[:-1])
            for name, block in zip(lacking, _run_together(steps[-1], inputs, source.y), strict=True):
                found[name] = block
                self._keep((label, name), block)
        return [found[name] for name in names]

    def _construction(self, source: _Source, construction: Construction) -> Block:
        first, *weights = construction.steps
        key = (source.key, construction.inputs, first)
        if not isinstance(block := self._cache.get(key), Block):
            block = join(self._branches(source, construction.inputs))
            if not first.declaration.unscaled:
                block = Block(bounded(block.train), bounded(block.test))
            self._keep(key, block := _run(first.build(), block, source.y)[0])
        for step in weights:
            block = _run(step.build(), block, source.y)[0]
        return block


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


def _has_gaps(block: Block) -> bool:
    return bool(np.isnan(block.train.sum() + block.test.sum()))


def _run(estimator: Estimator, block: Block, y: Integers) -> tuple[Block, Integers]:
    start = perf_counter()
    if hasattr(estimator, "fit_resample"):
        (train, y), test = estimator.fit_resample(block.train, y), block.test
    else:
        train, test = estimator.fit_transform(block.train, y), estimator.transform(block.test)
    return Block(train, test, block.seconds + perf_counter() - start), y


def _run_together(step: Step, inputs: list[Block], y: Integers) -> list[Block]:
    """One call for many columns, and its output cut up again by the column that it came from."""
    estimator = step.build()
    whole = _run(estimator, join(inputs), y)[0]
    widths = [block.train.shape[1] for block in inputs]
    if len(inputs) == 1:
        widths = [whole.train.shape[1]]
    elif whole.train.shape[1] != sum(widths):
        owners = [f"{owner}:{place}" for owner, width in enumerate(widths) for place in range(width)]
        names = estimator.get_feature_names_out(np.array(owners, dtype=object))
        widths = np.bincount([int(name.split(":", 1)[0].rsplit("_", 1)[-1]) for name in names]).tolist()
    train, test = whole.train, whole.test
    if sparse.issparse(train):
        train, test = (
            (dense(train), dense(test)) if max(widths) <= _DENSE_WIDTH else (train.tocsc(), test.tocsc())
        )

    def part(matrix: Matrix, end: int, width: int) -> Matrix:
        piece = matrix[:, end - width : end]
        return (
            piece
            if sparse.issparse(piece) and width > _DENSE_WIDTH
            else np.array(dense(piece), float, order="F")
        )

    return [
        Block(part(train, end, width), part(test, end, width), whole.seconds / len(inputs))
        for end, width in zip(np.cumsum(widths), widths, strict=True)
    ]
