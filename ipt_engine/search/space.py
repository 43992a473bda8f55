"""The sequences that a search may try, and the moves between them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random

from ipt_engine.evidence.candidates import coordinates
from ipt_engine.evidence.changes import Change, Move, composed
from ipt_engine.methods import Facts, Method, Stage, all_methods, get_method
from ipt_engine.methods.parameters import Parameter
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
# These make a feature of every level, or take many times as long to fit as the model.
_COSTLY = ("codes", "add_codes", "pair", "places", "yeo_johnson")
_ON_A_MAP = ("places", "rotation")
_MULTIPLIERS = ("factor", "weight")
# A frugal search widens at most this many columns in one move.
_FRUGAL_COLUMNS = 3
# Each product of two columns has a name, but more of them than this are a model that nobody can review.
MOST_PRODUCTS = 100
# Splines are dense, and a fit holds a few copies of them. This many cells are 160 MB.
_MOST_SPLINE_CELLS = 20_000_000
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


def _varied_parts(gene: Gene) -> list[Gene]:
    """A step that a few columns share is varied on each, and one that many share on all at once."""
    few = len(gene.columns) <= _FRUGAL_COLUMNS and not gene.derived
    return [Gene(gene.step, (column,)) for column in gene.columns] if few else [gene]


def _places(method: Method, question: Question, facts: Mapping[str | None, Facts]) -> tuple[str | None, ...]:
    """The columns that may get the method as a step. None stands for the whole table."""
    schema, constraints = question.table.schema, question.constraints
    places: list[str | None] = [] if method.stage is Stage.DERIVED else [None]
    if method.is_local:
        places = [
            name
            for name, kind in schema.kinds.items()
            if kind in method.kinds and name not in constraints.pin and constraints.allows(method, name)
        ]
    if method.stage is not Stage.BESIDE and method.name != "trend":
        # Any other step would make a feature of the clock itself, and bend it to the past.
        places = [place for place in places if place not in schema.clocks]
    return tuple(place for place in places if method.applies(facts[place]))


def _inputs(
    methods: list[Method], question: Question, facts: Mapping[str | None, Facts], leads: tuple[Move, ...]
) -> dict[str, list[list[str]]]:
    """For each method that derives a column, the columns that could be each of its inputs."""
    schema, pinned = question.table.schema, question.constraints.pin
    free = [name for name in schema.kinds if name not in schema.clocks and name not in pinned]
    # The columns that the evidence names come first, and are drawn more often.
    named = (name for lead in leads if len(lead) == 1 for name in lead[0].inputs if name in free)
    ranked = [*dict.fromkeys([*named, *free])]
    inputs = {
        method.name: [[name for name in ranked if schema.kinds[name] in kinds] for kinds in method.takes]
        for method in methods
        if method.stage is Stage.DERIVED
    }
    if question.constraints.readable and question.constraints.methods is None:
        # Places among any other two numbers are nothing that a reader could name.
        pair = next((each for each in coordinates(schema, facts) if set(each) <= set(free)), ())
        inputs |= {name: [list(pair[:1]), list(pair[1:])] for name in _ON_A_MAP if name in inputs}
    return {name: choices for name, choices in inputs.items() if all(choices)}


def _promise(method: Method, favours_balance: bool) -> float:
    if favours_balance and (method.family == "enrichment" or method.name == "stratified_sample"):
        return 5.0
    return _PROMISE_OF_METHOD.get(method.name, _PROMISE.get(method.family, 1.0))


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
        self._frugal, self.given, self._rows = frugal, given, facts[None].rows
        self.leads = tuple(lead for lead in leads if all(self.affords(each.methods) for each in lead))
        self.from_evidence = _FROM_EVIDENCE if question.model.quick is not None else _FROM_EVIDENCE_IF_SLOW
        self.constraints = constraints = question.constraints
        self._ignores_scale = question.model.family.order_only
        self.start = constraints.impose(Sequence(question.table.schema))
        favours_balance = question.scoring.nearest(question.task) == "balanced_accuracy"
        # Adding or removing rows shifts the predictions, which is acceptable only where the metric needs it.
        keeps_rows = constraints.readable and constraints.methods is None and not favours_balance
        usable = [
            each for each in all_methods() if question.admits(each) and not (frugal and _is_costly(each))
        ]
        self.places = {
            method.name: places
            for method in usable
            if not (method.changes_rows and keeps_rows) and (places := _places(method, question, facts))
        }
        self._methods = list(map(get_method, self.places))
        self._promise = [_promise(method, favours_balance) for method in self._methods]
        self._inputs = _inputs(usable, question, facts, leads)

    @property
    def selects_only(self) -> bool:
        """Whether this is Leong's feature selection, in which dropping a column is the only move."""
        return list(self.places) == ["drop"]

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
        tuned = [part for gene in live if self.tunes(gene) for part in _varied_parts(gene)]
        for multipliers in (True, False):
            for gene in tuned:
                for name, parameter in self.parameters(gene.step.declaration).items():
                    if (name in _MULTIPLIERS) == multipliers:
                        near = parameter.beside(dict(gene.step.parameters)[name])
                        yield from ((gene, gene.step.having(**{name: each})) for each in near)
        yield from ((part, None) for gene in live for part in _varied_parts(gene))

    def parameters(self, method: Method) -> dict[str, Parameter]:
        """Those that can matter to the model."""
        idle = _MULTIPLIERS if self._ignores_scale else ()
        return {name: each for name, each in method.parameters.items() if name not in idle}

    def affords(self, steps: Iterable[Step]) -> bool:
        return not self._frugal or not any(_is_on_the_table(step.declaration) for step in steps)

    def tunes(self, gene: Gene) -> bool:
        spared = self._frugal and _is_costly(gene.step.declaration)
        return gene.step.enabled and not gene.derived and not spared

    def admits(self, sequence: Sequence) -> bool:
        new = (dict(step.parameters) for step in sequence.global_steps if step not in self.given)
        if self.constraints.readable and any(int(each.get("features", 0)) > MOST_PRODUCTS for each in new):
            return False
        splines = (step for _, step in sequence if step.method == "splines" and step not in self.given)
        if self._rows * sum(int(dict(step.parameters)["pieces"]) for step in splines) > _MOST_SPLINE_CELLS:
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
            for name, space in self.parameters(method).items()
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
