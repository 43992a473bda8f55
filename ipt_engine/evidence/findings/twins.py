"""Columns that repeat another column, or the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ipt_engine.evidence.findings.effects import between_levels, curve_ends
from ipt_engine.evidence.findings.figures import number, share
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables.kinds import NUMBERS, RECODED_TARGET

# The correlation, of values and of ranks, from which one column can stand in for another.
_ALIKE = 0.98
_FEWEST_ROWS = 30
# Wide tables are compared on this many random mixtures of their rows, which keep close columns close.
_SKETCH = 48
_BLOCK = 500
_RANKED_ROWS = 2_000


def find(sample: SurveyedRows) -> Iterator[Finding]:
    for column in sample.whole.columns:
        if column.reason == RECODED_TARGET or column.name in sample.whole.telling:
            yield Finding((column.name,), "leak", leak(sample, column.name))
    if len(sample) >= _FEWEST_ROWS:
        for name, twin in (*_numeric_twins(sample), *_relabelled(sample)):
            yield Finding((name,), "redundant", redundant(sample, name, twin))


def _directions(columns: Floats) -> Floats:
    """Each column centred and of length one, so that products are correlations. A gap counts as the mean."""
    gaps = np.isnan(columns)
    centred = np.where(gaps, 0, columns)
    centred -= centred.sum(axis=1, keepdims=True) / np.maximum((~gaps).sum(axis=1, keepdims=True), 1)
    centred[gaps] = 0
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None] + 1e-300
    return centred


def _numeric_twins(sample: SurveyedRows) -> Iterator[tuple[str, str]]:
    """Each column that repeats an earlier one, with the first such."""
    sketch = directions = _directions(sample.measured)
    if len(directions) > _BLOCK:
        mixtures = np.random.default_rng(0).normal(size=(len(sample), _SKETCH))
        sketch = _directions(directions @ mixtures).astype(np.float32)
    for start in range(0, len(sketch), _BLOCK):
        close = np.abs(sketch[start : start + _BLOCK] @ sketch[: start + _BLOCK].T) > _ALIKE - 0.03
        for place in (start + np.flatnonzero(close.sum(axis=1) > 1)).tolist():
            earlier = np.flatnonzero(close[place - start, :place])[:20]
            for other in earlier[np.abs(directions[earlier] @ directions[place]) > _ALIKE][:2]:
                if _ranks_agree(sample.measured[[place, other]]):
                    yield sample.numeric[place], sample.numeric[other]
                    break


def _ranks_agree(pair: Floats) -> bool:
    """A few extreme rows that two columns share make their values correlate, but not their ranks."""
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if pair.shape[1] < _FEWEST_ROWS or (pair != np.median(pair, axis=1, keepdims=True)).sum() < 20:
        return False
    pair = pair[:, :: 1 + pair.shape[1] // _RANKED_ROWS]
    ranks = _directions(np.array([np.sort(values).searchsorted(values) for values in pair], dtype=float))
    return bool(abs(ranks[0] @ ranks[1]) > _ALIKE - 0.03)


def _relabelled(sample: SurveyedRows) -> Iterator[tuple[str, str]]:
    """Levels are numbered as they first appear, so columns that match level for level get equal numbers."""
    seen: dict[bytes, str] = {}
    if not sample.categorical:
        return
    distinct = (np.diff(sample.ascending, axis=1) > 0).sum(axis=1) + 1
    sizes = {len(sample.levels(name)[1]) for name in sample.categorical}
    coded = [name for name, size in zip(sample.numeric, distinct.tolist(), strict=True) if size in sizes]
    for name in (*coded, *sample.categorical):
        codes, levels = sample.levels(name)
        # Two columns that each have one odd row, or a level for every row, match by accident.
        varied = len(codes) - np.bincount(codes + 1).max() >= 10 and 1 < len(levels) <= (codes >= 0).sum() / 3
        twin = seen.setdefault(codes.tobytes(), name) if varied else name
        if twin != name and sample.kinds[name] not in NUMBERS:
            yield name, twin


def redundant(sample: SurveyedRows, name: str, twin: str = "") -> str:
    twin = twin if twin in sample.kinds else _nearest(sample, name)
    if not twin:
        return "Adds nothing measurable to the other columns."
    rows = "every row sampled" if sample.partial else "every row"
    if sample.kinds[name] not in NUMBERS or sample.kinds[twin] not in NUMBERS:
        codes, others = sample.levels(name)[0], sample.levels(twin)[0]
        if (agreement := _agreement(codes, others)) < 1:
            return f"Its level can be told from {twin} in {sample.about}{share(agreement)} of the rows."
        row = int(np.argmax((codes >= 0) & (others >= 0)))
        example = f"{sample.level(name, codes[row])} goes with {sample.level(twin, others[row])}"
        return f"Follows from {twin} in {rows}: {example}, and so on."
    pair = np.array([sample.values(name), sample.values(twin)])
    known = np.isfinite(pair).all(axis=0)
    rows += "" if known.all() else " that has both"
    if (pair[0] == pair[1])[known].all():
        return f"The same as {twin} in {rows}."
    correlation = float(np.prod(_directions(pair[:, known]), axis=0).sum())
    if abs(correlation) > 0.99995:
        return f"Can be worked out from {twin}: their correlation rounds to {number(round(correlation))}."
    figure = number(correlation, 4 if abs(correlation) > 0.999 else 3 if abs(correlation) > 0.99 else 2)
    opening = "Nearly repeats" if abs(correlation) > 0.9 else "Overlaps most with"
    return f"{opening} {twin}: their correlation is {sample.about}{figure}."


def _agreement(codes: Integers, others: Integers) -> float:
    """The share of rows that have the commonest of the `codes` for their level of the `others`."""
    counts = pd.DataFrame({"other": others, "own": codes}).value_counts()
    return float(counts.groupby(level="other").max().sum() / len(codes))


def _nearest(sample: SurveyedRows, name: str) -> str:
    if sample.kinds[name] in NUMBERS:
        others = [other for other, kind in sample.kinds.items() if kind in NUMBERS and other != name]
        directions = _directions(np.array([sample.values(each) for each in (name, *others)]))
        return others[int(np.abs(directions[1:] @ directions[0]).argmax())] if others else ""
    others = [other for other in sample.categorical[:50] if other != name]
    codes = sample.levels(name)[0]
    return max(others, key=lambda other: _agreement(codes, sample.levels(other)[0]), default="")


def leak(sample: SurveyedRows, name: str) -> str:
    target = sample.schema.target
    if name not in sample.kinds:
        return f"It is {target} written another way, so it is left out."
    figures = curve_ends(sample, name) if sample.kinds[name] in NUMBERS else between_levels(sample, name)
    return sentences(
        f"predicts {target} almost perfectly on its own{': ' if figures else ''}{figures}",
        "check that it is known at the time of prediction",
    )
