"""From stored runs to knowledge: the map, the rules for columns and the rules for recipes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metadb.metafeatures.measures import plain
from metadb.rules.attribute_map import train_map
from metadb.rules.column_rules import learn_column_rules
from metadb.rules.recipe_rules import learn_recipe_rules
from metadb.store.records import Experience, Learned

# A wide dataset gives the map no more attributes than this, or it would be a map of that dataset.
_ATTRIBUTES_PER_TABLE = 25


def _learnable(experience: Sequence[Experience]) -> list[Experience]:
    """The runs for classes in no order, but for boosting's."""
    return [
        replace(table, runs=runs)
        for table in experience
        if table.task == "classification" and not table.order_by
        if (runs := tuple(run for run in table.runs if run.model != "boosting"))
    ]


def learn(experience: Sequence[Experience]) -> Learned:
    if not (experience := _learnable(experience)):
        return {"families": np.array([], dtype=str)}
    attributes, names = [], []
    for table in experience:
        stride = -(-len(table.features.columns) // _ATTRIBUTES_PER_TABLE)
        attributes.append(table.features.attributes[::stride])
        names += [
            "" if table.is_copy else f"{table.dataset}: {column}"[:80]
            for column in table.features.columns[::stride]
        ]
    attribute_map = train_map(plain(np.concatenate(attributes)), names)

    datasets = np.array([table.features.dataset for table in experience])
    families = sorted({run.model for table in experience for run in table.runs})
    learned = {
        "families": np.array(families),
        "datasets/quantiles": np.quantile(datasets, [0, 0.5, 1], axis=0),
        **attribute_map.stored(),
    }
    for family in families:
        learned |= learn_column_rules(experience, family, attribute_map)
        learned |= learn_recipe_rules(experience, family)
    return learned
