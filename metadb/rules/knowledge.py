"""What a meta-database has learned, loaded once and again whenever its file changes."""

from functools import cache, cached_property, lru_cache
from pathlib import Path

from ipt_engine.evidence.claims import WHOLE
from ipt_engine.numerics.arrays import Floats
from metadb.rules.attribute_map import AttributeMap
from metadb.rules.neighbourhoods import Neighbourhoods
from metadb.rules.recipe_rules import RecipeRules
from metadb.rules.step_rules import StepRule
from metadb.store import SHIPPED, read_learned
from metadb.store.records import Learned


class Knowledge:
    """`family` is the name of a family of models, and `model` its name for classes."""

    def __init__(self, learned: Learned) -> None:
        self._learned = learned
        self.step_rules, self.neighbourhoods = cache(self._step_rules), cache(self._neighbourhoods)

    @cached_property
    def map(self) -> AttributeMap:
        return AttributeMap.load(self._learned)

    @property
    def dataset_quantiles(self) -> Floats:
        """The lowest, median and highest value of each dataset meta-feature in the corpus."""
        return self._learned["datasets/quantiles"]

    def has_studied(self, family: str) -> bool:
        """Whether it has seen enough composed sequences to have a rule for them."""
        return f"{family}/steps/sequence/{WHOLE}/stretch" in self._learned

    def has_recipes(self, model: str, metric: str) -> bool:
        return f"{model}/recipes/{metric}/names" in self._learned

    def recipe_rules(self, model: str, metric: str) -> RecipeRules:
        return RecipeRules.load(self._learned, model, metric)

    def _step_rules(self, family: str) -> dict[tuple[str, str], StepRule]:
        keys = self._learned[f"{family}/steps"].tolist()
        return {(kind, name): StepRule.load(self._learned, family, kind, name) for kind, name in keys}

    def _neighbourhoods(self, family: str) -> Neighbourhoods:
        return Neighbourhoods.load(self._learned, family)


def knowledge_for(family: str, db: str | Path | None) -> tuple[Knowledge, tuple[str, ...]]:
    """With a notice if the shipped database must stand in, because `db` has not studied the family."""
    if (knowledge := load_knowledge(db)).has_studied(family):
        return knowledge, ()
    notice = (
        f"This meta-database has too few runs that teach steps for {family}, so the shipped rules are used. "
        "A new file that `ipt build` makes from your tables adds them to the shipped ones."
    )
    return load_knowledge(), (notice,)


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
