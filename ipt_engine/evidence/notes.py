"""The findings for one table: those that need no model, and one for each change that is called for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from ipt_engine.evidence.changes import Change
from ipt_engine.evidence.findings import Finding, Survey
from ipt_engine.evidence.screening import Screening
from ipt_engine.messages.phrases import counted
from ipt_engine.sequences.reasons import Reason, Worth
from ipt_engine.tables import Table

_MOST_UNINFORMATIVE = 100
# A pair that leads to no step is told of only if it would remove this share of a linear model's error.
_NOTABLE_PAIR = 0.02
# Numbers that only name things have no tail and no outliers.
_OF_AMOUNTS = ("skew", "outliers", "spike")
# Whatever led to such a step, its reason must tell of the rows that it flags.
_FLAGGED = {"missing_indicator": "informative-gaps", "spike_flag": "spike", "sentinel": "sentinel"}


class FindingNotes:
    def __init__(self, table: Table) -> None:
        self._table, self._survey = table, Survey(table)
        self._screened = len(table)
        self._found = {(each.kind, each.columns): each for each in self._survey.findings()}
        self._cited: set[Finding] = set()

    def all(self) -> tuple[Finding, ...]:
        places = {column.name: place for place, column in enumerate(self._table.columns)}
        found = (
            each
            for each in self._found.values()
            if not (each.kind in _OF_AMOUNTS and ("codes", each.columns) in self._found)
            or each in self._cited
        )
        return tuple(sorted(found, key=lambda each: places[each.columns[0]] if each.columns else -1))

    def add_screening(self, screening: Screening) -> None:
        self._screened = len(screening.sample)
        if screening.has_signal:
            for lead in screening.chosen.values():
                if not lead.change.derived or lead.share > _NOTABLE_PAIR:
                    self._finding(lead.change)
            for name in screening.uninformative()[:_MOST_UNINFORMATIVE]:
                # The survey sees more rows than the screening does.
                if not self._survey.tells_alone(name):
                    self._finding(Change("uninformative", name))

    def reasons(self, change: Change, worth: Worth | None = None) -> Iterator[Reason]:
        self._cited.add(finding := self._finding(change))
        columns, whys = () if change.column is None else (change.column,), [finding.text]
        if change.methods and change.methods[0].method == "sentinel" and change.kind != "sentinel":
            # The code is dealt with first, for a reason of its own.
            whys.insert(0, self._finding(Change("sentinel", change.column)).text)
        for step, why in zip(change.methods, chain(whys, repeat("")), strict=False):
            yield Reason(columns, step, f"{why} {step.declaration.summary}".strip(), worth=worth)

    def _finding(self, change: Change) -> Finding:
        columns = (self._table.schema.target,) if change.kind == "target" else change.inputs
        step = change.methods[0] if change.methods else None
        if step and change.kind == "precedent":
            change = replace(change, kind=_FLAGGED.get(step.method, change.kind))
        # A date has several cycles, and a pair several derived columns, each with figures of its own.
        several = change.kind in ("cycle", "interaction")
        key = (change.kind, (*columns, step.method) if step and several else columns)
        if key not in self._found:
            self._found[key] = self._described(change, columns)
        return self._found[key]

    def _described(self, change: Change, columns: tuple[str, ...]) -> Finding:
        table = self._table
        if change.kind == "penalty":
            size = f"{counted(len(table), 'row')} and {counted(len(table.schema.kinds), 'column')}"
            tighter = float(change.steps[0].parameters[0][1]) < 1
            fault = "lets the model fit noise" if tighter else "holds the model back"
            return Finding((), "penalty", f"With {size}, the usual penalty {fault}.")
        if change.kind == "imbalance":
            shares = np.bincount(table.target.y) / len(table)
            text = (
                f"The largest class has {shares.max():.0%} of the rows and the smallest {shares.min():.1%}, "
                "yet the metric counts them alike. Evening them shifts the probabilities towards the small "
                "classes."
            )
            return Finding((), "imbalance", text)
        if change.derived and change.derived.step.method in ("product", "rank_product"):
            return self._survey.explain(change.kind, columns, change.derived.name)
        if derived := change.derived:
            return self._survey.explain(
                change.kind,
                columns,
                derived.name,
                lambda frame: derived.build().fit_transform(frame[list(columns)])[derived.name],
            )
        cycle = change.steps[0].method if change.kind == "cycle" else ""
        finding = self._survey.explain(change.kind, columns, cycle)
        if change.kind == "uninformative" and self._screened < len(table):
            # All the rows may well show an effect that so few cannot.
            opening = f"In a sample of {counted(self._screened, 'row')} it a"
            return replace(finding, text=re.sub("^A(?=dds )", opening, finding.text))
        if change.kind == "informative-gaps":
            # Had the plain contrast shown it, the survey would have found it.
            why = "Allowing for the other columns, those rows are unlike rows that have the median."
            return replace(finding, text=f"{finding.text} {why}")
        return finding
