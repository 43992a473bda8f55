"""The self-organising map of attributes: where a column lies, and what helped its neighbours."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from minisom import MiniSom
from numpy.typing import NDArray

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import squared_distances
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES
from metadb.store.records import Learned

SIDE, CLUSTERS, PRECEDENTS = 12, 8, 3
# The map describes attributes themselves, and not the tables that they come from.
MAPPED = ATTRIBUTE_FEATURES.index("table's rows (log10)")
# A cell's record is shrunk as if this many more neighbours had shown no gain.
_PRIOR_NEIGHBOURS = 5.0
_UPDATES = 20_000


@dataclass(frozen=True, eq=False)
class AttributeMap:
    """`codebook`, `clusters` and `precedents` have a row for each cell, the grid read row by row.

    An attribute farther than `far` from its cell is like almost nothing in the corpus.
    """

    centre: Floats
    spread: Floats
    codebook: Floats
    clusters: Integers
    precedents: NDArray[Any]
    far: Floats

    def stored(self) -> Learned:
        return {f"map/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def load(cls, learned: Learned) -> "AttributeMap":
        return cls(*(learned[f"map/{field.name}"] for field in fields(cls)))

    def locate(self, attributes: Floats) -> tuple[Integers, Floats]:
        """Each attribute's cell, and its distance from it."""
        distances = squared_distances(_scaled(attributes, self.centre, self.spread), self.codebook)
        return distances.argmin(axis=1), np.sqrt(distances.min(axis=1))

    def record(self, attributes: Floats, gains: Floats) -> Floats:
        """For each cell, the mean of `gains` over the attributes in and around it."""
        grid = np.indices((SIDE, SIDE), dtype=float).reshape(2, -1).T
        nearness = np.exp(-squared_distances(grid, grid) / 2)[:, self.locate(attributes)[0]]
        return np.asarray(nearness @ gains / (nearness.sum(axis=1, keepdims=True) + _PRIOR_NEIGHBOURS))

    def u_matrix(self) -> Floats:
        som = MiniSom(SIDE, SIDE, MAPPED)
        som.get_weights()[:] = self.codebook.reshape(SIDE, SIDE, -1)
        return np.asarray(som.distance_map(scaling="mean"))

    def planes(self) -> Floats:
        """The codebook in the meta-features' own units."""
        return np.asarray(np.sinh(self.codebook) * self.spread + self.centre)


def _scaled(attributes: Floats, centre: Floats, spread: Floats) -> Floats:
    # Long tails are drawn in but not cut off, so that an extreme column still lands far away.
    return np.asarray(np.arcsinh((attributes[:, :MAPPED] - centre) / spread))


def train_map(attributes: Floats, names: list[str]) -> AttributeMap:
    from sklearn.cluster import AgglomerativeClustering

    centre, spread = attributes[:, :MAPPED].mean(axis=0), attributes[:, :MAPPED].std(axis=0) + 1e-3
    points = _scaled(attributes, centre, spread)
    som = MiniSom(
        SIDE,
        SIDE,
        MAPPED,
        sigma=3.0,
        learning_rate=0.3,
        random_seed=0,
        sigma_decay_function="linear_decay_to_one",
    )
    som.random_weights_init(points)
    som.train(points, _UPDATES, random_order=True)
    codebook = som.get_weights().reshape(SIDE * SIDE, -1)
    distances = squared_distances(points, codebook)
    return AttributeMap(
        centre,
        spread,
        codebook,
        AgglomerativeClustering(CLUSTERS).fit_predict(codebook),
        np.array(names)[np.argsort(distances, axis=0, kind="stable")[:PRECEDENTS].T],
        np.sqrt(np.quantile(distances.min(axis=1), [0.998])),
    )
