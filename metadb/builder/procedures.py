"""What the builder runs, kept apart from how it runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ipt_engine.tables import Table
from metadb.metafeatures.measures import MetaFeatures
from metadb.store.provenance import Versions
from metadb.store.records import Effort, Experience, Learned, Run
lazy from metadb.builder.runs import study
lazy from metadb.metafeatures.measures import characterise
lazy from metadb.rules.learning import learn


@dataclass(frozen=True)
class Procedures:
    """Sent to the workers, so each function must be picklable."""

    study: Callable[[Table, str, Effort], Run]
    characterise: Callable[[Table], MetaFeatures]
    learn: Callable[[Sequence[Experience]], Learned]
    versions: Versions

    @classmethod
    def standard(cls) -> Procedures:

        return cls(study, characterise, learn, Versions.current())
