"""Steps and sequences: immutable values with a versioned JSON form."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.methods.step import Step, Steps
from ipt_engine.models.catalogue import Model, resolve_model
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.plan import Plan, make_plan
from ipt_engine.sequences.origin import Origin
from ipt_engine.tables import Kind, Schema
from ipt_engine.writing.replacement import replacing
lazy from ipt_engine.pipeline.construction import to_pipeline
lazy from ipt_engine.sequences.stored_form import check_form

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Sequence:
    """One local subsequence per column, and one global subsequence.

    The empty sequence is the default that its schema names.
    `local_steps` lists only the columns that have steps, in the order of `kinds`. Wherever a method
    takes a `column`, None stands for the global subsequence.
    """

    schema: Schema = field(hash=False, repr=False)
    local_steps: tuple[tuple[str, Steps], ...] = ()
    global_steps: Steps = ()
    derived: tuple[Derived, ...] = ()
    origin: Origin = field(default=Origin(), compare=False, repr=False)

    @property
    def kinds(self) -> dict[str, Kind]:
        """The schema's columns, then the derived ones."""
        added = {each.name: each.kind for each in self.derived}
        return self.schema.kinds | added if added else self.schema.kinds

    @cached_property
    def _subsequences(self) -> dict[str | None, Steps]:
        return dict([*self.local_steps, (None, self.global_steps)])

    def steps(self, column: str | None) -> Steps:
        return self._subsequences.get(column, ())

    def with_steps(self, changes: Mapping[Any, Iterable[Step]]) -> Sequence:
        """A copy with some subsequences replaced: `with_steps({"age": [Step.of("log")], None: []})`."""
        kinds = self.kinds
        merged = dict(self._subsequences)
        for column, given in changes.items():
            if column is not None and column not in kinds:
                raise unknown("column", column, kinds)
            merged[column] = tuple(given)
            for step in merged[column]:
                step.declaration.check_place(
                    column, None if column is None else kinds[column], self.schema.task
                )
        local_steps = tuple((name, merged[name]) for name in kinds if merged.get(name))
        return Sequence(self.schema, local_steps, merged[None], self.derived, self.origin)

    def with_derived(self, *columns: Derived) -> Sequence:
        """A copy that also has these columns. Each may read those before it."""
        sequence = self
        for column in columns:
            if column not in sequence.derived:
                column.check(sequence.kinds)
                sequence = replace(sequence, derived=(*sequence.derived, column))
        return sequence

    def carried_to(self, schema: Schema, keeps: Callable[[Derived], bool] = lambda _: True) -> Sequence:
        """Its steps on the columns of `schema`, and on the derived ones that it `keeps` and can make."""
        sequence = Sequence(schema)
        for column in filter(keeps, self.derived):
            if set(column.inputs) <= sequence.kinds.keys():
                sequence = sequence.with_derived(column)
        return sequence.with_steps({column: self.steps(column) for column in (*sequence.kinds, None)})

    def __iter__(self) -> Iterator[tuple[str | None, Step]]:
        """Each enabled step with its column, starting with those that make the derived columns."""
        yield from ((each.name, each.step) for each in self.derived)
        for column, steps in self._subsequences.items():
            yield from ((column, step) for step in steps if step.enabled)

    @property
    def is_default(self) -> bool:
        return next(iter(self), None) is None

    @property
    def readable(self) -> bool:
        """Whether a person can say what each output column means."""
        return all(step.declaration.readable for _, step in self)

    def without_disabled(self) -> Sequence:
        return self.with_steps(
            {
                column: [step for step in steps if step.enabled]
                for column, steps in self._subsequences.items()
                if not all(step.enabled for step in steps)
            }
        )

    def plan(self) -> Plan:
        return make_plan(self.schema, self._subsequences, self.derived)

    def to_pipeline(self, classifier: Estimator | str | None = None) -> Estimator:
        """An unfitted pipeline over raw tables. It ends in a copy of the model, if one is given."""

        if classifier is None:
            return to_pipeline(self.schema, self.plan(), None)
        model = resolve_model(classifier).for_task(self.schema.task)
        sequence = self.for_model(model)
        return to_pipeline(sequence.schema, sequence.plan(), model.build())

    def for_model(self, model: Model) -> Sequence:
        """Another family's model could not take a booster's gaps and categories, so it gets the standard."""
        return self if model.native else replace(self, schema=replace(self.schema, default="standard"))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "schema": self.schema.to_dict(),
            "derived": [
                {"name": each.name, "step": each.step.to_dict(), "inputs": list(each.inputs)}
                for each in self.derived
            ],
            "local": {column: [step.to_dict() for step in steps] for column, steps in self.local_steps},
            "global": [step.to_dict() for step in self.global_steps],
            "origin": self.origin.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Sequence:

        version = stored.get("format") if isinstance(stored, Mapping) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"The sequence has format {version} and this version reads up to {FORMAT_VERSION}. "
                "Upgrade ipt-recommender."
            )
        check_form(dict(stored) if isinstance(stored, Mapping) else stored)
        try:
            subsequences = {**stored["local"], None: stored["global"]}
            derived = (
                Derived(each["name"], Step.from_dict(each["step"]), each["inputs"])
                for each in stored.get("derived", ())
            )
            origin = Origin.from_dict(stored.get("origin", {}))
            sequence = cls(Schema.from_dict(stored["schema"]), origin=origin).with_derived(*derived)
            return sequence.with_steps(
                {column: map(Step.from_dict, steps) for column, steps in subsequences.items()}
            )
        except InputError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"This is not a saved sequence ({type(error).__name__}: {error}).") from error

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    @classmethod
    def from_json(cls, text: str | bytes) -> Sequence:
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not a saved sequence, because it is not JSON: {error}.") from error
        return cls.from_dict(stored)

    def save(
        self, path: str | Path, model: Estimator | str | None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        """`model` is the model that `ipt apply --predict` and `ipt export` will use. Of an object only
        the class's name is kept. `options` are what `ipt search --resume` will start from."""
        stored = self.to_dict()
        if model is not None:
            stored["model"] = model if isinstance(model, str) else type(model).__name__
        if options:
            stored["options"] = dict(options)
        with replacing(path) as file:
            file.write(f"{json.dumps(stored, indent=2)}\n".encode())

    @classmethod
    def load(cls, path: str | Path) -> Sequence:
        try:
            return cls.from_json(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from error

    def __str__(self) -> str:
        lines = [f"{each.name} = {each.step} of {', '.join(each.inputs)}" for each in self.derived]
        lines += [
            f"{'(all columns)' if column is None else column}: {' → '.join(map(str, steps))}"
            for column, steps in self._subsequences.items()
            if steps
        ]
        return "\n".join(lines) or "the default"
