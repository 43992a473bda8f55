"""New rows that write their numbers or dates otherwise than the training table did."""

import re

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Floats
from ipt_engine.reading.cells import (
    DAY_COUNTS,
    decimal_mark,
    form_parts,
    holds_numbers,
    to_days,
    to_numbers,
)
from ipt_engine.reading.date_forms import DateForms, both_orders, date_forms, is_dotted, with_century
from ipt_engine.reading.notation import is_date, shown_mark, some_texts, unread_cells

# With day and month swapped, 60% of dates fail. A smaller share than this is strays, and moves no other row.
_FOREIGN_SHARE = 0.25
# So many dates seldom all fall on the first twelve days of a month, unless day and month are swapped.
_TELLING_DATES = 3
# The numbers that spell a date of 1973 to 2200, or from 1927 in a spreadsheet. No two ranges overlap.
_COUNTED_RANGES = {"spreadsheet days": (10_000, 109_575), "%Y%m%d": (1900_01_01, 2100_12_31)} | {
    form: (1200 * per_day, 84_006 * per_day) for form, (per_day, origin) in DAY_COUNTS.items() if not origin
}


def own_marks(columns: dict[str, pd.Series], forms: dict[str, str]) -> dict[str, str]:
    """The `forms` of columns of numbers, for rows that may show another decimal mark than the training table.

    One person wrote them all, so a column that shows a change also speaks for those that show nothing.
    """
    shown = {name: shown_mark(column) for name, column in columns.items()}
    changed = {mark for name, mark in shown.items() if mark and mark != decimal_mark(forms.get(name, ""))}
    usual = changed.pop() if len(changed) == 1 else None
    marks = {name: mark or usual for name, mark in shown.items()}
    return {name: mark + forms.get(name, "").lstrip(".,") for name, mark in marks.items() if mark}


def days_in_any_form(columns: dict[str, pd.Series], forms: dict[str, str]) -> dict[str, Floats]:
    """`to_days`, for rows that may write their dates otherwise than the training table did.

    A column's own evidence then decides whether the day comes first, then the others', and last `forms`.
    """
    first = {name: np.array(to_days(column, forms.get(name, ""))) for name, column in columns.items()}
    found = {name: _other_forms(columns[name], first[name], forms.get(name, "")) for name in columns}
    orders = {each.day_first for each, whole in found.values() if each and whole} - {None}
    shown = orders.pop() if len(orders) == 1 else None
    return {
        name: _reread(name, column, first[name], forms.get(name, ""), *found[name], shown)
        for name, column in columns.items()
    }


def _day_first(form: str) -> bool | None:
    known = re.search(r"(?:^|\|)%([dm])", form)
    return known[1] == "d" if known else None


def _counted_days(column: pd.Series) -> Floats | None:
    """Dates kept as numbers, each in the unit that its size shows, or None if they show none."""
    numbers = to_numbers(column)
    days = np.full(len(numbers), np.nan)
    for form, (low, high) in _COUNTED_RANGES.items():
        if (rows := (numbers >= low) & (numbers <= high)).any():
            days[rows] = to_days(pd.Series(numbers[rows]), form)
    return days if np.isfinite(days).sum() > 0.9 * np.count_nonzero(np.nan_to_num(numbers)) else None


def _other_forms(column: pd.Series, days: Floats, form: str) -> tuple[DateForms | None, bool]:
    """The forms of the cells that `form` did not read, and whether they are those of the whole column."""
    unread = unread_cells(column, days)
    if not (strays := list(filter(is_date, some_texts(column[unread]))) if unread.any() else []):
        return None, False
    texts = list(dict.fromkeys([*strays[:100], *filter(is_date, some_texts(column))]))
    found = date_forms(texts)
    if unread.sum() > _FOREIGN_SHARE * (unread.sum() + np.isfinite(days).sum()):
        return found, True
    swapped = found.day_first not in (None, _day_first(form)) and max(found.counts) == found.either
    if swapped and (unread.sum() > 1 or len(texts) > _TELLING_DATES):
        return found, True
    return date_forms(strays), False


def _reread(
    name: str,
    column: pd.Series,
    days: Floats,
    form: str,
    found: DateForms | None,
    whole: bool,
    shown: bool | None,
) -> Floats:
    unread, known = unread_cells(column, days), _day_first(form)
    rows = np.ones(len(days), bool) if form in DAY_COUNTS else unread
    if rows.any() and column.dtype.kind != "M" and (counted := _counted_days(column[rows])) is not None:
        days[rows] = np.where(np.isnan(counted), days[rows], counted)
    if found is None and known is not None and shown == (not known) and not holds_numbers(column.dtype):
        found, whole = date_forms(some_texts(column)), True
    if found is None:
        return days
    day_first = found.day_first
    if day_first is None and found.doubtful:
        day_first = is_dotted(found.doubtful) or (known if shown is None else shown)
        if day_first is None and whole:
            raise ValueError(
                f"In column {name!r}, {found.doubtful!r} may start with the day or the month. "
                "Write the dates as the training table did, or as 2024-01-31."
            )
        if day_first is None:
            return days
    texts, until = some_texts(column), form_parts(form).get("until")
    own_form = (
        both_orders(texts, found, bool(day_first))
        if found.either > max(found.counts)
        else found.forms[bool(day_first)]
    )
    own = to_days(column, f"{own_form}|until={until}" if until else with_century(name, texts, own_form))
    return np.where(np.isfinite(own) & (whole | unread), own, days)
