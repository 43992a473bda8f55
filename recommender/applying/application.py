"""A sequence put to work: fitted on some rows, then transforming others or predicting for them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.numerics.matrices import dense
from ipt_engine.reading.names import clean_names
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.from_files import labelled_rows
from recommender.applying.drift import drift_notices
from recommender.applying.level_names import with_level_names

# Sparse output is made dense this many cells at a time, which is 40 MB.
_BLOCK_CELLS = 5_000_000
# Rows are predicted this many at a time, because their features can be far larger than they are.
_PREDICTED_ROWS = 48_000


@dataclass(frozen=True, eq=False)
class OutputRows:
    """One row for each row given: its identifiers, its `values` under `names`, and then `last`.

    `last` holds the predictions, or else the target if the rows had one.
    """

    identifiers: pd.DataFrame
    values: Matrix
    names: tuple[str, ...]
    last: pd.DataFrame
    notices: tuple[str, ...]

    def blocks(self) -> Iterator[pd.DataFrame]:
        names = clean_names([*self.identifiers.columns, *self.names, *self.last.columns])
        size = max(_BLOCK_CELLS // len(names), 1)
        for start in range(0, len(self.last), size):
            rows = slice(start, start + size)
            values = self.values.iloc[rows] if hasattr(self.values, "iloc") else dense(self.values[rows])
            parts = [self.identifiers.iloc[rows], pd.DataFrame(values), self.last.iloc[rows]]
            yield pd.concat([part.reset_index(drop=True) for part in parts], axis=1).set_axis(names, axis=1)


def apply_sequence(
    sequence: Sequence,
    training: pd.DataFrame,
    rows: pd.DataFrame | None = None,
    model: Estimator | str | None = None,
) -> OutputRows:
    """Predictions if there is a `model`, and transformed columns if not.

    The frames are as `read_like` gives them. Without `rows`, the training rows themselves are worked on.
    """
    schema, own_rows = sequence.schema, rows is None
    rows = training if rows is None else rows
    X, y = labelled_rows(training, schema)
    if len(pd.unique(y)) < 2:
        raise InputError(f"The training file needs rows of at least two values in {schema.target!r}.")
    if not len(rows):
        raise InputError("There are no rows to work on.")
    unlabelled = len(training) - len(y)
    notices = [f"Left {counted(unlabelled, 'unlabelled row')} out of the fit."] if unlabelled else []
    pipeline, names, values = sequence.to_pipeline(model), [], np.empty((len(rows), 0))
    last = rows[[schema.target] if schema.target in rows else []]
    with warnings.catch_warnings(record=True) as caught:
        try:
            if model is not None:
                last = pd.DataFrame({"prediction": _predictions(pipeline.fit(X, y), rows)})
                if own_rows:
                    notices.append("These are the training rows, so the predictions flatter the model.")
            else:
                if own_rows and not any(step.declaration.changes_rows for _, step in sequence):
                    values = pipeline.fit_transform(training, training[schema.target])
                else:
                    values = pipeline.fit(X, y).transform(rows)
                    notices += _training_notices(sequence) if own_rows else []
                names = list(pipeline.get_feature_names_out())
                plan = sequence.plan()
                values = with_level_names(values, pipeline) if plan.native else values
                if plan.target:
                    notices.append(
                        f"{plan.target.method} works inside the model, so these rows do not show it. "
                        "Predictions and the exported script use it."
                    )
            notices += [] if own_rows else drift_notices(schema, X, rows)
        except ValueError as error:
            raise InputError(f"The sequence cannot be applied to these rows: {error}") from error
    notices += dict.fromkeys(str(each.message).partition("\n")[0] for each in caught)
    identifiers = rows[[name for name in schema.identifiers if name in rows]]
    return OutputRows(identifiers, values, tuple(names), last, tuple(notices))


def _predictions(model: Estimator, rows: pd.DataFrame) -> Any:
    starts = range(0, len(rows), _PREDICTED_ROWS)
    return np.concatenate([model.predict(rows.iloc[start : start + _PREDICTED_ROWS]) for start in starts])


def _training_notices(sequence: Sequence) -> list[str]:
    notices = ["The steps that add or remove rows ran only while fitting. Each row comes out once."]
    if any(step.declaration.cross_fitted for _, step in sequence):
        notices.append("Some columns have seen these rows' labels, so do not train a model on this output.")
    return notices
