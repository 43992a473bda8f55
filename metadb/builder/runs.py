"""One run of the builder: measure the recipes, probe single steps, search, and take the winner apart."""

from collections.abc import Iterator, Mapping
from random import Random

import numpy as np
from cachetools import LRUCache
from joblib import hash as digest

from ipt_engine.fitness.evaluator import Evaluator, by_period, quietly
from ipt_engine.fitness.feature_cache import Features
from ipt_engine.fitness.folds import make_folds
from ipt_engine.fitness.learner import Prediction
from ipt_engine.methods import Facts, Stage, get_method
from ipt_engine.methods.step import Step
from ipt_engine.models.scoring import ROW_METRICS, TASK_METRICS, brier_skill, difference
from ipt_engine.numerics.arrays import Floats
from ipt_engine.question import Question, pose
from ipt_engine.search.run import run_search
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.space import Space
from ipt_engine.sequences.genes import Gene, added, genes, replaced
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Table
from ipt_engine.tables.facts import gather_facts
from ipt_engine.tables.target import Target
from metadb.rules.recipes import PORTFOLIO
from metadb.store.records import SQUARED_ERROR, Effect, Effort, Probe, Run

_TREE_PROBES = ("drop", "supervised_bins", "target", "ordinal", "missing_indicator")
_PROBES = ("drop", "splines", "quantile", "log", "clip", "weight", "target", "frequency", "missing_indicator")
_TIME_PROBES = ("hour", "weekday", "month", "trend", "latest_level")
_MOST_TIMES = 4
# These are probed beside each method's default, so that the map can say which setting suits a column.
_OTHER_SETTINGS = {
    "splines": (Step.of("splines", pieces=3), Step.of("splines", pieces=12)),
    "weight": (Step.of("weight", factor=0.5),),
}
# Folds are measured until they hold this many test rows.
_TEST_ROWS = 1100
# A table's runs come one after another, and its fitted columns do not depend on the model.
_LAST_FEATURES: LRUCache[str, Features] = LRUCache(1)


