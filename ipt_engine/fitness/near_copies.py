"""Rows that differ from one another by far less than from all others, as a jittered copy does."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import squared_distances

# So many random directions keep distances well enough to tell a copy, and keep a tree's search quick.
_DIRECTIONS = 8
# This many rows show whether the table has such copies, of which a row may have this many.
_PROBES, _MOST_COPIES = 64, 30
# A row has copies if its next neighbour is this many times as far away as they are.
_CLEAR_GAP = 8
# Gaps that come by chance are more often between this and a clear one than they are clear.
_SLIGHT_GAP = 3


def number_near_copies(columns: Floats) -> Integers | None:
    """A number for each of the distinct rows, shared by near copies. None if chance explains them all."""
    if len(columns) <= 2 * _MOST_COPIES:
        return None
    random = np.random.default_rng(0)
    known = np.isfinite(columns)
    centred = np.where(known, columns - np.where(known, columns, 0).sum(0) / known.sum(0).clip(1), 0)
    scaled = centred / np.maximum(centred.std(axis=0), 1e-100) + ~known
    directions = np.linalg.qr(random.normal(size=(scaled.shape[1], _DIRECTIONS)))[0]
    within, beyond = _widest_gaps(points := scaled @ directions)
    clear = beyond > _CLEAR_GAP * within
    if clear.mean() <= max(0.05, 1.3 * np.mean(~clear & (beyond > _SLIGHT_GAP * within))):
        return None
    # Columns of a few levels beside a long-tailed one leave such gaps even when each is shuffled.
    near, far = _widest_gaps(random.permuted(scaled, axis=0) @ directions)
    if clear.mean() <= 0.05 + 2 * np.mean(far > _CLEAR_GAP * near):
        return None
    radius = min(3 * np.quantile(within[clear], 0.9), np.median(beyond[clear]) / _SLIGHT_GAP)
    distances, neighbours = KDTree(points).query(points, 10, distance_upper_bound=radius)
    rows, ranks = np.nonzero(np.isfinite(distances))
    links = sparse.csr_matrix((np.ones(len(rows)), (rows, neighbours[rows, ranks])), (len(points),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def _widest_gaps(points: Floats) -> tuple[Floats, Floats]:
    """For some rows, the distances to the two successive neighbours whose ratio is the largest."""
    probes = points[np.random.default_rng(0).permutation(len(points))[:_PROBES]]
    nearest = np.partition(squared_distances(probes, points), _MOST_COPIES + 1)[:, : _MOST_COPIES + 2]
    # The nearest is the row itself, and below the floor all is rounding.
    distances = np.sqrt(np.sort(nearest)[:, 1:]).clip(1e-6)
    rows, widest = np.arange(len(probes)), (distances[:, 1:] / distances[:, :-1]).argmax(axis=1)
    return distances[rows, widest], distances[rows, widest + 1]
