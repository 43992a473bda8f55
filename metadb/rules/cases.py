"""A claim of the evidence as a rule sees it: the same row of figures when learning and when advising."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipt_engine.evidence.claims import Claim
from ipt_engine.models.catalogue import MODELS
from ipt_engine.numerics.arrays import Floats, Mask
from ipt_engine.tables.target import Task
from metadb.metafeatures.attributes import PLAIN_FEATURES
from metadb.metafeatures.measures import DATASET_FEATURES, plain
from metadb.store.records import SKILL, Evidence, Experience, Probe, Run

_FOLDS = 5
# A stored table's measures saw the rows that its labels come from, so those that read the target would
# seem to foresee the labels. What the target says comes from the evidence instead.
_OF_THE_COLUMN = (
    *PLAIN_FEATURES[: PLAIN_FEATURES.index("entropy")],
    "highest correlation with another column",
)
_PLACES = [PLAIN_FEATURES.index(name) for name in _OF_THE_COLUMN]
RECORD = "its neighbours' gain on the map"
CASE_FEATURES = (
    "rows (log10)",
    "columns (log10)",
    "classes",
    "is regression",
    "is in time",
    "is grouped",
    "default's skill over a constant",
    "columns that it changes",
    "changes already made",
    "rival candidates",
    *_OF_THE_COLUMN,
    RECORD,
)


@dataclass(frozen=True)
class Circumstances:
    """Of a table and a model. `classes` is 0 for a quantity."""

    rows: int
    columns: int
    classes: int
    in_time: bool
    grouped: bool
    explained: float

    def describe(self, evidence: Evidence, attribute: Floats | None, record: float) -> Floats:
        """A row of `CASE_FEATURES`. `attribute` has the `PLAIN_FEATURES` of the claim's first column."""
        table = (
            log10(self.rows),
            log10(self.columns),
            self.classes,
            not self.classes,
            self.in_time,
            self.grouped,
        )
        column = np.zeros(len(_PLACES)) if attribute is None else attribute[_PLACES]
        return np.array(
            [*table, self.explained, evidence.changed, evidence.made, evidence.rivals, *column, record]
        )


def evidence_of(claim: Claim) -> Evidence:
    return Evidence(claim.promise, claim.error, len(claim.changes), len(claim.before), claim.rivals)


@dataclass(frozen=True, eq=False)
class Measured:
    """A probe with a label in squared error. `family` is its dataset's, and `attribute` its column's row."""

    probe: Probe
    gain: float
    family: str
    circumstances: Circumstances
    attribute: Floats | None


def family_of(run: Run) -> str:
    return MODELS[run.model].family.name


def measured(experience: Sequence[Experience], family: str) -> Iterator[Measured]:
    """For a family of models."""
    for table in experience:
        rows = dict(zip(table.features.columns, plain(table.features.attributes), strict=True))
        classes = int(table.features.dataset[DATASET_FEATURES.index("classes")])
        classes *= table.task == Task.CLASSIFICATION
        for run in table.runs:
            if family_of(run) == family and SKILL in run.baseline:
                # The evidence saw two thirds of the rows.
                size = max(run.rows * 2 // 3, 1), len(rows), classes
                known = Circumstances(*size, bool(table.order_by), bool(table.group_by), run.baseline[SKILL])
                for probe in (each for each in run.probes if SKILL in each.effects):
                    yield Measured(
                        probe, probe.effects[SKILL].gain, table.family, known, rows.get(probe.column or "")
                    )


def family_folds(families: NDArray[Any]) -> list[Mask]:
    """Masks of the rows to leave out in turn. Related datasets are left out together."""
    numbers = np.unique(families, return_inverse=True)[1]
    return [numbers % _FOLDS == fold for fold in range(min(_FOLDS, int(numbers.max()) + 1)) if numbers.any()]
