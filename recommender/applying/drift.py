"""Columns whose new rows are unlike the training rows, as when a unit or a code has changed."""

import pandas as pd

from ipt_engine.messages.phrases import listed
from ipt_engine.methods import CATEGORIES
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables import Kind, Schema

_TRAINING_ROWS, _NEW_ROWS = 20_000, 2000
# Fewer values than this lie outside the range, or are new levels, by chance too often.
_FEWEST_VALUES = 5


def drift_notices(schema: Schema, training: pd.DataFrame, rows: pd.DataFrame) -> list[str]:
    """Dates and clocks are not judged, because new rows are usually later."""
    old, new = (
        schema.transformer().transform(frame.take(some_rows(len(frame), most)))
        for frame, most in ((training, _TRAINING_ROWS), (rows, _NEW_ROWS))
    )
    outside, unseen, empty, emptier = [], [], [], []
    for name, kind in schema.features:
        known, values = (each[name][each[name].notna() & (each[name] != "")] for each in (old, new))
        had = len(known) / len(old)
        # A sparse column may well be empty in a few rows.
        if values.empty and (1 - had) ** len(new) < 0.5:
            empty.append(name)
        elif len(new) >= _FEWEST_VALUES and len(values) / len(new) < had - 0.5:
            emptier.append(name)
        if len(values) < _FEWEST_VALUES or name in schema.clocks:
            continue
        if kind is Kind.NUMERIC and values.between(known.min(), known.max()).mean() < 0.5:
            outside.append(name)
        elif kind in CATEGORIES and values.isin(known).mean() < known.duplicated(keep=False).mean() / 2:
            unseen.append(name)
    findings = {
        "The new rows are empty in {}, so every value there is taken as missing.": empty,
        "Most new values of {} are missing, unlike in training.": emptier,
        "Most new values of {} lie outside the training range.": outside,
        "Most new values of {} are levels that training did not have.": unseen,
    }
    return [finding.format(listed(names)) for finding, names in findings.items() if names]
