"""Skill: the percentage of the baseline's squared error that a system removes on the same split."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from scripts.benchmarks.protocol.measuring import FLOOR, Score
from scripts.benchmarks.scores import Case

_OPTIONAL = [
    "error",
    "accuracy",
    "steps",
    "log_loss",
    "changed",
    "helping",
    "gain",
    "expected",
    "low",
    "high",
    "scored",
    "holds",
    "overstated",
]
RUN = ["suite", "model", "system"]
_SPLIT = ["suite", "model", "dataset", "split"]


def skill(error: float, baseline: float) -> float:
    """A failure's error is NaN. It scores zero, and where the baseline failed there is no skill."""
    if np.isnan(baseline):
        return np.nan
    if np.isnan(error) or error == baseline:
        return 0.0
    return max(100 * (1 - error / baseline), FLOOR) if baseline else FLOOR


def by_split(scores: dict[Case, Score]) -> pd.DataFrame:
    """A row for each case. The baseline must be among the systems."""
    splits = pd.DataFrame(
        {
            "suite": case.dataset.suite,
            "model": case.model,
            "system": case.system.name,
            "dataset": case.dataset.name,
            "split": case.seed,
            "rows": case.dataset.rows,
            **asdict(score),
        }
        for case, score in scores.items()
    ).astype(dict.fromkeys(_OPTIONAL, float))
    baseline = splits[splits.system == "baseline"].set_index(_SPLIT)
    splits = splits.join(baseline.error.rename("baseline"), on=_SPLIT)
    usual_loss = splits[_SPLIT].join(baseline.log_loss, on=_SPLIT).log_loss
    return splits.assign(
        skill=list(map(skill, splits.error, splits.baseline, strict=True)),
        loss_change=splits.log_loss - usual_loss,
        in_range=splits.gain.between(splits.low, splits.high).astype(float).where(splits.gain.notna()),
    )


def by_table(splits: pd.DataFrame) -> pd.DataFrame:
    """Means over the splits, with the first sequence and the first failure."""
    figures = ("skill", "seconds", "rows", "loss_change", "in_range", *_OPTIONAL)
    means = {name: (name, "mean") for name in figures}
    tables = splits.replace({"failure": {"": None}}).groupby([*RUN, "dataset"], sort=False)
    return tables.agg(
        **means, failures=("failure", "count"), sequence=("sequence", "first"), failure=("failure", "first")
    ).reset_index()
