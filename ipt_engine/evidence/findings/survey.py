"""All that can be said about a table without a model, and the words for what a model has shown."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.evidence.findings import cleaning, drift, effects, shapes, target, twins, words
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows
from ipt_engine.tables import Table

_OF_ONE_COLUMN: dict[str, Callable[[SurveyedRows, str], str]] = {
    "skew": shapes.skew,
    "outliers": shapes.outliers,
    "spike": shapes.spike,
    "sentinel": shapes.sentinel,
    "informative-gaps": effects.informative_gaps,
    "curve": effects.curve,
    "codes": effects.codes,
    "uninformative": effects.uninformative,
    "telling": effects.telling,
    "minor": effects.minor,
    "fine-grained": effects.fine_grained,
    "precedent": effects.precedent,
    "faint": effects.faint,
    "many-levels": words.many_levels,
    "text": words.text,
    "recurring-text": words.recurring_text,
    "ordered-words": words.ordered_words,
    "numbers-in-text": words.numbers_in_text,
    "tags": words.tags,
    "drift": drift.drift,
    "leak": twins.leak,
    "cleaning": cleaning.cleaning,
}
_ABOUT_VALUES = _OF_ONE_COLUMN.keys() - {"informative-gaps", "cleaning"}


class Survey:
    """Looks at up to 20,000 rows or a million cells of a table."""

    def __init__(self, table: Table) -> None:
        self._sample = SurveyedRows(table)

    def findings(self) -> list[Finding]:
        """Every finding that needs no model, in the order of the table's columns."""
        themes = (twins, shapes, effects, words, drift, target, cleaning)
        found = [finding for theme in themes for finding in theme.find(self._sample)]
        places = {column.name: place for place, column in enumerate(self._sample.whole.columns)}
        return sorted(found, key=lambda finding: places[finding.columns[0]])

    def tells_alone(self, name: str) -> bool:
        return effects.tells_alone(self._sample, name)

    def explain(
        self,
        kind: str,
        columns: Sequence[str],
        detail: str = "",
        values: Callable[[pd.DataFrame], Any] | None = None,
    ) -> Finding:
        """The figures that show what the caller has established, however faint it is.

        `detail` is the name of a `cycle`, of a `redundant` column's twin, or of the column derived from an
        `interaction`, whose `values` come from a typed frame.
        """
        sample, columns = self._sample, tuple(columns)
        if kind == "target":
            return Finding(columns or (sample.schema.target,), kind, target.target(sample))
        name = columns[0]
        if kind == "interaction":
            derived = (
                None if values is None else np.asarray(values(sample.frame)).reshape(len(sample), -1)[:, 0]
            )
            text = effects.interaction(sample, columns, detail, derived)
        elif kind == "coordinates":
            text = words.coordinates(sample, columns)
        elif kind == "cycle":
            text = effects.cycle(sample, name, detail)
        elif kind == "redundant":
            text = twins.redundant(sample, name, detail or "".join(columns[1:2]))
        elif kind in _ABOUT_VALUES and name in sample.kinds and sample.is_empty(name):
            text = "Nearly all of its values are missing."
        else:
            text = _OF_ONE_COLUMN[kind](sample, name)
        return Finding(columns, kind, text)
