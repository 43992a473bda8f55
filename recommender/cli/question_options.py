"""The options that pose the question, which `suggest` and `search` share."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ipt_engine.messages.errors import InputError
from recommender.cli.flags import as_flag
from recommender.cli.options import bundle, db_option, split_commas

if TYPE_CHECKING:
    from ipt_engine.methods import Value
    from ipt_engine.methods.step import Step
    from ipt_engine.question import Question
    from ipt_engine.tables import Schema, Table

_STEP = re.compile(r"([\w-]+)\s*(?:\(([^()]*)\))?")
# A column's name may itself hold "=", so it ends at the first one that only steps follow.
_PIN = re.compile(r"(.+?)=\s*((?:[\w-]++\s*+(?:\([^()]*\))?[\s,]*+)*+)", re.DOTALL)


@dataclass(frozen=True)
class GivenQuestion:
    model: str | None
    scoring: str
    readable: bool
    db: Path | None
    exclude: tuple[str, ...]
    methods: tuple[str, ...]
    pins: tuple[str, ...]

    def pose(self, table: Table, order_by: str | None = None) -> Question:
        from ipt_engine.question import pose

        return pose(
            table,
            model="logistic" if self.model is None else self.model,
            scoring=self.scoring,
            readable=self.readable,
            exclude=self.exclude,
            methods=self.methods or None,
            pin=dict(_pin(given, table.schema) for given in self.pins),
            order_by=order_by,
            wording=as_flag,
        )


def _pin(given: str, schema: Schema) -> tuple[str, list[Step]]:
    from ipt_engine.methods.step import Step
    from ipt_engine.reading.names import find_column

    parts = _PIN.fullmatch(given)
    if not parts:
        raise InputError(f"--pin takes COL=STEPS, such as 'age=log,splines(pieces=4)', not {given!r}.")
    column = find_column(parts[1], list(schema.names))
    if column not in schema.kinds:
        raise InputError(f"{column!r} is left out, so it cannot be pinned. --keep COL restores a column.")
    steps = []
    for method, arguments in _STEP.findall(parts[2]):
        pairs = (each.partition("=") for each in arguments.split(",") if each.strip())
        steps.append(Step.of(method, **{name.strip(): _value(text.strip()) for name, _, text in pairs}))
    return column, steps


def _value(text: str) -> Value:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text.strip("'\""))


question_options = bundle(
    "question",
    GivenQuestion,
    click.option(
        "--model",
        metavar="NAME",
        help="logistic, tree, knn, svm, forest, boosting, pruned-tree, adaboost or robustboost.  "
        "[default: logistic]",
    ),
    click.option(
        "--scoring",
        metavar="NAME",
        default="accuracy",
        show_default=True,
        help="Also balanced_accuracy, roc_auc, neg_log_loss, or any scorer's name in scikit-learn.",
    ),
    click.option("--readable/--no-readable", is_flag=True, help="Leave out kernel features and tree leaves."),
    db_option,
    click.option(
        "--exclude", metavar="METHOD", multiple=True, callback=split_commas, help="Never use it. Repeatable."
    ),
    click.option(
        "--method",
        "methods",
        metavar="METHOD",
        multiple=True,
        callback=split_commas,
        help="Use only these; 'drop' gives feature selection. Repeatable.",
    ),
    click.option(
        "--pin",
        "pins",
        metavar="COL=STEPS",
        multiple=True,
        help="Fix a column's steps: 'age=log,splines(pieces=4)', or 'age=' for the default. Repeatable.",
    ),
)
