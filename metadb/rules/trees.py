"""Regression trees as plain arrays: stored without pickles, and walked without scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ipt_engine.numerics.arrays import Floats, Integers
from metadb.store.records import Learned


@dataclass(frozen=True)
class Condition:
    feature: int
    above: bool
    threshold: float


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of one or more trees, whose predictions are averaged. A leaf is its own child.

    `value` has a row for each node, inner ones too, and a column for each output.
    """

    roots: Integers
    feature: Integers
    threshold: Floats
    children: Integers
    value: Floats
    rows: Integers

    @classmethod
    def of(cls, fitted: Sequence[Any]) -> Trees:
        """From fitted scikit-learn regression trees."""
        trees = [each.tree_ for each in fitted]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [
            root
            + np.where(
                tree.children_left < 0, np.arange(tree.node_count), [tree.children_left, tree.children_right]
            )
            for root, tree in zip(roots, trees, strict=True)
        ]
        return cls(
            roots.astype(np.int32),
            np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            np.hstack(children).astype(np.int32),
            np.concatenate([tree.value[:, :, 0] for tree in trees]).astype(np.float16),
            np.concatenate([tree.n_node_samples for tree in trees]).astype(np.int32),
        )

    def stored(self, prefix: str) -> Learned:
        return {f"{prefix}/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def load(cls, learned: Learned, prefix: str) -> Trees:
        return cls(*(learned[f"{prefix}/{field.name}"] for field in fields(cls)))

    def walk(self, X: Floats) -> Iterator[Integers]:
        """Level by level from the roots, the node of each row (first axis) in each tree."""
        nodes, rows = np.tile(self.roots, (len(X), 1)), np.arange(len(X))[:, None]
        while True:
            yield nodes
            above = X[rows, self.feature[nodes]].astype(np.float32) > self.threshold[nodes]
            following = self.children[above.astype(int), nodes]
            if np.array_equal(following, nodes):
                return
            nodes = following

    def leaves(self, X: Floats) -> Integers:
        return list(self.walk(X))[-1]

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.value[self.leaves(X)].mean(axis=1, dtype=float))

    def attributions(self, x: Floats) -> Floats:
        """How far the splits on each feature moved one row's prediction, shape (features, outputs)."""
        path = np.concatenate(list(self.walk(x[None])))
        moved = np.zeros((len(x), self.value.shape[1]))
        np.add.at(moved, self.feature[path[:-1]], np.diff(self.value[path].astype(float), axis=0))
        return moved / len(self.roots)

    def slopes(self, features: int) -> Floats:
        """How much higher values of each feature raise each output, summed over the splits by their rows."""
        rise = np.diff(self.value[self.children].astype(float), axis=0)[0]
        slopes = np.zeros((features, self.value.shape[1]))
        np.add.at(slopes, self.feature, rise * self.rows[self.children].min(axis=0)[:, None])
        return slopes

    def cut(self, node: int) -> Trees:
        """With `node` as a leaf."""
        children = self.children.copy()
        children[:, node] = node
        return replace(self, children=children)

    def paths(self, node: int = 0) -> Iterator[tuple[int, tuple[Condition, ...]]]:
        """Each leaf under `node`, with the conditions that lead to it."""
        if self.children[0, node] == node:
            yield node, ()
            return
        for above in (False, True):
            condition = Condition(int(self.feature[node]), above, float(self.threshold[node]))
            for leaf, rest in self.paths(int(self.children[int(above), node])):
                yield leaf, (condition, *rest)
