"""How the training table was written, so that a short script can read more like it without guessing.

Our own reader works much of this out anew for each file. Each plain way here was tried on the training
cells, and a column that none of them reads as we do is `irregular`.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import (
    MISSING_MARKERS,
    decimal_mark,
    distinct_cells,
    holds_numbers,
    plain_spelling,
    to_days,
    to_numbers,
)
from ipt_engine.reading.measures import RANGE
from ipt_engine.tables.inference.decisions import sample_rows
from ipt_engine.tables.kinds import NUMBERS, Column, Kind
from ipt_engine.tables.target import Target

Names = Literal["plain", "spaced", "irregular"]
Labels = Literal["text", "whole", "truth", "number"]

# More words for a gap than a line or two can list.
_MOST_BLANKS = 12
# The product of two such numbers reaches the bound of a typed column.
_HUGE = 1e15
# The chance that one fold of three gets all of so many values is 1 in a billion.
_SCARCE_ROWS = 20
_BATCH_CELLS = 2_000_000
_PLAIN = (np.dtype(np.float64), np.dtype(np.int64))
_NUMERAL = re.compile(r"[-+]?\.?\d[\d.,]*(?:[eE][-+]?\d+)?")
_DIGITS = re.compile("-?[0-9]+")
_UNIT = re.compile(r"(?<=\d) ?([^\W\d_][^\d]*|°\w?)$")


@dataclass(frozen=True)
class Appearance:
    """`names` says whether column names were plain strings, and `labels` what the target holds.

    `marks` has the substitutions that turn a column of text into plain numbers, `factors` what converts
    each other unit in it, and `blanks` the cells that stand for a gap among numbers or dates.
    `traits` lists the columns that have each of these:

    - "irregular": no plain way reads it.
    - "strays": plain numbers, and perhaps ranges, among more other cells than `blanks` could list.
    - "recast": numbers that are stored with another type than 64 bits, or with infinities.
    - "huge": numbers so large that their products or squares need bounding.
    - "scarce": numbers that so few rows have that a fold may have none.
    - "positive", "unsigned": a quantity that is always above zero, or never below it.
    - "lone": a target of two classes, of which one has a single row.
    - "numbered", "accented", "nul": words among which are numbers, letters beyond ASCII, or NULs.
    - "none": it has the word None, which pandas would take for a gap.
    - "gaps", "spellings": a target that some rows lack, or whose classes are spelled in several ways.

    `footer` has the first cells of the rows of totals and notes. `quirks` of the file may be "empty rows",
    "spaces" after separators, "nul" bytes, an "index" with a name, and for JSON "records" or "lines".
    """

    names: Names = "plain"
    labels: Labels = "text"
    marks: dict[str, dict[str, str]] = field(default_factory=dict)
    factors: dict[str, dict[str, float]] = field(default_factory=dict)
    blanks: dict[str, list[str]] = field(default_factory=dict)
    traits: dict[str, list[str]] = field(default_factory=dict)
    footer: list[str] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)

    @cached_property
    def _marked(self) -> set[tuple[str, str]]:
        return {(name, trait) for trait, names in self.traits.items() for name in names}

    def has(self, name: str, trait: str) -> bool:
        return (name, trait) in self._marked

    def having(self, trait: str, among: Iterable[str]) -> list[str]:
        return [name for name in among if self.has(name, trait)]


def name_style(given: list[Any], cleaned: list[str]) -> Names:
    if given == cleaned:
        return "plain"
    return "spaced" if [" ".join(str(name).split()) for name in given] == cleaned else "irregular"


def appearance_of(
    frame: pd.DataFrame,
    columns: Iterable[Column],
    forms: Mapping[str, str],
    labels: pd.Series,
    target: Target,
) -> Appearance:
    """`columns` describe those of `frame`, and then the target, whose cells are `labels`."""
    seen, dtypes = Appearance(labels=_label_type(target)), frame.dtypes.tolist()
    *features, outcome = columns
    # A wide table has thousands of columns of numbers, and taking each out would be slow.
    stored = [
        holds_numbers(dtype) and each.kind is not Kind.DATE
        for each, dtype in zip(features, dtypes, strict=True)
    ]
    gappy = [is_stored and each.missing > 0 for each, is_stored in zip(features, stored, strict=True)]
    gaps = frame.loc[:, gappy].isna().sum().to_dict() if any(gappy) else {}
    huge = _huge_columns(frame if all(stored) else frame.loc[:, stored])
    for column, dtype, is_stored in zip(features, dtypes, stored, strict=True):
        if column.missing and column.kind in NUMBERS:
            _mark(seen, column.name, {"scarce": len(frame) - column.missing < _SCARCE_ROWS})
        if is_stored and column.kind is Kind.NUMERIC:
            recast = dtype not in _PLAIN or column.missing > gaps.get(column.name, 0)
            _mark(seen, column.name, {"recast": recast, "huge": column.name in huge})
        elif column.kind not in (Kind.CONSTANT, Kind.EMPTY) or column.used:
            _note(seen, column, frame[column.name], forms.get(column.name, column.form))
    if target.is_quantity:
        _note(seen, outcome, labels, forms.get(outcome.name, ""))
        _mark(seen, outcome.name, {"positive": (target.y > 0).all(), "unsigned": (target.y >= 0).all()})
    else:
        _note_classes(seen, outcome, labels, target)
        _mark(seen, outcome.name, {"lone": len(sizes := np.bincount(target.y)) == 2 and sizes.min() == 1})
    _mark(seen, outcome.name, {"gaps": outcome.missing})
    return seen


def _huge_columns(numbers: pd.DataFrame) -> set[str]:
    """The rows come in batches, so that a long table is never copied whole."""
    found = np.zeros(numbers.shape[1], dtype=bool)
    step = max(_BATCH_CELLS // max(numbers.shape[1], 1), 1)
    for start in range(0, len(numbers), step):
        values = numbers.iloc[start : start + step].to_numpy(dtype=float, na_value=np.nan)
        found |= (((sizes := np.abs(values)) > _HUGE) & (sizes < np.inf)).any(axis=0)
    return set(numbers.columns[found])


def date_pattern(form: str) -> str:
    """The format that pandas is given for a column of this form."""
    return form.partition("|")[0] or "ISO8601"


def commonest_spellings(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or spaces are one class."""
    text = labels.astype(object).str.split().str.join(" ")
    groups = text.groupby(text.str.lower())
    return groups.transform(lambda same: same.value_counts().index[0])


