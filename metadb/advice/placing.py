"""Where a table's columns fall on the map, and what about it is unlike the corpus."""

from collections.abc import Iterator

import numpy as np

from ipt_engine.messages.phrases import listed
from ipt_engine.tables import Table
from metadb.advice.proposals import Placement
from metadb.metafeatures.attributes import describe_attributes
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.metafeatures.sample import draw_sample
from metadb.rules import explanations
from metadb.rules.attribute_map import SIDE
from metadb.rules.knowledge import Knowledge


class Placing:
    """`attributes`, `cells` and `placements` follow the columns. `clusters` is the map, row by row."""

    def __init__(self, knowledge: Knowledge, table: Table) -> None:
        self._table, self._quantiles, som = table, knowledge.dataset_quantiles, knowledge.map
        self.attributes = describe_attributes(draw_sample(table))
        self.cells, distances = som.locate(self.attributes)
        precedents, clusters = som.precedents.tolist(), som.clusters.tolist()
        self.placements = tuple(
            Placement(
                column,
                divmod(cell, SIDE),
                clusters[cell],
                tuple(precedents[cell]),
                far,
                som.names[clusters[cell]],
            )
            for column, cell, far in zip(
                table.schema.kinds, self.cells.tolist(), (distances > som.far[0]).tolist(), strict=True
            )
        )
        self.clusters = tuple(map(tuple, som.clusters.reshape(SIDE, SIDE).tolist()))

    def notices(self) -> Iterator[str]:
        table, (lowest, _, highest) = self._table, self._quantiles
        sizes: dict[str, float] = {
            "rows (log10)": np.log10(len(table)),
            "columns (log10)": np.log10(len(table.schema.kinds)),
        }
        if not table.target.is_quantity:
            sizes["classes"] = table.target.outputs
        for name, value in sizes.items():
            place, slack = DATASET_FEATURES.index(name), 0.3 if "log10" in name else 2
            if not lowest[place] - slack <= value <= highest[place] + slack:
                said, ours = explanations.measure(name, value)
                ends = (max(each[place], 2 * (name == "classes")) for each in (lowest, highest))
                low, high = (explanations.measure(name, each)[1] for each in ends)
                seen = f"{said} from {low} to {high}" if low != high else f"{said} of only {low}"
                yield f"The rules have seen {seen}, not {ours}. A search will tell more."
        if unusual := [each.column for each in self.placements if each.unusual]:
            yield f"Unlike any attribute seen before: {listed(unusual, 3)}."
