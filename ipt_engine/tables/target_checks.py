"""Describe the target column, and refuse one that is no set of classes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Integers
from ipt_engine.reading.cells import cell_text, distinct_cells, holds_numbers, to_numbers
from ipt_engine.reading.options import Limits
from ipt_engine.tables.inference.columns import decide
from ipt_engine.tables.inference.decisions import UNKNOWN
from ipt_engine.tables.kinds import Column, Kind

# Ratings in half steps from 0.5 to 5 are still classes.
_MOST_FRACTIONAL_CLASSES = 10
# Whole numbers are taken for a quantity, such as a price, when there are more than this, few repeat, and
# they do not run 1, 2, 3 like codes.
_MOST_SCATTERED_CLASSES = 100
_CHOOSE_ANOTHER = Message("Choose another column with {}.", Option("target"))


def describe_target(
    labels: pd.Series, codes: Integers, classes: NDArray[Any], kind: Kind | None
) -> tuple[Column, list[str]]:
    """The target's column and what the user should know about it. `kind` is the user's override."""
    name, missing = str(labels.name), int((codes < 0).sum())
    column = Column(name, Kind.CATEGORICAL, missing, f"the target, with {len(classes):,} classes", used=False)
    if len(classes) < 2:
        column = replace(column, kind=Kind.CONSTANT if len(classes) else Kind.EMPTY, reason="the target")
    elif kind is Kind.NUMERIC or (kind is None and _is_quantity(labels, classes)):
        column = replace(column, kind=Kind.NUMERIC, reason="the target, a quantity")
    notices = []
    if missing:
        notices.append(f"Left out {counted(missing, 'row')} with no label in {name!r}.")
    if column.kind is Kind.CATEGORICAL and not holds_numbers(labels.dtype) and classes.dtype == object:
        distinct = labels.unique() if labels.dtype == "str" else distinct_cells(labels)[1]
        spellings = {cell_text(cell) or "" for cell in distinct}
        if merged := sorted(spellings - {"", *classes}):
            notices.append(f"Labels that differ only in spelling, such as {merged[0]!r}, count as one class.")
    return column, notices


def _is_quantity(labels: pd.Series, classes: NDArray[Any]) -> bool:
    few = len(classes) <= min(_MOST_FRACTIONAL_CLASSES, len(labels) / 2)
    if few or isinstance(labels.dtype, pd.CategoricalDtype):
        return False
    distinct = pd.Series(classes)
    column = decide("", distinct, UNKNOWN, UNKNOWN, keep=True).column
    if column.kind is not Kind.NUMERIC:
        return False
    values = to_numbers(distinct, column.form or ".")
    many = len(classes) > max(_MOST_SCATTERED_CLASSES, len(labels) / 4)
    return bool(
        (values > np.floor(values)).any() or (many and np.nanmax(values) > np.nanmin(values) + len(classes))
    )


def check_target(column: Column, codes: Integers, classes: NDArray[Any], limits: Limits) -> None:
    name, rows = column.name, int((codes >= 0).sum())
    if not len(classes):
        raise InputError(Message("The target {!r} has no labels. {}", name, _CHOOSE_ANOTHER))
    if len(classes) == 1:
        raise InputError(
            f"The target {name!r} has a single class, {str(classes[0])[:40]!r}, and classification needs two."
        )
    if column.kind is Kind.NUMERIC:
        refusal = (
            "The target {!r} is continuous ({:,} distinct numbers), and this is a tool for classification. "
            "Choose another, bin it, or insist with {}."
        )
        raise InputError(Message(refusal, name, len(classes), Option("kinds", "categorical", name)))
    if len(classes) == rows > 2:
        refusal = "The target {!r} has a different value in each of its {:,} rows, so it holds no classes. {}"
        raise InputError(Message(refusal, name, rows, _CHOOSE_ANOTHER))
    if len(classes) > limits.max_classes:
        refusal = (
            "The target {!r} has {:,} classes, more than {:,}. Choose another, or raise the limit with {}."
        )
        raise InputError(Message(refusal, name, len(classes), limits.max_classes, Option("max_classes")))
