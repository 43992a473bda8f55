"""Meta-features of a table and of each of its attributes, from a bounded sample.

The builder and the adviser both call `characterise`, so rules are applied to what they were learned from.

The measures are named for classes. For a quantity, those of information read it in bands, and the others
read its numbers: an error rate is then the share of its variance that a model leaves.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pymfe.general import MFEGeneral
from pymfe.info_theory import MFEInfoTheory
from pymfe.statistical import MFEStatistical
from scipy.special import entr
from scipy.stats import rankdata

from ipt_engine.methods import NUMBERS
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.relevance import relevance
from ipt_engine.tables import Table
from ipt_engine.tables.target import Target
from metadb.metafeatures import landmarks

FEATURES_VERSION = 1
SAMPLE_ROWS = 600
_NUMBER_BINS, _LEVELS, _BANDS = 6, 12, 5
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
class MetaFeatures:
    """The cheap part: one vector for the dataset, and a row of `attributes` for each of `columns`."""

    dataset: Floats
    columns: tuple[str, ...]
    attributes: Floats


@dataclass(frozen=True, eq=False)
class Sample:
    """The typed rows that meta-features are computed from, and how many the whole table has."""

    frame: pd.DataFrame
    target: Target
    categorical: Integers
    table_rows: int


def draw_sample(table: Table) -> Sample:
    # Shuffled, because landmarks hold rows out by position.
    rows = np.random.default_rng(0).permutation(table.target.sample(SAMPLE_ROWS))
    categorical = np.flatnonzero([kind not in NUMBERS for kind in table.schema.kinds.values()])
    return Sample(table.take(rows).typed(), table.target.take(rows), categorical, len(table))


def characterise(table: Table) -> MetaFeatures:
    return characterise_sample(draw_sample(table))


def characterise_sample(sample: Sample) -> MetaFeatures:
    survey = _Survey(sample)
    dataset, attributes = survey.of_dataset(), survey.of_attributes()
    by_column = [np.broadcast_to(attributes[name], sample.frame.shape[1]) for name in ATTRIBUTE_FEATURES]
    # Rounded, so that the last bit of a sum cannot send a table down another branch of a rule.
    return MetaFeatures(
        np.nan_to_num(np.array([dataset[name] for name in DATASET_FEATURES], dtype=float)).round(5),
        tuple(sample.frame.columns),
        np.nan_to_num(np.array(by_column, dtype=float).T).round(5),
    )


class _Survey:
    """What the measures of the attributes and of the dataset have in common. `Z` is standardised."""

    def __init__(self, sample: Sample) -> None:
        self.Y, self.rows, self.is_quantity = (
            sample.target.matrix,
            len(sample.target),
            sample.target.is_quantity,
        )
        # By ranks, so that even a quantity that is nearly always the same has two bands.
        y = sample.target.y
        labels = (rankdata(y) / (self.rows + 1) * _BANDS).astype(int) if self.is_quantity else y
        self.y = np.unique(labels, return_inverse=True)[1]
        self.classes = 0 if self.is_quantity else MFEGeneral.ft_nr_class(self.y)
        self.values, self.gaps = _as_numbers(sample)
        self.log_rows, self.log_width = np.log10([sample.table_rows, MFEGeneral.ft_nr_attr(self.values)])
        self.is_category = np.isin(np.arange(self.values.shape[1]), sample.categorical)
        self.is_number = ~self.is_category
        self.gap_signal = relevance(self.gaps.astype(float), self.Y)
        self._measure_shapes()
        self._measure_information()

        self.chosen, encoded, self.owners = _encoded(
            self.Z, self.bins, self.is_category, self.information, self.freedom
        )
        ranks = self.ranks[:, self.chosen[self.curved[self.chosen]]]
        self.marks = landmarks.measure(encoded, ranks, y if self.is_quantity else self.y)
        self.curve = self._binned_share(self.marks.residuals)

    def _measure_shapes(self) -> None:
        self.Z = Z = _standardised(self.values)
        self.ranks = rankdata(self.values, axis=0) / (self.rows + 1)
        self.ordered = np.sort(self.values, axis=0)
        self.distinct = 1 + (self.ordered[1:] != self.ordered[:-1]).sum(axis=0)
        self.curved = self.is_number & (self.distinct > 2)
        self.skewness = (Z * Z * Z).mean(axis=0) * self.is_number
        self.spread = MFEStatistical.ft_iq_range(Z)
        medians = Z[np.argsort(self.values, axis=0)[self.rows // 2], np.arange(Z.shape[1])]
        self.outliers = (np.abs(Z - medians) > 2.2 * self.spread).mean(axis=0)
        self.outliers *= self.is_number & (self.spread > 0)

    def _measure_information(self) -> None:
        levels = np.minimum(self.values, _LEVELS - 1)
        self.bins = np.where(self.is_category, levels, self.ranks * _NUMBER_BINS).astype(int)
        counts = _sums_by_bin(self.bins, indicators(self.y))
        self.sizes = counts.sum(axis=2)
        self.freedom = (self.sizes > 0).sum(axis=1) - 1
        self.entropy, self.class_entropy = _entropy(self.sizes), max(MFEInfoTheory.ft_class_ent(self.y), 1e-9)
        joint = _entropy(counts.reshape(len(counts), -1))
        mutual = MFEInfoTheory.ft_mut_inf(
            self.bins, self.y, attr_ent=self.entropy, class_ent=self.class_entropy, joint_ent=joint
        )
        # What unrelated columns would show on a sample of this size.
        chance = self.freedom * self.y.max() / (2 * self.rows * np.log(2))
        self.information = (mutual - chance) / self.class_entropy

    def _binned_share(self, targets: Floats) -> Floats:
        return np.asarray(_explained(self.bins, self.sizes, targets) - self.freedom / self.rows)

    def _by_attribute(self, per_encoded_column: Floats) -> Floats:
        shares = per_encoded_column / (per_encoded_column.sum() + 1e-12)
        return np.bincount(self.owners, shares * len(self.chosen), len(self.is_number)).astype(float)

    def of_attributes(self) -> dict[str, Any]:
        Z, Y, is_number = self.Z, self.Y, self.is_number
        correlations = np.abs(Z.T @ Z[:, self.chosen]) / self.rows
        correlations[self.chosen, np.arange(len(self.chosen))] = 0
        linear, squares = relevance(Z, Y), Z * Z
        logarithms = np.log1p((Z - Z.min(axis=0)) / (0.1 * (Z.mean(axis=0) - Z.min(axis=0)) + 1e-9))
        noise = np.sqrt(2 * np.maximum(self.freedom, 1) / max(Y.shape[1] - 1, 1))
        return {
            "is categorical": self.is_category,
            "missing share": self.gaps.mean(axis=0),
            "distinct values (log10)": np.log10(self.distinct),
            "sparsity": MFEStatistical.ft_sparsity(self.values),
            "commonest value's share": _commonest_share(self.ordered),
            "skewness": self.skewness,
            "kurtosis (log10)": np.log10((squares * squares).mean(axis=0) + 1e-9).clip(0) * is_number,
            "outlier share": self.outliers,
            "interquartile range in standard deviations": self.spread * is_number,
            "entropy": self.entropy,
            "share of class entropy explained": self.information,
            "information relative to the best column": self.information / max(self.information.max(), 1e-3),
            "linear relevance": linear * is_number,
            "relevance gained by ranking": (relevance(self.ranks, Y) - linear) * is_number,
            "relevance gained by a logarithm": (relevance(logarithms, Y) - linear) * is_number,
            "relevance gained by binning": (self._binned_share(Y) - _explained_by_line(Z, Y)) * is_number,
            "linear model's error that its bins explain": self.curve,
            "significance of that": self.curve * self.rows / noise,
            "class signal in its gaps": self.gap_signal,
            "highest correlation with another column": correlations.max(axis=1),
            "weight in a linear model": self._by_attribute(self.marks.linear_weights),
            "importance in trees": self._by_attribute(self.marks.tree_importances),
            "table's rows (log10)": self.log_rows,
            "table's columns (log10)": self.log_width,
            "table's classes": self.classes,
            "linear model's error rate": self.marks.linear_error,
        }

    def of_dataset(self) -> dict[str, Any]:
        chosen, curved, information = self.Z[:, self.chosen], self.curved, self.information
        frequencies, covariance = MFEGeneral.ft_freq_class(self.y), chosen.T @ chosen / self.rows
        eigenvalues = MFEStatistical.ft_eigenvalues(self.Z, cov_mat=covariance)
        correlations = MFEStatistical.ft_cor(self.Z, abs_corr_mat=np.abs(covariance))
        # For a quantity, the centres are those of its lowest band and its highest.
        apart = np.isin(self.y, (0, self.y.max())) if self.is_quantity else slice(None)
        gravity = MFEStatistical.ft_gravity(chosen[apart], self.y[apart]) if self.y.any() else 0
        encoded_width = np.where(self.is_category, self.distinct, 1).sum()
        return {
            "rows (log10)": self.log_rows,
            "columns (log10)": self.log_width,
            "rows per encoded column (log10)": self.log_rows - np.log10(encoded_width),
            "classes": self.classes,
            "class entropy": self.class_entropy,
            "imbalance (log10)": np.log10(frequencies.max() / frequencies.min()) * bool(self.classes),
            "share of categorical columns": self.is_category.mean(),
            "share of many-valued numeric columns": curved.mean(),
            "most levels per row": (self.distinct * self.is_category).max() / self.rows,
            "missing share": self.gaps.mean(),
            "mean absolute skewness": np.abs(self.skewness) @ curved / max(curved.sum(), 1),
            "mean outlier share": self.outliers @ curved / max(curved.sum(), 1),
            "mean correlation": correlations.mean() if correlations.size else 0,
            "largest eigenvalue's share": eigenvalues.max() / (eigenvalues.sum() + 1e-12),
            "distance between class centres": gravity / np.sqrt(len(self.chosen)),
            "best column's share of class entropy": information.max(),
            "share of uninformative columns": (information < 0.1 * information.max()).mean(),
            "largest curve that a linear model misses": (self.curve * self.is_number).max(),
            "class signal in gaps": self.gap_signal.max(),
            **dict(zip(landmarks.NAMES, self.marks.values, strict=True)),
        }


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
