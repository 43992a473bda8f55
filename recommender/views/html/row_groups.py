"""A column's rows in the few groups between which a picture compares the target."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from ipt_engine.evidence.findings.figures import Writer, apart, date, exact, plain
from ipt_engine.evidence.findings.sample import SurveyedRows
from ipt_engine.methods.cycles import CYCLES, place_in_cycle
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from ipt_engine.pipeline.derived import Derived
from ipt_engine.tables.kinds import CATEGORIES, Kind

LEVELS = "levels"
# Fewer rows than this in a band would draw mostly noise.
_BAND_ROWS, _MOST_BANDS = 60, 10
_MOST_LEVELS, _FEWEST_ROWS = 6, 5
_TEXT_ROWS, _WORDS_WEIGHED = 2000, 200


class RowGroup(NamedTuple):
    """One that stands `apart` holds gaps or a code for them."""

    label: str
    rows: Mask
    apart: bool = False


@dataclass(frozen=True)
class Grouping:
    """`by` ends the caption. Groups that are `in_order` run along an axis, and the others are a list."""

    by: str
    groups: list[RowGroup]
    in_order: bool


def grouping(sample: SurveyedRows, name: str, view: str = "") -> Grouping:
    """`view` may name a cycle of a date, or be `LEVELS` for numbers that are codes."""
    kind = sample.kinds[name]
    if kind is Kind.TEXT:
        return _words(sample, name)
    if kind is Kind.DATE and view in CYCLES:
        places = place_in_cycle(sample.values(name), view)
        labels = (label if view == "hour" else label[:3] for label in CYCLES[view])
        groups = [RowGroup(label, places == place) for place, label in enumerate(labels)]
        return Grouping(view, [each for each in groups if each.rows.any()], True)
    if kind not in (Kind.NUMERIC, Kind.DATE) or view == LEVELS:
        codes, _ = sample.levels(name)
        return _levels(codes, lambda code: sample.level(name, code))
    cells = sample.frame[name].to_numpy(float)
    write = _month if kind is Kind.DATE else plain if sample.writer(name) is plain else brief
    coded = [RowGroup(exact(code), cells == code, True) for code in sample.sentinels.get(name, ())]
    groups = [*_bands(sample.values(name), write), *coded[:1], *_gaps(np.isnan(cells))]
    return Grouping("date" if kind is Kind.DATE else "value", groups, True)


def derived_grouping(sample: SurveyedRows, name: str, derived: Iterable[Derived]) -> Grouping:
    """By the values of a derived column, before any steps of its own."""
    frame = sample.frame.copy(deep=False)
    for each in derived:
        frame[each.name] = each.build().fit_transform(frame[list(each.inputs)])[each.name]
        if each.name == name and each.kind in CATEGORIES:
            codes, levels = pd.factorize(frame[name])
            return _levels(codes, list(map(repr, levels)).__getitem__)
        if each.name == name:
            break
    return Grouping("value", _bands(frame[name].to_numpy(float), brief), True)


def brief(value: float, digits: int = 3) -> str:
    """Short enough to go under a small picture."""
    rounded = float(f"{value:.{digits}g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < 1000 * size and abs(rounded) >= 1e4:
            return f"{rounded / size:g}{suffix}".replace("-", "−")
    return f"{rounded + 0:g}".replace("-", "−")


def _month(days: float, digits: int) -> str:
    """More `digits` add the day."""
    return date(days) if digits > 3 else date(days)[:-3]


def _bands(values: Floats, write: Writer) -> list[RowGroup]:
    """Of about equally many rows, each under its median. A very common value has a band to itself."""
    distinct, counts = np.unique(known := values[np.isfinite(values)], return_counts=True)
    most = int(np.clip(len(known) // _BAND_ROWS, 3, _MOST_BANDS))
    tops = distinct
    if len(distinct) > most:
        common = np.flatnonzero(counts >= len(known) / most)
        cuts = np.quantile(known, np.arange(1, most + 1) / most, method="lower")
        tops = np.unique([*cuts, *distinct[common], *distinct[np.maximum(common - 1, 0)]])
    places = np.where(np.isfinite(values), tops.searchsorted(values), -1)
    masks = [places == place for place in range(len(tops))]
    masks = [rows for rows in masks if rows.sum() >= min(_FEWEST_ROWS, len(known) / most)]
    medians = (float(np.quantile(values[rows], 0.5, method="lower")) for rows in masks)
    return list(map(RowGroup, apart(medians, write), masks, strict=True))


def _levels(codes: Integers, write: Callable[[int], str]) -> Grouping:
    sizes = np.bincount(codes[codes >= 0])
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS].tolist()
    commonest = [code for code in commonest if sizes[code] >= min(_FEWEST_ROWS, len(codes) / _MOST_BANDS)]
    groups = [RowGroup(_unquoted(write(code)), codes == code) for code in commonest]
    by = "level" if len(sizes) == len(groups) else f"level (the commonest of {len(sizes):,})"
    return Grouping(by, [*groups, *_gaps(codes < 0)], False)


def _words(sample: SurveyedRows, name: str) -> Grouping:
    """The common words whose rows differ most in the target, in either direction."""
    texts, groups = sample.frame[name].iloc[:_TEXT_ROWS].fillna(""), []
    counter = CountVectorizer(binary=True, min_df=_FEWEST_ROWS, max_df=0.5, max_features=_WORDS_WEIGHED)
    # There may be no word that is common enough.
    with suppress(ValueError):
        holds = pd.DataFrame(
            counter.fit_transform(texts).toarray() > 0, columns=counter.get_feature_names_out()
        )
        target = sample.table.target.matrix[: len(texts)]
        shifts = (
            holds.T.to_numpy() @ (target - target.mean(axis=0)) / np.sqrt(holds.sum().to_numpy())[:, None]
        )
        telling = np.argsort(-np.abs(shifts).max(axis=1), kind="stable")[:_MOST_LEVELS]
        unread = (0, len(sample) - len(texts))
        groups = [RowGroup(word, np.pad(holds[word].to_numpy(), unread)) for word in holds.columns[telling]]
    return Grouping("the words that tell most", groups, False)


def _gaps(rows: Mask) -> list[RowGroup]:
    return [RowGroup("missing", rows, True)] if rows.sum() >= _FEWEST_ROWS else []


def _unquoted(level: str) -> str:
    return level[1:-1] if level[0] == level[-1] and level[0] in "'\"" else level
