"""Meta-features of a table and of each of its attributes, from a bounded sample.

The builder and the adviser both call `characterise`, so rules are applied to what they were learned from.

The measures are named for classes. For a quantity, those of information read it in bands, and the others
read its numbers: an error rate is then the share of its variance that a model leaves.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pymfe.general import MFEGeneral
from pymfe.statistical import MFEStatistical

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables import Table
from metadb.metafeatures import landmarks
from metadb.metafeatures.attributes import PLAIN_FEATURES, Attributes, by_attribute, rounded
from metadb.metafeatures.sample import MeasuredRows, draw_sample

FEATURES_VERSION = 1

# In the stored order. Each name is also how a reason speaks of the measure.
ATTRIBUTE_FEATURES = (
    *PLAIN_FEATURES[:-2],
    "linear model's error that its bins explain",
    "significance of that",
    *PLAIN_FEATURES[-2:],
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
    """One vector for the dataset, and a row of `attributes` for each of `columns`."""

    dataset: Floats
    columns: tuple[str, ...]
    attributes: Floats


def plain(attributes: Floats) -> Floats:
    """The `PLAIN_FEATURES` of rows of `ATTRIBUTE_FEATURES`."""
    return attributes[..., [ATTRIBUTE_FEATURES.index(name) for name in PLAIN_FEATURES]]


def characterise(table: Table) -> MetaFeatures:
    return characterise_sample(draw_sample(table))


def characterise_sample(sample: MeasuredRows) -> MetaFeatures:
    survey = _Survey(sample)
    dataset = survey.of_dataset()
    return MetaFeatures(
        rounded([dataset[name] for name in DATASET_FEATURES]),
        tuple(sample.frame.columns),
        by_attribute(survey.of_attributes(), ATTRIBUTE_FEATURES),
    )


class _Survey:
    """The attributes' plain measures, with the landmarks and the measures of the whole table."""

    def __init__(self, sample: MeasuredRows) -> None:
        self.attributes = its = Attributes(sample)
        self.is_quantity = sample.target.is_quantity
        self.classes = 0 if self.is_quantity else MFEGeneral.ft_nr_class(its.y)
        self.log_rows, self.log_width = np.log10([sample.table_rows, MFEGeneral.ft_nr_attr(its.values)])
        encoded, self.owners = _encoded(its)
        ranks = its.ranks[:, its.chosen[its.curved[its.chosen]]]
        self.marks = landmarks.measure(encoded, ranks, sample.target.y if self.is_quantity else its.y)
        self.curve = its.binned_share(self.marks.residuals)

    def _shared_out(self, per_encoded_column: Floats) -> Floats:
        its, shares = self.attributes, per_encoded_column / (per_encoded_column.sum() + 1e-12)
        return np.bincount(self.owners, shares * len(its.chosen), len(its.is_number)).astype(float)

    def of_attributes(self) -> dict[str, Any]:
        its = self.attributes
        noise = np.sqrt(2 * np.maximum(its.freedom, 1) / max(its.Y.shape[1] - 1, 1))
        return its.measures() | {
            "linear model's error that its bins explain": self.curve,
            "significance of that": self.curve * its.rows / noise,
            "weight in a linear model": self._shared_out(self.marks.linear_weights),
            "importance in trees": self._shared_out(self.marks.tree_importances),
            "table's rows (log10)": self.log_rows,
            "table's columns (log10)": self.log_width,
            "table's classes": self.classes,
            "linear model's error rate": self.marks.linear_error,
        }

    def of_dataset(self) -> dict[str, Any]:
        its = self.attributes
        chosen, curved, information = its.Z[:, its.chosen], its.curved, its.information
        frequencies, covariance = MFEGeneral.ft_freq_class(its.y), chosen.T @ chosen / its.rows
        eigenvalues = MFEStatistical.ft_eigenvalues(its.Z, cov_mat=covariance)
        correlations = MFEStatistical.ft_cor(its.Z, abs_corr_mat=np.abs(covariance))
        # For a quantity, the centres are those of its lowest band and its highest.
        apart = np.isin(its.y, (0, its.y.max())) if self.is_quantity else slice(None)
        gravity = MFEStatistical.ft_gravity(chosen[apart], its.y[apart]) if its.y.any() else 0
        encoded_width = np.where(its.is_category, its.distinct, 1).sum()
        return {
            "rows (log10)": self.log_rows,
            "columns (log10)": self.log_width,
            "rows per encoded column (log10)": self.log_rows - np.log10(encoded_width),
            "classes": self.classes,
            "class entropy": its.class_entropy,
            "imbalance (log10)": np.log10(frequencies.max() / frequencies.min()) * bool(self.classes),
            "share of categorical columns": its.is_category.mean(),
            "share of many-valued numeric columns": curved.mean(),
            "most levels per row": (its.distinct * its.is_category).max() / its.rows,
            "missing share": its.gaps.mean(),
            "mean absolute skewness": np.abs(its.skewness) @ curved / max(curved.sum(), 1),
            "mean outlier share": its.outliers @ curved / max(curved.sum(), 1),
            "mean correlation": correlations.mean() if correlations.size else 0,
            "largest eigenvalue's share": eigenvalues.max() / (eigenvalues.sum() + 1e-12),
            "distance between class centres": gravity / np.sqrt(len(its.chosen)),
            "best column's share of class entropy": information.max(),
            "share of uninformative columns": (information < 0.1 * information.max()).mean(),
            "largest curve that a linear model misses": (self.curve * its.is_number).max(),
            "class signal in gaps": its.gap_signal.max(),
            **dict(zip(landmarks.NAMES, self.marks.values, strict=True)),
        }


def _encoded(its: Attributes) -> tuple[Floats, Integers]:
    """The default encoding of the chosen attributes, and the attribute behind each of its columns."""
    blocks = [
        its.bins[:, [c]] == np.arange(its.widths[c]) if its.is_category[c] else its.Z[:, [c]]
        for c in its.chosen
    ]
    encoded = np.hstack(blocks, dtype=np.float32)
    return encoded - encoded.mean(axis=0), np.repeat(its.chosen, its.widths[its.chosen])
