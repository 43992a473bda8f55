"""A target column to clean labels."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import cell_text, distinct_cells, holds_numbers, level_name, to_numbers


def case_matters(spellings: set[str]) -> bool:
    """Whether case tells levels apart, rather than being careless typing.

    It does in AA/Aa/aa or an alphabet, and where a short code has a capital only inside, as in mW/MW.
    """
    folded = Counter(spelling.lower() for spelling in spellings)
    clashing = [spelling for spelling in spellings if folded[spelling.lower()] > 1]
    if any(len(code) <= 4 and code[0].islower() and not code.islower() for code in clashing):
        return True
    return len(clashing) > len(spellings) / 2 and len(folded) != 2 and max(map(len, folded)) <= 2


def encode_labels(column: pd.Series) -> tuple[Any, Any]:
    """Each row's class code (-1 without a label) and the sorted classes.

    Labels that differ only in spaces or case are one class, under its most frequent spelling.
    """
    if holds_numbers(column.dtype):
        codes, classes = pd.factorize(column, sort=True)
        return codes, np.asarray(classes)
    codes, cells = distinct_cells(column)
    keep_case = case_matters({text for cell in cells if (text := cell_text(cell))})
    keys = [level_name(cell, keep_case) for cell in cells]
    spellings: dict[str, Any] = {}
    for position in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(cells)), kind="stable"):
        if (key := keys[position]) is not None:
            spellings.setdefault(key, cells[position])
    if all(isinstance(cell, int | float | np.number) for cell in spellings.values()):
        labels = np.array(list(spellings.values()))
    else:
        labels = np.array([cell_text(cell) for cell in spellings.values()], dtype=object)
    classes, ranks = np.unique(labels, return_inverse=True)
    rank_of: dict[str | None, int] = dict(zip(spellings, ranks.tolist(), strict=True))
    return np.array([*(rank_of.get(key, -1) for key in keys), -1])[codes], classes


def file_labels(column: pd.Series) -> tuple[Any, Any]:
    """`encode_labels` for a file, where one blank cell must not turn the label 1 into 1.0 or "1".

    Labels with fractions, such as ratings in half steps, become text: classifiers refuse them as numbers.
    """
    codes, classes = encode_labels(column)
    if classes.dtype.kind in "fO":
        names = [level_name(label) or "" for label in classes]
        if all(name.removeprefix("-").isdecimal() and len(name) < 19 for name in names):
            classes, ranks = np.unique(np.array([int(name) for name in names], int), return_inverse=True)
            codes = np.append(ranks, -1)[codes]
        elif classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
            classes, ranks = np.unique(np.array(names, dtype=object), return_inverse=True)
            codes = np.append(ranks, -1)[codes]
    return codes, classes


def split_labels(frame: pd.DataFrame, target: str, decimal: str | None = None) -> tuple[pd.DataFrame, Any]:
    """The labelled rows of a file without the target, and their labels. A quantity has a `decimal` mark."""
    if target not in frame:
        raise ValueError(f"The table lacks the target column {target!r}.")
    if decimal:
        known = np.isfinite(numbers := to_numbers(frame[target], decimal))
        return frame.drop(columns=target)[known].reset_index(drop=True), numbers[known]
    codes, classes = file_labels(frame[target])
    return frame.drop(columns=target)[codes >= 0].reset_index(drop=True), classes[codes[codes >= 0]]
