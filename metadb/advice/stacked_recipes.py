"""The stacked recipes that the rules expect to pay on a table of classes, with their reasons."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ipt_engine.messages.gains import with_unit
from ipt_engine.methods import Facts
from ipt_engine.question import Question
from ipt_engine.search.penalty import WORK_PENALTY
from ipt_engine.sequences.footprint import global_work
from ipt_engine.sequences.genes import Gene, genes
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import gather_facts
from metadb.advice.offers import PINNED, Offer, title
from metadb.metafeatures.measures import characterise_sample
from metadb.metafeatures.sample import draw_sample
from metadb.rules import explanations
from metadb.rules.knowledge import Knowledge, load_knowledge
from metadb.rules.recipes import PORTFOLIO, Recipe

# A smaller expected gain is not worth any step.
_WORTH_SUGGESTING = 0.001
_SHOWN, _SEEDS = 2, 12
# Above this a fit takes long enough to matter, so a recipe is passed over if a cheaper one promises nearly
# as much. With dataset families left out, that saved up to a fifth of the work for at most 0.06 point.
_LONG_ROWS = 4000
# On corpus tables, a recipe that promised over a point beat the readable steps by this share of its promise.
_CLEAR_GAIN, _LEAD_OVER_READABLE = 0.01, 0.4
_LOG_LOSS = "neg_log_loss"


@dataclass(frozen=True)
class _Candidate:
    """`recipe` is the place among the rules' outputs."""

    sequence: Sequence
    gain: float
    recipe: int


def has_recipes(question: Question) -> bool:
    """They were measured on classes in no order, and not with boosting."""
    wanted = not question.constraints.readable or question.constraints.methods is not None
    return (
        wanted
        and question.order is None
        and question.model.family.name_for(question.task) in PORTFOLIO
        and not question.table.target.is_quantity
    )


class StackedRecipes:
    """`sequences` are the recipes written out for the table, the highest expected gain first."""

    def __init__(self, knowledge: Knowledge, question: Question, metric: str) -> None:
        table, self._constraints, self._metric = question.table, question.constraints, metric
        self._table, self._model = table, question.model.family.name_for(question.task)
        self._knowledge = knowledge if knowledge.has_recipes(self._model, metric) else load_knowledge()
        sample = draw_sample(table)
        for column, step in self._constraints.impose(Sequence(table.schema)):
            if step.method == "drop":
                # The rules must not promise what only a column that is pinned out could give.
                sample.frame[column] = 0.0
        self._features = characterise_sample(sample).dataset
        self._rules = self._knowledge.recipe_rules(self._model, metric)
        self._attributions = self._rules.attributions(self._features)
        self._ranked = self._candidates(gather_facts(sample.frame, table.target, table.schema))
        self.sequences = [each.sequence for each in self._ranked]

    def offers(self, room: float, measured: float) -> list[Offer]:
        """The best few. None promises more than the `room` that the default leaves.

        `measured` is what readable steps gain. A recipe finds their curves and products too, but not dates or
        text, and its rules expect too little of a table that has many.
        """
        plain = not {Kind.DATE, Kind.TEXT} & set(self._table.schema.kinds.values())
        floor = measured if plain and self._metric == "accuracy" else 0.0
        worthy = [each for each in self._ranked if min(each.gain, room) >= _WORTH_SUGGESTING]
        if worthy and len(self._table) > _LONG_ROWS:
            worthy = worthy[max(range(len(worthy)), key=lambda place: _net_gain(worthy[place])) :]
        # Of recipes that differ only in their settings, the best stands for all.
        named: dict[str, Offer] = {}
        for each in worthy:
            if (name := title(each.sequence)) not in named and len(named) < _SHOWN:
                lifted = floor + _LEAD_OVER_READABLE * each.gain if each.gain > _CLEAR_GAIN else 0.0
                low, high = self._rules.range(self._features, gain := min(max(each.gain, lifted), room))
                named[name] = Offer(name, each.sequence, gain, (low, min(high, room)), self._reasons(each))
        return list(named.values())

    def spoils_probabilities(self, sequence: Sequence) -> bool:
        """Whether it is a recipe that changes the mix of classes, or is expected to worsen the log loss."""
        if sequence not in self.sequences or not self._knowledge.has_recipes(self._model, _LOG_LOSS):
            return False
        rules = self._knowledge.recipe_rules(self._model, _LOG_LOSS)
        gains = dict(zip(rules.names, rules.gains(self._features), strict=True))
        name = self._rules.names[self._ranked[self.sequences.index(sequence)].recipe]
        return bool(gains.get(name, 0) < 0) or any(step.declaration.changes_rows for _, step in sequence)

    def _candidates(self, facts: Mapping[str | None, Facts]) -> list[_Candidate]:
        table, gains = self._table, self._rules.gains(self._features)
        found: dict[Sequence, _Candidate] = {}
        for place in np.argsort(-gains, kind="stable").tolist():
            recipe = Recipe(self._rules.names[place])
            # On a very wide table every sequence is costly to write out, and the tail is never used.
            if len(found) < _SEEDS and all(
                self._constraints.allows(step.declaration) for step in recipe.steps(len(table))
            ):
                sequence = self._constraints.impose(recipe.applied(table.schema, facts, len(table)))
                if not sequence.readable:
                    found.setdefault(sequence, _Candidate(sequence, float(gains[place]), place))
        return list(found.values())

    def _reasons(self, candidate: _Candidate) -> tuple[Reason, ...]:
        reasons, why_recipe = [], self._why(candidate.recipe)
        told: Gene | None = None
        for gene in genes(candidate.sequence):
            sharing: dict[str, list[str]] = defaultdict(list)
            for column in gene.columns:
                if column in self._constraints.pin:
                    why = PINNED
                else:
                    told = told or gene
                    why = why_recipe if told is gene else "It is part of the same recipe."
                sharing[why] += [] if column is None else [column]
            summary = gene.step.declaration.summary
            reasons += [
                Reason(tuple(columns), gene.step, f"{summary} {why}") for why, columns in sharing.items()
            ]
        return tuple(reasons)

    def _why(self, recipe: int) -> str:
        """The meta-features whose splits raised this recipe's prediction most."""
        moved, typical = self._attributions[:, recipe], self._knowledge.dataset_quantiles[1]
        deciding = [feature for feature in np.argsort(-moved)[:2].tolist() if moved[feature] >= 0.0005]
        usual = with_unit(self._rules.means[recipe], self._metric)
        facts = " and ".join(
            explanations.dataset_fact(feature, self._features, typical) for feature in deciding
        )
        return f"This recipe averages {usual} on the corpus" + (
            f"; here {facts}, which speaks for it." if facts else "."
        )


def _net_gain(candidate: _Candidate) -> float:
    return candidate.gain - WORK_PENALTY * global_work(candidate.sequence)
