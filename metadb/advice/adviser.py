"""What the rules offer for a table: meta-features, then rules, then whole sequences with their reasons."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import listed
from ipt_engine.question import Question
from ipt_engine.search.penalty import WORK_PENALTY
from ipt_engine.sequences.footprint import global_work
from ipt_engine.sequences.genes import Gene, genes
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.facts import gather_facts
from metadb.advice.column_advice import ColumnAdvice
from metadb.advice.proposals import Placement
from metadb.metafeatures.measures import DATASET_FEATURES, characterise_sample, plain
from metadb.metafeatures.sample import draw_sample
from metadb.rules import explanations
from metadb.rules.attribute_map import SIDE
from metadb.rules.knowledge import Knowledge
from metadb.rules.recipes import Recipe

# A smaller expected gain is not worth any step, so the default goes first.
WORTH_SUGGESTING = 0.001
# How many of the best proposals are shown, and how many of the best readable ones.
_SHOWN = 2
_SEEDS = 14
# Above this a fit takes long enough to matter, so a recipe is passed over if a cheaper one promises nearly
# as much. With dataset families left out, that saved up to a fifth of the work for at most 0.06 point.
_LONG_ROWS = 4000
_MOST_NAMED = 3
_PINNED = "Pinned, as asked."


class Offer(NamedTuple):
    name: str
    sequence: Sequence
    gain: float
    likely: tuple[float, float]
    reasons: tuple[Reason, ...]
    skill: float | None = None


@dataclass(frozen=True)
class _Candidate:
    """`recipe` is the place among the rules' outputs, or None if no recipe made it."""

    name: str
    sequence: Sequence
    gain: float
    recipe: int | None = None


def has_rules(question: Question) -> bool:
    """The corpus is of classes, in no order, and was not studied with boosting."""
    return not (
        question.table.target.is_quantity or question.model.family.native or question.order is not None
    )


