"""The work behind each request. It runs in a worker, which can be killed if a table is too much for it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic

import numpy as np

from ipt_engine.messages.errors import InputError
from ipt_engine.question import Question, likely_task, pose
from ipt_engine.tables import Limits, Table, read_table
from ipt_engine.tables.target import Task
from recommender.service.fields import Fields, QuestionFields, TableFields, as_field
from recommender.service.problems import Refusal
from recommender.service.settings import ServiceSettings
from recommender.suggesting import suggest_for
from recommender.views.documents import profile_document, suggestions_document


class _UploadLimits(Limits):
    """Tells a table that is too large from one that is wrong."""

    def check(self, what: str, count: int) -> None:
        try:
            super().check(what, count)
        except InputError:
            limit = f"{getattr(self, f'max_{what}'):,} {what}{' once unpacked' * (what == 'bytes')}"
            remedy = f"Whoever runs the service can raise the limit with --max-{what}."
            raise Refusal(
                422 if what == "classes" else 413, f"The table has more than {limit}. {remedy}"
            ) from None


@dataclass(frozen=True)
class Upload(Generic[Fields]):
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


def question_of(upload: Upload[QuestionFields], settings: ServiceSettings) -> Question:
    asked = upload.fields
    return pose(
        upload.read(settings, likely_task=likely_task(asked.model, asked.scoring)),
        model=asked.model,
        scoring=asked.scoring,
        task=asked.task,
        readable=asked.readable,
        groups=asked.group or None,
        order_by=asked.order_by,
        wording=as_field,
    )


def suggestions(
    upload: Upload[QuestionFields], settings: ServiceSettings, db: Path | None, as_html: bool
) -> tuple[str, str]:
    """The reply's body, and the metric, whose default is known only once the table is read."""
    question = question_of(upload, settings)
    if upload.fields.search_seconds:
        question.check_measurable()
    answer = suggest_for(question, db)
    body = answer.to_html() if as_html else json.dumps(suggestions_document(answer.advice))
    return body, question.scoring.name


def profile(upload: Upload[TableFields], settings: ServiceSettings) -> str:
    return json.dumps(profile_document(upload.read(settings, any_target=True), as_field))


def warm_up(db: Path | None) -> None:
    """Load the knowledge and the late imports now, so that the first client does not wait for them."""
    values = np.random.default_rng(0).normal(size=(60, 2))
    lines = ["a,b,target", *(f"{a},{'xy'[int(b > 0)]},{int(a > b)}" for a, b in values)]
    suggestions(
        Upload(QuestionFields.model_validate({}), "", "\n".join(lines).encode()), ServiceSettings(), db, True
    )
