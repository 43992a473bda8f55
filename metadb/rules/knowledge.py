"""What a meta-database has learned, loaded once and again whenever its file changes."""

from functools import cache, cached_property, lru_cache
from pathlib import Path

from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.arrays import Floats
from metadb.rules.attribute_map import AttributeMap
from metadb.rules.column_rules import ColumnRule
from metadb.rules.recipe_rules import RecipeRules
from metadb.store import SHIPPED, read_learned
from metadb.store.records import Learned

NO_RULES = (
    "This meta-database has no rules: none are learned yet from its runs of regression, boosting or tables "
    "in time."
)


class Knowledge:
    def __init__(self, learned: Learned) -> None:
        self._learned = learned
        self.column_rules = cache(self._column_rules)

    @cached_property
    def map(self) -> AttributeMap:
        self._require_rules()
        return AttributeMap.load(self._learned)

    @property
    def families(self) -> list[str]:
        return list(self._learned["families"].tolist())

    @property
    def dataset_quantiles(self) -> Floats:
        """The lowest, median and highest value of each dataset meta-feature in the corpus."""
        return self._learned["datasets/quantiles"]

    def knows(self, family: str, metric: str) -> bool:
        return f"{family}/recipes/{metric}/names" in self._learned

    def recipe_rules(self, family: str, metric: str) -> RecipeRules:
        self._require(family)
        return RecipeRules.load(self._learned, family, metric)

    def _column_rules(self, family: str) -> list[ColumnRule]:
        self._require(family)
        methods = self._learned[f"{family}/columns/methods"].tolist()
        return [ColumnRule.load(self._learned, family, method) for method in methods]

    def _require_rules(self) -> None:
        if not self.families:
            raise InputError(f"{NO_RULES} Add tables of classes with `ipt build CORPUS --db FILE`.")

    def _require(self, family: str) -> None:
        self._require_rules()
        if family == "boosting":
            raise InputError("No rules are learned for boosting yet. `ipt search` finds steps for it.")
        if family not in self.families:
            raise InputError(
                f"This meta-database knows {', '.join(self.families)} but not {family}. "
                f"Add it with `ipt build CORPUS --db FILE --model {family}`."
            )


def load_knowledge(db: str | Path | None = None) -> Knowledge:
    path = SHIPPED if db is None else Path(db)
    return _load(path, file_version(path))


def file_version(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. It is empty for a missing file, which the store explains."""
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@lru_cache(maxsize=4)
def _load(path: Path, version: tuple[int, ...]) -> Knowledge:
    return Knowledge(read_learned(path))
