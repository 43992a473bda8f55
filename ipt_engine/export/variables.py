"""Steps as a script writes them, and the variables that hold those which are long or used twice."""

from collections.abc import Iterable

from sklearn.preprocessing import FunctionTransformer

from ipt_engine.export.cleaning import appearance
from ipt_engine.export.draft import ScriptDraft, refusing
from ipt_engine.export.embedded import (
    bounded,
)
from ipt_engine.export.forms import short_forms
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.pipeline.plan import Plan
from ipt_engine.sequences.sequence import Sequence

CELLS = "FunctionTransformer(np.asarray)"
FILLED = 'FunctionTransformer(pd.Series.fillna, kw_args={"value": ""})'
_ROBUST = Step.of("robust")
# What a step's variable is called, where that is not its method's name.
_CALLED = {"native_categories": "levels", "codes": "one_hot", "sentinel": "filled", "text_ngrams": "tfidf"}


class Variables:
    """A step is known by its `text`, the expression that builds it."""

    def __init__(self, draft: ScriptDraft, sequence: Sequence, plan: Plan) -> None:
        self._draft, self._sequence, self._plan = draft, sequence, plan
        # By a step's text: the name that its variable would get, and the name that it has got.
        self._hints = {CELLS: "cells", FILLED: "no_gaps", "StandardScaler()": "standard"}
        self._names: dict[str, str] = {}
        # Whether the training table had numbers so large that the pipeline bounds them.
        self.is_wild = bool(appearance(sequence.schema).having("huge", sequence.schema.kinds))

    def __contains__(self, text: str) -> bool:
        return text in self._names

    def written(self, text: str) -> str:
        """The step's variable, or its text if it has none."""
        return self._names.get(text, text)

    def assignments(self) -> list[str]:
        return [f"{name} = {text}" for text, name in self._names.items()]

    def hint(self, text: str, name: str) -> str:
        """Say what to call the step if it gets a variable. Returns its text."""
        self._hints[text] = name
        return text

    def share(self, text: str) -> str:
        """Give the step a variable. Returns its text."""
        if text not in self._names:
            self._names[text] = self._draft.namespace.fresh(self._hints[text])
        return text

    def chain(self, texts: Iterable[str]) -> str:
        steps = list(map(self.written, texts))
        if len(steps) > 1:
            return f"make_pipeline({', '.join(steps)})"
        return steps[0] if steps else '"passthrough"'

    def built(self, step: Step, column: str | None = None) -> list[str]:
        """The text of each of the step's objects."""
        with refusing(f"The method {step.method}"):
            texts = list(map(self._draft.express, self.objects(step, column)))
        name = step.method.removeprefix("add_")
        for text in texts:
            self._hints.setdefault(text, _CALLED.get(name, name))
        return texts

    def objects(self, step: Step, column: str | None) -> list[Estimator]:
        """What a script shows for a step."""
        method, arguments = step.declaration, dict[str, object](step.parameters)
        orders = [each.value for each in self._sequence.origin.decisions if each[:2] == (column, method.name)]
        if method.shown and orders:
            built = method.shown(**arguments, decided=self._draft.table(orders[0], "ORDER"))
        else:
            built = (method.shown if method.shown and not method.decides else method.build)(**arguments)
        return short_forms(built, self._sequence.schema)

    def bound(self) -> list[str]:
        """The step that bounds values, if training rows may pass the bound or a step mixes columns."""
        plan = self._plan
        mixed = plan.constructions or any(
            step.method != "scale" and not step.declaration.changes_rows for step in plan.matrix
        )
        if not (self.is_wild or mixed or any(_ROBUST in branch.steps for branch in plan.branches)):
            return []
        return [self.share(self.hint(self._draft.express(FunctionTransformer(bounded)), "bound"))]