class _Measurer:
    """Paired effects in every metric, all on the same splits."""

    def __init__(self, question: Question, effort: Effort) -> None:
        folds, schema = make_folds(question, effort.seed), question.table.schema
        key = digest((folds.frame, folds.target.y, folds.groups, folds.given, schema.features, effort.seed))
        self.question = question
        self.evaluator = Evaluator(question, folds, _LAST_FEATURES.setdefault(key, Features(folds, schema)))
        splits = folds.for_search(0, min(folds.training_rows, question.model.family.most_rows))
        tested = sum(len(test) for _, test in folds.given) or len(folds.target)
        enough = -(-_TEST_ROWS * folds.count // tested)
        # In time, the latest folds are the most like the future.
        self.splits = splits[:enough] if question.order is None else splits[-enough:]
        self._metrics = [metric.__name__ for metric in TASK_METRICS[question.task]]
        if "neg_log_loss" in self._metrics and not hasattr(question.model.build(), "predict_proba"):
            self._metrics.remove("neg_log_loss")
        self._scores: dict[Sequence, dict[str, list[Floats]]] = {}

    def scores(self, sequence: Sequence) -> dict[str, list[Floats]]:
        if sequence not in self._scores:
            plan, folds = sequence.plan(), self.evaluator.folds
            with quietly():
                terms = [
                    self._terms(folds.target.take(folds.rows(s)[1]), self.evaluator.predict(plan, s)[0])
                    for s in self.splits
                ]
            self._scores[sequence] = {metric: [each[metric] for each in terms] for metric in terms[0]}
        return self._scores[sequence]

    def _terms(self, tested: Target, made: Prediction) -> dict[str, Floats]:
        terms = {metric: ROW_METRICS[metric](tested.y, made.chosen, made.support) for metric in self._metrics}
        if not tested.is_quantity:
            terms[SQUARED_ERROR] = 2 * (brier_skill(tested.y, made.support) - 1)
        if self.question.order is None:
            return terms
        return {metric: by_period(each) for metric, each in terms.items()}

    def effects(self, new: Sequence, old: Sequence) -> dict[str, Effect]:
        ours, theirs = self.scores(new), self.scores(old)
        differences = {metric: difference(ours[metric], theirs[metric]) for metric in ours}
        return {metric: Effect(each.mean, each.error) for metric, each in differences.items()}


def study(table: Table, model: str, effort: Effort) -> Run:
    """The table's schema says which column groups or orders its rows."""
    measurer = _Measurer(question := _question(table, model), effort)
    probes, seeds = _probed(measurer, effort)
    evaluations = max(round(effort.evaluations * question.model.family.effort_share), 2)
    settings = SearchSettings(None, evaluations, seed=effort.seed)
    outcome = run_search(question, settings, seeds[:2], evaluator=measurer.evaluator)
    return _run(measurer, outcome.sequence, outcome.evaluations, probes)


def record(table: Table, model: str, sequence: Sequence, evaluations: int = 0) -> Run:
    """The run for a search that has already found `sequence`, with the usual probes measured beside it."""
    measurer = _Measurer(_question(table, model), Effort())
    return _run(measurer, sequence, evaluations, _probed(measurer, Effort())[0])


def _question(table: Table, model: str) -> Question:
    return pose(table, model=model, order_by=table.schema.order_by)


def _probed(measurer: _Measurer, effort: Effort) -> tuple[list[Probe], list[Sequence]]:
    """The probes of recipes and of single steps, and the changes that a search should start from."""
    question, folds = measurer.question, measurer.evaluator.folds
    table, model = question.table, question.model
    default, facts = Sequence(table.schema), gather_facts(folds.frame, folds.target, table.schema)
    columns = list(table.schema.kinds)
    Random(effort.seed).shuffle(columns)
    columns = columns[: round(effort.columns * model.family.effort_share)]

    if not (table.target.is_quantity or table.schema.order_by or model.name == "boosting"):
        recipes = {each.name: each.applied(table.schema, facts, len(table)) for each in PORTFOLIO[model.name]}
        steps = _column_steps(question, facts, columns)
    else:
        recipes, steps = {}, _searchable_steps(question, facts, columns)
    singles = {(column, step): added(default, Gene(step, (column,))) for column, step in steps}
    probes = [
        Probe("recipe", name, None, None, measurer.effects(each, default)) for name, each in recipes.items()
    ] + [
        Probe("step", step.method, column, step, measurer.effects(each, default))
        for (column, step), each in singles.items()
    ]

    def gain(sequence: Sequence) -> float:
        return measurer.effects(sequence, default)["accuracy" if recipes else SQUARED_ERROR].gain

    seeds = recipes.values() or [each for each in singles.values() if gain(each) > 0]
    return probes, sorted(seeds, key=gain, reverse=True)


def _column_steps(
    question: Question, facts: Mapping[str | None, Facts], columns: list[str]
) -> Iterator[tuple[str | None, Step]]:
    for column in columns:
        for name in _TREE_PROBES if question.model.family.order_only else _PROBES:
            method = get_method(name)
            if question.table.schema.kinds[column] in method.kinds and method.applies(facts[column]):
                yield from ((column, step) for step in (Step.of(name), *_OTHER_SETTINGS.get(name, ())))


def _searchable_steps(
    question: Question, facts: Mapping[str | None, Facts], columns: list[str]
) -> Iterator[tuple[str | None, Step]]:
    """Those of the columns' steps that a search could take, and the steps of the target and of time."""
    schema, space = question.table.schema, Space(question, facts)
    for column, step in _column_steps(question, facts, columns):
        allowed = column in space.places.get(step.method, ())
        if allowed and space.admits(added(space.start, Gene(step, (column,)))):
            yield column, step
    # Dates are few and matter much, so they do not wait to be drawn among the columns.
    times = [name for name, kind in schema.kinds.items() if kind is Kind.DATE or name in schema.clocks]
    for name, places in space.places.items():
        if name in _TIME_PROBES:
            yield from ((column, Step.of(name)) for column in times[:_MOST_TIMES] if column in places)
        elif get_method(name).stage is Stage.TARGET:
            yield None, Step.of(name)


def _run(measurer: _Measurer, best: Sequence, evaluations: int, probes: list[Probe]) -> Run:
    table, model = measurer.question.table, measurer.question.model.name
    default = Sequence(table.schema)
    for gene in genes(best):
        whole = measurer.effects(best, replaced(best, gene, None))
        # Columns that share a step share its contribution equally.
        each = {m: Effect(e.gain / len(gene.columns), e.error / len(gene.columns)) for m, e in whole.items()}
        probes += [
            Probe("contribution", gene.step.method, column, gene.step, each) for column in gene.columns[:20]
        ]
    baseline = {
        metric: float(np.concatenate(terms).mean())
        for metric, terms in measurer.scores(default).items()
        if any(map(len, terms))
    }
    return Run(model, len(table), evaluations, baseline, measurer.effects(best, default), tuple(probes))
