"""`build_pipeline`, and the functions before it that clean the table and add its derived columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags

from ipt_engine.export.cleaning import BOUND, FINITE, appearance, assignment, cleaning_lines
from ipt_engine.export.draft import WIDTH, Draft, comment, filled, indented, refusing
from ipt_engine.export.expressions import Name, quoted
from ipt_engine.export.findings import why
from ipt_engine.export.forms import short_forms
from ipt_engine.export.parts import (
    AddColumn,
    Categories,
    EmptyAsZero,
    Numbered,
    Smeared,
    bounded,
    gaps_as_level,
)
from ipt_engine.export.training_rows import training_class
from ipt_engine.messages.phrases import listed
from ipt_engine.methods.step import Step, Steps
from ipt_engine.models.boosters import most_levels, needs_categories_listed, needs_class_numbers
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.construction import distinct, title
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW
from ipt_engine.pipeline.plan import Branch
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.kinds import NUMBERS

_CELLS = "FunctionTransformer(np.asarray)"
_FILLED = 'FunctionTransformer(pd.Series.fillna, kw_args={"value": ""})'
_MEDIAN = 'SimpleImputer(strategy="median"'
_DROP, _NATIVE, _ROBUST = Step.of("drop"), Step.of("native_categories"), Step.of("robust")
# What a step's variable is called, where that is not its method's name.
_CALLED = {"native_categories": "levels", "codes": "one_hot", "text_ngrams": "tfidf"}
# A list of columns that is shorter than this stays beside its steps.
_SHORT_LIST = 24
_PART_MARGIN = 8


@dataclass(frozen=True)
class _Part:
    """An entry of a ColumnTransformer. `steps` are expressions, and a `lone` column is given as a Series."""

    title: str
    steps: tuple[str, ...]
    columns: tuple[str, ...]
    comments: tuple[str, ...] = ()
    weight: float = 1
    lone: bool = False


class PipelineWriter:
    """`blocks` are the definitions, as lines. `cleaner` names the function that cleans X, if there is one."""

    def __init__(self, draft: Draft, sequence: Sequence, model: Estimator | None) -> None:
        self._draft, self._sequence, self._model, self._plan = draft, sequence, model, sequence.plan()
        # For each step's expression the name that it would get, and for some the variable that it has.
        self._hints = {_CELLS: "cells", _FILLED: "no_gaps", "StandardScaler()": "standard"}
        self._variables: dict[str, str] = {}
        # A derived column that no other reads is made where it is used, if its method has a short form.
        read = {name for each in self._plan.derived for name in each.inputs}
        self._inlined = {
            each.name: each
            for each in self._plan.derived
            if each.step.declaration.shown and each.name not in read
        }
        self._seen = appearance(sequence.schema)
        self._is_wild = bool(self._seen.having("huge", sequence.schema.kinds))
        self.blocks: list[list[str]] = []
        self.cleaner = ""
        self._write()

    def _write(self) -> None:
        plan, sequence = self._plan, self._sequence
        # Users' own code claims its names first, so that ours keep clear of them.
        early = [text for step in plan.table for text in self._built(step)]
        late = [(step, self._built(step)) for step in plan.matrix]
        written, added = self._derived_columns()
        model = self._final_model()
        parts = [*self._parts(plan.branches), *self._constructions()]
        *joining, table = self._joining(parts, self._entries(parts))
        first = self._table_steps(parts, written, early)

        body = [*self._left_out(), *joining]
        rest = [
            (text, "derived", why(self._draft, sequence, [each.step], (each.name,)))
            for text, each in added.items()
        ]
        rest.append((table, "table", []))
        bound = [] if plan.native else [(self._variables[text], "", list[str]()) for text in self._bound()]
        rest += bound
        for step, texts in late:
            rest += [(text, step.method, why(self._draft, sequence, [step], ())) for text in texts]
        rest += bound * bool(late)
        rest += [(text, "categories" if plan.native else "densify", []) for text in self._finish()]
        rest += [(model, "model", why(self._draft, sequence, filter(None, [plan.target]), ()))] * bool(model)
        steps = [*first, *(text for text, *_ in rest)]
        for place, (text, hint, comments) in enumerate(rest, len(first)):
            if hint and (comments or len(f"    return make_pipeline({', '.join(steps)})") > WIDTH):
                steps[place] = self._draft.namespace.fresh(hint)
                body += [*comments, f"{steps[place]} = {text}"]
        body += [*why(self._draft, sequence, plan.table, ()), f"return {self._pipeline(steps)}"]
        shared = [f"{variable} = {text}" for text, variable in self._variables.items()]
        self.blocks.append(
            ["def build_pipeline():  # Exported by ipt-recommender.", *indented([*shared, *body])]
        )

    def _built(self, step: Step, column: str | None = None) -> list[str]:
        with refusing(f"The method {step.method}"):
            texts = list(map(self._draft.express, self._objects(step, column)))
        for text in texts:
            self._hints.setdefault(text, _CALLED.get(called := step.method.removeprefix("add_"), called))
        return texts

    def _objects(self, step: Step, column: str | None) -> list[Estimator]:
        """What a script shows for a step."""
        method, arguments = step.declaration, dict[str, object](step.parameters)
        orders = [each.value for each in self._sequence.origin.decisions if each[:2] == (column, method.name)]
        if method.shown and orders:
            built = method.shown(**arguments, decided=self._draft.table(orders[0], "ORDER"))
        else:
            built = (method.shown if method.shown and not method.decides else method.build)(**arguments)
        return short_forms(built, self._sequence.schema)

    def _parts(self, branches: Iterable[Branch], explained: bool = True) -> Iterator[_Part]:
        from sklearn.feature_extraction.text import CountVectorizer

        for branch in branches:
            steps, weight = _without_weight(branch.steps)
            lone = any(
                isinstance(each, CountVectorizer) for step in steps[:1] for each in self._objects(step, None)
            )
            apart = lone or any(step.declaration.decides for step in steps)
            for _, run in groupby(
                branch.columns, key=lambda name: name if apart or name in self._inlined else None
            ):
                columns = tuple(run)
                made, chain = self._inlined.get(columns[0]), branch.steps
                texts = [text for step in steps for text in self._built(step, columns[0])]
                if made:
                    chain, texts = (made.step, *chain), [self._maker(made), *texts]
                elif lone:
                    texts.insert(0, _FILLED)
                elif not lone and not all(
                    map(_takes_frames, self._objects(steps[0], columns[0])[:1] if steps else ())
                ):
                    texts.insert(0, _CELLS)
                if _NATIVE in steps and not self._plan.native:
                    # Only a booster takes the gaps that it leaves.
                    texts.append("FunctionTransformer(np.nan_to_num)")
                    self._hints[texts[-1]] = "no_gaps"
                comments = why(self._draft, self._sequence, chain, columns, depth=2) if explained else []
                name = title(_without_weight(chain)[0])
                yield _Part(
                    name, tuple(texts), made.inputs if made else columns, tuple(comments), weight, lone
                )

    def _maker(self, column: Derived) -> str:
        *first, last = _CELLS, *self._built(column.step)
        self._hints[last] = "combined"
        for text in (last, _CELLS):
            if len(f"    {column.step.method} = {self._chain([*first, last])}") > WIDTH:
                self._share(text)
        text = self._chain([*first, last])
        self._hints[text] = column.step.method
        return self._share(text)

    def _constructions(self) -> Iterator[_Part]:
        for inputs, sharing in groupby(self._plan.constructions, key=lambda each: each.inputs):
            chains = [each.steps for each in sharing]
            built = [self._chain([text for step in chain for text in self._built(step)]) for chain in chains]
            methods = built[0]
            if len(built) > 1:
                every = ", ".join(f"({text}, slice(0, None))" for text in built)
                methods = f"make_column_transformer({every}, sparse_threshold=1)"
            entries = ", ".join(self._entries(prepared_parts := list(self._parts(inputs, explained=False))))
            prepared = f"ColumnTransformer([{entries}], sparse_threshold={SPARSE_BELOW})"
            bound = [] if chains[0][0].declaration.unscaled else self._bound()
            self._hints |= {prepared: "inputs", methods: chains[0][0].method}
            yield _Part(
                title(tuple(chain[0] for chain in chains)),
                (self._share(prepared), *bound, self._share(methods)),
                tuple(dict.fromkeys(name for part in prepared_parts for name in part.columns)),
                tuple(why(self._draft, self._sequence, [chain[0] for chain in chains], (), depth=2)),
            )

    def _share(self, text: str) -> str:
        if text not in self._variables:
            self._variables[text] = self._draft.namespace.fresh(self._hints[text])
        return text

    def _chain(self, steps: Iterable[str]) -> str:
        named = [self._variables.get(text, text) for text in steps]
        return (
            f"make_pipeline({', '.join(named)})" if len(named) > 1 else named[0] if named else '"passthrough"'
        )

    def _entries(self, parts: list[_Part]) -> list[str]:
        """Each on one line: long lists go to the top of the script, and long steps into variables."""
        titles = distinct(part.title for part in parts)

        def entry(part: _Part, name: str) -> str:
            columns = quoted(part.columns[0]) if part.lone else self._draft.listed(part.columns)
            chain = self._chain(part.steps)
            return f"({quoted(name)}, {self._variables.get(chain, chain)}, {columns})"

        for part, name in zip(parts, titles, strict=True):
            while _PART_MARGIN + len(entry(part, name)) >= WIDTH:
                inline = [text for text in part.steps if text not in self._variables]
                longest = max(inline, key=len, default="")
                names = self._draft.listed(part.columns)
                if len(part.columns) > 2 and names[0] == "[" and len(names) > max(_SHORT_LIST, len(longest)):
                    self._draft.constant(part.columns, name)
                elif longest:
                    self._share(longest)
                elif len(part.steps) > 1 and (chain := self._chain(part.steps)) not in self._variables:
                    self._hints[chain] = f"{name}_steps"
                    self._share(chain)
                elif names[0] == "[" and not part.lone:
                    self._draft.constant(part.columns, name)
                else:
                    break
        return [entry(part, name) for part, name in zip(parts, titles, strict=True)]

    def _joining(self, parts: list[_Part], entries: list[str]) -> list[str]:
        """Statements, and then the expression of the ColumnTransformer."""
        plan, kinds, name = self._plan, self._sequence.kinds, self._draft.namespace.fresh
        options = ""
        if plan.native or not (plan.matrix or self._takes_sparse()):
            options = ", sparse_threshold=0"
        elif plan.constructions or any(
            "codes" in part.title or kinds[part.columns[0]] not in NUMBERS for part in parts
        ):
            options = f", sparse_threshold={SPARSE_BELOW}"
        lines = [f"{(variable := name('parts'))} = ["]
        for part, entry in zip(parts, entries, strict=True):
            lines += [*indented(part.comments), f"    {entry},"]
        lines = [*lines, "]"] if len(lines) > 2 else [f"{variable} = [{entries[0]}]"]
        titles = distinct(part.title for part in parts)
        if weights := [
            f"{quoted(key)}: {part.weight!r}"
            for key, part in zip(titles, parts, strict=True)
            if part.weight != 1
        ]:
            lines.append(filled(f"    {(called := name('weights'))} = {{", weights, "}").lstrip())
            options += f", transformer_weights={called}"
        return [*lines, f"ColumnTransformer({variable}{options})"]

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
            elif each.name not in self._inlined:
                with refusing(f"The method {each.step.method}"):
                    added[self._draft.express(AddColumn(each.name, each.step.build(), list(each.inputs)))] = (
                        each
                    )
        return written, added

    def _table_steps(self, parts: list[_Part], written: list[Derived], early: list[str]) -> list[str]:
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
            if self._is_wild and each.kind in NUMBERS:
                expression = f"({expression}){FINITE}{BOUND}"
            deriving += why(self._draft, self._sequence, [each.step], (each.name,))
            deriving += assignment(f"X[{quoted(each.name)}]", expression)
        if early:
            # These steps read every column, and know numbers by their type.
            numbers = [name for name, kind in schema.features if kind in NUMBERS]
            floats = f".astype(dict.fromkeys({draft.in_any_order(numbers, 'NUMBERS', 30)}, float))"
            lines.append(f"X = X[{draft.constant(list(schema.kinds), 'COLUMNS')}]{floats * bool(numbers)}")
        elif deriving:
            lines, deriving = [*(lines or ["X = X.copy()"]), *deriving], []
        first = self._function("clean", lines)
        self.cleaner = self.blocks[0][0][4:].partition("(")[0] if lines else ""
        return [*first, *early, *self._function("derive", ["X = X.copy()", *deriving] if deriving else [])]

    def _function(self, called: str, lines: list[str]) -> list[str]:
        if not lines:
            return []
        name = self._draft.namespace.fresh(called)
        self.blocks.append([f"def {name}(X):", *indented([*lines, "return X"])])
        return [f"FunctionTransformer({name})"]

    def _bound(self) -> list[str]:
        """Needed where training rows may pass the bound, or where a step mixes a wild value with others."""
        plan = self._plan
        mixed = plan.constructions or any(
            step.method != "scale" and not step.declaration.changes_rows for step in plan.matrix
        )
        needed = self._is_wild or mixed or any(_ROBUST in branch.steps for branch in plan.branches)
        if not needed:
            return []
        self._hints[text := self._draft.express(FunctionTransformer(bounded))] = "bound"
        return [self._share(text)]

    def _takes_sparse(self) -> bool:
        return self._model is None or bool(get_tags(self._model).input_tags.sparse)

    def _finish(self) -> list[str]:
        """What puts the features in the form that the model takes."""
        count, model, express = self._plan.categories, self._model, self._draft.express
        if not self._plan.native:
            return (
                [express(FunctionTransformer(dense))]
                if self._plan.matrix and not self._takes_sparse()
                else []
            )
        if count and needs_categories_listed(model):
            return [express(Categories(count=count)), express(FunctionTransformer(gaps_as_level))]
        most = most_levels(model)
        return (
            [express(Categories(count=count, most=most) if most else Categories(count=count))]
            if count and most != 0
            else []
        )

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
            self._hints[scale := self._chain(self._built(self._plan.target))] = "scale"
            variable = Name(self._variables[self._share(scale)])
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
        self.blocks += [definition] * bool(definition)
        return f"TrainingRows({whole}.steps)" if definition else whole


def _takes_frames(first: Estimator) -> bool:
    """Any other first step of a column is promised an array."""
    return type(first).__module__.startswith("sklearn.") and not isinstance(first, FunctionTransformer)


def _without_weight(steps: Steps) -> tuple[Steps, float]:
    if steps and steps[-1].method == "weight":
        return steps[:-1], float(dict(steps[-1].parameters)["factor"])
    return steps, 1
