"""The sequences that a search may try, and the moves between them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random

import numpy as np

from ipt_engine.evidence.changes import Change, Move, composed
from ipt_engine.methods import Facts, Method, Stage, all_methods, get_method
from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.question import Question
from ipt_engine.sequences.genes import Gene, added, genes, replaced
from ipt_engine.sequences.sequence import Sequence

# How often each family is proposed: roughly how often it was in a winner on development data.
_PROMISE = {
    "construction": 4.0,
    "projection": 2.5,
    "selection": 2.5,
    "target": 6.0,
    "reduction": 0.3,
    "outliers": 0.3,
}
_PROMISE_OF_METHOD = {"splines": 5.0, "quantile": 3.0, "weight": 3.0, "target": 2.0}
_PROMISE_OF_METHOD |= dict.fromkeys(("hour", "weekday", "month", "trend", "latest_level"), 5.0)
# Among more columns than this, what dropping a few does to the score is lost in the noise.
_MANY_COLUMNS = 30
# Selection then starts with this many subsets of this share. Smaller subsets showed more of each column.
_SCREENS, _SCREEN_SHARE = 100, 0.08
# These make a feature of every level, or take many times as long to fit as the model.
_COSTLY = ("codes", "add_codes", "pair", "places", "yeo_johnson")
# A frugal search widens at most this many columns in one move.
_FRUGAL_COLUMNS = 3
# Each product of two columns has a name, but more of them than this are a model that nobody can review.
MOST_PRODUCTS = 100
# The shares of mutations that follow a lead, and that add a derived column at random.
_FROM_EVIDENCE, _DERIVING = 0.35, 0.08
# Where each fit is slow there are few candidates, and fewer of them can be left to chance.
_FROM_EVIDENCE_IF_SLOW = 0.6


def _is_on_the_table(method: Method) -> bool:
    """Such a step is fitted anew for every candidate that has it."""
    return not method.is_local and method.stage not in (Stage.DERIVED, Stage.TARGET)


def _is_costly(method: Method) -> bool:
    return _is_on_the_table(method) or method.reads_words or method.name in _COSTLY


def moved(sequence: Sequence, move: Move) -> Sequence:
    """A move on several columns spares those that have a form of their own, unless it drops them."""

    def is_open(change: Change) -> bool:
        forms = [
            step.method for step in sequence.steps(change.column) if step.declaration.stage is Stage.COLUMN
        ]
        if "drop" in forms:
            return False
        first = change.steps[0].declaration if change.steps else None
        return not (forms and first and first.stage is Stage.COLUMN) or first.name in ("drop", *forms)

    return composed(sequence, filter(is_open, move) if len(move) > 1 else move)


def _parts(gene: Gene) -> list[Gene]:
    """A step that a few columns share is varied on each, and one that many share on all at once."""
    few = len(gene.columns) <= _FRUGAL_COLUMNS and not gene.derived
    return [Gene(gene.step, (column,)) for column in gene.columns] if few else [gene]


class Space:
    """`leads` are changes that the evidence favours, the likeliest first. They steer the mutations.

    A `frugal` space draws no costly step at random. The `given` steps, which the seeds have, pass its limits.
    """

    def __init__(
        self,
        question: Question,
        facts: Mapping[str | None, Facts],
        leads: tuple[Move, ...] = (),
        frugal: bool = False,
        given: Collection[Step] = (),
    ) -> None:
        self._frugal, self.given = frugal, given
        self.leads = tuple(lead for lead in leads if all(self.affords(each.methods) for each in lead))
        self.from_evidence = _FROM_EVIDENCE if question.model.quick is not None else _FROM_EVIDENCE_IF_SLOW
        schema, constraints = question.table.schema, question.constraints
        favours_balance = question.scoring.nearest(question.task) == "balanced_accuracy"
        # Other rows shift the predictions, which a reviewer accepts only where the metric needs it.
        keeps_rows = constraints.readable and constraints.methods is None and not favours_balance
        self.constraints = constraints
        self.start = constraints.impose(Sequence(schema))
        self.places: dict[str, tuple[str | None, ...]] = {}
        self._methods: list[Method] = []
        for method in all_methods():
            if not question.admits(method) or (frugal and _is_costly(method)):
                continue
            if method.changes_rows and keeps_rows:
                continue
            candidates: list[str | None] = [] if method.stage is Stage.DERIVED else [None]
            if method.is_local:
                candidates = [
                    n for n, kind in schema.kinds.items() if kind in method.kinds and n not in constraints.pin
                ]
                candidates = [column for column in candidates if constraints.allows(method, column)]
            if method.stage is not Stage.BESIDE and method.name != "trend":
                # Any other step would make a feature of the clock itself, and bend it to the past.
                candidates = [column for column in candidates if column not in schema.clocks]
            if places := tuple(column for column in candidates if method.applies(facts[column])):
                self.places[method.name] = places
                self._methods.append(method)
        # The columns that the evidence names come first, and are drawn more often.
        free = [name for name in schema.kinds if name not in schema.clocks and name not in constraints.pin]
        named = (name for lead in leads if len(lead) == 1 for name in lead[0].inputs if name in free)
        ranked = [*dict.fromkeys([*named, *free])]
        self._inputs = {
            method.name: inputs
            for method in all_methods()
            if method.stage is Stage.DERIVED
            and question.admits(method)
            and not (frugal and _is_costly(method))
            if all(
                inputs := [[name for name in ranked if schema.kinds[name] in kinds] for kinds in method.takes]
            )
        }
        self._promise = [self._promise_of(method, favours_balance) for method in self._methods]

    @staticmethod
    def _promise_of(method: Method, favours_balance: bool) -> float:
        if favours_balance and (method.family == "enrichment" or method.name == "stratified_sample"):
            return 5.0
        return _PROMISE_OF_METHOD.get(method.name, _PROMISE.get(method.family, 1.0))

    @property
    def selects_only(self) -> bool:
        """Whether this is Leong's feature selection, in which dropping a column is the only move."""
        return list(self.places) == ["drop"]

    @property
    def selects_among_many(self) -> bool:
        return self.selects_only and len(self.places["drop"]) > _MANY_COLUMNS

    def reselected(self, fitness: Mapping[Sequence, float], random: Random) -> Sequence:
        """A child of all the subsets so far: the columns whose presence went with a high fitness."""
        columns = self.places["drop"]
        tried = {sequence: value for sequence, value in fitness.items() if math.isfinite(value)}
        if len(tried) < min(len(columns), _SCREENS):
            kept = set(random.sample(range(len(columns)), math.ceil(_SCREEN_SHARE * len(columns))))
        else:
            bare = np.array([[not sequence.steps(column) for column in columns] for sequence in tried])
            has, values = bare - bare.mean(axis=0), np.array(list(tried.values()))
            # A ridge regression, shaken a little so that children differ.
            worth = has.T @ np.linalg.solve(has @ has.T + 5 * np.eye(len(has)), values - values.mean())
            worth += 0.3 * worth.std() * np.array([random.gauss(0, 1) for _ in columns])
            kept = set(np.argsort(-worth)[: math.ceil(np.sum(worth > 0) * random.uniform(0.1, 0.5))])
        dropped = tuple(column for place, column in enumerate(columns) if place not in kept)
        return added(self.start, Gene(Step.of("drop"), dropped))

    def free_genes(self, sequence: Sequence) -> list[Gene]:
        """The sequence's genes, less the pinned columns."""
        pinned = self.constraints.pin
        free = [replace(g, columns=tuple(c for c in g.columns if c not in pinned)) for g in genes(sequence)]
        return [gene for gene in free if gene.columns]

    def joined(self, sequence: Sequence, gene: Gene) -> Sequence:
        """With the gene. A readable sequence gives each column one form, and has each global method once."""
        if not self.constraints.readable or gene.derived:
            return added(sequence, gene)
        kinds = sequence.kinds
        columns = (column for column in gene.columns if column is None or column in kinds)
        return moved(sequence, tuple(Change("", column, (gene.step,)) for column in columns))

    def variations(self, sequence: Sequence) -> Iterator[tuple[Gene, Step | None]]:
        """Its steps, each with a near one that could take its place. Multipliers are first, removals last."""
        live = [gene for gene in self.free_genes(sequence) if gene.step.enabled and not self.selects_only]
        tuned = [part for gene in live if self.tunes(gene) for part in _parts(gene)]
        for multipliers in (True, False):
            for gene in tuned:
                for name, value in gene.step.parameters:
                    if (name in ("factor", "weight")) == multipliers:
                        near = gene.step.declaration.parameters[name].beside(value)
                        yield from ((gene, gene.step.having(**{name: each})) for each in near)
        yield from ((part, None) for gene in live for part in _parts(gene))

    def affords(self, steps: Iterable[Step]) -> bool:
        return not self._frugal or not any(_is_on_the_table(step.declaration) for step in steps)

    def tunes(self, gene: Gene) -> bool:
        spared = self._frugal and _is_costly(gene.step.declaration)
        return gene.step.enabled and not gene.derived and not spared

    def admits(self, sequence: Sequence) -> bool:
        new = (dict(step.parameters) for step in sequence.global_steps if step not in self.given)
        if self.constraints.readable and any(int(each.get("features", 0)) > MOST_PRODUCTS for each in new):
            return False
        dropped = {column for column, step in sequence if step.method == "drop"}
        rejected = any((column, step.method) in self.constraints.rejected for column, step in sequence)
        return len(dropped) < len(sequence.kinds) and not rejected

    def openings(self) -> list[Gene]:
        """Each method at its defaults wherever it applies, the most promising first."""
        ranked = sorted(zip(self._promise, self._methods, strict=True), key=lambda pair: -pair[0])
        return [
            Gene(Step.of(method.name), self.places[method.name])
            for _, method in ranked
            if len(self.places[method.name]) <= self._most_columns(method)
        ]

    def _most_columns(self, method: Method) -> float:
        return _FRUGAL_COLUMNS if self._frugal and method.width else math.inf

    def single_genes(self) -> list[Gene]:
        """The openings, then each of them on one column at a time."""
        wide = self.openings()
        return wide + [Gene(g.step, (column,)) for g in wide if len(g.columns) > 1 for column in g.columns]

    def random_step(self, method: Method, random: Random) -> Step:
        drawn = {
            name: space.at(random.random())
            for name, space in method.parameters.items()
            if random.random() < 0.4
        }
        return Step.of(method.name, **drawn)

    def random_gene(self, random: Random) -> Gene:
        method = random.choices(self._methods, self._promise)[0]
        places = self.places[method.name]
        if len(places) > self._most_columns(method):
            places = tuple(random.sample(places, _FRUGAL_COLUMNS))
        if method.name != "drop" and method.stage is not Stage.WEIGHT and random.random() < 0.4:
            return Gene(self.random_step(method, random), places)
        return Gene(self.random_step(method, random), self._some(places, random))

    @staticmethod
    def _some(columns: tuple[str | None, ...], random: Random) -> tuple[str | None, ...]:
        # Log-uniform: one column most often, but now and then up to half of them.
        return tuple(random.sample(columns, int((len(columns) / 2 + 1) ** random.random())))

    def random_sequence(self, random: Random) -> Sequence:
        sequence = self.start
        for _ in range(random.randint(1, 3) if self._methods else 0):
            sequence = self.joined(sequence, self.random_gene(random))
        return sequence

    def mutated(self, sequence: Sequence, random: Random) -> Sequence:
        """One change of structure: add, remove, narrow, swap, reorder, or switch a step off or on."""
        free = self.free_genes(sequence)
        if self.leads and random.random() < self.from_evidence:
            return moved(sequence, self.leads[int(len(self.leads) * random.random() ** 2)])
        if self._inputs and (not self._methods or random.random() < _DERIVING):
            return self._with_a_derived_column(sequence, random)
        if not self._methods:
            return sequence
        if not free or random.random() < 0.55:
            return self.joined(sequence, self.random_gene(random))
        gene, move = random.choice(free), random.random()
        if gene.derived or (move < 0.25 and not self.selects_only):
            return replaced(sequence, gene, None)
        if move < 0.6 or self.selects_only:
            return replaced(sequence, Gene(gene.step, self._some(gene.columns, random)), None)
        if move < 0.75:
            return replaced(sequence, gene, replace(gene.step, enabled=not gene.step.enabled))
        if move < 0.8:
            return added(sequence, gene)
        kin = [
            method
            for method in self._methods
            if method.family == gene.step.declaration.family
            and len(gene.columns) <= self._most_columns(method)
            and set(gene.columns) <= set(self.places[method.name])
        ]
        return replaced(sequence, gene, self.random_step(random.choice(kin), random)) if kin else sequence

    def _with_a_derived_column(self, sequence: Sequence, random: Random) -> Sequence:
        name, choices = random.choice(list(self._inputs.items()))
        inputs = [names[int(len(names) * random.random() ** 2)] for names in choices]
        column = Derived.of(self.random_step(get_method(name), random), *inputs)
        return (
            added(sequence, Gene(column.step, (column.name,), column))
            if len(set(inputs)) == len(inputs)
            else sequence
        )

    def crossed(self, mother: Sequence, father: Sequence, random: Random) -> Sequence:
        """Whole subsequences from either parent, or else one of the father's genes given to the mother."""
        mother, theirs = mother.with_derived(*father.derived), self.free_genes(father)
        if theirs and random.random() < 0.6 and not self.selects_only:
            return self.joined(mother, random.choice(theirs))
        columns = dict.fromkeys(column for parent in (mother, father) for column, _ in parent.local_steps)
        return mother.with_steps({c: father.steps(c) for c in (*columns, None) if random.random() < 0.5})
