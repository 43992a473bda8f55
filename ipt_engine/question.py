"""What the user asks: one value from the library, the command line and the service to the engine."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option, Wording, as_argument, worded
from ipt_engine.messages.phrases import counted, listed
from ipt_engine.methods import Method, Stage
from ipt_engine.models.boosters import most_levels, needs_categories_listed
from ipt_engine.models.catalogue import Model, resolve_model
from ipt_engine.models.scoring import Scoring, resolve_scoring, scoring_for
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.sequences.constraints import Constraints, Pins
from ipt_engine.sequences.origin import Decided, Origin
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, Schema, Table, make_table
from ipt_engine.tables.assembly import for_task
from ipt_engine.tables.kinds import NUMBERS
from ipt_engine.tables.row_roles import aligned_groups, aligned_splits, in_time
from ipt_engine.tables.split_hints import split_hints
from ipt_engine.tables.target import Task


@dataclass(frozen=True, eq=False)
class Question:
    """`groups` and `order` have a value for each row, and `cv` is whatever scikit-learn takes.

    `notices` belong at the top of any answer.
    """

    table: Table = field(repr=False)
    model: Model
    scoring: Scoring
    constraints: Constraints
    groups: Any = field(repr=False)
    order: Integers | None = field(repr=False)
    cv: Any = field(repr=False)
    notices: tuple[str, ...]

    @property
    def task(self) -> Task:
        return self.table.target.task

    def admits(self, method: Method) -> bool:
        """Whether the method is allowed, serves the task, and can matter to the model."""
        if method.stage is Stage.TARGET and not self.model.learns_the_mean:
            return False
        # Stacked methods hold out rows at random, so in a table in time they would learn from later ones.
        stacked = method.cross_fitted and "ordered" not in method.circumstances
        if stacked and self.order is not None:
            return False
        return (
            self.task in method.tasks
            and self.constraints.allows(method)
            and self.model.family.responds_to(method)
        )

    @property
    def split_as_asked(self) -> bool:
        return any(each is not None for each in (self.groups, self.order, self.cv))

    def answered_by(self, sequence: Sequence, reasons: tuple[Reason, ...]) -> Sequence:
        """The sequence, remembering for its script the metric, the findings and what its methods decide."""
        own_splits = self.cv is not None or (self.groups is not None and not self.table.schema.group)
        return replace(
            sequence, origin=Origin.of(self.scoring.name, own_splits, reasons, self._decisions(sequence))
        )

    def _decisions(self, sequence: Sequence) -> Iterator[Decided]:
        schema = self.table.schema
        for name, step in sequence:
            if (decides := step.declaration.decides) and name and name in schema.kinds:
                typing = replace(schema, features=((name, schema.kinds[name]),)).transformer()
                if value := decides(typing.transform(self.table.raw)[name].dropna().unique()):
                    yield Decided(name, step.method, value)

    def check_measurable(self) -> None:
        if self.scoring.name == "neg_log_loss" and not hasattr(self.model.build(), "predict_proba"):
            raise InputError(f"Log loss needs probabilities, and {self.model.name} gives none. Try roc_auc.")


def likely_task(model: Estimator | str, scoring: Any) -> Task | None:
    """The task that the model or the metric needs, if either says."""
    return resolve_model(model).task or (None if scoring is None else resolve_scoring(scoring).task)


def pose(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "linear",
    scoring: Any = None,
    *,
    task: str | None = None,
    readable: bool = False,
    exclude: Collection[str] = (),
    methods: Collection[str] | None = None,
    pin: Pins | None = None,
    groups: Any = None,
    order_by: str | None = None,
    cv: Any = None,
    earlier: Schema | None = None,
    wording: Wording = as_argument,
) -> Question:
    """The options are those of `search`. Columns are taken as in the `earlier` table, if there is one."""
    constraints = Constraints.of(readable, exclude, methods, pin)
    if not isinstance(order_by, str | Integral | None):
        raise InputError(Message("{} must be the name of a column.", Option("order_by")))
    # An array's columns are named by their numbers.
    order_by = None if order_by is None else str(order_by)
    groups = str(groups) if isinstance(groups, Integral) else groups
    group = groups if isinstance(groups, str) else None
    options = ReadOptions(group=group, earlier=earlier, task=task, likely_task=likely_task(model, scoring))
    if isinstance(X, Table):
        table, given_rows = for_task(X, Task(task or options.likely_task or X.target.task), bool(task)), None
    elif y is None:
        raise InputError("y is missing. Give one label for each row of X.")
    else:
        table = make_table(X, y, options)
        given_rows = len(table) + table.unlabelled
    if order_by and (groups is not None or cv is not None):
        other = Option("groups") if cv is None else "cv"
        raise InputError(
            Message("{} and {} each decide how rows are split. Give one of them.", Option("order_by"), other)
        )
    if order_by is None and groups is None and cv is None and earlier:
        order_by = earlier.order_by
    table, order = in_time(table, order_by) if order_by else (table, None)
    if groups is None and order is None:
        groups = table.schema.group
    resolved = resolve_model(model).for_task(table.target.task)
    scorer, remarks = scoring_for(scoring, table.target)
    if resolved.native:
        table = replace(table, schema=replace(table.schema, default="native"))
    aligned = aligned_groups(groups, table, given_rows), order, aligned_splits(cv, table, given_rows)
    question = Question(table, resolved, scorer, constraints, *aligned, ())
    notices = (*table.notices, *_notices(question, guessed=not (task or options.likely_task)), *remarks)
    return replace(question, notices=tuple(worded(each, wording) for each in notices))


def _takes_categories(booster: Estimator) -> bool:
    return most_levels(booster) != 0 or needs_categories_listed(booster)


def _could_name_classes(y: Any) -> bool:
    """Whole numbers, unless they are like prices: far apart, and many of them in one row only."""
    values, counts = np.unique(y, return_counts=True)
    scattered = values[-1] / 10 - values[0] / 10 > len(values) and np.mean(counts == 1) > 1 / 3
    return not (scattered or (values % 1).any())


def _notices(question: Question, guessed: bool) -> Iterator[str]:
    model, schema, target = question.model, question.table.schema, question.table.target
    if guessed and target.is_quantity and _could_name_classes(target.y):
        said = "The target {!r} is taken for a quantity. If its numbers name classes, use {}."
        yield Message(said, schema.target, Option("task", "classification"))
    if model.borrows:
        yield f"{model.name} is taken for the nearest family, {model.family.name}."
    levelled = any(kind not in NUMBERS for kind in schema.kinds.values())
    if model.native and levelled and not _takes_categories(model.build()):
        yield f"{model.name} is not set to take pandas categories, so it gets each level as a number."
    if question.order is not None and (undated := int((question.order < 0).sum())):
        yield f"No step is judged on the {counted(undated, 'row')} without a value of {schema.order_by!r}."
    if not question.split_as_asked:
        yield from split_hints(question.table)
    if clocks := schema.clocks:
        yield f"Later rows will not repeat {listed(clocks)}, so only a cycle or a trend that holds is used."
