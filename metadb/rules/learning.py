"""From stored runs to knowledge: the map, its neighbourhoods, and the rules for steps and stacked recipes."""

from collections.abc import Sequence

import numpy as np

from metadb.metafeatures.measures import plain
from metadb.rules.attribute_map import AttributeMap, train_map
from metadb.rules.cases import family_of, measured
from metadb.rules.neighbourhoods import learn_neighbourhoods
from metadb.rules.recipe_rules import learn_recipe_rules
from metadb.rules.recipes import PORTFOLIO
from metadb.rules.step_rules import gather_cases, learn_step_rules
from metadb.store.records import Experience, Learned

# A wide dataset gives the map no more attributes than this, or it would be a map of that dataset.
_ATTRIBUTES_PER_TABLE = 25


def learn(experience: Sequence[Experience]) -> Learned:
    attribute_map = learn_map(experience)
    learned = {
        "datasets/quantiles": np.quantile(
            [table.features.dataset for table in experience], [0, 0.5, 1], axis=0
        ),
        **attribute_map.stored(),
    }
    for family in sorted({family_of(run) for table in experience for run in table.runs}):
        if probes := list(measured(experience, family)):
            rules = list(learn_step_rules(gather_cases(probes, attribute_map)))
            learned |= learn_neighbourhoods(probes, attribute_map).stored(family)
            learned[f"{family}/steps"] = np.array([(rule.kind, rule.name) for rule in rules], dtype=str)
            for rule in rules:
                learned |= rule.stored(family)
    for model in PORTFOLIO:
        learned |= learn_recipe_rules(experience, model)
    return learned


def learn_map(experience: Sequence[Experience]) -> AttributeMap:
    attributes, names = [], []
    for table in experience:
        stride = -(-len(table.features.columns) // _ATTRIBUTES_PER_TABLE)
        attributes.append(table.features.attributes[::stride])
        columns = table.features.columns[::stride]
        names += ["" if table.is_copy else f"{table.dataset}: {column}"[:80] for column in columns]
    return train_map(plain(np.concatenate(attributes)), names)
