"""Whole sequences compared on rows held out of the sample, with a quick model of the user's family."""

from dataclasses import replace

import numpy as np

from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.working_model import Residuals
from ipt_engine.fitness.feature_cache import FeatureCache
from ipt_engine.fitness.learner import Learner, Prediction
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.differences import Difference
from ipt_engine.models.families import BOOSTING, ModelFamily
from ipt_engine.models.row_metrics import ROW_METRICS, association
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import without_twin
from ipt_engine.pipeline.plan import Plan
from ipt_engine.sequences.sequence import Sequence

# A sample of more cells than this is of a very wide table, on which one split takes long enough.
_MOST_CELLS = 1_000_000
# In deviations of the usual error.
_WILDEST = 6


class HeldOut:
    """`rows` are the tested rows of all the splits, one after another. `is_own` says that the user's
    estimator judges, and not a stand-in."""

    def __init__(self, sample: Sample) -> None:
        model, self._sample = sample.question.model, sample
        tests = [sample.folds.rows(split)[1] for split in sample.splits]
        count = int(np.searchsorted(np.cumsum([len(test) for test in tests]), model.family.tested_rows)) + 1
        count = 1 if sample.frame.size > _MOST_CELLS else count
        self._splits, self.rows = sample.splits[:count], np.concatenate(tests[:count])
        self._y = sample.target.y[self.rows]
        outputs = np.arange(sample.target.outputs)
        self._truth = self._y[:, None] if sample.target.is_quantity else self._y[:, None] == outputs
        self._predictions: dict[Sequence, Prediction] = {}
        self._ignored: dict[str, list[Step]] = {}
        # What a step is worth to a linear model depends on its penalty and its link.
        self.is_own = model.quick is not None
        if self.is_own:
            self._learner = Learner(replace(model, given=model.quick), sample.target)
        if self.is_own and model.borrows:
            try:
                self.predictions(sample.start)
            except ValueError:
                # Such as a Poisson model on a split that trains on zeros alone.
                self.is_own = False
        if not self.is_own:
            self._learner = self._sketch(model.family)

    def _sketch(self, family: ModelFamily) -> Learner:
        model = resolve_model(family.name).for_task(self._sample.question.task)
        return Learner(replace(model, given=model.build().set_params(**family.sketch)), self._sample.target)

    def ignore(self, names: list[str]) -> None:
        """Before anything is measured: the quick model is spared these columns."""
        self._ignored = {name: [Step.of("drop")] for name in names}

    def predictions(self, sequence: Sequence) -> Prediction:
        if sequence not in self._predictions:
            plan = sequence.with_steps(self._ignored).plan()
            self._predictions[sequence] = self._predicted(self._learner, self._sample.features, plan)
        return self._predictions[sequence]

    def _predicted(self, learner: Learner, features: FeatureCache, plan: Plan) -> Prediction:
        parts = [learner.predict(plan, *features.prepare(plan, split)) for split in self._splits]
        chosen, support = [each.chosen for each in parts], [each.support for each in parts]
        return Prediction(np.concatenate(chosen), np.concatenate(support))

    def skill(self, new: Sequence, old: Sequence) -> Difference:
        """The share of the squared error of `old` that `new` removes."""
        return self._skill(self.predictions(new).support, self.predictions(old).support)

    def explained(self) -> float:
        """The share of a constant guess's squared error that the default removes."""
        errors = self._truth - self.predictions(self._sample.start).support
        return max(1 - float(np.mean(errors**2) / (np.var(self._truth, axis=0).mean() or 1)), -1)

    def skill_of_boosting(self, old: Sequence, spared: list[str]) -> Difference:
        """Likewise for gradient boosting with its own default, less the `spared` columns, against `old`."""
        native = Sequence(replace(self._sample.schema, default="native"))
        native = native.with_steps({name: [Step.of("drop")] for name in spared})
        plan = self._sample.question.constraints.impose(native).plan()
        boosted = self._predicted(
            self._sketch(BOOSTING), FeatureCache(self._sample.folds, native.schema), plan
        )
        return self._skill(boosted.support, self.predictions(old).support)

    def _skill(self, now: Floats, was: Floats) -> Difference:
        whole = np.sum((self._truth - was) ** 2, axis=1).mean() or 1
        # A row that both miss by far counts as missed by less. One that only one of them misses counts fully.
        reach = _WILDEST * np.sqrt(
            np.mean(np.sort((self._truth - was) ** 2, axis=0)[: -len(was) // 200 or None])
        )
        reach = reach if self._sample.target.is_quantity else 1
        truth = np.clip(self._truth, np.minimum(was, now) - reach, np.maximum(was, now) + reach)
        before, after = (np.sum((truth - each) ** 2, axis=1) for each in (was, now))
        share = (before.mean() - after.mean()) / whole
        # The error of a ratio of means: the rows that both get badly wrong move both alike.
        ratio = after.mean() / (before.mean() or 1)
        return Difference(float(share), self._error((after - ratio * before) / whole))

    def gain(self, new: Sequence, old: Sequence, metric: str) -> Difference:
        before, after = (self.scores(each, metric) for each in (old, new))
        return (
            Difference(float(np.mean(after - before)), self._error(after - before))
            if len(after)
            else Difference(0.0, 0.0)
        )

    def room(self, sequence: Sequence, metric: str) -> float:
        """How far its score is from a perfect one."""
        return _room(self.scores(sequence, metric), metric)

    def repeatable(self, sequence: Sequence, metric: str) -> float:
        """The share of its error to expect again. What exceeds a constant's is mostly a few wild rows."""
        if not self._sample.target.is_quantity or not (room := self.room(sequence, metric)):
            return 1.0
        guess = np.full(len(self._y), self._y.mean())
        return min(_room(ROW_METRICS[metric](self._y, guess, guess[:, None]), metric) / room, 1.0)

    def scores(self, sequence: Sequence, metric: str) -> Floats:
        predicted = self.predictions(sequence)
        return ROW_METRICS[metric](self._y, predicted.chosen, predicted.support)

    def signal(self, sequence: Sequence) -> float:
        """How many standard errors the predictions' agreement with the target lies above chance."""
        terms = association(self._y, self.predictions(sequence).support)
        return float(terms.mean() / (self._error(terms) + 1e-12))

    def residuals(self, sequence: Sequence) -> Residuals:
        errors = without_twin(self._truth - self.predictions(sequence).support)
        errors = (errors - errors.mean(axis=0)).clip(*4 * errors.std() * np.array([-1, 1]))
        return Residuals(errors / (errors.std() or 1), np.ones_like(errors), self._clusters)

    @property
    def _clusters(self) -> Integers:
        return np.unique(self._sample.clusters[self.rows], return_inverse=True)[1]

    def _error(self, terms: Floats) -> float:
        sums = np.bincount(self._clusters, terms - terms.mean())
        return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(terms))


def _room(scores: Floats, metric: str) -> float:
    return float(np.mean((0 if metric.startswith("neg_") else 1) - scores)) if len(scores) else 0.0
