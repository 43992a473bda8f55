"""The learned rules, as data and as text."""

from typing import TypedDict

import numpy as np

from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import counted
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.rules import explanations
from metadb.rules.knowledge import Knowledge
from metadb.rules.recipes import Recipe
from metadb.store.records import METRICS

_TYPICAL_ROWS = 1000


class ColumnCase(TypedDict):
    when: str
    attributes: int
    gain: float


class RecipeLine(TypedDict):
    recipe: str
    steps: list[str]
    mean_gain: float
    helps: float
    called_rightly: float
    rises_with: list[str]
    falls_with: list[str]


class Rulebook(TypedDict):
    model: str
    metric: str
    columns: dict[str, list[ColumnCase]]
    recipes: list[RecipeLine]


def rulebook(knowledge: Knowledge, family: str, metric: str) -> Rulebook:
    """Every leaf of each method's tree, and for each recipe the meta-features that move its trees most."""
    output = METRICS.index(metric)
    columns = {
        rule.method: [
            ColumnCase(
                when=explanations.conditions(path) or "always",
                attributes=int(rule.tree.rows[leaf]),
                gain=round(float(rule.tree.value[leaf, output]), 5),
            )
            for leaf, path in sorted(rule.tree.paths(), key=lambda pair: -rule.tree.value[pair[0], output])
        ]
        for rule in knowledge.column_rules(family)
    }
    rules = knowledge.recipe_rules(family, metric)
    slopes = rules.trees.slopes(len(DATASET_FEATURES))

    def leading(values: np.ndarray) -> list[str]:
        return [
            explanations.measure(DATASET_FEATURES[at], 0)[0]
            for at in np.argsort(-values)[:2]
            if values[at] > 0
        ]

    recipes = [
        RecipeLine(
            recipe=rules.names[place],
            steps=list(map(str, Recipe(rules.names[place]).steps(_TYPICAL_ROWS))),
            mean_gain=round(float(rules.means[place]), 5),
            helps=round(float(rules.calls[0, place]), 3),
            called_rightly=round(float(rules.calls[1, place]), 3),
            rises_with=leading(slopes[:, place]),
            falls_with=leading(-slopes[:, place])[:1],
        )
        for place in np.argsort(-rules.means, kind="stable")
    ]
    return Rulebook(model=family, metric=metric, columns=columns, recipes=recipes)


def rulebook_text(book: Rulebook) -> str:
    metric = book["metric"]
    lines = [
        f"Rules for {book['model']}, with gains in {metric} over the default.",
        "",
        "One step on one column",
    ]
    for method, cases in book["columns"].items():
        lines.append(f"  {method}")
        lines += [
            f"    {with_unit(case['gain'], metric)}  {case['when']} "
            f"({counted(case['attributes'], 'attribute')})"
            for case in cases
        ]
    lines += ["", f"Whole recipes, by their mean gain, with their steps for {_TYPICAL_ROWS:,} rows"]
    for line in book["recipes"]:
        lines.append(f"  {with_unit(line['mean_gain'], metric)}  {line['recipe']}")
        lines += [f"      {step}" for step in line["steps"]]
        lines.append(
            f"      helps {line['helps']:.0%} of tables; "
            f"on families left out the rules tell whether it will for {line['called_rightly']:.0%}"
        )
        for word, features in (("rises", line["rises_with"]), ("falls", line["falls_with"])):
            lines += [f"      {word} with: {'; '.join(features)}"] if features else []
    return "\n".join(lines)
