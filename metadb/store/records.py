"""What the builder measures and the store keeps: statistics about datasets, none of their rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

from ipt_engine.methods.step import Step
from metadb.metafeatures.measures import MetaFeatures

METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "neg_log_loss")

# Everything learned from a corpus, as named arrays of numbers or fixed-width text.
Learned: TypeAlias = Mapping[str, NDArray[Any]]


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
class Probe:
    """One measured change.

    `recipe`: the whole recipe `name` against the default.
    `step`: one step added to the default, on `column` or (None) globally.
    `contribution`: one step of the search's best sequence, against that sequence without it.
    """

    kind: Literal["recipe", "step", "contribution"]
    name: str
    column: str | None
    step: Step | None
    effects: Mapping[str, Effect]


@dataclass(frozen=True)
class Run:
    """The costly part: everything measured on one dataset with one classifier family."""

    model: str
    rows: int
    evaluations: int
    baseline: Mapping[str, float]
    best: Mapping[str, Effect]
    probes: tuple[Probe, ...]


@dataclass(frozen=True, eq=False)
class Experience:
    """A dataset or a modified copy of one, with all its runs. Related datasets share a `family`."""

    name: str
    family: str
    features: MetaFeatures
    runs: tuple[Run, ...]
