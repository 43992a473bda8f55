"""What the builder measures and the store keeps: statistics about datasets, none of their rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from ipt_engine.methods.step import Step
from ipt_engine.tables.target import Task
from metadb.metafeatures.measures import MetaFeatures

# The metrics that rules are learned for, and all that a run can have. For classes, the squared error is the
# Brier score.
METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "neg_log_loss")
SQUARED_ERROR = "neg_mean_squared_error"
# The share of the squared error that a change removes.
SKILL = "skill"
STORED_METRICS = (*METRICS, "r2", SQUARED_ERROR, "neg_mean_absolute_error", SKILL)

# Everything learned from a corpus, as named arrays of numbers or fixed-width text.
type Learned = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Effort:
    """How much work one run gets. Counts and not seconds, so that a build can be repeated exactly."""

    rows: int = 2000
    evaluations: int = 30
    columns: int = 6
    seed: int = 0


@dataclass(frozen=True)
class Effect:
    """A paired difference in one metric, and its standard error."""

    gain: float
    error: float


@dataclass(frozen=True)
class Evidence:
    """What the training rows said of a change.

    `promise` is the share of the squared error that it should remove, with its standard `error`. It changes
    `changed` columns, came after `made` other changes, and was the best of `rivals` options.
    """

    promise: float
    error: float
    changed: int
    made: int
    rivals: int


@dataclass(frozen=True)
class Probe:
    """One measured change.

    `recipe`: the whole recipe `name` against the default.
    `step`: one step added to the default, on `column` or (None) globally.
    `contribution`: one step of the search's best sequence, against that sequence without it.
    `screened`: a change scored in closed form.
    `tried`: changes tried on held-out rows.
    `sequence`: a whole composed sequence.

    The effects of the last three are measured on rows that their `evidence` never saw. `partner` is the
    second input of a derived column.
    """

    kind: Literal["recipe", "step", "contribution", "screened", "tried", "sequence"]
    name: str
    column: str | None
    step: Step | None
    effects: Mapping[str, Effect]
    evidence: Evidence | None = None
    partner: str | None = None


@dataclass(frozen=True)
class Run:
    """The costly part: everything measured on one dataset with one model family."""

    model: str
    rows: int
    evaluations: int
    baseline: Mapping[str, float]
    best: Mapping[str, Effect]
    probes: tuple[Probe, ...]


@dataclass(frozen=True, eq=False)
class Experience:
    """A dataset or a modified copy of one, with all its runs. Related datasets share a `family`.

    `group_by` and `order_by` name the column that decided the splits, if one did. `dataset` is the
    name of the dataset that the table was made from, and `is_copy` says whether it was modified.
    """

    name: str
    family: str
    features: MetaFeatures
    runs: tuple[Run, ...]
    task: str = Task.CLASSIFICATION
    group_by: str = ""
    order_by: str = ""
    dataset: str = ""
    is_copy: bool = False
