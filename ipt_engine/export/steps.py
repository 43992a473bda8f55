"""`build_pipeline`, and the functions before it that clean the table and add its derived columns."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags

from ipt_engine.export.cleaning import BOUND, FINITE, appearance, assignment, cleaning_lines
from ipt_engine.export.column_transformer import ColumnWriter, Part
from ipt_engine.export.comments import why
from ipt_engine.export.draft import ScriptDraft, refusing
from ipt_engine.export.embedded import (
    AddColumn,
    Categories,
    EmptyAsZero,
    Numbered,
    Smeared,
    gaps_as_level,
)
from ipt_engine.export.expressions import Name, quoted
from ipt_engine.export.layout import WIDTH, comment, indented
from ipt_engine.export.training_rows import training_class
from ipt_engine.export.variables import Variables
from ipt_engine.messages.phrases import listed
from ipt_engine.methods.step import Step
from ipt_engine.models.boosters import most_levels, needs_categories_listed, needs_class_numbers
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.kinds import NUMBERS

_MEDIAN = 'SimpleImputer(strategy="median"'


_DROP = Step.of("drop")


class _Written(NamedTuple):
    """A step of the pipeline. It gets a variable named like its `hint` if it is long or has comments."""

    text: str
    hint: str
    comments: list[str]


class PipelineWriter:
    """`blocks` are the definitions, as lines. `cleaner` names the function that cleans X, if there is one."""

    def __init__(self, draft: ScriptDraft, sequence: Sequence, model: Estimator | None) -> None:
        self._draft, self._sequence, self._model, self._plan = draft, sequence, model, sequence.plan()
        self._variables = Variables(draft, sequence, self._plan)
        self._columns = ColumnWriter(draft, sequence, self._plan, self._variables)
        self._seen = appearance(sequence.schema)
        self._takes_sparse = model is None or bool(get_tags(model).input_tags.sparse)
        self.blocks: list[list[str]] = []
        self.cleaner = ""
        self._write()

    def _write(self) -> None:
        plan = self._plan
        # Users' own code claims its names first, so that ours keep clear of them.
        early = [text for step in plan.table for text in self._variables.built(step)]
        late = [(step, self._variables.built(step)) for step in plan.matrix]
        written, added = self._derived_columns()
        model = self._final_model()
        parts = self._columns.parts()
        *joining, table = self._columns.joining(parts, self._takes_sparse)
        first = self._table_steps(parts, written, early)
        body = [*self._left_out(), *joining]
        rest = list(self._later_steps(added, table, late, model))
        steps = [*first, *(each.text for each in rest)]
        for place, (text, hint, comments) in enumerate(rest, len(first)):
            if hint and (comments or len(f"    return make_pipeline({', '.join(steps)})") > WIDTH):
                steps[place] = self._draft.namespace.fresh(hint)
                body += [*comments, f"{steps[place]} = {text}"]
        body += [*self._why(plan.table), f"return {self._pipeline(steps)}"]
        head = "def build_pipeline():  # Exported by ipt-recommender."
        self.blocks.append([head, *indented([*self._variables.assignments(), *body])])

    def _why(self, steps: Iterable[Step], *columns: str) -> list[str]:
        return why(self._draft, self._sequence, steps, columns)

    def _later_steps(
        self, added: dict[str, Derived], table: str, late: list[tuple[Step, list[str]]], model: str
    ) -> Iterator[_Written]:
        """From the derived columns that are learned to the model."""
        plan = self._plan
        for text, each in added.items():
            yield _Written(text, "derived", self._why([each.step], each.name))
        yield _Written(table, "table", [])
        bounds = [] if plan.native else self._variables.bound()
        bounding = [_Written(self._variables.written(text), "", []) for text in bounds]
        yield from bounding
        for step, texts in late:
            yield from (_Written(text, step.method, self._why([step])) for text in texts)
        if late:
            yield from bounding
        for finisher in self._finishers():
            yield _Written(self._draft.express(finisher), "categories" if plan.native else "densify", [])
        if model:
            yield _Written(model, "model", self._why([plan.target] if plan.target else []))

    def _finishers(self) -> list[Estimator]:
        """What puts the features in the form that the model takes."""
        if not self._plan.native:
            return [FunctionTransformer(dense)] if self._plan.matrix and not self._takes_sparse else []
        if not (count := self._plan.categories):
            return []
        if needs_categories_listed(self._model):
            return [Categories(count=count), FunctionTransformer(gaps_as_level)]
        if (most := most_levels(self._model)) is None:
            return [Categories(count=count)]
        return [Categories(count=count, most=most)] if most else []

    def _left_out(self) -> list[str]:
        sequence, used = self._sequence, {name for branch in self._plan.branches for name in branch.columns}
        dropped = tuple(name for name, step in sequence if step == _DROP and name)
        lines = comment(f"Left out: {listed(dropped)}.") if dropped else []
        if any(each.method == "drop" for each in sequence.origin.findings):
            lines = why(self._draft, sequence, [_DROP], dropped, heading="Left out, ") if dropped else []
        if clocks := [name for name in sequence.schema.clocks if name not in used and name not in dropped]:
            lines += comment(f"Later rows will not repeat {listed(clocks)}, so that is left out.")
        return lines

    def _derived_columns(self) -> tuple[list[Derived], dict[str, Derived]]:
        """Those that are plain expressions, and the others by the step that adds each."""
        written = []
        added: dict[str, Derived] = {}
        for each in self._plan.derived:
            learned = {earlier.name for earlier in added.values()}
            if each.step.declaration.expression and not learned.intersection(each.inputs):
                written.append(each)
            elif each.name not in self._columns.inlined:
                with refusing(f"The method {each.step.method}"):
                    text = self._draft.express(AddColumn(each.name, each.step.build(), list(each.inputs)))
                added[text] = each
        return written, added

    def _table_steps(self, parts: list[Part], written: list[Derived], early: list[str]) -> list[str]:
        """Defines the functions of the whole table, and returns the steps that come before it is split."""
        schema, draft = self._sequence.schema, self._draft
        inputs = {name for each in self._plan.derived for name in each.inputs}
        whole = inputs.union(
            *(part.columns for part in parts if not part.lone), schema.kinds if early else ()
        )
        as_levels = {part.columns[0] for part in parts if part.lone} - whole
        unfilled = inputs.union(
            *(part.columns for part in parts if not "".join(part.steps).startswith(_MEDIAN))
        )
        lines = cleaning_lines(
            draft, schema, {*whole, *as_levels, schema.order_by or ""}, as_levels, unfilled
        )
        deriving = []
        for each in written:
            cells = (f"X[{quoted(name)}]" for name in each.inputs)
            expression = each.step.declaration.expression.format(*cells, **dict(each.step.parameters))
            if self._variables.is_wild and each.kind in NUMBERS:
                expression = f"({expression}){FINITE}{BOUND}"
            deriving += self._why([each.step], each.name)
            deriving += assignment(f"X[{quoted(each.name)}]", expression)
        if early:
            # These steps read every column, and know numbers by their type.
            numbers = [name for name, kind in schema.features if kind in NUMBERS]
            floats = f".astype(dict.fromkeys({draft.in_any_order(numbers, 'NUMBERS', 30)}, float))"
            lines.append(f"X = X[{draft.constant(list(schema.kinds), 'COLUMNS')}]{floats if numbers else ''}")
        elif deriving:
            lines, deriving = [*(lines or ["X = X.copy()"]), *deriving], []
        steps = list(early)
        if lines:
            self.cleaner = self._function("clean", lines)
            steps.insert(0, f"FunctionTransformer({self.cleaner})")
        if deriving:
            deriver = self._function("derive", ["X = X.copy()", *deriving])
            steps.append(f"FunctionTransformer({deriver})")
        return steps

    def _function(self, called: str, lines: list[str]) -> str:
        """Defines a function of X, and returns its name."""
        name = self._draft.namespace.fresh(called)
        self.blocks.append([f"def {name}(X):", *indented([*lines, "return X"])])
        return name

    def _final_model(self) -> str:
        if (model := self._model) is None:
            return ""
        name = type(model).__name__
        if self._plan.native and self._plan.categories and needs_categories_listed(model):
            model = clone(model).set_params(cat_features=tuple(range(self._plan.categories)))
        if is_classifier(model) and needs_class_numbers(model):
            model = Numbered(model)
        scarce = self._seen.having("scarce", self._sequence.schema.kinds)
        if scarce and self._plan.native and hasattr(model, "max_bins"):
            model = make_pipeline(EmptyAsZero(), model)
        if self._plan.target:
            # A straight line has no bias to undo.
            straight = isinstance(self._plan.target.build(), StandardScaler)
            variables = self._variables
            scale = variables.hint(variables.chain(variables.built(self._plan.target)), "scale")
            variable = Name(variables.written(variables.share(scale)))
            model = (TransformedTargetRegressor if straight else Smeared)(model, transformer=variable)
        with refusing(f"The model {name}"):
            return self._draft.express(model)

    def _pipeline(self, steps: list[str]) -> str:
        resamples = any(step.declaration.changes_rows for step in self._plan.table + self._plan.matrix)
        whole = f"{'make_resampling_pipeline' if resamples else 'make_pipeline'}({', '.join(steps)})"
        if self._model is not None and is_classifier(self._model) and self._seen.labels == "number":
            # scikit-learn would take classes such as 1.5 for a quantity.
            whole, resamples = f"make_pipeline({self._draft.express(Numbered)}({whole}))", False
        definition = training_class(self._draft, self._sequence, self.cleaner, resamples, self._model is None)
        if not definition:
            return whole
        self.blocks.append(definition)
        return f"TrainingRows({whole}.steps)"
