"""A target column to clean labels."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import (
    distinct_cells,
    holds_numbers,
    level_name,
    level_names,
    plain_spelling,
    to_numbers,
)
from ipt_engine.reading.spellings import level_form

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.0*)?")


def encode_labels(column: pd.Series, form: str = "") -> tuple[Any, Any]:
    """Each row's class code (-1 without a label) and the sorted classes.

    Labels that differ only in spaces or case are one class, under its most frequent spelling. `form`
    lists markers of gaps, such as "na", that are known to be classes.
    """
    if holds_numbers(column.dtype):
        codes, classes = pd.factorize(column, sort=True)
        return codes, np.asarray(classes)
    codes, cells = distinct_cells(column)
    own = level_form(set(map(plain_spelling, cells)), column.dtype == "category")
    keys = level_names(cells, f"{own}|{form}")
    spellings: dict[str, Any] = {}
    for position in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(cells)), kind="stable"):
        if (key := keys[position]) is not None:
            spellings.setdefault(key, cells[position])
    if all(isinstance(cell, int | float | np.number) for cell in spellings.values()):
        labels = np.array(list(spellings.values()))
    else:
        labels = np.array([plain_spelling(cell) for cell in spellings.values()], dtype=object)
    classes, ranks = np.unique(labels, return_inverse=True)
    rank_of: dict[str | None, int] = dict(zip(spellings, ranks.tolist(), strict=True))
    return np.array([*(rank_of.get(key, -1) for key in keys), -1])[codes], classes


def file_labels(column: pd.Series, form: str = "") -> tuple[Any, Any]:
    """`encode_labels` for a file, where one blank cell must not turn the label 1 into 1.0 or "1".

    Labels with fractions, such as ratings in half steps, become text: classifiers refuse them as numbers.
    Codes such as 001 stay text.
    """
    codes, classes = encode_labels(column, form)
    if classes.dtype.kind in "fO":
        names = [level_name(label) or "" for label in classes]
        if len(set(names)) == len(names) and all(_WHOLE.fullmatch(str(label)) for label in classes):
            classes, ranks = np.unique(np.array([int(name) for name in names], int), return_inverse=True)
            codes = np.append(ranks, -1)[codes]
        elif classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
            classes, ranks = np.unique(np.array(names, dtype=object), return_inverse=True)
            codes = np.append(ranks, -1)[codes]
    return codes, classes


def unspelled_labels(frame: pd.DataFrame, target: str) -> pd.DataFrame:
    """For sequences of version 0.1.0, to which 001 was 1 and NA was no class."""
    if target not in frame or holds_numbers(frame[target].dtype):
        return frame
    labels = (
        frame[target]
        .astype(object)
        .map(lambda cell: level_name(cell, keep_case=True) if isinstance(cell, str) else cell)
    )
    return frame.assign(**{target: labels})


def split_labels(
    frame: pd.DataFrame, target: str, decimal: str | None = None, form: str = ""
) -> tuple[pd.DataFrame, Any]:
    """The labelled rows of a file without the target, and their labels. A quantity has a `decimal` mark."""
    if target not in frame:
        raise ValueError(f"The table lacks the target column {target!r}.")
    if decimal:
        known = np.isfinite(numbers := to_numbers(frame[target], decimal))
        return frame.drop(columns=target)[known].reset_index(drop=True), numbers[known]
    codes, classes = file_labels(frame[target], form)
    return frame.drop(columns=target)[codes >= 0].reset_index(drop=True), classes[codes[codes >= 0]]
