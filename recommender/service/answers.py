"""The work behind each request. It runs in a worker, which can be killed if a table is too much for it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypedDict

import numpy as np

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option, worded
from ipt_engine.question import Question, likely_task, pose
from ipt_engine.tables import Limits, Table, read_table
from ipt_engine.tables.target import Task
from recommender.service.fields import QuestionFields, TableFields
from recommender.service.problems import Refusal
from recommender.service.settings import ServiceSettings
from recommender.suggesting import suggest_for
from recommender.views.documents import profile_document, suggestions_document


class ColumnReading(TypedDict):
    """`used` means used as a feature, so never the target. `reason` says why it has its kind."""

    name: str
    kind: str
    used: bool
    reason: str


class ColumnsReply(TypedDict):
    """How each column is read. It is quicker than a profile, because nothing is measured."""

    target: str
    task: Literal["classification", "regression"]
    columns: list[ColumnReading]


class _UploadLimits(Limits):
    """Tells a table that is too large from one that is wrong."""

    def check(self, what: str, count: int) -> None:
        try:
            super().check(what, count)
        except InputError:
            unit = "bytes once unpacked" if what == "bytes" else what
            limit = f"{getattr(self, f'max_{what}'):,} {unit}"
            said = "The table has more than {}. Whoever runs the service can raise the limit with {}."
            raise Refusal(
                422 if what == "classes" else 413, Message(said, limit, Option(f"max_{what}"))
            ) from None


@dataclass(frozen=True)
class Upload[Fields: TableFields]:
    fields: Fields
    name: str
    content: bytes = field(repr=False)

    def read(
        self, settings: ServiceSettings, any_target: bool = False, likely_task: Task | None = None
    ) -> Table:
        limits = _UploadLimits(
            settings.max_bytes, settings.max_rows, settings.max_columns, settings.max_classes
        )
        options = self.fields.read_options(likely_task)
        return read_table(self.content, self.fields.target, options, limits, self.name, any_target=any_target)

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Bad input becomes a refusal, which names options as this request does."""
        try:
            yield
        except InputError as error:
            raise Refusal(422, worded(error, self.fields.option_names)) from None
        except Refusal as refusal:
            raise Refusal(refusal.status, worded(refusal.detail, self.fields.option_names)) from None


def question_of(upload: Upload[QuestionFields], settings: ServiceSettings) -> Question:
    asked = upload.fields
    rejected = [each.rpartition("=") for each in asked.reject]
    question = pose(
        upload.read(settings, likely_task=likely_task(asked.model, asked.scoring)),
        model=asked.model,
        scoring=asked.scoring,
        task=asked.task,
        readable=asked.readable,
        exclude=[method for column, _, method in rejected if not column],
        groups=asked.group or None,
        order_by=asked.order_by,
        wording=asked.option_names,
    )
    of_columns = frozenset((column, method) for column, _, method in rejected if column)
    return replace(question, constraints=replace(question.constraints, rejected=of_columns))


def suggestions(
    upload: Upload[QuestionFields], settings: ServiceSettings, db: Path | None, as_html: bool
) -> tuple[str, str]:
    """The reply's body, and the metric, whose default is known only once the table is read."""
    with upload.refusing():
        question = question_of(upload, settings)
        if upload.fields.search_seconds:
            question.check_measurable()
        answer = suggest_for(question, db)
        body = answer.to_html() if as_html else json.dumps(suggestions_document(answer.advice))
    return body, question.scoring.name


def profile(upload: Upload[TableFields], settings: ServiceSettings) -> str:
    with upload.refusing():
        table = upload.read(settings, any_target=True)
        return json.dumps(profile_document(table, upload.fields.option_names))


def columns(upload: Upload[TableFields], settings: ServiceSettings) -> str:
    with upload.refusing():
        table = upload.read(settings, any_target=True)
    reply: ColumnsReply = {
        "target": table.schema.target,
        "task": table.target.task.value,
        "columns": [
            {"name": each.name, "kind": each.kind.value, "used": each.used, "reason": each.reason}
            for each in table.columns
        ],
    }
    return json.dumps(reply)


def warm_up(db: Path | None) -> None:
    """Load the knowledge and the late imports now, so that the first client does not wait for them."""
    values = np.random.default_rng(0).normal(size=(60, 2))
    lines = ["a,b,target", *(f"{a},{'xy'[int(b > 0)]},{int(a > b)}" for a, b in values)]
    suggestions(
        Upload(QuestionFields.model_validate({}), "", "\n".join(lines).encode()), ServiceSettings(), db, True
    )
