"""The self-organising map of attributes: where a column lies, and what helped its neighbours.

Attributes are rows of `PLAIN_FEATURES`.
"""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from minisom import MiniSom
from numpy.typing import NDArray
lazy from sklearn.cluster import AgglomerativeClustering

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import squared_distances
from metadb.metafeatures.attributes import PLAIN_FEATURES
from metadb.rules.cluster_names import name_clusters
from metadb.store.records import Learned

SIDE, CLUSTERS, PRECEDENTS = 12, 8, 3
# A cell's record is shrunk as if this many more neighbours had shown no gain.
_PRIOR_NEIGHBOURS = 5.0
_UPDATES = 20_000
# Names like V12, x3, att_7 or 41 tell a reader nothing.
_MEANINGLESS = re.compile(
    r"(\w{0,2}|att\w*|col\w*|feat\w*|var\w*|input|field)[\W_]*\d[\d\W_]*|.", re.IGNORECASE
)
# A column with such a name counts as this much farther, in squared distance: about three cells.
_MEANINGLESS_DISTANCE = 4.0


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
    def load(cls, learned: Learned) -> AttributeMap:
        return cls(*(learned[f"map/{field.name}"] for field in fields(cls)))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A different name for each cluster, made from its measures."""
        planes = self.planes()
        typical = [
            np.median(planes[self.clusters == each], axis=0) for each in range(self.clusters.max() + 1)
        ]
        return name_clusters(np.array(typical))

    def locate(self, attributes: Floats) -> tuple[Integers, Floats]:
        """Each attribute's cell, and its distance from it."""
        distances = squared_distances(_scaled(attributes, self.centre, self.spread), self.codebook)
        return distances.argmin(axis=1), np.sqrt(distances.min(axis=1))

    def record(self, attributes: Floats, gains: Floats) -> Floats:
        """For each cell, the mean of `gains` over the attributes in and around it."""
        grid = np.indices((SIDE, SIDE), dtype=float).reshape(2, -1).T
        nearness = np.exp(-squared_distances(grid, grid) / 2)[:, self.locate(attributes)[0]]
        return np.asarray(nearness @ gains / (nearness.sum(axis=1) + _PRIOR_NEIGHBOURS))

    def u_matrix(self) -> Floats:
        som = MiniSom(SIDE, SIDE, len(PLAIN_FEATURES))
        som.get_weights()[:] = self.codebook.reshape(SIDE, SIDE, -1)
        return np.asarray(som.distance_map(scaling="mean"))

    def planes(self) -> Floats:
        """The codebook in the meta-features' own units."""
        return np.asarray(np.sinh(self.codebook) * self.spread + self.centre)


def _scaled(attributes: Floats, centre: Floats, spread: Floats) -> Floats:
    # Long tails are drawn in but not cut off, so that an extreme column still lands far away.
    return np.asarray(np.arcsinh((attributes - centre) / spread))


def train_map(attributes: Floats, names: list[str]) -> AttributeMap:
    """Each of `names` is "dataset: column", or "" for an attribute that must not be a precedent."""

    centre, spread = attributes.mean(axis=0), attributes.std(axis=0) + 1e-3
    points = _scaled(attributes, centre, spread)
    som = MiniSom(
        SIDE,
        SIDE,
        len(PLAIN_FEATURES),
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
        _precedents(distances, names),
        np.sqrt(np.quantile(distances.min(axis=1), [0.998])),
    )


def _precedents(distances: Floats, names: list[str]) -> NDArray[Any]:
    """For each cell, the nearest named attributes, each from another dataset."""
    named = np.flatnonzero([bool(name) for name in names])
    parts = [names[place].partition(": ") for place in named]
    datasets = np.unique([dataset for dataset, _, _ in parts], return_inverse=True)[1]
    meaningless = np.array([bool(_MEANINGLESS.fullmatch(column)) for _, _, column in parts])
    rows = []
    for order in np.argsort(distances[named].T + _MEANINGLESS_DISTANCE * meaningless, kind="stable"):
        firsts = np.sort(np.unique(datasets[order], return_index=True)[1])
        rows.append([names[place] for place in named[order[firsts[:PRECEDENTS]]]])
    return np.array(rows, dtype=str)
