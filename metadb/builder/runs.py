"""One run of the builder: measure the recipes, probe single columns, search, and take the winner apart."""

from random import Random

import numpy as np
from cachetools import LRUCache
from joblib import hash as digest

from ipt_engine.fitness.evaluator import Evaluator, quietly
from ipt_engine.fitness.feature_cache import Features
from ipt_engine.fitness.folds import make_folds
from ipt_engine.methods.step import Step
from ipt_engine.models.scoring import ROW_METRICS, difference
from ipt_engine.numerics.arrays import Floats
from ipt_engine.question import Question, pose
from ipt_engine.search.run import run_search
from ipt_engine.search.settings import SearchSettings
from ipt_engine.sequences.genes import Gene, added, genes, replaced
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table
from ipt_engine.tables.facts import gather_facts
from metadb.rules.recipes import PORTFOLIO
from metadb.store.records import METRICS, Effect, Effort, Probe, Run

_TREE_PROBES = ("drop", "supervised_bins", "target", "ordinal", "missing_indicator")
_PROBES = ("drop", "splines", "quantile", "log", "clip", "weight", "target", "frequency", "missing_indicator")
# These are probed beside each method's default, so that the map can say which setting suits a column.
_OTHER_SETTINGS = {
    "splines": (Step.of("splines", pieces=3), Step.of("splines", pieces=12)),
    "weight": (Step.of("weight", factor=0.5),),
}
# Folds are measured until they hold this many test rows.
_TEST_ROWS = 1100
# A table's runs come one after another, and its fitted columns do not depend on the classifier.
_LAST_FEATURES: LRUCache[str, Features] = LRUCache(1)


class _Measurer:
    """Paired effects in every metric, all on the same splits."""

    def __init__(self, question: Question, effort: Effort) -> None:
        folds, schema = make_folds(question, effort.seed), question.table.schema
        key = digest((folds.frame, folds.target.y, schema.features, effort.seed))
        self.evaluator = Evaluator(question, folds, _LAST_FEATURES.setdefault(key, Features(folds, schema)))
        splits = folds.for_search(0, min(folds.training_rows, question.model.family.most_rows))
        self.splits = splits[: -(-_TEST_ROWS * folds.count // len(folds.target))]
        gives_chances = hasattr(question.model.build(), "predict_proba")
        self._metrics = [metric for metric in METRICS if gives_chances or metric != "neg_log_loss"]
        self._scores: dict[Sequence, dict[str, list[Floats]]] = {}

    def scores(self, sequence: Sequence) -> dict[str, list[Floats]]:
        if sequence not in self._scores:
            plan, folds = sequence.plan(), self.evaluator.folds
            with quietly():
                predictions = [self.evaluator.predict(plan, split)[0] for split in self.splits]
            pairs = [
                (folds.target.y[folds.rows(s)[1]], each)
                for s, each in zip(self.splits, predictions, strict=True)
            ]
            self._scores[sequence] = {
                metric: [ROW_METRICS[metric](y, each.chosen, each.support) for y, each in pairs]
                for metric in self._metrics
            }
        return self._scores[sequence]

    def effects(self, new: Sequence, old: Sequence) -> dict[str, Effect]:
        ours, theirs = self.scores(new), self.scores(old)
        differences = {metric: difference(ours[metric], theirs[metric]) for metric in ours}
        return {metric: Effect(each.mean, each.error) for metric, each in differences.items()}


def study(table: Table, model: str, effort: Effort) -> Run:
    question, default = pose(table, model=model), Sequence(table.schema)
    measurer, family = _Measurer(question, effort), question.model.family
    folds, share = measurer.evaluator.folds, family.effort_share
    facts = gather_facts(folds.frame, folds.target, table.schema)

    recipes = {recipe.name: recipe.applied(table.schema, facts, len(table)) for recipe in PORTFOLIO[model]}
    probes = [
        Probe("recipe", name, None, None, measurer.effects(each, default)) for name, each in recipes.items()
    ]
    seeds = [
        recipes[probe.name] for probe in sorted(probes, key=lambda probe: -probe.effects["accuracy"].gain)
    ]

    columns = list(table.schema.kinds)
    Random(effort.seed).shuffle(columns)
    steps = [
        step
        for name in (_TREE_PROBES if family.order_only else _PROBES)
        for step in (Step.of(name), *_OTHER_SETTINGS.get(name, ()))
    ]
    for column in columns[: round(effort.columns * share)]:
        for step in steps:
            if table.schema.kinds[column] in step.declaration.kinds and step.declaration.applies(
                facts[column]
            ):
                effects = measurer.effects(added(default, Gene(step, (column,))), default)
                probes.append(Probe("step", step.method, column, step, effects))

    settings = SearchSettings(None, max(round(effort.evaluations * share), 2), seed=effort.seed)
    outcome = run_search(question, settings, seeds[:2], evaluator=measurer.evaluator)
    return _run(table, model, measurer, outcome.sequence, outcome.evaluations, probes)


def record(table: Table, model: str, sequence: Sequence, evaluations: int = 0) -> Run:
    """The run for a search that has already found `sequence`, with the recipes measured beside it."""
    studied = study(table, model, Effort(evaluations=1))
    probes = [probe for probe in studied.probes if probe.kind != "contribution"]
    return _run(table, model, _Measurer(pose(table, model=model), Effort()), sequence, evaluations, probes)


def _run(
    table: Table, model: str, measurer: _Measurer, best: Sequence, evaluations: int, probes: list[Probe]
) -> Run:
    default = Sequence(table.schema)
    for gene in genes(best):
        whole = measurer.effects(best, replaced(best, gene, None))
        # Columns that share a step share its contribution equally.
        each = {m: Effect(e.gain / len(gene.columns), e.error / len(gene.columns)) for m, e in whole.items()}
        probes += [
            Probe("contribution", gene.step.method, column, gene.step, each) for column in gene.columns[:20]
        ]
    baseline = {
        metric: float(np.concatenate(terms).mean()) for metric, terms in measurer.scores(default).items()
    }
    return Run(model, len(table), evaluations, baseline, measurer.effects(best, default), tuple(probes))
