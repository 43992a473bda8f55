"""The learned rules as data."""

from dataclasses import replace
from typing import TypedDict

import numpy as np

from ipt_engine.methods import get_method
from ipt_engine.models.families import ModelFamily
from ipt_engine.tables import Kind
from ipt_engine.tables.target import Task
from metadb.metafeatures.attributes import PLAIN_FEATURES
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.rules import explanations
from metadb.rules.knowledge import Knowledge
from metadb.rules.recipe_rules import RecipeRules
from metadb.rules.recipes import Recipe
from metadb.rules.step_rules import ANY, GAIN, StepRule

TYPICAL_ROWS = 1000
# In standard errors: rules whose thresholds are closer than this say the same, as do all that lie far out.
_ALIKE, FAR = 0.4, 4.0
_NOTABLE_GAIN, _MOST_NAMED = 0.002, 4
_IS_CATEGORICAL = PLAIN_FEATURES.index("is categorical")
KINDS = {
    "screened": "Scored in closed form",
    "tried": "Tried on held-out rows",
    "sequence": "The final check",
}


class RuleCase(TypedDict):
    """`evidence` is how many standard errors it asks for. The rest is of the claims that had them."""

    when: str
    evidence: float
    claims: int
    accepted: int
    helps: float
    gain: float


class RuleLine(TypedDict):
    method: str
    kind: str
    cases: list[RuleCase]


class RecipeLine(TypedDict):
    recipe: str
    steps: list[str]
    mean_gain: float
    helps: float
    called_rightly: float
    rises_with: list[str]
    falls_with: list[str]


class Rulebook(TypedDict):
    """`clusters` has what single steps gained on each kind of column. `ordinary` are the methods whose
    rules say nothing of their own. Only `recipes` are in the `metric`."""

    model: str
    metric: str
    clusters: dict[str, dict[str, float]]
    rules: list[RuleLine]
    ordinary: list[str]
    recipes: list[RecipeLine]


def telling_rules(knowledge: Knowledge, family: str) -> list[StepRule]:
    """Without the splits whose sides ask the same, and the methods that are judged like any other."""
    rules = {key: _simplified(rule) for key, rule in knowledge.step_rules(family).items()}

    def says_nothing(rule: StepRule) -> bool:
        usual = rules.get((rule.kind, ANY), rule)
        return (
            usual is not rule
            and rule.tree.children[0, 0] == 0
            and abs(rule.needed(0) - usual.needed(0)) < _ALIKE
        )

    telling = (rule for rule in rules.values() if not says_nothing(rule))
    return sorted(telling, key=lambda rule: (list(KINDS).index(rule.kind), rule.name == ANY, rule.needed(0)))


def _simplified(rule: StepRule) -> StepRule:
    for node in reversed(range(len(rule.tree.rows))):
        needed = [min(max(rule.needed(leaf), -FAR), FAR) for leaf, _ in rule.tree.paths(node)]
        if max(needed) - min(needed) < _ALIKE:
            rule = replace(rule, tree=rule.tree.cut(node))
    return rule


def rule_case(rule: StepRule, leaf: int, when: str) -> RuleCase:
    gain, helps, accepted = rule.tree.value[leaf, GAIN:].tolist()
    return RuleCase(
        when=when,
        evidence=round(rule.needed(leaf), 1),
        claims=int(rule.tree.rows[leaf]),
        accepted=int(accepted),
        helps=round(helps, 3),
        gain=round(gain, 4),
    )


def rulebook(knowledge: Knowledge, family: ModelFamily, metric: str, stacked: Knowledge) -> Rulebook:
    """The recipes are those that `stacked` knows."""
    rules = [
        RuleLine(
            method=rule.name,
            kind=rule.kind,
            cases=[
                rule_case(rule, leaf, explanations.conditions(path) or "always")
                for leaf, path in sorted(rule.tree.paths(), key=lambda pair: rule.needed(pair[0]))
            ],
        )
        for rule in telling_rules(knowledge, family.name)
    ]
    ordinary = sorted(
        {name for _, name in knowledge.step_rules(family.name)} - {line["method"] for line in rules}
    )
    som, clusters = knowledge.map, {}
    for number, name in enumerate(som.names):
        by_method = knowledge.neighbourhoods(family.name).by_method
        inside = som.clusters == number
        # A record spreads to the cells around it, which may hold another kind of column.
        kind = Kind.CATEGORICAL if np.median(som.planes()[inside, _IS_CATEGORICAL]) > 0.5 else Kind.NUMERIC
        gains = {
            method: float(its[inside].mean())
            for method, its in by_method.items()
            if kind in get_method(method).kinds
        }
        best = sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_NAMED]
        clusters[name] = {method: round(gains[method], 4) for method in best if gains[method] > _NOTABLE_GAIN}
    model = family.name_for(Task.CLASSIFICATION)
    recipes = _recipes(stacked.recipe_rules(model, metric)) if stacked.has_recipes(model, metric) else []
    return Rulebook(
        model=family.name, metric=metric, clusters=clusters, rules=rules, ordinary=ordinary, recipes=recipes
    )


def _recipes(rules: RecipeRules) -> list[RecipeLine]:
    """Each with the meta-features that move its trees most."""
    slopes = rules.trees.slopes(len(DATASET_FEATURES))

    def leading(values: np.ndarray) -> list[str]:
        return [
            explanations.measure(DATASET_FEATURES[at], 0)[0]
            for at in np.argsort(-values)[:2]
            if values[at] > 0
        ]

    return [
        RecipeLine(
            recipe=rules.names[place],
            steps=list(map(str, Recipe(rules.names[place]).steps(TYPICAL_ROWS))),
            mean_gain=round(float(rules.means[place]), 5),
            helps=round(float(rules.calls[0, place]), 3),
            called_rightly=round(float(rules.calls[1, place]), 3),
            rises_with=leading(slopes[:, place]),
            falls_with=leading(-slopes[:, place])[:1],
        )
        for place in np.argsort(-rules.means, kind="stable")
    ]
