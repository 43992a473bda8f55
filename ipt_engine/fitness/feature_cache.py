"""Running a plan on one split, with every fitted column and construction computed only once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter

import numpy as np
import pandas as pd
from cachetools import LRUCache
from scipy import sparse

from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.fitness.shortcuts import one_hot, standardised
from ipt_engine.methods import CATEGORIES, NUMBERS, Stage
from ipt_engine.methods.owners import owners
from ipt_engine.methods.step import Step, Steps
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW
from ipt_engine.pipeline.plan import Branch, Construction, Plan
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.facts import has_gaps
from ipt_engine.tables.typed_columns import LARGEST_MAGNITUDE

CACHE_BYTES = 160_000_000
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


@dataclass(frozen=True, eq=False)
class _Source:
    """The columns of one split after the steps that work on the typed table.

    `levels` holds what each category's numbers stand for. `recipes` tells each derived column from any that
    another sequence has under the same name.
    """

    key: Hashable
    columns: dict[str, Block]
    levels: dict[str, Matrix]
    y: Integers
    seconds: float
    recipes: dict[str, Hashable] = field(default_factory=dict)

    def words(self, name: str, block: Block) -> Block:
        """A category's numbers as its levels again."""
        if name not in self.levels:
            return block
        levels = np.append(self.levels[name], np.nan)
        train, test = (levels[np.nan_to_num(part, nan=-1).astype(int)] for part in (block.train, block.test))
        return Block(train, test, block.seconds)

    def typed(self, names: tuple[str, ...]) -> Block:
        """These columns as the typed table has them."""

        def column(name: str) -> pd.Series:
            block = self.words(name, self.columns[name])
            cells = np.vstack([block.train, block.test]).ravel()
            return pd.Series(cells, dtype=cells.dtype)

        frame = pd.DataFrame({name: column(name) for name in names})
        return Block(frame.iloc[: len(self.y)], frame.iloc[len(self.y) :])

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
        self._arrays = _as_arrays(folds.frame, self._kinds)
        self._labels: dict[Hashable, int] = {}
        # A large sample needs room for its working copies, and the cache yields it.
        room = CACHE_BYTES - min(12 * folds.frame.size, CACHE_BYTES // 2)
        self._cache: LRUCache[Hashable, Block | _Source | _Whole] = LRUCache(room, lambda entry: entry.size)

    def prepare(self, plan: Plan, split: Split) -> tuple[list[Block], Integers]:
        """The blocks that side by side make the classifier's input, and its training labels."""
        source = self._source(split, plan.table)
        for column in plan.derived:
            source = self._with_derived(source, column)
        if not (plan.matrix or plan.table):
            first, *others = self._blocks(source, plan)
            first = replace(first, seconds=first.seconds + source.seconds) if source.seconds else first
            return [first, *others], source.y
        whole = self._whole(source, plan)
        return [whole.block], whole.y

    def each_column(self, split: Split, branch: Branch, derived: tuple[Derived, ...] = ()) -> list[Block]:
        """What the branch's steps make of each of its columns."""
        source = self._source(split, ())
        for column in derived:
            source = self._with_derived(source, column)
        return self._columns(source, branch.columns, branch.steps)

    def _blocks(self, source: _Source, plan: Plan) -> list[Block]:
        constructed = [self._construction(source, each) for each in plan.constructions]
        return self._branches(source, plan.branches) + constructed

    def _whole(self, source: _Source, plan: Plan) -> _Whole:
        if not plan.matrix:
            block = join(self._blocks(source, plan))
            train, test = (part if plan.native else bounded(part) for part in (block.train, block.test))
            return _Whole(Block(train, test, block.seconds + source.seconds), source.y)
        if not isinstance(whole := self._cache.get((source.key, plan)), _Whole):
            before = self._whole(source, replace(plan, matrix=plan.matrix[:-1]))
            whole = _Whole(*_run(plan.matrix[-1].build(), before.block, before.y))
            # Most are never asked for again, so a large one must not push the columns out.
            if whole.size < CACHE_BYTES // 400:
                self._keep((source.key, plan), whole)
        return whole

    def _keep(self, key: Hashable, entry: Block | _Source | _Whole) -> None:
        if entry.size < CACHE_BYTES // 4:
            self._cache[key] = entry

    def _source(self, split: Split, steps: Steps) -> _Source:
        key = (split, steps)
        if isinstance(source := self._cache.get(key), _Source):
            return source
        train, test = self._folds.rows(split)
        (cells, levels), y = self._arrays, self._folds.target.y[train]
        if steps:
            block = Block(self._folds.frame.iloc[train], self._folds.frame.iloc[test])
            for step in steps:
                block, y = _run(step.build(), block, y)
            return self._source_of(key, block, y, self._kinds)
        self._keep(key, source := _Source(key, _cut(cells, train, test), levels, y, 0.0))
        return source

    def _source_of(self, key: Hashable, tables: Block, y: Integers, kinds: Mapping[str, Kind]) -> _Source:
        cells, levels = _as_arrays(pd.concat([tables.train, tables.test]), kinds)
        columns = _cut(cells, np.arange(len(y)), len(y) + np.arange(len(tables.test)))
        self._keep(key, source := _Source(key, columns, levels, y, tables.seconds))
        return source

    def _with_derived(self, source: _Source, column: Derived) -> _Source:
        recipe = (column, *(source.recipes.get(name) for name in column.inputs))
        if not isinstance(made := self._cache.get(key := (source.key, recipe)), _Source):
            inputs = source.typed(column.inputs)
            if block := _tame_numbers(column, inputs, source.y):
                self._keep(
                    key,
                    made := _Source(
                        key, {column.name: replace(block, seconds=0.0)}, {}, source.y, block.seconds
                    ),
                )
            else:
                tables = _run(column.build(), inputs, source.y)[0]
                made = self._source_of(key, tables, source.y, {column.name: column.kind})
        columns, levels = source.columns | made.columns, source.levels | made.levels
        recipes = source.recipes | {column.name: recipe}
        return _Source(source.key, columns, levels, source.y, source.seconds + made.seconds, recipes)

    def _branches(self, source: _Source, branches: tuple[Branch, ...]) -> list[Block]:
        blocks = []
        for branch in branches:
            # The whole branch is kept too: most candidates share all but one of their parent's.
            key = (
                source.key,
                branch,
                *(its for name, its in source.recipes.items() if name in branch.columns),
            )
            if not isinstance(block := self._cache.get(key), Block):
                columns = self._columns(source, branch.columns, branch.steps)
                added = "".join(s.method for s in branch.steps if s.declaration.stage is Stage.BESIDE)
                widths = (each.train.shape[1] for each in columns)
                parts = tuple(
                    (name, added, width) for name, width in zip(branch.columns, widths, strict=True)
                )
                self._keep(key, block := replace(join(columns), parts=parts))
            blocks.append(block)
        return blocks

    def _columns(self, source: _Source, names: tuple[str, ...], steps: Steps) -> list[Block]:
        if not steps:
            return [source.columns[name] for name in names]
        last = steps[-1].declaration
        if last.applies is has_gaps and last.stage is Stage.IMPUTATION and len(steps) == 1:
            gaps = tuple(name for name in names if _has_gaps(source.columns[name]))
            if gaps != names:
                filled = dict(zip(gaps, self._columns(source, gaps, steps), strict=True))
                return [filled.get(name, source.columns[name]) for name in names]
        # One lookup for all the columns, because hashing the steps costs more than most lookups.
        label = self._labels.setdefault((source.key, steps), len(self._labels))
        keys = {name: (label, source.recipes.get(name, name)) for name in names}
        found = {name: block for name in names if isinstance(block := self._cache.get(keys[name]), Block)}
        if lacking := tuple(name for name in names if name not in found):
            inputs = self._columns(source, lacking, steps[:-1])
            if last.reads_words:
                inputs = [source.words(name, block) for name, block in zip(lacking, inputs, strict=True)]
            for name, block in zip(lacking, _run_together(steps[-1], inputs, source.y), strict=True):
                found[name] = block
                self._keep(keys[name], block)
        return [found[name] for name in names]

    def _construction(self, source: _Source, construction: Construction) -> Block:
        first, *weights = construction.steps
        key = (source.key, construction.inputs, first, *source.recipes.values())
        if not isinstance(block := self._cache.get(key), Block):
            block = join(self._branches(source, construction.inputs))
            if not first.declaration.unscaled:
                block = Block(bounded(block.train), bounded(block.test))
            self._keep(key, block := _run(first.build(), block, source.y)[0])
        for step in weights:
            block = _run(step.build(), block, source.y)[0]
        return replace(block, parts=(("", first.method, block.train.shape[1]),))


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


def _as_arrays(frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> tuple[dict[str, Matrix], dict[str, Matrix]]:
    """The cells of the columns in `kinds`, and the levels of those that are categories."""
    cells, levels = {}, {}
    for name, kind in kinds.items():
        if kind in CATEGORIES:
            codes, levels[name] = pd.factorize(frame[name].to_numpy(), sort=True)
            cells[name] = np.where(codes < 0, np.nan, codes)
        else:
            cells[name] = frame[name].to_numpy(dtype=object if kind is Kind.TEXT else float)
    return cells, levels


def _cut(cells: dict[str, Matrix], train: Integers, test: Integers) -> dict[str, Block]:
    return {name: Block(values[train, None], values[test, None]) for name, values in cells.items()}


def _tame_numbers(column: Derived, inputs: Block, y: Integers) -> Block | None:
    """A derived column that needs no typing, which costs more than most such columns do."""
    if column.kind not in NUMBERS:
        return None
    made = _run(column.step.build(), inputs, y)[0]
    train, test = (np.asarray(part, dtype=float).reshape(-1, 1) for part in (made.train, made.test))
    wild = any((np.abs(part) > LARGEST_MAGNITUDE).any() for part in (train, test))
    return None if wild else Block(train, test, made.seconds)


def _has_gaps(block: Block) -> bool:
    return bool(np.isnan(block.train.sum() + block.test.sum()))


def _run(estimator: Estimator, block: Block, y: Integers) -> tuple[Block, Integers]:
    start = perf_counter()
    if hasattr(estimator, "fit_resample"):
        (train, y), test = estimator.fit_resample(block.train, y), block.test
    elif scaled := standardised(estimator, block.train, block.test):
        train, test = scaled
    else:
        train, test = estimator.fit_transform(block.train, y), estimator.transform(block.test)
    return Block(train, test, block.seconds + perf_counter() - start), y


def _run_together(step: Step, inputs: list[Block], y: Integers) -> list[Block]:
    """One call for many columns, and its output cut up again by the column that it came from."""
    estimator, start = step.build(), perf_counter()
    encoded = [one_hot(estimator, block.train, block.test, _DENSE_WIDTH) for block in inputs]
    if all(encoded):
        seconds = (perf_counter() - start + sum(block.seconds for block in inputs)) / len(inputs)
        return [Block(train, test, seconds) for train, test in filter(None, encoded)]
    whole = _run(estimator, join(inputs), y)[0]
    widths = [block.train.shape[1] for block in inputs]
    if len(inputs) == 1:
        widths = [whole.train.shape[1]]
    elif whole.train.shape[1] != sum(widths):
        if (places := owners(estimator)) is None or (np.diff(places) < 0).any():
            return [_run_together(step, [block], y)[0] for block in inputs]
        widths = np.add.reduceat(
            np.bincount(places, minlength=sum(widths)), np.cumsum([0, *widths[:-1]])
        ).tolist()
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
