"""A sequence completed with the default and put in running order.

The pipeline, the exported script and the search's evaluator all run this one plan.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from ipt_engine.messages.errors import InputError
from ipt_engine.methods import CATEGORIES, NUMBERS, Stage
from ipt_engine.methods.step import Step, Steps
from ipt_engine.pipeline.derived import Derived
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.target import Task

_MEDIAN, _Z_SCORE = Step.of("median"), Step.of("z_score")
_ONE_HOT, _NGRAMS = Step.of("one_hot"), Step.of("text_ngrams")
_NATIVE, _CODES = Step.of("native_categories"), Step.of("codes")


_Known = tuple[tuple[str, bool | str], ...]


@dataclass(frozen=True)
class Branch:
    """Columns that each go through the same steps."""

    columns: tuple[str, ...]
    steps: Steps


@dataclass(frozen=True)
class Construction:
    """Steps that make new columns from the joined output of `inputs`."""

    inputs: tuple[Branch, ...]
    steps: Steps


@dataclass(frozen=True)
class Plan:
    """`table` runs on the typed table, which then gains the `derived` columns. The branches and
    constructions follow side by side, and then `matrix`. `target` is the scale of a quantity.

    A `native` plan leaves gaps and units as they are, and its first `categories` outputs are levels.
    """

    table: Steps
    branches: tuple[Branch, ...]
    constructions: tuple[Construction, ...]
    matrix: Steps
    derived: tuple[Derived, ...] = ()
    target: Step | None = None
    native: bool = False

    @property
    def categories(self) -> int:
        return sum(len(branch.columns) for branch in self.branches if _NATIVE in branch.steps[-1:])

    @property
    def reads_order(self) -> bool:
        """Whether a step needs its training rows in time."""
        steps = [
            *(step for each in self.branches for step in each.steps),
            *(each.step for each in self.derived),
        ]
        return any(("ordered", True) in step.parameters for step in steps)


def make_plan(
    schema: Schema, subsequences: Mapping[str | None, Steps], derived: tuple[Derived, ...] = ()
) -> Plan:
    """`subsequences` has the steps of some columns, and under None the global ones."""
    kinds = schema.kinds | {each.name: each.kind for each in derived}
    steps = _in_stage_order(subsequences[None])
    if any(step.method == "smote_categorical" for step in steps) and any(
        step.enabled and step.declaration.cross_fitted
        for its in (*subsequences.values(), [each.step for each in derived])
        for step in its
    ):
        # Rows made from a row's neighbours would carry its label into the other folds.
        late = [
            Step("smote", step.parameters) if step.method == "smote_categorical" else step for step in steps
        ]
        steps = _in_stage_order(tuple(late))
    target = next((step for step in steps if step.declaration.stage is Stage.TARGET), None)
    # A step on the whole matrix needs it filled and encoded.
    native = schema.default == "native" and all(step.declaration.stage is not Stage.GLOBAL for step in steps)
    known = (
        ("native", native),
        ("ordered", bool(schema.order_by)),
        ("quantity", schema.task is Task.REGRESSION),
        ("target_step", target.method if target else ""),
    )
    # A clock is left out unless a step keeps it, or nothing else is there.
    for clocks in (schema.clocks, ()):
        chains = {
            name: column_chains(kind, subsequences.get(name, ()), known, name in clocks)
            for name, kind in kinds.items()
        }
        if any(chains.values()):
            break
    else:
        raise InputError("The sequence drops every column. Keep at least one.")
    kept = {name: kind for name, kind in kinds.items() if chains[name] and name not in clocks}
    beside = [step for step in steps if step.declaration.stage is Stage.BESIDE]
    # Those that read the same inputs stand together, so that a pipeline prepares those once.
    beside.sort(key=lambda step: step.declaration.unscaled)
    constructions = [_construction(step, kept) for step in beside]
    return Plan(
        table=tuple(step for step in steps if step.declaration.stage < Stage.BESIDE),
        branches=_grouped(chains),
        constructions=tuple(dict.fromkeys(each for each in constructions if each.inputs)),
        matrix=tuple(step for step in steps if step.declaration.stage is Stage.GLOBAL),
        derived=tuple(replace(each, step=_told(each.step, known)) for each in derived),
        target=target,
        native=native,
    )


def _in_stage_order(steps: Steps) -> list[Step]:
    return sorted((step for step in steps if step.enabled), key=lambda step: step.declaration.stage)


def _grouped(chains: Mapping[str, tuple[Steps, ...]]) -> tuple[Branch, ...]:
    columns = defaultdict(list)
    for name, its_chains in chains.items():
        for chain in its_chains:
            columns[chain].append(name)
    branches = (Branch(tuple(names), chain) for chain, names in columns.items())
    return tuple(sorted(branches, key=lambda branch: _NATIVE not in branch.steps[-1:]))


def _construction(step: Step, kept: Mapping[str, Kind]) -> Construction:
    if step.declaration.unscaled:
        inputs = _grouped({name: ((_MEDIAN,),) for name, kind in kept.items() if kind in NUMBERS})
    else:
        inputs = _grouped({name: column_chains(kind, ()) for name, kind in kept.items()})
    step, weight = step.split_weight()
    return Construction(inputs, (step,) if weight == 1 else (step, Step("scale", (("factor", weight),))))


@lru_cache(maxsize=4096)
def column_chains(
    kind: Kind, subsequence: Steps, known: _Known = (), is_clock: bool = False
) -> tuple[Steps, ...]:
    """What a column goes through: its main chain, then one for each addition. Nothing if it is dropped."""
    steps, native = [_told(step, known) for step in _in_stage_order(subsequence)], ("native", True) in known
    if any(step.method == "drop" for step in steps):
        return ()
    at = {stage: [step for step in steps if step.declaration.stage is stage] for stage in Stage}
    # After one imputer no gap is left, and after one encoder no category.
    imputer, transforms = at[Stage.IMPUTATION][:1], at[Stage.COLUMN]
    if kind in NUMBERS and _CODES in transforms:
        # A missing code is a level of its own, not the median one, and what is encoded is no number any more.
        transforms = transforms[: transforms.index(_CODES) + 1]
        imputer = imputer or ([_MEDIAN] if len(transforms) > 1 else [])
    elif kind in NUMBERS:
        imputer = imputer or ([] if native and not transforms else [_MEDIAN])
    else:
        transforms = transforms[:1] or [_NATIVE if native else _ONE_HOT if kind in CATEGORIES else _NGRAMS]

    def scaled(chain: list[Step]) -> Steps:
        return tuple(chain) if native or chain[-1].declaration.scaled else (*chain, _Z_SCORE)

    beside = [
        *at[Stage.BESIDE],
        *(Step.of(step.declaration.adds) for step in imputer if step.declaration.adds),
    ]
    added = dict.fromkeys(
        scaled([step]) if weight == 1 else (*scaled([step]), Step("weight", (("factor", weight),)))
        for step, weight in map(Step.split_weight, beside)
    )
    if is_clock and not at[Stage.COLUMN]:
        return tuple(added)
    return ((*scaled(imputer + transforms), *at[Stage.WEIGHT]), *added)


def _told(step: Step, known: _Known) -> Step:
    """The step with what its method asks to know of the question."""
    told = tuple((name, value) for name, value in known if value and name in step.declaration.circumstances)
    return replace(step, parameters=step.parameters + told) if told else step