class Adviser:
    """`metric` is the nearest to the question's that the rules know."""

    def __init__(self, knowledge: Knowledge, question: Question) -> None:
        table, constraints = question.table, question.constraints
        family, metric = (
            question.model.family.name_for(question.task),
            question.scoring.nearest(question.task),
        )
        if family in knowledge.families and not knowledge.knows(family, metric):
            metric = "roc_auc"
        self._knowledge, self._table, self._constraints, self.metric = knowledge, table, constraints, metric
        self._default = constraints.impose(Sequence(table.schema))
        sample = draw_sample(table)
        for column, step in self._default:
            if step.method == "drop":
                # The rules must not promise what only a column that is pinned out could give.
                sample.frame[column] = 0.0
        self.features = characterise_sample(sample)
        self.facts = gather_facts(sample.frame, table.target, table.schema)
        self._rules = knowledge.recipe_rules(family, metric)
        self._cells, self._distances = knowledge.map.locate(plain(self.features.attributes))
        self.columns = ColumnAdvice(
            knowledge.column_rules(family),
            table.schema,
            self.features,
            self.facts,
            self._cells,
            metric,
            constraints,
        )
        self._attributions = self._rules.attributions(self.features.dataset)
        self._ranked, self.placements = self._candidates(), self._placements()
        self.sequences = [each.sequence for each in self._ranked]
        self.clusters = tuple(map(tuple, knowledge.map.clusters.reshape(SIDE, SIDE).tolist()))

    def offers(self, ceiling: float, taken: list[Sequence]) -> list[Offer]:
        """The best few that are not `taken`. No readable one promises more than the `ceiling`."""
        capped = (
            replace(each, gain=min(each.gain, ceiling)) if each.sequence.readable else each
            for each in self._ranked
            if each.sequence not in taken
        )
        worthy = [each for each in capped if not 0 <= each.gain < WORTH_SUGGESTING]
        worthy.sort(key=lambda each: -each.gain)
        if worthy and len(self._table) > _LONG_ROWS:
            worthy = worthy[max(range(len(worthy)), key=lambda place: _net_gain(worthy[place])) :]
        # Of recipes that differ only in their settings, the best stands for all.
        worthy = [
            each for place, each in enumerate(worthy) if each.name not in [a.name for a in worthy[:place]]
        ]
        shown = [*worthy[:_SHOWN], *[each for each in worthy if each.sequence.readable][:_SHOWN]]
        shown += [each for each in worthy if each.recipe is None]
        return [self._offer(each) for each in dict.fromkeys(shown)]

    def _candidates(self) -> list[_Candidate]:
        """Distinct sequences, the highest expected gain first."""
        table, gains = self._table, self._rules.gains(self.features.dataset)
        found = {self._default: _Candidate("", self._default, 0.0)}
        for place in np.argsort(-gains, kind="stable").tolist():
            recipe = Recipe(self._rules.names[place])
            if not all(self._constraints.allows(step.declaration) for step in recipe.steps(len(table))):
                continue
            # On a very wide table every sequence is costly to write out, and the tail is never used.
            if len(found) > _SEEDS and sum(each.readable for each in found) > _SHOWN:
                break
            sequence = self._constraints.impose(recipe.applied(table.schema, self.facts, len(table)))
            found.setdefault(sequence, _Candidate(title(sequence), sequence, float(gains[place]), place))
        sequence, total = self.columns.sequence()
        # Gains of single columns do not add up, so their sum may not outbid a recipe measured whole.
        ceiling = max((each.gain for each in found.values() if each.sequence.readable), default=0.0)
        sequence = self._constraints.impose(sequence)
        found.setdefault(sequence, _Candidate("column by column", sequence, min(total / 2, 0.9 * ceiling)))
        return sorted(found.values(), key=lambda each: -each.gain)

    def _offer(self, candidate: _Candidate) -> Offer:
        likely = self._rules.range(self.features.dataset, candidate.gain)
        return Offer(candidate.name, candidate.sequence, candidate.gain, likely, self._reasons(candidate))

    def _reasons(self, candidate: _Candidate) -> tuple[Reason, ...]:
        reasons, why_recipe = [], "" if candidate.recipe is None else self._why(candidate.recipe)
        told: Gene | None = None
        described: set[str] = set()
        for gene in genes(candidate.sequence):
            sharing: dict[str, list[str]] = defaultdict(list)
            for column in gene.columns:
                if column in self._constraints.pin:
                    why = _PINNED
                elif column is not None and candidate.recipe is None:
                    why = self.columns.why(column, gene.step.method)
                else:
                    told = told or gene
                    why = why_recipe if told is gene else "It is part of the same recipe."
                sharing[why] += [] if column is None else [column]
            again = gene.columns == (None,) and gene.step.method in described
            summary = "The same with other settings." if again else gene.step.declaration.summary
            described.add(gene.step.method)
            reasons += [
                Reason(tuple(columns), gene.step, f"{summary} {why}") for why, columns in sharing.items()
            ]
        return tuple(reasons)

    def _why(self, recipe: int) -> str:
        """The meta-features whose splits raised this recipe's prediction most."""
        moved, typical = self._attributions[:, recipe], self._knowledge.dataset_quantiles[1]
        deciding = [feature for feature in np.argsort(-moved)[:2].tolist() if moved[feature] >= 0.0005]
        usual = with_unit(self._rules.means[recipe], self.metric)
        facts = " and ".join(
            explanations.dataset_fact(feature, self.features.dataset, typical) for feature in deciding
        )
        return f"This recipe averages {usual} on the corpus" + (
            f"; here {facts}, which speaks for it." if facts else "."
        )

    def _placements(self) -> tuple[Placement, ...]:
        som = self._knowledge.map
        precedents = [tuple(dict.fromkeys(names)) for names in som.precedents.tolist()]
        return tuple(
            Placement(
                column,
                divmod(cell, SIDE),
                int(som.clusters[cell]),
                precedents[cell],
                bool(distance > som.far[0]),
            )
            for column, cell, distance in zip(
                self.features.columns, self._cells.tolist(), self._distances, strict=True
            )
        )

    def novelty(self) -> list[str]:
        notices, (lowest, _, highest) = [], self._knowledge.dataset_quantiles
        for name in ("rows (log10)", "columns (log10)", "classes", "imbalance (log10)"):
            place = DATASET_FEATURES.index(name)
            value, slack = self.features.dataset[place], 0.3 if "log10" in name else 2
            if not lowest[place] - slack <= value <= highest[place] + slack:
                said, ours = explanations.measure(name, value)
                low, high = (explanations.measure(name, each[place])[1] for each in (lowest, highest))
                seen = f"{said} from {low} to {high}" if low != high else f"{said} of only {low}"
                notices.append(f"The rules have seen {seen}, not {ours}. A search will tell more.")
        if unusual := [each.column for each in self.placements if each.unusual]:
            notices.append(f"Unlike any attribute seen before: {listed(unusual, 3)}.")
        return notices


def _net_gain(candidate: _Candidate) -> float:
    return candidate.gain - WORK_PENALTY * global_work(candidate.sequence)


def title(sequence: Sequence) -> str:
    methods = list(dict.fromkeys(gene.step.method.replace("_", " ") for gene in genes(sequence)))
    if len(methods) > _MOST_NAMED + 1:
        methods[_MOST_NAMED:] = [f"{len(methods) - _MOST_NAMED} more"]
    return " + ".join(methods)


def pinned_reasons(start: Sequence) -> tuple[Reason, ...]:
    return tuple(
        Reason(tuple(filter(None, gene.columns)), gene.step, f"{gene.step.declaration.summary} {_PINNED}")
        for gene in genes(start)
    )