def _mark(seen: Appearance, name: str, traits: Mapping[str, object]) -> None:
    for trait in filter(traits.get, traits):
        seen.traits.setdefault(trait, []).append(name)


def _note(seen: Appearance, column: Column, cells: pd.Series, form: str) -> None:
    if column.kind is Kind.DATE:
        _mark(seen, column.name, {"irregular": not _note_dates(seen, column, cells, form)})
    elif column.kind is not Kind.NUMERIC:
        _note_words(seen, column.name, cells)
    elif holds_numbers(cells.dtype):
        recast = cells.dtype not in _PLAIN or column.missing > cells.isna().sum()
        _mark(seen, column.name, {"recast": recast})
    else:
        odd = not _note_numbers(seen, column.name, cells, form)
        _mark(seen, column.name, {"strays" if odd and _is_coercible(cells, form) else "irregular": odd})


def _note_words(seen: Appearance, name: str, cells: pd.Series) -> None:
    texts = [str(cell).strip() for cell in distinct_cells(cells.take(sample_rows(len(cells))))[1]]
    traits = {
        "numbered": any(map(_NUMERAL.fullmatch, texts)),
        "accented": not "".join(texts).isascii(),
        "nul": "\0" in "".join(texts),
        "none": cells.dtype.kind == "O" and cells.isin(["None"]).any(),
    }
    _mark(seen, name, traits)


def _note_numbers(seen: Appearance, name: str, cells: pd.Series, form: str) -> bool:
    if cells.dtype.kind != "O" or cells.dtype == "category":
        return False
    distinct = pd.Series(distinct_cells(cells)[1], dtype=object)
    # Cells that differ only in their digits are written alike, so one stands for all.
    shapes = distinct.astype(str).str.replace("[2-9]", "1", regex=True)
    values = to_numbers(examples := distinct[~shapes.duplicated()], form)
    read = np.isfinite(values)
    _mark(seen, name, {"huge": (np.abs(values[read]) > _HUGE).any()})
    blanks = distinct[shapes.isin(shapes[examples.index[~read]])].tolist()
    texts = [cell for cell in examples[read] if isinstance(cell, str)]
    bare = (
        decimal_mark(form) == "."
        and not re.search(r"[^-+.\deE ]", "".join(texts))
        and " " not in "".join(map(str.strip, texts))
    )
    units = sorted(
        {found[1].strip() for text in texts if (found := _UNIT.search(text))},
        key=lambda unit: (-len(unit), unit),
    )
    marks = {} if bare else _marks("".join(texts), decimal_mark(form), units)
    sizes = to_numbers(pd.Series([f"1 {unit}" for unit in units], dtype=object), form).tolist()
    factors = {unit: size for unit, size in zip(units, sizes, strict=True) if size != 1 and np.isfinite(size)}
    with suppress(ValueError, TypeError):
        plain = (examples[read].replace(regex=marks) if marks else examples[read]).astype(float)
        if np.allclose(plain * unit_sizes(examples[read], factors), values[read], 1e-12, 0):
            seen.marks[name] = marks
            seen.factors.update({name: factors} if factors else {})
            return _note_blanks(seen, name, blanks)
    return False


