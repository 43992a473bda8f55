"""From a table to ranked proposals: meta-features, then rules, then whole sequences with their reasons."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import listed
from ipt_engine.methods.step import Step
from ipt_engine.question import Question
from ipt_engine.search.penalty import WORK_PENALTY
from ipt_engine.sequences.footprint import count_levels, global_work, output_width, relative_cost
from ipt_engine.sequences.genes import Gene, added, genes
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import gather_facts
from metadb.advice.column_advice import ColumnAdvice
from metadb.advice.proposals import Advice, P, Placement
from metadb.metafeatures.measures import DATASET_FEATURES, characterise_sample, draw_sample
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
_DATE_PARTS = Step.of("date_parts")
_DATE_RULE = "A stated rule, not a learned one: seasons and weekdays matter more often than not."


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


def default_advice(question: Question, kind: type[P]) -> Advice[P]:
    table, sequence = question.table, question.constraints.impose(Sequence(question.table.schema))
    levels = count_levels(table, table.take(table.target.sample(300)).typed().nunique().to_dict())
    width, metric = (
        output_width(sequence, levels, table.target.outputs),
        question.scoring.nearest(question.task),
    )
    proposal = kind("default", sequence, 0.0, (0.0, 0.0), (), width, 1.0, metric)
    return Advice(question, (proposal,), notices=question.notices, seeds=(sequence,))


class Adviser:
    def __init__(self, knowledge: Knowledge, question: Question) -> None:
        table, family, constraints = (
            question.table,
            question.model.family.name_for(question.task),
            question.constraints,
        )
        self._knowledge, self._question, self._table, self._constraints = (
            knowledge,
            question,
            table,
            constraints,
        )
        self._notices, metric = list(question.notices), question.scoring.nearest(question.task)
        if family in knowledge.families and not knowledge.knows(family, metric):
            metric = "roc_auc"
        if metric != (asked := question.scoring.name):
            self._notices.append(
                f"The rules for {family} know nothing of {asked}, so the expected gains are in {metric}."
            )
        self._metric = metric
        self._default = constraints.impose(Sequence(table.schema))
        sample = draw_sample(table)
        for column, step in self._default:
            if step.method == "drop":
                # The rules must not promise what only a column that is pinned out could give.
                sample.frame[column] = 0.0
        self.features = characterise_sample(sample)
        self.facts = gather_facts(sample.frame, table.target, table.schema)
        self._rules = knowledge.recipe_rules(family, metric)
        self._cells, self._distances = knowledge.map.locate(self.features.attributes)
        self.columns = ColumnAdvice(
            knowledge.column_rules(family),
            table.schema,
            self.features,
            self.facts,
            self._cells,
            metric,
            constraints,
        )
        self._levels = count_levels(table, {name: self.facts[name].distinct for name in table.schema.kinds})
        if not self._default.is_default:
            self._notices.append(
                "Expected gains are on top of the pinned steps, whose own effect is not known."
            )
        self._attributions = self._rules.attributions(self.features.dataset)

    def advice(self, kind: type[P]) -> Advice[P]:
        """The proposals are made as `kind`."""
        ranked = self._candidates()
        worthy = [
            each for each in ranked if not 0 <= each.gain < WORTH_SUGGESTING or each.sequence == self._default
        ]
        if len(self._table) > _LONG_ROWS:
            worthy = worthy[max(range(len(worthy)), key=lambda place: _net_gain(worthy[place])) :]
        changed = [each for each in worthy if each.sequence != self._default]
        shown = [*changed[:_SHOWN], *[each for each in changed if each.sequence.readable][:_SHOWN]]
        shown += [each for each in worthy if each.recipe is None]
        proposals = tuple(
            self._proposal(each, kind) for each in worthy if any(each is other for other in shown)
        )
        seeds = dict.fromkeys([proposals[0].sequence, *(each.sequence for each in ranked)])
        placements = self._placements()
        clusters = tuple(map(tuple, self._knowledge.map.clusters.reshape(SIDE, SIDE).tolist()))
        notices = (*self._notices, *self._novelty(placements))
        return Advice(self._question, proposals, placements, clusters, notices, tuple(seeds)[:_SEEDS])

    def _candidates(self) -> list[_Candidate]:
        """Distinct sequences, the highest expected gain first."""
        table, gains = self._table, self._rules.gains(self.features.dataset)
        name = "default" if self._default.is_default else "pinned steps only"
        found = {self._default: _Candidate(name, self._default, 0.0)}
        for place in np.argsort(-gains, kind="stable").tolist():
            recipe = Recipe(self._rules.names[place])
            if not all(self._constraints.allows(step.declaration) for step in recipe.steps(len(table))):
                continue
            # On a very wide table every sequence is costly to write out, and the tail is never used.
            if len(found) > _SEEDS and sum(each.readable for each in found) > _SHOWN:
                break
            sequence = recipe.applied(table.schema, self.facts, len(table))
            if self._constraints.impose(sequence) != self._default:
                sequence = self._finished(sequence)
                found.setdefault(sequence, _Candidate(_title(sequence), sequence, float(gains[place]), place))
        sequence, total = self.columns.sequence()
        # Gains of single columns do not add up, so their sum may not outbid a recipe measured whole.
        ceiling = max((each.gain for each in found.values() if each.sequence.readable), default=0.0)
        sequence = self._finished(sequence)
        found.setdefault(sequence, _Candidate("column by column", sequence, min(total / 2, 0.9 * ceiling)))
        if self._dates:
            # Nothing is known of what the dates are worth, so the least that counts is claimed for them.
            dated = self._finished(self._default)
            found[dated] = _Candidate("date parts", dated, WORTH_SUGGESTING)
        return sorted(found.values(), key=lambda each: -each.gain)

    @property
    def _dates(self) -> tuple[str, ...]:
        free = (name for name, kind in self._table.schema.kinds.items() if kind is Kind.DATE)
        allowed = self._constraints.allows(_DATE_PARTS.declaration)
        return tuple(name for name in free if allowed and name not in self._constraints.pin)

    def _finished(self, sequence: Sequence) -> Sequence:
        dates = self._dates
        return self._constraints.impose(added(sequence, Gene(_DATE_PARTS, dates)) if dates else sequence)

    def _proposal(self, candidate: _Candidate, kind: type[P]) -> P:
        sequence, table = candidate.sequence, self._table
        gain = round(candidate.gain, 5)
        low, high = (0.0, 0.0) if sequence.is_default else self._rules.range(self.features.dataset, gain)
        width, usual = (
            output_width(each, self._levels, table.target.outputs)
            for each in (sequence, Sequence(table.schema))
        )
        cost = relative_cost(sequence, width, usual, len(table), self._question.model.family)
        likely = round(low, 5), round(high, 5)
        return kind(
            candidate.name, sequence, gain, likely, self._reasons(candidate), width, cost, self._metric
        )

    def _reasons(self, candidate: _Candidate) -> tuple[Reason, ...]:
        reasons, why_recipe = [], "" if candidate.recipe is None else self._why(candidate.recipe)
        told: Gene | None = None
        described: set[str] = set()
        for gene in genes(candidate.sequence):
            sharing: dict[str, list[str]] = defaultdict(list)
            for column in gene.columns:
                if column in self._constraints.pin:
                    why = "Pinned, as asked."
                elif gene.step == _DATE_PARTS:
                    why = _DATE_RULE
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
        usual = with_unit(self._rules.means[recipe], self._metric)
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

    def _novelty(self, placements: tuple[Placement, ...]) -> list[str]:
        notices, (lowest, _, highest) = [], self._knowledge.dataset_quantiles
        for name in ("rows (log10)", "columns (log10)", "classes", "imbalance (log10)"):
            place = DATASET_FEATURES.index(name)
            value, slack = self.features.dataset[place], 0.3 if "log10" in name else 2
            if not lowest[place] - slack <= value <= highest[place] + slack:
                said, ours = explanations.measure(name, value)
                low, high = (explanations.measure(name, each[place])[1] for each in (lowest, highest))
                seen = f"{said} from {low} to {high}" if low != high else f"{said} of only {low}"
                notices.append(f"The rules have seen {seen}, not {ours}. A search will tell more.")
        if unusual := [each.column for each in placements if each.unusual]:
            notices.append(f"Unlike any attribute seen before: {listed(unusual, 3)}.")
        if Kind.TEXT in self._table.schema.kinds.values():
            notices.append("Text columns get word n-grams by a stated rule, not a learned one.")
        return notices


def _net_gain(candidate: _Candidate) -> float:
    return candidate.gain - WORK_PENALTY * global_work(candidate.sequence)


def _title(sequence: Sequence) -> str:
    methods = dict.fromkeys(step.method for _, step in sequence if step != _DATE_PARTS)
    return " + ".join(methods).replace("_", " ")
