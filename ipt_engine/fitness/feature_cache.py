"""Running a plan on one split, with every fitted column and construction computed only once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from cachetools import LRUCache

from ipt_engine.fitness.blocks import Block, join, run_estimator, run_on_each
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.fitness.split_columns import SplitColumns, as_arrays, cut
from ipt_engine.methods import NUMBERS, Stage
from ipt_engine.methods.step import Steps
from ipt_engine.numerics.arrays import Integers
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.plan import Branch, Construction, Plan
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.facts import has_gaps
from ipt_engine.tables.typed_columns import LARGEST_MAGNITUDE

CACHE_BYTES = 160_000_000


@dataclass(frozen=True, eq=False)
class _Whole:
    """The joined columns after some global steps, which may have changed the training rows."""

    block: Block
    y: Integers

    @property
    def size(self) -> int:
        return self.block.size


class FeatureCache:
    """The same steps as the pipeline runs, except that categories arrive as numbers in their sorted order."""

    def __init__(self, folds: Folds, schema: Schema) -> None:
        self._folds = folds
        self._kinds = schema.kinds
        self._arrays = as_arrays(folds.frame, self._kinds)
        self._labels: dict[Hashable, int] = {}
        # The working copies of a large sample take memory too, so its cache is smaller.
        room = CACHE_BYTES - min(12 * folds.frame.size, CACHE_BYTES // 2)
        self._cache: LRUCache[Hashable, Block | SplitColumns | _Whole] = LRUCache(
            room, lambda entry: entry.size
        )

    def prepare(self, plan: Plan, split: Split) -> tuple[list[Block], Integers]:
        """The blocks that side by side make the model's input, and the target of their training rows."""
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

    def _blocks(self, source: SplitColumns, plan: Plan) -> list[Block]:
        constructed = [self._construction(source, each) for each in plan.constructions]
        return self._branches(source, plan.branches) + constructed

    def _whole(self, source: SplitColumns, plan: Plan) -> _Whole:
        if not plan.matrix:
            block = join(self._blocks(source, plan))
            train, test = (part if plan.native else bounded(part) for part in (block.train, block.test))
            return _Whole(Block(train, test, block.seconds + source.seconds), source.y)
        if not isinstance(whole := self._cache.get((source.key, plan)), _Whole):
            before = self._whole(source, replace(plan, matrix=plan.matrix[:-1]))
            whole = _Whole(*run_estimator(plan.matrix[-1].build(), before.block, before.y))
            # Most are never asked for again, so a large one must not push the columns out.
            if whole.size < CACHE_BYTES // 400:
                self._keep((source.key, plan), whole)
        return whole

    def _keep(self, key: Hashable, entry: Block | SplitColumns | _Whole) -> None:
        if entry.size < CACHE_BYTES // 4:
            self._cache[key] = entry

    def _source(self, split: Split, steps: Steps) -> SplitColumns:
        key = (split, steps)
        if isinstance(source := self._cache.get(key), SplitColumns):
            return source
        train, test = self._folds.rows(split)
        (cells, levels), y = self._arrays, self._folds.target.y[train]
        if steps:
            block = Block(self._folds.frame.iloc[train], self._folds.frame.iloc[test])
            for step in steps:
                block, y = run_estimator(step.build(), block, y)
            return self._source_of(key, block, y, self._kinds)
        self._keep(key, source := SplitColumns(key, cut(cells, train, test), levels, y, 0.0))
        return source

    def _source_of(
        self, key: Hashable, tables: Block, y: Integers, kinds: Mapping[str, Kind]
    ) -> SplitColumns:
        cells, levels = as_arrays(pd.concat([tables.train, tables.test]), kinds)
        columns = cut(cells, np.arange(len(y)), len(y) + np.arange(len(tables.test)))
        self._keep(key, source := SplitColumns(key, columns, levels, y, tables.seconds))
        return source

    def _with_derived(self, source: SplitColumns, column: Derived) -> SplitColumns:
        definition = (column, *(source.definitions.get(name) for name in column.inputs))
        key = (source.key, definition)
        if not isinstance(made := self._cache.get(key), SplitColumns):
            inputs = source.typed(column.inputs)
            if block := _tame_numbers(column, inputs, source.y):
                made = SplitColumns(
                    key, {column.name: replace(block, seconds=0.0)}, {}, source.y, block.seconds
                )
                self._keep(key, made)
            else:
                tables = run_estimator(column.build(), inputs, source.y)[0]
                made = self._source_of(key, tables, source.y, {column.name: column.kind})
        columns, levels = source.columns | made.columns, source.levels | made.levels
        definitions = source.definitions | {column.name: definition}
        return SplitColumns(source.key, columns, levels, source.y, source.seconds + made.seconds, definitions)

    def _branches(self, source: SplitColumns, branches: tuple[Branch, ...]) -> list[Block]:
        blocks = []
        for branch in branches:
            # The whole branch is kept too: most candidates share all but one of their parent's.
            definitions = (its for name, its in source.definitions.items() if name in branch.columns)
            key = (source.key, branch, *definitions)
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

    def _columns(self, source: SplitColumns, names: tuple[str, ...], steps: Steps) -> list[Block]:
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
        keys = {name: (label, source.definitions.get(name, name)) for name in names}
        found = {name: block for name in names if isinstance(block := self._cache.get(keys[name]), Block)}
        if lacking := tuple(name for name in names if name not in found):
            inputs = self._columns(source, lacking, steps[:-1])
            if last.reads_words:
                inputs = [source.words(name, block) for name, block in zip(lacking, inputs, strict=True)]
            for name, block in zip(lacking, run_on_each(steps[-1], inputs, source.y), strict=True):
                found[name] = block
                self._keep(keys[name], block)
        return [found[name] for name in names]

    def _construction(self, source: SplitColumns, construction: Construction) -> Block:
        first, *weights = construction.steps
        key = (source.key, construction.inputs, first, *source.definitions.values())
        if not isinstance(block := self._cache.get(key), Block):
            block = join(self._branches(source, construction.inputs))
            if not first.declaration.unscaled:
                block = Block(bounded(block.train), bounded(block.test))
            self._keep(key, block := run_estimator(first.build(), block, source.y)[0])
        for step in weights:
            block = run_estimator(step.build(), block, source.y)[0]
        return replace(block, parts=(("", first.method, block.train.shape[1]),))


def _tame_numbers(column: Derived, inputs: Block, y: Integers) -> Block | None:
    """A derived column that needs no typing, which costs more than most such columns do."""
    if column.kind not in NUMBERS:
        return None
    made = run_estimator(column.step.build(), inputs, y)[0]
    train, test = (np.asarray(part, dtype=float).reshape(-1, 1) for part in (made.train, made.test))
    wild = any((np.abs(part) > LARGEST_MAGNITUDE).any() for part in (train, test))
    return None if wild else Block(train, test, made.seconds)


def _has_gaps(block: Block) -> bool:
    return bool(np.isnan(block.train.sum() + block.test.sum()))
