"""What is awkward about the target itself: a rare class, many zeros, a long tail."""

from collections.abc import Iterator

import numpy as np

from ipt_engine.evidence.findings.figures import exact, quoted, share
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.evidence.findings.shapes import count_distinct, long_side, tail
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.special_values import find_spike

# How many times smaller than the largest class a rare one is.
_RARE = 8
_MANY_ZEROS = 0.3


def find(sample: SurveyedRows) -> Iterator[Finding]:
    if text := _of_a_quantity(sample) if sample.table.target.is_quantity else _of_classes(sample, _RARE):
        yield Finding((sample.schema.target,), "target", text)


def target(sample: SurveyedRows) -> str:
    if sample.table.target.is_quantity:
        return _of_a_quantity(sample) or sentences(tail(np.sort(sample.table.y), sample.about))
    return _of_classes(sample, 1)


def _of_classes(sample: SurveyedRows, times: float) -> str:
    counts, labels = np.bincount(sample.whole.y), sample.whole.classes
    rarest = int(np.where(counts > 0, counts, np.inf).argmin())
    commonest = len(counts) - 1 - int(counts[::-1].argmax())
    if counts[commonest] < times * counts[rarest]:
        return ""
    return (
        f"The rarest class, {quoted(labels[rarest])}, has {counted(int(counts[rarest]), 'row')} "
        f"({share(counts[rarest] / counts.sum())}), "
        f"against {counts[commonest]:,} for {quoted(labels[commonest])}."
    )


def _of_a_quantity(sample: SurveyedRows) -> str:
    values = np.sort(sample.table.y)
    common = find_spike(values)
    if np.isnan(common) and values[0] == 0 and (values == 0).mean() >= _MANY_ZEROS:
        common = 0.0
    rest = values[values != common]
    spike = aside = ""
    if len(rest) < len(values):
        spike = f"{sample.part(len(values) - len(rest), len(values), 'value')} are exactly {exact(common)}"
        aside = "leaving those out, "
    skewed = count_distinct(rest) >= 10 and long_side(rest)
    return sentences(spike, f"skewed: {aside}{tail(rest, sample.about)}" if skewed else "")
