"""What the builder runs, kept apart from how it runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ipt_engine.tables import Table
from metadb.records import Effort, Experience, Learned, MetaFeatures, Run
from metadb.store import Versions


@dataclass(frozen=True)
class Procedures:
    """Sent to the workers, so each function must be picklable."""

    study: Callable[[Table, str, Effort], Run]
    characterise: Callable[[Table], MetaFeatures]
    learn: Callable[[Sequence[Experience]], Learned]
    versions: Versions

    @classmethod
    def standard(cls) -> "Procedures":
        from metadb.features import characterise
        from metadb.learning import learn
        from metadb.study import study

        return cls(study, characterise, learn, Versions.current())
