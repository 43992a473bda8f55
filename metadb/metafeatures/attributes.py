"""The cheap measures of each attribute: its shape, and what it tells of the target. No model is fitted.

pymfe's `ft_skewness`, `ft_kurtosis`, `ft_attr_ent` and `ft_joint_ent` loop over the columns, at 0.3 to 5 ms
each. The functions that they loop over take all columns at once, so those are called here.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pymfe._summary import sum_kurtosis, sum_skewness
from pymfe.info_theory import MFEInfoTheory
from pymfe.statistical import MFEStatistical
from scipy.stats import rankdata

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.relevance import relevance
from metadb.metafeatures.sample import MeasuredRows, as_numbers

_NUMBER_BINS, _LEVELS, _BANDS = 6, 12, 5
# Correlations and landmarks see only the most informative attributes, up to this many encoded columns.
_MAX_ENCODED = 100

PLAIN_FEATURES = (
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
    "class signal in its gaps",
    "highest correlation with another column",
)


def describe_attributes(sample: MeasuredRows) -> Floats:
    """A row of `PLAIN_FEATURES` for each column."""
    return by_attribute(Attributes(sample).measures(), PLAIN_FEATURES)


def by_attribute(measures: Mapping[str, Any], names: Sequence[str]) -> Floats:
    return rounded(np.transpose(np.broadcast_arrays(*(measures[name] for name in names))))


def rounded(values: Any) -> Floats:
    """So that the last bit of a sum cannot send a table down another branch of a rule."""
    return np.asarray(np.nan_to_num(np.asarray(values, dtype=float)).round(5))


class Attributes:
    """A sample's columns as numbers. `Z` is standardised, and `y` has classes or a quantity's bands."""

    def __init__(self, sample: MeasuredRows) -> None:
        target = sample.target
        self.Y, self.rows = target.matrix, len(target)
        # By ranks, so that even a quantity that is nearly always the same has two bands.
        labels = (
            (rankdata(target.y) / (self.rows + 1) * _BANDS).astype(int) if target.is_quantity else target.y
        )
        self.y = np.unique(labels, return_inverse=True)[1]
        self.values, self.gaps = as_numbers(sample)
        self.is_category = np.isin(np.arange(self.values.shape[1]), sample.categorical)
        self.is_number = ~self.is_category
        self.gap_signal = np.zeros(len(self.is_number))
        gappy = self.gaps.any(axis=0)
        self.gap_signal[gappy] = relevance(self.gaps[:, gappy].astype(float), self.Y)
        self._measure_shapes()
        self._measure_information()

    def _measure_shapes(self) -> None:
        self.Z = Z = _standardised(self.values)
        order = np.argsort(self.values.T)
        self.ranks, self.distinct, self.commonest = _ties(self.values.T, order)
        self.curved = self.is_number & (self.distinct > 2)
        self.skewness, self.kurtosis = np.zeros((2, Z.shape[1]))
        if (varied := self.is_number & (self.distinct > 1)).any():
            numbers = Z.T[varied].T
            self.skewness[varied] = sum_skewness(numbers, method=1)
            self.kurtosis[varied] = sum_kurtosis(numbers, method=1) + 3
        self.spread = MFEStatistical.ft_iq_range(Z)
        medians = Z[order[:, self.rows // 2], np.arange(Z.shape[1])]
        self.outliers = (np.abs(Z - medians) > 2.2 * self.spread).mean(axis=0)
        self.outliers *= self.is_number & (self.spread > 0)

    def _measure_information(self) -> None:
        self.bins = (self.ranks * _NUMBER_BINS).astype(np.int8)
        self.bins[:, self.is_category] = np.minimum(self.values[:, self.is_category], _LEVELS - 1)
        counts = self._sums_by_bin(indicators(self.y))
        self.sizes = counts.sum(axis=2)
        self.freedom = (self.sizes > 0).sum(axis=1) - 1
        self.class_entropy = max(MFEInfoTheory.ft_class_ent(self.y), 1e-9)
        self.entropy, joint = (
            MFEInfoTheory.ft_class_ent(self.bins, class_freqs=each.reshape(len(each), -1).T)
            for each in (self.sizes, counts)
        )
        mutual = MFEInfoTheory.ft_mut_inf(
            self.bins, self.y, attr_ent=self.entropy, class_ent=self.class_entropy, joint_ent=joint
        )
        # What unrelated columns would show on a sample of this size.
        chance = self.freedom * self.y.max() / (2 * self.rows * np.log(2))
        self.information = (mutual - chance) / self.class_entropy
        self.widths = np.where(self.is_category, self.freedom + 1, 1)
        order = np.argsort(-self.information.round(9), kind="stable")
        self.chosen = np.sort(order[np.cumsum(self.widths[order]) <= _MAX_ENCODED])

    def _sums_by_bin(self, targets: Floats) -> Floats:
        """Shape (attributes, bins, targets)."""
        sums, weights = np.zeros((self.bins.shape[1], _LEVELS, targets.shape[1])), targets.astype(np.float32)
        for number in range(self.bins.max() + 1):
            sums[:, number] = (self.bins == number).T.astype(np.float32) @ weights
        return sums

    def binned_share(self, targets: Floats) -> Floats:
        """The share of the targets' variance that lies between each attribute's bins, beyond chance."""
        targets = targets - targets.mean(axis=0)
        between = ((self._sums_by_bin(targets) ** 2).sum(axis=2) / np.maximum(self.sizes, 1)).sum(axis=1)
        return np.asarray(between / ((targets**2).sum() + 1e-12) - self.freedom / self.rows)

    def measures(self) -> dict[str, Any]:
        Z, Y, is_number = self.Z, self.Y, self.is_number
        correlations = np.abs(Z.T @ Z[:, self.chosen]) / self.rows
        correlations[self.chosen, np.arange(len(self.chosen))] = 0
        linear, lowest = relevance(Z, Y), MFEStatistical.ft_min(Z)
        logarithms = np.log1p((Z - lowest) / (0.1 * (MFEStatistical.ft_mean(Z) - lowest) + 1e-9))
        return {
            "is categorical": self.is_category,
            "missing share": self.gaps.mean(axis=0),
            "distinct values (log10)": np.log10(self.distinct),
            "sparsity": MFEStatistical.ft_sparsity(self.values),
            "commonest value's share": self.commonest,
            "skewness": self.skewness,
            "kurtosis (log10)": np.log10(self.kurtosis.clip(1)),
            "outlier share": self.outliers,
            "interquartile range in standard deviations": self.spread * is_number,
            "entropy": self.entropy,
            "share of class entropy explained": self.information,
            "information relative to the best column": self.information / max(self.information.max(), 1e-3),
            "linear relevance": linear * is_number,
            "relevance gained by ranking": (relevance(self.ranks, Y) - linear) * is_number,
            "relevance gained by a logarithm": (relevance(logarithms, Y) - linear) * is_number,
            "relevance gained by binning": (self.binned_share(Y) - _explained_by_line(Z, Y)) * is_number,
            "class signal in its gaps": self.gap_signal,
            "highest correlation with another column": correlations.max(axis=1),
        }


def _standardised(values: Floats) -> Floats:
    deviations = MFEStatistical.ft_sd(values, ddof=0)
    return np.asarray(
        (values - MFEStatistical.ft_mean(values)) / np.where(deviations > 0, deviations, np.inf)
    )


def _explained_by_line(Z: Floats, targets: Floats) -> Floats:
    return np.asarray(((Z.T @ targets / len(Z)) ** 2).sum(axis=1) / (targets.var(axis=0).sum() + 1e-12))


def _ties(columns: Floats, order: Integers) -> tuple[Floats, Integers, Floats]:
    """From one sort of `columns`, a row each: mean ranks within (0, 1), shaped as the table; the number of
    distinct values; and the commonest one's share. SciPy's `rankdata` alone takes twice as long.
    """
    rows, ordered = columns.shape[1], np.sort(columns)
    is_first = np.ones(columns.shape, dtype=bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_first)
    lengths, distinct = np.diff(starts, append=columns.size), np.asarray(is_first.sum(axis=1))
    means = (np.nonzero(is_first)[1] + (lengths + 1) / 2) / (rows + 1)
    ranks = np.empty(columns.shape)
    np.put_along_axis(ranks, order, np.repeat(means, lengths).reshape(columns.shape), axis=1)
    return ranks.T, distinct, np.maximum.reduceat(lengths, distinct.cumsum() - distinct) / rows