def _is_coercible(cells: pd.Series, form: str) -> bool:
    """Whether pandas reads the same numbers, if it takes whatever else there is for a gap."""
    if cells.dtype.kind != "O" or cells.dtype == "category" or form not in ("", "|ranges"):
        return False
    distinct = pd.Series(distinct_cells(cells)[1], dtype=object)
    plain = pd.to_numeric(distinct, errors="coerce").astype(float)
    if form:
        plain = plain.fillna(distinct.astype(str).str.extract(RANGE).astype(float).mean(axis=1))
    return bool(np.allclose(plain, to_numbers(distinct, form), 1e-12, 0, equal_nan=True))


def unit_sizes(cells: pd.Series, sizes: dict[str, float]) -> pd.Series:
    units = cells.astype(str).str.extract(r"\d\s*([^\d\s]\D*?)\s*$")[0]
    return units.map(sizes).astype(float).fillna(1)


def _marks(written: str, decimal: str, units: list[str]) -> dict[str, str]:
    marks = number_marks(decimal, "".join(sign for sign in "'’<>=≤≥~≈+" if sign in written))
    marks |= {"|".join(map(re.escape, units)): ""} if units else {}
    others = {"%": ("%", "e-2"), "−": ("−", "-"), "(": (r"\((.*)\)", r"-\1")}
    return marks | dict(change for sign, change in others.items() if sign in written)


def number_marks(decimal: str, signs: str = "") -> dict[str, str]:
    """Currencies, spaces, thousands marks and `signs` go. The other decimal mark spoils a number."""
    noise = rf"[\s$€£¥₹{signs}]|(?<!\b0)"
    if decimal == ",":
        return {noise + r"\.(?=\d{3}\b)": "", r"\.": "..", ",": "."}
    return {noise + r",(?=\d{3}\b)": ""}


def _note_dates(seen: Appearance, column: Column, cells: pd.Series, form: str) -> bool:
    if cells.dtype.kind == "M":
        return not form
    if holds_numbers(cells.dtype):
        return False
    # Without a format of their own, dates that we read are ISO 8601 for pandas too.
    if not form and column.missing == cells.isna().sum():
        cells = cells.take(sample_rows(len(cells)))
    distinct = pd.Series(distinct_cells(cells)[1])
    if pd.api.types.infer_dtype(distinct) not in ("string", "date", "datetime", "empty"):
        return False
    read = np.isfinite(days := to_days(distinct, form))
    with suppress(ValueError, TypeError):
        dates = pd.to_datetime(distinct[read], format=date_pattern(form), utc=True)
        if np.array_equal(to_days(dates), days[read]):
            return _note_blanks(seen, column.name, distinct[~read].tolist())
    return False


def _note_blanks(seen: Appearance, name: str, blanks: list[Any]) -> bool:
    if len(blanks) > _MOST_BLANKS or not all(isinstance(cell, str) for cell in blanks):
        return False
    if blanks:
        seen.blanks[name] = sorted(blanks)
    return True


def _label_type(target: Target) -> Labels:
    if target.classes is None:
        return "number"
    if (kind := target.classes.dtype.kind) == "f":
        return "number" if (target.classes % 1).any() else "whole"
    return "truth" if kind == "b" else "whole" if kind in "iu" else "text"


def _note_classes(seen: Appearance, column: Column, labels: pd.Series, target: Target) -> None:
    cells, classes = distinct_cells(labels)[1], np.asarray(target.classes).tolist()
    if seen.labels != "text":
        regular = all(
            isinstance(cell, int | float | np.number) or _DIGITS.fullmatch(str(cell)) for cell in cells
        )
        _mark(seen, column.name, {"irregular": not regular, "recast": labels.dtype.kind not in "iubf"})
        return
    _note_words(seen, column.name, labels)
    if not all(
        isinstance(cell, str) and plain_spelling(cell).lower() not in MISSING_MARKERS for cell in cells
    ):
        regular = set(cells) == set(classes)
    elif not (regular := set(cells) == set(classes)):
        regular = commonest_spellings(labels.dropna()).tolist() == target.labels.tolist()
        _mark(seen, column.name, {"spellings": regular})
    _mark(seen, column.name, {"irregular": not regular})
