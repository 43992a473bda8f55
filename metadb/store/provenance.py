"""Where stored results came from, and which versions of the code can use them."""

import json
from dataclasses import dataclass
from functools import cache
lazy from importlib import metadata

from metadb.store.records import Effort
lazy from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES, FEATURES_VERSION


@dataclass(frozen=True)
class Dataset:
    """Known by its content, its target and its `roles`, so a renamed file is not studied twice.

    An empty `target` is the last column, and an empty `task` is left to the target. `group_by` names a
    column whose groups stay on one side of every split, and `order_by` one that puts the rows in time.
    """

    name: str
    family: str
    sha256: str
    target: str = ""
    origin: str = ""
    licence: str = ""
    task: str = ""
    group_by: str = ""
    order_by: str = ""

    @property
    def roles(self) -> tuple[str, str, str]:
        return self.task, self.group_by, self.order_by


@dataclass(frozen=True)
class Variant:
    """How to make a studied table again from its dataset.

    `label` is `original`, `copy-1`, ..., `fault-1`, ..., `full` or `remembered`. A table that was carried
    over from an earlier build with only its recipes' probes is `recipes`, `recipes-copy-1` and so on.
    """

    label: str
    row_limit: int
    seed: int

    @property
    def made_as(self) -> str:
        """The label under which the table was first made."""
        return self.label.removeprefix(CARRIED).removeprefix("-") or ORIGINAL

    @property
    def is_copy(self) -> bool:
        return self.made_as.startswith((COPY, FAULT))


ORIGINAL, COPY, FAULT, FULL, REMEMBERED = "original", "copy-", "fault-", "full", "remembered"
CARRIED = "recipes"


@dataclass(frozen=True)
class Provenance:
    """How a run was made. A remembered search has no `effort` and no `cpu_seconds`."""

    ipt: str
    scikit_learn: str
    effort: Effort | None = None
    cpu_seconds: float | None = None

    @classmethod
    def here(cls, effort: Effort | None = None, cpu_seconds: float | None = None) -> Provenance:
        """With the versions that this process has, which on a cluster may not be the builder's."""
        return cls(_installed("ipt-recommender"), _installed("scikit-learn"), effort, cpu_seconds)


@cache
def _installed(distribution: str) -> str:

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


@dataclass(frozen=True)
class Failure:
    """`model` is '' if the table could not be read or characterised."""

    dataset: str
    label: str
    model: str
    reason: str


@dataclass(frozen=True)
class Versions:
    """What the code expects of stored meta-features and learned arrays."""

    features: int
    dataset_features: tuple[str, ...]
    attribute_features: tuple[str, ...]
    knowledge: int

    @classmethod
    def current(cls) -> Versions:

        return cls(FEATURES_VERSION, DATASET_FEATURES, ATTRIBUTE_FEATURES, KNOWLEDGE_VERSION)

    @property
    def layout(self) -> tuple[int, str]:
        """The names count too, so a forgotten version number cannot shift the columns unnoticed."""
        names = {"dataset": self.dataset_features, "attribute": self.attribute_features}
        return self.features, json.dumps(names)


KNOWLEDGE_VERSION = 3
