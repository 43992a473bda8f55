"""Reduction: fewer training rows."""

from typing import Any

import numpy as np

from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import CLASSES, Stage, method
from ipt_engine.methods.rows import MIN_CLASS_ROWS, class_masks, keep_rows, sampler
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.numerics.matrices import small_batches, unframed
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.facts import imbalanced
from ipt_engine.tables.target import is_quantity

_SHARE = {"share": Real(0.1, 0.9, 0.5)}
# Rows are compared with at most this many others, so that time grows linearly beyond it.
MAX_REFERENCE_ROWS = 20_000


def nearest_others(X: Matrix, neighbours: int) -> tuple[Any, Integers]:
    """For each row, the distances to and positions of its nearest other rows."""
    from sklearn.neighbors import NearestNeighbors

    X, reference = unframed(X), some_rows(X.shape[0], MAX_REFERENCE_ROWS)
    neighbours = min(neighbours, len(reference) - 1)
    with small_batches():
        distances, found = NearestNeighbors(n_neighbors=neighbours + 1).fit(X[reference]).kneighbors(X)
    found = reference[found]
    others = np.argsort(found == np.arange(len(found))[:, None], axis=1, kind="stable")[:, :neighbours]
    return np.take_along_axis(distances, others, axis=1), np.take_along_axis(found, others, axis=1)


def nearest_of(X: Matrix, reference: Matrix) -> Integers:
    """For each row, the position of the nearest row of `reference`."""
    from sklearn.metrics import pairwise_distances_argmin

    with small_batches():
        return np.asarray(pairwise_distances_argmin(X, reference))


def random_rows(X: Matrix, y: Any, share: float) -> tuple[Matrix, Any]:
    return keep_rows(X, y, some_rows(len(y), int(share * len(y))))


@method("reduction", Stage.GLOBAL, changes_rows=True, parameters=_SHARE)
def random_sample(share: float) -> Estimator:
    """Train on a random share of the rows."""
    return sampler(random_rows, share=share)


def balanced_rows(X: Matrix, y: Any, ratio: float) -> tuple[Matrix, Any]:
    _, codes, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    most = int(ratio * max(int(counts.min()), MIN_CLASS_ROWS))
    kept = [np.flatnonzero(codes == code)[some_rows(int(count), most)] for code, count in enumerate(counts)]
    return keep_rows(X, y, np.concatenate(kept))


@method(
    "reduction",
    Stage.GLOBAL,
    applies=imbalanced,
    tasks=CLASSES,
    changes_rows=True,
    parameters={"ratio": Real(1, 10, 1, log=True)},
)
def stratified_sample(ratio: float) -> Estimator:
    """Thin the larger classes to a multiple of the smallest."""
    return sampler(balanced_rows, ratio=ratio)


def agreeing_rows(X: Matrix, y: Any, neighbours: int, agreement: float) -> tuple[Matrix, Any]:
    y = np.asarray(y)
    return keep_rows(X, y, (y[nearest_others(X, neighbours)[1]] == y[:, None]).mean(axis=1) >= agreement)


@method(
    "reduction",
    Stage.GLOBAL,
    changes_rows=True,
    tasks=CLASSES,
    parameters={"neighbours": Integer(3, 30, 10, log=True), "agreement": Real(0.1, 0.6, 0.35)},
)
def edited_neighbours(neighbours: int, agreement: float) -> Estimator:
    """Leave out training rows whose class too few of their neighbours share."""
    return sampler(agreeing_rows, neighbours=neighbours, agreement=agreement)


def border_rows(X: Matrix, y: Any) -> tuple[Matrix, Any]:
    """Hart's rule, taking the rows in batches: keep a row if those kept so far would misclassify it."""
    cells, y = unframed(X), np.asarray(y)
    kept = np.unique(y, return_index=True)[1]
    for batch in np.array_split(np.random.default_rng(0).permutation(len(y)), min(len(y), 20)):
        reference = kept[some_rows(len(kept), MAX_REFERENCE_ROWS)]
        guesses = y[reference[nearest_of(cells[batch], cells[reference])]]
        kept = np.union1d(kept, batch[guesses != y[batch]])
    return keep_rows(X, y, kept)


@method("reduction", Stage.GLOBAL, changes_rows=True, tasks=CLASSES)
def condensed_neighbours() -> Estimator:
    """Keep only the training rows that are needed to mark the borders between classes."""
    return sampler(border_rows)


def unlinked_rows(X: Matrix, y: Any) -> tuple[Matrix, Any]:
    _, codes, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    nearest = nearest_others(X, 1)[1][:, 0]
    linked = (nearest[nearest] == np.arange(len(codes))) & (codes != codes[nearest])
    return keep_rows(X, y, ~(linked & (counts[codes] >= counts[codes[nearest]])))


@method("reduction", Stage.GLOBAL, changes_rows=True, tasks=CLASSES)
def tomek_links() -> Estimator:
    """Where rows of two classes are each other's nearest, leave out that of the larger class."""
    return sampler(unlinked_rows)


def central_rows(X: Matrix, y: Any, share: float) -> tuple[Matrix, Any]:
    """Of each class, the rows nearest to its k-means centres."""
    from sklearn.cluster import MiniBatchKMeans

    cells, y, kept = unframed(X), np.asarray(y), []
    share = min(share, 2000 / len(y))
    for rows in map(np.flatnonzero, class_masks(y)):
        clusters = MiniBatchKMeans(
            max(int(share * len(rows)), 1), init="random", n_init=1, max_iter=5, random_state=0
        )
        # The centre of two rows is as near to either, so a slight shrink decides and not the last bit.
        # Classes go without it, because stored sequences must keep their predictions.
        centres = clusters.fit(cells[rows]).cluster_centers_ * (1 - 1e-4 * is_quantity(y))
        kept.append(rows[nearest_of(centres, cells[rows])])
    return keep_rows(X, y, np.concatenate(kept))


@method("reduction", Stage.GLOBAL, changes_rows=True, parameters=_SHARE)
def prototypes(share: float) -> Estimator:
    """Train on typical rows, of each class if there are classes, found by k-means; 2,000 at most."""
    return sampler(central_rows, share=share)
