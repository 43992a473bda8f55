"""Decide each column's kind on a bounded sample, looking at the whole only to count or to leave one out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.reading.cells import cell_text, distinct_cells, holds_numbers, to_numbers
from ipt_engine.reading.footers import SUMMARY_WORD
from ipt_engine.reading.spellings import are_codes
from ipt_engine.tables.inference.decisions import SAMPLE_ROWS, Conventions, Decision, sample_rows
from ipt_engine.tables.inference.quantities import as_numbers, as_stored_dates, as_written_dates, decide_block
from ipt_engine.tables.inference.words import as_words
from ipt_engine.tables.inference.written_kinds import written_kind
from ipt_engine.tables.kinds import Kind

_EXACT_IN_FLOAT = 2**53


def decide_all(
    frame: pd.DataFrame, given: Conventions, usual: Conventions, keep: set[str], kinds: dict[str, Kind]
) -> list[Decision]:
    """Decide every column, in table order. The user has `given` some conventions; `usual` are the file's."""
    names = frame.columns.tolist()
    whole = frame.iloc[:1].loc[:, [dtype.kind in "iu" for dtype in frame.dtypes]]
    sizes = whole.to_numpy(float, na_value=np.inf)[0]
    long = {name for name in whole.columns[sizes > _EXACT_IN_FLOAT] if _are_long_codes(frame[name])}
    numeric = [
        dtype.kind in "fiu" and name not in kinds and name not in long
        for name, dtype in zip(names, frame.dtypes, strict=True)
    ]
    block = decide_block(frame if all(numeric) else frame.loc[:, numeric], keep) if any(numeric) else []
    decided = {decision.column.name: decision for decision in block}
    for name in names:
        if name not in decided:
            decided[name] = decide(name, frame[name], given, usual, name in keep, kinds.get(name))
    if doubtful := [name for name in names if decided[name].doubt]:
        # One person wrote the whole table, so a column that shows a convention settles it for the others.
        marks = {decision.shows.decimal for decision in decided.values()} - {None}
        orders = {decision.shows.day_first for decision in decided.values()} - {None}
        shown = Conventions(
            marks.pop() if len(marks) == 1 else None, orders.pop() if len(orders) == 1 else None
        )
        for name in doubtful:
            decided[name] = decide(
                name, frame[name], given, shown.otherwise(usual), name in keep, kinds.get(name)
            )
    for name, kind in kinds.items():
        if decided[name].column.kind is not kind:
            refusal = "Column {!r} has no value that reads as {}, so {} cannot make it so."
            raise InputError(Message(refusal, name, kind, Option("kinds")))
        decided[name] = replace(decided[name], column=replace(decided[name].column, reason="as asked"))
    return [decided[name] for name in names]


def decide(
    name: str, cells: pd.Series, given: Conventions, usual: Conventions, keep: bool, kind: Kind | None = None
) -> Decision:
    """Decide a column of any dtype. Given the user's `kind`, work out only how its cells are written."""
    keep = keep or kind is not None
    if cells.dtype == object and not isinstance(cells.iloc[0], str):
        held = pd.api.types.infer_dtype(cells)
        if held in ("timedelta", "timedelta64"):
            cells = pd.to_timedelta(cells)
        elif held != "integer" or not _are_long_codes(cells):
            cells = cells.infer_objects()
    stored = None if not kind and _are_long_codes(cells) else _stored_kind(cells)
    if (kind or stored) is Kind.DATE and stored:
        return as_stored_dates(name, cells, keep)
    if (kind or stored) is Kind.NUMERIC and stored:
        return as_numbers(name, cells, {}, Conventions(), Conventions(), keep)
    codes, distinct = distinct_cells(_present_sample(cells))
    counts: dict[str, int] = {}
    for cell, count in zip(distinct, np.bincount(codes[codes >= 0]).tolist(), strict=True):
        if (text := cell_text(cell)) is not None:
            counts[text] = counts.get(text, 0) + count
    if kind is Kind.DATE and written_kind(counts) is Kind.NUMERIC and all(map(str.isdecimal, counts)):
        return as_stored_dates(name, pd.Series(to_numbers(cells)), keep)
    written = kind or (None if isinstance(cells.dtype, pd.CategoricalDtype) else written_kind(counts))
    if written is Kind.NUMERIC:
        texts = {cell_text(cell) for cell in distinct if isinstance(cell, str)}
        return as_numbers(name, cells, {t: n for t, n in counts.items() if t in texts}, given, usual, keep)
    if written is Kind.DATE:
        dates = as_written_dates(name, cells, list(counts), given, usual, keep, bool(kind))
        if dates:
            return dates
    summaries = tuple(text.lower() for text in counts if SUMMARY_WORD.fullmatch(text))
    return Decision(as_words(name, cells, counts, keep, kind), summary_levels=summaries)


def _are_long_codes(cells: pd.Series) -> bool:
    """Whole numbers that floats could not tell apart."""
    if cells.dtype.kind not in "iuO":
        return False
    first = cells.head(SAMPLE_ROWS).dropna().tolist()
    return (
        bool(first)
        and isinstance(first[0], int)
        and first[0] > _EXACT_IN_FLOAT
        and are_codes(set(map(str, first)))
    )


def _stored_kind(cells: pd.Series) -> Kind | None:
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return Kind.DATE
    return (
        Kind.NUMERIC
        if cells.dtype.kind == "m" or (holds_numbers(cells.dtype) and cells.dtype.kind != "b")
        else None
    )


def _present_sample(cells: pd.Series) -> pd.Series:
    """A sample that sees the values of a column even when nearly all of it is missing."""
    if len(cells) <= SAMPLE_ROWS:
        return cells
    sample = cells.take(sample_rows(len(cells)))
    if sample.count() >= SAMPLE_ROWS / 2:
        return sample
    present = cells.dropna()
    return present.take(sample_rows(len(present)))
