"""What a build still has to do, in an order that leaves a balanced database if it is stopped early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ipt_engine.messages.errors import unknown
from ipt_engine.models.catalogue import MODELS
from ipt_engine.models.families import FAMILIES
from ipt_engine.tables.target import Task
from metadb.builder.copies import generator
from metadb.builder.tasks import BuildTask
from metadb.sources import Source
from metadb.store.inventory import Inventory
from metadb.store.provenance import COPY, FAULT, FULL, ORIGINAL, REMEMBERED, Variant
from metadb.store.records import Effort

# The families, and the names that a family has for one task.
_MODELS = [name for name, model in MODELS.items() if not model.borrows]
# Beyond this, a run costs much more and shows little that is new.
FULL_ROWS = 30_000


@dataclass(frozen=True)
class BuildSettings:
    """The options of `ipt build`. `timeout` is in seconds, for one run."""

    models: tuple[str, ...] = tuple(FAMILIES)
    effort: Effort = field(default_factory=Effort)
    copies: int = 0
    faults: int = 0
    full_share: float = 0.0
    timeout: float = 600.0
    fresh: bool = False
    retry: bool = False
    relearn: bool = False
    learn: bool = True
    drop_outdated: bool = False

    def __post_init__(self) -> None:
        for model in self.models:
            if model not in _MODELS:
                raise unknown("model", model, _MODELS)

    def models_for(self, task: str) -> list[str]:
        """Those of `models` that serve the task, by the names that their runs are stored under."""
        serving = (MODELS[name] for name in self.models if MODELS[name].task in (None, task))
        return list(dict.fromkeys(model.family.name_for(Task(task)) for model in serving))


def tables_to_characterise(
    sources: Sequence[Source], done: Inventory, settings: BuildSettings
) -> list[BuildTask]:
    """New tables, and stored ones whose meta-features are outdated.

    Copies and full-size tables appear only once their dataset has been read, so ask again afterwards.
    """
    by_name = {source.dataset.name: source for source in sources}
    outdated = [
        (by_name[name], done.variants[name, label])
        for name, label in sorted(done.outdated)
        if name in by_name and label != REMEMBERED
    ]
    new = [
        (source, variant)
        for source, variant in _wanted(sources, done, settings)
        if (source.dataset.name, variant.label) not in done.variants
    ]
    renewals = [BuildTask(source, variant, "", settings.effort) for source, variant in outdated]
    return renewals + _not_failed([BuildTask(*table, "", settings.effort) for table in new], done, settings)


def runs_to_make(sources: Sequence[Source], done: Inventory, settings: BuildSettings) -> list[BuildTask]:
    tasks = [
        # The stored variant and not the wanted one: a model added later must see the very same rows.
        BuildTask(source, stored, model, settings.effort)
        for source, variant in _wanted(sources, done, settings)
        if (stored := done.variants.get((source.dataset.name, variant.label)))
        for model in settings.models_for(done.datasets[source.dataset.name].task)
    ]
    return _not_failed([task for task in tasks if task.key not in done.runs], done, settings)


def suited_to_no_model(
    sources: Sequence[Source], done: Inventory, settings: BuildSettings
) -> Iterator[tuple[str, str]]:
    """The name of each dataset whose task none of the models serves, and the reason in words."""
    for name in (source.dataset.name for source in sources):
        if (task := done.datasets[name].task) and not settings.models_for(task):
            remedy = "Use --model linear, or give its task in the manifest."
            yield name, f"Its task is {task}, which {settings.models[0]} does not serve. {remedy}"


def _wanted(
    sources: Sequence[Source], done: Inventory, settings: BuildSettings
) -> Iterator[tuple[Source, Variant]]:
    """Originals, then copies and faulty copies round by round, then full-size tables."""
    if settings.relearn:
        return
    rows, seed = settings.effort.rows, settings.effort.seed
    # Not by name, which would group related datasets and so skew an unfinished build and the time left.
    shuffled = sorted(sources, key=lambda source: generator(seed, source.dataset.name, "order").random())
    yield from ((source, Variant(ORIGINAL, rows, seed)) for source in shuffled)
    readable = [source for source in shuffled if (source.dataset.name, ORIGINAL) in done.variants]
    for number in range(1, max(settings.copies, settings.faults) + 1):
        for prefix, count in ((COPY, settings.copies), (FAULT, settings.faults)):
            if number <= count:
                yield from ((source, Variant(f"{prefix}{number}", rows, seed)) for source in readable)
    for source in readable:
        name = source.dataset.name
        full = min(done.rows[name], FULL_ROWS)
        sampled = full > done.variants[name, ORIGINAL].row_limit
        # Each dataset draws for itself, so a larger share or corpus keeps the earlier choices.
        if sampled and generator(seed, name, FULL).random() < settings.full_share:
            yield source, Variant(FULL, full, seed)


def _not_failed(tasks: list[BuildTask], done: Inventory, settings: BuildSettings) -> list[BuildTask]:
    return [task for task in tasks if settings.retry or task.key not in done.failures]
