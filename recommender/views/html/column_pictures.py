"""A picture of a column against the target: shares of classes, or the average and spread of a quantity."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ipt_engine.evidence.findings.figures import quoted, share
from ipt_engine.evidence.findings.sample import SurveyedRows
from ipt_engine.methods.cycles import CYCLES
from ipt_engine.numerics.arrays import Floats
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table
from recommender.views.html.charts import Axis, Bar, Chart, Span, along_an_axis, as_a_list
from recommender.views.html.row_groups import LEVELS, Grouping, RowGroup, brief, derived_grouping, grouping
from recommender.views.lines import Line

# More classes than this cannot be told apart in so small a picture. The last colour takes the rest.
_COLOURS = 8
_HISTOGRAM_BINS = 24


class ColumnPictures:
    """Of one table, drawn from the rows that its findings rest on."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._drawn: dict[tuple[str, str], Chart | None] = {}

    @cached_property
    def _sample(self) -> SurveyedRows:
        return SurveyedRows(self._table)

    def of_line(self, line: Line, sequence: Sequence) -> Chart | None:
        """Of its first column, in the view that shows its finding."""
        if line.is_of_target:
            return self._of_target() if self._table.target.is_quantity else None
        if not line.columns or line.columns[0] not in sequence.kinds:
            return None
        cycle = next((step.method for step in line.steps if step.method in CYCLES), "")
        return self.of_column(line.columns[0], sequence, LEVELS if line.kind == "codes" else cycle)

    def of_column(self, name: str, sequence: Sequence, view: str = "") -> Chart | None:
        if (name, view) not in self._drawn:
            self._drawn[name, view] = None
            # A column that cannot be derived on this sample costs its picture, not the report.
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                self._drawn[name, view] = self._against_target(
                    grouping(self._sample, name, view)
                    if name in self._sample.kinds
                    else derived_grouping(self._sample, name, sequence.derived)
                )
        return self._drawn[name, view]

    def _against_target(self, grouped: Grouping) -> Chart | None:
        if len(grouped.groups) < 2:
            return None
        target, name, legend = self._sample.table.target, self._table.schema.target, tuple[str, ...]()
        if target.is_quantity:
            what, (bars, axis) = f"Average {name}", _averages(target.y, grouped.groups)
        elif target.outputs == 2:
            event = self._sample.outcome(np.zeros(len(target), int))
            label = target.labels[event.argmax()]
            what, (bars, axis) = f"Share of {quoted(label)}", _shares(event, grouped.groups)
        else:
            legend, bars = self._mixes(grouped.groups)
            what, axis = f"Classes of {name}", Axis(0, 1, share)
        if grouped.in_order:
            return replace(along_an_axis(f"{what}, by {grouped.by}", bars, axis), legend=legend)
        bars.sort(key=lambda bar: (bar.apart, -(bar.spans[0].high if bar.point is None else bar.point)))
        return replace(as_a_list(f"{what}, by {grouped.by}", bars, axis), legend=legend)

    def _mixes(self, groups: list[RowGroup]) -> tuple[tuple[str, ...], list[Bar]]:
        """What each colour stands for, and bars that stack the classes from the commonest on.

        The figure beside a bar is the share of that first class.
        """
        table = self._sample.table
        by_size = np.argsort(-np.bincount(table.y, minlength=table.target.outputs), kind="stable")
        legend = [str(label) for label in table.classes[by_size[:_COLOURS]]]
        if len(by_size) > _COLOURS:
            legend[-1] = f"{len(by_size) - _COLOURS + 1:,} others"
        colours, bars = np.minimum(np.argsort(by_size), _COLOURS - 1)[table.y], []
        for label, rows, apart in groups:
            ends = np.r_[0, np.bincount(colours[rows], minlength=len(legend)).cumsum() / rows.sum()]
            spans = [Span(f"class-{place + 1}", *ends[place : place + 2]) for place in range(len(legend))]
            bars.append(Bar(label, share(ends[1]), spans, apart=apart))
        return tuple(legend), bars

    def _of_target(self) -> Chart | None:
        y = self._sample.table.y
        if not np.isfinite(np.ptp(y)):
            return None
        counts, edges = np.histogram(y, _HISTOGRAM_BINS)
        # A bar of a few rows stays visible, because a long thin tail is often the point.
        heights = np.where(counts, np.maximum(counts, counts.max() / 40), 0)
        bars = [
            Bar(brief(edge), f"{count:,}", [Span("share", 0, height)])
            for edge, count, height in zip(edges, counts, heights, strict=False)
        ]
        return along_an_axis(f"Rows, by {self._table.schema.target}", bars, Axis(0, int(counts.max()), brief))


def _shares(event: Floats, groups: list[RowGroup]) -> tuple[list[Bar], Axis]:
    bars = [
        Bar(
            label,
            share(part := float(event[rows].mean())),
            [Span("apart" if apart else "share", 0, part)],
            None,
            apart,
        )
        for label, rows, apart in groups
    ]
    highest = max(float(event.mean()), *(bar.spans[0].high for bar in bars))
    return bars, Axis(0, highest, share, float(event.mean()))


def _averages(y: Floats, groups: list[RowGroup]) -> tuple[list[Bar], Axis]:
    bars, ends = [], [float(y.mean())]
    for label, rows, apart in groups:
        middle = Span("middle apart" if apart else "middle", *np.quantile(y[rows], (0.25, 0.75)))
        mean = float(y[rows].mean())
        bars.append(Bar(label, brief(mean), [middle], mean, apart))
        ends += [mean, middle.low, middle.high]
    return bars, Axis(min(ends), max(ends), brief, float(y.mean()))
