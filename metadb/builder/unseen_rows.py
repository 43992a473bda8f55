"""A table parted in two: rows to choose steps on, and unseen rows that say what those steps are worth."""

from dataclasses import replace

import numpy as np

from ipt_engine.fitness.evaluator import Evaluator, by_period
from ipt_engine.fitness.folds import Folds, Split, make_folds
from ipt_engine.messages.errors import InputError
from ipt_engine.models.differences import difference
from ipt_engine.models.row_metrics import ROW_METRICS, TASK_METRICS, brier_skill
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.question import Question
from ipt_engine.sequences.sequence import Sequence
from metadb.store.records import SKILL, SQUARED_ERROR, Effect

# A third of the rows are unseen. A short table is parted again, until so many have been.
_PARTS, _ENOUGH_UNSEEN = 3, 300
# Boosting grows a tree for each class.
_FEW_CLASSES = 3


class UnseenRows:
    """`seen` is the question with the other rows alone."""

    def __init__(self, question: Question, folds: Folds, rows: Integers) -> None:
        """`rows` are the positions in the table of those that `folds` holds, which has one given split."""
        train = rows[folds.given[0][0]]
        self.seen = replace(
            question,
            table=question.table.take(train),
            groups=None if question.groups is None else np.asarray(question.groups)[train],
            order=None if question.order is None else question.order[train],
        )
        self._evaluator = Evaluator(question, folds)
        self._split = Split(0, 0, question.model.family.most_rows)
        self._metrics = [metric.__name__ for metric in TASK_METRICS[question.task]]
        if "neg_log_loss" in self._metrics and not hasattr(question.model.build(), "predict_proba"):
            self._metrics.remove("neg_log_loss")
        # Boosting's stand-in is the model that the evidence tries steps with, and would share its faults.
        self._stand_in = not question.model.family.native or question.table.target.outputs > _FEW_CLASSES
        self._terms: dict[Sequence, dict[str, Floats]] = {}

    def _measured(self, sequence: Sequence) -> dict[str, Floats]:
        if sequence not in self._terms:
            folds = self._evaluator.folds
            made = self._evaluator.predict(sequence.plan(), self._split, self._stand_in)[0]
            y = folds.target.y[folds.rows(self._split)[1]]
            terms = {metric: ROW_METRICS[metric](y, made.chosen, made.support) for metric in self._metrics}
            if not folds.target.is_quantity:
                terms[SQUARED_ERROR] = 2 * (brier_skill(y, made.support) - 1)
            ordered = self.seen.order is not None
            self._terms[sequence] = {
                name: by_period(each) if ordered else each for name, each in terms.items()
            }
        return self._terms[sequence]

    def scores(self, sequence: Sequence) -> dict[str, float]:
        return {metric: float(each.mean()) for metric, each in self._measured(sequence).items() if len(each)}

    def effects(self, new: Sequence, old: Sequence, sharers: int = 1) -> dict[str, Effect]:
        """Paired differences in every metric, or an equal share of them for each of the `sharers`."""
        ours, theirs = self._measured(new), self._measured(old)
        found = {metric: difference([ours[metric]], [theirs[metric]]) for metric in ours}
        effects = {
            metric: Effect(each.mean / sharers, each.error / sharers) for metric, each in found.items()
        }
        # An error that is all but nothing has no meaningful shares.
        if (whole := -float(theirs[SQUARED_ERROR].mean())) > 1e-6 * np.var(self._evaluator.folds.target.y):
            squared = effects[SQUARED_ERROR]
            effects[SKILL] = Effect(max(squared.gain / whole, -1), min(squared.error / whole, 1))
        return effects


def partings(question: Question, seed: int) -> list[UnseenRows]:
    """In time, the unseen rows are the latest. Otherwise groups, and copies of a row, stay on one side."""
    most = len(question.table)
    folds = make_folds(replace(question, order=None), seed, most)
    rows = question.table.target.sample(most, seed)
    if question.order is None:
        parts = folds.dealt(_PARTS, np.random.default_rng(seed))
        pairs = [
            (np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in range(parts.max() + 1)
        ]
        units, unit = folds.groups, "groups"
    else:
        units, unit = question.order[rows], "times"
        timed = np.argsort(units, kind="stable")[np.sum(units < 0) :]
        cut = units[timed].searchsorted(
            max(units[timed[len(timed) * (_PARTS - 1) // _PARTS]], units[timed[0]] + 2)
        )
        pairs = [(timed[:cut], timed[cut:])]
    usable = [
        (seen, unseen)
        for seen, unseen in pairs
        if len(unseen) and np.ptp(units[seen]) and np.ptp(folds.target.y[seen])
    ]
    if not usable:
        raise InputError(
            f"The table is too small to study. With a third of it left out, the rest must have two {unit} "
            "and two values of the target."
        )
    count = -(-_ENOUGH_UNSEEN * _PARTS // most)
    return [UnseenRows(question, replace(folds, given=(pair,)), rows) for pair in usable[:count]]
