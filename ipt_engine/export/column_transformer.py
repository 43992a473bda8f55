"""The ColumnTransformer of a script: an entry, on one line, for each set of columns that share steps."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from sklearn.preprocessing import FunctionTransformer
lazy from sklearn.feature_extraction.text import CountVectorizer

from ipt_engine.export.comments import why
from ipt_engine.export.draft import ScriptDraft
from ipt_engine.export.expressions import quoted
from ipt_engine.export.layout import WIDTH, filled, indented
from ipt_engine.export.variables import CELLS, FILLED, Variables
from ipt_engine.methods.step import Step, Steps
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.pipeline.construction import distinct, title
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW
from ipt_engine.pipeline.plan import Branch, Plan
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.kinds import NUMBERS

_NATIVE = Step.of("native_categories")
# A list of columns that is shorter than this stays beside its steps.
_SHORT_LIST = 24
# The indent of an entry.
_PART_MARGIN = 8


@dataclass(frozen=True)
class Part:
    """An entry of a ColumnTransformer. `steps` are expressions, and a `lone` column is given as a Series."""

    title: str
    steps: tuple[str, ...]
    columns: tuple[str, ...]
    comments: tuple[str, ...] = ()
    weight: float = 1
    lone: bool = False


class ColumnWriter:
    def __init__(self, draft: ScriptDraft, sequence: Sequence, plan: Plan, variables: Variables) -> None:
        self._draft, self._sequence, self._plan, self._variables = draft, sequence, plan, variables
        # A derived column that no other reads is made where it is used, if its method has a short form.
        read = {name for each in plan.derived for name in each.inputs}
        self.inlined = {
            each.name: each for each in plan.derived if each.step.declaration.shown and each.name not in read
        }

    def parts(self) -> list[Part]:
        return [*self._branches(self._plan.branches), *self._constructions()]

    def joining(self, parts: list[Part], takes_sparse: bool) -> list[str]:
        """Statements, and then the expression of the ColumnTransformer."""
        plan, kinds, name = self._plan, self._sequence.kinds, self._draft.namespace.fresh
        entries, options = self._entries(parts), ""
        if plan.native or not (plan.matrix or takes_sparse):
            options = ", sparse_threshold=0"
        elif plan.constructions or any(
            "codes" in part.title or kinds[part.columns[0]] not in NUMBERS for part in parts
        ):
            options = f", sparse_threshold={SPARSE_BELOW}"
        variable = name("parts")
        lines = [f"{variable} = ["]
        for part, entry in zip(parts, entries, strict=True):
            lines += [*indented(part.comments), f"    {entry},"]
        lines = [*lines, "]"] if len(lines) > 2 else [f"{variable} = [{entries[0]}]"]
        titled = zip(distinct(part.title for part in parts), parts, strict=True)
        weights = [f"{quoted(key)}: {part.weight!r}" for key, part in titled if part.weight != 1]
        if weights:
            called = name("weights")
            lines.append(filled(f"    {called} = {{", weights, "}").lstrip())
            options += f", transformer_weights={called}"
        return [*lines, f"ColumnTransformer({variable}{options})"]

    def _branches(self, branches: Iterable[Branch], explained: bool = True) -> Iterator[Part]:

        for branch in branches:
            steps = _without_weight(branch.steps)[0]
            first = self._variables.objects(steps[0], None) if steps else []
            lone = any(isinstance(each, CountVectorizer) for each in first)
            # These need an entry for each column, as does a derived column that is made in its entry.
            apart = lone or any(step.declaration.decides for step in steps)
            for columns in _runs(branch.columns, branch.columns if apart else self.inlined):
                yield self._part(branch, columns, lone, explained)

    def _part(self, branch: Branch, columns: tuple[str, ...], lone: bool, explained: bool) -> Part:
        steps, weight = _without_weight(branch.steps)
        made, chain = self.inlined.get(columns[0]), branch.steps
        texts = [text for step in steps for text in self._variables.built(step, columns[0])]
        if made:
            chain = (made.step, *chain)
            texts.insert(0, self._maker(made))
        elif lone:
            texts.insert(0, FILLED)
        elif steps and not all(map(_takes_frames, self._variables.objects(steps[0], columns[0])[:1])):
            texts.insert(0, CELLS)
        if _NATIVE in steps and not self._plan.native:
            # Only a booster takes the gaps that it leaves.
            texts.append(self._variables.hint("FunctionTransformer(np.nan_to_num)", "no_gaps"))
        comments = why(self._draft, self._sequence, chain, columns, depth=2) if explained else []
        name = title(_without_weight(chain)[0])
        return Part(name, tuple(texts), made.inputs if made else columns, tuple(comments), weight, lone)

    def _maker(self, column: Derived) -> str:
        """The steps that make a derived column, as one variable."""
        variables, name = self._variables, column.step.method
        texts = [CELLS, *variables.built(column.step)]
        for text in (variables.hint(texts[-1], "combined"), CELLS):
            if len(f"    {name} = {variables.chain(texts)}") > WIDTH:
                variables.share(text)
        return variables.share(variables.hint(variables.chain(texts), name))

    def _constructions(self) -> Iterator[Part]:
        for inputs, sharing in groupby(self._plan.constructions, key=lambda each: each.inputs):
            chains = [each.steps for each in sharing]
            built = [
                self._variables.chain([text for step in chain for text in self._variables.built(step)])
                for chain in chains
            ]
            methods = built[0]
            if len(built) > 1:
                every = ", ".join(f"({text}, slice(0, None))" for text in built)
                methods = f"make_column_transformer({every}, sparse_threshold=1)"
            prepared_parts = list(self._branches(inputs, explained=False))
            entries = ", ".join(self._entries(prepared_parts))
            prepared = f"ColumnTransformer([{entries}], sparse_threshold={SPARSE_BELOW})"
            bound = [] if chains[0][0].declaration.unscaled else self._variables.bound()
            self._variables.hint(prepared, "inputs")
            self._variables.hint(methods, chains[0][0].method)
            yield Part(
                title(tuple(chain[0] for chain in chains)),
                (self._variables.share(prepared), *bound, self._variables.share(methods)),
                tuple(dict.fromkeys(name for part in prepared_parts for name in part.columns)),
                tuple(why(self._draft, self._sequence, [chain[0] for chain in chains], (), depth=2)),
            )

    def _entries(self, parts: list[Part]) -> list[str]:
        """Each on one line: long lists go to the top of the script, and long steps into variables."""
        titles = distinct(part.title for part in parts)

        def entry(part: Part, name: str) -> str:
            columns = quoted(part.columns[0]) if part.lone else self._draft.listed(part.columns)
            chain = self._variables.chain(part.steps)
            return f"({quoted(name)}, {self._variables.written(chain)}, {columns})"

        for part, name in zip(parts, titles, strict=True):
            while _PART_MARGIN + len(entry(part, name)) >= WIDTH:
                inline = [text for text in part.steps if text not in self._variables]
                longest = max(inline, key=len, default="")
                names = self._draft.listed(part.columns)
                if len(part.columns) > 2 and names[0] == "[" and len(names) > max(_SHORT_LIST, len(longest)):
                    self._draft.constant(part.columns, name)
                elif longest:
                    self._variables.share(longest)
                elif (
                    len(part.steps) > 1
                    and (chain := self._variables.chain(part.steps)) not in self._variables
                ):
                    self._variables.share(self._variables.hint(chain, f"{name}_steps"))
                elif names[0] == "[" and not part.lone:
                    self._draft.constant(part.columns, name)
                else:
                    break
        return [entry(part, name) for part, name in zip(parts, titles, strict=True)]


def _runs(columns: tuple[str, ...], apart: Collection[str]) -> list[tuple[str, ...]]:
    """The columns in their order, cut so that each of those that are `apart` is by itself."""
    alone = set(apart)
    return [tuple(run) for _, run in groupby(columns, lambda name: name if name in alone else None)]


def _takes_frames(first: Estimator) -> bool:
    """Only scikit-learn's own transformers get a DataFrame. Methods are promised an array."""
    return type(first).__module__.startswith("sklearn.") and not isinstance(first, FunctionTransformer)


def _without_weight(steps: Steps) -> tuple[Steps, float]:
    if steps and steps[-1].method == "weight":
        return steps[:-1], float(dict(steps[-1].parameters)["factor"])
    return steps, 1
