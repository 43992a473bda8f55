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
    """Dates are not judged, because new rows are usually later."""
    old, new = (
        schema.transformer().transform(frame.take(some_rows(len(frame), most)))
        for frame, most in ((training, _TRAINING_ROWS), (rows, _NEW_ROWS))
    )
    outside, unseen = [], []
    for name, kind in schema.features:
        known, values = old[name].dropna(), new[name].dropna()
        if len(values) < _FEWEST_VALUES:
            continue
        if kind is Kind.NUMERIC and values.between(known.min(), known.max()).mean() < 0.5:
            outside.append(name)
        elif kind in CATEGORIES and values.isin(known).mean() < known.duplicated(keep=False).mean() / 2:
            unseen.append(name)
    findings = {"lie outside the training range": outside, "are levels that training did not have": unseen}
    return [f"Most new values of {listed(names)} {what}." for what, names in findings.items() if names]
