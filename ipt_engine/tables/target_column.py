"""Read the target column as classes or as a quantity, and refuse one that is neither."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.reading.cells import cell_text, distinct_cells, holds_numbers, to_numbers
from ipt_engine.reading.options import Limits
from ipt_engine.tables.inference.columns import decide
from ipt_engine.tables.inference.decisions import UNKNOWN, Conventions, Decision, sample_rows
from ipt_engine.tables.kinds import CATEGORIES, Column, Kind
from ipt_engine.tables.labels import encode_labels, file_labels
from ipt_engine.tables.target import Target, Task

# With nothing else to go by, more whole numbers than this are a quantity.
_MOST_NUMBERED_CLASSES = 30
# For a classifier, ratings in half steps from 0.5 to 5 are still classes.
_MOST_FRACTIONAL_CLASSES = 10
# Whole numbers are no classes if there are more than this, few repeat, and they do not run 1, 2, 3.
_MOST_SCATTERED_CLASSES = 100
_CHOOSE_ANOTHER = Message("Choose another column with {}.", Option("target"))


@dataclass(frozen=True, eq=False)
class TargetColumn:
    """The `target` of the rows at `labelled`, and the `decision` about its column."""

    target: Target
    labelled: Integers
    decision: Decision
    notices: list[str]


def read_target(
    cells: pd.Series,
    task: Task | None,
    from_file: bool = False,
    given: Conventions = UNKNOWN,
    usual: Conventions = UNKNOWN,
) -> TargetColumn:
    """Without a `task`, numbers with fractions or of many values are a quantity."""
    name, notices = str(cells.name), []
    kind = Kind.NUMERIC if task is Task.REGRESSION else None
    # A sample shows that words are no quantity, which spares a pass over the whole column.
    some = cells if kind or cells.dtype.kind != "O" else cells.take(sample_rows(len(cells)))
    decision = decide(name, some, given, usual, True, kind)
    if len(some) < len(cells) and decision.column.kind not in CATEGORIES:
        decision = decide(name, cells, given, usual, True, kind)
    if task is not Task.CLASSIFICATION and decision.column.kind is Kind.NUMERIC:
        numbers = to_numbers(cells, decision.column.form or ".")
        known = np.isfinite(numbers)
        if task is Task.REGRESSION or _looks_like_a_quantity(cells[known], numbers[known]):
            column = replace(decision.column, used=False, reason="the target, a quantity")
            return _with_gaps(
                Target(numbers[known]), np.flatnonzero(known), replace(decision, column=column), []
            )
    if task is Task.REGRESSION:
        raise InputError(
            Message("The target {!r} holds no numbers, which regression needs. {}", name, _CHOOSE_ANOTHER)
        )
    codes, classes = file_labels(cells) if from_file else encode_labels(cells)
    kind = Kind.CATEGORICAL if len(classes) > 1 else Kind.CONSTANT if len(classes) else Kind.EMPTY
    column = Column(
        name, kind, int((codes < 0).sum()), f"the target, with {counted(len(classes), 'class')}", False
    )
    if not holds_numbers(cells.dtype) and classes.dtype == object:
        spellings = {cell_text(cell) or "" for cell in distinct_cells(cells[codes >= 0])[1]}
        if markers := [label for label in classes if cell_text(label) is None]:
            column = replace(column, form="|".join(label.lower() for label in markers))
            notices.append(
                f"{markers[0]!r} is taken as a class. Leave a cell empty where a row has no label."
            )
        if merged := sorted(spellings - {"", *classes}):
            notices.append(f"Labels that differ only in spelling, such as {merged[0]!r}, count as one class.")
    return _with_gaps(
        Target(codes[codes >= 0], classes), np.flatnonzero(codes >= 0), Decision(column), notices
    )


def _with_gaps(target: Target, labelled: Integers, decision: Decision, notices: list[str]) -> TargetColumn:
    column = decision.column
    if column.missing:
        notices = [f"Left out {counted(column.missing, 'row')} with no label in {column.name!r}.", *notices]
    return TargetColumn(target, labelled, decision, notices)


def _looks_like_a_quantity(cells: pd.Series, numbers: Floats) -> bool:
    distinct = np.unique(numbers[sample_rows(len(numbers))])
    if len(distinct) <= _MOST_NUMBERED_CLASSES:
        distinct = pd.unique(numbers)
    if not holds_numbers(cells.dtype):
        # Codes show in their spelling: 001, or a few such as 1.1 and 1.10 that are one number.
        texts = {cell_text(cell) or "" for cell in distinct_cells(cells.take(sample_rows(len(cells))))[1]}
        twins = len(distinct) < len(texts) <= _MOST_NUMBERED_CLASSES
        if twins or any(re.fullmatch(r"0\d+", text) for text in texts):
            return False
    return len(distinct) > _MOST_NUMBERED_CLASSES or (len(distinct) > 2 and bool((distinct % 1).any()))


def check_target(name: str, target: Target, limits: Limits, insisted: bool = True) -> None:
    """Unless the user has `insisted` on classes, those that are plainly a quantity are refused."""
    if not len(target):
        raise InputError(Message("The target {!r} has no labels. {}", name, _CHOOSE_ANOTHER))
    if (classes := target.classes) is None:
        if not np.ptp(target.y):
            raise InputError(
                f"The target {name!r} is {target.y[0]:g} in every row, so there is nothing to predict."
            )
        return
    if len(classes) == 1:
        raise InputError(
            f"The target {name!r} has a single class, {str(classes[0])[:40]!r}, and classification needs two."
        )
    if not insisted and _is_continuous(pd.Series(classes), len(target)):
        refusal = (
            "The target {!r} is continuous ({:,} distinct numbers), and the model or the metric is for "
            "classification. Choose one for regression, or insist with {}."
        )
        raise InputError(Message(refusal, name, len(classes), Option("task", "classification")))
    if len(classes) == len(target) > 2:
        refusal = "The target {!r} has a different value in each of its {:,} rows, so it holds no classes. {}"
        raise InputError(Message(refusal, name, len(target), _CHOOSE_ANOTHER))
    if len(classes) > limits.max_classes:
        refusal = (
            "The target {!r} has {:,} classes, more than {:,}. Choose another, or raise the limit with {}."
        )
        raise InputError(Message(refusal, name, len(classes), limits.max_classes, Option("max_classes")))


def _is_continuous(classes: pd.Series, rows: int) -> bool:
    if len(classes) <= min(_MOST_FRACTIONAL_CLASSES, rows / 2):
        return False
    if (column := decide("", classes, UNKNOWN, UNKNOWN, keep=True).column).kind is not Kind.NUMERIC:
        return False
    values = to_numbers(classes, column.form or ".")
    many = len(classes) > max(_MOST_SCATTERED_CLASSES, rows / 4)
    return bool(
        (values > np.floor(values)).any() or (many and np.nanmax(values) > np.nanmin(values) + len(classes))
    )
