"""What the user asks: one value from the library, the command line and the service to the engine."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Wording, as_argument, worded
from ipt_engine.models.catalogue import Model, resolve_model
from ipt_engine.models.scoring import Scoring, scoring_for
from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.sequences.constraints import Constraints, Pins
from ipt_engine.tables import ReadOptions, Schema, Table, make_table
from ipt_engine.tables.row_roles import aligned_groups, aligned_splits, order_of_rows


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
    def split_as_asked(self) -> bool:
        return any(each is not None for each in (self.groups, self.order, self.cv))

    def check_measurable(self) -> None:
        if self.scoring.name == "neg_log_loss" and not hasattr(self.model.build(), "predict_proba"):
            raise InputError(f"Log loss needs probabilities, and {self.model.name} gives none. Try roc_auc.")


def pose(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "logistic",
    scoring: Any = "accuracy",
    *,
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
    if isinstance(X, Table):
        table, given_rows = X, None
    elif y is None:
        raise InputError("y is missing. Give one label for each row of X.")
    else:
        table = make_table(
            X, y, ReadOptions(group=groups if isinstance(groups, str) else None, earlier=earlier)
        )
        given_rows = len(table) + table.unlabelled
    resolved, (scorer, remarks) = resolve_model(model), scoring_for(scoring, table.target)
    borrowed = f"{resolved.name} borrows the knowledge of the nearest family, {resolved.family.name}."
    return Question(
        table,
        resolved,
        scorer,
        constraints,
        aligned_groups(table.schema.group if groups is None else groups, table, given_rows),
        order_of_rows(table, order_by) if order_by else None,
        aligned_splits(cv, table, given_rows),
        tuple(worded(each, wording) for each in (*table.notices, *[borrowed] * resolved.borrows, *remarks)),
    )
