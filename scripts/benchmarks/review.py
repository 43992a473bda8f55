"""What a sequence of ours is worth beyond its error: its brevity, its steps one by one, and its promise."""

from random import Random

import numpy as np
from sklearn.metrics import get_scorer

from ipt_engine.fitness.folds import FOLDS
from ipt_engine.methods import Stage
from ipt_engine.sequences.genes import Gene, replaced
from ipt_engine.sequences.sequence import Sequence
from scripts.benchmarks.protocol.measuring import FLOOR, error_and_accuracy
from scripts.benchmarks.protocol.models import scorable
from scripts.benchmarks.protocol.suites import Rows

# Each step that is left out costs a fit, so of a longer sequence a seeded sample is judged.
MOST_STEPS = 12


def fit_sequence(sequence: Sequence, train: Rows, model):
    return sequence.to_pipeline(scorable(model)).fit(train.X, train.y)


def share_changed(sequence: Sequence) -> float:
    """Of the table's columns, those with a step and those that a derived column reads.

    A global step counts every column, unless it is one overall scale or a step of the target.
    """
    steps = [step for column, step in sequence if column is None]
    if [step.method for step in steps if step.declaration.stage is not Stage.TARGET] not in ([], ["scale"]):
        return 1.0
    changed = {column for column, _ in sequence} | {name for each in sequence.derived for name in each.inputs}
    return len(changed & sequence.schema.kinds.keys()) / len(sequence.schema.kinds)


def shortened(sequence: Sequence) -> list[Sequence]:
    """Without each step in turn. A derived column takes its own steps with it."""
    makers = {(each.name, each.step): each for each in sequence.derived}
    genes = [Gene(step, (column,), makers.get((column, step))) for column, step in sequence]
    return [replaced(sequence, gene, None) for gene in Random(0).sample(genes, min(len(genes), MOST_STEPS))]


def review(
    sequence, pipeline, train: Rows, model, suggestion, each_step: bool, test: Rows
) -> dict[str, float]:
    """Fields of a `Score`. The default promises nothing and has no steps, so it gets none of those."""
    found = {"changed": share_changed(sequence)}
    if sequence.is_default:
        return found
    if suggestion:
        scorer, default = get_scorer(suggestion.metric), fit_sequence(Sequence(sequence.schema), train, model)
        gain = float(scorer(pipeline, test.X, test.y) - scorer(default, test.X, test.y))
        low, high = suggestion.gain_range
        found |= {"gain": gain, "expected": suggestion.expected_gain, "low": low, "high": high}
    if each_step:
        error = error_and_accuracy(pipeline, test)[0]
        others = [
            error_and_accuracy(fit_sequence(each, train, model), test)[0] for each in shortened(sequence)
        ]
        found["helping"] = sum(other > error for other in others) / len(others)
    return found


def review_score(result, pipeline, train: Rows, model, test: Rows) -> dict[str, float]:
    """Fields of a `Score`, for a search by accuracy or R²."""
    if result.score is None:
        return {"scored": 0.0}
    default = (
        pipeline
        if result.sequence.is_default
        else fit_sequence(Sequence(result.sequence.schema), train, model)
    )
    real, usual = _terms(pipeline, test), _terms(default, test)
    # Both figures are means over rows, so the error of their difference has a part from each.
    scored = min(len(train.y), result.comparison.folds * len(train.y) / FOLDS)
    error = _standard_error(real, test) * np.sqrt(1 + len(real) / scored)
    reported = result.gain / max(1 - result.baseline_score, 1e-9)
    skills = (reported, (real.mean() - usual.mean()) / max(1 - usual.mean(), 1 / len(real)))
    return {
        "scored": 1.0,
        "holds": float(abs(result.score - real.mean()) <= 2 * error),
        "overstated": float(np.subtract(*np.maximum(100 * np.array(skills), FLOOR))),
    }


def _terms(pipeline, test: Rows) -> np.ndarray:
    """One for each row, whose mean is the accuracy or R²."""
    predicted = np.ravel(pipeline.predict(test.X))
    return 1 - (test.y - predicted) ** 2 / test.y.var() if test.task == "regression" else predicted == test.y


def _standard_error(terms: np.ndarray, test: Rows) -> float:
    """Rows of one group, or of one of ten periods, are not independent. It is never under one row's worth."""
    rows = np.arange(len(terms))
    related = rows * 10 // len(rows) if test.order_by else rows if test.groups is None else test.groups
    sums = np.bincount(related - related.min(), terms - terms.mean())
    return float(max(np.sqrt(sums @ sums), 1) / len(terms))
