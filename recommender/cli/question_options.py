"""The options that pose the question, which `suggest` and `search` share."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
from click.core import ParameterSource

from ipt_engine.messages.errors import InputError
from recommender.cli.flags import as_flag
from recommender.cli.options import bundle, db_option, split_commas
lazy from ipt_engine.methods import Value
lazy from ipt_engine.methods.step import Step
lazy from ipt_engine.question import Question, likely_task, pose
lazy from ipt_engine.reading.names import find_column
lazy from ipt_engine.reading.options import Limits
lazy from ipt_engine.tables import Schema
lazy from recommender.cli.file_options import GivenFile

_STEP = re.compile(r"([\w-]+)\s*(?:\(([^()]*)\))?")
# A column's name may itself hold "=", so it ends at the first one that only steps follow.
_PIN = re.compile(r"(.+?)=\s*((?:[\w-]++\s*+(?:\([^()]*\))?[\s,]*+)*+)", re.DOTALL)


@dataclass(frozen=True)
class GivenQuestion:
    model: str | None
    scoring: str | None
    order_by: str | None
    readable: bool
    db: Path | None
    exclude: tuple[str, ...]
    methods: tuple[str, ...]
    pins: tuple[str, ...]

    def pose(self, source: GivenFile, limits: Limits, like: Schema | None = None) -> Question:
        """The file is read only now, because the model and the metric say what its target is."""

        model, order_by = "linear" if self.model is None else self.model, self.order_by
        if source.group and order_by:
            context = click.get_current_context()
            if context.get_parameter_source("order_by") is not ParameterSource.DEFAULT_MAP:
                raise InputError("--group and --order-by each decide how rows are split. Give one of them.")
            order_by = context.params["order_by"] = None
        likely = likely_task(model, self.scoring)
        table = source.read(limits, like=like, likely_task=likely)
        return pose(
            table,
            model=model,
            scoring=self.scoring,
            task=source.task or (table.target.task if like and not likely else None),
            readable=self.readable,
            exclude=self.exclude,
            methods=self.methods or None,
            pin=dict(_pin(given, table.schema) for given in self.pins),
            order_by=order_by,
            wording=as_flag,
        )


def _pin(given: str, schema: Schema) -> tuple[str, list[Step]]:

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
        help="linear, boosting, forest, tree, knn or svm. For one task only: ridge, logistic, pruned-tree, "
        "adaboost, robustboost.  [default: linear]",
    ),
    click.option(
        "--scoring",
        metavar="NAME",
        help="Any scorer's name in scikit-learn, such as roc_auc or neg_mean_absolute_error.  "
        "[default: accuracy, or r2 for a quantity]",
    ),
    click.option("--order-by", metavar="COL", help="Train on earlier rows and test on later ones."),
    click.option(
        "--readable/--no-readable",
        default=True,
        help="--no-readable adds stacked steps, such as tree leaves.  [default: readable]",
    ),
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
