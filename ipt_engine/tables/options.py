"""What the user may say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ipt_engine.messages.errors import unknown
from ipt_engine.reading.options import FileOptions
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.target import Task


@dataclass(frozen=True)
class ReadOptions(FileOptions):
    """The user's overrides, for the file and for its columns.

    `keep` restores columns that would be left out, and `ignore` names columns that are not features. Nor is
    `group`, whose rows a search keeps together; '' is none. What was decided about the columns of an
    `earlier` table holds wherever no other option speaks. `task` says whether the target holds classes or a
    quantity, and `likely_task` which of them the model or the metric needs.
    """

    kinds: Mapping[str, Kind | str] = field(default_factory=dict, hash=False)
    keep: Sequence[str] = field(default=(), hash=False)
    ignore: Sequence[str] = field(default=(), hash=False)
    group: str | None = None
    earlier: Schema | None = None
    task: Task | str | None = None
    likely_task: Task | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.task not in (None, *Task):
            raise unknown("task", self.task, [known.value for known in Task])
        for kind in self.kinds.values():
            if kind not in list(Kind):
                raise unknown("kind", kind, [known.value for known in Kind])
