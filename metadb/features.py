"""Meta-features of a table and of each of its attributes, from a bounded sample.

The builder and the adviser both call `characterise`, so rules are applied to what they were learned from.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pymfe.general import MFEGeneral
from pymfe.info_theory import MFEInfoTheory
from pymfe.statistical import MFEStatistical
from scipy.special import entr
from scipy.stats import rankdata

from ipt_engine.arrays import Floats, Integers, Mask
from ipt_engine.methods import NUMBERS
from ipt_engine.methods.numerics import indicators
from ipt_engine.methods.relevance import relevance
from ipt_engine.sampling import stratified_rows
from ipt_engine.tables import Table
from metadb import landmarks
from metadb.records import MetaFeatures

FEATURES_VERSION = 1
SAMPLE_ROWS = 600
_NUMBER_BINS, _LEVELS = 6, 12
# Landmarks see only the attributes that tell most about the class, and at most this many encoded columns.
_MAX_ENCODED = 100

# Each name is also how a reason speaks of the measure.
ATTRIBUTE_FEATURES = (
    "is categorical",
    "missing share",
    "distinct values (log10)",
    "sparsity",
    "commonest value's share",
    "skewness",
    "kurtosis (log10)",
    "outlier share",
    "interquartile range in standard deviations",
    "entropy",
    "share of class entropy explained",
    "information relative to the best column",
    "linear relevance",
    "relevance gained by ranking",
    "relevance gained by a logarithm",
    "relevance gained by binning",
    "linear model's error that its bins explain",
    "significance of that",
    "class signal in its gaps",
    "highest correlation with another column",
    "weight in a linear model",
    "importance in trees",
    "table's rows (log10)",
    "table's columns (log10)",
    "table's classes",
    "linear model's error rate",
)
DATASET_FEATURES = (
    "rows (log10)",
    "columns (log10)",
    "rows per encoded column (log10)",
    "classes",
    "class entropy",
    "imbalance (log10)",
    "share of categorical columns",
    "share of many-valued numeric columns",
    "most levels per row",
    "missing share",
    "mean absolute skewness",
    "mean outlier share",
    "mean correlation",
    "largest eigenvalue's share",
    "distance between class centres",
    "best column's share of class entropy",
    "share of uninformative columns",
    "largest curve that a linear model misses",
    "class signal in gaps",
    *landmarks.NAMES,
)


@dataclass(frozen=True, eq=False)
class Sample:
    """The typed rows that meta-features are computed from, and how many the whole table has."""

    frame: pd.DataFrame
    y: Integers
    categorical: Integers
    table_rows: int


def draw_sample(table: Table) -> Sample:
    # Shuffled, because landmarks hold rows out by position.
    rows = np.random.default_rng(0).permutation(stratified_rows(table.y, SAMPLE_ROWS))
    categorical = np.flatnonzero([kind not in NUMBERS for kind in table.schema.kinds.values()])
    y = np.unique(table.y[rows], return_inverse=True)[1]
    return Sample(table.take(rows).typed(), y, categorical, len(table))


def characterise(table: Table) -> MetaFeatures:
    return characterise_sample(draw_sample(table))


def characterise_sample(sample: Sample) -> MetaFeatures:
    y, Y, rows = sample.y, indicators(sample.y), len(sample.y)
    values, gaps = _as_numbers(sample)
    is_category = np.isin(np.arange(values.shape[1]), sample.categorical)
    is_number = ~is_category
    Z = _standardised(values)
    ranks = rankdata(values, axis=0) / (rows + 1)
    bins = np.where(is_category, np.minimum(values, _LEVELS - 1), ranks * _NUMBER_BINS).astype(int)
    ordered = np.sort(values, axis=0)
    distinct = 1 + (ordered[1:] != ordered[:-1]).sum(axis=0)

    counts = _sums_by_bin(bins, Y)
    sizes = counts.sum(axis=2)
    freedom = (sizes > 0).sum(axis=1) - 1
    entropy, class_entropy = _entropy(sizes), max(MFEInfoTheory.ft_class_ent(y), 1e-9)
    joint = _entropy(counts.reshape(len(counts), -1))
    mutual = MFEInfoTheory.ft_mut_inf(bins, y, attr_ent=entropy, class_ent=class_entropy, joint_ent=joint)
    # Less what unrelated columns would show on a sample of this size.
    information = (mutual - freedom * (Y.shape[1] - 1) / (2 * rows * np.log(2))) / class_entropy

    chosen, encoded, owners = _encoded(Z, bins, is_category, information, freedom)
    marks = landmarks.measure(encoded, ranks[:, chosen[is_number[chosen] & (distinct[chosen] > 2)]], y)
    curve = _explained(bins, sizes, marks.residuals) - freedom / rows
    correlations = np.abs(Z.T @ Z[:, chosen]) / rows
    correlations[chosen, np.arange(len(chosen))] = 0
    linear, gap_signal = relevance(Z, Y), relevance(gaps.astype(float), Y)
    squares = Z * Z
    skewness = (squares * Z).mean(axis=0) * is_number
    spread = MFEStatistical.ft_iq_range(Z)
    outliers = (
        np.abs(Z - Z[np.argsort(values, axis=0)[rows // 2], np.arange(Z.shape[1])]) > 2.2 * spread
    ).mean(axis=0)
    outliers *= is_number & (spread > 0)
    logarithms = np.log1p((Z - Z.min(axis=0)) / (0.1 * (Z.mean(axis=0) - Z.min(axis=0)) + 1e-9))

    def by_owner(per_column: Floats) -> Floats:
        shares = per_column / (per_column.sum() + 1e-12)
        return np.bincount(owners, shares * len(chosen), len(is_number)).astype(float)

    table_rows, width = np.log10(sample.table_rows), np.log10(MFEGeneral.ft_nr_attr(values))
    attributes = [
        is_category,
        gaps.mean(axis=0),
        np.log10(distinct),
        MFEStatistical.ft_sparsity(values),
        _commonest_share(ordered),
        skewness,
        np.log10((squares * squares).mean(axis=0) + 1e-9).clip(0) * is_number,
        outliers,
        spread * is_number,
        entropy,
        information,
        information / max(information.max(), 1e-3),
        linear * is_number,
        (relevance(ranks, Y) - linear) * is_number,
        (relevance(logarithms, Y) - linear) * is_number,
        (_explained(bins, sizes, Y) - freedom / rows - _explained_by_line(Z, Y)) * is_number,
        curve,
        curve * rows / np.sqrt(2 * np.maximum(freedom, 1) / max(Y.shape[1] - 1, 1)),
        gap_signal,
        correlations.max(axis=1),
        by_owner(marks.linear_weights),
        by_owner(marks.tree_importances),
        *(np.full(len(is_number), each) for each in (table_rows, width, Y.shape[1], marks.linear_error)),
    ]
    frequencies = MFEGeneral.ft_freq_class(y)
    covariance = Z[:, chosen].T @ Z[:, chosen] / rows
    eigenvalues = MFEStatistical.ft_eigenvalues(Z, cov_mat=covariance)
    curved = is_number & (distinct > 2)
    dataset = [
        table_rows,
        width,
        table_rows - np.log10(np.where(is_category, distinct, 1).sum()),
        MFEGeneral.ft_nr_class(y),
        class_entropy,
        np.log10(frequencies.max() / frequencies.min()),
        is_category.mean(),
        curved.mean(),
        (distinct * is_category).max() / rows,
        gaps.mean(),
        np.abs(skewness) @ curved / max(curved.sum(), 1),
        outliers @ curved / max(curved.sum(), 1),
        MFEStatistical.ft_cor(Z, abs_corr_mat=np.abs(covariance)).mean() if len(chosen) > 1 else 0,
        eigenvalues.max() / (eigenvalues.sum() + 1e-12),
        MFEStatistical.ft_gravity(Z[:, chosen], y) / np.sqrt(len(chosen)) if Y.shape[1] > 1 else 0,
        information.max(),
        (information < 0.1 * information.max()).mean(),
        (curve * is_number).max(),
        gap_signal.max(),
        *marks.values,
    ]
    # Rounded, so that the last bit of a sum cannot send a table down another branch of a rule.
    return MetaFeatures(
        np.nan_to_num(np.array(dataset, dtype=float)).round(5),
        tuple(sample.frame.columns),
        np.nan_to_num(np.array(attributes, dtype=float).T).round(5),
    )


def _as_numbers(sample: Sample) -> tuple[Floats, Floats]:
    """Numbers with their gaps at the median, and levels numbered from the commonest; and where gaps were."""
    frame, values = sample.frame, np.empty(sample.frame.shape, order="F")
    numeric = np.setdiff1d(np.arange(frame.shape[1]), sample.categorical)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float)
    gaps = np.zeros(frame.shape, dtype=bool)
    gaps[:, numeric] = np.isnan(values[:, numeric])
    for position in np.flatnonzero(gaps.any(axis=0)):
        known = values[~gaps[:, position], position]
        values[gaps[:, position], position] = np.median(known) if len(known) else 0
    for position, cells in zip(
        sample.categorical, frame.iloc[:, sample.categorical].to_numpy().T, strict=True
    ):
        codes = pd.factorize(cells)[0] + 1
        gaps[:, position] = codes == 0
        values[:, position] = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
    return values, gaps


def _standardised(values: Floats) -> Floats:
    deviations = MFEStatistical.ft_sd(values, ddof=0)
    return np.asarray(
        (values - MFEStatistical.ft_mean(values)) / np.where(deviations > 0, deviations, np.inf)
    )


def _encoded(
    Z: Floats, bins: Integers, is_category: Mask, information: Floats, freedom: Integers
) -> tuple[Integers, Floats, Integers]:
    """The most informative attributes, their default encoding, and the attribute behind each column."""
    order = np.argsort(-information.round(9), kind="stable")
    widths = np.where(is_category, freedom + 1, 1)
    chosen = np.sort(order[np.cumsum(widths[order]) <= _MAX_ENCODED])
    blocks = [bins[:, [c]] == np.arange(widths[c]) if is_category[c] else Z[:, [c]] for c in chosen]
    encoded = np.hstack(blocks, dtype=np.float32)
    return chosen, encoded - encoded.mean(axis=0), np.repeat(chosen, widths[chosen])


def _sums_by_bin(bins: Integers, targets: Floats) -> Floats:
    """Shape (attributes, bins, targets)."""
    sums = [(bins == number).T.astype(np.float32) @ targets.astype(np.float32) for number in range(_LEVELS)]
    return np.stack(sums, axis=1).astype(float)


def _explained(bins: Integers, sizes: Floats, targets: Floats) -> Floats:
    """The share of the targets' variance that lies between each attribute's bins."""
    targets = targets - targets.mean(axis=0)
    between = ((_sums_by_bin(bins, targets) ** 2).sum(axis=2) / np.maximum(sizes, 1)).sum(axis=1)
    return np.asarray(between / ((targets**2).sum() + 1e-12))


def _explained_by_line(Z: Floats, targets: Floats) -> Floats:
    return np.asarray(((Z.T @ targets / len(Z)) ** 2).sum(axis=1) / (targets.var(axis=0).sum() + 1e-12))


def _entropy(counts: Floats) -> Floats:
    return np.asarray(entr(counts / counts.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2))


def _commonest_share(ordered: Floats) -> Floats:
    places = np.arange(len(ordered))[:, None]
    starts = np.maximum.accumulate(places * (ordered != np.roll(ordered, 1, axis=0)), axis=0)
    return np.asarray(((places - starts).max(axis=0) + 1) / len(ordered))
